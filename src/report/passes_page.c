// Recorded CPU regions as a page, whose script is web/passes, and as a Chrome trace.
#include <math.h>
#include <stdlib.h>

#include "report/page.h"
#include "report/passes.h"

extern const PageBundle passes_bundle;

enum { MOST_BARS = 20000 };

static int longest_first(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a < b) - (a > b);
}

// How long a pass must be to get a bar. A pass outlasts those within it, so nesting stays whole.
static double shortest_bar(const Passes *passes, Arena *arena) {
    uint32_t count = 0;
    double *times = ARENA_NEW(arena, double, passes->passes.count + 1);
    for (uint32_t i = 0; i < passes->passes.count; i++)
        if (!isnan(passes->passes.items[i].time_ns))
            times[count++] = passes->passes.items[i].time_ns;
    qsort(times, count, sizeof *times, longest_first);
    return count > MOST_BARS ? times[MOST_BARS - 1] : 0;
}

// A row of numbers for each bar, as main.js reads them.
static json_object *json_bars(const PassTotals *totals, Arena *arena) {
    const Passes *passes = &totals->passes;
    NameTable places = {0};
    for (uint32_t i = 0; i < totals->regions.count; i++)
        names_put(&places, arena, (const char *)&totals->regions.items[i].name, sizeof(char *), i);
    double shortest = shortest_bar(passes, arena);
    int cpu_time = passes_find_counter(passes, COUNTER_CPU_TIME);
    Numbers bars = {0};
    for (uint32_t i = 0, count = 0; i < passes->passes.count && count < MOST_BARS; i++) {
        const Pass *pass = &passes->passes.items[i];
        if (!(pass->time_ns >= shortest))
            continue;
        const double row[] = {names_find(&places, (const char *)&pass->region, sizeof(char *)),
                              pass->process,
                              pass->thread,
                              pass->depth,
                              pass->start_ns,
                              pass->time_ns,
                              cpu_time < 0 ? NAN : pass->counts[cpu_time],
                              pass->work};
        for (size_t column = 0; column < COUNT_OF(row); column++)
            numbers_add(&bars, row[column]);
        count++;
    }
    return numbers_finish(&bars, arena);
}

static json_object *json_changes(const CaseComparison *comparison) {
    static const char *const verdicts[] = {
        [VERDICT_FINE] = "fine", [VERDICT_REGRESSION] = "regression", [VERDICT_NONE] = "none"};
    json_object *object = json_object_new_object(), *changes = json_object_new_array();
    for (uint32_t i = 0; i < comparison->cases.count; i++) {
        const CaseChange *change = &comparison->cases.items[i];
        const ValueChange *value = change->value_count ? change->values : NULL;
        json_object *entry = json_object_new_object();
        json_put(entry, "name", json_text(changed_case(change)->benchmark));
        json_put(entry, "judged", json_text(judged_names[change->judged]));
        json_put(entry, "measure", json_text(value ? value->after->name : ""));
        json_put(entry, "old", value ? json_number(value->before->value) : NULL);
        json_put(entry, "new", value ? json_number(value->after->value) : NULL);
        json_object_array_add(changes, entry);
    }
    json_put(object, "verdict", json_text(verdicts[comparison->verdict]));
    json_put(object, "obstacles",
             json_texts(comparison->obstacles.items, comparison->obstacles.count));
    json_put(object, "changes", changes);
    return object;
}

static bool add_runs(json_object *runs, const ReportedPasses *reported, Arena *arena) {
    if (setjmp(arena->escape->target))
        return false;
    for (uint32_t i = 0; i < reported->count; i++) {
        const PassTotals *totals = &reported->runs[i];
        const char *problem = run_problem(&totals->info);
        json_object *run = json_pass_totals(totals, &(ProfileView){0});
        json_object_array_add(runs, run);
        json_put(run, "problem", problem ? json_text(problem) : NULL);
        json_put(run, "bars", json_bars(totals, arena));
    }
    return true;
}

bool report_passes_as_page(FILE *file, const ReportedPasses *reported, Error *error) {
    Escape escape = {.error = error};
    Arena arena = {.escape = &escape};
    json_object *data = json_document(), *runs = json_object_new_array();
    json_put(data, "runs", runs);
    json_put(data, "comparison", reported->comparison ? json_changes(reported->comparison) : NULL);
    bool ok = add_runs(runs, reported, &arena);
    arena_release(&arena);
    if (ok)
        return page_print(file, &passes_bundle, data, error);
    json_object_put(data);
    return false;
}

static bool print_events(FILE *file, const ReportedPasses *reported, uint32_t run, Error *error) {
    const Passes *passes = &reported->runs[run].passes;
    const char *age = reported->count == 1 ? "" : run ? "new " : "old ";
    for (uint32_t i = 0, named = 0; i < passes->passes.count; i++) {
        const Pass *pass = &passes->passes.items[i];
        if (isnan(pass->time_ns))
            return error_set(error, ERROR_INVALID,
                             "AutoPerf's files have no times, and so no timeline for --trace");
        // Viewers take process 0 and thread 0 for the system's own.
        unsigned process = 1 + pass->process * MOST_REPORTED + run;
        for (; named <= pass->process && named < passes->passes.count; named++)
            fprintf(file,
                    ",\n{ \"name\": \"process_name\", \"ph\": \"M\", \"pid\": %u, "
                    "\"args\": { \"name\": \"%sprocess %u\" } }",
                    1 + named * MOST_REPORTED + run, age, named);
        json_object *event = json_object_new_object();
        json_put(event, "name", json_text(pass->region));
        json_put(event, "args", json_pass_metrics(passes, pass));
        fputs(",\n", file);
        if (!json_print_members(file, event, error))
            return false;
        fprintf(file,
                ", \"cat\": \"region\", \"ph\": \"X\", \"pid\": %u, \"tid\": %u, \"ts\": %.3f, "
                "\"dur\": %.3f }",
                process, pass->thread + 1, pass->start_ns / 1000, pass->time_ns / 1000);
    }
    return true;
}

bool report_passes_as_trace(FILE *file, const ReportedPasses *reported, Error *error) {
    bool ok = true;
    trace_begin(file);
    for (uint32_t run = 0; ok && run < reported->count; run++)
        ok = print_events(file, reported, run, error);
    fputs(" ] }\n", file);
    return ok;
}
