// Simplifications:
// - Energy does not depend on the data, or on temperature.
// - The cap holds each launch's mean, as if it ran in a loop. Its time at the lower clock is
//   estimated from its utilisations, not simulated again.
#include "power/power.h"

#include <math.h>

#include "base/bits.h"

// In the order of their metrics.
typedef enum {
    PART_CONSTANT,
    PART_STATIC,
    PART_ISSUE,
    PART_ARITHMETIC,
    PART_TENSOR,
    PART_SHARED,
    PART_CACHE,
    PART_DRAM,
    PART_COUNT
} Part;

_Static_assert(METRIC_ENERGY_DRAM_J - METRIC_ENERGY_CONSTANT_J == PART_DRAM,
               "Part follows the order of metrics.def");
_Static_assert(METRIC_L1_UTILIZATION - METRIC_FP32_UTILIZATION == PIPE_GLOBAL - PIPE_FP32,
               "Pipe follows the order of metrics.def");

typedef struct {
    double parts[PART_COUNT], total; // joules
} Energy;

// What a card does in how long, at what clock.
typedef struct {
    Activity work;
    double active_lanes; // as a share of a warp's
    double ns, mhz;
} Stretch;

#define LOWEST_CLOCK 0.05 // of the card's own
#define JOULES_PER_PJ 1e-12

// As a share of the highest.
static double voltage_at(const Gpu *gpu, double mhz) {
    if (mhz >= gpu->top_voltage_mhz)
        return 1;
    if (mhz <= gpu->low_voltage_mhz)
        return gpu->low_voltage;
    double rise = (mhz - gpu->low_voltage_mhz) / (gpu->top_voltage_mhz - gpu->low_voltage_mhz);
    return gpu->low_voltage + (1 - gpu->low_voltage) * rise;
}

static double arithmetic_pj(const Gpu *gpu, const double *cycles) {
    return cycles[PIPE_FP32] * gpu->fp32_lanes * gpu->fp32_pj +
           cycles[PIPE_INT] * gpu->int_lanes * gpu->int_pj +
           cycles[PIPE_FP64] * gpu->fp64_lanes * gpu->fp64_pj +
           cycles[PIPE_FP16] * gpu->fp16_lanes * gpu->fp16_pj +
           cycles[PIPE_SFU] * gpu->sfu_lanes * gpu->sfu_pj;
}

// All but the board and DRAM follow the square of the voltage.
static Energy energy_of(const Gpu *gpu, const Stretch *stretch) {
    const Activity *work = &stretch->work;
    const double *cycles = work->pipe_cycles;
    double voltage = voltage_at(gpu, stretch->mhz), seconds = stretch->ns * 1e-9;
    double core = voltage * voltage * JOULES_PER_PJ;
    double tensor_fmas = (gpu->tensor_fmas + gpu->tensor_fp32_fmas) / 2.0;
    double clock_pj = gpu->sm_idle_pj * gpu->sms * (seconds * stretch->mhz * 1e6) +
                      gpu->sm_busy_pj * work->sm_cycles;
    Energy energy = {
        .parts = {
            [PART_CONSTANT] = gpu->constant_w * seconds,
            [PART_STATIC] =
                voltage * voltage * gpu->sm_leakage_w * gpu->sms * seconds + core * clock_pj,
            [PART_ISSUE] = core * gpu->issue_pj * work->issued,
            [PART_ARITHMETIC] = core * arithmetic_pj(gpu, cycles) * stretch->active_lanes,
            [PART_TENSOR] = core * gpu->tensor_pj * tensor_fmas * cycles[PIPE_TENSOR],
            [PART_SHARED] = core * gpu->shared_pj * cycles[PIPE_SHARED],
            [PART_CACHE] = core * (gpu->l1_pj * cycles[PIPE_GLOBAL] + gpu->l2_pj * work->l2_bytes),
            [PART_DRAM] = JOULES_PER_PJ * gpu->dram_pj * work->dram_bytes,
        }};
    for (Part part = 0; part < PART_COUNT; part++)
        energy.total += energy.parts[part];
    return energy;
}

static double watts_of(const Gpu *gpu, const Stretch *stretch) {
    return energy_of(gpu, stretch).total / (stretch->ns * 1e-9);
}

static double active_lanes(const MetricValues *values) {
    return values->present[METRIC_THREADS_PER_INSTRUCTION]
               ? values->value[METRIC_THREADS_PER_INSTRUCTION] / WARP_SIZE
               : 1;
}

static Stretch whole_launch(const Gpu *gpu, const MetricValues *values) {
    const double *of = values->value;
    double sm_cycles = of[METRIC_CYCLES] * gpu->sms;
    Stretch launch = {
        .work = {.sm_cycles = of[METRIC_SM_UTILIZATION] * sm_cycles,
                 .issued = of[METRIC_ISSUED_INSTRUCTIONS],
                 .l2_bytes =
                     (of[METRIC_L2_READ_SECTORS] + of[METRIC_L2_WRITE_SECTORS]) * SECTOR_BYTES,
                 .dram_bytes = of[METRIC_DRAM_READ_BYTES] + of[METRIC_DRAM_WRITE_BYTES]},
        .active_lanes = active_lanes(values),
        .ns = of[METRIC_TIME_NS],
        .mhz = gpu->clock_mhz};
    for (unsigned pipe = PIPE_FP32; pipe < PIPE_COUNT; pipe++)
        launch.work.pipe_cycles[pipe] = of[METRIC_FP32_UTILIZATION + pipe - PIPE_FP32] * sm_cycles;
    return launch;
}

// DRAM and the host link do not slow down with the clock. The rest of the time does, and no unit on
// the chip can be more than fully used.
static Stretch at_clock(Stretch launch, const MetricValues *values, double mhz) {
    const double *of = values->value;
    double slowdown = launch.mhz / mhz, busiest = 0;
    double outside = MAX(of[METRIC_DRAM_UTILIZATION], of[METRIC_HOST_LINK_UTILIZATION]);
    for (Metric metric = METRIC_ISSUE_UTILIZATION; metric <= METRIC_ATOMIC_UTILIZATION; metric++)
        busiest = MAX(busiest, metric_get(values, metric));
    launch.ns *= MAX(outside + (1 - outside) * slowdown, busiest * slowdown);
    launch.mhz = mhz;
    return launch;
}

// The highest whole number of MHz that stays within the cap.
static Stretch within_cap(const Gpu *gpu, Stretch launch, const MetricValues *values) {
    double fits = launch.mhz * LOWEST_CLOCK, too_high = launch.mhz;
    while (too_high - fits > 1) {
        double mhz = rint((fits + too_high) / 2);
        Stretch slower = at_clock(launch, values, mhz);
        *(watts_of(gpu, &slower) <= gpu->power_cap_w ? &fits : &too_high) = mhz;
    }
    return at_clock(launch, values, fits);
}

static void report_slowdown(const Stretch *slower, MetricValues *values) {
    double *of = values->value;
    double cycles = rint(slower->ns * slower->mhz / 1000), longer = slower->ns / of[METRIC_TIME_NS];
    for (Metric metric = METRIC_ISSUE_UTILIZATION; metric <= METRIC_ATOMIC_UTILIZATION; metric++)
        of[metric] = MIN(of[metric] * of[METRIC_CYCLES] / cycles, 1);
    of[METRIC_BUSIEST_SLICE_UTILIZATION] =
        MIN(of[METRIC_BUSIEST_SLICE_UTILIZATION] * of[METRIC_CYCLES] / cycles, 1);
    of[METRIC_DRAM_UTILIZATION] /= longer;
    of[METRIC_BUSIEST_CHANNEL_UTILIZATION] /= longer;
    of[METRIC_HOST_LINK_UTILIZATION] /= longer;
    of[METRIC_TIME_UNCERTAINTY_NS] *= longer;
    of[METRIC_CYCLES] = cycles;
    of[METRIC_TIME_NS] = slower->ns;
}

void power_report(const Gpu *gpu, MetricValues *values) {
    metric_put(values, METRIC_CLOCK_MHZ, gpu->clock_mhz);
    if (!gpu->constant_w || values->value[METRIC_TIME_NS] <= 0)
        return;
    Stretch launch = whole_launch(gpu, values);
    if (gpu->power_cap_w && watts_of(gpu, &launch) > gpu->power_cap_w) {
        launch = within_cap(gpu, launch, values);
        report_slowdown(&launch, values);
    }
    Energy energy = energy_of(gpu, &launch);
    metric_put(values, METRIC_CLOCK_MHZ, launch.mhz);
    metric_put(values, METRIC_POWER_W, energy.total / (launch.ns * 1e-9));
    metric_put(values, METRIC_ENERGY_J, energy.total);
    for (Part part = 0; part < PART_COUNT; part++)
        metric_put(values, METRIC_ENERGY_CONSTANT_J + part, energy.parts[part]);
}

double power_during(const Gpu *gpu, const MetricValues *launch, const Activity *part, double ns) {
    Stretch stretch = {*part, active_lanes(launch), ns, launch->value[METRIC_CLOCK_MHZ]};
    return launch->present[METRIC_POWER_W] ? watts_of(gpu, &stretch) : 0;
}
