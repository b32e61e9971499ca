// The warp schedulers. Each issues one operation a cycle, from the ready warp that its policy
// chooses. Nothing is polled: a warp's next operation is looked at once,
// and the warp put in the agenda for the cycle at which its operands are ready.
#include "timing/sm.h"

#include "trace/overflow.h"

enum { TRACE_LOOKAHEAD = 64 }; // bytes

ALWAYS_INLINE void wake_at(Agenda *agenda, uint64_t warps, uint64_t cycle) {
    agenda->due[MIN(cycle - agenda->start, agenda->length)] |= warps;
}

// Gives the cycle at which the wait ends. Whether there is any is too hard to predict for a branch.
ALWAYS_INLINE uint64_t await_stamp(Sm *sm, const Warp *warp, unsigned id, Stamp stamp) {
    uint64_t since = sm->since[id], until = MAX(stamp >> STAMP_SHIFT, since),
             cycles = until - since;
    uint64_t reason = stamp & low_bits(REASON_BITS),
             cause = stamp >> REASON_BITS & low_bits(CAUSE_BITS);
    sm->since[id] = until;
    sm->counters.stalls[reason] += cycles;
    tally_of(sm, warp)->stalls[reason] += cycles;
    sm->tallies[cause - (cause != 0)].caused += cycles & -(uint64_t)(cause != 0);
    return until;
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
    uint8_t gate = warp->gates[op->pipe];
    sm->gates[gate].wanting |= bit_of(id);
    sm->gate_of[id] = gate;
    wake_at(agenda, bit_of(id), await_stamp(sm, warp, id, latest));
}

static void leave_record(Warp *warp) {
    seek_site(warp, warp->block->sites_with_lines);
    warp->stream->read += (uint32_t)lines_offset(warp);
    warp->site = warp->lines_before = 0;
}

// Reads up to the warp's next block, a barrier or its end. False if the stream runs dry first.
ALWAYS_INLINE bool fetch(Sm *sm, Agenda *agenda, unsigned id) {
    Warp *warp = warp_at(sm, id);
    TraceStream *stream = warp->stream;
    while (stream->read != stream->written ||
           (UNLIKELY(stream->overflow) && trace_refill(stream))) {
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
        warp->record = stream->bytes + stream->read;
        if (warp->block->sites_with_lines)
            prefetch_tags(sm, warp, FIRST_LINES);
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

ALWAYS_INLINE Stall stall_for_full(unsigned gate) {
    return gate < GATE_FIRST_OWN ? STALL_MEMORY_QUEUE : STALL_MATH_PIPE;
}

ALWAYS_INLINE void count_issue(Sm *sm, const Warp *warp, unsigned id, uint64_t now) {
    uint64_t waited = now - sm->since[id];
    OpTally *tally = tally_of(sm, warp);
    tally->issued++;
    uint64_t throttled = sm->throttled & bit_of(id);
    sm->throttled ^= throttled;
    Stall if_throttled = stall_for_full(sm->gate_of[id]);
    tally->stalls[throttled ? if_throttled : STALL_NOT_SELECTED] += waited;
    sm->counters.issued++;
    sm->counters.stalls[STALL_NOT_SELECTED] += waited;
    sm->since[id] = now + 1;
}

ALWAYS_INLINE void issue(Sm *sm, Agenda *agenda, Gate *gate, unsigned id, uint64_t now) {
    Warp *warp = warp_at(sm, id);
    const MachineOp *op = warp->op;
    sm->ready ^= bit_of(id);
    gate->wanting ^= bit_of(id);
    count_issue(sm, warp, id, now);

    if (op->kind == OP_ARITHMETIC) {
        gate->opens = MAX(gate->opens, now * TICKS_PER_CYCLE) + op->busy;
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

ALWAYS_INLINE unsigned choose_warp(const Sm *sm, uint64_t candidates, uint64_t last) {
    const SmPlan *plan = sm->plan;
    if (LIKELY(plan->choose == schedule_round_robin))
        return next_in_turn(candidates, last);
    if (!(candidates & (candidates - 1)))
        return lowest_bit(candidates);
    return plan->choose(&(SchedulerView){.ready = candidates,
                                         .last = last,
                                         .blocks = sm->by_age,
                                         .block_count = sm->resident_count,
                                         .schedulers = plan->gpu->schedulers_per_sm});
}

// Sets aside warps until their pipe opens. Their issue will count all of the wait as not selected.
ALWAYS_INLINE void throttle(Sm *sm, Agenda *agenda, uint64_t warps, Stall reason, uint64_t now,
                            uint64_t opens) {
    uint64_t cycles = count_bits(warps) * (MIN(opens, agenda->start + agenda->length) - now);
    sm->counters.stalls[reason] += cycles;
    sm->counters.stalls[STALL_NOT_SELECTED] -= cycles;
    sm->ready &= ~warps;
    sm->throttled |= warps;
    wake_at(agenda, warps, opens);
}

ALWAYS_INLINE void schedule(Sm *sm, Agenda *agenda, uint64_t candidates, uint64_t last,
                            uint64_t now) {
    do {
        unsigned id = choose_warp(sm, candidates, last);
        Gate *gate = &sm->gates[sm->gate_of[id]];
        uint64_t opens = gate->opens / TICKS_PER_CYCLE;
        if (opens <= now) {
            sm->last_issued ^= last ^ bit_of(id);
            issue(sm, agenda, gate, id, now);
            return;
        }
        uint64_t blocked = candidates & gate->wanting;
        throttle(sm, agenda, blocked, stall_for_full(sm->gate_of[id]), now, opens);
        candidates &= ~blocked;
    } while (candidates);
}

// Visits the schedulers that have a ready warp, starting past the last user of the load-store unit.
ALWAYS_INLINE void run_cycle(Sm *sm, Agenda *agenda, uint64_t now) {
    const uint64_t past_last_user = sm->past_last_user;
    for (uint64_t left = sm->ready; left;) {
        unsigned first = lowest_bit(left & past_last_user ? left & past_last_user : left);
        uint64_t mates = sm->plan->mates[first];
        schedule(sm, agenda, left & mates, sm->last_issued & mates, now);
        left &= ~mates;
    }
}

// Of these warps, those whose wait ends within the quantum.
static uint64_t warps_due(const Sm *sm, uint64_t warps) {
    uint64_t due = 0, end = sm->agenda->start + sm->agenda->length;
    FOR_EACH_BIT (id, warps)
        due |= (uint64_t)(sm->since[id] < end) << id;
    return due;
}

void sm_begin_quantum(Sm *sm, uint64_t starting_places) {
    Agenda *agenda = sm->agenda;
    if (UNLIKELY(!sm->has_begun))
        sm_clear(sm);
    uint64_t answered = sm->unanswered, due = warps_due(sm, sm->later);
    prefetch_warps(sm, due | answered);
    agenda->cursor = 0;
    agenda->due[agenda->length] = sm->later & ~due;
    FOR_EACH_BIT (id, due)
        wake_at(agenda, bit_of(id), MAX(sm->since[id], agenda->start));
    if (sm->access_count) {
        // An SM with requests runs in the very next quantum.
        prefetch_answers(sm);
        take_answers(sm, agenda->start - agenda->length);
        sm->unanswered = 0;
        FOR_EACH_BIT (id, answered)
            await_operands(sm, agenda, warp_at(sm, id), id);
    }
    FOR_EACH_BIT (place, starting_places)
        start_block(sm, place);
    prefetch_records(sm, due | warps_due(sm, answered));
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

ALWAYS_INLINE unsigned next_due(const uint64_t *due, unsigned cursor, unsigned length) {
    while (cursor + 4 <= length &&
           !(due[cursor] | due[cursor + 1] | due[cursor + 2] | due[cursor + 3]))
        cursor += 4;
    while (cursor < length && !due[cursor])
        cursor++;
    return cursor;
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
            cursor = next_due(agenda->due, cursor, length);
        if (cursor == length)
            return NULL;
        sm->ready |= agenda->due[cursor];
        agenda->due[cursor] = 0;
        run_cycle(sm, agenda, agenda->start + cursor);
    }
}
