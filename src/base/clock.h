// The host's clocks, in nanoseconds.
#pragma once

#include <stdint.h>
#include <time.h>

enum { SECOND_NS = 1000000000 };

// 0 for a clock that cannot be read.
static inline uint64_t clock_ns(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

static inline double monotonic_seconds(void) {
    return (double)clock_ns(CLOCK_MONOTONIC) / SECOND_NS;
}
