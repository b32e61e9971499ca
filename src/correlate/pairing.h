// Which launch of a measured run each launch of a simulated run is. The nth launch of a kernel with
// some grid and block is paired with the other run's nth. Where one run is an unbroken part of the
// other, counting starts where that part does.
#pragma once

#include "sample/sequence.h"

typedef enum { SIMULATED, MEASURED, SIDE_COUNT } Side;

typedef enum {
    UNPAIRED_KERNEL,  // the other run lacks the kernel
    UNPAIRED_SHAPE,   // it has the kernel, but never with this grid and block
    UNPAIRED_SURPLUS, // it has fewer such launches
    UNPAIRED_REASON_COUNT
} UnpairedReason;

typedef struct {
    uint32_t launches[UNPAIRED_REASON_COUNT];
    uint32_t first[UNPAIRED_REASON_COUNT]; // the id of one
} Unpaired;

typedef struct {
    uint32_t *partner[SIDE_COUNT];  // of each launch; NO_INDEX for none
    Unpaired *unpaired[SIDE_COUNT]; // for each kernel
    uint32_t pairs;
    uint32_t ambiguous; // pairs whose names fit several kernels, so that order alone decided
    uint32_t shapeless; // pairs whose grid or block was not known
} Pairing;

Pairing pairing_of(Arena *arena, const Sequence *const runs[SIDE_COUNT]);
