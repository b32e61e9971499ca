// The interpreter's main loop.
#include "exec/turn.h"

#include "exec/control.h"
#include "exec/events.h"
#include "exec/lanes.h"
#include "exec/specials.h"
#include "exec/tallies.h"

enum {
    FLUSH_BYTES = 16 << 10,
    // Lanes that keep polling for this many slices let the others of their warp go first.
    MAX_LONG_TURNS = 64,
    // After this many slices without a write, a loop is tested for changing anything at all.
    MAX_QUIET_TURNS = 8,
};

// A site's lines are cut to 255 after they are written, and a local access can write 256.
static size_t turn_trace_bytes(const Code *code) {
    size_t site = sizeof(TraceSite) + 2 * (UINT8_MAX + 1) * sizeof(TraceLine);
    size_t exit_events = 3 * TRACE_NAMED_BARRIERS * TRACE_EVENT_BYTES;
    return sizeof(LogEntry) + FLUSH_BYTES + sizeof(uint32_t) + code->most_traced * site +
           exit_events;
}

ALWAYS_INLINE bool open_entry(Runner *run, size_t extra_bytes) {
    TraceLog *log = run->log;
    size_t room = turn_trace_bytes(run->code) + extra_bytes;
    if (UNLIKELY(log->capacity - log->length < room) && !trace_log_reserve(log, room))
        return fault_no_memory(run);
    run->trace_start = run->trace_end = log->bytes + log->length + sizeof(LogEntry);
    return true;
}

ALWAYS_INLINE void close_entry(Runner *run, LogKind kind) {
    uint32_t length = (uint32_t)(run->trace_end - run->trace_start);
    if (run->keeps_log && (length || kind == LOG_LAST_RECORDS))
        trace_log_commit(run->log, (LogEntry){kind, run->warp->index, run->block->place, length});
}

// Keeps the turn's trace in one open entry while it fits, so that an idle turn can still be
// dropped.
static bool settle_trace(Runner *run) {
    Text *late = &run->late_events;
    size_t length = late->length;
    late->length = 0;
    if (late->failed)
        return fault_no_memory(run);
    if ((size_t)(run->trace_end - run->trace_start) + length > FLUSH_BYTES) {
        run->long_turn = true;
        close_entry(run, LOG_RECORDS);
        if (!open_entry(run, length + turn_trace_bytes(run->code)))
            return false;
    }
    if (length)
        memcpy(run->trace_end, late->bytes, length);
    run->trace_end += length;
    return true;
}

// At a back edge: whether the lanes saw in memory just what they saw the time before.
static bool saw_nothing_new(Warp *warp, LaneMask lanes) {
    lanes &= warp->polled;
    bool same = !(lanes & ~warp->has_last_poll);
    FOR_EACH_BIT (lane, lanes) {
        same = same && warp->poll[lane] == warp->last_poll[lane];
        warp->last_poll[lane] = warp->poll[lane];
    }
    warp->has_last_poll |= lanes;
    warp->polled &= ~lanes;
    return same;
}

ALWAYS_INLINE bool run_block(Runner *run, const CodeBlock *block, uint32_t index, const Op *op,
                             uint64_t threads) {
    run->counts.of[COUNTER_WARP_INSTRUCTIONS] += block->instructions;
    run->counts.by_code[index % CODE_BINS] += block->instructions;
    run->counts.of[COUNTER_THREAD_INSTRUCTIONS] += block->instructions * threads;
    run->tallies.blocks[index].visits++;
    run->tallies.blocks[index].threads += threads;
    run->warp->clock += (uint64_t)block->instructions * CYCLES_PER_INSTRUCTION;
    run->budget -= (int32_t)block->instructions + 1;

    uint8_t *record = run->trace_end;
    reclaim_ahead(record, 1);
    size_t site_bytes = block->traced * sizeof(TraceSite);
    memcpy(record, &index, sizeof index);
    run->trace_sites = (TraceSite *)(record + sizeof index);
    run->trace_end = record + sizeof index + site_bytes;
    if (site_bytes <= 16)
        memset(run->trace_sites, 0, 16); // a constant size needs no call
    else
        memset(run->trace_sites, 0, site_bytes);

    for (const Op *end = block->ops_end; op != end;)
        if (UNLIKELY(!(op = op->handler(run, op))))
            return false;
    if (UNLIKELY(run->trace_end - run->trace_start > FLUSH_BYTES || run->late_events.length))
        return settle_trace(run);
    return true;
}

// Moves lanes along an edge. False when they must stop there for now, and have been put back.
ALWAYS_INLINE bool follow_edge(Runner *run, Group *group, uint32_t to, uint64_t rival) {
    bool goes_back = to <= group->block, stops = false;
    if (goes_back) {
        if (UNLIKELY(to == run->warp->idle_loop || (run->warp->polled & group->lanes &&
                                                    saw_nothing_new(run->warp, group->lanes))))
            group->state = GROUP_YIELDED;
        stops = group->state == GROUP_YIELDED || run->budget <= 0;
    }
    group_move(run->code, group, to);
    if (!stops && group->rank < rival)
        return true;
    groups_add(run->warp, *group);
    return false;
}

// After a block's ops. False when the group has stopped, and has been put back.
ALWAYS_INLINE bool follow_branch(Runner *run, Group *group, uint64_t *rival) {
    const CodeBlock *block = &run->code->blocks[group->block];
    LaneMask taken = group->lanes & (*mask_at(run, block->condition) ^ block->inversion);
    if (taken && taken != group->lanes) {
        Group others = *group;
        others.lanes &= ~taken;
        group->lanes = taken;
        follow_edge(run, &others, block->next, 0);
        *rival = MIN(*rival, others.rank);
        count_at(run, block->end_site, COUNTER_DIVERGENT_BRANCHES, 1);
    }
    return follow_edge(run, group, taken ? block->target : block->next, *rival);
}

// Runs one group until another should go first. `rival` is the rank of that other. `is_at_end`
// says that the ops of the group's block have run.
static bool run_group(Runner *run, Group group, uint64_t rival, bool is_at_end) {
    Warp *warp = run->warp;
    LaneMask counted = 0;
    uint64_t threads = 0;
    for (;; is_at_end = false) {
        const CodeBlock *block = &run->code->blocks[group.block];
        const Op *first = block->ops;
        if (UNLIKELY(block->gathers) && !is_at_end) {
            if (group.state == GROUP_SERVED)
                first = block->after_collective;
            else if (group.state == GROUP_READY && group.lanes != warp->live &&
                     !(group.lanes = gather_lanes(run, group)))
                return true;
            group.state = GROUP_READY;
        }
        if (group.lanes != counted) {
            run->active = counted = group.lanes;
            run->idle = warp->live & ~group.lanes;
            threads = count_bits(group.lanes);
        }
        if (!is_at_end && !run_block(run, block, group.block, first, threads))
            return false;
        if (block->end != END_BRANCH)
            return end_block(run, group);
        if (!follow_branch(run, &group, &rival))
            return true;
    }
}

// The same as run_group for a warp whose lanes are all together, and as long as they are: then
// nothing needs ranking. The group stays where it is, and is written only when it stops.
static bool run_together(Runner *run) {
    Warp *warp = run->warp;
    Group *group = warp->groups;
    const CodeBlock *blocks = run->code->blocks;
    LaneMask lanes = run->active = warp->live;
    uint64_t threads = count_bits(lanes);
    uint32_t index = group->block, before = PTX_NONE;
    run->idle = 0;
    for (;;) {
        const CodeBlock *block = &blocks[index];
        if (!run_block(run, block, index, block->ops, threads))
            return false;
        LaneMask taken = lanes & (*mask_at(run, block->condition) ^ block->inversion);
        uint32_t to = taken ? block->target : block->next;
        if (block->end != END_BRANCH || (taken && taken != lanes) ||
            (to <= index && (run->budget <= 0 || warp->polled || to == warp->idle_loop)))
            break;
        before = index;
        index = to;
    }
    if (before != PTX_NONE) {
        group->block = before;
        group_move(run->code, group, index);
    }
    if (!blocks[index].syncs) {
        warp->group_count = 0;
        Group taken = {group->rank, lanes, index, GROUP_READY, 0};
        return blocks[index].end == END_BRANCH ? run_group(run, taken, NO_RIVAL, true)
                                               : end_block(run, taken);
    }
    group->state = GROUP_AT_BARRIER;
    barrier_sync_warp(run);
    return true;
}

static bool run_groups(Runner *run) {
    Warp *warp = run->warp;
    uint32_t own_barriers = (uint32_t)run->counts.of[COUNTER_BARRIERS];
    do {
        Group group;
        uint64_t rival;
        if (warp->group_count == 1 && warp->groups[0].state == GROUP_READY) {
            if (!run_together(run))
                return false;
        } else if (groups_take(warp, &group, &rival)) {
            if (!run_group(run, group, rival, false))
                return false;
        } else if (!release_gathered(run)) {
            break;
        }
        // After a barrier the warps go on in order, whichever of them arrived last.
    } while (warp->live && run->budget > 0 &&
             own_barriers == (uint32_t)run->counts.of[COUNTER_BARRIERS]);
    return true;
}

static uint32_t states_in(const Warp *warp) {
    uint32_t states = 0;
    for (uint32_t i = 0; i < warp->group_count; i++)
        states |= 1U << (group_can_run(&warp->groups[i]) ? GROUP_READY : warp->groups[i].state);
    return states;
}

static uint64_t hash_groups(const Warp *warp) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < warp->group_count; i++) {
        const Group *group = &warp->groups[i];
        sum += hash_mix(hash_mix(hash_mix(group->rank, 0), group->lanes), group->state);
    }
    return sum;
}

// A spin that sees something new each time must not shut out the lanes that it waits for.
static void rotate_groups(Runner *run, Warp *warp) {
    Group group;
    uint64_t rival;
    if (++warp->long_turns < MAX_LONG_TURNS || !groups_take(warp, &group, &rival))
        return;
    warp->long_turns = 0;
    if (group.state == GROUP_READY)
        group.state = GROUP_YIELDED;
    groups_add(run->warp, group);
}

// Runs a warp that was left spinning. If nothing at all changes, the turn never happened.
static TurnResult retry_spin(Runner *run, Warp *warp) {
    Counts counts = run->counts;
    uint64_t clock = warp->clock, groups = hash_groups(warp);
    memcpy(run->old_frame, warp->frame, run->code->frame_bytes);
    groups_wake(warp, GROUP_YIELDED);
    run->read_clock = run->long_turn = false;
    if (!tallies_begin_trial(run))
        return TURN_FAULTED;
    bool ran = run_groups(run);
    bool has_moved = !ran || run->wrote || run->long_turn || groups != hash_groups(warp);
    bool is_idle = !has_moved && !run->read_clock &&
                   !memcmp(run->old_frame, warp->frame, run->code->frame_bytes);
    bool is_counted = has_moved || (!is_idle && !run->awaits_host);
    tallies_end_trial(run, is_counted);
    if (is_counted)
        return ran ? TURN_MOVED : TURN_FAULTED;
    if (is_idle)
        warp->clock = clock;
    else
        run->waited_for_host +=
            run->counts.of[COUNTER_WARP_INSTRUCTIONS] - counts.of[COUNTER_WARP_INSTRUCTIONS];
    run->counts = counts;
    run->trace_end = run->trace_start;
    return is_idle ? TURN_IDLED : TURN_MOVED;
}

// Plain loads do not say what they read, so such a loop may be waiting for any memory there is.
static bool has_host_visible_memory(const Runner *run) {
    const AddressSpace *memory = run->grid->launch.memory;
    for (size_t i = 0; i < memory->count; i++)
        if (memory->regions[i].host_visible)
            return true;
    return false;
}

// Finds spins that poll with plain loads, and endless loops: one more turn of them changes nothing.
static bool probe_loop(Runner *run, Warp *warp) {
    uint64_t groups = hash_groups(warp), rival;
    int32_t budget = run->budget;
    memcpy(run->old_frame, warp->frame, run->code->frame_bytes);
    warp->quiet_turns = 0;
    run->budget = 1;
    run->read_clock = false;
    if (!run_groups(run))
        return false;
    run->budget = budget;
    Group group;
    if (run->wrote || run->read_clock || groups != hash_groups(warp) ||
        memcmp(run->old_frame, warp->frame, run->code->frame_bytes) ||
        !groups_take(warp, &group, &rival))
        return true;
    if (group.state == GROUP_READY) {
        group.state = GROUP_YIELDED;
        warp->idle_loop = group.block;
    }
    groups_add(warp, group);
    return true;
}

static TurnResult take_turn(Runner *run, Warp *warp) {
    if (LIKELY(!warp->spinning)) {
        bool ran = warp->quiet_turns < MAX_QUIET_TURNS ? run_groups(run) : probe_loop(run, warp);
        warp->quiet_turns = run->wrote ? 0 : warp->quiet_turns + (run->budget <= 0);
        return ran ? TURN_MOVED : TURN_FAULTED;
    }
    TurnResult result = retry_spin(run, warp);
    if (result != TURN_IDLED)
        warp->idle_loop = PTX_NONE;
    else if (warp->idle_loop != PTX_NONE && !run->polled_host)
        run->polled_host = has_host_visible_memory(run);
    return result;
}

TurnResult run_turn(Runner *run, Warp *warp) {
    Block *block = run->block;
    run->warp = warp;
    run->frame = warp->frame;
    run->budget = warp->budget;
    run->wrote = run->polled = false;
    if (!open_entry(run, 0))
        return TURN_FAULTED;
    TurnResult result = take_turn(run, warp);
    if (result == TURN_FAULTED)
        return TURN_FAULTED;
    close_entry(run, warp->live ? LOG_RECORDS : LOG_LAST_RECORDS);
    warp->budget = run->budget;
    block->writes += run->wrote;
    if (UNLIKELY(run->budget <= 0 && run->polled && warp->group_count > 1))
        rotate_groups(run, warp);

    uint32_t states = states_in(warp);
    if (UNLIKELY(states & 1U << GROUP_GATHERING) && !(states & 1U << GROUP_READY) &&
        release_gathered(run))
        states |= 1U << GROUP_READY;
    warp->spinning = states & 1U << GROUP_YIELDED && !(states & 1U << GROUP_READY);
    warp->writes_seen = block->writes;
    if (!(states & (1U << GROUP_READY | 1U << GROUP_YIELDED)))
        block->runnable &= ~lane_bit(warp->index);
    return result == TURN_MOVED && warp->spinning ? TURN_SPUN : result;
}
