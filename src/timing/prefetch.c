// The SMs together outgrow the host's caches, so each begins its quantum cold. Fetching its state
// in bulk is far cheaper than missing on it piece by piece. Nothing here changes an answer.
#include "timing/sm.h"

enum { BUSY_WARPS = 8, BUSY_REQUESTS = 32 };

ALWAYS_INLINE void prefetch_range(const void *start, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += HOST_LINE_BYTES)
        __builtin_prefetch((const char *)start + offset, 0, 2);
}

void prefetch_sm(const Sm *sm) {
    const SmPlan *plan = sm->plan;
    size_t warps = (size_t)sm->resident_count * plan->warps_per_block;
    if (warps < BUSY_WARPS)
        return;
    prefetch_range(sm, sizeof *sm);
    prefetch_range(sm->requests, sm->request_count * sizeof(Request));
    prefetch_range(sm->accesses, sm->access_count * sizeof(Access));
    prefetch_range(sm->warps, plan->blocks_per_sm * plan->warps_per_block * plan->warp_bytes);
    if (sm->request_count >= BUSY_REQUESTS)
        prefetch_range(sm->l1.sets, cache_bytes(&sm->l1));
    for (uint32_t age = 0; age < sm->resident_count; age++) {
        FOR_EACH_BIT (id, sm->by_age[age]) {
            const TraceStream *stream = warp_at(sm, id)->stream;
            if (stream->read != stream->written)
                __builtin_prefetch(stream->bytes + stream->read, 0, 2);
        }
    }
}
