// Gives a warp its turn, and tells a spin from work.
#include "exec/turn.h"

#include "exec/entries.h"
#include "exec/groups.h"
#include "exec/interpreter.h"
#include "exec/lanes.h"
#include "exec/tallies.h"

enum {
    // Lanes that keep polling for this many slices let the others of their warp go first.
    MAX_LONG_TURNS = 64,
    // After this many slices without a write, a loop is tested for changing anything at all.
    MAX_QUIET_TURNS = 8,
};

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

static bool lanes_differ(const uint8_t *old, const uint8_t *now, PtxRegisterClass storage,
                         LaneMask lanes) {
    if (storage == CLASS_PREDICATE)
        return (*(const LaneMask *)old ^ *(const LaneMask *)now) & lanes;
    size_t bytes = storage_bytes(storage) / WARP_SIZE;
    FOR_EACH_BIT (lane, memcmp(old, now, storage_bytes(storage)) ? lanes : 0)
        if (memcmp(old + lane * bytes, now + lane * bytes, bytes))
            return true;
    return false;
}

// Lanes that are not live compute too, on whatever this thread's last warps left behind.
static bool have_registers_changed(const Runner *run, const Warp *warp) {
    const Code *code = run->code;
    if (!memcmp(run->old_frame, warp->frame, code->frame_bytes))
        return false;
    Slot at = 0;
    for (int storage = CLASS_64; storage >= CLASS_PREDICATE; storage--)
        for (Slot end = persistent_slot(code, storage, code->program->slot_count[storage]);
             at < end; at += (Slot)storage_bytes(storage))
            if (lanes_differ(run->old_frame + at, warp->frame + at, storage, warp->live))
                return true;
    return false;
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
    bool is_idle = !has_moved && !run->read_clock && !have_registers_changed(run, warp);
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
        have_registers_changed(run, warp) || !groups_take(warp, &group, &rival))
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
