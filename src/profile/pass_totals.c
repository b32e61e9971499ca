#include "profile/pass_totals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "profile/cases.h"

// What can be summed: a counter's index, or one of these.
enum { FIGURE_TIME = -1, FIGURE_ACTIVE = -2, FIGURE_WORK = -3 };

typedef struct {
    PassTotals *totals;
    int cpu_time, blocked;
    NameTable by_name, by_series;
    LIST(double) ends_ns; // of each thread's latest outermost pass through each region
} Summing;

static double figure_of(const Summing *summing, const Pass *pass, int figure) {
    if (figure == FIGURE_ACTIVE && summing->cpu_time >= 0 && summing->blocked >= 0 &&
        !isnan(pass->counts[summing->blocked]))
        return pass->counts[summing->cpu_time] + pass->counts[summing->blocked];
    return figure >= 0 ? pass->counts[figure] : figure == FIGURE_WORK ? pass->work : pass->time_ns;
}

static double sum_of(const Summing *summing, const Pass *const *passes, uint32_t count,
                     int figure) {
    double sum = 0;
    uint32_t known = 0;
    for (uint32_t i = 0; i < count; i++) {
        double value = figure_of(summing, passes[i], figure);
        sum += isnan(value) ? 0 : value;
        known += !isnan(value);
    }
    if (known == count)
        return sum;
    return known && figure != FIGURE_WORK ? sum * count / known : NAN;
}

static bool is_outermost(Summing *summing, const Pass *pass, uint32_t region) {
    Arena *arena = &summing->totals->arena;
    uint32_t key[] = {pass->process, pass->thread, region};
    uint32_t index = names_find(&summing->by_series, (const char *)key, sizeof key);
    if (index == NAME_MISSING) {
        index = summing->ends_ns.count;
        *LIST_PUSH(arena, summing->ends_ns) = -INFINITY;
        names_put(&summing->by_series, arena, arena_string(arena, (const char *)key, sizeof key),
                  sizeof key, index);
    }
    if (pass->depth && pass->start_ns < summing->ends_ns.items[index])
        return false;
    summing->ends_ns.items[index] = pass->start_ns + pass->time_ns;
    return true;
}

static void add_pass(Summing *summing, const Pass *pass) {
    PassTotals *totals = summing->totals;
    uint32_t index = names_find(&summing->by_name, pass->region, strlen(pass->region));
    if (index == NAME_MISSING) {
        index = totals->regions.count;
        *LIST_PUSH(&totals->arena, totals->regions) =
            (RegionTotal){.name = pass->region, .caller = pass->caller};
        names_put(&summing->by_name, &totals->arena, pass->region, strlen(pass->region), index);
    }
    RegionTotal *region = &totals->regions.items[index];
    region->passes++;
    region->threads = MAX(region->threads, pass->threads);
    if (is_outermost(summing, pass, index))
        *LIST_PUSH(&totals->arena, region->outermost) = pass;
}

static double total_of(const Summing *summing, const RegionTotal *region, int figure) {
    return sum_of(summing, region->outermost.items, region->outermost.count, figure);
}

// Files without times have instructions first.
static double cost_of(const RegionTotal *region) {
    double cost = isnan(region->time_ns) ? region->counts[0] : region->time_ns;
    return isnan(cost) ? 0 : cost;
}

static int costliest_first(const void *a, const void *b) {
    double difference = cost_of(b) - cost_of(a);
    return difference ? (difference > 0) - (difference < 0)
                      : strcmp(((const RegionTotal *)a)->name, ((const RegionTotal *)b)->name);
}

static void sum_regions(Summing *summing) {
    PassTotals *totals = summing->totals;
    const Passes *passes = &totals->passes;
    summing->cpu_time = passes_find_counter(passes, COUNTER_CPU_TIME);
    summing->blocked = passes_find_counter(passes, COUNTER_BLOCKED);
    for (uint32_t i = 0; i < passes->passes.count; i++)
        add_pass(summing, &passes->passes.items[i]);
    for (uint32_t i = 0; i < totals->regions.count; i++) {
        RegionTotal *region = &totals->regions.items[i];
        region->time_ns = total_of(summing, region, FIGURE_TIME);
        region->active_ns = total_of(summing, region, FIGURE_ACTIVE);
        region->work = total_of(summing, region, FIGURE_WORK);
        region->counts = ARENA_NEW(&totals->arena, double, passes->counters.count + 1);
        for (uint32_t counter = 0; counter < passes->counters.count; counter++)
            region->counts[counter] = total_of(summing, region, (int)counter);
    }
    if (totals->regions.count)
        qsort(totals->regions.items, totals->regions.count, sizeof(RegionTotal), costliest_first);
}

static bool try_summing(Summing *summing, Error *error) {
    Escape escape = {.error = error};
    summing->totals->arena.escape = &escape;
    volatile bool ok = false;
    if (!setjmp(escape.target)) {
        sum_regions(summing);
        ok = true;
    }
    summing->totals->arena.escape = NULL;
    return ok;
}

bool pass_totals_read(PassTotals *totals, Profile *profile, Error *error) {
    *totals = (PassTotals){0};
    return profile_read_info(profile, &totals->arena, &totals->info, error) &&
           profile_read_passes(profile, &totals->arena, &totals->passes, error) &&
           try_summing(&(Summing){.totals = totals}, error);
}

void pass_totals_release(PassTotals *totals) {
    arena_release(&totals->arena);
    *totals = (PassTotals){0};
}

enum { BATCHES = 20 };

// Neighbouring passes are slow together, so the repetitions are stretches of the run.
static CaseValue judged_value(const Summing *summing, const RegionTotal *region, int figure,
                              double *samples) {
    uint32_t count = region->outermost.count, batches = MIN(count, BATCHES);
    bool per_work = region->work > 0;
    CaseValue value = {.value = total_of(summing, region, figure) / (per_work ? region->work : 1),
                       .samples = samples};
    for (uint64_t i = 0; batches > 1 && i < batches; i++) {
        uint32_t first = i * count / batches, size = (i + 1) * count / batches - first;
        const Pass *const *batch = region->outermost.items + first;
        double part = per_work ? sum_of(summing, batch, size, FIGURE_WORK) : (double)size / count;
        double sample = sum_of(summing, batch, size, figure) / part;
        if (isfinite(sample))
            samples[value.sample_count++] = sample;
    }
    return value;
}

static bool add_case(CaseSet *set, const Summing *summing, const RegionTotal *region,
                     Error *error) {
    const Passes *passes = &summing->totals->passes;
    CaseValue values[MAX_COUNTERS + 4];
    double samples[BATCHES];
    bool is_timed = !isnan(region->time_ns);
    values[0] = judged_value(summing, region, is_timed ? FIGURE_ACTIVE : 0, samples);
    values[0].name = !is_timed          ? passes->counters.items[0]
                     : region->work > 0 ? "active_ns_per_work"
                                        : "active_ns";
    values[0].unit = is_timed ? "ns" : "";
    values[1] = (CaseValue){"wall_ns", "ns", .value = region->time_ns};
    values[2] = (CaseValue){"passes", "", BETTER_NEITHER, .value = (double)region->passes};
    values[3] = (CaseValue){"work", "", BETTER_NEITHER, .value = region->work};
    uint32_t count = 4;
    for (uint32_t i = !is_timed; i < passes->counters.count; i++) {
        const char *name = passes->counters.items[i];
        values[count++] =
            (CaseValue){name, counter_is_time(name) ? "ns" : "", .value = region->counts[i]};
    }
    for (uint32_t i = 0; i < count; i++) {
        values[i].origin = ORIGIN_MEASURED;
        values[i].is_aside = i > 0;
    }
    return case_set_add(
        set, &(Case){.benchmark = region->name, .values = values, .value_count = count}, error);
}

bool profile_add_region_cases(Profile *profile, const Passes *passes, Error *error) {
    PassTotals totals = {.passes = *passes};
    Summing summing = {.totals = &totals};
    CaseSet set = {0};
    bool ok = try_summing(&summing, error);
    for (uint32_t i = 0; ok && i < totals.regions.count; i++)
        ok = add_case(&set, &summing, &totals.regions.items[i], error);
    ok = ok && profile_add_cases(profile, &set, error);
    case_set_release(&set);
    pass_totals_release(&totals);
    return ok;
}
