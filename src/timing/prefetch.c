// The SMs together outgrow the host's caches, so each begins its quantum cold. Asking for all that
// it will need at once is far cheaper than missing on it piece by piece. Nothing here changes an
// answer.
#include "timing/sm.h"

enum { BUSY_SCHEDULERS = 4, BUSY_BLOCKS = 8, MOST_WARP_BYTES = 1024 };

ALWAYS_INLINE void prefetch_range(const void *start, size_t bytes) {
    const char *end = (const char *)start + bytes;
    for (const char *at = (const char *)start - (uintptr_t)start % HOST_LINE_BYTES; at < end;
         at += HOST_LINE_BYTES)
        __builtin_prefetch(at, 0, 2);
}

void prefetch_sm(const Sm *sm, const Request *requests, uint32_t request_count) {
    prefetch_range(sm, offsetof(Sm, gates[GATE_FIRST_OWN + BUSY_SCHEDULERS * PIPE_SHARED]));
    prefetch_range(sm->by_age, BUSY_BLOCKS * sizeof *sm->by_age);
    prefetch_range(requests, request_count * sizeof *requests);
}

void prefetch_warps(const Sm *sm, uint64_t warps) {
    FOR_EACH_BIT (id, warps)
        prefetch_range(warp_at(sm, id), MIN(sm->warp_bytes, MOST_WARP_BYTES));
}

void prefetch_answers(const Sm *sm) {
    prefetch_range(sm->accesses, sm->access_count * sizeof *sm->accesses);
    prefetch_range(sm->needs, sm->need_count * sizeof *sm->needs);
    uint32_t before_wrap = sm->plan->gpu->l1_misses_in_flight - sm->miss_cursor;
    prefetch_range(sm->miss_done + sm->miss_cursor,
                   MIN(2 * sm->request_count, before_wrap) * sizeof *sm->miss_done);
    for (const Request *request = sm->requests; request < sm->requests + sm->request_count;
         request++)
        __builtin_prefetch(&sm->l1.lines[request->fills == NO_LINE ? 0 : request->fills]);
    for (const Access *access = sm->accesses; access < sm->accesses + sm->access_count; access++) {
        const Warp *warp = warp_at(sm, access->warp);
        __builtin_prefetch(&warp->inherited_pending);
        __builtin_prefetch(&warp->slots[access->op->result]);
    }
}

// What lies beyond the record's own lines may be anything, and at worst wastes a prefetch.
// It is inlined because GCC drops a call that it can see only prefetches.
ALWAYS_INLINE void ask_for_tags(const Sm *sm, const Warp *warp, unsigned lines) {
    const TraceStream *stream = warp->stream;
    size_t at = stream->read + lines_offset(warp);
    for (; lines && at + sizeof(TraceLine) <= stream->written; lines--, at += sizeof(TraceLine)) {
        size_t set = cache_set_of(&sm->l1, trace_line_number(trace_line_at(stream->bytes + at)));
        __builtin_prefetch(&sm->l1.sets[set]);
        __builtin_prefetch(&sm->l1.lines[set * sm->l1.ways]);
    }
}

void prefetch_tags(const Sm *sm, const Warp *warp, unsigned lines) {
    ask_for_tags(sm, warp, lines);
}

void prefetch_records(const Sm *sm, uint64_t warps) {
    uint64_t reaching = 0;
    FOR_EACH_BIT (id, warps) {
        const Warp *warp = warp_at(sm, id);
        __builtin_prefetch(warp->stream);
        __builtin_prefetch(warp->record);
        __builtin_prefetch(warp->record + lines_offset(warp));
        __builtin_prefetch(warp->record + lines_offset(warp) + HOST_LINE_BYTES);
        reaching |= (uint64_t)(warp->site < warp->block->sites_with_lines) << id;
    }
    FOR_EACH_BIT (id, reaching)
        ask_for_tags(sm, warp_at(sm, id), FIRST_LINES);
}
