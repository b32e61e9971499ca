// Where and when a launch spent its cycles: by machine operation, and by interval.
#pragma once

#include <stdint.h>

// In the order of their metrics.
typedef enum {
    STALL_DEPENDENCY,
    STALL_SHARED_MEMORY,
    STALL_GLOBAL_MEMORY,
    STALL_BARRIER,
    STALL_FENCE,
    STALL_BRANCH,
    STALL_SLEEP,
    STALL_MATH_PIPE,
    STALL_MEMORY_QUEUE,
    STALL_NOT_SELECTED,
    STALL_COUNT
} Stall;

// Warp-cycles of one machine operation. A wait for operands or for issue is charged to the
// operation that waits; one at a barrier, a fence or a branch to the operation that began it.
// Summed over operations these equal the launch's metrics, except that a ready warp whose pipe was
// found full has none of that wait counted as STALL_NOT_SELECTED.
typedef struct {
    uint64_t issued;
    uint64_t caused; // others' waits for this one's result, where it is an access or a shuffle
    uint64_t stalls[STALL_COUNT];
} OpTally;

enum { MAX_INTERVALS = 64 };

// Intervals follow each other without gaps, from the start of the launch to its end.
typedef struct {
    double end_ns, cycles;
    double issued;
    double warps; // resident on the whole card, on average
    double l2_bytes, dram_bytes;
    double power_w;
} Interval;
