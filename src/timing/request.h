// What an SM asks of the memory beyond it. Requests are answered between quanta.
#pragma once

#include <stdint.h>

// The longest that an SM runs ahead of the others, in cycles.
enum { MAX_QUANTUM = 256 };

typedef enum { REQUEST_READ, REQUEST_WRITE, REQUEST_ATOMIC } RequestKind;

// Above every device address: lines of mapped host memory, and of the warps' local memory.
#define HOST_LINES (UINT64_C(1) << 46)
#define LOCAL_LINES (UINT64_C(1) << 47)

#define NO_LINE UINT32_MAX

typedef struct {
    uint64_t line;
    uint64_t done;    // the answer: when it completes, if its SM's own queues are empty
    uint32_t latency; // also the answer: the part of that which is no queueing
    uint32_t leaves;  // when the load-store unit has it ready, from the start of the quantum
    uint32_t fills;   // the index of a line in L1, or NO_LINE
    uint8_t issued;   // from the start of the quantum
    uint8_t kind, sectors;
    union {
        uint8_t updates; // of an atomic, to its busiest address
        uint8_t partial; // the sectors that a write does not cover
    };
    // Its route, which memory_route fills in.
    uint32_t first_set, home_set; // of L2: in the partition that it goes to first, and at its home
    uint16_t slice, channel;
    bool is_far; // its home is in another partition than its SM
} Request;
