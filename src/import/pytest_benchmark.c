// pytest-benchmark's JSON. Times are always in seconds, and `fullname` is what tells cases apart.
#include <string.h>

#include "import/results_reader.h"

// Whether the id is only the values with dashes between. Then they say as much as it does.
static bool spell_id(ResultsReader *reader, const Node *params, const char *id) {
    size_t length = 0;
    FOR_EACH_NODE (param, params) {
        const char *value = node_spelling(param, &reader->scratch);
        value = param->kind == NODE_NULL ? "None" : value;
        if (!param->key || !value || !strcasestr(id, value))
            return false;
        length += strlen(value) + 1;
    }
    return length == strlen(id) + 1;
}

static void name_case(ResultsReader *reader, const Node *entry, CaseDraft *draft) {
    const char *name = member_string(entry, "fullname");
    if (!name)
        reader_refuse(reader, "one of its benchmarks has no fullname");
    const char *function = strstr(name, "::"), *open = strchr(function ? function : name, '[');
    draft->known.benchmark = name;
    if (!open || name[strlen(name) - 1] != ']')
        return;
    const char *id = arena_string(reader->arena, open + 1, strlen(open) - 2);
    const Node *params = node_member(entry, "params");
    draft->known.benchmark = arena_string(reader->arena, name, (size_t)(open - name));
    if (!spell_id(reader, params, id)) {
        draft_parameter(reader, draft, "id", id);
        return;
    }
    FOR_EACH_NODE (param, params)
        draft_parameter(reader, draft, param->key, node_spelling(param, reader->arena));
}

static void add_case(ResultsReader *reader, const Node *entry) {
    const Node *stats = node_member(entry, "stats");
    CaseDraft draft = {0};
    name_case(reader, entry, &draft);
    Numbers samples = {0};
    FOR_EACH_NODE (sample, node_member(stats, "data"))
        *LIST_PUSH(&reader->scratch, samples) = node_number(sample);
    CaseValue kept = value_of_samples(reader, VALUE_TIME, "s", &samples);
    CaseValue time = {VALUE_TIME, "s", .value = member_number(stats, "median"),
                      .samples = kept.samples, .sample_count = kept.sample_count};
    double spread = member_number(stats, "iqr") / IQR_IN_DEVIATIONS;
    value_set_spread(&time, spread > 0 ? spread : member_number(stats, "stddev"),
                     member_number(stats, "rounds"));
    draft_value(reader, &draft, time);
    FOR_EACH_NODE (extra, node_member(entry, "extra_info"))
        if (extra->key && extra->kind == NODE_NUMBER)
            draft_value(reader, &draft,
                        (CaseValue){extra->key, "", BETTER_NEITHER, .is_aside = true,
                                    .value = node_number(extra)});
    draft_finish(reader, &draft);
}

static void read_facts(ResultsReader *reader, const Node *root) {
    const Node *machine = node_member(root, "machine_info"), *cpu = node_member(machine, "cpu");
    const Node *commit = node_member(root, "commit_info");
    const char *id = member_string(commit, "id"), *brand = member_string(cpu, "brand_raw");
    const char *python = member_string(machine, "python_implementation");
    const char *version = member_string(machine, "python_version");
    if (id && !id[strspn(id, "0123456789abcdef")]) // else "unversioned" or "unknown"
        reader_fact(reader, FACT_COMMIT, id);
    if (node_is(node_member(commit, "dirty"), NODE_TRUE))
        reader_remark(reader, "it was measured with uncommitted changes");
    reader_date(reader, FACT_COMMIT_DATE,
                (double)results_parse_date(member_string(commit, "time")));
    reader_date(reader, FACT_RUN_DATE, (double)results_parse_date(member_string(root, "datetime")));
    reader_fact(reader, FACT_MACHINE, member_string(machine, "node"));
    reader_fact(reader, FACT_HARDWARE, brand ? brand : member_string(cpu, "brand"));
    if (python && version)
        reader_fact(reader, FACT_ENVIRONMENT,
                    arena_format(&reader->scratch, "%s %s", python, version));
}

void pytest_benchmark_read(ResultsReader *reader, const Node *root) {
    read_facts(reader, root);
    FOR_EACH_NODE (entry, node_member(root, "benchmarks"))
        add_case(reader, entry);
}
