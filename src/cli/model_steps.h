// The steps of `warpgauge model`, from files to files.
#pragma once

#include "cli/command.h"
#include "predict/steps.h"

// Each option's place among the texts of a ModelJob.
typedef enum {
    FLAG_INPUT,
    FLAG_OUTPUT,
    FLAG_MODEL,
    FLAG_RESULTS,
    FLAG_GRID,
    FLAG_FEATURES,
    FLAG_MEASUREMENTS,
    FLAG_GROUPING,
    FLAG_AGGREGATION,
    FLAG_T,
    FLAG_FOLDS,
    FLAG_PINNED,
    FLAG_REPEATS,
    FLAG_GPU,
    FLAG_PLAIN,
    FLAG_TREES,
    FLAG_LEAF,
    FLAG_SAMPLES,
    FLAG_TIME_UNIT,
    FLAG_SOURCE,
    FLAG_SEED,
    FLAG_THREADS,
    FLAG_FORCE, // every step takes these
    FLAG_COUNT
} Flag;

extern const char *const flag_names[FLAG_COUNT];

typedef struct {
    const char *given[FLAG_COUNT]; // NULL for one that was not
    char *const *files;
    uint32_t file_count;
    Results results;
} ModelJob;

typedef struct {
    const char *name;
    void (*run)(Study *study, ModelJob *job);
    uint32_t needs, allows; // a bit for each Flag
} ModelStep;

// Ended by one without a name.
extern const ModelStep model_steps[];

uint32_t flag_number(Study *study, const ModelJob *job, Flag flag, uint32_t otherwise,
                     uint32_t least, uint32_t most);
