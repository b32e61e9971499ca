#include "history/line_changes.h"

#include <math.h>

#include "history/pairing.h"

static double per_launch(const KernelSummary *kernel, double total) {
    return total / (double)kernel->launches;
}

static void add_line(Arena *arena, LineChanges *changes, const ListingLine *before,
                     const ListingLine *after, Costs whole) {
    *LIST_PUSH(arena, changes->all) =
        (LineChange){.before = before,
                     .after = after,
                     .old_cost = before ? before->share * whole.before : 0,
                     .new_cost = after ? after->share * whole.after : 0,
                     .metric = DETAIL_COUNT};
}

LineChanges line_changes_make(Arena *arena, const KernelSummary *before, const KernelSummary *after,
                              bool timed) {
    LineChanges changes = {0};
    if (!before->detail.lines.count || !after->detail.lines.count ||
        before->detail.is_ptx != after->detail.is_ptx)
        return changes;
    Listing olds = listing_make(arena, before), news = listing_make(arena, after);
    Pairing pairing = pairing_make(arena, &olds, &news, after->detail.is_ptx);
    Costs whole = {per_launch(before, summary_cost(&before->total.values, timed)),
                   per_launch(after, summary_cost(&after->total.values, timed))};
    // Removed lines come before the first line that followed them.
    for (uint32_t j = 0, next_old = 0; j <= news.count; j++) {
        uint32_t i = j < news.count ? pairing.after.partners[j] : olds.count;
        for (; i != UNPAIRED && next_old < i; next_old++)
            if (pairing.before.partners[next_old] == UNPAIRED)
                add_line(arena, &changes, &olds.items[next_old], NULL, whole);
        if (j == news.count)
            break;
        add_line(arena, &changes, i == UNPAIRED ? NULL : &olds.items[i], &news.items[j], whole);
        changes.all.items[changes.all.count - 1].is_edited =
            i != UNPAIRED && news.items[j].text && olds.items[i].text &&
            pairing.before.hashes[i] != pairing.after.hashes[j];
    }
    return changes;
}

// Where on a line a cause shows; DETAIL_COUNT for one that is of the whole kernel.
static DetailMetric detail_of(Metric cause) {
    switch (cause) {
    case METRIC_DIVERGENT_BRANCHES: return DETAIL_DIVERGENCE_LOSS;
    case METRIC_FP64_UTILIZATION: return DETAIL_FP64_INSTRUCTIONS;
    case METRIC_SFU_UTILIZATION: return DETAIL_ISSUED_INSTRUCTIONS;
    case METRIC_ATOMIC_UTILIZATION: return DETAIL_GLOBAL_ATOMIC_SECTORS;
    case METRIC_L2_READ_SECTORS:
    case METRIC_DRAM_READ_BYTES: return DETAIL_GLOBAL_LOAD_SECTORS;
    case METRIC_DRAM_WRITE_BYTES: return DETAIL_GLOBAL_STORE_SECTORS;
    case METRIC_STALL_GLOBAL_MEMORY:
    case METRIC_STALL_SHARED_MEMORY: return DETAIL_CAUSED_WAITS;
    default: return detail_find(metric_info[cause].name);
    }
}

typedef struct {
    const KernelSummary *before, *after;
    bool is_worse;
} Versions;

static Costs values_of(const Versions *versions, const LineChange *line, DetailMetric metric) {
    return (Costs){line->before ? per_launch(versions->before, line->before->values.of[metric]) : 0,
                   line->after ? per_launch(versions->after, line->after->values.of[metric]) : 0};
}

// Towards the costlier version.
static double growth_of(const Versions *versions, const LineChange *line, DetailMetric metric) {
    Costs values = values_of(versions, line, metric);
    double growth = (values.after - values.before) * (versions->is_worse ? 1 : -1);
    return growth > 1e-3 * MAX(values.before, values.after) ? growth : 0;
}

typedef struct {
    double all, largest;
} Blame;

// Each line takes the part of the cause's score that it has of the metric's growth.
static void share_out(LineChanges *changes, const Versions *versions, Cause *cause, Blame *blames) {
    DetailMetric metric = detail_of(cause->metric);
    double sum = 0, most = 0;
    for (uint32_t i = 0; metric != DETAIL_COUNT && i < changes->all.count; i++)
        sum += growth_of(versions, &changes->all.items[i], metric);
    for (uint32_t i = 0; sum > 0 && i < changes->all.count; i++) {
        LineChange *line = &changes->all.items[i];
        double growth = growth_of(versions, line, metric), blame = cause->score * growth / sum;
        if (growth > most)
            cause->where = (versions->is_worse ? line->after : line->before)->where;
        most = MAX(most, growth);
        blames[i].all += blame;
        if (blame <= blames[i].largest)
            continue;
        Costs values = values_of(versions, line, metric);
        blames[i].largest = blame;
        line->metric = metric;
        line->old_value = values.before;
        line->new_value = values.after;
    }
}

void line_changes_blame(Arena *arena, LineChanges *changes, const KernelSummary *before,
                        const KernelSummary *after, bool is_worse, Cause *causes, uint32_t count) {
    if (!changes->all.count || !count)
        return;
    Versions versions = {before, after, is_worse};
    Blame *blames = ARENA_NEW(arena, Blame, changes->all.count);
    for (uint32_t i = 0; i < count; i++)
        share_out(changes, &versions, &causes[i], blames);
    // PTX spreads one statement over many lines.
    double least = causes[0].score * (after->detail.is_ptx ? 0.02 : 0.1);
    while (changes->blamed_count < MAX_BLAMED_LINES) {
        uint32_t worst = 0;
        for (uint32_t i = 1; i < changes->all.count; i++)
            worst = blames[i].all > blames[worst].all ? i : worst;
        if (blames[worst].all < least)
            break;
        least = fmax(least, blames[worst].all / 4);
        blames[worst].all = 0;
        changes->blamed[changes->blamed_count++] = &changes->all.items[worst];
    }
}
