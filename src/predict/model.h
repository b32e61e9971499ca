// A model of one target. Without a physical estimate its trees give the target, as Mangrove's do:
// power itself, and the logarithm of time. With one, they give the logarithm of what it misses by.
#pragma once

#include "learn/blend.h"
#include "learn/forest.h"
#include "predict/samples.h"

typedef enum { TRY_ALL, TRY_LOG2, TRY_SQRT, TRY_COUNT } FeatureRule;

// As scikit-learn spells them.
extern const char *const feature_rule_names[TRY_COUNT];
extern const char *const criterion_names[SPLIT_CRITERION_COUNT];

typedef struct {
    uint32_t trees, least_leaf;
    FeatureRule rule;
    SplitCriterion criterion;
    double trust; // the part of the trees' correction to an estimate that is applied
} Parameters;

enum { MAX_TREES = 1 << 14, INTERVAL_PERCENT = 90 };

// On samples that were held out.
typedef struct {
    double mean_error, median_error; // relative to the true value
    double low, high; // true over predicted lay between these for INTERVAL_PERCENT of them
} Accuracy;

typedef struct {
    Target target;
    Inputs inputs;
    Parameters parameters;
    Blend estimate; // of the parts, if there are any
    Forest forest;
    double *least, *most; // of each feature, in training
    uint32_t samples, groups;
    Accuracy accuracy;
} Model;

// A file's worth.
typedef struct {
    const Model *of[TARGET_COUNT]; // NULL for one that it lacks
    const char *source;            // what the targets came from, for people
    const char *gpu;               // the description of the one card that it is for; else empty
    const char *version;           // of the Warpgauge that made it
} ModelSet;

uint32_t tried_features(FeatureRule rule, uint32_t features);

// Leaves the accuracy unset. The model is in `arena`.
Model model_fit(Study *study, Arena *arena, const Samples *samples, Rows rows,
                Parameters parameters);

// `inputs` are in the order of the model's. Its parameters may be changed to fewer trees, or to
// another trust, after it is fitted.
double model_predict(const Model *model, const double *inputs);

// The name of a feature that is clearly outside what it was trained on, or NULL.
const char *model_stranger(const Model *model, const double *inputs);
