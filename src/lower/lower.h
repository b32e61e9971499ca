// What each basic block costs as machine code. Lowering does to PTX what ptxas would, but keeps
// only what decides time: the unit that each operation needs, and the results that it waits for.
#pragma once

#include "gpu/gpu.h"
#include "ptx/program.h"

typedef struct Lowered Lowered;

// `registers` is what ptxas gave each thread, or 0 where that is unknown; it bounds how far loads
// are hoisted. The result refers to no argument, and is good for that one description only.
Lowered *lower_program(const PtxProgram *program, const Gpu *gpu, uint32_t registers, Error *error);
void lowered_destroy(Lowered *lowered);

// The PTX instruction that a machine operation came from. One that stands for several, such as a
// fused multiply-add, names the last of them; a vector load names the first.
typedef struct {
    uint32_t block;
    uint32_t index; // in that block; PTX_NONE only where the block has no instruction
} OpOrigin;

// Operations are numbered from 0, as in the `ops` of lower/code.h.
uint32_t lowered_op_count(const Lowered *lowered);
OpOrigin lowered_origin(const Lowered *lowered, uint32_t op);

// Registers of each thread, estimated from liveness: for when there is no cubin to ask.
uint32_t lowered_registers(const Lowered *lowered);
