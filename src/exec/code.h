// A program decoded for the interpreter. It never changes, so any number of launches may share it.
#pragma once

#include "exec/exec.h"
#include "exec/op.h"

typedef enum {
    END_BRANCH,
    END_TABLE,
    END_CALL,
    END_RETURN,
    END_EXIT,
    END_TRAP,
    END_BARRIER
} BlockEnd;

typedef struct {
    const Op *ops, *ops_end;
    uint32_t instructions; // those that are counted
    uint32_t traced;       // how many TraceSites its record has

    // The lanes where `condition ^ inversion` is set take the end; the rest go to `next`.
    BlockEnd end;
    Slot condition;
    LaneMask inversion;
    uint32_t target, next;
    uint32_t loop_end; // the last block with a back edge to this one
    uint32_t first_site, sites_end, end_site;
    bool gathers; // it starts with a collective, or needs the whole warp
    bool aligned; // the latter
    bool syncs;   // it ends with a plain __syncthreads(): barrier 0, for all, and no guard

    const Step *end_step;
    const Step *collective;
    Slot collective_guard;
    const Op *after_collective;
} CodeBlock;

typedef enum { CONSTANT_VALUE, CONSTANT_SPECIAL, CONSTANT_PARAMETER } ConstantKind;

// A slot of the pool that is filled when a launch starts.
typedef struct {
    uint64_t value; // the bits, a PtxSpecial, or an offset into the parameters
    ConstantKind kind : 8;
    PtxRegisterClass storage : 8;
    PtxType type : 16; // of a parameter
    Slot slot;
} PoolConstant;

struct Code {
    Arena arena;
    const PtxProgram *program;
    const struct SimdPath *simd;
    bool checked;

    CodeBlock *blocks;
    LIST(PoolConstant) constants;
    LIST(const Step *) sites;
    LIST(Operand) uninitialised; // registers that must start at zero for runs to repeat

    uint32_t frame_bytes, pool_bytes;
    Slot first_slot[CLASS_COUNT];
    bool has_stack;     // it calls functions, or uses alloca
    Slot frame_pointer; // with a stack: each lane's local address of its frame, in 64 bits
    uint32_t most_traced;
};

static inline uint32_t storage_bytes(PtxRegisterClass storage) {
    return storage == CLASS_PREDICATE ? sizeof(LaneMask) : WARP_SIZE * 4 * storage;
}

static inline Slot persistent_slot(const Code *code, PtxRegisterClass storage, uint32_t index) {
    return code->first_slot[storage] + (Slot)(index * storage_bytes(storage));
}
