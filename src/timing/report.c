// A finished launch's counters, as metrics.
#include "timing/launch.h"

_Static_assert(METRIC_STALL_NOT_SELECTED - METRIC_STALL_DEPENDENCY == STALL_NOT_SELECTED,
               "Stall follows the order of metrics.def");

static SmCounters sum_counters(const Timing *timing) {
    SmCounters sum = {0};
    for (uint32_t i = 0; i < timing->sm_count; i++) {
        const SmCounters *counters = &timing->sms[i]->counters;
        for (unsigned stall = 0; stall < STALL_COUNT; stall++)
            sum.stalls[stall] += counters->stalls[stall];
        for (unsigned pipe = 0; pipe < PIPE_COUNT; pipe++)
            sum.pipe_ticks[pipe] += counters->pipe_ticks[pipe];
        sum.issued += counters->issued;
        sum.warp_cycles += counters->warp_cycles;
        sum.active_cycles += counters->active_cycles;
        sum.l1_hit_sectors += counters->l1_hit_sectors;
        sum.l1_miss_sectors += counters->l1_miss_sectors;
    }
    return sum;
}

// A kernel ends when its last warp has exited and its last write has landed.
uint64_t find_last_cycle(const Timing *timing) {
    uint64_t last = memory_idle_at(&timing->memory);
    for (uint32_t i = 0; i < timing->sm_count; i++)
        last = MAX(last, MAX(timing->sms[i]->last_exit, timing->sms[i]->last_answer));
    return last;
}

uint64_t overhead_cycles(const Gpu *gpu) {
    return (uint64_t)(gpu->kernel_overhead_ns * gpu->clock_mhz / 1000 + 0.5);
}

// A pipe may still be busy with a result that nothing reads when the kernel ends.
static void put_share(MetricValues *values, Metric metric, double used, double capacity) {
    metric_put(values, metric, capacity > 0 ? MIN(used / capacity, 1) : 0);
}

static void report_sms(const Gpu *gpu, const SmCounters *sum, double cycles, MetricValues *values) {
    static const Metric pipe_metrics[PIPE_COUNT] = {
        [PIPE_FP32] = METRIC_FP32_UTILIZATION,     [PIPE_INT] = METRIC_INT_UTILIZATION,
        [PIPE_FP64] = METRIC_FP64_UTILIZATION,     [PIPE_FP16] = METRIC_FP16_UTILIZATION,
        [PIPE_SFU] = METRIC_SFU_UTILIZATION,       [PIPE_TENSOR] = METRIC_TENSOR_UTILIZATION,
        [PIPE_SHARED] = METRIC_SHARED_UTILIZATION, [PIPE_GLOBAL] = METRIC_L1_UTILIZATION,
    };
    double sm_cycles = cycles * gpu->sms, issue_slots = sm_cycles * gpu->schedulers_per_sm;
    metric_put(values, METRIC_ISSUED_INSTRUCTIONS, (double)sum->issued);
    metric_put(values, METRIC_WARP_CYCLES, (double)sum->warp_cycles);
    metric_put(values, METRIC_L1_HIT_SECTORS, (double)sum->l1_hit_sectors);
    metric_put(values, METRIC_L1_MISS_SECTORS, (double)sum->l1_miss_sectors);
    put_share(values, METRIC_ACHIEVED_OCCUPANCY, (double)sum->warp_cycles,
              (double)sum->active_cycles * gpu->max_warps_per_sm);
    put_share(values, METRIC_SM_UTILIZATION, (double)sum->active_cycles, sm_cycles);
    put_share(values, METRIC_ISSUE_UTILIZATION, (double)sum->issued, issue_slots);
    for (unsigned pipe = PIPE_NONE + 1; pipe < PIPE_COUNT; pipe++)
        put_share(values, pipe_metrics[pipe], (double)sum->pipe_ticks[pipe] / TICKS_PER_CYCLE,
                  pipe < PIPE_SHARED ? issue_slots : sm_cycles);
    for (unsigned stall = 0; stall < STALL_COUNT; stall++)
        metric_put(values, METRIC_STALL_DEPENDENCY + stall, (double)sum->stalls[stall]);
}

static void report_memory(const Memory *memory, double cycles, MetricValues *values) {
    const Gpu *gpu = memory->gpu;
    metric_put(values, METRIC_L2_READ_SECTORS, (double)memory->read_sectors);
    metric_put(values, METRIC_L2_WRITE_SECTORS, (double)memory->write_sectors);
    metric_put(values, METRIC_L2_MISS_SECTORS, (double)memory->miss_sectors);
    metric_put(values, METRIC_DRAM_READ_BYTES, (double)(dram_read_sectors(memory) * SECTOR_BYTES));
    metric_put(values, METRIC_DRAM_WRITE_BYTES, (double)(memory->evicted_sectors * SECTOR_BYTES));

    uint64_t slices = 0, atomics = 0, channels = 0, busiest_slice = 0, busiest_channel = 0;
    for (uint32_t i = 0; i < gpu->l2_slices; i++) {
        slices += slice_busy_ticks(&memory->slices[i]);
        busiest_slice = MAX(busiest_slice, slice_busy_ticks(&memory->slices[i]));
        atomics = MAX(atomics, memory->slices[i].atomic_ticks);
    }
    for (uint32_t i = 0; i < gpu->dram_channels; i++) {
        uint64_t busy = memory->dram.channels[i].bus.busy + memory->dram.channels[i].gathered;
        channels += busy;
        busiest_channel = MAX(busiest_channel, busy);
    }
    double ticks = cycles * TICKS_PER_CYCLE;
    put_share(values, METRIC_L2_UTILIZATION, (double)slices, ticks * gpu->l2_slices);
    put_share(values, METRIC_ATOMIC_UTILIZATION, (double)atomics, ticks);
    put_share(values, METRIC_DRAM_UTILIZATION, (double)channels, ticks * gpu->dram_channels);
    put_share(values, METRIC_BUSIEST_SLICE_UTILIZATION, (double)busiest_slice, ticks);
    put_share(values, METRIC_BUSIEST_CHANNEL_UTILIZATION, (double)busiest_channel, ticks);
    put_share(values, METRIC_HOST_LINK_UTILIZATION,
              (double)MAX(memory->to_host.busy, memory->from_host.busy), ticks);
}

void timing_report(const Timing *timing, MetricValues *values) {
    const Gpu *gpu = timing->plan.gpu;
    uint64_t overhead = overhead_cycles(gpu);
    double cycles = (double)(timing->last_cycle + overhead);
    metric_put(values, METRIC_CYCLES, cycles);
    metric_put(values, METRIC_OVERHEAD_CYCLES, (double)overhead);
    metric_put(values, METRIC_TIME_NS, cycles * 1000 / gpu->clock_mhz);
    SmCounters sum = sum_counters(timing);
    report_sms(gpu, &sum, cycles, values);
    report_memory(&timing->memory, cycles, values);
}
