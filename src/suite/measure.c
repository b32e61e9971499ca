#include "suite/measure.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "import/results.h"
#include "profile/digests.h"
#include "report/formats.h"

enum { MOST_KERNELS = 100 };

// Gives a program's own case the point's name, parameters and version.
static bool add_case(Arena *arena, const Point *point, Case inner, CaseSet *set, Error *error) {
    const char *name = point->benchmark->name;
    Parameters all = {0};
    for (uint32_t i = 0; i < point->parameters.count; i++)
        *LIST_PUSH(arena, all) = point->parameters.items[i];
    for (uint32_t i = 0; i < inner.parameter_count; i++) {
        Parameter own = inner.parameters[i];
        bool repeats = false;
        for (uint32_t j = 0; j < point->parameters.count; j++)
            repeats |=
                !strcmp(all.items[j].name, own.name) && !strcmp(all.items[j].value, own.value);
        if (!repeats)
            *LIST_PUSH(arena, all) = own;
    }
    for (uint32_t i = 0; point->card && i < point->card->changes.count; i++)
        *LIST_PUSH(arena, all) = point->card->changes.items[i];
    inner.benchmark = inner.benchmark ? arena_format(arena, "%s/%s", name, inner.benchmark) : name;
    inner.version = inner.version ? arena_format(arena, "%s/%s", point->version, inner.version)
                                  : point->version;
    inner.parameters = all.items;
    inner.parameter_count = all.count;
    return case_set_add(set, &inner, error);
}

bool add_failed_case(Arena *arena, const Point *point, Outcome outcome, CaseSet *set,
                     Error *error) {
    return add_case(arena, point, (Case){.status = outcome.status, .reason = outcome.reason}, set,
                    error);
}

// ---- What a run left ----

static Origin weakest_origin(unsigned origins) {
    Origin origin = ORIGIN_COUNT - 1;
    while (origin > ORIGIN_SIMULATED && !(origins >> origin & 1))
        origin--;
    return origin;
}

// As in `compare`, one slow kernel must not hide among the others. Projected times are too loose
// for that.
static uint32_t list_kernels(Arena *arena, const Summary *summary, Origin origin,
                             CaseValue *values) {
    bool is_worthwhile = summary->kernels.count > 1 && origin == ORIGIN_SIMULATED;
    uint32_t count = is_worthwhile ? MIN(summary->kernels.count, MOST_KERNELS) : 0;
    for (uint32_t i = 0; i < count; i++) {
        const KernelSummary *kernel = summary->kernels.items[i];
        values[i] = (CaseValue){
            .name = arena_format(arena, VALUE_OF_KERNEL "%s", distinct_name(summary, kernel)),
            .unit = summary->timed ? "ns" : "",
            .value = summary_cost(&kernel->total.values, summary->timed)};
    }
    return count;
}

// A program without cases of its own is one case: all its launches.
static bool add_total(Arena *arena, const Summary *summary, CaseSet *set, Error *error) {
    static const Metric metrics[] = {METRIC_TIME_NS, METRIC_ENERGY_J, METRIC_PEAK_MEMORY_BYTES};
    const MetricValues *total = &summary->launch_total.values;
    Origin origin = weakest_origin(summary->origins);
    double doubt =
        share_of(metric_get(total, METRIC_TIME_UNCERTAINTY_NS), metric_get(total, METRIC_TIME_NS));
    CaseValue values[COUNT_OF(metrics) + 1 + MOST_KERNELS];
    uint32_t count = 0;
    if (!summary->timed)
        values[count++] =
            (CaseValue){.name = "work", .unit = "", .origin = origin, .value = summary_work(total)};
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        if (!total->present[metrics[i]])
            continue;
        bool is_counted = metrics[i] == METRIC_PEAK_MEMORY_BYTES && origin == ORIGIN_PROJECTED;
        double value = total->value[metrics[i]];
        values[count++] = (CaseValue){.name = metric_info[metrics[i]].name,
                                      .unit = metric_info[metrics[i]].unit,
                                      .origin = is_counted ? ORIGIN_SIMULATED : origin,
                                      .has_interval = origin == ORIGIN_PROJECTED && !is_counted,
                                      .value = value,
                                      .low = value * (1 - doubt),
                                      .high = value * (1 + doubt)};
    }
    count += list_kernels(arena, summary, origin, values + count);
    return case_set_add(set, &(Case){.benchmark = "", .values = values, .value_count = count},
                        error);
}

// A profile with cases of its own stays good where some of them failed, so that `run` did.
static bool read_profile(Arena *arena, const char *path, bool ended_well, CaseSet *found,
                         Error *error) {
    Profile *profile = profile_open(path, error);
    if (!profile)
        return false;
    Summary summary = {0};
    bool has_cases = profile_has_cases(profile);
    bool ok = has_cases ? profile_read_cases(profile, found, error)
                        : ended_well && summary_read(&summary, profile, error);
    const char *problem = ok ? run_problem(has_cases ? &found->info : &summary.info) : NULL;
    if (problem)
        ok = error_set(error, ERROR_INVALID, "the run is incomplete: %s", problem);
    else if (ok && !has_cases && !summary.launches)
        ok = error_set(error, ERROR_INVALID, "the program launched no kernel");
    else if (ok && !has_cases)
        ok = add_total(arena, &summary, found, error) &&
             case_set_text(found, FACT_TOOLCHAIN, run_fact(&summary.info, FACT_TOOLCHAIN), error) &&
             case_set_text(found, FACT_REUSED, run_fact(&summary.info, FACT_REUSED), error);
    summary_release(&summary);
    profile_close(profile);
    return ok;
}

// A benchmark tool's file has cases. A profiler's export becomes a profile first.
static bool read_native(const Workplace *place, const char *path, const char *profile,
                        CaseSet *found, Error *error) {
    if (results_recognize(path))
        return results_read(path, found, error);
    Text ignored = {0};
    Invocation import = {.argv = WORDS(place->session->self, "import", path, "-o", profile),
                         .output = &ignored};
    bool ok = process_check(&import, error) &&
              read_profile(place->session->arena, profile, true, found, error);
    text_release(&ignored);
    return ok;
}

static bool take_cases(const Workplace *place, const Point *point, const CaseSet *found,
                       const char *profile_id, CaseSet *set, Error *error) {
    static const char *const carried[] = {FACT_TOOLCHAIN,   FACT_REUSED, FACT_HARDWARE,
                                          FACT_ENVIRONMENT, FACT_GPU,    FACT_IMPORTED_FORMATS};
    enum { CARRIED_FROM_SIMULATOR = 2 };
    bool ok = true;
    for (size_t i = 0; ok && i < (point->card ? CARRIED_FROM_SIMULATOR : COUNT_OF(carried)); i++)
        ok = case_set_text(set, carried[i], run_fact(&found->info, carried[i]), error);
    for (uint32_t i = 0; ok && i < found->cases.count; i++) {
        Case inner = found->cases.items[i];
        inner.benchmark = *inner.benchmark ? inner.benchmark : NULL;
        inner.profile = profile_id;
        ok = add_case(place->session->arena, point, inner, set, error);
    }
    return ok;
}

// ---- Running ----

static void add_simulator(const Workplace *place, const Point *point, const char *earlier,
                          Strings *argv) {
    static const char *const without_reuse[] = {"--skip-blocks", "--selection", "--checkpoint",
                                                "--cpu-time", "--reuse"};
    Arena *arena = place->session->arena;
    const Card *card = point->card;
    strings_add_all(arena, argv, WORDS(place->session->self, "run", "--gpu", card->source));
    for (uint32_t i = 0; i < card->changes.count; i++)
        strings_add(arena, argv,
                    arena_format(arena, "--set=%s=%s", card->changes.items[i].name,
                                 card->changes.items[i].value));
    const Benchmark *benchmark = point->benchmark;
    const char *mode = benchmark_option(benchmark, "--mode");
    bool can_reuse = benchmark->reuses && !(mode && after_prefix(mode, "count"));
    for (size_t i = 0; i < COUNT_OF(without_reuse); i++)
        can_reuse &= !benchmark_option(benchmark, without_reuse[i]);
    if (can_reuse)
        strings_add(arena, argv, earlier ? arena_format(arena, "--reuse=%s", earlier) : "--digest");
}

static Parameters gather_values(const Workplace *place, const Point *point, const char *results) {
    Arena *arena = place->session->arena;
    Parameters values = {0};
    for (uint32_t i = 0; i < place->values.count; i++)
        *LIST_PUSH(arena, values) = place->values.items[i];
    for (uint32_t i = 0; i < point->parameters.count; i++)
        *LIST_PUSH(arena, values) = point->parameters.items[i];
    *LIST_PUSH(arena, values) = (Parameter){"gpu", point->card ? point->card->name : ""};
    *LIST_PUSH(arena, values) = (Parameter){"results", results};
    return values;
}

// A file that the run did not touch is an earlier point's, or was committed.
static bool was_written(const char *path, const struct stat *before, Error *error) {
    struct stat after;
    return (!stat(path, &after) &&
            (after.st_ino != before->st_ino || after.st_ctim.tv_sec != before->st_ctim.tv_sec ||
             after.st_ctim.tv_nsec != before->st_ctim.tv_nsec)) ||
           error_set(error, ERROR_NOT_FOUND, "the benchmark did not write its results");
}

static const char *place_results(const Workplace *place, const Point *point) {
    Arena *arena = place->session->arena;
    const char *named = point->benchmark->results;
    if (!named)
        return workplace_scratch(place, "results.json");
    Parameters values = gather_values(place, point, "");
    const char *path = word_filled(arena, named, &values, &(Strings){0});
    if (*path == '/')
        return path;
    path = arena_format(arena, "%s/%s", place->folder, path);
    if (!place->session->request.in_place)
        remove(path); // or a tool that appends would mix the points
    return path;
}

bool measure_point(const Workplace *place, const Point *point, const char *earlier, Store *store,
                   CaseSet *set, Outcome *outcome, Error *error) {
    Arena *arena = place->session->arena;
    const Benchmark *benchmark = point->benchmark;
    const char *profile = workplace_scratch(place, "profile.wgp");
    const char *results = place_results(place, point);
    Strings argv = {0};
    if (benchmark->on == ON_SIMULATOR)
        add_simulator(place, point, earlier, &argv);
    if (benchmark->on == ON_RECORD)
        strings_add_all(arena, &argv, WORDS(place->session->self, "record"));
    if (benchmark->on != ON_NATIVE) {
        strings_add_all(arena, &argv, benchmark->options.items);
        strings_add_all(arena, &argv, WORDS("-o", profile, "--"));
    }
    Parameters values = gather_values(place, point, results);
    Script script = script_read(arena, benchmark->run, &values);
    // A stock suite's program is given more arguments, so no shell may stand before it.
    bool is_expanded = script.needs_shell && benchmark_option(benchmark, "--suite");
    if (!is_expanded)
        strings_add_all(arena, &argv, script_argv(arena, &script));
    const char *const *command =
        is_expanded ? script_argv_after(arena, &script, &argv) : argv.items;
    struct stat before = {0};
    stat(results, &before);
    if (!workplace_run(place, "the benchmark", command, &values, benchmark->timeout_s, outcome,
                       error))
        return false;

    CaseSet found = {0};
    Error fault = {0};
    bool ended_well = outcome->status == CASE_OK, has_cases;
    if (benchmark->on == ON_NATIVE)
        has_cases = ended_well && was_written(results, &before, &fault) &&
                    read_native(place, results, profile, &found, &fault);
    else
        has_cases = outcome->status != CASE_TIMED_OUT &&
                    read_profile(arena, profile, ended_well, &found, &fault);
    has_cases = has_cases && (found.cases.count ||
                              error_set(&fault, ERROR_INVALID, "the benchmark gave no case"));
    bool ok = !process_interruption();
    if (ok && has_cases) {
        ObjectId id;
        bool has_profile = !stat(profile, &before);
        *outcome = (Outcome){CASE_OK, NULL};
        ok = (!has_profile || store_put_attachment(store, profile, &id, error)) &&
             take_cases(place, point, &found, has_profile ? id.text : NULL, set, error);
    } else if (ended_well) {
        *outcome = (Outcome){CASE_FAILED, arena_format(arena, "%s", fault.message)};
    }
    case_set_release(&found);
    return ok;
}
