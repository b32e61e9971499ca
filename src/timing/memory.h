// The memory beyond the SMs: L2's slices, DRAM's channels and the link to the host.
#pragma once

#include "timing/card.h"
#include "timing/dram.h"
#include "timing/mapping.h"
#include "timing/request.h"

typedef struct {
    Server port;  // data that leaves, and atomics
    Server inlet; // requests, with the data of writes
    uint64_t atomic_ticks;
} Slice;

static inline uint64_t slice_busy_ticks(const Slice *slice) {
    return MAX(slice->port.busy, slice->inlet.busy);
}

typedef struct {
    const Gpu *gpu;
    Cache l2;
    Mapping mapping;
    uint64_t epoch; // added to the times in L2's lines, to tell them from another launch's
    Slice *slices;
    Dram dram;
    Server to_host, from_host;
    uint64_t slice_ticks, inlet_ticks, host_ticks; // for each sector
    uint64_t atomic_ticks;
    uint32_t near_dram_latency, host_latency;
    uint8_t fetched_with[16]; // for each set of missing sectors, those that DRAM sends

    uint64_t read_sectors, write_sectors, miss_sectors, new_lines;
    uint64_t fetched_sectors, merged_sectors, evicted_sectors;
} Memory;

static inline uint64_t dram_read_sectors(const Memory *memory) {
    return memory->fetched_sectors + memory->merged_sectors;
}

// The caller provides zeroed slices and channels.
void memory_start(Memory *memory, Card *card, Slice *slices, Channel *channels);

// Says where an SM's requests go. Many threads may do so at once, but not during memory_answer.
void memory_route(const Memory *memory, uint32_t sm, Request *requests, size_t count);

// Answers the requests of the quantum that began at cycle `start`, which are in order of issue.
void memory_answer(Memory *memory, uint64_t start, Request *const *requests, size_t count);

// The cycle at which every unit is idle.
uint64_t memory_idle_at(const Memory *memory);
