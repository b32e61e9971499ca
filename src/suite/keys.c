#include "suite/keys.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "suite/entries.h"

static const char *const built_in_values[] = {"commit", "gpu", "project", "results", "version"};

static RunsOn take_runs_on(const Reader *reader) {
    static const char *const names[ON_COUNT] = {"simulator", "record", "native"};
    for (RunsOn on = 0; on < ON_COUNT; on++)
        if (!strcasecmp(take_text(reader), names[on]))
            return on;
    REJECT(reader, "on takes simulator, record or native, not '%s'", take_text(reader));
}

static Strings take_options(const Reader *reader) {
    static const char *const ours[] = {"--gpu", "--set", "--output", "-o"};
    Strings options = take_list(reader, false);
    for (uint32_t i = 0; i < options.count; i++)
        for (size_t j = 0; j < COUNT_OF(ours); j++)
            if (after_prefix(options.items[i], ours[j]))
                REJECT(reader, "options cannot hold %s; the keys gpus and gpu.KEY choose the card",
                       ours[j]);
    return options;
}

static Axis take_parameter(const Reader *reader, const char *name) {
    if (!*name || name[name_length(name)])
        REJECT(reader, "a parameter's name has only letters, digits and '_', unlike '%s'", name);
    for (size_t i = 0; i < COUNT_OF(built_in_values); i++)
        if (!strcmp(name, built_in_values[i]))
            REJECT(reader, "{%s} has a meaning already; give the parameter another name", name);
    return (Axis){name, take_distinct(reader)};
}

static Axis take_gpu_key(const Reader *reader, const char *name) {
    Axis axis = {name, take_distinct(reader)};
    Error error;
    if (!axis_check_gpu_key(&axis, &error))
        REJECT(reader, "%s", error.message);
    return axis;
}

// The keys that [suite] may give for all benchmarks.
static bool take_shared_key(Reader *reader, Benchmark *benchmark) {
    Arena *arena = reader->arena;
    const char *key = reader->entry->key, *name;
    if (key_is(reader, "gpus"))
        benchmark->gpus = take_distinct(reader);
    else if (key_is(reader, "on"))
        benchmark->on = take_runs_on(reader);
    else if (key_is(reader, "options"))
        benchmark->options = take_options(reader);
    else if (key_is(reader, "reuse"))
        benchmark->reuses = take_yes_or_no(reader);
    else if (key_is(reader, "timeout"))
        benchmark->timeout_s = take_seconds(reader);
    else if ((name = after_prefix(key, "threshold.")) || key_is(reader, "threshold"))
        *LIST_PUSH(arena, benchmark->thresholds) = (Threshold){name, take_fraction(reader, "off")};
    else if ((name = after_prefix(key, "param.")))
        axes_put(arena, &benchmark->parameters, take_parameter(reader, name));
    else if ((name = after_prefix(key, "gpu.")))
        axes_put(arena, &benchmark->gpu_keys, take_gpu_key(reader, name));
    else
        return false;
    return true;
}

static Script check_script(const Reader *reader, const Axes *parameters) {
    Parameters values = {0};
    for (size_t i = 0; i < COUNT_OF(built_in_values); i++)
        *LIST_PUSH(reader->arena, values) = (Parameter){built_in_values[i], ""};
    for (uint32_t i = 0; i < parameters->count; i++)
        *LIST_PUSH(reader->arena, values) = (Parameter){parameters->items[i].name, ""};
    Script script = script_read(reader->arena, reader->entry->value, &values);
    if (script.is_unclosed)
        REJECT(reader, "a quote is not closed");
    if (script.words.count == 1 && strchr("\"'", *reader->entry->value) &&
        strchr(*script.words.items, ' '))
        REJECT(
            reader,
            "remove the quotes around the command; a blank in a program's path takes a backslash");
    if (script.unknown)
        REJECT(reader, "{%s} has no value here; a benchmark gives it one with `param.%s = ...`",
               script.unknown, script.unknown);
    return script;
}

static const char *take_build(const Reader *reader) {
    Script script = check_script(reader, &(Axes){0});
    if (strings_have(&script.used, "gpu") || strings_have(&script.used, "results"))
        REJECT(reader, "one build serves all benchmarks, so it has no {gpu} or {results}");
    return script.words.count ? reader->entry->value : NULL;
}

static Strings take_inner_paths(const Reader *reader) {
    Strings paths = take_list(reader, true);
    for (uint32_t i = 0; i < paths.count; i++)
        if (*paths.items[i] == '/' ||
            strstr(arena_format(reader->arena, "/%s/", paths.items[i]), "/../"))
            REJECT(reader, "%s is not below the suite file's folder", paths.items[i]);
    return paths;
}

static bool take_suite_key(Reader *reader, Suite *suite) {
    const struct {
        const char *key, **text;
    } texts[] = {{"name", &suite->name},         {"store", &suite->store},
                 {"releases", &suite->releases}, {"base", &suite->base},
                 {"machine", &suite->machine},   {"commit_url", &suite->commit_url},
                 {"python", &suite->python}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (key_is(reader, texts[i].key)) {
            *texts[i].text = take_text(reader);
            return true;
        }
    if (key_is(reader, "build"))
        suite->build = take_build(reader);
    else if (key_is(reader, "build_timeout"))
        suite->build_timeout_s = take_seconds(reader);
    else if (key_is(reader, "allow_unsure"))
        suite->unsure_share = fmin(take_fraction(reader, "all"), 1);
    else if (key_is(reader, "wheel"))
        suite->wheel = take_list(reader, false);
    else if (key_is(reader, "benchmark_files"))
        suite->benchmark_files = take_inner_paths(reader);
    else if (key_is(reader, "slurm"))
        suite->slurm = take_list(reader, false);
    else
        return false;
    return true;
}

static Benchmark inherit(Arena *arena, const Benchmark *shared, const Section *section) {
    Benchmark heir = {.name = section->title,
                      .line = section->line,
                      .on = shared->on,
                      .reuses = shared->reuses,
                      .gpus = shared->gpus,
                      .timeout_s = shared->timeout_s};
    for (uint32_t i = 0; i < shared->parameters.count; i++)
        axes_put(arena, &heir.parameters, shared->parameters.items[i]);
    for (uint32_t i = 0; i < shared->gpu_keys.count; i++)
        axes_put(arena, &heir.gpu_keys, shared->gpu_keys.items[i]);
    for (uint32_t i = 0; i < shared->thresholds.count; i++)
        *LIST_PUSH(arena, heir.thresholds) = shared->thresholds.items[i];
    return heir;
}

static void check_run(const Reader *run, const Benchmark *benchmark) {
    Script script = check_script(run, &benchmark->parameters);
    bool names_results = benchmark->results || strings_have(&script.used, "results");
    if (!script.words.count)
        REJECT(run, "run needs a command");
    if (script.is_compound && benchmark_option(benchmark, "--suite"))
        REJECT(run, "a stock suite's run is one command; put what comes before it into build");
    if (benchmark->on == ON_NATIVE && !names_results)
        REJECT(run, "a native benchmark must write its results to {results}, or to the file that "
                    "`results = FILE` names");
    if (benchmark->on != ON_NATIVE && names_results)
        REJECT(run, "only a benchmark with `on = native` has a file of results");
}

// Keys that are options of `run` by another name.
static bool take_stock_suite_key(Reader *reader, Strings *options) {
    static const char *const kinds[] = {"nvbench", "gbench", "asv", "npbench"};
    Arena *arena = reader->arena;
    if (key_is(reader, "suite")) {
        size_t kind = 0;
        while (kind < COUNT_OF(kinds) && strcasecmp(kinds[kind], take_text(reader)) != 0)
            kind++;
        if (kind == COUNT_OF(kinds))
            REJECT(reader, "suite takes nvbench, gbench, asv or npbench, not '%s'",
                   take_text(reader));
        strings_add(arena, options, arena_format(arena, "--suite=%s", kinds[kind]));
    } else if (key_is(reader, "cases")) {
        strings_add(arena, options, arena_format(arena, "--filter=%s", reader->entry->value));
    } else if (key_is(reader, "case_timeout")) {
        strings_add(arena, options,
                    arena_format(arena, "--case-timeout=%.0f", ceil(take_seconds(reader))));
    } else {
        return false;
    }
    return true;
}

static void take_benchmark(Suite *suite, const Section *section, const Benchmark *shared) {
    Arena *arena = &suite->arena;
    if (!*section->title)
        reject_line(arena, suite->path, section->line, "give it a name: [benchmark NAME]");
    for (uint32_t i = 0; i < suite->benchmarks.count; i++)
        if (!strcmp(suite->benchmarks.items[i].name, section->title))
            reject_line(arena, suite->path, section->line, "line %u has a benchmark of this name",
                        suite->benchmarks.items[i].line);
    Benchmark benchmark = inherit(arena, shared, section);
    Reader run = {0}, card = {0};
    Strings stock_options = {0};
    bool has_options = false;
    for (uint32_t i = 0; i < section->entries.count; i++) {
        Reader reader = start_entry(arena, suite->path, section, i);
        has_options |= key_is(&reader, "options");
        if (after_prefix(reader.entry->key, "gpu"))
            card = reader;
        if (key_is(&reader, "run"))
            run = reader;
        else if (key_is(&reader, "results"))
            benchmark.results = take_text(&reader);
        else if (key_is(&reader, "version"))
            benchmark.version = take_text(&reader);
        else if (key_is(&reader, "formerly"))
            benchmark.former_names = take_distinct(&reader);
        else if (take_stock_suite_key(&reader, &stock_options))
            card = reader;
        else if (!take_shared_key(&reader, &benchmark))
            reject_key(&reader, section);
    }
    if (!run.entry)
        reject_line(arena, suite->path, section->line, "the benchmark needs `run = COMMAND`");
    if (card.entry && benchmark.on != ON_SIMULATOR)
        REJECT(&card, "%s is only for benchmarks on the simulator", card.entry->key);
    if (!has_options && benchmark.on == shared->on)
        strings_add_all(arena, &benchmark.options, shared->options.items);
    strings_add_all(arena, &benchmark.options, stock_options.items);
    check_run(&run, &benchmark);
    benchmark.run = run.entry->value;
    *LIST_PUSH(arena, suite->benchmarks) = benchmark;
}

Acceptance acceptance_take(Arena *arena, const Section *section, const char *origin) {
    Acceptance acceptance = {.cases = section->title, .reason = "", .change = -1};
    for (uint32_t i = 0; i < section->entries.count; i++) {
        Reader reader = start_entry(arena, origin, section, i);
        if (key_is(&reader, "change"))
            acceptance.change = take_fraction(&reader, "any");
        else if (key_is(&reader, "reason"))
            acceptance.reason = reader.entry->value;
        else
            reject_key(&reader, section);
    }
    if (!*acceptance.cases || !*acceptance.reason || acceptance.change < 0)
        reject_line(arena, origin, section->line,
                    "expected [accept CASES] with `change = PERCENT` and `reason = TEXT`");
    return acceptance;
}

void suite_take_sections(Suite *suite, const Sections *sections) {
    Arena *arena = &suite->arena;
    Benchmark shared = {.timeout_s = 3600, .reuses = true};
    strings_add(arena, &shared.gpus, "a100");
    const Section *end = sections->items + sections->count, *top = NULL;
    for (const Section *section = sections->items; section < end; section++) {
        if (strcasecmp(section->kind, "suite") != 0)
            continue;
        if (top)
            reject_line(arena, suite->path, section->line, "[suite] began on line %u", top->line);
        top = section;
    }
    for (uint32_t i = 0; top && i < top->entries.count; i++) {
        Reader reader = start_entry(arena, suite->path, top, i);
        if (!take_suite_key(&reader, suite) && !take_shared_key(&reader, &shared))
            reject_key(&reader, top);
    }
    suite->threshold = benchmark_threshold(&shared, NULL);
    for (const Section *section = sections->items; section < end; section++) {
        if (!strcasecmp(section->kind, "benchmark"))
            take_benchmark(suite, section, &shared);
        else if (!strcasecmp(section->kind, "accept"))
            *LIST_PUSH(arena, suite->acceptances) = acceptance_take(arena, section, suite->path);
        else if (section != top)
            reject_line(arena, suite->path, section->line,
                        "expected [suite], [benchmark NAME] or [accept CASES], not [%s]",
                        section->kind);
    }
}
