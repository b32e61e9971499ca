// The sixteen named barriers of a block. A warp arrives when all its live lanes have.
#include "exec/check.h"
#include "exec/control.h"
#include "exec/events.h"
#include "exec/lanes.h"

static void give_reduction(Runner *run, Warp *warp, const Group *group, const Barrier *barrier) {
    const Step *step = run->code->blocks[group->block].end_step;
    uint32_t result = step->form->operation == MOD_POPC  ? barrier->votes
                      : step->form->operation == MOD_AND ? barrier->votes == barrier->voters
                                                         : barrier->votes != 0;
    uint8_t *running = run->frame;
    run->frame = warp->frame;
    FOR_EACH_BIT (lane, group->lanes)
        write_lane(run, step->destinations, lane, result);
    run->frame = running;
}

static void release_warp(Runner *run, Warp *warp, uint32_t number) {
    Group *only = warp->groups;
    if (warp->group_count == 1 && only->state == GROUP_AT_BARRIER && !number &&
        run->code->blocks[only->block].syncs) {
        only->state = GROUP_READY;
        group_move(run->code, only, run->code->blocks[only->block].next);
        run->block->runnable |= lane_bit(warp->index);
        return;
    }
    for (uint32_t i = warp->group_count; i--;) {
        if (warp->groups[i].state != GROUP_AT_BARRIER || warp->groups[i].barrier != number)
            continue;
        Group group = groups_remove(warp, i);
        const CodeBlock *block = &run->code->blocks[group.block];
        if (block->end_step->instruction->destination_count)
            give_reduction(run, warp, &group, &run->block->barriers[number]);
        group.state = GROUP_READY;
        group.barrier = 0;
        group_move(run->code, &group, block->next);
        groups_add(warp, group);
        run->block->runnable |= lane_bit(warp->index);
    }
}

static bool is_complete(const Block *block, const Barrier *barrier) {
    return barrier->expected ? barrier->count >= barrier->expected
                             : !(block->live & ~barrier->arrived);
}

static void end_phase(Runner *run, uint32_t number) {
    Block *block = run->block;
    Barrier *barrier = &block->barriers[number];
    emit_event(run, TRACE_CLOSE, number, barrier->arrivals);
    if (run->grid->launch.check)
        check_barrier_ends(run, number, barrier->arrived);
    uint64_t latest = 0;
    FOR_EACH_BIT (index, barrier->arrived)
        latest = MAX(latest, block->warps[index].clock);
    FOR_EACH_BIT (index, barrier->arrived) {
        block->warps[index].clock = latest;
        release_warp(run, &block->warps[index], number);
    }
    *barrier = (Barrier){.phases = barrier->phases + 1, .arrivals = barrier->arrivals};
    block->open_barriers &= ~lane_bit(number);
}

ALWAYS_INLINE void count_arrival(Runner *run, uint32_t number, bool waits) {
    Warp *warp = run->warp;
    Barrier *barrier = &run->block->barriers[number];
    warp->partial_barriers &= ~lane_bit(number);
    run->block->open_barriers |= lane_bit(number);
    run->counts.of[COUNTER_BARRIERS]++;
    run->wrote = true;
    barrier->arrived |= lane_bit(warp->index);
    barrier->count++;
    barrier->arrivals++;
    if (run->grid->launch.check)
        check_warp_arrives(run, number);
    uint32_t phase = barrier->phases + 1;
    if (is_complete(run->block, barrier))
        end_phase(run, number);
    emit_event(run, waits ? TRACE_SYNC : TRACE_ARRIVE, number, phase);
}

static void warp_arrives(Runner *run, uint32_t number) {
    const Warp *warp = run->warp;
    bool waits = false;
    for (uint32_t i = 0; i < warp->group_count; i++)
        waits |= warp->groups[i].state == GROUP_AT_BARRIER && warp->groups[i].barrier == number;
    count_arrival(run, number, waits);
}

void barrier_sync_warp(Runner *run) {
    run->block->barriers[0].expected = 0;
    count_arrival(run, 0, true);
}

bool barrier_arrive(Runner *run, Group group) {
    const CodeBlock *block = &run->code->blocks[group.block];
    const Step *step = block->end_step;
    Warp *warp = run->warp;
    unsigned first = lowest_bit(group.lanes);
    uint32_t number = words_at(run, step->sources[0].slot)[first];
    uint64_t threads = step->detail ? read_lane(run, step->detail, first) : 0;
    if (number >= TRACE_NAMED_BARRIERS || threads % WARP_SIZE || threads > MAX_THREADS_PER_BLOCK)
        return fault(run, step, first, FAULT_ILLEGAL_INSTRUCTION,
                     "barrier %u for %u threads: barriers are numbered 0 to 15, and count a "
                     "multiple of 32 threads, up to 1024",
                     number, (uint32_t)threads);
    Barrier *barrier = &run->block->barriers[number];
    barrier->expected = (uint32_t)threads / WARP_SIZE;
    if (step->instruction->destination_count) {
        const Operand *vote = &step->sources[step->instruction->source_count - 1];
        barrier->votes += count_bits(predicate_of(run, vote) & group.lanes);
        barrier->voters += count_bits(group.lanes);
    }

    LaneMask arrived = group.lanes;
    if (warp->partial_barriers & lane_bit(number))
        arrived |= warp->arrived[number];
    if (ptx_has(step->form, MOD_ARRIVE)) {
        group_move(run->code, &group, block->next);
    } else {
        group.state = GROUP_AT_BARRIER;
        group.barrier = number;
    }
    groups_add(warp, group);
    if (warp->live & ~arrived) {
        warp->arrived[number] = arrived;
        warp->partial_barriers |= lane_bit(number);
    } else {
        warp_arrives(run, number);
    }
    return true;
}

void barrier_note_exit(Runner *run) {
    Warp *warp = run->warp;
    FOR_EACH_BIT (number, warp->partial_barriers)
        if (!(warp->live & ~warp->arrived[number]))
            warp_arrives(run, number);
    FOR_EACH_BIT (number, run->block->open_barriers)
        if (is_complete(run->block, &run->block->barriers[number]))
            end_phase(run, number);
}
