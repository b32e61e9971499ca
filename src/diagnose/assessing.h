// What the methods share while they judge. Each fills in the assessments that are STATE_NORMAL.
#pragma once

#include "diagnose/diagnosis.h"

void assess_by_laws(Diagnosis *diagnosis, Assessment *assessment);
void assess_by_zscores(const Diagnosis *diagnosis, Assessment *assessment);
void assess_as_published(Diagnosis *diagnosis, JudgedRun *judged);

// Keeps the highest ranks, and finds the source line.
void assessment_blame(Assessment *assessment, Blame blame);

// One counter's, over a run's samples of a subject.
typedef struct {
    double expected, actual; // for one sample; both 0 where the run lacks it
    double deviation;        // a logarithm, positive for worse
    double spread;           // its standard deviation in good runs
    double tolerance;        // what they would rarely exceed
    double score;            // above 1 where it is surely worse
    bool is_better;          // surely
} Evidence;

// A launch's instructions, sectors and conflicts, in warp instructions.
double work_of(const Setting *setting, const Evidence *evidence, bool expected);

// `slowdown` is the share of the time that is new, or NaN.
void blame_counters(const Setting *setting, const Evidence *evidence, double slowdown,
                    Assessment *assessment);
