// The beginning and the end of blocks on an SM.
#include "timing/sm.h"

static uint64_t warps_of(const Sm *sm, unsigned place) {
    return low_bits(sm->plan->warps_per_block) << (place * sm->plan->warps_per_block);
}

static uint64_t warp_start(const Sm *sm, unsigned id) {
    unsigned place = warp_at(sm, id)->resident, rank = id - place * sm->plan->warps_per_block;
    return sm->residents[place].start + (uint64_t)rank * sm->plan->gpu->warp_launch_cycles;
}

// Blocks begin on different schedulers, so that one does not get every block's busiest warp. Sizes
// that are no multiple of the schedulers do that by themselves.
static unsigned warp_in_slot(const SmPlan *plan, unsigned place, unsigned slot) {
    unsigned schedulers = plan->gpu->schedulers_per_sm;
    if (plan->warps_per_block % schedulers)
        return slot;
    return slot - slot % schedulers + (slot + place) % schedulers;
}

void start_block(Sm *sm, unsigned place) {
    const SmPlan *plan = sm->plan;
    Resident *resident = &sm->residents[place];
    resident->end = resident->start;
    resident->warps_left = plan->warps_per_block;
    resident->barriers_used = 0;
    for (unsigned i = 0; i < plan->warps_per_block; i++) {
        unsigned id = place * plan->warps_per_block + i;
        Warp *warp = memset(warp_at(sm, id), 0, plan->warp_bytes);
        warp->stream = &resident->trace->warps[warp_in_slot(plan, place, i)];
        __builtin_prefetch(warp->stream->bytes);
        memcpy(warp->gates, plan->gates[plan->scheduler_of[id]], sizeof warp->gates);
        warp->resident = (uint8_t)place;
        sm->since[id] = warp_start(sm, id);
    }
    sm->active_since =
        sm->resident_count ? MIN(sm->active_since, resident->start) : resident->start;
    sm->by_age[sm->resident_count++] = warps_of(sm, place);
    sm->fetching |= warps_of(sm, place);
    sm->last_issued &= ~warps_of(sm, place);
}

static void finish_block(Sm *sm, unsigned place) {
    uint32_t age = 0;
    while (sm->by_age[age] != warps_of(sm, place))
        age++;
    sm->resident_count--;
    memmove(&sm->by_age[age], &sm->by_age[age + 1], (sm->resident_count - age) * sizeof(uint64_t));
    sm->finished |= bit_of(place);

    sm->last_exit = MAX(sm->last_exit, sm->residents[place].end);
    if (!sm->resident_count) {
        sm->counters.active_cycles += sm->last_exit - MAX(sm->active_since, sm->counted_until);
        sm->counted_until = sm->last_exit;
    }
}

void retire_warp(Sm *sm, unsigned id) {
    unsigned place = warp_at(sm, id)->resident;
    Resident *resident = &sm->residents[place];
    sm->counters.warp_cycles += sm->since[id] - warp_start(sm, id);
    resident->end = MAX(resident->end, sm->since[id]);
    if (!--resident->warps_left)
        finish_block(sm, place);
}
