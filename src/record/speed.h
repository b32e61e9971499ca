// The processor's clock drifts by several percent within minutes, which is as much as a small
// regression. Without hardware counters, only timing a known piece of work can tell the two apart.
#pragma once

#include <stdint.h>

// The least time, of a few tries, that a fixed chain of multiplications takes: some 20 us.
int64_t speed_probe_ns(void);

int64_t monotonic_ns(void);
