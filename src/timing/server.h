// A unit that serves one request at a time. Times are in ticks.
#pragma once

#include "lower/code.h"

typedef struct {
    uint64_t free_at, busy;
} Server;

// Gives the tick at which service starts.
static inline uint64_t serve(Server *server, uint64_t arrival, uint64_t ticks) {
    uint64_t start = MAX(server->free_at, arrival);
    server->free_at = start + ticks;
    server->busy += ticks;
    return start;
}

static inline uint64_t ticks_of(double cycles) {
    return (uint64_t)MAX(cycles * TICKS_PER_CYCLE + 0.5, 1);
}
