// A launch advances in quanta. In each, every SM runs alone; then their requests are answered in
// order of issue, and finished blocks are replaced. A quantum is too short for an answer or a new
// block to arrive within it, so no SM can miss anything by running ahead.
#include "timing/launch.h"
#include "timing/layout.h"
#include "trace/overflow.h"

enum { LEAST_DISPATCH_QUANTUM = 16, FEW_REQUESTS = 32 };

#define LIST_POLICY(name) schedule_##name,
static SchedulerPolicy *const scheduler_policies[] = {SCHEDULER_POLICIES(LIST_POLICY)};
#undef LIST_POLICY

static uint32_t ticks_for(uint64_t work, uint64_t work_per_cycle) {
    return (uint32_t)divide_up(work * TICKS_PER_CYCLE, work_per_cycle);
}

static SmPlan plan_sms(const Gpu *gpu, const TimedLaunch *launch) {
    const Occupancy *occupancy = &launch->occupancy;
    SmPlan plan = {
        .gpu = gpu,
        .code = launch->code,
        .choose = scheduler_policies[gpu->warp_scheduler],
        .warps_per_block = occupancy->warps_per_block,
        .blocks_per_sm =
            (uint32_t)MIN(occupancy->blocks_per_sm, divide_up(launch->blocks, gpu->sms)),
        .warp_bytes = sizeof(Warp) + launch->code->slot_count * sizeof(Stamp),
        .l1 = l1_shape(gpu, occupancy),
        .access_ticks = ticks_for(WARP_SIZE, gpu->lsu_lanes),
        .texture_ticks = ticks_for(WARP_SIZE, gpu->texture_lanes),
        .l1_ticks = ticks_for(SECTOR_BYTES, gpu->l1_bytes_per_clock),
        .link_ticks = ticks_for(SECTOR_BYTES, gpu->link_bytes_per_clock),
    };
    uint64_t first_schedulers = 0;
    for (unsigned id = 0; id < MAX_WARPS; id += gpu->schedulers_per_sm)
        first_schedulers |= bit_of(id);
    for (unsigned id = 0, scheduler = 0; id < plan.blocks_per_sm * plan.warps_per_block; id++) {
        plan.scheduler_of[id] = (uint8_t)scheduler;
        plan.mates[id] = first_schedulers << scheduler;
        scheduler = scheduler + 1 < gpu->schedulers_per_sm ? scheduler + 1 : 0;
    }
    for (unsigned scheduler = 0; scheduler < gpu->schedulers_per_sm; scheduler++)
        for (unsigned pipe = 0; pipe < PIPE_COUNT; pipe++)
            plan.gates[scheduler][pipe] = pipe < PIPE_SHARED
                                              ? GATE_FIRST_OWN + scheduler * PIPE_SHARED + pipe
                                              : GATE_SHARED + pipe - PIPE_SHARED;
    return plan;
}

static uint32_t quantum_length(const Gpu *gpu) {
    uint32_t dispatch = MAX(gpu->block_launch_cycles, LEAST_DISPATCH_QUANTUM);
    return MIN(MIN(gpu->l2_latency, dispatch), MAX_QUANTUM);
}

// Where each part lies in the workspace. Those before `vacancies` start as zeros.
typedef struct {
    size_t slices, channels, vacancies, sm_pointers, notices, runnable, desks, sms, moments, sorted,
        tallies, size;
} Layout;

static Layout lay_out(const SmPlan *plan, size_t sms, size_t desks) {
    Layout layout = {.size = sizeof(Timing)};
    layout.slices = make_room(&layout.size, plan->gpu->l2_slices, sizeof(Slice));
    layout.channels = make_room(&layout.size, plan->gpu->dram_channels, sizeof(Channel));
    layout.vacancies = make_room(&layout.size, sms * plan->blocks_per_sm, sizeof(Vacancy));
    layout.sm_pointers = make_room(&layout.size, sms, sizeof(Sm *));
    layout.notices = make_room(&layout.size, sms, sizeof(SmNotice));
    layout.runnable = make_room(&layout.size, sms, sizeof(uint32_t));
    layout.desks = make_room(&layout.size, desks, sizeof(Desk));
    layout.sms = make_room(&layout.size, sms, sm_bytes(plan));
    layout.moments = make_room(&layout.size, 1, moments_bytes(plan->gpu));
    layout.sorted = make_room(&layout.size, sms * MAX_REQUESTS, sizeof(Request *));
    layout.tallies = make_room(&layout.size, desks - 1, desk_tallies_bytes(plan->code));
    return layout;
}

static void create_sms(Timing *timing, char *memory) {
    size_t bytes = sm_bytes(&timing->plan);
    for (uint32_t i = 0; i < timing->sm_count; i++) {
        timing->sms[i] = sm_create(&timing->plan, i, memory + i * bytes);
        timing->notices[i] = (SmNotice){.wake = NEVER, .requests = timing->sms[i]->requests};
    }
}

Timing *timing_start(Card *card, const TimedLaunch *launch, Error *error) {
    const Gpu *gpu = &card->gpu;
    SmPlan plan = plan_sms(gpu, launch);
    plan.code_cache = plan_code_cache(gpu, launch->code, card->is_cold);
    card->is_cold = false;
    uint32_t sms = (uint32_t)MIN(gpu->sms, launch->blocks);
    uint32_t desks = sms > 1 ? crew_size(launch->crew) : 1;
    Layout layout = lay_out(&plan, sms, desks);
    Workspace workspace = card_borrow(card, layout.size);
    if (!workspace.bytes) {
        error_no_memory(error);
        return NULL;
    }
    Timing *timing = memset(workspace.bytes, 0, layout.vacancies);
    timing->card = card;
    timing->workspace = workspace;
    timing->launch = *launch;
    timing->plan = plan;
    timing->sms = part_of(timing, layout.sm_pointers);
    timing->notices = part_of(timing, layout.notices);
    timing->sm_count = sms;
    timing->desks = part_of(timing, layout.desks);
    timing->desk_count = desks;
    timing->spare_tallies = part_of(timing, layout.tallies);
    timing->sorted = part_of(timing, layout.sorted);
    timing->runnable = part_of(timing, layout.runnable);
    timing->length = quantum_length(gpu);
    timing->dispatch =
        (Dispatch){.traces = launch->traces,
                   .blocks_left = launch->blocks,
                   .ticks_per_block = (uint64_t)(gpu->block_dispatch_cycles * TICKS_PER_CYCLE),
                   .vacancies = part_of(timing, layout.vacancies)};
    moments_start(&timing->moments, part_of(timing, layout.moments));
    memory_start(&timing->memory, card, part_of(timing, layout.slices),
                 part_of(timing, layout.channels));
    create_sms(timing, part_of(timing, layout.sms));
    open_first_desk(timing);
    open_all_places(timing);
    return timing;
}

void timing_destroy(Timing *timing) {
    if (timing)
        card_take_back(timing->card, timing->workspace);
}

// A counting sort by cycle; within a cycle, by SM.
static void sort_requests(Timing *timing) {
    const SmNotice *notices = timing->notices, *end = notices + timing->sm_count;
    uint32_t next[MAX_QUANTUM + 1] = {0};
    for (const SmNotice *sm = notices; sm < end; sm++)
        for (uint32_t r = 0; r < sm->request_count; r++)
            next[sm->requests[r].issued + 1]++;
    for (uint32_t cycle = 0; cycle < timing->length; cycle++)
        next[cycle + 1] += next[cycle];
    for (const SmNotice *sm = notices; sm < end; sm++)
        for (Request *request = sm->requests, *last = request + sm->request_count; request < last;
             request++)
            timing->sorted[next[request->issued]++] = request;
}

// The same for a few, without going over the cycles.
static void sort_few_requests(Timing *timing) {
    Request **end = timing->sorted;
    for (const SmNotice *sm = timing->notices; sm < timing->notices + timing->sm_count; sm++) {
        for (uint32_t r = 0; r < sm->request_count; r++) {
            Request **place = end++;
            for (; place > timing->sorted && place[-1]->issued > sm->requests[r].issued; place--)
                *place = place[-1];
            *place = &sm->requests[r];
        }
    }
}

static void answer_requests(Timing *timing) {
    size_t count = 0;
    for (uint32_t i = 0; i < timing->sm_count; i++)
        count += timing->notices[i].answer_count = timing->notices[i].request_count;
    if (count <= FEW_REQUESTS || timing->sm_count == 1)
        sort_few_requests(timing);
    else
        sort_requests(timing);
    memory_answer(&timing->memory, timing->start, timing->sorted, count);
}

// Warps that are left when nothing can happen any more wait at a barrier that the trace never ends.
static bool has_residents(const Timing *timing) {
    for (uint32_t i = 0; i < timing->sm_count; i++)
        if (timing->sms[i]->resident_count)
            return true;
    return false;
}

static void finish(Timing *timing) {
    timing->phase = has_residents(timing) ? PHASE_STUCK : PHASE_DONE;
    timing->last_cycle = find_last_cycle(timing);
    note_last_moment(timing);
}

static void close_quantum(Timing *timing) {
    if (timing->launch.note_lull)
        timing->launch.note_lull(timing->launch.context);
    answer_requests(timing);
    collect_vacancies(timing);
    timing->start += timing->length;
    if (timing->start >= timing->moments.next_cycle)
        note_moment(timing);
}

TimingStatus timing_advance(Timing *timing) {
    while (timing->phase < PHASE_DONE) {
        if (timing->phase == PHASE_DISPATCH) {
            if (!fill_vacancies(timing))
                return TIMING_STARVED;
            timing->phase = PHASE_RUN;
            if (!open_quantum(timing))
                finish(timing);
        } else {
            if (!run_sms(timing))
                return timing->launch.traces->has_lost_records ? TIMING_NO_MEMORY : TIMING_STARVED;
            close_quantum(timing);
            timing->phase = PHASE_DISPATCH;
        }
    }
    return timing->phase == PHASE_DONE ? TIMING_DONE : TIMING_STARVED;
}

bool timing_is_starved(Timing *timing) {
    const Dispatch *dispatch = &timing->dispatch;
    if (timing->phase == PHASE_DISPATCH)
        return dispatch->blocks_left && dispatch->filled < dispatch->vacancy_count &&
               !dispatch->traces->first;
    if (timing->phase == PHASE_STUCK)
        return true;
    for (; timing->fed_count < timing->runnable_count; timing->fed_count++)
        if (trace_is_dry(timing->notices[timing->runnable[timing->fed_count]].wanted))
            return true;
    return false;
}
