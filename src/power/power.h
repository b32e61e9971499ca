// Power from activity. docs/power.md describes the model.
#pragma once

#include "gpu/gpu.h"
#include "gpu/pipes.h"
#include "metrics/metrics.h"

// What the whole card did in some stretch of time.
typedef struct {
    double sm_cycles; // in which an SM held a block
    double issued;
    double pipe_cycles[PIPE_COUNT]; // of whole SMs' units
    double l2_bytes, dram_bytes;
} Activity;

// Gives a timed launch its clock, and its power and energy if the description has the keys. Where
// the power cap lowers the clock, its time grows. The metrics may be projected ones.
void power_report(const Gpu *gpu, MetricValues *values);

// The power in a part of a launch that has been through power_report.
double power_during(const Gpu *gpu, const MetricValues *launch, const Activity *part, double ns);
