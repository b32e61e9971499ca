// What the methods share while they learn.
#pragma once

#include "diagnose/norms.h"

// Samples that are held out together: those of one run or, where runs are few, a stretch of them.
typedef struct {
    uint32_t run;
    const Row *rows;
    uint32_t count;
} Batch;

typedef struct {
    Norm *norm;
    LIST(Batch) batches;
} Pupil;

typedef struct {
    Norms *norms;
    const Teaching *teaching;
    Arena scratch;
    Run *runs;          // with the norms' counters
    LIST(Pupil) pupils; // the subjects that have enough samples
    Random random;
} Training;

// Batch i is held out with all others of fold i % folds_of(pupil).
static inline uint32_t folds_of(const Pupil *pupil) {
    enum { MOST_FOLDS = 10 };
    return MIN(pupil->batches.count, MOST_FOLDS);
}

// The least score that held-out good runs exceed no more often than `rate`, or the highest where
// they are too few to tell. Sorts them.
double conformal_limit(double *scores, uint32_t count, double rate);

// Searches for a topology, and trains a network on each matrix. `share` is the cluster's, of all
// the samples, and bounds the time taken.
void train_networks(Training *training, NormCluster *cluster, const Matrix *parts, uint32_t count,
                    double share);

void learn_by_laws(Training *training);
void learn_zscores(Training *training);
void learn_as_published(Training *training);
