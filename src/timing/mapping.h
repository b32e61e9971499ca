// Where a line belongs: its row and channel of DRAM, its partition of L2, and its slice.
#pragma once

#include "timing/cache.h"

enum { PAGE_LINES_SHIFT = 14 }; // 2 MiB

// It spreads as well as the golden one, and independently of the sets that that one picks.
#define SILVER_RATIO UINT64_C(0x6a09e667f3bcc909)

typedef struct {
    uint32_t channels, slices, partitions;
    uint32_t row_shift;
    uint64_t partition_turn; // between the hashes of one line in neighbouring partitions
    bool is_linear;
} Mapping;

static inline Mapping mapping_of(const Gpu *gpu) {
    return (Mapping){.channels = gpu->dram_channels,
                     .slices = gpu->l2_slices,
                     .partitions = gpu->l2_partitions,
                     .row_shift = lowest_bit(gpu->dram_row_bytes / LINE_BYTES),
                     .partition_turn = UINT64_MAX / gpu->l2_partitions,
                     .is_linear = gpu->address_mapping == MAPPING_linear};
}

static inline uint64_t row_of(const Mapping *mapping, uint64_t line) {
    return line >> mapping->row_shift;
}

// The rows of one page go evenly round the channels, and pages lie anywhere.
static inline uint32_t channel_of(const Mapping *mapping, uint64_t line) {
    if (UNLIKELY(mapping->is_linear))
        return (uint32_t)(row_of(mapping, line) % mapping->channels);
    uint64_t page = line >> PAGE_LINES_SHIFT;
    return hash_pick((row_of(mapping, line) + page * page) * SILVER_RATIO, mapping->channels);
}

// The partition that a channel is attached to, or an SM. Their count is a power of two.
static inline unsigned partition_of(const Mapping *mapping, uint32_t channel_or_sm) {
    return channel_or_sm & (mapping->partitions - 1);
}

static inline uint32_t slice_of(const Mapping *mapping, uint64_t line, unsigned partition) {
    if (UNLIKELY(mapping->is_linear))
        return (uint32_t)((line + partition * mapping->slices / mapping->partitions) %
                          mapping->slices);
    return hash_pick(line_hash(line) + partition * mapping->partition_turn, mapping->slices);
}
