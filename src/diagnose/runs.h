// Profiles as diagnosis sees them: for each kernel or region, a row of counters for each sample.
#pragma once

#include "diagnose/counters.h"
#include "profile/profile.h"

// What is known of a sample's size before it runs.
typedef struct {
    double size;         // a launch's warps, or a region's work; 1 where unknown
    double blocks;       // 0 where unknown
    double across, down; // the grid's threads in x, and in y
    double threads;      // that were in a region together; 1 for a launch
    double ragged;       // the share of the threads that may lie past the data's edge
} Shape;

typedef struct {
    Shape shape;
    double time_doubt, count_doubt; // the relative deviations of projected values
    double reference_ns;            // a pass's COUNTER_REFERENCE; 0 where there is none
    bool is_crowded;                // its core was shared, so that its clocks are not to be used
    double *values;                 // one for each counter; NaN where absent
} Row;

// Beyond this, a random choice of a run's samples of one subject stands for them all.
enum { MOST_ROWS = 5000 };

// A subject is a kernel or a region.
typedef struct {
    const char *name, *brief;
    uint64_t samples;
    LIST(Row) rows;
    double
        crowding; // what its time may have been multiplied by, if nearly all rows were so; else 0
    SourceLine *hotspots; // for each Metric, or NULL
} Series;

// What must be the same in runs that are compared.
typedef enum {
    CONDITION_SOURCE,
    CONDITION_GPU,
    CONDITION_DESCRIPTION,
    CONDITION_MODE,
    CONDITION_CACHE,
    CONDITION_VERSION,
    CONDITION_CPU_COUNTERS,
    CONDITION_COUNT
} Condition;

typedef struct {
    const char *of[CONDITION_COUNT]; // empty where the profile does not say
    bool is_of_cpu, is_measured;
} Conditions;

typedef struct {
    const char *name;
    const char *problem; // why it is incomplete, or NULL
    Conditions conditions;
    Counters counters;
    LIST(Series) series;
} Run;

// A zeroed Runs is empty.
typedef struct {
    Arena arena;
    LIST(Run) runs;
} Runs;

bool runs_add(Runs *runs, Profile *profile, const char *name, Error *error);
void runs_release(Runs *runs);

bool run_has_values(const Run *run, uint32_t counter);

// A copy whose rows have these counters.
Run run_with_counters(Arena *arena, const Run *run, const Counters *counters);

// Such as "the GPUs differ (a100, then t4)", or NULL.
const char *conditions_difference(Arena *arena, const Conditions *first, const Conditions *second);
