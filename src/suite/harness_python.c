// asv and NPBench. Their own runners time the host, so cuda/python/warpgauge_cases.py runs the
// cases, in the user's interpreter.
#include <sys/stat.h>

#include "suite/harness.h"

static bool names_suite(const char *word) {
    struct stat status;
    const char *suffix = strrchr(word, '.');
    return !stat(word, &status) &&
           (S_ISDIR(status.st_mode) || (suffix && !strncmp(suffix, ".json", strlen(".json"))));
}

// The interpreter may be several words, such as `micromamba run -p FOLDER python`.
static Strings runner_for(Harnessed *suite, const char *kind, const char *request) {
    Arena *arena = &suite->arena;
    size_t folder = 0;
    for (size_t i = 1; suite->command[i]; i++)
        folder = names_suite(suite->command[i]) ? i : folder;
    if (!folder)
        escape_with(arena->escape, ERROR_INVALID,
                    "it names no folder; write the interpreter and then the suite's folder, as in "
                    "`-- python %s`",
                    strcmp(kind, "asv") ? kind : "benchmarks");
    Strings argv = strings_from(arena, suite->command, folder);
    strings_add(arena, &argv, arena_format(arena, "%spython/warpgauge_cases.py", suite->libraries));
    strings_add(arena, &argv, kind);
    strings_add(arena, &argv, suite->answer);
    strings_add(arena, &argv, request);
    for (char **word = suite->command + folder; *word; word++)
        strings_add(arena, &argv, *word);
    return argv;
}

static void read_status(Arena *arena, const json_object *from, CaseStatus *status,
                        const char **reason) {
    const char *name = json_member_text(arena, from, "status");
    for (CaseStatus each = 0; name && each < CASE_STATUS_COUNT; each++)
        if (!strcmp(name, case_status_names[each]))
            *status = each;
    *reason = json_member_text(arena, from, "reason");
}

static void read_case(Harnessed *suite, const char *kind, const json_object *listed) {
    Arena *arena = &suite->arena;
    const json_object *pairs = json_object_object_get(listed, "parameters");
    uint32_t count = (uint32_t)json_list_length(pairs);
    Parameter *parameters = ARENA_NEW(arena, Parameter, count + 1);
    Case result = {.benchmark = json_member_text(arena, listed, "benchmark"),
                   .version = json_member_text(arena, listed, "version"),
                   .parameters = parameters,
                   .parameter_count = count};
    const char *request = json_member_text(arena, listed, "request");
    bool is_whole = result.benchmark && request;
    for (uint32_t i = 0; i < count; i++) {
        const json_object *pair = json_object_array_get_idx(pairs, i);
        parameters[i] = (Parameter){json_member_text(arena, pair, "name"),
                                    json_member_text(arena, pair, "value")};
        is_whole &= parameters[i].name && parameters[i].value;
    }
    if (!is_whole)
        escape_with(arena->escape, ERROR_INVALID, "its list of cases is damaged");
    read_status(arena, listed, &result.status, &result.reason);
    HarnessCase found = {result, .argv = runner_for(suite, kind, request)};
    *LIST_PUSH(arena, suite->cases) = found;
}

static void read_cases(Harnessed *suite, const char *kind) {
    const json_object *cases = harnessed_read_member(suite, suite->answer, "cases");
    if (!cases)
        escape_with(suite->arena.escape, ERROR_INVALID,
                    "it gave no list; the command must start with a Python interpreter");
    for (size_t i = 0; i < json_list_length(cases); i++)
        read_case(suite, kind, json_object_array_get_idx(cases, i));
}

static void read_outcome(Harnessed *suite, const HarnessCase *ran, HarnessOutcome *outcome) {
    (void)ran;
    read_status(&suite->arena, harnessed_read_member(suite, suite->answer, "outcome"),
                &outcome->status, &outcome->reason);
}

static Strings ask_asv(Harnessed *suite) {
    return runner_for(suite, "asv", "list");
}

static void read_asv(Harnessed *suite) {
    read_cases(suite, "asv");
}

static Strings ask_npbench(Harnessed *suite) {
    return runner_for(suite, "npbench", "list");
}

static void read_npbench(Harnessed *suite) {
    read_cases(suite, "npbench");
}

static const char unseen[] = "its process ended before the benchmark was called";

const Harness asv_harness = {.name = "asv",
                             .label = "asv",
                             .stopwatch = STOPWATCH_BY_HOOK,
                             .unseen = unseen,
                             .ask_for_cases = ask_asv,
                             .read_cases = read_asv,
                             .read_outcome = read_outcome};

const Harness npbench_harness = {.name = "npbench",
                                 .label = "NPBench",
                                 .stopwatch = STOPWATCH_BY_HOOK,
                                 .unseen = unseen,
                                 .ask_for_cases = ask_npbench,
                                 .read_cases = read_npbench,
                                 .read_outcome = read_outcome};
