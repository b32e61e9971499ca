// A timed launch's intervals, on their way to the launcher.
#pragma once

#include "device/kernel.h"

// Without the memory for it, nothing is sent.
void activity_send(const Timing *timing, const Gpu *gpu, const LaunchRecord *launch);
