// The trace's events: named barriers, mbarrier objects and sleep. Execution has decided which
// arrivals end each phase (trace/trace.h); here they only get their times.
#include "timing/sm.h"

static Barrier *barrier_at(Resident *resident, unsigned index) {
    if (!(resident->barriers_used & bit_of(index)))
        resident->barriers[index] = (Barrier){0};
    resident->barriers_used |= bit_of(index);
    return &resident->barriers[index];
}

static void end_phase(Sm *sm, Barrier *barrier) {
    barrier->phases++;
    barrier->closes_at = 0;
    barrier->opened_at = barrier->last_arrival + sm->plan->gpu->barrier_latency - 1;
    FOR_EACH_BIT (id, barrier->waiting) {
        if (warp_at(sm, id)->awaited_phase > barrier->phases)
            continue;
        stall_until(sm, id, barrier->opened_at, STALL_BARRIER);
        barrier->waiting &= ~bit_of(id);
        sm->fetching |= bit_of(id);
    }
}

void arrive_at_barrier(Sm *sm, Resident *resident, unsigned index, uint64_t cycle) {
    Barrier *barrier = barrier_at(resident, index);
    barrier->last_arrival = MAX(barrier->last_arrival, cycle);
    if (++barrier->arrivals >= barrier->closes_at && barrier->closes_at)
        end_phase(sm, barrier);
}

// No queue is longer than all the warps: that would be one left by a warp that sleeps until later.
static uint64_t count_arrival(Sm *sm, uint64_t cycle) {
    uint32_t each = sm->plan->gpu->barrier_arrival_cycles;
    uint64_t counted = MAX(cycle, sm->barrier_free_at);
    if (counted - cycle > (uint64_t)MAX_WARPS * each)
        counted = cycle;
    sm->barrier_free_at = counted + each;
    return counted;
}

// After cp.async.mbarrier.arrive, the arrival comes with the warp's last copy, and the warp goes
// on.
static void arrive(Sm *sm, Warp *warp, unsigned id, unsigned index) {
    Stamp copies = warp->arrival_follows_copies ? warp->slots[SLOT_COPIES] : 0;
    warp->arrival_follows_copies = false;
    uint64_t counted = count_arrival(sm, sm->since[id]);
    if (copies >= PENDING && !sm->accesses[copies - PENDING].arrives_at) {
        sm->accesses[copies - PENDING].arrives_at = (uint8_t)(index + 1);
        return;
    }
    uint64_t copied = copies >= PENDING ? 0 : copies >> STAMP_SHIFT;
    arrive_at_barrier(sm, &sm->residents[warp->resident], index, MAX(counted, copied));
}

static void close_phase(Sm *sm, unsigned id, Barrier *barrier, uint32_t arrivals) {
    barrier->last_arrival = MAX(barrier->last_arrival, sm->since[id]);
    if (barrier->closes_at)
        end_phase(sm, barrier);
    barrier->closes_at = arrivals;
    if (barrier->arrivals >= arrivals)
        end_phase(sm, barrier);
}

static bool await_phase(Sm *sm, unsigned id, Barrier *barrier, uint32_t phase) {
    if (barrier->phases == phase)
        stall_until(sm, id, barrier->opened_at, STALL_BARRIER);
    if (barrier->phases >= phase)
        return true;
    warp_at(sm, id)->awaited_phase = phase;
    barrier->waiting |= bit_of(id);
    return false;
}

bool follow_event(Sm *sm, unsigned id, uint32_t head, uint32_t value) {
    Warp *warp = warp_at(sm, id);
    TraceEvent event = (TraceEvent)((head & ~TRACE_EVENT) >> 8);
    if (event == TRACE_SLEEP) {
        uint64_t cycles = (uint64_t)(value * sm->plan->gpu->clock_mhz / 1000);
        stall_until(sm, id, sm->since[id] + cycles, STALL_SLEEP);
        return true;
    }
    unsigned index = head % TRACE_BARRIERS;
    Barrier *barrier = barrier_at(&sm->residents[warp->resident], index);
    if (event == TRACE_CLOSE)
        close_phase(sm, id, barrier, value);
    if (event == TRACE_ARRIVE || event == TRACE_SYNC)
        arrive(sm, warp, id, index);
    return event == TRACE_WAIT || event == TRACE_SYNC ? await_phase(sm, id, barrier, value) : true;
}
