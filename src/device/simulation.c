// Drives one launch. Execution runs just far enough ahead to keep timing fed, or a little further
// on another thread; or, where the launch may not need timing, as far as it can before that is
// decided.
#include <stdlib.h>

#include "device/attribution.h"
#include "device/float_mode.h"
#include "device/module.h"
#include "device/simulation_state.h"
#include "power/power.h"

enum {
    SLICES_PER_STRETCH = 2048, // between pauses, so that the caller can show progress
    LEAST_INSTRUCTIONS_TO_RUN_AHEAD = 8192,
};

static bool start_timing(Simulation *simulation, Error *error) {
    bool projects =
        simulation->wish == TIME_IF_UNCERTAIN || simulation->kernel->simulator->skips_blocks;
    simulation->phase = PHASE_TIMING;
    return feed_start(&simulation->feed, simulation->kernel, dim3_volume(simulation->grid),
                      simulation->occupancy, projects, error);
}

static bool start(Simulation *simulation, const Launch *launch, Error *error) {
    Kernel *kernel = simulation->kernel;
    Simulator *simulator = kernel->simulator;
    simulation->log = backlog_borrow(&simulator->backlog);
    if (!kernel->attribution)
        kernel->attribution = attribution_create(kernel);
    if (kernel->lowered)
        simulation->survey = survey_start(kernel, dim3_volume(launch->grid), simulation->occupancy);
    if (!kernel->attribution || (kernel->lowered && !simulation->survey))
        return error_no_memory(error);
    simulation->execution = execution_start(kernel->code, launch, &simulator->gpu,
                                            simulation->occupancy, &simulation->log, error);
    if (!simulation->execution || !simulator->card)
        return simulation->execution != NULL;
    if (simulation->wish == TIME_ALWAYS)
        return start_timing(simulation, error);
    simulation->phase = PHASE_HOLDING;
    uint64_t shape = hash_mix(hash_mix(launch->block.x, launch->block.y), launch->block.z);
    simulation->setting = hash_mix(hash_mix(shape, simulation->shared_bytes), simulator->aftermath);
    return kernel_warmer(kernel) || error_no_memory(error);
}

Simulation *simulation_start(Kernel *kernel, const Launch *launch, TimingWish wish, Error *error) {
    Simulation *simulation = calloc(1, sizeof *simulation);
    if (!simulation) {
        error_no_memory(error);
        return NULL;
    }
    simulation->kernel = kernel;
    simulation->grid = launch->grid;
    simulation->block = launch->block;
    simulation->wish = wish;
    simulation->executed_share = 1;
    simulation->shared_bytes = kernel->program->static_shared_bytes + launch->dynamic_shared_bytes;
    simulation->occupancy = launch_occupancy(kernel, launch);
    fenv_t mode = float_mode_enter();
    bool has_started = start(simulation, launch, error);
    float_mode_leave(&mode);
    if (has_started)
        return simulation;
    simulation_destroy(simulation);
    return NULL;
}

void simulation_destroy(Simulation *simulation) {
    if (!simulation)
        return;
    feed_release(&simulation->feed);
    free(simulation->survey);
    execution_destroy(simulation->execution);
    backlog_take_back(&simulation->kernel->simulator->backlog, &simulation->log);
    free(simulation);
}

static SimulationStatus fail(Simulation *simulation, Fault fault) {
    simulation->own_fault = fault;
    return SIMULATION_FAULTED;
}

static SimulationStatus fail_for_memory(Simulation *simulation) {
    return fail(simulation,
                (Fault){FAULT_HOST_MEMORY, "the host ran out of memory while timing it"});
}

static Likeness likeness_of(const Simulation *simulation) {
    const uint64_t *counts = execution_counts(simulation->execution)->of;
    uint64_t blocks = dim3_volume(simulation->grid);
    uint64_t l2_bytes = simulation->kernel->simulator->gpu.l2_kib * UINT64_C(1024);
    const uint64_t features[FEATURE_COUNT] = {
        [FEATURE_INSTRUCTIONS] = counts[COUNTER_WARP_INSTRUCTIONS],
        [FEATURE_LOADED] = counts[COUNTER_GLOBAL_LOAD_SECTORS] + counts[COUNTER_LOCAL_LOAD_SECTORS],
        [FEATURE_STORED] =
            counts[COUNTER_GLOBAL_STORE_SECTORS] + counts[COUNTER_LOCAL_STORE_SECTORS],
        [FEATURE_UPDATED] =
            counts[COUNTER_GLOBAL_ATOMIC_SECTORS] + counts[COUNTER_GLOBAL_ATOMIC_CONFLICTS],
        [FEATURE_CONFLICTS] = counts[COUNTER_SHARED_BANK_CONFLICTS],
        [FEATURE_CHAIN] = execution_cycles(simulation->execution),
        [FEATURE_CROWDING] = divide_up(blocks, simulation->kernel->simulator->gpu.sms),
        [FEATURE_SPAN] = l2_bytes / 8 + MIN(execution_span(simulation->execution), 4 * l2_bytes),
    };
    Likeness likeness = {.setting = simulation->setting};
    for (Feature i = 0; i < FEATURE_COUNT; i++)
        likeness.of[i] = (double)features[i];
    for (unsigned bin = 0; bin < MIX_BINS; bin++)
        likeness.mix.of[bin] = (double)execution_counts(simulation->execution)->by_code[bin];
    return likeness;
}

// Skipping blocks makes a large launch cheaper to time than to execute.
static bool decide(Simulation *simulation, bool has_ended) {
    Kernel *kernel = simulation->kernel;
    simulation->start = likeness_of(simulation);
    simulation->phase = PHASE_WARMING;
    if (simulation->wish == TIME_NEVER ||
        ((has_ended || !kernel->simulator->skips_blocks) &&
         sampler_can_stand_in(&kernel->sampler, &simulation->start)))
        return true;
    Error error;
    return start_timing(simulation, &error);
}

// What a launch finds in L2 depends most on which kernel ran before it, and on that one's size.
static uint64_t aftermath_of(const Simulation *simulation, const Likeness *whole) {
    const Kernel *kernel = simulation->kernel;
    double bytes = (whole->of[FEATURE_LOADED] + whole->of[FEATURE_STORED]) * SECTOR_BYTES;
    uint64_t eighths = (uint64_t)MIN(8 * bytes / (kernel->simulator->gpu.l2_kib * 1024.0), 16);
    return hash_mix(kernel->number, eighths ? 64 - (unsigned)__builtin_clzll(eighths) : 0);
}

static void remark_on(const Kernel *kernel, const char *joint, const Fault *finding) {
    const char *mangled = kernel->program->functions.items[0].name;
    char *name = demangle_kernel(mangled);
    channel_notice(NOTICE_REMARK, "kernel %.200s%s%s", name ? name : mangled, joint,
                   finding->message);
    free(name);
}

static void give_remarks(const Simulation *simulation) {
    Kernel *kernel = simulation->kernel;
    const Fault *stray = execution_stray_load(simulation->execution);
    if (stray->kind && !kernel->has_strayed)
        remark_on(kernel, " got zeros for a load that was ", stray);
    kernel->has_strayed |= stray->kind != FAULT_NONE;
    if (execution_left_spins_uncounted(simulation->execution))
        channel_notice(NOTICE_REMARK, "a kernel's loop polled host memory for long, and stored "
                                      "nothing; its later turns are taken for waiting, and neither "
                                      "counted nor timed");
}

static void consult_sampler(Simulation *simulation) {
    Kernel *kernel = simulation->kernel;
    Likeness whole = likeness_of(simulation);
    kernel->simulator->aftermath = aftermath_of(simulation, &whole);
    if (simulation->phase != PHASE_TIMING)
        sampler_predict(&kernel->sampler, &simulation->start, &whole, &simulation->timed);
    else if (simulation->executed_share == 1)
        sampler_learn(&kernel->sampler, &simulation->start, &whole, &simulation->timed);
}

static void add_power(Simulation *simulation) {
    const Gpu *gpu = &simulation->kernel->simulator->gpu;
    const uint64_t *counts = execution_counts(simulation->execution)->of;
    metric_put(&simulation->timed, METRIC_THREADS_PER_INSTRUCTION,
               (double)counts[COUNTER_THREAD_INSTRUCTIONS] /
                   (double)MAX(counts[COUNTER_WARP_INSTRUCTIONS], 1));
    power_report(gpu, &simulation->timed);
    if (simulation->timed.value[METRIC_CLOCK_MHZ] < gpu->clock_mhz)
        channel_notice(NOTICE_REMARK,
                       "the %.0f W power cap lowered the clock of some launches, as their "
                       "clock_mhz shows; --set power_cap_w=0 lifts it",
                       gpu->power_cap_w);
    if (gpu->power_cap_w && metric_get(&simulation->timed, METRIC_POWER_W) > gpu->power_cap_w)
        channel_notice(NOTICE_REMARK,
                       "some launches pass the %.0f W power cap even at the lowest clock, so their "
                       "times mean little; raise power_cap_w",
                       gpu->power_cap_w);
}

static SimulationStatus finish(Simulation *simulation) {
    give_remarks(simulation);
    if (simulation->phase == PHASE_TIMING)
        simulation->executed_share = feed_report(&simulation->feed, &simulation->timed);
    if (simulation->wish == TIME_IF_UNCERTAIN && simulation->phase != PHASE_COUNTING)
        consult_sampler(simulation);
    if (simulation->timed.present[METRIC_TIME_NS])
        add_power(simulation);
    return SIMULATION_DONE;
}

static SimulationStatus warm(Simulation *simulation, bool has_ended) {
    Kernel *kernel = simulation->kernel;
    if (has_ended) {
        backlog_add(&kernel->simulator->backlog, kernel->warmer, &simulation->log);
        return finish(simulation);
    }
    simulation_warm_now(simulation, &simulation->log);
    simulation->log.length = 0;
    return SIMULATION_RUNNING;
}

// `is_newest` says that execution has done nothing since the slice.
static SimulationStatus time_slice(Simulation *simulation, bool is_newest) {
    const Kernel *kernel = simulation->kernel;
    Feed *feed = &simulation->feed;
    bool may_skip = is_newest && kernel->simulator->skips_blocks && !kernel->blocks_interact;
    TimingStatus status = feed_slice(feed, &simulation->log, &simulation->fed, may_skip);
    if (simulation->fed == simulation->log.length)
        simulation->fed = simulation->log.length = 0;
    if (feed->skipped) {
        execution_skip_blocks(simulation->execution, feed->skipped);
        feed->skipped = 0;
        channel_notice(NOTICE_REMARK, "--skip-blocks left blocks unexecuted, so the program's "
                                      "outputs are invalid");
    }
    if (status == TIMING_NO_MEMORY)
        return fail_for_memory(simulation);
    simulation->is_timing_done = status == TIMING_DONE;
    return SIMULATION_RUNNING;
}

static SimulationStatus end_timing(Simulation *simulation) {
    if (simulation->is_timing_done)
        return finish(simulation);
    return fail(simulation,
                (Fault){FAULT_DEADLOCK, "its trace ended before its timing did; this is "
                                        "a bug in Warpgauge, and --mode count avoids it"});
}

static SimulationStatus keep_waiting(const Simulation *simulation) {
    Fault suspicion;
    if (execution_suspect_deadlock(simulation->execution, &suspicion))
        remark_on(simulation->kernel, ": ", &suspicion);
    return SIMULATION_WAITING;
}

static ExecutionStatus execute_slice(void *context) {
    Simulation *simulation = context;
    size_t surveyed = simulation->log.length;
    ExecutionStatus executed = execution_slice(simulation->execution);
    if (executed != EXECUTION_FAULTED)
        simulation_note_log(simulation, &simulation->log, surveyed);
    return executed;
}

// A small launch would not repay a thread, and blocks that have been executed cannot be skipped.
static void consider_running_ahead(Simulation *simulation) {
    const Simulator *simulator = simulation->kernel->simulator;
    Feed *feed = &simulation->feed;
    if (!simulator->crew || (simulator->skips_blocks && feed->projection) ||
        execution_counts(simulation->execution)->of[COUNTER_WARP_INSTRUCTIONS] <
            LEAST_INSTRUCTIONS_TO_RUN_AHEAD)
        return;
    SliceSource source = {execute_slice, simulation_burst, simulation, &simulation->log,
                          feed->places};
    feed->lookahead = lookahead_create(simulator->crew, source);
}

static SimulationStatus time_batch(Simulation *simulation, unsigned *slices) {
    Feed *feed = &simulation->feed;
    const Batch *batch = lookahead_next(feed->lookahead);
    if (simulation->has_lost_log)
        return fail_for_memory(simulation);
    for (size_t at = 0; at < batch->log.length;) {
        TimingStatus status = feed_slice(feed, &batch->log, &at, false);
        if (status == TIMING_NO_MEMORY)
            return fail_for_memory(simulation);
        simulation->is_timing_done = status == TIMING_DONE;
    }
    ExecutionStatus executed = batch->status;
    *slices += batch->slices;
    lookahead_pass(feed->lookahead);
    switch (executed) {
    case EXECUTION_RUNNING: return SIMULATION_RUNNING;
    case EXECUTION_WAITING: return keep_waiting(simulation);
    case EXECUTION_DONE: return end_timing(simulation);
    default: return SIMULATION_FAULTED;
    }
}

static SimulationStatus step(Simulation *simulation) {
    if (simulation->phase == PHASE_TIMING && simulation->log.length)
        return time_slice(simulation, false);
    ExecutionStatus executed = execute_slice(simulation);
    if (simulation->phase == PHASE_COUNTING)
        simulation->log.length = 0;
    bool has_ended = executed == EXECUTION_DONE;
    if (executed == EXECUTION_FAULTED || executed == EXECUTION_WAITING)
        return executed == EXECUTION_FAULTED ? SIMULATION_FAULTED : keep_waiting(simulation);
    switch (simulation->phase) {
    case PHASE_COUNTING: return has_ended ? finish(simulation) : SIMULATION_RUNNING;
    case PHASE_WARMING: return warm(simulation, has_ended);
    case PHASE_HOLDING:
        if ((has_ended || simulation->log.length > MOST_HELD_BYTES) &&
            !decide(simulation, has_ended))
            return fail_for_memory(simulation);
        return SIMULATION_RUNNING;
    default:
        if (simulation->log.length)
            return time_slice(simulation, true);
        return has_ended ? end_timing(simulation) : SIMULATION_RUNNING;
    }
}

SimulationStatus simulation_continue(Simulation *simulation) {
    fenv_t mode = float_mode_enter();
    SimulationStatus status = SIMULATION_RUNNING;
    Feed *feed = &simulation->feed;
    for (unsigned slices = 0; slices < SLICES_PER_STRETCH && status == SIMULATION_RUNNING;
         slices++) {
        if (simulation_spread(simulation))
            break;
        if (feed->timing && !feed->lookahead && !simulation->log.length)
            consider_running_ahead(simulation);
        status = feed->lookahead ? time_batch(simulation, &slices) : step(simulation);
    }
    if (feed->lookahead)
        lookahead_pause(feed->lookahead);
    if (feed->timing && status != SIMULATION_RUNNING)
        timing_gather_tallies(feed->timing);
    float_mode_leave(&mode);
    return status;
}

uint64_t simulation_blocks_done(const Simulation *simulation) {
    return execution_blocks_done(simulation->execution);
}

uint64_t simulation_progress(const Simulation *simulation) {
    return execution_progress(simulation->execution);
}

bool simulation_is_stuck(const Simulation *simulation) {
    return execution_is_stuck(simulation->execution);
}

bool simulation_polls_host(const Simulation *simulation) {
    return execution_polls_host(simulation->execution);
}

void simulation_give_up(Simulation *simulation) {
    execution_give_up(simulation->execution);
}

const Fault *simulation_fault(const Simulation *simulation) {
    return simulation->own_fault.kind ? &simulation->own_fault
                                      : execution_fault(simulation->execution);
}
