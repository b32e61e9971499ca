// A decoded instruction: a handler, and where its operands are.
#pragma once

#include "gpu/gpu.h"
#include "ptx/program.h"

typedef uint32_t LaneMask;

#define ALL_LANES UINT32_MAX
#define FOR_EACH_LANE(lane) for (unsigned lane = 0; (lane) < WARP_SIZE; (lane)++)

// Where a value's 32 lanes lie side by side; a predicate is one LaneMask. It is an offset into the
// warp's frame, or, when negative, into the pool of constants and temporaries that all warps share.
typedef int32_t Slot;

// Immediates and special registers have slots too, so a handler sees nothing but registers.
typedef struct {
    Slot slot;
    PtxRegisterClass storage : 8;
    PtxType type : 8;
    bool negated;    // a predicate
    uint64_t offset; // of an address
} Operand;

// What only slow handlers and messages need.
typedef struct {
    const PtxInstruction *instruction;
    const PtxForm *form;
    Operand *destinations, *sources; // one for each of the instruction's
    PtxSpace space;                  // a device function's parameters are in SPACE_LOCAL
    const void *detail;              // the decoder's own
} Step;

typedef struct Runner Runner;
typedef struct Op Op;

// Does the work for the runner's active lanes, of which there is at least one.
// Returns the next op, which is op + 1, or NULL after a fault or to give up a draft.
typedef const Op *Handler(Runner *run, const Op *op);

enum { UNTRACED = UINT16_MAX };

struct Op {
    Handler *handler;
    Slot d, a, b, c;  // the first destination and the first three sources
    LaneMask protect; // all lanes, or none when no other lane needs what the destinations held
    uint32_t site;    // a memory access's index into the runner's sites
    uint16_t traced;  // which TraceSite of its block is its own, or UNTRACED
    uint16_t variant; // the decoder's own
    uint64_t offset;  // of the first source
    const Step *step;
};
