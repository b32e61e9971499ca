#include "record/speed.h"

#include <time.h>

#include "base/bits.h"

int64_t monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

// Each step waits for the last, so neither caches nor a sibling hyperthread change its length.
// Profiles are compared by it: never change the chain.
int64_t speed_probe_ns(void) {
    enum { TRIES = 20, STEPS = 20000 };
    int64_t least = INT64_MAX;
    uint64_t product = 3;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        int64_t start = monotonic_ns();
        for (int step = 0; step < STEPS; step++) {
            product *= product;
            __asm__ volatile("" : "+r"(product));
        }
        int64_t taken = monotonic_ns() - start;
        least = MIN(least, taken);
    }
    return least;
}
