// The list of metrics, and one sample's values of them.
#pragma once

#include <stdbool.h>

typedef enum {
#define METRIC(id, ...) METRIC_##id,
#include "metrics/metrics.def"
    METRIC_COUNT
} Metric;

typedef struct {
    double value[METRIC_COUNT];
    bool present[METRIC_COUNT];
} MetricValues;

static inline void metric_put(MetricValues *values, Metric metric, double value) {
    values->value[metric] = value;
    values->present[metric] = true;
}

typedef enum { BETTER_LOWER, BETTER_HIGHER, BETTER_NEITHER } MetricDirection;
typedef enum { COMBINE_SUM, COMBINE_MAX, COMBINE_MEAN, COMBINE_NONE } MetricCombination;

typedef struct {
    const char *name, *unit;
    MetricDirection better;
    MetricCombination combine;
    const char *nsight_name; // empty where Nsight Compute has no counterpart
    const char *meaning;
} MetricInfo;

extern const MetricInfo metric_info[METRIC_COUNT];

// METRIC_COUNT when no metric has this name.
Metric metric_find(const char *name);

// Zero for a metric that is absent.
static inline double metric_get(const MetricValues *values, Metric metric) {
    return values->present[metric] ? values->value[metric] : 0;
}

// Combines samples by each metric's rule. A zeroed MetricTotal has seen none.
typedef struct {
    MetricValues values;
    double weight[METRIC_COUNT]; // of the samples in each mean; the number of those in each sum
} MetricTotal;

void metric_total_add(MetricTotal *total, const MetricValues *sample);

// Whether only a timed launch has it.
static inline bool metric_needs_timing(Metric metric) {
    return metric <= METRIC_OVERHEAD_CYCLES ||
           (metric >= METRIC_POWER_W && metric <= METRIC_CLOCK_MHZ) ||
           metric == METRIC_ACHIEVED_OCCUPANCY || metric == METRIC_ISSUED_INSTRUCTIONS ||
           (metric >= METRIC_L1_HIT_SECTORS && metric <= METRIC_STALL_NOT_SELECTED);
}
