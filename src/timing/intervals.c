#include "timing/launch.h"

enum { FIRST_SPACING = 256 }; // cycles

static size_t unit_count(const Gpu *gpu) {
    return (size_t)gpu->sms + gpu->dram_channels;
}

size_t moments_bytes(const Gpu *gpu) {
    return MAX_INTERVALS * (sizeof(Moment) + unit_count(gpu) * sizeof(uint64_t));
}

void moments_start(Moments *moments, void *memory) {
    *moments = (Moments){.spacing = FIRST_SPACING, .next_cycle = FIRST_SPACING, .moments = memory};
    moments->units = (uint64_t *)(moments->moments + MAX_INTERVALS);
}

static uint64_t *units_at(const Timing *timing, uint32_t moment) {
    return timing->moments.units + moment * unit_count(timing->plan.gpu);
}

static void thin_out(Timing *timing) {
    Moments *moments = &timing->moments;
    moments->count /= 2;
    moments->spacing *= 2;
    for (uint32_t i = 0; i < moments->count; i++) {
        moments->moments[i] = moments->moments[2 * i + 1];
        memcpy(units_at(timing, i), units_at(timing, 2 * i + 1),
               unit_count(timing->plan.gpu) * sizeof(uint64_t));
    }
}

// Those that are still resident have not been counted yet.
static double warp_cycles_by(const Sm *sm, uint64_t cycle) {
    uint64_t sum = sm->counters.warp_cycles;
    for (uint32_t age = 0; age < sm->resident_count; age++) {
        const Resident *resident =
            &sm->residents[warp_at(sm, lowest_bit(sm->by_age[age]))->resident];
        sum += resident->warps_left * (cycle - MIN(resident->start, cycle));
    }
    return (double)sum;
}

static double active_cycles_by(const Sm *sm, uint64_t cycle) {
    uint64_t since = sm->resident_count ? MAX(sm->active_since, sm->counted_until) : cycle;
    return (double)(sm->counters.active_cycles + cycle - MIN(since, cycle));
}

static uint64_t served_by(const Server *server, uint64_t cycle) {
    return server->busy -
           MIN(server->free_at - MIN(cycle * TICKS_PER_CYCLE, server->free_at), server->busy);
}

// Sectors are counted when they are asked for, so what is still queued is taken off.
static void observe_memory(const Memory *memory, uint64_t cycle, Activity *work,
                           uint64_t *channels) {
    uint64_t busy = 0, served = 0;
    for (uint32_t i = 0; i < memory->gpu->dram_channels; i++) {
        channels[i] = served_by(&memory->dram.channels[i].bus, cycle);
        served += channels[i];
        busy += memory->dram.channels[i].bus.busy;
    }
    double share = busy ? (double)served / (double)busy : 1;
    double missed = (double)memory->miss_sectors;
    work->dram_bytes =
        share * (double)(dram_read_sectors(memory) + memory->evicted_sectors) * SECTOR_BYTES;
    work->l2_bytes =
        ((double)(memory->read_sectors + memory->write_sectors) - (1 - share) * missed) *
        SECTOR_BYTES;
}

static void observe(const Timing *timing, uint64_t cycle, Moment *moment, uint64_t *units) {
    const Gpu *gpu = timing->plan.gpu;
    uint64_t pipe_ticks[PIPE_COUNT] = {0};
    *moment = (Moment){.cycle = cycle};
    Activity *work = &moment->work;
    memset(units, 0, gpu->sms * sizeof *units);
    for (uint32_t i = 0; i < timing->sm_count; i++) {
        const Sm *sm = timing->sms[i];
        units[i] = sm->counters.issued;
        work->issued += (double)sm->counters.issued;
        work->sm_cycles += active_cycles_by(sm, cycle);
        moment->warp_cycles += warp_cycles_by(sm, cycle);
        for (unsigned pipe = 0; pipe < PIPE_COUNT; pipe++)
            pipe_ticks[pipe] += sm->counters.pipe_ticks[pipe];
    }
    for (unsigned pipe = 0; pipe < PIPE_COUNT; pipe++)
        work->pipe_cycles[pipe] = (double)pipe_ticks[pipe] / TICKS_PER_CYCLE /
                                  (pipe < PIPE_SHARED ? gpu->schedulers_per_sm : 1);
    observe_memory(&timing->memory, cycle, work, units + gpu->sms);
}

static void add_moment(Timing *timing, uint64_t cycle) {
    Moments *moments = &timing->moments;
    observe(timing, cycle, &moments->moments[moments->count], units_at(timing, moments->count));
    moments->count++;
}

void note_moment(Timing *timing) {
    Moments *moments = &timing->moments;
    add_moment(timing, timing->start);
    if (moments->count == MAX_INTERVALS)
        thin_out(timing);
    moments->next_cycle = (timing->start / moments->spacing + 1) * moments->spacing;
}

// The last quantum may reach past the end.
void note_last_moment(Timing *timing) {
    Moments *moments = &timing->moments;
    uint64_t end = timing->last_cycle;
    while (moments->count && moments->moments[moments->count - 1].cycle >= end)
        moments->count--;
    add_moment(timing, end + overhead_cycles(timing->plan.gpu));
}

uint32_t timing_interval_count(const Timing *timing) {
    return timing->moments.count;
}

static Activity work_between(const Activity *from, const Activity *to) {
    Activity work = {.sm_cycles = to->sm_cycles - from->sm_cycles,
                     .issued = to->issued - from->issued,
                     .l2_bytes = MAX(to->l2_bytes - from->l2_bytes, 0),
                     .dram_bytes = MAX(to->dram_bytes - from->dram_bytes, 0)};
    for (unsigned pipe = 0; pipe < PIPE_COUNT; pipe++)
        work.pipe_cycles[pipe] = to->pipe_cycles[pipe] - from->pipe_cycles[pipe];
    return work;
}

// A launch that the power cap slowed is stretched evenly.
static double cycle_ns(const Timing *timing, const MetricValues *launch) {
    const Moments *moments = &timing->moments;
    if (launch->present[METRIC_TIME_UNCERTAINTY_NS])
        return 1000 / launch->value[METRIC_CLOCK_MHZ];
    return launch->value[METRIC_TIME_NS] / (double)moments->moments[moments->count - 1].cycle;
}

Interval timing_interval(const Timing *timing, const MetricValues *launch, uint32_t index) {
    static const Moment beginning;
    const Moment *to = &timing->moments.moments[index], *from = index ? to - 1 : &beginning;
    Activity work = work_between(&from->work, &to->work);
    double cycles = (double)(to->cycle - from->cycle), ns_per_cycle = cycle_ns(timing, launch);
    return (Interval){.end_ns = (double)to->cycle * ns_per_cycle,
                      .cycles = cycles,
                      .issued = work.issued,
                      .warps = MAX(to->warp_cycles - from->warp_cycles, 0) / cycles,
                      .l2_bytes = work.l2_bytes,
                      .dram_bytes = work.dram_bytes,
                      .power_w =
                          power_during(timing->plan.gpu, launch, &work, cycles * ns_per_cycle)};
}

static double unit_gain(const Timing *timing, uint32_t index, uint32_t unit) {
    return (double)(units_at(timing, index)[unit] -
                    (index ? units_at(timing, index - 1)[unit] : 0));
}

double timing_sm_issued(const Timing *timing, uint32_t interval, uint32_t sm) {
    return unit_gain(timing, interval, sm);
}

double timing_channel_bytes(const Timing *timing, uint32_t interval, uint32_t channel) {
    double ticks = unit_gain(timing, interval, timing->plan.gpu->sms + channel);
    return ticks / (double)timing->memory.dram.sector_ticks * SECTOR_BYTES;
}
