// The warp schedulers. Each issues one operation a cycle, from the ready warp that its policy
// chooses. Nothing is polled: a warp's next operation is looked at once,
// and the warp put in the agenda for the cycle at which its operands are ready.
#include "timing/sm.h"

// How much work may be queued in front of the load-store unit, in cycles.
enum { LSU_QUEUE_CYCLES = 32 };
enum { TRACE_LOOKAHEAD = 64 }; // bytes

static void *carve(char **next, size_t count, size_t item_size) {
    void *part = *next;
    *next += round_up(count * item_size, sizeof(uint64_t));
    return part;
}

size_t sm_bytes(const SmPlan *plan) {
    size_t bytes = sizeof(Sm) + plan->blocks_per_sm * (plan->warps_per_block * plan->warp_bytes) +
                   plan->blocks_per_sm * sizeof(Resident) + cache_bytes(&plan->l1) +
                   plan->code_cache.chunks * sizeof(CodeChunk) +
                   plan->gpu->l1_misses_in_flight * sizeof(uint64_t) +
                   MAX_REQUESTS * (sizeof(Request) + sizeof(uint16_t) + sizeof(Access)) +
                   sizeof(Agenda);
    return round_up(bytes, _Alignof(Sm));
}

Sm *sm_create(const SmPlan *plan, uint32_t index, void *memory) {
    char *next = memory;
    Sm *sm = carve(&next, 1, sizeof(Sm));
    *sm = (Sm){.plan = plan, .index = index, .l1 = plan->l1};
    sm->warps = carve(&next, plan->blocks_per_sm * plan->warps_per_block, plan->warp_bytes);
    sm->residents = carve(&next, plan->blocks_per_sm, sizeof(Resident));
    sm->miss_done = carve(&next, plan->gpu->l1_misses_in_flight, sizeof(uint64_t));
    cache_attach(&sm->l1, carve(&next, 1, cache_bytes(&sm->l1)));
    sm->code_chunks = carve(&next, plan->code_cache.chunks, sizeof(CodeChunk));
    memset(sm->code_chunks, 0, plan->code_cache.chunks * sizeof(CodeChunk));
    sm->needs = carve(&next, MAX_REQUESTS, sizeof(uint16_t));
    sm->requests = carve(&next, MAX_REQUESTS, sizeof(Request));
    sm->accesses = carve(&next, MAX_REQUESTS, sizeof(Access));
    sm->put_aside = carve(&next, 1, sizeof(Agenda));
    memset(sm->miss_done, 0, plan->gpu->l1_misses_in_flight * sizeof(uint64_t));
    memset(sm->l1.sets, 0, sm->l1.set_count * sizeof(CacheSet));
    return sm;
}

ALWAYS_INLINE void wake_at(Agenda *agenda, uint64_t warps, uint64_t cycle) {
    agenda->due[MIN(cycle - agenda->start, agenda->length)] |= warps;
}

ALWAYS_INLINE void await_stamp(Sm *sm, unsigned id, Stamp stamp) {
    uint64_t cycles =
        stall_until(sm, id, stamp >> STAMP_SHIFT, (Stall)(stamp & low_bits(REASON_BITS)));
    uint64_t cause = stamp >> REASON_BITS & low_bits(CAUSE_BITS);
    if (cause)
        sm->tallies[cause - 1].caused += cycles;
}

// Looks at the operands of the warp's next operation.
ALWAYS_INLINE void await_operands(Sm *sm, Agenda *agenda, const Warp *warp, unsigned id) {
    const MachineOp *op = warp->op;
    const Stamp *slots = warp->slots;
    Stamp latest = MAX(slots[op->waits[0]], slots[op->waits[1]]);
    latest = MAX(latest, slots[op->waits[2]]);
    for (unsigned i = 0; UNLIKELY(i < op->more_waits); i++)
        latest = MAX(latest, slots[sm->plan->code->more_slots.items[op->more + i]]);
    if (UNLIKELY(latest >= PENDING)) {
        sm->unanswered |= bit_of(id);
        return;
    }
    if (latest >> STAMP_SHIFT > sm->since[id])
        await_stamp(sm, id, latest);
    sm->wanting[op->pipe] |= bit_of(id);
    wake_at(agenda, bit_of(id), sm->since[id]);
}

static void leave_record(Warp *warp) {
    seek_site(warp, warp->block->sites_with_lines);
    warp->stream->read += (uint32_t)(sizeof(uint32_t) + warp->block->sites * sizeof(TraceSite) +
                                     warp->lines_before * sizeof(TraceLine));
    warp->site = warp->lines_before = 0;
}

// Reads up to the warp's next block, a barrier or its end. False if the stream runs dry first.
ALWAYS_INLINE bool fetch(Sm *sm, Agenda *agenda, unsigned id) {
    Warp *warp = warp_at(sm, id);
    TraceStream *stream = warp->stream;
    while (stream->read != stream->written) {
        uint32_t head = trace_word_at(stream->bytes + stream->read);
        if (head & TRACE_EVENT) {
            uint32_t value = trace_word_at(stream->bytes + stream->read + sizeof head);
            stream->read += sizeof head + sizeof value;
            if (follow_event(sm, id, head, value))
                continue;
            return true;
        }
        const MachineBlock *left = warp->block;
        if (left)
            stall_until(sm, id,
                        sm->since[id] + (head == left->next ? left->next_delay : left->jump_delay),
                        STALL_BRANCH);
        __builtin_prefetch(stream->bytes + MIN(stream->read + TRACE_LOOKAHEAD, stream->written));
        warp->block = &sm->plan->code->blocks[head];
        warp->op = &sm->plan->code->ops.items[warp->block->first_op];
        warp->tally_offset = warp->block->first_op * sizeof(OpTally);
        if (UNLIKELY(sm->plan->code_cache.chunks))
            await_code(sm, id);
        await_operands(sm, agenda, warp, id);
        return true;
    }
    if (stream->ended)
        retire_warp(sm, id);
    return stream->ended;
}

static void commit_copies(Warp *warp) {
    Stamp *groups = &warp->slots[SLOT_GROUPS];
    memmove(groups + 1, groups, (COPY_GROUPS - 1) * sizeof *groups);
    groups[0] = warp->slots[SLOT_COPIES];
}

static void issue_other(Sm *sm, Warp *warp, unsigned id, uint64_t now) {
    const MachineOp *op = warp->op;
    switch ((OpKind)op->kind) {
    case OP_PAUSE: stall_until(sm, id, now + op->latency, STALL_FENCE); break;
    case OP_COMMIT: commit_copies(warp); break;
    case OP_COPY_ARRIVE: warp->arrival_follows_copies = true; break;
    case OP_EXCHANGE: {
        uint64_t start = use_lsu(sm, PIPE_SHARED, now, sm->plan->access_ticks) / TICKS_PER_CYCLE;
        put_results(sm, warp, op, stamp_from(sm, op, start + op->latency, STALL_SHARED_MEMORY));
        break;
    }
    default: issue_access(sm, id, now); break;
    }
}

ALWAYS_INLINE Stall stall_for_full(Pipe pipe) {
    return pipe < PIPE_SHARED ? STALL_MATH_PIPE : STALL_MEMORY_QUEUE;
}

ALWAYS_INLINE void count_issue(Sm *sm, const Warp *warp, unsigned id, uint64_t now) {
    uint64_t waited = now - sm->since[id];
    Stall reason = sm->throttled & bit_of(id) ? stall_for_full(warp->op->pipe) : STALL_NOT_SELECTED;
    sm->throttled &= ~bit_of(id);
    sm->counters.issued++;
    sm->counters.stalls[STALL_NOT_SELECTED] += waited;
    OpTally *tally = tally_of(sm, warp);
    tally->issued++;
    tally->stalls[reason] += waited;
    sm->since[id] = now + 1;
}

ALWAYS_INLINE void issue(Sm *sm, Agenda *agenda, unsigned scheduler, unsigned id, uint64_t now) {
    Warp *warp = warp_at(sm, id);
    const MachineOp *op = warp->op;
    sm->ready &= ~bit_of(id);
    sm->wanting[op->pipe] &= ~bit_of(id);
    sm->last_issued = (sm->last_issued & ~sm->plan->scheduler_warps[scheduler]) | bit_of(id);
    count_issue(sm, warp, id, now);

    if (op->kind == OP_ARITHMETIC) {
        uint64_t *free_at = &sm->pipe_free_at[scheduler][op->pipe];
        *free_at = MAX(*free_at, now * TICKS_PER_CYCLE) + op->busy;
        sm->counters.pipe_ticks[op->pipe] += op->busy;
        put_results(sm, warp, op, stamp_at(now + op->latency, STALL_DEPENDENCY));
    } else {
        sm->past_last_user = -(bit_of(id) << 1);
        if (op->kind == OP_SHARED) {
            uint64_t done = use_shared(sm, op, now, record_sites(warp)[op->site].passes);
            put_results(sm, warp, op, stamp_from(sm, op, done, STALL_SHARED_MEMORY));
        } else {
            issue_other(sm, warp, id, now);
        }
    }

    if (op->flags & ENDS_MACHINE_BLOCK) {
        leave_record(warp);
        sm->fetching |= bit_of(id);
    } else {
        warp->op = op + 1;
        warp->tally_offset += sizeof(OpTally);
        if (UNLIKELY(warp->op == warp->fetched_end))
            await_code(sm, id);
        await_operands(sm, agenda, warp, id);
    }
}

// Miss entries are taken and freed in order, so the next is free once its last user is done.
static uint64_t miss_entry_opens(const Sm *sm) {
    uint32_t entries = sm->plan->gpu->l1_misses_in_flight;
    if (sm->request_count >= entries || sm->need_count > MAX_REQUESTS - 2 * MAX_ACCESS_LINES)
        return NEVER;
    uint32_t entry = sm->miss_cursor + sm->request_count;
    return sm->miss_done[entry < entries ? entry : entry - entries];
}

// The first cycle at which the pipe takes another operation.
ALWAYS_INLINE uint64_t pipe_opens(const Sm *sm, unsigned scheduler, Pipe pipe) {
    if (pipe < PIPE_SHARED)
        return sm->pipe_free_at[scheduler][pipe] / TICKS_PER_CYCLE;
    uint64_t drained = sm->lsu_free_at / TICKS_PER_CYCLE;
    uint64_t opens = MAX(drained, LSU_QUEUE_CYCLES) - LSU_QUEUE_CYCLES;
    uint64_t entry = pipe == PIPE_GLOBAL ? miss_entry_opens(sm) : 0;
    return MAX(opens, entry);
}

ALWAYS_INLINE unsigned choose_warp(const Sm *sm, unsigned scheduler, uint64_t candidates) {
    if (!(candidates & (candidates - 1)))
        return lowest_bit(candidates);
    const SmPlan *plan = sm->plan;
    return plan->choose(&(SchedulerView){.ready = candidates,
                                         .last = sm->last_issued & plan->scheduler_warps[scheduler],
                                         .blocks = sm->by_age,
                                         .block_count = sm->resident_count,
                                         .schedulers = plan->gpu->schedulers_per_sm});
}

// Sets aside warps until their pipe opens. Their issue will count all of the wait as not selected.
ALWAYS_INLINE void throttle(Sm *sm, Agenda *agenda, uint64_t warps, Pipe pipe, uint64_t now,
                            uint64_t opens) {
    uint64_t cycles = count_bits(warps) * (MIN(opens, agenda->start + agenda->length) - now);
    sm->counters.stalls[stall_for_full(pipe)] += cycles;
    sm->counters.stalls[STALL_NOT_SELECTED] -= cycles;
    sm->ready &= ~warps;
    sm->throttled |= warps;
    wake_at(agenda, warps, opens);
}

ALWAYS_INLINE void schedule(Sm *sm, Agenda *agenda, unsigned scheduler, uint64_t now) {
    uint64_t candidates = sm->ready & sm->plan->scheduler_warps[scheduler];
    do {
        unsigned id = choose_warp(sm, scheduler, candidates);
        Pipe pipe = warp_at(sm, id)->op->pipe;
        uint64_t opens = pipe_opens(sm, scheduler, pipe);
        if (opens <= now) {
            issue(sm, agenda, scheduler, id, now);
            return;
        }
        throttle(sm, agenda, candidates & sm->wanting[pipe], pipe, now, opens);
        candidates &= sm->ready;
    } while (candidates);
}

// Visits the schedulers that have a ready warp, starting past the last user of the load-store unit.
ALWAYS_INLINE void run_cycle(Sm *sm, Agenda *agenda, uint64_t now) {
    const uint64_t past_last_user = sm->past_last_user;
    for (uint64_t left = sm->ready; left;) {
        uint64_t first = left & past_last_user ? left & past_last_user : left;
        unsigned scheduler = sm->plan->scheduler_of[lowest_bit(first)];
        left &= ~sm->plan->scheduler_warps[scheduler];
        schedule(sm, agenda, scheduler, now);
    }
}

void sm_begin_quantum(Sm *sm, uint64_t starting_places) {
    prefetch_sm(sm);
    Agenda *agenda = sm->agenda;
    agenda->cursor = 0;
    FOR_EACH_BIT (id, sm->later)
        wake_at(agenda, bit_of(id), MAX(sm->since[id], agenda->start));
    if (sm->access_count) {
        // An SM with requests runs in the very next quantum.
        take_answers(sm, agenda->start - agenda->length);
        uint64_t answered = sm->unanswered;
        sm->unanswered = 0;
        FOR_EACH_BIT (id, answered)
            await_operands(sm, agenda, warp_at(sm, id), id);
    }
    FOR_EACH_BIT (place, starting_places)
        start_block(sm, place);
}

uint64_t sm_end_quantum(Sm *sm) {
    Agenda *agenda = sm->agenda;
    sm->later = sm->ready | agenda->due[agenda->length];
    sm->ready = agenda->due[agenda->length] = 0;
    if (sm->access_count)
        return 0;
    uint64_t wake = NEVER;
    FOR_EACH_BIT (id, sm->later)
        wake = MIN(wake, sm->since[id]);
    return wake;
}

const TraceStream *sm_run(Sm *sm) {
    Agenda *agenda = sm->agenda;
    const unsigned length = agenda->length;
    for (unsigned cursor = agenda->cursor;; cursor++) {
        while (sm->fetching) {
            unsigned id = lowest_bit(sm->fetching);
            sm->fetching &= ~bit_of(id);
            if (UNLIKELY(!fetch(sm, agenda, id))) {
                sm->fetching |= bit_of(id);
                agenda->cursor = cursor;
                return warp_at(sm, id)->stream;
            }
        }
        if (!sm->ready)
            while (cursor < length && !agenda->due[cursor])
                cursor++;
        if (cursor == length)
            return NULL;
        sm->ready |= agenda->due[cursor];
        agenda->due[cursor] = 0;
        run_cycle(sm, agenda, agenda->start + cursor);
    }
}
