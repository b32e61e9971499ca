// Runs judged against norms: a verdict for each, and what became of each kernel or region.
#pragma once

#include "diagnose/norms.h"

// In the order in which reports list them.
typedef enum {
    STATE_REGRESSED,
    STATE_NEW,
    STATE_IMPROVED,
    STATE_CHANGED, // unlike the good runs, but not shown to be worse or better
    STATE_UNJUDGED,
    STATE_NORMAL,
    STATE_COUNT
} State;

extern const char *const state_names[STATE_COUNT];

typedef struct {
    const Counter *counter;
    double expected, actual; // for one sample
    double deviations;       // NaN where the method has none
    const char *cause;
    SourceLine where;
    double rank;
} Blame;

enum { MOST_BLAMED = 5 };

// Figures that are unknown are NaN, and changes are fractions.
typedef struct {
    const Series *series;
    const Norm *norm; // NULL for one that is new
    State state;
    double score;                      // above 1 for a regression alone
    double expected_time, actual_time; // of one sample
    double time_margin;                // a smaller change in time proves nothing by itself
    double work_change;                // a launch's instructions, sectors and conflicts
    double stretch;                    // as in Expected
    bool is_beyond;                    // the sizes that were trained on
    Blame blamed[MOST_BLAMED];         // the likeliest cause first
    uint32_t blamed_count;
    ErrorCounts errors;
} Assessment;

static inline double assessment_time_change(const Assessment *assessment) {
    return assessment->actual_time / assessment->expected_time - 1;
}

// Whether it ran more often than in the good runs, which all agreed. The input may have asked for
// it.
bool assessment_is_more_frequent(const Assessment *assessment);

// Whether time says how much it changed; else work does.
bool assessment_is_by_time(const Assessment *assessment);

typedef enum { OUTCOME_FINE, OUTCOME_REGRESSION, OUTCOME_NONE } Outcome;

extern const char *const outcome_names[OUTCOME_NONE + 1];

typedef struct {
    const Norms *norms;
    Run run; // with the norms' counters
    Outcome outcome;
    const char *obstacle; // why there is no verdict
    LIST(const char *) warnings;
    bool was_crowded;             // so that it is fine only as far as could be seen
    LIST(Assessment) assessments; // by state, and then by score
    uint32_t count_of[STATE_COUNT];
    double score; // the highest
} JudgedRun;

typedef struct {
    Arena arena;
    const Norms *norms; // those used last
    double threshold;   // a smaller slowdown, as a fraction, is no regression
    LIST(JudgedRun) runs;
    Outcome outcome; // a regression in any; else no verdict on any; else fine
} Diagnosis;

// Start from {.threshold = ...}. The norms and the runs must outlive the diagnosis.
bool diagnosis_extend(Diagnosis *diagnosis, const Norms *norms, const Runs *runs, Error *error);
void diagnosis_release(Diagnosis *diagnosis);
