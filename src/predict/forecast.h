// A profile's launches on one card, as models predict them.
#pragma once

#include "predict/launch_inputs.h"
#include "predict/model.h"
#include "profile/demangle.h"

// The models that come with Warpgauge, which are for any description.
ModelSet shipped_models(Study *study);

typedef enum { FIGURE_TIME, FIGURE_POWER, FIGURE_ENERGY, FIGURE_COUNT } Figure;

extern const Metric figure_metrics[FIGURE_COUNT];

// In the metric's unit; NaN where there is no prediction.
typedef struct {
    double value, low, high;
} Range;

// Of one launch or several. The bounds of several add up, since a model errs alike on all launches
// of a kernel.
typedef struct {
    Range of[FIGURE_COUNT];
    uint64_t launches;
    uint64_t unfit;       // of them, those whose blocks do not fit on the card; they add nothing
    uint64_t outside;     // those outside what a model was trained on
    const char *stranger; // a feature in which one of those is
    const char *limit;    // the unit that the estimate has busiest, in the longest launch
    double longest_ns;
} Prediction;

typedef struct {
    KernelName name;
    Prediction total;
} KernelForecast;

typedef struct {
    Study *study;
    Profile *profile;
    const char *path;
    const ModelSet *models;
    const Gpu *gpu;
    uint32_t *sources[TARGET_COUNT]; // for each of a model's inputs, which of the launch's it is

    // Of the launches so far.
    LIST(KernelForecast) kernels;
    NameTable by_stored_name;
    Prediction total;

    // The latest.
    Sample launch;
    const KernelName *name;
    Prediction prediction;
} Forecast;

// Goes back to the profile's first launch.
Forecast forecast_start(Study *study, Profile *profile, const char *path, const ModelSet *models,
                        const Gpu *gpu);

// False after the last launch; the kernels are then in order of time.
bool forecast_next(Forecast *forecast);

// Notes the warnings of finished forecasts, once for all the cards that share one.
void forecasts_warn(const Forecast *forecasts, uint32_t count);
