// Findings about how a kernel reaches memory.
#include <math.h>

#include "findings/case.h"
#include "findings/listing.h"

static double local_sectors(const DetailValues *line) {
    return line->of[DETAIL_LOCAL_LOAD_SECTORS] + line->of[DETAIL_LOCAL_STORE_SECTORS];
}

static double global_sectors(const DetailValues *line) {
    return line->of[DETAIL_GLOBAL_LOAD_SECTORS] + line->of[DETAIL_GLOBAL_STORE_SECTORS] +
           line->of[DETAIL_GLOBAL_ATOMIC_SECTORS];
}

static double counted_passes(const Case *it) {
    return it->sums.of[DETAIL_SHARED_REQUESTS] + it->sums.of[DETAIL_SHARED_BANK_CONFLICTS];
}

// Of the load-store unit's work, the part that is on shared memory.
static double shared_part(const Case *it) {
    double shared = case_total(it, METRIC_SHARED_UTILIZATION);
    if (case_has(it, METRIC_L1_UTILIZATION))
        return share_of(shared, shared + case_total(it, METRIC_L1_UTILIZATION));
    double passes = counted_passes(it);
    return share_of(passes, passes + (global_sectors(&it->sums) + local_sectors(&it->sums)) / 4);
}

// Of `traffic` sectors at some level, those that cannot have been useful, up to all that were
// waste.
static double needless_part(double traffic, double useful, double wasted) {
    return share_of(fmin(fmax(traffic - useful, 0), wasted), traffic);
}

// For sectors that need not have been touched. Caches may have kept them from the lower levels.
static Relief without_sectors(const Case *it, double loaded, double stored) {
    const double *sums = it->sums.of;
    double wasted = loaded + stored, all = global_sectors(&it->sums) + local_sectors(&it->sums);
    double all_loaded = sums[DETAIL_GLOBAL_LOAD_SECTORS] + sums[DETAIL_LOCAL_LOAD_SECTORS];
    double read = case_total(it, METRIC_L2_READ_SECTORS);
    double written = case_total(it, METRIC_L2_WRITE_SECTORS);
    double dram =
        (case_total(it, METRIC_DRAM_READ_BYTES) + case_total(it, METRIC_DRAM_WRITE_BYTES)) /
        SECTOR_BYTES;
    Relief relief = {.work = wasted};
    relief.load[UNIT_LOAD_STORE] = share_of(wasted, all) * (1 - shared_part(it));
    relief.load[UNIT_L2] = relief.load[UNIT_SLICE] = relief.load[UNIT_HOST_LINK] =
        share_of(needless_part(read, all_loaded - loaded, loaded) * read + MIN(stored, written),
                 read + written);
    // DRAM may fetch a lone sector's neighbour with it.
    relief.load[UNIT_DRAM] = relief.load[UNIT_CHANNEL] =
        needless_part(dram, all - wasted, wasted * fmax(share_of(dram, all), 1));
    relief.waits = case_stalled(it, METRIC_STALL_MEMORY_QUEUE) * relief.load[UNIT_LOAD_STORE];
    return relief;
}

// A request that is only misaligned wastes a sector for each row that it spans.
static double clear_waste(double wasted, double sectors, double requests) {
    return wasted >= 0.45 * sectors && wasted > 2 * requests ? wasted : 0;
}

static double wasted_loads(const DetailValues *line) {
    return clear_waste(line->of[DETAIL_WASTED_LOAD_SECTORS], line->of[DETAIL_GLOBAL_LOAD_SECTORS],
                       line->of[DETAIL_GLOBAL_LOAD_REQUESTS]);
}

static double wasted_stores(const DetailValues *line) {
    return clear_waste(line->of[DETAIL_WASTED_STORE_SECTORS], line->of[DETAIL_GLOBAL_STORE_SECTORS],
                       line->of[DETAIL_GLOBAL_STORE_REQUESTS]);
}

static double wasted_sectors(const DetailValues *line) {
    return wasted_loads(line) + wasted_stores(line);
}

void find_uncoalesced(const Case *it) {
    double loaded = 0, stored = 0;
    for (uint32_t i = 0; i < it->line_count; i++) {
        loaded += wasted_loads(&it->lines[i]->values);
        stored += wasted_stores(&it->lines[i]->values);
    }
    Offenders offenders =
        case_offenders(it, wasted_sectors,
                       loaded >= stored ? METRIC_GLOBAL_LOAD_SECTORS : METRIC_GLOBAL_STORE_SECTORS);
    if (!offenders.worst)
        return;
    const DetailValues *worst = &offenders.worst->values;
    bool loads = wasted_loads(worst) >= wasted_stores(worst);
    double requests = worst->of[loads ? DETAIL_GLOBAL_LOAD_REQUESTS : DETAIL_GLOBAL_STORE_REQUESTS];
    double sectors = worst->of[loads ? DETAIL_GLOBAL_LOAD_SECTORS : DETAIL_GLOBAL_STORE_SECTORS];
    double wasted = loads ? wasted_loads(worst) : wasted_stores(worst);
    Relief relief = without_sectors(it, loaded, stored);
    case_report(
        it, FINDING_UNCOALESCED, case_gain(it, &relief), &offenders,
        findings_say(
            it->findings, "A warp's %s touches %.0f sectors of 32 bytes, where %s%.0f would do.",
            loads ? "load" : "store", share_of(sectors, requests),
            offenders.worst->where.file ? "" : "at most ", share_of(sectors - wasted, requests)),
        "Give neighbouring threads neighbouring addresses: put threadIdx.x in the innermost "
        "index, use a structure of arrays, or go through a tile in shared memory.");
}

// For passes over the banks that need not have been made, out of `all`.
static Relief without_passes(const Case *it, double passes, double all) {
    Relief relief = {.work = passes};
    relief.load[UNIT_LOAD_STORE] = share_of(passes, all) * shared_part(it);
    relief.waits = case_stalled(it, METRIC_STALL_MEMORY_QUEUE) * relief.load[UNIT_LOAD_STORE];
    return relief;
}

// A wide access takes several passes at best, and an atomic's are slow. The unit's time shows both.
static double timed_passes(const Case *it) {
    enum { PASS_BYTES = SHARED_BANKS * 4 };
    double cycles = case_total(it, METRIC_SHARED_UTILIZATION) * case_total(it, METRIC_CYCLES);
    return it->gpu ? cycles * it->gpu->sms * it->gpu->shared_bytes_per_clock / PASS_BYTES : 0;
}

static double bank_conflicts(const DetailValues *line) {
    double conflicts =
        line->of[DETAIL_SHARED_BANK_CONFLICTS] - line->of[DETAIL_SHARED_ATOMIC_CONFLICTS];
    double requests = line->of[DETAIL_SHARED_REQUESTS];
    return requests > 0 && conflicts >= 0.3 * requests ? conflicts : 0;
}

void find_bank_conflicts(const Case *it) {
    Offenders offenders = case_offenders(it, bank_conflicts, METRIC_SHARED_BANK_CONFLICTS);
    if (!offenders.worst)
        return;
    const DetailValues *worst = &offenders.worst->values;
    Relief relief =
        without_passes(it, offenders.amount, fmax(counted_passes(it), timed_passes(it)));
    case_report(it, FINDING_BANK_CONFLICTS, case_gain(it, &relief), &offenders,
                findings_say(it->findings,
                             "Threads of a warp want different words of one bank, so an access "
                             "takes %.3g extra passes on average.",
                             bank_conflicts(worst) / worst->of[DETAIL_SHARED_REQUESTS]),
                "Pad each row by one element, as in tile[32][33], or swizzle the column with the "
                "row, so that neighbouring threads use different banks.");
}

static double spill_sectors(const DetailValues *line) {
    return line->of[DETAIL_SPILL_SECTORS];
}

static double array_sectors(const DetailValues *line) {
    double sectors = local_sectors(line) - spill_sectors(line);
    return sectors > 1e-6 * local_sectors(line) ? sectors : 0;
}

// Of the time that warps were resident, the part that went to instructions on local memory.
static double share_of_local_opcodes(const KernelDetail *detail) {
    double share = 0;
    for (uint32_t i = 0; detail->is_timed && i < detail->opcodes.count; i++)
        if (strstr(detail->opcodes.items[i].name, ".local"))
            share += listing_share(detail, &detail->opcodes.items[i].values);
    return share;
}

// The accesses themselves would go too, and the waits for them.
static double gain_without_local(const Case *it, double sectors, double waits) {
    double loaded =
        sectors * share_of(it->sums.of[DETAIL_LOCAL_LOAD_SECTORS], local_sectors(&it->sums));
    Relief relief = without_sectors(it, loaded, sectors - loaded);
    relief.load[UNIT_ISSUE] = relief.load[UNIT_INT] =
        share_of(sectors / 4, case_total(it, METRIC_ISSUED_INSTRUCTIONS));
    relief.waits = MAX(relief.waits, waits);
    return case_gain(it, &relief);
}

// The math library has no lines, so the array in which it reduces a huge angle shows on its caller.
static bool calls_trigonometry(const char *text) {
    static const char *const calls[] = {"sin(", "sinf(", "cos(", "cosf(", "tan(", "tanf("};
    for (size_t i = 0; text && i < COUNT_OF(calls); i++)
        if (strstr(text, calls[i]))
            return true;
    return false;
}

static const char *local_array_cure(const Case *it, SourceLine where) {
    static const char cure[] = "Index it only with constants, by unrolling the loops around it, or "
                               "move it to shared memory.";
    if (!calls_trigonometry(listing_text(&it->kernel->detail, where)))
        return cure;
    return findings_say(it->findings,
                        "sinf, cosf and tanf have such an array for angles beyond about 1e5: keep "
                        "angles small, or call sinpif and cospif. If the array is yours: %s",
                        cure);
}

void find_local_traffic(const Case *it) {
    Offenders spills = case_offenders(it, spill_sectors, METRIC_LOCAL_LOAD_SECTORS);
    Offenders arrays = case_offenders(it, array_sectors, METRIC_LOCAL_LOAD_SECTORS);
    double traffic = global_sectors(&it->sums) + local_sectors(&it->sums);
    if (spills.worst)
        case_report(it, FINDING_SPILLS, gain_without_local(it, spills.amount, 0), &spills,
                    findings_say(
                        it->findings,
                        "The values in use do not fit in %.0f registers, so each thread keeps %.0f "
                        "bytes of them in memory, which makes %.0f%% of the traffic to L1.",
                        case_total(it, METRIC_REGISTERS_PER_THREAD),
                        case_total(it, METRIC_SPILL_BYTES_PER_THREAD),
                        100 * spills.amount / traffic),
                    "Allow more registers, through __launch_bounds__ or -maxrregcount, or keep "
                    "fewer values "
                    "alive: unroll less, or give each thread a smaller tile.");
    if (!arrays.worst)
        return;
    bool is_sure = arrays.worst->where.file;
    case_report(
        it, is_sure ? FINDING_LOCAL_ARRAY : FINDING_SPILLS,
        gain_without_local(it, arrays.amount, share_of_local_opcodes(&it->kernel->detail)), &arrays,
        findings_say(it->findings, "%s %.0f%% of the traffic to L1.",
                     is_sure ? "A thread's own array is in memory and not in registers, which makes"
                             : "Spilled registers, or threads' own arrays, make",
                     100 * arrays.amount / traffic),
        is_sure ? local_array_cure(it, arrays.worst->where)
                : "Allow more registers, through __launch_bounds__ or -maxrregcount, and index a "
                  "thread's own arrays only with constants.");
}

static double global_updates(const DetailValues *line) {
    return line->of[DETAIL_GLOBAL_ATOMIC_SECTORS] + line->of[DETAIL_GLOBAL_ATOMIC_CONFLICTS];
}

// Updates from different warps meet only in L2, where one slice is then far busier than the mean.
static void find_global_contention(const Case *it) {
    Offenders offenders = case_offenders(it, global_updates, METRIC_GLOBAL_ATOMIC_SECTORS);
    if (!offenders.worst)
        return;
    double conflicts = it->sums.of[DETAIL_GLOBAL_ATOMIC_CONFLICTS];
    double within_warps = conflicts / offenders.amount;
    double on_one_slice = 1 - share_of(it->busy[UNIT_L2], it->busy[UNIT_ATOMICS]);
    bool is_crowded = it->knows_load && it->busy[UNIT_ATOMICS] > 0 && on_one_slice > 0.6;
    if (within_warps < 0.5 && !is_crowded)
        return;
    Relief relief = {.work = conflicts};
    relief.load[UNIT_ATOMICS] = MAX(within_warps, is_crowded ? on_one_slice : 0);
    relief.load[UNIT_SLICE] =
        relief.load[UNIT_ATOMICS] * share_of(it->busy[UNIT_ATOMICS], it->busy[UNIT_SLICE]);
    relief.load[UNIT_L2] =
        within_warps * share_of(offenders.amount, global_sectors(&it->sums) + conflicts);
    case_report(it, FINDING_ATOMIC_CONTENTION, case_gain(it, &relief), &offenders,
                it->knows_load
                    ? findings_say(it->findings,
                                   "Global atomics queue for a few addresses, which keep one slice "
                                   "of L2 busy %.0f%% of the time.",
                                   100 * it->busy[UNIT_ATOMICS])
                    : findings_say(it->findings,
                                   "%.0f%% of the global atomic updates wait for another thread of "
                                   "their warp, on the same address.",
                                   100 * within_warps),
                "Combine values within the warp or the block first, with shuffles or in shared "
                "memory, and make one atomic update for each block.");
}

// Random addresses alone cost about 2.5 extra passes.
static double shared_contention(const DetailValues *line) {
    double conflicts = line->of[DETAIL_SHARED_ATOMIC_CONFLICTS];
    return conflicts > 5 * line->of[DETAIL_SHARED_REQUESTS] ? conflicts : 0;
}

static void find_shared_contention(const Case *it) {
    Offenders offenders = case_offenders(it, shared_contention, METRIC_SHARED_BANK_CONFLICTS);
    if (!offenders.worst)
        return;
    const DetailValues *worst = &offenders.worst->values;
    Relief relief = without_passes(it, offenders.amount, counted_passes(it));
    case_report(
        it, FINDING_ATOMIC_CONTENTION, case_gain(it, &relief), &offenders,
        findings_say(it->findings,
                     "%.0f threads of a warp update one word or bank of shared memory, "
                     "one after another.",
                     1 + share_of(shared_contention(worst), worst->of[DETAIL_SHARED_REQUESTS])),
        "Add up in a register or within the warp first, or give each lane its own copy of "
        "the counter.");
}

void find_atomic_contention(const Case *it) {
    find_global_contention(it);
    find_shared_contention(it);
}

static double waits_on_global(const DetailValues *line) {
    double waits = line->of[DETAIL_CAUSED_WAITS] + line->of[DETAIL_STALL_MEMORY_QUEUE];
    return global_sectors(line) > 0 ? waits + global_sectors(line) : 0;
}

static bool is_camped_on(double busiest, double mean) {
    return busiest >= 0.5 && busiest >= 2 * mean;
}

// Addresses choose their slice of L2 as they do their channel, so the two crowd together.
void find_channel_camping(const Case *it) {
    const double *busy = it->busy;
    bool on_channels = is_camped_on(busy[UNIT_CHANNEL], busy[UNIT_DRAM]);
    bool on_slices = is_camped_on(busy[UNIT_SLICE] - busy[UNIT_ATOMICS], busy[UNIT_L2]);
    if (!it->knows_load || !(on_channels || on_slices))
        return;
    Offenders offenders = case_offenders(it, waits_on_global, METRIC_GLOBAL_LOAD_SECTORS);
    Relief relief = {0};
    relief.load[UNIT_CHANNEL] = share_of(busy[UNIT_CHANNEL] - busy[UNIT_DRAM], busy[UNIT_CHANNEL]);
    relief.load[UNIT_SLICE] = share_of(busy[UNIT_SLICE] - busy[UNIT_L2], busy[UNIT_SLICE]);
    case_report(it, FINDING_CHANNEL_CAMPING, case_gain(it, &relief), &offenders,
                findings_say(it->findings,
                             "Accesses crowd onto a few %s: the busiest works %.0f%% of the time, "
                             "and the average one %.0f%%.",
                             on_channels ? "DRAM channels" : "slices of L2",
                             100 * busy[on_channels ? UNIT_CHANNEL : UNIT_SLICE],
                             100 * busy[on_channels ? UNIT_DRAM : UNIT_L2]),
                "Pad the rows so that their distance is no large power of two, or let blocks that "
                "run together start at different places.");
}
