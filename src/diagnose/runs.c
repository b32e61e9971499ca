#include "diagnose/runs.h"

#include <math.h>
#include <string.h>

#include "base/guarded.h"
#include "base/names.h"
#include "gpu/gpu.h"
#include "learn/random.h"
#include "learn/statistics.h"
#include "profile/counters.h"
#include "profile/demangle.h"

typedef struct {
    Arena *arena;
    Arena scratch;
    Profile *profile;
    const char *name;
    Run run;
    Runs *runs;
    NameTable by_name; // both as the profile spells it, and demangled
    Random random;
    Error *error;
} Reader;

static const char *kept(Arena *arena, const char *text) {
    return arena_format(arena, "%s", text ? text : "");
}

static void need(const Reader *reader, bool ok) {
    if (!ok)
        longjmp(reader->arena->escape->target, 1);
}

static Series *series_of(Reader *reader, const char *spelling) {
    Arena *arena = reader->arena;
    uint32_t index = names_find(&reader->by_name, spelling, strlen(spelling));
    if (index != NAME_MISSING)
        return &reader->run.series.items[index];
    spelling = kept(arena, spelling);
    KernelName name = demangle(arena, spelling);
    index = names_find(&reader->by_name, name.full, strlen(name.full));
    if (index == NAME_MISSING) {
        index = reader->run.series.count;
        *LIST_PUSH(arena, reader->run.series) = (Series){.name = name.full, .brief = name.brief};
        names_put(&reader->by_name, &reader->scratch, name.full, strlen(name.full), index);
    }
    names_put(&reader->by_name, &reader->scratch, spelling, strlen(spelling), index);
    return &reader->run.series.items[index];
}

// Reservoir sampling. NULL for a sample that is not kept.
static Row *place_for(Reader *reader, Series *series) {
    if (series->samples++ < MOST_ROWS) {
        Row *row = LIST_PUSH(reader->arena, series->rows);
        row->values = ARENA_NEW(reader->arena, double, reader->run.counters.count);
        return row;
    }
    uint64_t place = random_below(&reader->random, series->samples);
    return place < MOST_ROWS ? &series->rows.items[place] : NULL;
}

static double sensible(double value) {
    static const double largest = 1e30;
    return value >= 0 && value < largest ? value : NAN;
}

static Shape shape_of_launch(const Sample *sample) {
    Dim3 grid = sample->grid, block = sample->block;
    double blocks = (double)grid.x * grid.y * grid.z, threads = (double)block.x * block.y * block.z;
    if (blocks <= 0)
        return (Shape){.size = 1, .threads = 1};
    double ragged = 1.0 / grid.x;
    ragged += (grid.y > 1 ? 1.0 / grid.y : 0) + (grid.z > 1 ? 1.0 / grid.z : 0);
    return (Shape){.size = blocks * fmax(ceil(threads / WARP_SIZE), 1),
                   .blocks = blocks,
                   .across = (double)grid.x * block.x,
                   .down = (double)grid.y * block.y,
                   .threads = 1,
                   .ragged = fmin(ragged, 1)};
}

static void note_hotspots(Reader *reader, Series *series, const Subject *subject) {
    if (subject->hotspot_count && !series->hotspots)
        series->hotspots = ARENA_NEW(reader->arena, SourceLine, METRIC_COUNT);
    for (uint32_t i = 0; i < subject->hotspot_count; i++) {
        Hotspot spot = subject->hotspots[i];
        if (spot.where.file && !series->hotspots[spot.metric].file)
            series->hotspots[spot.metric] =
                (SourceLine){kept(reader->arena, spot.where.file), spot.where.line};
    }
}

static void add_launch(Reader *reader, const Sample *sample) {
    const MetricValues *metrics = &sample->metrics;
    Series *series = series_of(reader, sample->subject.name);
    note_hotspots(reader, series, &sample->subject);
    Row *row = place_for(reader, series);
    if (!row)
        return;
    bool is_untimed = metric_get(metrics, METRIC_UNTIMED_LAUNCHES) > 0;
    for (uint32_t i = 0; i < launch_counter_count; i++) {
        Metric metric = launch_counters[i].metric;
        bool has = metrics->present[metric] && !(is_untimed && metric_needs_timing(metric));
        row->values[i] = has ? sensible(metrics->value[metric]) : NAN;
    }
    double time = metric_get(metrics, METRIC_TIME_NS);
    double uncertainty = fabs(metric_get(metrics, METRIC_TIME_UNCERTAINTY_NS));
    row->shape = shape_of_launch(sample);
    row->time_doubt = time > 0 ? fmin(uncertainty / time / DEVIATIONS_95, 1) : 0;
    row->count_doubt =
        sample->origin[METRIC_WARP_INSTRUCTIONS] == ORIGIN_PROJECTED ? row->time_doubt : 0;
}

// A simulated region's launches are judged, and so it is not.
static void read_launches(Reader *reader) {
    bool wanted[METRIC_COUNT] = {
        [METRIC_TIME_UNCERTAINTY_NS] = true, [METRIC_UNTIMED_LAUNCHES] = true};
    for (uint32_t i = 0; i < launch_counter_count; i++) {
        Counter *counter = LIST_PUSH(reader->arena, reader->run.counters);
        *counter = launch_counters[i];
        counter->name = metric_info[counter->metric].name;
        wanted[counter->metric] = true;
    }
    need(reader, profile_rewind_for(reader->profile, wanted, reader->error));
    Sample sample;
    while (profile_next_sample(reader->profile, &sample, reader->error))
        if (sample.subject.kind == SAMPLE_LAUNCH)
            add_launch(reader, &sample);
    need(reader, reader->error->kind == ERROR_NONE);
}

static void read_passes(Reader *reader, const Passes *passes) {
    Counters *counters = &reader->run.counters;
    uint32_t count = MIN(passes->counters.count, MAX_COUNTERS);
    *LIST_PUSH(reader->arena, *counters) = counter_named(metric_info[METRIC_TIME_NS].name, true);
    for (uint32_t i = 0; i < count; i++)
        *LIST_PUSH(reader->arena, *counters) =
            counter_named(kept(reader->arena, passes->counters.items[i]), true);
    int running = passes_find_counter(passes, COUNTER_CPU_TIME);
    int reference = passes_find_counter(passes, COUNTER_REFERENCE);
    int blocked = passes_find_counter(passes, COUNTER_BLOCKED);
    for (uint32_t p = 0; p < passes->passes.count; p++) {
        const Pass *pass = &passes->passes.items[p];
        Row *row = place_for(reader, series_of(reader, pass->region));
        if (!row)
            continue;
        // The wait for a free processor is the machine's doing, and is left out where it is known.
        double own =
            running < 0 || blocked < 0 ? NAN : pass->counts[running] + pass->counts[blocked];
        row->values[0] = sensible(isfinite(own) ? own : pass->time_ns);
        for (uint32_t i = 0; i < count; i++)
            row->values[i + 1] = sensible(pass->counts[i]);
        row->reference_ns = reference < 0 ? 0 : fmax(sensible(pass->counts[reference]), 0);
        row->shape = (Shape){.size = sensible(pass->work) > 0 ? pass->work : 1,
                             .threads = MAX(pass->threads, 1)};
    }
}

static Conditions conditions_of(Arena *arena, const RunInfo *info, bool is_of_cpu) {
    bool is_imported = run_fact(info, FACT_IMPORTED_FORMATS);
    bool is_simulated = !is_imported && !is_of_cpu;
    const char *facts[CONDITION_COUNT] = {
        [CONDITION_SOURCE] = is_of_cpu      ? "CPU regions"
                             : is_simulated ? "a simulated GPU"
                                            : "a real GPU",
        [CONDITION_GPU] = run_fact(info, FACT_GPU),
        [CONDITION_DESCRIPTION] = run_fact(info, FACT_GPU_DESCRIPTION),
        [CONDITION_MODE] = is_simulated ? run_fact(info, FACT_MODE) : NULL,
        [CONDITION_CACHE] = run_fact(info, FACT_CACHE),
        [CONDITION_VERSION] = is_simulated ? run_fact(info, FACT_MODEL_VERSION) : NULL,
        [CONDITION_CPU_COUNTERS] = run_fact(info, FACT_CPU_COUNTERS)};
    Conditions conditions = {.is_of_cpu = is_of_cpu, .is_measured = !is_simulated};
    for (Condition i = 0; i < CONDITION_COUNT; i++)
        conditions.of[i] = kept(arena, facts[i]);
    return conditions;
}

static void read_run(void *context) {
    Reader *reader = context;
    Arena *arena = reader->arena;
    reader->scratch.escape = arena->escape;
    RunInfo info = {0};
    Passes passes = {0};
    need(reader, profile_read_info(reader->profile, &reader->scratch, &info, reader->error));
    need(reader, profile_read_passes(reader->profile, &reader->scratch, &passes, reader->error));
    const char *problem = run_problem(&info), *mode = run_fact(&info, FACT_MODE);
    bool is_of_cpu = passes.passes.count || (mode && !strcmp(mode, MODE_RECORD));
    reader->run = (Run){.name = kept(arena, reader->name),
                        .problem = problem ? kept(arena, problem) : NULL,
                        .conditions = conditions_of(arena, &info, is_of_cpu)};
    if (is_of_cpu)
        read_passes(reader, &passes);
    else
        read_launches(reader);
    *LIST_PUSH(arena, reader->runs->runs) = reader->run;
}

bool runs_add(Runs *runs, Profile *profile, const char *name, Error *error) {
    Reader reader = {
        .arena = &runs->arena, .profile = profile, .name = name, .runs = runs, .error = error};
    bool ok = run_guarded(&runs->arena, read_run, &reader, error);
    arena_release(&reader.scratch);
    return ok;
}

void runs_release(Runs *runs) {
    arena_release(&runs->arena);
    *runs = (Runs){0};
}

bool run_has_values(const Run *run, uint32_t counter) {
    for (uint32_t s = 0; s < run->series.count; s++)
        for (uint32_t r = 0; r < run->series.items[s].rows.count; r++)
            if (isfinite(run->series.items[s].rows.items[r].values[counter]))
                return true;
    return false;
}

Run run_with_counters(Arena *arena, const Run *run, const Counters *counters) {
    uint32_t source[MOST_COUNTERS];
    for (uint32_t i = 0; i < counters->count; i++)
        source[i] = counters_find(&run->counters, counters->items[i].name);
    Run copy = *run;
    copy.counters = *counters;
    copy.series.items = ARENA_NEW(arena, Series, run->series.count);
    for (uint32_t s = 0; s < run->series.count; s++) {
        const Series *from = &run->series.items[s];
        Series *to = &copy.series.items[s];
        *to = *from;
        to->rows.items = ARENA_NEW(arena, Row, from->rows.count);
        for (uint32_t r = 0; r < from->rows.count; r++) {
            Row row = from->rows.items[r];
            double *values = ARENA_NEW(arena, double, counters->count);
            for (uint32_t i = 0; i < counters->count; i++)
                values[i] = source[i] == NO_COUNTER ? NAN : row.values[source[i]];
            row.values = values;
            to->rows.items[r] = row;
        }
    }
    return copy;
}

const char *conditions_difference(Arena *arena, const Conditions *first, const Conditions *second) {
    static const char *const names[CONDITION_COUNT] = {"sources",
                                                       "GPUs",
                                                       "GPU descriptions",
                                                       "modes",
                                                       "caches",
                                                       "versions of Warpgauge",
                                                       "kinds of CPU counters"};
    for (Condition i = 0; i < CONDITION_COUNT; i++) {
        const char *one = first->of[i], *other = second->of[i];
        if (!*one || !*other || !strcmp(one, other))
            continue;
        // A description has a key on each line, in a fixed order.
        for (size_t length;
             (length = strcspn(one, "\n") + 1) <= strlen(one) && !strncmp(one, other, length);
             other += length)
            one += length;
        return arena_format(arena, "the %s differ (%.*s, then %.*s)", names[i],
                            (int)strcspn(one, "\n"), one, (int)strcspn(other, "\n"), other);
    }
    return NULL;
}
