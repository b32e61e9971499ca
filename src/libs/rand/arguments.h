// What the host passes to the kernels of cuRAND. Both C and CUDA read this.
#pragma once

#include <stdint.h>

enum { RANDOM_THREADS = 64, STATE_BYTES = 48, PHILOX_STREAMS = 65536, PHILOX_GROUP = 4 };

typedef enum { SHAPE_BITS, SHAPE_UNIFORM, SHAPE_NORMAL, SHAPE_LOG_NORMAL } Shape;

// A generator is many streams, which give their draws in turn, starting with `first`.
typedef struct {
    void *states; // one for each stream; Philox needs none
    uint64_t seed;
    uint64_t round; // of turns. For Philox, the counter at which this round's draws start.
    uint32_t count, first;
} Streams;

typedef struct {
    Streams streams;
    uint32_t from, to; // counted from `first`
} SeedArguments;

typedef struct {
    Streams streams;
    void *output;
    uint64_t length;
    uint32_t skipped; // results of Philox's first group that an earlier call took
    Shape shape;
    double mean, deviation;
} DrawArguments;
