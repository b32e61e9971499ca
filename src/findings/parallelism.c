// Findings about how much of the card a kernel fills, and for how long.
#include <math.h>

#include "findings/case.h"

// No unit of a real kernel stays busier than the first; above the second, more warps add little.
static const double attainable = 0.85, well_fed = 0.6;

// The part of its working time that no launch can do without: a few trips to memory.
static double least_time(const Case *it) {
    enum { TRIPS = 4, USUAL_NS = 2000 };
    double least_ns =
        it->gpu ? TRIPS * 1000.0 * it->gpu->dram_latency / it->gpu->clock_mhz : USUAL_NS;
    return share_of(least_ns * (double)it->kernel->launches,
                    case_total(it, METRIC_TIME_NS) * it->working);
}

// If it had 1 / `part` times the warps at work.
static double gain_with_more_warps(const Case *it, double part) {
    return it->working * (1 - fmax(fmax(it->busiest_on_card / attainable, part), least_time(it)));
}

// More warps on the same SMs are no help to those that already queue for a unit.
static double unthrottled(const Case *it) {
    return 1 - case_stalled(it, METRIC_STALL_MEMORY_QUEUE) -
           case_stalled(it, METRIC_STALL_MATH_PIPE) - case_stalled(it, METRIC_STALL_NOT_SELECTED);
}

static BlockDemand demand_of(const Case *it) {
    return (BlockDemand){
        (uint32_t)MIN(dim3_volume(it->kernel->block), MAX_THREADS_PER_BLOCK),
        (uint32_t)fmin(fabs(case_total(it, METRIC_REGISTERS_PER_THREAD)), MAX_REGISTERS_PER_THREAD),
        (uint32_t)fmin(fabs(case_total(it, METRIC_SHARED_BYTES_PER_BLOCK)), 1 << 20)};
}

// Lowers `*wanted`, which is part of `*demand`, until twice the blocks fit. False if they never do.
static bool lower_until_doubled(const Gpu *gpu, const BlockDemand *demand, uint32_t *wanted,
                                uint32_t step) {
    uint32_t blocks = gpu_occupancy(gpu, *demand).blocks_per_sm;
    for (*wanted -= *wanted % step; *wanted; *wanted -= step)
        if (gpu_occupancy(gpu, *demand).blocks_per_sm >= 2 * blocks)
            return true;
    return false;
}

static const char *occupancy_cause(const Case *it, const char **cure) {
    Findings *findings = it->findings;
    BlockDemand demand = demand_of(it), lower = demand;
    switch (it->kernel->limiter) {
    case LIMITED_BY_REGISTERS:
        *cure = "Use fewer registers, through __launch_bounds__ or less unrolling.";
        if (it->gpu && lower_until_doubled(it->gpu, &lower, &lower.registers_per_thread, 1))
            *cure = findings_say(findings, "%s With %u, twice as many warps fit.", *cure,
                                 lower.registers_per_thread);
        return findings_say(findings, "With %u registers a thread, only",
                            demand.registers_per_thread);
    case LIMITED_BY_SHARED_MEMORY:
        *cure = "Use less shared memory, or more threads for the same amount.";
        if (it->gpu && lower_until_doubled(it->gpu, &lower, &lower.shared_bytes, 256))
            *cure = findings_say(findings, "%s With %u bytes, twice as many warps fit.", *cure,
                                 lower.shared_bytes);
        return findings_say(findings, "With %u bytes of shared memory a block, only",
                            demand.shared_bytes);
    case LIMITED_BY_BLOCKS:
        *cure = "Use blocks of 128 or 256 threads: an SM holds only so many blocks.";
        return findings_say(findings, "With blocks of %u thread%s, only", demand.threads,
                            demand.threads == 1 ? "" : "s");
    default:
        *cure = "Use blocks of 128 or 256 threads, with fewer registers or less shared memory.";
        return "Only";
    }
}

void find_low_occupancy(const Case *it) {
    double possible = case_total(it, METRIC_THEORETICAL_OCCUPANCY);
    double waves = case_has(it, METRIC_WAVES) ? case_total(it, METRIC_WAVES) : INFINITY;
    if (!it->knows_load || possible <= 0 || possible > 0.5 || it->busiest > well_fed)
        return;
    const char *cure, *cause = occupancy_cause(it, &cure);
    case_report(it, FINDING_LOW_OCCUPANCY,
                gain_with_more_warps(it, fmax(possible, 1 / waves)) * unthrottled(it), NULL,
                findings_say(it->findings,
                             "%s %.0f%% of an SM's warps fit. They are too few to hide their "
                             "waits, and no unit is more than %.0f%% busy.",
                             cause, 100 * possible, ceil(100 * it->busiest)),
                cure);
}

void find_small_grid(const Case *it) {
    enum { LONG_WARP = 500 }; // instructions, which are worth dividing among more threads
    double waves = case_total(it, METRIC_WAVES);
    double blocks = case_total(it, METRIC_BLOCKS) / (double)it->kernel->launches;
    bool leaves_sms_idle = it->gpu && blocks < 0.8 * it->gpu->sms;
    bool has_few_warps =
        waves <= 0.5 && waves * case_total(it, METRIC_THEORETICAL_OCCUPANCY) < 0.35;
    if (waves <= 0 || !(leaves_sms_idle || has_few_warps) || it->busiest_on_card > well_fed)
        return;
    double share = gain_with_more_warps(it, waves) * (leaves_sms_idle ? 1 : unthrottled(it));
    if (!it->knows_load) {
        double length =
            share_of(case_total(it, METRIC_WARP_INSTRUCTIONS), case_total(it, METRIC_WARPS));
        bool is_clear = it->summary->timed ? waves < 0.1 : leaves_sms_idle && length > LONG_WARP;
        share = !is_clear ? 0 : it->summary->timed ? share : 1 - blocks / it->gpu->sms;
    }
    case_report(it, FINDING_SMALL_GRID, share, NULL,
                leaves_sms_idle
                    ? findings_say(it->findings, "A launch has %.0f block%s for %u SMs.", blocks,
                                   blocks < 1.5 ? "" : "s", it->gpu->sms)
                    : findings_say(it->findings,
                                   "A launch has only %.2g%% of the blocks that fit on the card.",
                                   100 * waves),
                "Launch more blocks and give each thread less to do, or run several such launches "
                "as one.");
}

typedef struct {
    double cycles, issued, l2_bytes, dram_bytes;
} Stretch;

static void extend(Stretch *stretch, const ActivityInterval *interval) {
    stretch->cycles += interval->cycles;
    stretch->issued += interval->issued;
    stretch->l2_bytes += interval->l2_bytes;
    stretch->dram_bytes += interval->dram_bytes;
}

// The tail is the intervals at the end in which under half of the most warps were left. Gives the
// part of the launch that it lasted, and the part that it would not have at the earlier pace.
static double idle_in_tail(const Case *it, double *length) {
    const ActivitySeries *series = &it->kernel->detail.activity;
    double most = 0;
    for (uint32_t i = 0; i < series->count; i++)
        most = MAX(most, series->intervals[i].resident_warps);
    uint32_t start = series->count;
    while (start && series->intervals[start - 1].resident_warps < most / 2)
        start--;
    Stretch body = {0}, tail = {0};
    // Once no warp is left, the time is the memory's or the launch's overhead, as is the last's.
    for (uint32_t i = 0; i + 1 < series->count; i++)
        if (i < start || series->intervals[i].resident_warps > 0)
            extend(i < start ? &body : &tail, &series->intervals[i]);
    double done = share_of(tail.issued, body.issued);
    if (it->busy[UNIT_L2] > it->busiest / 2)
        done = MAX(done, share_of(tail.l2_bytes, body.l2_bytes));
    if (it->busy[UNIT_DRAM] > it->busiest / 2)
        done = MAX(done, share_of(tail.dram_bytes, body.dram_bytes));
    double whole = series->time_ns * share_of(series->interval_cycles, series->interval_ns);
    *length = share_of(tail.cycles, whole);
    return share_of(tail.cycles - done * body.cycles, whole);
}

void find_long_tail(const Case *it) {
    static const double least_idle = 0.2;
    const KernelSummary *kernel = it->kernel;
    double waves = case_total(it, METRIC_WAVES), length = 0, idle = 0;
    if (!it->knows_load || waves <= 0.5)
        return;
    if (kernel->detail.activity.count)
        idle = idle_in_tail(it, &length);
    else if (case_has(it, METRIC_SM_UTILIZATION))
        idle = length = it->working - case_total(it, METRIC_SM_UTILIZATION);
    idle = MIN(idle - it->working * least_time(it) / 2, gain_with_more_warps(it, 0));
    if (idle < least_idle)
        return;
    double last_wave = waves - floor(waves);
    bool is_last_wave = !kernel->shape_varies && waves > 1 && last_wave > 0 && last_wave < 0.5 &&
                        length < 1.15 / ceil(waves);
    if (is_last_wave)
        case_report(it, FINDING_LONG_TAIL, idle, NULL,
                    findings_say(it->findings,
                                 "The grid makes %.2f waves of blocks, so the card is mostly empty "
                                 "for the last %.0f%% of the time.",
                                 waves, 100 * length),
                    "Size the grid to a whole number of waves, or use more and shorter blocks.");
    else
        case_report(it, FINDING_LONG_TAIL, idle, NULL,
                    findings_say(it->findings,
                                 "A few blocks or warps run far longer than the rest, so the card "
                                 "is mostly empty for the last %.0f%% of the time.",
                                 100 * length),
                    "Divide the work more evenly, split the longest items, or start them first.");
}
