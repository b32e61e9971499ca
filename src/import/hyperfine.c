// hyperfine's JSON, in seconds. With --ignore-failure a command that failed has times too.
#include "import/results_reader.h"

static void check_exit_codes(ResultsReader *reader, const Node *result, CaseDraft *draft) {
    FOR_EACH_NODE (code, node_member(result, "exit_codes")) {
        if (node_number(code) == 0)
            continue;
        draft->known.status = CASE_FAILED;
        draft->known.reason = code->kind != NODE_NULL
                                  ? arena_format(reader->arena, "exit status %g", node_number(code))
                                  : "it was killed by a signal";
        return;
    }
}

static CaseValue value_of_list(ResultsReader *reader, const Node *list, const char *name,
                               const char *unit) {
    Numbers samples = {0};
    FOR_EACH_NODE (sample, list)
        *LIST_PUSH(&reader->scratch, samples) = node_number(sample);
    return value_of_samples(reader, name, unit, &samples);
}

static void add_case(ResultsReader *reader, const Node *result) {
    CaseDraft draft = {.known.benchmark = member_string(result, "command")};
    if (!draft.known.benchmark)
        reader_refuse(reader, "one of its results has no command");
    FOR_EACH_NODE (parameter, node_member(result, "parameters"))
        draft_parameter(reader, &draft, parameter->key, node_spelling(parameter, reader->arena));
    check_exit_codes(reader, result, &draft);
    CaseValue time = value_of_list(reader, node_member(result, "times"), VALUE_TIME, "s");
    if (!node_first(node_member(result, "times"))) {
        time.value = member_number(result, node_member(result, "median") ? "median" : "mean");
        time.spread = member_number(result, "stddev");
    }
    draft_value(reader, &draft, time);
    draft_value(
        reader, &draft,
        (CaseValue){VALUE_HOST_TIME, "s", .is_aside = true,
                    .value = member_number(result, "user") + member_number(result, "system")});
    CaseValue memory = value_of_list(reader, node_member(result, "memory_usage_byte"),
                                     "host_peak_memory_bytes", "bytes");
    memory.is_aside = true;
    draft_value(reader, &draft, memory);
    draft_finish(reader, &draft);
}

void hyperfine_read(ResultsReader *reader, const Node *root) {
    FOR_EACH_NODE (result, node_member(root, "results"))
        add_case(reader, result);
}
