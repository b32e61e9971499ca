// The counters of a launch, as they stood at a bounded number of moments. Whenever the room runs
// out, every second moment is dropped.
#pragma once

#include "power/power.h"
#include "timing/activity.h"

typedef struct {
    uint64_t cycle;
    Activity work; // since the launch began, like the rest
    double warp_cycles;
} Moment;

typedef struct {
    uint64_t spacing, next_cycle;
    uint32_t count;
    Moment *moments;
    uint64_t *units; // for each moment: what each SM has issued, then each channel's busy ticks
} Moments;
