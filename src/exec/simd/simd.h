// Fast handlers for the common forms. One source, simd/path.c, is compiled for AVX2 and for any
// processor; both give the bits that exec/alu defines.
#pragma once

#include "exec/access.h"

// Lanes that take part, and their offsets from a view's base. The others repeat the first's.
typedef struct {
    _Alignas(32) uint32_t offsets[WARP_SIZE];
    LaneMask lanes;
    uint32_t bytes;
    AccessKind kind;
} Request;

typedef struct SimdPath {
    // Each gives NULL where it has no fast way, and may set the op's variant.
    Handler *(*choose_alu)(Op *op);
    Handler *(*choose_collective)(Op *op);
    Handler *(*choose_access)(Op *op, bool is_result_used);
    void (*link_indirections)(Op *ops, const Op *end); // of one basic block

    Handler *copy[CLASS_COUNT];
    Handler *thread_id, *block_id; // the variant is the axis

    // Each counts and traces a request to one kind of memory.
    void (*price_global)(Runner *run, const Op *op, const Request *request, const View *view);
    void (*price_shared)(Runner *run, const Op *op, const Request *request);
    void (*price_local)(Runner *run, const Op *op, const Request *request);
    void (*price_constant)(Runner *run, const Op *op, const Request *request);

    // Gives the place for what it writes, by lane. An atomic is taken to add words.
    uint8_t *(*journal_request)(Journal *journal, uint32_t site, const Request *request,
                                const View *view);
} SimdPath;

extern const SimdPath simd_portable, simd_avx2;
