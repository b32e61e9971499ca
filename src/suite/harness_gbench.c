// Google Benchmark. With no least time, its loop runs one iteration, or as many as the code fixes.
#include <json-c/json_tokener.h>
#include <stdio.h>
#include <stdlib.h>

#include "cuda/gbench/hooks.h"
#include "import/case_names.h"
#include "suite/harness.h"

static Strings ask_for_cases(Harnessed *suite) {
    Strings argv = strings_from(&suite->arena, suite->command, SIZE_MAX);
    strings_add(&suite->arena, &argv, "--benchmark_list_tests=true");
    strings_add(&suite->arena, &argv, "--benchmark_format=console");
    return argv;
}

// Its expressions are POSIX's, in which a bracket holds any character but the caret plainly.
static const char *filter_for(Arena *arena, const char *name) {
    char *pattern = ARENA_NEW(arena, char, 3 * strlen(name) + 1), *at = pattern;
    for (; *name; name++)
        if (strchr("^\\", *name))
            at = mempcpy(at, (char[]){'\\', *name}, 2);
        else if (strchr(".[]$()|*+?{}", *name))
            at = mempcpy(at, (char[]){'[', *name, ']'}, 3);
        else
            *at++ = *name;
    return arena_format(arena, "--benchmark_filter=^%s$", pattern);
}

static double count_after(const char *name, const char *label) {
    const char *found = strstr(name, label);
    return found ? MAX(strtod(found + strlen(label), NULL), 1) : 1;
}

static HarnessCase case_named(Harnessed *suite, const char *name) {
    Arena *arena = &suite->arena;
    HarnessCase found = {.argv = strings_from(arena, suite->command, SIZE_MAX)};
    found.iterations = count_after(name, "/iterations:") * count_after(name, "/threads:");
    name_google_benchmark(name, arena, &found.result);
    const char *const options[] = {filter_for(arena, name), "--benchmark_min_time=0",
                                   "--benchmark_repetitions=1", "--benchmark_out_format=json",
                                   arena_format(arena, "--benchmark_out=%s", suite->answer)};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        strings_add(arena, &found.argv, options[i]);
    // A time in the code wins over the option, and would repeat the loop for very long.
    if (strstr(name, "/min_time:") || strstr(name, "/min_warmup_time:"))
        found.variable = GBENCH_ONE_LOOP_VARIABLE;
    return found;
}

static void read_cases(Harnessed *suite) {
    Arena *arena = &suite->arena;
    NameTable seen = {0};
    for (const char *line = harnessed_read(suite, suite->log); *line; line += *line == '\n') {
        size_t length = strcspn(line, "\n");
        const char *name = arena_string(arena, line, length);
        line += length;
        if (!length || !strncmp(name, "warpgauge: ", strlen("warpgauge: ")))
            continue;
        HarnessCase found = case_named(suite, name);
        if (names_find(&seen, name, length) != NAME_MISSING) {
            found.result.status = CASE_SKIPPED;
            found.result.reason = "an earlier case has its name, so it cannot be chosen; rename it";
        }
        names_put(&seen, arena, name, length, 0);
        *LIST_PUSH(arena, suite->cases) = found;
    }
}

// Of the first run. The report is not parsed whole, since a counter may be NaN in spellings that no
// parser takes.
static const char *text_after(Arena *arena, const char *report, const char *member) {
    const char *key = arena_format(arena, "\n      \"%s\": ", member), *found = strstr(report, key);
    if (!found)
        return NULL;
    json_object *value = json_tokener_parse(found + strlen(key));
    char kept[1024];
    snprintf(kept, sizeof kept, "%s", value ? json_object_get_string(value) : "");
    json_object_put(value);
    return arena_copy(arena, kept);
}

static void read_outcome(Harnessed *suite, const HarnessCase *ran, HarnessOutcome *outcome) {
    Arena *arena = &suite->arena;
    const char *report = harnessed_read(suite, suite->answer);
    const char *iterations = text_after(arena, report, "iterations");
    // A batch may have more than was promised. An aggregate's number is that of the repetitions.
    bool is_counted = iterations && !ran->variable &&
                      same_text(text_after(arena, report, "run_type"), "iteration");
    outcome->iterations = is_counted ? MAX(strtod(iterations, NULL), 1) : ran->iterations;
    if ((outcome->reason = text_after(arena, report, "error_message")))
        outcome->status = CASE_FAILED;
    else if ((outcome->reason = text_after(arena, report, "skip_message")))
        outcome->status = CASE_SKIPPED;
    // The list also holds whatever else the program printed.
    outcome->is_no_case =
        strstr(harnessed_read(suite, suite->log), "Failed to match any benchmark");
}

const Harness gbench_harness = {
    .name = "gbench",
    .label = "Google Benchmark",
    .stopwatch = STOPWATCH_BY_HOOK,
    .audit_library = GBENCH_HOOKS_LIBRARY,
    .unseen = "its loop was not found; link Google Benchmark as a shared library, or statically "
              "without stripping or link-time optimisation",
    .ask_for_cases = ask_for_cases,
    .read_cases = read_cases,
    .read_outcome = read_outcome,
};
