// What recording adds to a region of 100 us. Rounds with and without the calls take turns, and each
// pair gives one difference, so that the machine's drift cancels. It prints the medians.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <warpgauge.h>

enum { PAIRS = 1001, PASSES = 4 };

static volatile uint64_t sink;

static double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static __attribute__((noinline)) void compute(uint64_t steps) {
    uint64_t state = sink;
    while (steps--)
        state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9U + 1;
    sink = state;
}

static double pass_ns(uint64_t steps, int is_marked) {
    double start = cpu_ns();
    for (int i = 0; i < PASSES; i++) {
        if (is_marked)
            warpgauge_begin("compute");
        compute(steps);
        if (is_marked)
            warpgauge_end();
    }
    return (cpu_ns() - start) / PASSES;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values) {
    qsort(values, PAIRS, sizeof *values, ascending);
    return values[PAIRS / 2];
}

int main(void) {
    double bare[PAIRS], added[PAIRS];
    for (int i = 0; i < PAIRS; i++)
        bare[i] = pass_ns(5000, 0);
    uint64_t steps = (uint64_t)(5000 * 1e5 / median(bare));
    for (int i = 0; i < PAIRS; i++) {
        bare[i] = pass_ns(steps, 0);
        added[i] = pass_ns(steps, 1) - bare[i];
    }
    printf("%.0f %.0f\n", median(bare), median(added));
}
