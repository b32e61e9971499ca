// A launch advances in quanta. In each, every SM runs alone; then their requests are answered in
// order of issue, and finished blocks are replaced. A quantum is too short for an answer or a new
// block to arrive within it, so no SM can miss anything by running ahead.
#include "timing/launch.h"

enum { LEAST_DISPATCH_QUANTUM = 16 };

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
        .tallies = launch->tallies,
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
    for (unsigned id = 0; id < MAX_WARPS; id++) {
        plan.scheduler_of[id] = (uint8_t)(id % gpu->schedulers_per_sm);
        plan.scheduler_warps[plan.scheduler_of[id]] |= bit_of(id);
    }
    return plan;
}

static uint32_t quantum_length(const Gpu *gpu) {
    uint32_t dispatch = MAX(gpu->block_launch_cycles, LEAST_DISPATCH_QUANTUM);
    return MIN(MIN(gpu->l2_latency, dispatch), MAX_QUANTUM);
}

// Where each part lies in the workspace. Those before `vacancies` start as zeros.
typedef struct {
    size_t slices, channels, vacancies, sm_pointers, sorted, moments, sms, size;
} Layout;

static Layout lay_out(const SmPlan *plan, size_t sms) {
    Layout layout = {.slices = sizeof(Timing)};
    layout.channels = layout.slices + plan->gpu->l2_slices * sizeof(Slice);
    layout.vacancies = layout.channels + plan->gpu->dram_channels * sizeof(Channel);
    layout.sm_pointers = layout.vacancies + sms * plan->blocks_per_sm * sizeof(Vacancy);
    layout.sorted = layout.sm_pointers + sms * sizeof(Sm *);
    layout.moments = layout.sorted + sms * MAX_REQUESTS * sizeof(Request *);
    layout.sms = layout.moments + moments_bytes(plan->gpu);
    layout.size = layout.sms + sms * sm_bytes(plan);
    return layout;
}

static void *part_of(Workspace workspace, size_t offset) {
    return (char *)workspace.bytes + offset;
}

Timing *timing_start(Card *card, const TimedLaunch *launch, Error *error) {
    const Gpu *gpu = &card->gpu;
    SmPlan plan = plan_sms(gpu, launch);
    plan.code_cache = plan_code_cache(gpu, launch->code, card->is_cold);
    card->is_cold = false;
    uint32_t sms = (uint32_t)MIN(gpu->sms, launch->blocks);
    Layout layout = lay_out(&plan, sms);
    Workspace workspace = card_borrow(card, layout.size);
    if (!workspace.bytes) {
        error_no_memory(error);
        return NULL;
    }
    Timing *timing = memset(workspace.bytes, 0, layout.vacancies);
    timing->card = card;
    timing->workspace = workspace;
    timing->plan = plan;
    timing->sms = part_of(workspace, layout.sm_pointers);
    timing->sm_count = sms;
    timing->sorted = part_of(workspace, layout.sorted);
    timing->agenda.length = quantum_length(gpu);
    timing->dispatch =
        (Dispatch){.traces = launch->traces,
                   .blocks_left = launch->blocks,
                   .ticks_per_block = (uint64_t)(gpu->block_dispatch_cycles * TICKS_PER_CYCLE),
                   .vacancies = part_of(workspace, layout.vacancies)};
    moments_start(&timing->moments, part_of(workspace, layout.moments));
    memory_start(&timing->memory, card, part_of(workspace, layout.slices),
                 part_of(workspace, layout.channels));
    for (uint32_t i = 0; i < sms; i++)
        timing->sms[i] =
            sm_create(&timing->plan, i, part_of(workspace, layout.sms + i * sm_bytes(&plan)));
    open_all_places(timing);
    return timing;
}

void timing_destroy(Timing *timing) {
    if (timing)
        card_take_back(timing->card, timing->workspace);
}

// A counting sort by cycle; within a cycle, by SM.
static void answer_requests(Timing *timing) {
    uint32_t next[MAX_QUANTUM + 1] = {0}, length = timing->agenda.length;
    for (uint32_t i = 0; i < timing->sm_count; i++)
        for (uint32_t r = 0; r < timing->sms[i]->request_count; r++)
            next[timing->sms[i]->requests[r].issued + 1]++;
    for (uint32_t cycle = 0; cycle < length; cycle++)
        next[cycle + 1] += next[cycle];
    for (uint32_t i = 0; i < timing->sm_count; i++) {
        Request *requests = timing->sms[i]->requests;
        for (uint32_t r = 0, count = timing->sms[i]->request_count; r < count; r++)
            timing->sorted[next[requests[r].issued]++] = &requests[r];
    }
    memory_answer(&timing->memory, timing->agenda.start, timing->sorted, next[length]);
}

// Skips the time in which no SM has work. False when none ever will.
static bool open_quantum(Timing *timing) {
    uint64_t wake = NEVER;
    for (uint32_t i = 0; i < timing->sm_count; i++)
        wake = MIN(wake, timing->sms[i]->wake);
    timing->agenda.start = MAX(timing->agenda.start, wake);
    timing->running = 0;
    return wake != NEVER;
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
    note_last_moment(timing);
}

static bool run_quantum(Timing *timing) {
    Agenda *agenda = &timing->agenda;
    for (; timing->running < timing->sm_count; timing->running++) {
        Sm *sm = timing->sms[timing->running];
        if (!timing->wanted) {
            if (sm->wake >= agenda->start + agenda->length)
                continue;
            sm_begin_quantum(sm, agenda);
        }
        timing->wanted = sm_run(sm);
        if (timing->wanted)
            return false;
    }
    answer_requests(timing);
    collect_vacancies(timing);
    agenda->start += agenda->length;
    if (agenda->start >= timing->moments.next_cycle)
        note_moment(timing);
    return true;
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
            if (!run_quantum(timing))
                return TIMING_STARVED;
            timing->phase = PHASE_DISPATCH;
        }
    }
    return timing->phase == PHASE_DONE ? TIMING_DONE : TIMING_STARVED;
}

bool timing_is_starved(const Timing *timing) {
    const Dispatch *dispatch = &timing->dispatch;
    if (timing->phase == PHASE_DISPATCH)
        return dispatch->blocks_left && dispatch->filled < dispatch->vacancy_count &&
               !dispatch->traces->first;
    if (timing->phase == PHASE_STUCK)
        return true;
    const TraceStream *stream = timing->wanted;
    return stream && stream->read == stream->written && !stream->ended;
}
