// Where the parts of an SM lie in memory.
#include "timing/layout.h"
#include "timing/sm.h"

typedef struct {
    size_t warps, residents, miss_done, l1, code_chunks, needs, requests, accesses, put_aside, size;
} SmLayout;

static SmLayout lay_out_sm(const SmPlan *plan) {
    SmLayout at = {.size = sizeof(Sm)};
    at.warps = make_room(&at.size, plan->blocks_per_sm, plan->warps_per_block * plan->warp_bytes);
    at.residents = make_room(&at.size, plan->blocks_per_sm, sizeof(Resident));
    // From here to the end of L1's sets, all starts as zeros.
    at.miss_done = make_room(&at.size, plan->gpu->l1_misses_in_flight, sizeof(uint64_t));
    at.code_chunks = make_room(&at.size, plan->code_cache.chunks, sizeof(CodeChunk));
    at.l1 = make_room(&at.size, 1, cache_bytes(&plan->l1));
    at.needs = make_room(&at.size, MAX_REQUESTS, sizeof(uint16_t));
    at.requests = make_room(&at.size, MAX_REQUESTS, sizeof(Request));
    at.accesses = make_room(&at.size, MAX_REQUESTS, sizeof(Access));
    at.put_aside = make_room(&at.size, 1, sizeof(Agenda));
    return at;
}

size_t sm_bytes(const SmPlan *plan) {
    return lay_out_sm(plan).size;
}

Sm *sm_create(const SmPlan *plan, uint32_t index, void *memory) {
    SmLayout at = lay_out_sm(plan);
    Sm *sm = memory;
    *sm = (Sm){.plan = plan,
               .index = index,
               .warps = part_of(sm, at.warps),
               .warp_bytes = plan->warp_bytes,
               .code_chunks = part_of(sm, at.code_chunks),
               .residents = part_of(sm, at.residents),
               .l1 = plan->l1,
               .miss_done = part_of(sm, at.miss_done),
               .requests = part_of(sm, at.requests),
               .needs = part_of(sm, at.needs),
               .accesses = part_of(sm, at.accesses),
               .put_aside = part_of(sm, at.put_aside)};
    cache_attach(&sm->l1, part_of(sm, at.l1));
    return sm;
}

// Left to the thread that first runs the SM, which then has all this in its cache.
void sm_clear(Sm *sm) {
    memset(sm->miss_done, 0, (size_t)((char *)sm->l1.lines - (char *)sm->miss_done));
    sm->has_begun = true;
}
