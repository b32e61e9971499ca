// GPU Mangrove's features, and its steps from CUDA Flux's counts and measurements to samples.
#pragma once

#include "metrics/flux.h"
#include "predict/sheet.h"

enum { MANGROVE_FEATURES = FLUX_TOTALS + 3 };

extern const char *const mangrove_feature_names[MANGROVE_FEATURES];

void mangrove_features(double threads_per_block, double blocks, FluxTotals totals,
                       double *features);

// From the table fluxmetrics to fluxfeatures.
Sheet mangrove_convert(Study *study, const Sheet *metrics);

typedef enum { GROUP_BY_CONFIGURATION, GROUP_BY_LAUNCH, GROUPING_COUNT } Grouping;
typedef enum { AGGREGATE_MEDIAN, AGGREGATE_MEAN, AGGREGATION_COUNT } Aggregation;

// Joins fluxfeatures with kerneltime or kernelpower, into samples.
Sheet mangrove_process(Study *study, const Sheet *features, const Sheet *measurements,
                       Grouping grouping, Aggregation aggregation);

// The usable samples, and no more than `most` of any kernel with one data set.
Sheet mangrove_filter(Study *study, const Sheet *samples, uint32_t most);
