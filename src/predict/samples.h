// A sheet's usable rows, as numbers to learn one target from.
//
// Columns called bench, app, dataset, name, gpu, lseq or index only identify a row. Those that
// start with "time_" or "power_" are parts of a physical estimate of that target, in its unit; the
// first is added to the rest. All others are features.
#pragma once

#include "learn/matrix.h"
#include "predict/sheet.h"

typedef enum { TARGET_TIME, TARGET_POWER, TARGET_COUNT } Target; // in microseconds and watts

extern const char *const target_names[TARGET_COUNT];

// The names of what a model is given: first the features, then the parts.
typedef struct {
    const char **names;
    uint32_t features, parts;
} Inputs;

enum { MAX_INPUTS = 250 };

typedef struct {
    uint32_t *at, count;
} Rows;

typedef struct {
    const Sheet *sheet;
    Target target;
    Inputs inputs;
    Matrix values; // of the inputs
    double *targets;
    uint32_t *source_rows; // in the sheet
    Rows all;

    // What validation holds out whole: applications, or kernels where those are too few.
    uint32_t *groups, group_count;
    const char *group_word;
} Samples;

enum { LEAST_GROUPS = 3 };

// Gives up unless the sheet has one target's column, and not both.
Target sheet_only_target(Study *study, const Sheet *sheet);

// Notes how many rows are left out, and why. `wanted` is NULL for all inputs that the sheet has.
Samples samples_from_sheet(Study *study, const Sheet *sheet, Target target, const Inputs *wanted);
