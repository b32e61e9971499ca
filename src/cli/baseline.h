// `diagnose --against`: builds and measures a revision, and the working tree beside it.
#pragma once

#include "diagnose/runs.h"

enum { MOST_REPEATED = 256 };

// The values of an option that may be repeated.
typedef struct {
    const char *items[MOST_REPEATED];
    uint32_t count;
} Repeated;

typedef struct {
    const char *revision;
    const char *build;    // a shell command, or NULL for `make` where there is a makefile
    char *const *program; // with its arguments; ended by NULL
    Repeated inputs;
    Repeated passed_on; // options of `run` or `record`
    bool records;
    bool of_changed_functions;
    uint32_t runs; // of the revision, on each input; 0 chooses
} Baseline;

// `good` and `judged` have an item for each input, or one where there is none.
bool baseline_measure(const Baseline *baseline, Runs *good, Runs *judged, Error *error);
