// Random walks on each thread's part of a graph. Remote memory: the main thread fills every part,
// so that all lie on its socket. It is a mistake only on a machine with several NUMA nodes.
#include "crew.h"

enum { VERTICES = 16 << 20 };

static uint32_t *parts[MOST_THREADS];

static void fill(int thread) {
    uint64_t state = seed + (uint64_t)thread;
    parts[thread] = untouched(VERTICES * sizeof(uint32_t));
    for (size_t vertex = 0; vertex < VERTICES; vertex++)
        parts[thread][vertex] = (uint32_t)next_random(&state);
}

static void prepare(void) {
    for (int thread = 0; PLANTED && thread < threads; thread++)
        fill(thread);
}

static uint64_t pass(int thread, int number) {
    if (!parts[thread])
        fill(thread);
    size_t steps = chunk_of(20 * size, thread, number);
    uint32_t vertex = (uint32_t)number;
    WARPGAUGE_REGION("walk");
    warpgauge_work((double)steps);
    for (size_t step = 0; step < steps; step++)
        vertex = (parts[thread][vertex] + (uint32_t)step) % VERTICES;
    return vertex;
}
