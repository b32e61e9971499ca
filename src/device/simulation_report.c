// A finished launch, as a record.
#include <math.h>

#include "device/activity.h"
#include "device/attribution.h"
#include "device/float_mode.h"
#include "device/simulation_state.h"

static void report_shape(const Simulation *simulation, MetricValues *values) {
    const Kernel *kernel = simulation->kernel;
    const Gpu *gpu = &kernel->simulator->gpu;
    Occupancy occupancy = simulation->occupancy;
    double blocks = (double)dim3_volume(simulation->grid);
    metric_put(values, METRIC_BLOCKS, blocks);
    metric_put(values, METRIC_WARPS, blocks * occupancy.warps_per_block);
    metric_put(values, METRIC_REGISTERS_PER_THREAD, kernel->registers);
    metric_put(values, METRIC_SHARED_BYTES_PER_BLOCK, simulation->shared_bytes);
    metric_put(values, METRIC_LOCAL_BYTES_PER_THREAD,
               kernel->program->functions.items[0].local_bytes);
    metric_put(values, METRIC_SPILL_BYTES_PER_THREAD, kernel->spill_bytes);
    metric_put(values, METRIC_THEORETICAL_OCCUPANCY,
               (double)(occupancy.blocks_per_sm * occupancy.warps_per_block) /
                   gpu->max_warps_per_sm);
    metric_put(values, METRIC_OCCUPANCY_LIMITER, occupancy.limiter);
    metric_put(values, METRIC_WAVES, blocks / (gpu->sms * occupancy.blocks_per_sm));
}

static void report_counts(const Simulation *simulation, LaunchRecord *record) {
    const Execution *execution = simulation->execution;
    static const Metric metrics[COUNTER_COUNT] = {
#define COUNTER(id) [COUNTER_##id] = METRIC_##id,
#include "exec/counters.def"
    };
    _Static_assert((int)LOCATED_COUNTERS <= (int)MAX_HOTSPOTS, "each may have a hotspot");
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        double count = (double)execution_counts(execution)->of[counter];
        metric_put(&record->metrics, metrics[counter], rint(count / simulation->executed_share));
        record->projected[metrics[counter]] = simulation->executed_share < 1;
    }
    for (Counter counter = 0; counter < LOCATED_COUNTERS; counter++) {
        PtxLocation where = execution_hotspot(execution, counter);
        if (where.file)
            record->hotspots[record->hotspot_count++] =
                (Hotspot){metrics[counter], {where.file, where.line}};
    }
}

static void report_spills(const Simulation *simulation, MetricValues *values) {
    const Kernel *kernel = simulation->kernel;
    const BlockTally *blocks = execution_tallies(simulation->execution)->blocks;
    for (uint32_t b = 0; kernel->spill_bytes && b < kernel->program->blocks.count; b++) {
        SpillTraffic spills = spill_traffic(kernel, b);
        double runs = rint((double)blocks[b].visits / simulation->executed_share);
        values->value[METRIC_LOCAL_LOAD_SECTORS] += runs * spills.loaded;
        values->value[METRIC_LOCAL_STORE_SECTORS] += runs * spills.stored;
    }
}

static void report_operations(const Simulation *simulation, LaunchRecord *record) {
    const Kernel *kernel = simulation->kernel;
    const BlockTally *blocks = execution_tallies(simulation->execution)->blocks;
    Operations sum = {0};
    for (uint32_t b = 0; b < kernel->program->blocks.count; b++)
        for (unsigned kind = 0; blocks[b].threads && kind < OPERATION_KINDS; kind++)
            sum.of[kind] += (double)blocks[b].threads * kernel->attribution->operations[b].of[kind];
    for (unsigned kind = 0; kind < OPERATION_KINDS; kind++) {
        Metric metric = METRIC_FP16_OPERATIONS + kind;
        metric_put(&record->metrics, metric, rint(sum.of[kind] / simulation->executed_share));
        record->projected[metric] = simulation->executed_share < 1;
    }
}

static SourceLine first_line(const PtxProgram *program) {
    const PtxBlock *entry = &program->blocks.items[0];
    for (uint32_t i = 0; i < entry->count; i++)
        if (entry->instructions[i].location.file)
            return (SourceLine){entry->instructions[i].location.file,
                                entry->instructions[i].location.line};
    return (SourceLine){0};
}

// The longest of issuing every instruction, moving every sector, and the slowest chain of warps.
static double estimate_ns(const Simulation *simulation) {
    const Gpu *gpu = &simulation->kernel->simulator->gpu;
    const uint64_t *counts = execution_counts(simulation->execution)->of;
    double issue_cycles =
        (double)counts[COUNTER_WARP_INSTRUCTIONS] / (gpu->sms * gpu->schedulers_per_sm);
    double cycles = MAX(issue_cycles, (double)execution_cycles(simulation->execution));
    uint64_t sectors = counts[COUNTER_GLOBAL_LOAD_SECTORS] + counts[COUNTER_GLOBAL_STORE_SECTORS];
    double memory_ns = (double)(sectors * SECTOR_BYTES) / gpu->dram_gbps;
    return gpu->kernel_overhead_ns + MAX(cycles * 1000 / gpu->clock_mhz, memory_ns);
}

static void report_timing(const Simulation *simulation, LaunchRecord *record) {
    const MetricValues *timed = &simulation->timed;
    bool is_projected = timed->present[METRIC_TIME_UNCERTAINTY_NS];
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (!timed->present[metric])
            continue;
        metric_put(&record->metrics, metric, timed->value[metric]);
        record->projected[metric] = is_projected && metric != METRIC_TIMED_BLOCKS;
    }
    bool is_sampled =
        simulation->wish == TIME_IF_UNCERTAIN || simulation->kernel->simulator->skips_blocks;
    if (is_sampled && simulation->phase == PHASE_TIMING && !is_projected)
        metric_put(&record->metrics, METRIC_TIMED_BLOCKS, (double)dim3_volume(simulation->grid));
}

double simulation_report(const Simulation *simulation, LaunchRecord *record) {
    const Kernel *kernel = simulation->kernel;
    const MetricValues *timed = &simulation->timed;
    fenv_t mode = float_mode_enter();
    record->kernel = kernel->program->functions.items[0].name;
    record->where = first_line(kernel->program);
    record->grid = simulation->grid;
    record->block = simulation->block;
    record->register_source = kernel->register_source;
    record->read_clock = kernel->program->reads_clock;
    report_shape(simulation, &record->metrics);
    report_counts(simulation, record);
    report_spills(simulation, &record->metrics);
    report_operations(simulation, record);
    if (simulation->survey)
        survey_report(simulation->survey, simulation->execution, 1 / simulation->executed_share,
                      record);
    report_timing(simulation, record);
    volatile double duration_ns = // computed before the mode changes back
        timed->present[METRIC_TIME_NS] ? timed->value[METRIC_TIME_NS] : estimate_ns(simulation);
    float_mode_leave(&mode);
    return duration_ns;
}

// Only the longest launch's activity is kept, so it is sent when there is clearly a longer one.
static void offer_activity(const Simulation *simulation, const LaunchRecord *record) {
    const Kernel *kernel = simulation->kernel;
    double time_ns = record->metrics.value[METRIC_TIME_NS];
    if (time_ns <= 1.05 * kernel->attribution->longest_ns)
        return;
    kernel->attribution->longest_ns = time_ns;
    activity_send(simulation->feed.timing, &kernel->simulator->gpu, record);
}

void simulation_send_detail(const Simulation *simulation, const LaunchRecord *record) {
    if (record->metrics.present[METRIC_UNTIMED_LAUNCHES])
        return;
    fenv_t mode = float_mode_enter();
    double timing_weight = 1;
    if (simulation->phase == PHASE_TIMING) {
        offer_activity(simulation, record);
        if (record->projected[METRIC_ISSUED_INSTRUCTIONS])
            timing_weight = record->metrics.value[METRIC_ISSUED_INSTRUCTIONS] /
                            timing_progress(simulation->feed.timing).issued;
    }
    attribution_add(simulation->kernel->attribution, simulation->execution,
                    1 / simulation->executed_share, timing_weight);
    float_mode_leave(&mode);
}
