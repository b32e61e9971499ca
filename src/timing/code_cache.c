// An SM's instruction cache. Simplifications:
// - It has one level, replaces in order of arrival, and fetches one chunk ahead.
// - Code that fits stays in it between launches, unless L2 has been emptied.
// - A miss costs the latency of L2, or of DRAM after L2 has been emptied, and no bandwidth.
#include "timing/sm.h"

enum { INSTRUCTION_BYTES = 16, CHUNK_OPS = 64 };

CodeCachePlan plan_code_cache(const Gpu *gpu, const Lowered *code, bool is_cold) {
    uint32_t chunks = (uint32_t)divide_up(code->ops.count, CHUNK_OPS);
    uint32_t capacity = gpu->instruction_cache_kib * 1024 / (CHUNK_OPS * INSTRUCTION_BYTES);
    bool can_miss = capacity && (is_cold || chunks > capacity);
    return (CodeCachePlan){.chunks = can_miss ? chunks : 0,
                           .capacity = capacity,
                           .first_latency = is_cold ? gpu->dram_latency : gpu->l2_latency};
}

static uint64_t ask_for(Sm *sm, uint32_t number, uint64_t now) {
    const CodeCachePlan *cache = &sm->plan->code_cache;
    CodeChunk *chunk = &sm->code_chunks[number];
    if (!chunk->arrival || sm->code_arrivals - chunk->arrival >= cache->capacity) {
        chunk->ready = now + (chunk->arrival ? sm->plan->gpu->l2_latency : cache->first_latency);
        chunk->arrival = ++sm->code_arrivals;
    }
    return chunk->ready;
}

void await_code(Sm *sm, unsigned id) {
    Warp *warp = warp_at(sm, id);
    const Lowered *code = sm->plan->code;
    uint32_t number = (uint32_t)(warp->op - code->ops.items) / CHUNK_OPS;
    uint64_t now = sm->since[id];
    // An SM's first instruction is followed by its first miss in the constant cache, for
    // parameters.
    if (!sm->code_arrivals)
        sm->parameters_ready = now + 2 * (uint64_t)sm->plan->code_cache.first_latency;
    stall_until(sm, id, MAX(ask_for(sm, number, now), sm->parameters_ready), STALL_BRANCH);
    bool has_next = number + 1 < sm->plan->code_cache.chunks;
    if (has_next)
        ask_for(sm, number + 1, now);
    warp->fetched_end = has_next ? &code->ops.items[(size_t)(number + 1) * CHUNK_OPS] : NULL;
}
