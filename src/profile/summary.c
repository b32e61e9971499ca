#include "profile/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "profile/detail_read.h"

const Metric work_metrics[] = {
    METRIC_WARP_INSTRUCTIONS,     METRIC_GLOBAL_LOAD_SECTORS,     METRIC_GLOBAL_STORE_SECTORS,
    METRIC_GLOBAL_ATOMIC_SECTORS, METRIC_GLOBAL_ATOMIC_CONFLICTS, METRIC_LOCAL_LOAD_SECTORS,
    METRIC_LOCAL_STORE_SECTORS,   METRIC_SHARED_BANK_CONFLICTS,
};

double summary_work(const MetricValues *values) {
    double work = values->present[METRIC_WARP_INSTRUCTIONS]
                      ? 0
                      : metric_get(values, METRIC_ISSUED_INSTRUCTIONS);
    for (size_t i = 0; i < WORK_METRIC_COUNT; i++)
        work += metric_get(values, work_metrics[i]);
    return work;
}

double summary_cost(const MetricValues *values, bool timed) {
    return timed ? metric_get(values, METRIC_TIME_NS) : summary_work(values);
}

static KernelSummary *look_up(const Summary *summary, const NameTable *table, const char *name) {
    uint32_t index = names_find(table, name, strlen(name));
    return index == NAME_MISSING ? NULL : summary->in_first_seen_order.items[index];
}

const KernelSummary *summary_find_mangled(const Summary *summary, const char *mangled) {
    return look_up(summary, &summary->by_mangled_name, mangled);
}

const KernelSummary *summary_find(const Summary *summary, const char *full_name) {
    const KernelSummary *kernel = look_up(summary, &summary->by_full_name, full_name);
    return kernel && kernel->launches ? kernel : NULL;
}

static uint32_t add_kernel(Summary *summary, KernelName name, const Sample *first) {
    Arena *arena = &summary->arena;
    double limiter = metric_get(&first->metrics, METRIC_OCCUPANCY_LIMITER);
    KernelSummary *kernel = ARENA_NEW(arena, KernelSummary, 1);
    kernel->name = name;
    kernel->measured = summary_is_imported(summary);
    kernel->where =
        (SourceLine){arena_copy(arena, first->subject.where.file), first->subject.where.line};
    kernel->register_source = arena_copy(arena, first->subject.register_source);
    if (limiter >= 0 && limiter <= LIMITED_BY_SHARED_MEMORY)
        kernel->limiter = (OccupancyLimiter)limiter;
    uint32_t index = summary->in_first_seen_order.count;
    *LIST_PUSH(arena, summary->in_first_seen_order) = kernel;
    names_put(&summary->by_full_name, arena, name.full, strlen(name.full), index);
    return index;
}

// Kernels are told apart by demangled name: the mangled name of one in an anonymous namespace
// changes from build to build.
static KernelSummary *kernel_of(Summary *summary, const Sample *sample) {
    const char *mangled = sample->subject.name;
    KernelSummary *kernel = look_up(summary, &summary->by_mangled_name, mangled);
    if (kernel)
        return kernel;
    Arena *arena = &summary->arena;
    KernelName name = demangle(arena, mangled);
    uint32_t index = names_find(&summary->by_full_name, name.full, strlen(name.full));
    if (index == NAME_MISSING)
        index = add_kernel(summary, name, sample);
    names_put(&summary->by_mangled_name, arena, arena_copy(arena, mangled), strlen(mangled), index);
    return summary->in_first_seen_order.items[index];
}

static void add_hotspot(Arena *arena, KernelSummary *kernel, Hotspot hotspot, double amount) {
    SourceLine *best = &kernel->hotspots[hotspot.metric].where;
    if (!hotspot.where.file || amount <= kernel->hotspots[hotspot.metric].amount)
        return;
    kernel->hotspots[hotspot.metric].amount = amount;
    if (!best->file || strcmp(best->file, hotspot.where.file))
        best->file = arena_copy(arena, hotspot.where.file);
    best->line = hotspot.where.line;
}

static void add_launch(Summary *summary, const Sample *sample) {
    KernelSummary *kernel = kernel_of(summary, sample);
    if (metric_get(&sample->metrics, METRIC_UNTIMED_LAUNCHES) > 0) {
        streams_skip(&summary->streams, &summary->arena, sample);
        summary->untimed++;
        return;
    }
    if (!kernel->launches++) {
        kernel->grid = sample->grid;
        kernel->block = sample->block;
        *LIST_PUSH(&summary->arena, summary->kernels) = kernel;
    }
    kernel->shape_varies |= memcmp(&kernel->grid, &sample->grid, sizeof(Dim3)) ||
                            memcmp(&kernel->block, &sample->block, sizeof(Dim3));
    kernel->read_clock |= sample->subject.read_clock;
    metric_total_add(&kernel->total, &sample->metrics);
    for (uint32_t i = 0; i < sample->subject.hotspot_count; i++) {
        Hotspot hotspot = sample->subject.hotspots[i];
        add_hotspot(&summary->arena, kernel, hotspot, metric_get(&sample->metrics, hotspot.metric));
    }
    streams_add(&summary->streams, &summary->arena, sample, kernel);
    summary->launches++;
    summary->origins |= sample_origins(sample);
    metric_total_add(&summary->launch_total, &sample->metrics);
}

static void add_region(Summary *summary, const Sample *sample) {
    Arena *arena = &summary->arena;
    size_t length = strlen(sample->subject.name);
    uint32_t index = names_find(&summary->by_region_name, sample->subject.name, length);
    if (index == NAME_MISSING) {
        RegionSummary *fresh = ARENA_NEW(arena, RegionSummary, 1);
        fresh->name = arena_copy(arena, sample->subject.name);
        index = summary->regions.count;
        *LIST_PUSH(arena, summary->regions) = fresh;
        names_put(&summary->by_region_name, arena, fresh->name, length, index);
    }
    RegionSummary *region = summary->regions.items[index];
    region->passes++;
    region->origins |= sample_origins(sample);
    metric_total_add(&region->total, &sample->metrics);
}

// Under a selection, launches are projected once their regions have ended. The time of a region's
// few timed launches must not pass for that of all.
static void drop_partial_times(Summary *summary) {
    if (metric_get(&summary->launch_total.values, METRIC_UNTIMED_LAUNCHES) > 0)
        return;
    for (uint32_t i = 0; i < summary->regions.count; i++) {
        MetricValues *values = &summary->regions.items[i]->total.values;
        if (metric_get(values, METRIC_UNTIMED_LAUNCHES) <= 0)
            continue;
        for (Metric metric = 0; metric < METRIC_COUNT; metric++)
            values->present[metric] &= !metric_needs_timing(metric);
    }
}

static int costliest_region_first(const void *a, const void *b, void *timed) {
    const RegionSummary *left = *(RegionSummary *const *)a, *right = *(RegionSummary *const *)b;
    double difference = summary_cost(&right->total.values, *(bool *)timed) -
                        summary_cost(&left->total.values, *(bool *)timed);
    return difference ? (difference > 0) - (difference < 0) : strcmp(left->name, right->name);
}

static int costliest_first(const void *a, const void *b, void *timed) {
    const KernelSummary *left = *(KernelSummary *const *)a, *right = *(KernelSummary *const *)b;
    double difference = summary_cost(&right->total.values, *(bool *)timed) -
                        summary_cost(&left->total.values, *(bool *)timed);
    return difference ? (difference > 0) - (difference < 0)
                      : strcmp(left->name.full, right->name.full);
}

static bool is_of_selection(const Summary *summary) {
    const char *sampling = run_fact(&summary->info, FACT_SAMPLING);
    return sampling && !strcmp(sampling, SAMPLING_BY_SELECTION);
}

// A selection's groups err independently, and its launches divide the total's uncertainty in
// proportion to variance. A kernel's own uncertainty is more than its part of that.
static void widen_kernel_uncertainties(Summary *summary) {
    if (!is_of_selection(summary))
        return;
    double whole = metric_get(&summary->launch_total.values, METRIC_TIME_UNCERTAINTY_NS);
    for (uint32_t i = 0; i < summary->kernels.count; i++) {
        double *part = &summary->kernels.items[i]->total.values.value[METRIC_TIME_UNCERTAINTY_NS];
        *part = sqrt(fabs(*part * whole));
    }
}

static void add_sample(Summary *summary, const Sample *sample) {
    if (sample->subject.kind == SAMPLE_LAUNCH) {
        add_launch(summary, sample);
    } else if (sample->subject.kind == SAMPLE_REGION) {
        add_region(summary, sample);
    } else {
        streams_add(&summary->streams, &summary->arena, sample, NULL);
        summary->copies++;
        metric_total_add(&summary->copy_total, &sample->metrics);
    }
}

static bool read_samples(Summary *summary, Profile *profile, Error *error) {
    // Its clock went by a rough estimate of the launches that were projected later.
    summary->streams.starts_are_rough = is_of_selection(summary);
    if (!profile_rewind(profile, error))
        return false;
    Sample sample;
    while (profile_next_sample(profile, &sample, error))
        add_sample(summary, &sample);
    return error->kind == ERROR_NONE;
}

static void conclude(Summary *summary) {
    drop_partial_times(summary);
    summary->timed = summary->launch_total.values.present[METRIC_TIME_NS];
    widen_kernel_uncertainties(summary);
    if (summary->kernels.count)
        qsort_r(summary->kernels.items, summary->kernels.count, sizeof(KernelSummary *),
                costliest_first, &summary->timed);
    if (summary->regions.count)
        qsort_r(summary->regions.items, summary->regions.count, sizeof(RegionSummary *),
                costliest_region_first, &summary->timed);
}

static bool complete(Summary *summary, Profile *profile, bool has_samples, Error *error) {
    Escape escape = {.error = error};
    summary->arena.escape = &escape;
    volatile bool ok = false;
    if (!setjmp(escape.target) &&
        profile_read_info(profile, &summary->arena, &summary->info, error) &&
        (has_samples || read_samples(summary, profile, error))) {
        conclude(summary);
        ok = summary_read_detail(summary, profile, error);
    }
    summary->arena.escape = NULL;
    return ok;
}

bool summary_read(Summary *summary, Profile *profile, Error *error) {
    *summary = (Summary){0};
    return complete(summary, profile, false, error);
}

bool summary_add(Summary *summary, const Sample *sample, Error *error) {
    Escape escape = {.error = error};
    summary->arena.escape = &escape;
    volatile bool ok = false;
    if (!setjmp(escape.target)) {
        add_sample(summary, sample);
        ok = true;
    }
    summary->arena.escape = NULL;
    return ok;
}

bool summary_finish(Summary *summary, Profile *profile, Error *error) {
    return complete(summary, profile, true, error);
}

void summary_release(Summary *summary) {
    arena_release(&summary->arena);
    *summary = (Summary){0};
}
