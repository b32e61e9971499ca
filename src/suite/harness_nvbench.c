// nvbench. With --profile it runs a state once, on an empty L2, between cudaProfilerStart and Stop.
// A state is chosen by giving every axis one value. The list that nvbench prints ignores the
// user's --benchmark and --axis, so those are applied here.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "suite/harness.h"

enum { MOST_CASES = 1000000 };

typedef struct {
    const char *name;
    bool is_power, is_float, is_number;
    Strings inputs; // as --axis takes them: exponents, for powers of two
} Axis;

// One --benchmark with the options after it; or those before the first, which apply to all.
typedef struct {
    const char *name;
    Strings options, axes;
} Scope;

typedef LIST(Scope) Scopes;

static bool is_option(const char *word, const char *letter, const char *name) {
    return !strcmp(word, letter) || !strcmp(word, name);
}

static Scopes scopes_of(Harnessed *suite) {
    Arena *arena = &suite->arena;
    Scopes scopes = {0};
    Scope *scope = LIST_PUSH(arena, scopes);
    for (char **word = suite->command; *word; word++) {
        if (word[1] && is_option(*word, "-b", "--benchmark")) {
            scope = LIST_PUSH(arena, scopes);
            scope->name = *++word;
        } else if (word[1] && is_option(*word, "-a", "--axis")) {
            strings_add(arena, &scope->axes, *++word);
        } else {
            strings_add(arena, &scope->options, *word);
        }
    }
    return scopes;
}

static Strings words_of(Arena *arena, const Strings *original) {
    return strings_from(arena, (char *const *)original->items, original->count);
}

static Strings ask_for_cases(Harnessed *suite) {
    Strings argv = words_of(&suite->arena, &scopes_of(suite).items[0].options);
    strings_add(&suite->arena, &argv, "--jsonlist-benches");
    return argv;
}

static const char *trimmed(Arena *arena, const char *text, size_t length) {
    for (; length && *text == ' '; length--)
        text++;
    while (length && text[length - 1] == ' ')
        length--;
    return arena_string(arena, text, length);
}

static Strings split(Arena *arena, const char *text, const char *separator) {
    Strings words = {0};
    for (size_t length; *text; text += length + (text[length] != '\0'))
        if ((length = strcspn(text, separator)))
            strings_add(arena, &words, trimmed(arena, text, length));
    return words;
}

static const char *shortest(Arena *arena, double value) {
    const char *text = arena_format(arena, "%.15g", value);
    return strtod(text, NULL) == value ? text : arena_format(arena, "%.17g", value);
}

static bool read_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end > text && !*end && isfinite(*number);
}

// "FIRST:LAST" or "FIRST:LAST:STRIDE". Empty where it is neither.
static Strings range_of(Arena *arena, const char *text, bool is_float) {
    Strings parts = split(arena, text, ":"), values = {0};
    double bounds[3] = {0, 0, 1};
    bool ok = parts.count == 2 || parts.count == 3;
    for (uint32_t i = 0; ok && i < parts.count; i++)
        ok = read_number(parts.items[i], &bounds[i]);
    double last = bounds[1] + (is_float ? bounds[2] / 2 : 0);
    if (!ok || bounds[2] <= 0 || (last - bounds[0]) / bounds[2] > MOST_CASES)
        return values;
    for (uint32_t i = 0; bounds[0] + i * bounds[2] <= last; i++)
        strings_add(arena, &values, arena_format(arena, "%.15g", bounds[0] + i * bounds[2]));
    return values;
}

// "NAME=VALUE", "NAME=[A,B]" or "NAME=[A:B]"; the name may end in "[pow2]".
static void override_axis(Arena *arena, Axis *axes, size_t count, const char *option) {
    const char *name = trimmed(arena, option, strcspn(option, "[=")), *value = strchr(option, '=');
    Axis *axis = axes;
    while (axis < axes + count && strcmp(axis->name, name))
        axis++;
    if (!value || axis == axes + count)
        escape_with(arena->escape, ERROR_INVALID,
                    "--axis %s: a benchmark has no axis '%s', or no value is given; put the option "
                    "after the --benchmark that it is for",
                    option, name);
    axis->is_power = memmem(option, (size_t)(value - option), "pow2", strlen("pow2"));
    value += strspn(value + 1, " [") + 1;
    value = trimmed(arena, value, strcspn(value, "]"));
    bool is_range = axis->is_number && !strchr(value, ',') && strchr(value, ':');
    axis->inputs = is_range ? range_of(arena, value, axis->is_float) : split(arena, value, ",");
    if (!axis->inputs.count)
        escape_with(arena->escape, ERROR_INVALID, "--axis %s gives no values, or too many", option);
}

static const char *text_or_empty(Arena *arena, const json_object *object, const char *member) {
    const char *text = json_member_text(arena, object, member);
    return text ? text : "";
}

static Axis read_axis(Arena *arena, const json_object *listed) {
    const char *type = text_or_empty(arena, listed, "type");
    Axis axis = {.name = text_or_empty(arena, listed, "name"),
                 .is_power = !strcmp(text_or_empty(arena, listed, "flags"), "pow2"),
                 .is_float = !strcmp(type, "float64")};
    axis.is_number = axis.is_float || !strcmp(type, "int64");
    const json_object *values = json_object_object_get(listed, "values");
    for (size_t i = 0; i < json_list_length(values); i++) {
        const json_object *value = json_object_array_get_idx(values, i);
        double exact = json_object_get_double(json_object_object_get(value, "value"));
        strings_add(arena, &axis.inputs,
                    axis.is_float ? shortest(arena, exact)
                                  : text_or_empty(arena, value, "input_string"));
    }
    return axis;
}

static Parameter parameter_of(Arena *arena, const Axis *axis, const char *input) {
    double exponent;
    if (axis->is_power && read_number(input, &exponent) && exponent >= 0 && exponent < 63)
        input = arena_format(arena, "%" PRIu64, UINT64_C(1) << (unsigned)exponent);
    return (Parameter){axis->name, input};
}

// A lone value may not hold a colon, as names of types do; one in a list may.
static void choose_value(Arena *arena, const Axis *axis, const char *input, HarnessCase *chosen) {
    if (strpbrk(input, ",]") || !*input) {
        if (axis->inputs.count == 1)
            return;
        chosen->result.status = CASE_FAILED;
        chosen->result.reason = "nvbench cannot choose a value that is empty or holds ',' or ']'; "
                                "rename it, as with NVBENCH_DECLARE_TYPE_STRINGS";
    }
    strings_add(arena, &chosen->argv, "--axis");
    strings_add(arena, &chosen->argv,
                arena_format(arena, strchr(input, ':') ? "%s%s=[%s,,]" : "%s%s=%s", axis->name,
                             axis->is_power ? "[pow2]" : "", input));
}

// The last axis changes fastest.
static void add_states(Harnessed *suite, const char *name, const Strings *argv, const Axis *axes,
                       uint32_t count) {
    Arena *arena = &suite->arena;
    uint64_t states = 1;
    for (uint32_t a = 0; a < count; a++)
        states = MIN(states * axes[a].inputs.count, MOST_CASES + 1);
    if (suite->cases.count + states > MOST_CASES)
        escape_with(arena->escape, ERROR_INVALID,
                    "it has over %d states; choose some with --benchmark and --axis", MOST_CASES);
    for (uint64_t state = 0; state < states; state++) {
        Parameter *parameters = ARENA_NEW(arena, Parameter, count + 1);
        HarnessCase chosen = {{name, .parameters = parameters, .parameter_count = count},
                              .argv = words_of(arena, argv)};
        uint64_t stride = states;
        for (uint32_t a = 0; a < count; a++) {
            stride /= axes[a].inputs.count;
            const char *input = axes[a].inputs.items[state / stride % axes[a].inputs.count];
            parameters[a] = parameter_of(arena, &axes[a], input);
            choose_value(arena, &axes[a], input, &chosen);
        }
        *LIST_PUSH(arena, suite->cases) = chosen;
    }
}

static void add_benchmark(Harnessed *suite, const json_object *listed, size_t index,
                          const Scope *all, const Scope *own) {
    Arena *arena = &suite->arena;
    const json_object *listed_axes = json_object_object_get(listed, "axes");
    uint32_t count = (uint32_t)json_list_length(listed_axes);
    Axis *axes = ARENA_NEW(arena, Axis, count + 1);
    for (uint32_t a = 0; a < count; a++)
        axes[a] = read_axis(arena, json_object_array_get_idx(listed_axes, a));
    for (uint32_t i = 0; i < all->axes.count; i++)
        override_axis(arena, axes, count, all->axes.items[i]);
    for (uint32_t i = 0; i < own->axes.count; i++)
        override_axis(arena, axes, count, own->axes.items[i]);

    Strings argv = words_of(arena, &all->options);
    const char *const ours[] = {"--json",
                                suite->answer,
                                "--profile",
                                "--devices",
                                "0",
                                "--benchmark",
                                arena_format(arena, "%zu", index)};
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        strings_add(arena, &argv, ours[i]);
    for (uint32_t i = 0; i < own->options.count; i++)
        strings_add(arena, &argv, own->options.items[i]);
    add_states(suite, text_or_empty(arena, listed, "name"), &argv, axes, count);
}

static size_t index_of(Arena *arena, const json_object *benchmarks, const char *name) {
    for (size_t i = 0; i < json_list_length(benchmarks); i++)
        if (!strcmp(name, arena_format(arena, "%zu", i)) ||
            !strcmp(name, text_or_empty(arena, json_object_array_get_idx(benchmarks, i), "name")))
            return i;
    escape_with(arena->escape, ERROR_NOT_FOUND, "it has no benchmark '%s'; its --list names them",
                name);
}

static void read_cases(Harnessed *suite) {
    const json_object *benchmarks = harnessed_read_member(suite, suite->log, "benchmarks");
    if (!json_list_length(benchmarks))
        escape_with(suite->arena.escape, ERROR_INVALID,
                    "it lists no benchmarks for --jsonlist-benches, as an nvbench program would");
    Scopes scopes = scopes_of(suite);
    for (size_t i = 0; scopes.count == 1 && i < json_list_length(benchmarks); i++)
        add_benchmark(suite, json_object_array_get_idx(benchmarks, i), i, scopes.items,
                      &(Scope){0});
    for (const Scope *own = scopes.items + 1; own < scopes.items + scopes.count; own++) {
        size_t i = index_of(&suite->arena, benchmarks, own->name);
        add_benchmark(suite, json_object_array_get_idx(benchmarks, i), i, scopes.items, own);
    }
}

static const json_object *only_item(const json_object *list) {
    return json_list_length(list) == 1 ? json_object_array_get_idx(list, 0) : NULL;
}

static bool is_cpu_only(Arena *arena, const json_object *state) {
    const json_object *summaries = json_object_object_get(state, "summaries");
    for (size_t i = 0; i < json_list_length(summaries); i++)
        if (after_prefix(text_or_empty(arena, json_object_array_get_idx(summaries, i), "tag"),
                         "nv/cpu_only/"))
            return true;
    return false;
}

static void read_outcome(Harnessed *suite, const HarnessCase *ran, HarnessOutcome *outcome) {
    (void)ran;
    static const char thrown[] = "Unexpected error: ";
    outcome->own_bytes = suite->l2_bytes; // the buffer that it fills to empty L2
    const json_object *benchmarks = harnessed_read_member(suite, suite->answer, "benchmarks");
    json_object *state =
        (json_object *)only_item(json_object_object_get(only_item(benchmarks), "states"));
    const char *skip = json_member_text(&suite->arena, state, "skip_reason");
    if (skip) {
        outcome->status = strncmp(skip, thrown, strlen(thrown)) ? CASE_SKIPPED : CASE_FAILED;
        outcome->reason = skip;
    } else if (is_cpu_only(&suite->arena, state)) {
        outcome->status = CASE_SKIPPED;
        outcome->reason = "it measures only the CPU";
    } else if (benchmarks && !state) {
        outcome->status = CASE_FAILED;
        outcome->reason = "nvbench did not run this one state alone";
    }
}

const Harness nvbench_harness = {
    .name = "nvbench",
    .label = "nvbench",
    .stopwatch = STOPWATCH_BY_PROFILER,
    .unseen = "it never called cudaProfilerStart: it has no state.exec, or its nvbench is from "
              "before November 2025",
    .ask_for_cases = ask_for_cases,
    .read_cases = read_cases,
    .read_outcome = read_outcome,
};
