#include "correlate/correlation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "correlate/conditions.h"
#include "learn/ranks.h"

double reading_error(Reading reading) {
    if (reading.launches && reading.simulated == reading.measured)
        return 0;
    return reading.launches && reading.measured > 0 ? reading.simulated / reading.measured - 1
                                                    : NAN;
}

// Blocks and warps follow from the shape by which launches were paired; the rest describe the run.
static bool says_nothing_of_the_model(Metric metric) {
    return metric_info[metric].combine == COMBINE_NONE || metric == METRIC_BLOCKS ||
           metric == METRIC_WARPS || metric == METRIC_TIMED_BLOCKS ||
           metric == METRIC_TIME_UNCERTAINTY_NS || metric == METRIC_UNTIMED_LAUNCHES ||
           metric == METRIC_PEAK_MEMORY_BYTES;
}

// The values of paired launches: a row for each simulated launch, and NaN for what it lacks.
typedef struct {
    Metric metrics[METRIC_COUNT];
    uint32_t columns;
    double *values[SIDE_COUNT];
} PairedValues;

static bool is_compared(const Correlation *correlation, Metric metric) {
    return correlation->summary[SIMULATED]->launch_total.values.present[metric] &&
           correlation->summary[MEASURED]->launch_total.values.present[metric] &&
           !says_nothing_of_the_model(metric);
}

// Kernels are ranked by the first: time, or else whatever comes nearest to it.
static void choose_metrics(const Correlation *correlation, PairedValues *paired) {
    static const Metric leaders[] = {METRIC_TIME_NS, METRIC_CYCLES, METRIC_ISSUED_INSTRUCTIONS,
                                     METRIC_WARP_INSTRUCTIONS, METRIC_GLOBAL_LOAD_SECTORS};
    Metric leader = METRIC_COUNT;
    for (size_t i = 0; !paired->columns && i < COUNT_OF(leaders); i++)
        if (is_compared(correlation, leaders[i]))
            paired->metrics[paired->columns++] = leader = leaders[i];
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric != leader && is_compared(correlation, metric))
            paired->metrics[paired->columns++] = metric;
}

static bool read_values(Correlation *correlation, Side side, Profile *profile, PairedValues *paired,
                        Error *error) {
    size_t rows = correlation->run[SIMULATED].sequence.count;
    bool wanted[METRIC_COUNT] = {false};
    for (uint32_t column = 0; column < paired->columns; column++)
        wanted[paired->metrics[column]] = true;
    paired->values[side] = ARENA_NEW(&correlation->arena, double, rows * paired->columns);
    if (!profile_rewind_for(profile, wanted, error))
        return false;
    Sample sample;
    for (uint32_t id = 0; profile_next_sample(profile, &sample, error);) {
        if (sample.subject.kind != SAMPLE_LAUNCH)
            continue;
        size_t row = side == SIMULATED ? id : correlation->pairing.partner[MEASURED][id];
        id++;
        for (uint32_t column = 0; row != NO_INDEX && column < paired->columns; column++) {
            Metric metric = paired->metrics[column];
            paired->values[side][row * paired->columns + column] =
                sample.metrics.present[metric] ? sample.metrics.value[metric] : NAN;
        }
    }
    return error->kind == ERROR_NONE;
}

static Reading launch_reading(const Correlation *correlation, const PairedValues *paired,
                              uint32_t id, uint32_t column) {
    size_t cell = (size_t)id * paired->columns + column;
    Reading reading = {paired->values[SIMULATED][cell], paired->values[MEASURED][cell], 1};
    bool whole = correlation->pairing.partner[SIMULATED][id] != NO_INDEX &&
                 !isnan(reading.simulated + reading.measured);
    return whole ? reading : (Reading){0};
}

static Reading mean_reading(const Correlation *correlation, const PairedValues *paired,
                            const uint32_t *ids, uint32_t count, uint32_t column) {
    Reading sum = {0};
    for (uint32_t i = 0; i < count; i++) {
        Reading reading = launch_reading(correlation, paired, ids[i], column);
        sum.simulated += reading.simulated;
        sum.measured += reading.measured;
        sum.launches += reading.launches;
    }
    double launches = MAX(sum.launches, 1);
    return (Reading){sum.simulated / launches, sum.measured / launches, sum.launches};
}

// Leaves out the metrics that no pair has on both sides, and gives the columns of the rest.
static const uint32_t *list_metrics(Correlation *correlation, const PairedValues *paired) {
    uint32_t *columns = ARENA_NEW(&correlation->arena, uint32_t, paired->columns);
    uint32_t launches = correlation->run[SIMULATED].sequence.count;
    for (uint32_t column = 0; column < paired->columns; column++) {
        uint32_t id = 0;
        while (id < launches && !launch_reading(correlation, paired, id, column).launches)
            id++;
        if (id == launches)
            continue;
        columns[correlation->metrics.count] = column;
        LIST_PUSH(&correlation->arena, correlation->metrics)->metric = paired->metrics[column];
        correlation->timed |= paired->metrics[column] == METRIC_TIME_NS;
    }
    return columns;
}

static const KernelName *name_of_launch(const Correlation *correlation, Side side, uint32_t id) {
    const Sequence *run = &correlation->run[side].sequence;
    return &run->kernels.items[sequence_shape(run, id)->kernel].name;
}

// Readings without an error come last.
static double size_of_error(Reading reading) {
    return fmax(fabs(reading_error(reading)), -1);
}

static int furthest_off_first(const void *a, const void *b) {
    const KernelReadings *left = a, *right = b;
    double difference = size_of_error(right->readings[0]) - size_of_error(left->readings[0]);
    return difference ? (difference > 0) - (difference < 0)
                      : strcmp(left->name[SIMULATED]->full, right->name[SIMULATED]->full);
}

static void list_kernels(Correlation *correlation, const PairedValues *paired,
                         const uint32_t *columns) {
    Arena *arena = &correlation->arena;
    const Sequence *run = &correlation->run[SIMULATED].sequence;
    const uint32_t *partner = correlation->pairing.partner[SIMULATED];
    uint32_t *kernel_of = ARENA_NEW(arena, uint32_t, run->count);
    for (uint32_t id = 0; id < run->count; id++)
        kernel_of[id] = partner[id] == NO_INDEX ? NO_INDEX : sequence_shape(run, id)->kernel;
    Buckets buckets = buckets_create(arena, kernel_of, run->count, run->kernels.count);
    for (uint32_t kernel = 0; kernel < run->kernels.count; kernel++) {
        const uint32_t *ids = &buckets.ids[buckets.start[kernel]];
        uint32_t count = bucket_size(&buckets, kernel);
        if (!count)
            continue;
        Reading *readings = ARENA_NEW(arena, Reading, correlation->metrics.count + 1);
        for (uint32_t i = 0; i < correlation->metrics.count; i++)
            readings[i] = mean_reading(correlation, paired, ids, count, columns[i]);
        *LIST_PUSH(arena, correlation->kernels) =
            (KernelReadings){{name_of_launch(correlation, SIMULATED, ids[0]),
                              name_of_launch(correlation, MEASURED, partner[ids[0]])},
                             count,
                             readings};
    }
    if (correlation->kernels.count)
        qsort(correlation->kernels.items, correlation->kernels.count, sizeof(KernelReadings),
              furthest_off_first);
}

static Agreement agreement_of(Arena *arena, const Reading *readings, uint32_t count) {
    double *simulated = ARENA_NEW(arena, double, count),
           *measured = ARENA_NEW(arena, double, count);
    double *sizes = ARENA_NEW(arena, double, count), size_sum = 0, signed_sum = 0;
    Agreement agreement = {.worst = NO_INDEX};
    Reading total = {0};
    uint32_t scored = 0;
    for (uint32_t i = 0; i < count; i++) {
        Reading reading = readings[i];
        if (!reading.launches)
            continue;
        simulated[agreement.count] = reading.simulated;
        measured[agreement.count++] = reading.measured;
        total.simulated += reading.simulated * reading.launches;
        total.measured += reading.measured * reading.launches;
        total.launches += reading.launches;
        double error = reading_error(reading);
        if (isnan(error))
            continue;
        if (!scored || fabs(error) > size_of_error(readings[agreement.worst]))
            agreement.worst = i;
        sizes[scored++] = fabs(error);
        size_sum += fabs(error);
        signed_sum += error;
    }
    agreement.unscored = agreement.count - scored;
    agreement.mean_error = scored ? size_sum / scored : NAN;
    agreement.bias = scored ? signed_sum / scored : NAN;
    agreement.median_error = median_of(sizes, scored);
    agreement.total_error = reading_error(total);
    agreement.rank_correlation = rank_correlation(arena, simulated, measured, agreement.count);
    return agreement;
}

static void score_metrics(Correlation *correlation) {
    uint32_t count = correlation->kernels.count;
    Reading *readings = ARENA_NEW(&correlation->arena, Reading, count);
    for (uint32_t i = 0; i < correlation->metrics.count; i++) {
        for (uint32_t kernel = 0; kernel < count; kernel++)
            readings[kernel] = correlation->kernels.items[kernel].readings[i];
        correlation->metrics.items[i].kernels = agreement_of(&correlation->arena, readings, count);
    }
}

static void score_launches(Correlation *correlation, const PairedValues *paired, uint32_t column) {
    Arena *arena = &correlation->arena;
    const Sequence *run = &correlation->run[SIMULATED].sequence;
    Reading *times = ARENA_NEW(arena, Reading, run->count);
    bool *listed = ARENA_NEW(arena, bool, run->shapes.count);
    for (uint32_t id = 0; id < run->count; id++)
        times[id] = launch_reading(correlation, paired, id, column);
    correlation->launch_times = agreement_of(arena, times, run->count);
    while (correlation->worst.count < MOST_WORST_LAUNCHES) {
        uint32_t worst = NO_INDEX;
        double most = 0;
        for (uint32_t id = 0; id < run->count; id++)
            if (!listed[run->shape_of[id]] && size_of_error(times[id]) > most)
                most = size_of_error(times[worst = id]);
        if (worst == NO_INDEX)
            break;
        listed[run->shape_of[worst]] = true;
        *LIST_PUSH(arena, correlation->worst) =
            (WorstLaunch){{worst, correlation->pairing.partner[SIMULATED][worst]},
                          name_of_launch(correlation, SIMULATED, worst),
                          sequence_shape(run, worst),
                          times[worst]};
    }
}

static void list_unmatched(Correlation *correlation, Side side) {
    const Sequence *run = &correlation->run[side].sequence;
    for (uint32_t kernel = 0; kernel < run->kernels.count; kernel++) {
        const Unpaired *unpaired = &correlation->pairing.unpaired[side][kernel];
        for (UnpairedReason reason = 0; reason < UNPAIRED_REASON_COUNT; reason++)
            if (unpaired->launches[reason])
                *LIST_PUSH(&correlation->arena, correlation->unmatched) = (Unmatched){
                    side, &run->kernels.items[kernel].name, reason, unpaired->launches[reason],
                    sequence_shape(run, unpaired->first[reason])};
    }
}

static bool correlate(Correlation *correlation, Profile *const *profiles, const Summary *summaries,
                      Error *error) {
    Arena *arena = &correlation->arena;
    bool swapped =
        summary_is_imported(&summaries[SIMULATED]) && !summary_is_imported(&summaries[MEASURED]);
    if (swapped)
        warnings_add(&correlation->warnings, arena,
                     "the arguments seem swapped, as the first profile is the measured one; they "
                     "were taken the other way round");
    const Sequence *runs[SIDE_COUNT];
    for (Side side = 0; side < SIDE_COUNT; side++) {
        correlation->summary[side] = &summaries[side ^ swapped];
        runs[side] = &correlation->run[side].sequence;
        if (!launches_read(&correlation->run[side], arena, profiles[side ^ swapped], 0, error))
            return false;
    }
    correlation->pairing = pairing_of(arena, runs);
    PairedValues paired = {0};
    choose_metrics(correlation, &paired);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        if (!read_values(correlation, side, profiles[side ^ swapped], &paired, error))
            return false;
        list_unmatched(correlation, side);
    }
    const uint32_t *columns = list_metrics(correlation, &paired);
    list_kernels(correlation, &paired, columns);
    score_metrics(correlation);
    if (correlation->timed)
        score_launches(correlation, &paired, columns[0]);
    check_conditions(correlation);
    return true;
}

bool correlation_make(Correlation *correlation, Profile *const profiles[SIDE_COUNT],
                      const Summary summaries[SIDE_COUNT], Error *error) {
    Escape escape = {.error = error};
    *correlation = (Correlation){.arena.escape = &escape};
    volatile bool ok = false;
    if (!setjmp(escape.target))
        ok = correlate(correlation, profiles, summaries, error);
    correlation->arena.escape = NULL;
    return ok;
}

void correlation_release(Correlation *correlation) {
    arena_release(&correlation->arena);
    *correlation = (Correlation){0};
}
