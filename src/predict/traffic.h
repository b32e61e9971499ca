// What a surveyed launch would move between the levels of one card's memory.
#pragma once

#include "gpu/gpu.h"
#include "metrics/metrics.h"

// How a launch's blocks lie on the card.
typedef struct {
    double blocks, warps_per_block;
    double sms;      // that get a block
    double per_sm;   // blocks that the busiest runs in all
    double resident; // of those, at once
    double waves;
    double l1_bytes; // that shared memory leaves
} Placement;

typedef struct {
    double loaded, l2_read, l2_written, dram_read, dram_written; // bytes
    double dram_held;   // the bytes that DRAM could have moved in the time of those
    double density;     // the share of its lines that it touches
    double l1_pressure; // what resident blocks load, over L1's size
} Traffic;

Traffic traffic_of(const Gpu *gpu, const MetricValues *survey, const Placement *placement);

// 0 where there is no whole.
static inline double part_of(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}
