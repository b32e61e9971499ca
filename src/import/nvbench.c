// nvbench's JSON. The format of 2021 has objects where the present one has arrays of named items.
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "base/folders.h"
#include "import/results_reader.h"

enum { NEWEST_FORMAT = 1 };

typedef struct {
    const char *tag, *name_in_2021;
} SummaryName;

static const SummaryName cold_time = {"nv/cold/time/gpu/mean", "Average GPU Time (Cold)"};
static const SummaryName cold_noise = {"nv/cold/time/gpu/stdev/relative",
                                       "GPU Relative Standard Deviation (Cold)"};
static const SummaryName cold_count = {"nv/cold/sample_size", "Number of Samples (Cold)"};
static const SummaryName batch_time = {"nv/batch/time/gpu/mean", "Average GPU Time (Batch)"};
static const SummaryName host_only_time = {"nv/cpu_only/time/cpu/mean", ""};
static const SummaryName host_only_noise = {"nv/cpu_only/time/cpu/stdev/relative", ""};
static const SummaryName host_only_count = {"nv/cpu_only/sample_size", ""};
static const SummaryName cold_samples = {"nv/json/bin:nv/cold/sample_times", ""};

static const struct {
    SummaryName summary;
    const char *name, *unit;
    MetricDirection better;
} asides[] = {
    {{"nv/cold/time/cpu/mean", "Average CPU Time (Cold)"}, VALUE_HOST_TIME, "s", BETTER_LOWER},
    {{"nv/cold/bw/item_rate", "Element Throughput"}, "items_per_second", "1/s", BETTER_HIGHER},
    {{"nv/cold/bw/global/bytes_per_second", "Average Global Memory Throughput"},
     "bytes_per_second",
     "bytes/s",
     BETTER_HIGHER},
    {{"nv/cold/bw/global/utilization", "Percent Peak Global Memory Throughput"},
     "bandwidth_utilization",
     "ratio",
     BETTER_HIGHER},
};

static const Node *item_where(const Node *items, const char *key, const char *value) {
    FOR_EACH_NODE (item, items) {
        const char *text = member_string(item, key);
        if (text && !strcmp(text, value))
            return item;
    }
    return NULL;
}

static const Node *field_of(const Node *state, SummaryName summary, const char *field) {
    const Node *summaries = node_member(state, "summaries");
    const Node *typed =
        node_is(summaries, NODE_OBJECT)
            ? node_member(node_member(summaries, summary.name_in_2021), field)
            : item_where(node_member(item_where(summaries, "tag", summary.tag), "data"), "name",
                         field);
    return node_member(typed, "value");
}

static double number_of(const Node *state, SummaryName summary) {
    return node_number(field_of(state, summary, "value"));
}

// --jsonbin puts them in FILE-bin. They are looked for only there, wherever the file says they are.
static void add_samples(ResultsReader *reader, const Node *state, CaseValue *value) {
    const char *name = node_string(field_of(state, cold_samples, "filename"));
    if (!name)
        return;
    const char *slash = strrchr(name, '/');
    const char *path =
        arena_format(&reader->scratch, "%s-bin/%s", reader->path, slash ? slash + 1 : name);
    double count = node_number(field_of(state, cold_samples, "size"));
    struct stat status;
    Error ignored;
    text_clear(&reader->bytes);
    if (stat(path, &status) || !S_ISREG(status.st_mode) ||
        !file_read_whole(path, &reader->bytes, &ignored) ||
        (double)reader->bytes.length != count * sizeof(float)) {
        reader_remark(reader, "its files of samples are missing or cut short; the summaries stand");
        return;
    }
    Numbers samples = {0};
    for (size_t at = 0; at + sizeof(float) <= reader->bytes.length; at += sizeof(float)) {
        float sample;
        memcpy(&sample, reader->bytes.bytes + at, sizeof sample);
        *LIST_PUSH(&reader->scratch, samples) = sample;
    }
    CaseValue kept = value_of_samples(reader, value->name, value->unit, &samples);
    value->samples = kept.samples;
    value->sample_count = kept.sample_count;
}

// False where the state has no such measurement.
static bool add_time(ResultsReader *reader, CaseDraft *draft, const Node *state, SummaryName mean,
                     SummaryName noise, SummaryName count) {
    CaseValue time = {VALUE_TIME, "s", .value = number_of(state, mean)};
    if (!field_of(state, mean, "value") && !field_of(state, count, "value"))
        return false;
    if (number_of(state, count) == 0 || !isfinite(time.value)) {
        draft->known.status = CASE_FAILED;
        draft->known.reason = "it has no valid sample; was the GPU throttled?";
    }
    value_set_spread(&time, number_of(state, noise) * time.value, number_of(state, count));
    add_samples(reader, state, &time);
    draft_value(reader, draft, time);
    return true;
}

static void add_values(ResultsReader *reader, CaseDraft *draft, const Node *state) {
    bool is_timed =
        add_time(reader, draft, state, cold_time, cold_noise, cold_count) ||
        add_time(reader, draft, state, host_only_time, host_only_noise, host_only_count);
    // It comes without a measure of its noise, so it is judged only where nothing else can be.
    draft_value(reader, draft,
                (CaseValue){"batch_time_ns", "s", .is_aside = is_timed,
                            .value = number_of(state, batch_time)});
    for (size_t i = 0; i < COUNT_OF(asides); i++)
        draft_value(reader, draft,
                    (CaseValue){asides[i].name, asides[i].unit, asides[i].better, .is_aside = true,
                                .value = number_of(state, asides[i].summary)});
}

static void add_state(ResultsReader *reader, const char *name, const Node *state,
                      bool names_device) {
    static const char thrown[] = "Unexpected error"; // nvbench skips a state that throws
    CaseDraft draft = {.known.benchmark = name};
    const Node *device = node_member(state, "device");
    if (names_device && node_is(device, NODE_NUMBER))
        draft_parameter(reader, &draft, "Device", node_spelling(device, reader->arena));
    FOR_EACH_NODE (axis, node_member(state, "axis_values"))
        draft_parameter(reader, &draft, axis->key ? axis->key : member_string(axis, "name"),
                        node_spelling(node_member(axis, "value"), reader->arena));
    if (node_is(node_member(state, "is_skipped"), NODE_TRUE)) {
        const char *reason = draft.known.reason = member_string(state, "skip_reason");
        bool has_failed = reason && !strncmp(reason, thrown, strlen(thrown));
        draft.known.status = has_failed ? CASE_FAILED : CASE_SKIPPED;
    } else {
        add_values(reader, &draft, state);
    }
    draft_finish(reader, &draft);
}

static bool is_used(const Node *benchmarks, double device) {
    FOR_EACH_NODE (benchmark, benchmarks)
        FOR_EACH_NODE (state, node_member(benchmark, "states"))
            if (member_number(state, "device") == device)
                return true;
    return false;
}

void nvbench_read(ResultsReader *reader, const Node *root) {
    const Node *benchmarks = node_member(root, "benchmarks");
    const Node *version = node_member(node_member(node_member(root, "meta"), "version"), "json");
    if (member_number(version, "major") > NEWEST_FORMAT)
        reader_refuse(reader, "it has nvbench's format %g, and this Warpgauge reads up to %d",
                      member_number(version, "major"), NEWEST_FORMAT);
    const char *gpus = "";
    uint32_t used = 0;
    FOR_EACH_NODE (device, node_member(root, "devices"))
        if (member_string(device, "name") && is_used(benchmarks, member_number(device, "id")))
            gpus = arena_format(&reader->scratch, "%s%s%s", gpus, used++ ? ", " : "",
                                member_string(device, "name"));
    reader_fact(reader, FACT_GPU, gpus);
    FOR_EACH_NODE (benchmark, benchmarks) {
        const char *name = member_string(benchmark, "name");
        if (!name)
            reader_refuse(reader, "one of its benchmarks has no name");
        FOR_EACH_NODE (state, node_member(benchmark, "states"))
            add_state(reader, name, state, used > 1);
    }
}
