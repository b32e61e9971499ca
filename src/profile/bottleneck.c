// A kernel is limited by a unit that is nearly always busy or, failing that, by whatever its warps
// wait for most. Where counts show that the load on that unit is needless, they name the limit.
#include "profile/bottleneck.h"

static const double saturated = 0.6;

static double total(const KernelSummary *kernel, Metric metric) {
    return metric_get(&kernel->total.values, metric);
}

static Bottleneck blame(const KernelSummary *kernel, const char *label, Metric metric) {
    return (Bottleneck){label, kernel->hotspots[metric].where};
}

static Bottleneck plain(const char *label) {
    return (Bottleneck){.label = label};
}

static Bottleneck shared_waste_or(const KernelSummary *kernel, const char *otherwise) {
    if (total(kernel, METRIC_SHARED_BANK_CONFLICTS) > 0.5 * total(kernel, METRIC_SHARED_REQUESTS))
        return blame(kernel, "shared-memory bank conflicts", METRIC_SHARED_BANK_CONFLICTS);
    return plain(otherwise);
}

static Bottleneck global_waste_or(const KernelSummary *kernel, const char *otherwise) {
    double loads = total(kernel, METRIC_GLOBAL_LOAD_SECTORS);
    double stores = total(kernel, METRIC_GLOBAL_STORE_SECTORS);
    double local =
        total(kernel, METRIC_LOCAL_LOAD_SECTORS) + total(kernel, METRIC_LOCAL_STORE_SECTORS);
    if (local > loads + stores)
        return blame(kernel, "local-memory traffic", METRIC_LOCAL_LOAD_SECTORS);
    // However well it is laid out, a request needs a sector, and another if it is not aligned.
    double needless_loads = loads - total(kernel, METRIC_GLOBAL_LOAD_BYTES) / SECTOR_BYTES -
                            total(kernel, METRIC_GLOBAL_LOAD_REQUESTS);
    double needless_stores = stores - total(kernel, METRIC_GLOBAL_STORE_BYTES) / SECTOR_BYTES -
                             total(kernel, METRIC_GLOBAL_STORE_REQUESTS);
    if (MAX(needless_loads, 0) + MAX(needless_stores, 0) <= 0.4 * (loads + stores))
        return plain(otherwise);
    return needless_loads >= needless_stores
               ? blame(kernel, "uncoalesced global loads", METRIC_GLOBAL_LOAD_SECTORS)
               : blame(kernel, "uncoalesced global stores", METRIC_GLOBAL_STORE_SECTORS);
}

static Bottleneck atomic_waste_or(const KernelSummary *kernel, const char *otherwise) {
    if (total(kernel, METRIC_GLOBAL_ATOMIC_CONFLICTS) > total(kernel, METRIC_GLOBAL_ATOMIC_SECTORS))
        return blame(kernel, "atomics on one address", METRIC_GLOBAL_ATOMIC_CONFLICTS);
    return plain(otherwise);
}

static Bottleneck lane_waste_or(const KernelSummary *kernel, const char *otherwise) {
    double lanes = share_of(total(kernel, METRIC_THREAD_INSTRUCTIONS),
                            total(kernel, METRIC_WARP_INSTRUCTIONS));
    if (total(kernel, METRIC_DIVERGENT_BRANCHES) > 0 && lanes < 0.6 * WARP_SIZE)
        return blame(kernel, "divergent branches", METRIC_DIVERGENT_BRANCHES);
    return plain(otherwise);
}

static Bottleneck low_occupancy_or(const KernelSummary *kernel, const char *otherwise) {
    static const char *const labels[] = {
        [LIMITED_BY_WARPS] = "low occupancy",
        [LIMITED_BY_BLOCKS] = "low occupancy: small blocks",
        [LIMITED_BY_REGISTERS] = "low occupancy: registers",
        [LIMITED_BY_SHARED_MEMORY] = "low occupancy: shared memory",
    };
    double possible = total(kernel, METRIC_THEORETICAL_OCCUPANCY);
    if (total(kernel, METRIC_WAVES) * possible < 0.25 && total(kernel, METRIC_WAVES) < 1)
        return plain("too few threads");
    if (possible <= 0.5)
        return plain(labels[kernel->limiter]);
    double offered = possible * MIN(total(kernel, METRIC_WAVES), 1);
    return plain(total(kernel, METRIC_ACHIEVED_OCCUPANCY) < 0.25 * offered
                     ? "short or uneven blocks"
                     : otherwise);
}

static Bottleneck memory_latency_or(const KernelSummary *kernel, const char *otherwise) {
    Bottleneck waste = global_waste_or(kernel, NULL);
    return waste.label ? waste : low_occupancy_or(kernel, otherwise);
}

// Shared and global accesses go through one queue.
static Bottleneck queue_waste_or(const KernelSummary *kernel, const char *otherwise) {
    return total(kernel, METRIC_SHARED_UTILIZATION) > total(kernel, METRIC_L1_UTILIZATION)
               ? shared_waste_or(kernel, "shared-memory bandwidth")
               : global_waste_or(kernel, otherwise);
}

typedef struct {
    Metric metric;
    const char *label;
    Bottleneck (*refine)(const KernelSummary *kernel, const char *otherwise);
} Suspect;

static const Suspect units[] = {
    {METRIC_DRAM_UTILIZATION, "DRAM bandwidth", global_waste_or},
    {METRIC_ATOMIC_UTILIZATION, "global atomics", atomic_waste_or},
    {METRIC_L2_UTILIZATION, "L2 bandwidth", global_waste_or},
    {METRIC_L1_UTILIZATION, "L1 bandwidth", global_waste_or},
    {METRIC_SHARED_UTILIZATION, "shared-memory bandwidth", shared_waste_or},
    {METRIC_LOAD_STORE_UTILIZATION, "L1 or shared-memory bandwidth", NULL},
    {METRIC_HOST_LINK_UTILIZATION, "the link to host memory", NULL},
    {METRIC_TENSOR_UTILIZATION, "tensor cores", NULL},
    {METRIC_FP64_UTILIZATION, "double-precision arithmetic", lane_waste_or},
    {METRIC_FP32_UTILIZATION, "single-precision arithmetic", lane_waste_or},
    {METRIC_FP16_UTILIZATION, "half-precision arithmetic", lane_waste_or},
    {METRIC_SFU_UTILIZATION, "special functions", lane_waste_or},
    {METRIC_INT_UTILIZATION, "integer arithmetic", lane_waste_or},
    {METRIC_ISSUE_UTILIZATION, "instruction issue", lane_waste_or},
};

static const Suspect stalls[] = {
    {METRIC_STALL_GLOBAL_MEMORY, "memory latency", memory_latency_or},
    {METRIC_STALL_MEMORY_QUEUE, "full memory queues", queue_waste_or},
    {METRIC_STALL_SHARED_MEMORY, "shared-memory latency", shared_waste_or},
    {METRIC_STALL_DEPENDENCY, "arithmetic latency", low_occupancy_or},
    {METRIC_STALL_MATH_PIPE, "arithmetic throughput", lane_waste_or},
    {METRIC_STALL_BARRIER, "waiting at barriers", NULL},
    {METRIC_STALL_FENCE, "memory fences", NULL},
    {METRIC_STALL_BRANCH, "branch latency", lane_waste_or},
    {METRIC_STALL_SLEEP, "sleeping or spinning", NULL},
};

static const Suspect *largest(const KernelSummary *kernel, const Suspect *suspects, size_t count) {
    const Suspect *best = suspects;
    for (const Suspect *each = suspects; each < suspects + count; each++)
        if (total(kernel, each->metric) > total(kernel, best->metric))
            best = each;
    return best;
}

static Bottleneck explain(const KernelSummary *kernel, const Suspect *suspect) {
    return suspect->refine ? suspect->refine(kernel, suspect->label) : plain(suspect->label);
}

static Bottleneck from_counts(const KernelSummary *kernel) {
    Bottleneck wastes[] = {shared_waste_or(kernel, NULL), global_waste_or(kernel, NULL),
                           atomic_waste_or(kernel, NULL), lane_waste_or(kernel, NULL)};
    for (size_t i = 0; i < COUNT_OF(wastes); i++)
        if (wastes[i].label)
            return wastes[i];
    return plain(NULL);
}

// A profiler collects only what it was asked for, so nothing follows from a metric that is absent.
static Bottleneck from_measurements(const KernelSummary *kernel) {
    const Suspect *unit = largest(kernel, units, COUNT_OF(units));
    double shared_accesses = total(kernel, METRIC_SHARED_LOAD_INSTRUCTIONS) +
                             total(kernel, METRIC_SHARED_STORE_INSTRUCTIONS);
    if (total(kernel, METRIC_SHARED_UTILIZATION) >= saturated && shared_accesses > 0 &&
        total(kernel, METRIC_SHARED_BANK_CONFLICTS) > 0.5 * shared_accesses)
        return plain("shared-memory bank conflicts");
    return plain(total(kernel, unit->metric) >= saturated ? unit->label : NULL);
}

static bool is_crowded(const KernelSummary *kernel, Metric busiest, Metric mean, double working) {
    return total(kernel, busiest) >= MAX(saturated * working, 2 * total(kernel, mean));
}

Bottleneck bottleneck_of(const KernelSummary *kernel) {
    if (kernel->measured)
        return from_measurements(kernel);
    if (!kernel->total.values.present[METRIC_WARP_CYCLES])
        return from_counts(kernel);
    double working =
        1 - share_of(total(kernel, METRIC_OVERHEAD_CYCLES), total(kernel, METRIC_CYCLES));
    if (working < 0.5)
        return plain("launch overhead");
    const Suspect *unit = largest(kernel, units, COUNT_OF(units));
    if (total(kernel, unit->metric) >= saturated * working)
        return explain(kernel, unit);
    if (is_crowded(kernel, METRIC_BUSIEST_CHANNEL_UTILIZATION, METRIC_DRAM_UTILIZATION, working))
        return plain("a few DRAM channels");
    if (is_crowded(kernel, METRIC_BUSIEST_SLICE_UTILIZATION, METRIC_L2_UTILIZATION, working))
        return plain("a few L2 slices");
    if (total(kernel, METRIC_SM_UTILIZATION) < 0.5 * working)
        return plain(total(kernel, METRIC_WAVES) < 1 ? "too few blocks" : "uneven blocks");
    return explain(kernel, largest(kernel, stalls, COUNT_OF(stalls)));
}
