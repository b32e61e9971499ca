// Google Benchmark's JSON. A case is the median of its repetitions; aggregates stand in where the
// file has only those.
#include <math.h>
#include <string.h>

#include "import/case_names.h"
#include "import/results_reader.h"

typedef struct {
    const char *name;
    LIST(const Node *) repetitions;
    const Node *mean, *median, *deviation;
    const Node *trouble; // the first row that failed or was skipped
} Benchmark;

typedef struct {
    ResultsReader *reader;
    LIST(Benchmark) benchmarks;
    NameTable places, row_names;
} Gathering;

// Old files mark an aggregate only by a suffix, which a benchmark's own name may have too.
static const char *old_aggregate(const Gathering *gathering, const char *name, size_t *length) {
    static const char *const suffixes[] = {"_mean", "_median", "_stddev", "_cv"};
    const char *suffix = strrchr(name, '_');
    for (size_t i = 0; suffix && i < COUNT_OF(suffixes); i++) {
        if (strcmp(suffix, suffixes[i]))
            continue;
        const char *sibling = arena_format(&gathering->reader->scratch, "%.*s%s",
                                           (int)(suffix - name), name, i ? "_mean" : "_stddev");
        if (names_find(&gathering->row_names, sibling, strlen(sibling)) == NAME_MISSING)
            return NULL;
        *length = (size_t)(suffix - name);
        return suffix + 1;
    }
    return NULL;
}

static Benchmark *benchmark_named(Gathering *gathering, const char *name, size_t length) {
    Arena *arena = &gathering->reader->scratch;
    uint32_t place = names_find(&gathering->places, name, length);
    if (place != NAME_MISSING)
        return &gathering->benchmarks.items[place];
    names_put(&gathering->places, arena, name, length, gathering->benchmarks.count);
    Benchmark *added = LIST_PUSH(arena, gathering->benchmarks);
    added->name = arena_string(arena, name, length);
    return added;
}

static bool is_true(const Node *row, const char *key) {
    return node_is(node_member(row, key), NODE_TRUE);
}

static void gather_row(Gathering *gathering, const Node *row) {
    const char *name = member_string(row, "name"), *run_name = member_string(row, "run_name");
    const char *type = member_string(row, "run_type"),
               *aggregate = member_string(row, "aggregate_name");
    bool has_trouble = is_true(row, "error_occurred") || is_true(row, "skipped");
    if (node_member(row, "big_o") || node_member(row, "rms"))
        return;
    size_t length = strlen(name);
    if (!aggregate && (!type || !strcmp(type, "aggregate")))
        aggregate = old_aggregate(gathering, name, &length);
    else if (aggregate && length > strlen(aggregate))
        length -= strlen(aggregate) + 1;
    Benchmark *benchmark = run_name ? benchmark_named(gathering, run_name, strlen(run_name))
                                    : benchmark_named(gathering, name, length);
    if (has_trouble)
        benchmark->trouble = benchmark->trouble ? benchmark->trouble : row;
    else if (!aggregate)
        *LIST_PUSH(&gathering->reader->scratch, benchmark->repetitions) = row;
    else if (!strcmp(aggregate, "mean"))
        benchmark->mean = row;
    else if (!strcmp(aggregate, "median"))
        benchmark->median = row;
    else if (!strcmp(aggregate, "stddev"))
        benchmark->deviation = row;
}

// Each row has its own unit of time.
static double number_in(ResultsReader *reader, const Node *row, const char *key, bool is_time) {
    const char *unit = is_time ? member_string(row, "time_unit") : NULL;
    double factor = 1;
    if (unit && strcmp(base_unit(unit, &factor), "ns"))
        reader_refuse(reader, "%.200s has the unknown time_unit '%.20s'",
                      member_string(row, "name"), unit);
    return member_number(row, key) * factor;
}

static const Node *typical_row(const Benchmark *benchmark) {
    return benchmark->repetitions.count ? benchmark->repetitions.items[0]
           : benchmark->median          ? benchmark->median
                                        : benchmark->mean;
}

static CaseValue value_of(ResultsReader *reader, const Benchmark *benchmark, const char *key,
                          const char *name, const char *unit) {
    bool is_time = !strcmp(unit, "ns");
    Numbers samples = {0};
    for (uint32_t i = 0; i < benchmark->repetitions.count; i++) {
        double sample = number_in(reader, benchmark->repetitions.items[i], key, is_time);
        *LIST_PUSH(&reader->scratch, samples) = sample;
    }
    if (samples.count)
        return value_of_samples(reader, name, unit, &samples);
    CaseValue value = {name, unit,
                       .value = number_in(reader, typical_row(benchmark), key, is_time)};
    value_set_spread(&value, number_in(reader, benchmark->deviation, key, is_time),
                     member_number(benchmark->deviation, "repetitions"));
    return value;
}

static bool is_counter(const Node *member) {
    static const char *const others[] = {"family_index", "per_family_instance_index",
                                         "repetitions",  "repetition_index",
                                         "threads",      "iterations",
                                         "real_time",    "cpu_time"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (!strcmp(member->key, others[i]))
            return false;
    return member->kind == NODE_NUMBER;
}

static void add_values(ResultsReader *reader, const Benchmark *benchmark, CaseDraft *draft) {
    draft_value(reader, draft, value_of(reader, benchmark, "real_time", VALUE_TIME, "ns"));
    CaseValue value = value_of(reader, benchmark, "cpu_time", VALUE_HOST_TIME, "ns");
    value.is_aside = true;
    draft_value(reader, draft, value);
    FOR_EACH_NODE (member, typical_row(benchmark)) {
        if (!is_counter(member))
            continue;
        const char *unit = !strcmp(member->key, "bytes_per_second")   ? "bytes/s"
                           : !strcmp(member->key, "items_per_second") ? "1/s"
                                                                      : "";
        value = value_of(reader, benchmark, member->key, member->key, unit);
        value.better = *unit ? BETTER_HIGHER : BETTER_NEITHER;
        value.is_aside = true;
        draft_value(reader, draft, value);
    }
}

static void add_case(ResultsReader *reader, const Benchmark *benchmark) {
    CaseDraft draft = {0};
    name_google_benchmark(benchmark->name, reader->arena, &draft.known);
    bool has_failed = is_true(benchmark->trouble, "error_occurred");
    if (benchmark->trouble) {
        draft.known.status = has_failed ? CASE_FAILED : CASE_SKIPPED;
        draft.known.reason =
            member_string(benchmark->trouble, has_failed ? "error_message" : "skip_message");
    } else {
        add_values(reader, benchmark, &draft);
    }
    draft_finish(reader, &draft);
}

void google_benchmark_read(ResultsReader *reader, const Node *root) {
    const Node *context = node_member(root, "context"), *rows = node_member(root, "benchmarks");
    Gathering gathering = {.reader = reader};
    reader_fact(reader, FACT_MACHINE, member_string(context, "host_name"));
    reader_date(reader, FACT_RUN_DATE, (double)results_parse_date(member_string(context, "date")));
    FOR_EACH_NODE (row, rows) {
        const char *name = member_string(row, "name");
        if (!name)
            reader_refuse(reader, "one of its benchmarks has no name");
        names_put(&gathering.row_names, &reader->scratch, name, strlen(name), 0);
    }
    FOR_EACH_NODE (row, rows)
        gather_row(&gathering, row);
    for (uint32_t i = 0; i < gathering.benchmarks.count; i++)
        add_case(reader, &gathering.benchmarks.items[i]);
}
