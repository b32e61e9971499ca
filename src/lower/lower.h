// What a program costs as machine code. Lowering does to PTX what ptxas would, but keeps only what
// decides time: the unit that each operation needs, and the results that it waits for.
#pragma once

#include "gpu/gpu.h"
#include "ptx/program.h"

typedef struct Lowered Lowered;

// What each thread is given.
typedef struct {
    uint32_t registers;
    uint32_t spill_bytes;
} ThreadStorage;

// `storage` is what ptxas gave, with 0 registers where that is unknown; it bounds how far loads are
// hoisted. The result refers to no argument, and is good for that one description only.
Lowered *lower_with_storage(const PtxProgram *program, const Gpu *gpu, ThreadStorage storage,
                            Error *error);
// The same, where nothing is known to be spilled.
Lowered *lower_program(const PtxProgram *program, const Gpu *gpu, uint32_t registers, Error *error);
void lowered_destroy(Lowered *lowered);

// Our own estimate of the registers, for when ptxas has not said; and the spills that were priced.
ThreadStorage lowered_storage(const Lowered *lowered);

// The PTX instruction that a machine operation came from. One that stands for several, such as a
// fused multiply-add, names the last of them; a vector load names the first.
typedef struct {
    uint32_t block;
    uint32_t index; // in that block; PTX_NONE only where the block has no instruction
    bool is_spill;  // or a reload, placed beside that instruction
} OpOrigin;

// Operations are numbered from 0, as in the `ops` of lower/code.h.
uint32_t lowered_op_count(const Lowered *lowered);
OpOrigin lowered_origin(const Lowered *lowered, uint32_t op);

// What a warp adds each time that it runs a block: accesses to local memory, of a word a lane.
typedef struct {
    uint32_t loads, stores;
    uint32_t index; // an instruction of the block to blame
} BlockSpills;

BlockSpills lowered_spills(const Lowered *lowered, uint32_t block);
