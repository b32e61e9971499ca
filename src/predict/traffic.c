#include "predict/traffic.h"

#include <math.h>

// The share of the reused bytes that an L2 of this size has lost. Their distances are taken to be
// spread evenly between the three that are known, and a little beyond.
static double share_lost(const double *of, double capacity) {
    const double distances[] = {0.85 * of[METRIC_REUSE_NEAR_BYTES],
                                0.95 * of[METRIC_REUSE_NEAR_BYTES], of[METRIC_REUSE_MEDIAN_BYTES],
                                1.05 * of[METRIC_REUSE_FAR_BYTES],
                                1.15 * of[METRIC_REUSE_FAR_BYTES]};
    static const double beyond[] = {1, 0.9, 0.5, 0.1, 0};
    if (capacity <= distances[0])
        return 1;
    for (unsigned i = 1; i < sizeof beyond / sizeof *beyond; i++)
        if (capacity < distances[i])
            return beyond[i - 1] + (beyond[i] - beyond[i - 1]) * (capacity - distances[i - 1]) /
                                       (distances[i] - distances[i - 1]);
    return 0;
}

// The lines that are read: at least those not written, those that come from afar, and one block's.
static double read_footprint(const double *of, const Placement *placement) {
    double all = of[METRIC_FOOTPRINT_BYTES];
    double distant = fmin(of[METRIC_FRESH_READ_BYTES] + of[METRIC_REUSED_READ_BYTES], all);
    double one_block = fmax(of[METRIC_BLOCK_READ_BYTES] / placement->blocks, LINE_BYTES);
    return fmax(fmax(all - of[METRIC_DIRTIED_BYTES], distant), one_block);
}

// A block fetches each sector once, unless an earlier block left it in L1, or L1 overflows.
static double l1_misses(const double *of, const Placement *placement, Traffic *traffic) {
    double footprint = read_footprint(of, placement);
    double by_blocks = fmin(of[METRIC_BLOCK_READ_BYTES], traffic->loaded);
    double held = fmin(by_blocks / placement->blocks * placement->resident, footprint);
    double found = fmin(placement->l1_bytes / footprint, 1);
    double by_sms = fmin(by_blocks, placement->sms * fmin(footprint, placement->l1_bytes));
    double once = by_sms + (by_blocks - by_sms) * (1 - found);
    traffic->l1_pressure = held / placement->l1_bytes;
    // Most reuse inside a block comes soon, unless its accesses are scattered.
    double sectors = part_of(of[METRIC_GLOBAL_LOAD_SECTORS], of[METRIC_GLOBAL_LOAD_REQUESTS]);
    double lost = fmax(1 - 1 / fmax(traffic->l1_pressure, 1), 0) * fmin(sectors / WARP_SIZE, 1) / 2;
    return once + (traffic->loaded - by_blocks) * lost;
}

// A split L2 keeps a copy of a line in each other part whose SMs use it. A line that one block
// alone uses has one in most cases, and one that many do has all.
static double l2_capacity(const Gpu *gpu, const double *of) {
    double parts = gpu->l2_partitions;
    double users = fmax(
        part_of(of[METRIC_BLOCK_READ_BYTES] + of[METRIC_DIRTIED_BYTES], of[METRIC_FOOTPRINT_BYTES]),
        1);
    return gpu->l2_kib * 1024.0 / (1 + (parts - 1) * (1 - pow(1 - 1 / parts, users)));
}

static void dram_traffic(const Gpu *gpu, const double *of, Traffic *traffic) {
    double capacity = l2_capacity(gpu, of), lost = share_lost(of, capacity);
    double earlier = fmin(of[METRIC_EARLIER_BYTES], capacity),
           footprint = of[METRIC_FOOTPRINT_BYTES];
    double asked = traffic->loaded + of[METRIC_GLOBAL_ATOMIC_SECTORS] * SECTOR_BYTES;
    double read = fmin(of[METRIC_FRESH_READ_BYTES] + lost * of[METRIC_REUSED_READ_BYTES], asked);
    double written = of[METRIC_FRESH_WRITE_BYTES] + lost * of[METRIC_REUSED_WRITE_BYTES];
    double distant = of[METRIC_FRESH_READ_BYTES] + of[METRIC_REUSED_READ_BYTES] +
                     of[METRIC_FRESH_WRITE_BYTES] + of[METRIC_REUSED_WRITE_BYTES];
    traffic->density =
        distant ? fmin(fmax(part_of(distant, footprint), 1.0 * SECTOR_BYTES / LINE_BYTES), 1) : 1;
    traffic->l2_read = fmax(traffic->l2_read, read);
    double line_bytes = traffic->density * LINE_BYTES;
    traffic->dram_read = read * fmax(gpu->l2_fetch_bytes / line_bytes, 1);
    // Lines leave once L2 is full, and are taken to be as often dirty as this launch's. Others are
    // cleaned when too many are dirty.
    double dirty = part_of(of[METRIC_DIRTIED_BYTES], footprint);
    double evicted = earlier + (read + written) / traffic->density - capacity;
    double surplus =
        earlier * fmin(dirty, gpu->l2_dirty_share) + written - gpu->l2_dirty_share * capacity;
    traffic->dram_written = fmax(fmax(evicted * dirty, surplus), 0);
    traffic->dram_held =
        (read + traffic->dram_written) * fmax(gpu->dram_burst_bytes / line_bytes, 1);
    // With ECC, a sector that stores left partly written is read before it is written back.
    double stored = of[METRIC_GLOBAL_STORE_BYTES];
    if (gpu->dram_merge_ns && stored && stored < of[METRIC_DIRTIED_BYTES] / 2) {
        double merge_bytes = gpu->dram_merge_ns * gpu->dram_gbps / gpu->dram_channels;
        traffic->dram_read += traffic->dram_written;
        traffic->dram_held += traffic->dram_written / line_bytes * merge_bytes;
    }
}

Traffic traffic_of(const Gpu *gpu, const MetricValues *survey, const Placement *placement) {
    const double *of = survey->value;
    double atomics = of[METRIC_GLOBAL_ATOMIC_SECTORS] * SECTOR_BYTES;
    Traffic traffic = {.loaded = of[METRIC_GLOBAL_LOAD_SECTORS] * SECTOR_BYTES};
    traffic.l2_read = l1_misses(of, placement, &traffic) + atomics;
    traffic.l2_written =
        (of[METRIC_GLOBAL_STORE_SECTORS] + of[METRIC_LOCAL_STORE_SECTORS]) * SECTOR_BYTES + atomics;

    dram_traffic(gpu, of, &traffic);
    return traffic;
}
