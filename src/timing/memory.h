// The memory beyond the SMs: L2's slices, DRAM's channels and the link to the host.
#pragma once

#include "timing/card.h"
#include "timing/request.h"

// A unit that serves one request at a time. Times are in ticks.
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

typedef struct {
    Server port;
    uint64_t atomic_ticks;
} Slice;

typedef struct {
    Server bus;
    uint64_t open_line;             // the last that it read, plus one; 0 after writing
    uint64_t gathered, batch_start; // ticks: of writes that wait, and when the last batch began
} Channel;

typedef struct {
    const Gpu *gpu;
    Cache l2;
    uint64_t epoch; // added to the times in L2's lines, to tell them from another launch's
    Slice *slices;
    Channel *channels;
    Server to_host, from_host;
    uint64_t slice_ticks, channel_ticks, host_ticks; // for each sector
    uint64_t atomic_ticks, burst_ticks, batch_ticks, turnaround_ticks;
    uint32_t dram_latency, host_latency;

    uint64_t read_sectors, write_sectors, miss_sectors, evicted_sectors, new_lines;
} Memory;

// The caller provides zeroed slices and channels.
void memory_start(Memory *memory, Card *card, Slice *slices, Channel *channels);

// Answers the requests of the quantum that began at cycle `start`, which are in order of issue.
void memory_answer(Memory *memory, uint64_t start, Request *const *requests, size_t count);

// The cycle at which every unit is idle.
uint64_t memory_idle_at(const Memory *memory);
