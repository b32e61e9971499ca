#include "predict/estimate.h"

#include <math.h>

#include "base/bits.h"
#include "gpu/occupancy.h"
#include "power/power.h"
#include "predict/traffic.h"

const char *const quantity_names[QUANTITY_COUNT] = {
#define QUANTITY(id, name) name,
#include "predict/quantities.def"
};

enum { TIME_PARTS = QUANTITY_TIME_DISPATCH - QUANTITY_TIME_OVERHEAD + 1 };
enum { ARITHMETIC_PIPES = METRIC_TENSOR_UTILIZATION - METRIC_FP32_UTILIZATION + 1 };

// Times are in cycles until the end.
typedef struct {
    const Gpu *gpu;
    const double *of; // the launch's metrics
    Placement placement;
    Traffic traffic;
    double issue, pipes[ARITHMETIC_PIPES], shared, l1; // of one SM, if it did all the work
    double busiest;                                    // the busiest SM's share of that
    double waiting, barriers, longest_block;           // on the path through the launch
    double *out;
} Estimate;

static bool place_blocks(const Gpu *gpu, const Sample *launch, Placement *placement) {
    const double *of = launch->metrics.value;
    BlockDemand demand = {
        .threads = (uint32_t)MIN(dim3_volume(launch->block), UINT32_MAX),
        .registers_per_thread = (uint32_t)fmin(fmax(of[METRIC_REGISTERS_PER_THREAD], 0), INT32_MAX),
        .shared_bytes = (uint32_t)fmin(fmax(of[METRIC_SHARED_BYTES_PER_BLOCK], 0), INT32_MAX)};
    Occupancy occupancy = gpu_occupancy(gpu, demand);
    double blocks = (double)dim3_volume(launch->grid), per_sm = ceil(blocks / gpu->sms);
    if (!occupancy.blocks_per_sm || !blocks)
        return false;
    uint64_t shared = (uint64_t)occupancy.blocks_per_sm * occupancy.shared_bytes_per_block;
    double taken = (double)gpu_carve_out(gpu, shared) + gpu->l1_reserved_kib * 1024.0;
    *placement = (Placement){.blocks = blocks,
                             .warps_per_block = occupancy.warps_per_block,
                             .sms = fmin(blocks, gpu->sms),
                             .per_sm = per_sm,
                             .resident = fmin(per_sm, occupancy.blocks_per_sm),
                             .waves = ceil(per_sm / occupancy.blocks_per_sm),
                             .l1_bytes = fmax(gpu->l1_kib * 1024.0 - taken, 4096)};
    return true;
}

static void time_sms(Estimate *estimate) {
    const Gpu *gpu = estimate->gpu;
    const double *of = estimate->of;
    const Placement *placement = &estimate->placement;
    const double lanes[] = {gpu->fp32_lanes, gpu->int_lanes, gpu->fp64_lanes, gpu->fp16_lanes,
                            gpu->sfu_lanes};
    for (unsigned pipe = 0; pipe < COUNT_OF(lanes); pipe++)
        estimate->pipes[pipe] = of[METRIC_WORK_FP32 + pipe] * WARP_SIZE / lanes[pipe];
    estimate->pipes[ARITHMETIC_PIPES - 1] = of[METRIC_WORK_TENSOR] / gpu->tensor_fmas +
                                            of[METRIC_WORK_TENSOR_FP32] / gpu->tensor_fp32_fmas;
    estimate->issue = of[METRIC_WORK_ISSUES] / gpu->schedulers_per_sm;
    estimate->shared = of[METRIC_WORK_SHARED];
    estimate->l1 = of[METRIC_WORK_L1] * LINE_BYTES / gpu->l1_bytes_per_clock;
    estimate->busiest = fmax(placement->per_sm, of[METRIC_PATH_IMBALANCE]) / placement->blocks;

    double arithmetic = estimate->issue, warps = placement->resident * placement->warps_per_block;
    for (unsigned pipe = 0; pipe < ARITHMETIC_PIPES; pipe++)
        arithmetic = fmax(arithmetic, estimate->pipes[pipe]);
    double unevenness = ceil(warps / gpu->schedulers_per_sm) * gpu->schedulers_per_sm / warps;
    double addresses = of[METRIC_WORK_LOAD_STORE] * WARP_SIZE / gpu->lsu_lanes;
    estimate->out[QUANTITY_TIME_ARITHMETIC] = arithmetic * unevenness * estimate->busiest;
    estimate->out[QUANTITY_TIME_LOAD_STORE] =
        fmax(estimate->shared + estimate->l1, addresses) * estimate->busiest;
}

static void time_memory(Estimate *estimate) {
    const Gpu *gpu = estimate->gpu;
    const double *of = estimate->of;
    const Traffic *traffic = &estimate->traffic;
    double ghz = gpu->clock_mhz / 1000, *out = estimate->out;
    double link = fmax(traffic->l2_read, traffic->l2_written) / gpu->link_bytes_per_clock;
    double inlet = gpu->l2_inlet_bytes_per_clock;
    double slices =
        (traffic->l2_read + (inlet ? 0 : traffic->l2_written)) / gpu->l2_slice_bytes_per_clock;
    slices = fmax(
        slices, part_of(traffic->l2_written + traffic->l2_read * SECTOR_BYTES / LINE_BYTES, inlet));
    out[QUANTITY_TIME_L2] = fmax(link * estimate->busiest, slices / gpu->l2_slices);
    out[QUANTITY_TIME_DRAM] = traffic->dram_held * ghz / (gpu->dram_gbps * gpu->dram_efficiency);
    out[QUANTITY_TIME_ATOMIC] = gpu->atomic_cycles * fmax(of[METRIC_WORK_ATOMIC] / gpu->l2_slices,
                                                          of[METRIC_WORK_ATOMIC_SERIAL]);
    out[QUANTITY_TIME_HOST] = of[METRIC_HOST_BYTES] * ghz / gpu->host_link_gbps;
}

// A trip lasts as long as the slowest of the loads that make it together.
static double trip_cycles(const Estimate *estimate) {
    const Gpu *gpu = estimate->gpu;
    const double *of = estimate->of;
    const Traffic *traffic = &estimate->traffic;
    double local = of[METRIC_LOCAL_LOAD_SECTORS] * SECTOR_BYTES;
    double requests =
        of[METRIC_GLOBAL_LOAD_REQUESTS] + of[METRIC_GLOBAL_ATOMIC_REQUESTS] + local / LINE_BYTES;
    double trips = of[METRIC_PATH_TRIPS] * estimate->placement.warps_per_block;
    double together = fmax(part_of(requests, trips), 1);
    double asked = traffic->loaded + local + of[METRIC_GLOBAL_ATOMIC_SECTORS] * SECTOR_BYTES;
    const double bytes[] = {traffic->l2_read, traffic->dram_read, of[METRIC_HOST_BYTES]};
    const double added[] = {gpu->l2_latency - gpu->l1_latency, gpu->dram_latency - gpu->l2_latency,
                            gpu->host_latency_ns * gpu->clock_mhz / 1000};
    double cycles = gpu->l1_latency;
    for (unsigned level = 0; level < COUNT_OF(bytes); level++)
        cycles += added[level] * (1 - pow(1 - fmin(part_of(bytes[level], asked), 1), together));
    return cycles;
}

static void time_path(Estimate *estimate) {
    const Gpu *gpu = estimate->gpu;
    const double *of = estimate->of;
    const Placement *placement = &estimate->placement;
    double in_turn = fmax(placement->waves, of[METRIC_PATH_IMBALANCE]) / placement->blocks;
    double arrivals = of[METRIC_BARRIERS] / placement->warps_per_block;
    estimate->waiting = in_turn * of[METRIC_PATH_TRIPS] * trip_cycles(estimate);
    estimate->barriers = in_turn * (arrivals * gpu->barrier_latency +
                                    of[METRIC_BARRIERS] * gpu->barrier_arrival_cycles);
    double running = in_turn * of[METRIC_PATH_CYCLES] + estimate->waiting + estimate->barriers;
    estimate->longest_block = running / in_turn * of[METRIC_PATH_IMBALANCE] / placement->blocks;
    double starting = (placement->waves - 1) * gpu->block_launch_cycles +
                      placement->waves * placement->warps_per_block * gpu->warp_launch_cycles;
    double last_write = estimate->traffic.l2_written ? gpu->l2_latency : 0;
    estimate->out[QUANTITY_TIME_LATENCY] = running + starting + last_write;
    estimate->out[QUANTITY_TIME_DISPATCH] = placement->blocks * gpu->block_dispatch_cycles;
    estimate->out[QUANTITY_TIME_OVERHEAD] = gpu->kernel_overhead_ns * gpu->clock_mhz / 1000;
}

static double whole_cycles(const double *out) {
    double sum = 0;
    for (unsigned part = 1; part < TIME_PARTS; part++)
        sum += pow(out[QUANTITY_TIME_OVERHEAD + part], OVERLAP_NORM);
    return fmax(out[QUANTITY_TIME_OVERHEAD] + pow(sum, 1.0 / OVERLAP_NORM), 1);
}

static double lanes_of(const double *of) {
    return part_of(of[METRIC_THREAD_INSTRUCTIONS], of[METRIC_WARP_INSTRUCTIONS]);
}

// Hands the power model what timing would have. Gives the microseconds of a cycle, which are more
// where the power cap slows the card.
static double find_power(const Estimate *estimate, double cycles) {
    const Gpu *gpu = estimate->gpu;
    const Traffic *traffic = &estimate->traffic;
    double sm_cycles = cycles * gpu->sms, *out = estimate->out;
    MetricValues values = {0};
    double *of = values.value;
    of[METRIC_CYCLES] = cycles;
    of[METRIC_TIME_NS] = cycles * 1000 / gpu->clock_mhz;
    of[METRIC_ISSUED_INSTRUCTIONS] = estimate->of[METRIC_WORK_ISSUES];
    of[METRIC_L2_READ_SECTORS] = traffic->l2_read / SECTOR_BYTES;
    of[METRIC_L2_WRITE_SECTORS] = traffic->l2_written / SECTOR_BYTES;
    of[METRIC_DRAM_READ_BYTES] = traffic->dram_read;
    of[METRIC_DRAM_WRITE_BYTES] = traffic->dram_written;
    of[METRIC_SM_UTILIZATION] =
        (1 - out[QUANTITY_TIME_OVERHEAD] / cycles) / estimate->busiest / gpu->sms;
    of[METRIC_DRAM_UTILIZATION] = out[QUANTITY_TIME_DRAM] / cycles;
    of[METRIC_HOST_LINK_UTILIZATION] = out[QUANTITY_TIME_HOST] / cycles;
    metric_put(&values, METRIC_THREADS_PER_INSTRUCTION, lanes_of(estimate->of));
    metric_put(&values, METRIC_ISSUE_UTILIZATION, estimate->issue / sm_cycles);
    metric_put(&values, METRIC_SHARED_UTILIZATION, estimate->shared / sm_cycles);
    metric_put(&values, METRIC_L1_UTILIZATION, estimate->l1 / sm_cycles);
    for (unsigned pipe = 0; pipe < ARITHMETIC_PIPES; pipe++)
        metric_put(&values, METRIC_FP32_UTILIZATION + pipe, estimate->pipes[pipe] / sm_cycles);
    power_report(gpu, &values);

    double seconds = of[METRIC_TIME_NS] * 1e-9;
    out[QUANTITY_POWER_IDLE] =
        (of[METRIC_ENERGY_CONSTANT_J] + of[METRIC_ENERGY_STATIC_J]) / seconds;
    out[QUANTITY_POWER_MEMORY] = (of[METRIC_ENERGY_CACHE_J] + of[METRIC_ENERGY_DRAM_J]) / seconds;
    out[QUANTITY_POWER_SMS] = 0;
    for (Metric part = METRIC_ENERGY_ISSUE_J; part <= METRIC_ENERGY_SHARED_J; part++)
        out[QUANTITY_POWER_SMS] += of[part] / seconds;
    out[QUANTITY_CLOCK_KEPT] = of[METRIC_CLOCK_MHZ] / gpu->clock_mhz;
    return of[METRIC_TIME_NS] / 1000 / cycles;
}

static void describe_shares(const Estimate *estimate, double cycles) {
    double *out = estimate->out, scale = estimate->busiest / cycles;
    const double *pipes = estimate->pipes;
    for (unsigned part = 0; part < TIME_PARTS; part++)
        out[QUANTITY_SHARE_OVERHEAD + part] = out[QUANTITY_TIME_OVERHEAD + part] / cycles;
    out[QUANTITY_SHARE_ISSUE] = estimate->issue * scale;
    out[QUANTITY_SHARE_FP64] = pipes[METRIC_WORK_FP64 - METRIC_WORK_FP32] * scale;
    out[QUANTITY_SHARE_SFU] = pipes[METRIC_WORK_SFU - METRIC_WORK_FP32] * scale;
    out[QUANTITY_SHARE_TENSOR] = pipes[ARITHMETIC_PIPES - 1] * scale;
    out[QUANTITY_SHARE_SHARED] = estimate->shared * scale;
    out[QUANTITY_SHARE_WAITING] = estimate->waiting / cycles;
    out[QUANTITY_SHARE_BARRIER] = estimate->barriers / cycles;
    out[QUANTITY_LONGEST_BLOCK_SHARE] = estimate->longest_block / cycles;
}

static double efficiency_of(double bytes, double sectors) {
    return sectors ? fmin(bytes / (sectors * SECTOR_BYTES), 1) : 1;
}

static void describe_ratios(const Estimate *estimate) {
    const Gpu *gpu = estimate->gpu;
    const double *of = estimate->of;
    const Placement *placement = &estimate->placement;
    const Traffic *traffic = &estimate->traffic;
    double *out = estimate->out, footprint = of[METRIC_FOOTPRINT_BYTES];
    double conflicts = of[METRIC_SHARED_BANK_CONFLICTS];
    out[QUANTITY_OCCUPANCY] =
        placement->resident * placement->warps_per_block / gpu->max_warps_per_sm;
    out[QUANTITY_SMS_USED] = placement->sms / gpu->sms;
    out[QUANTITY_WAVE_SHARE] = fmin(placement->resident * gpu->sms / placement->blocks, 1);
    out[QUANTITY_BALANCE] = 1 / fmax(of[METRIC_PATH_IMBALANCE], 1);
    out[QUANTITY_ACTIVE_LANES] = lanes_of(of) / WARP_SIZE;
    out[QUANTITY_BANK_CONFLICTS] = part_of(conflicts, conflicts + of[METRIC_SHARED_REQUESTS]);
    out[QUANTITY_LOAD_EFFICIENCY] =
        efficiency_of(of[METRIC_GLOBAL_LOAD_BYTES], of[METRIC_GLOBAL_LOAD_SECTORS]);
    out[QUANTITY_STORE_EFFICIENCY] =
        efficiency_of(of[METRIC_GLOBAL_STORE_BYTES], of[METRIC_GLOBAL_STORE_SECTORS]);
    out[QUANTITY_L1_MISSES] = fmin(part_of(traffic->l2_read, traffic->loaded), 1);
    out[QUANTITY_L1_PRESSURE] = traffic->l1_pressure / (1 + traffic->l1_pressure);
    out[QUANTITY_DENSITY] = traffic->density;
    out[QUANTITY_L2_MISSES] = fmin(part_of(traffic->dram_read, traffic->l2_read), 1);
    out[QUANTITY_L2_PRESSURE] = footprint / (footprint + gpu->l2_kib * 1024.0);
    out[QUANTITY_L2_WRITES] = part_of(traffic->l2_written, traffic->l2_read + traffic->l2_written);
    out[QUANTITY_DRAM_WRITES] =
        part_of(traffic->dram_written, traffic->dram_read + traffic->dram_written);
}

bool estimate_launch(const Gpu *gpu, const Sample *launch, double quantities[QUANTITY_COUNT]) {
    MetricValues survey = launch->metrics;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        survey.value[metric] = metric_get(&survey, metric);
    Estimate estimate = {.gpu = gpu, .of = survey.value, .out = quantities};
    if (!place_blocks(gpu, launch, &estimate.placement))
        return false;
    estimate.traffic = traffic_of(gpu, &survey, &estimate.placement);
    time_sms(&estimate);
    time_memory(&estimate);
    time_path(&estimate);
    double cycles = whole_cycles(quantities), microseconds = find_power(&estimate, cycles);
    describe_shares(&estimate, cycles);
    describe_ratios(&estimate);
    for (unsigned part = 0; part < TIME_PARTS; part++)
        quantities[QUANTITY_TIME_OVERHEAD + part] *= microseconds;
    return true;
}
