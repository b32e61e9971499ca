#include "import/vocabulary.h"

#include <string.h>

enum {
    NCU = DIALECT_NCU | DIALECT_PLAIN,
    NVPROF = DIALECT_NVPROF | DIALECT_PLAIN,
    TRACES = DIALECT_NVPROF | DIALECT_NSYS,
    PLAIN = DIALECT_PLAIN,
    ANY = DIALECT_ANY,
    LONGEST_KEY = 96,
};

// Spellings are separated by '|'.
static const char *const field_spellings[FIELD_COUNT] = {
    [FIELD_KERNEL_NAME] = "Kernel Name",
    [FIELD_KERNEL] = "Kernel",
    [FIELD_NAME] = "Name",
    [FIELD_ID] = "ID",
    [FIELD_PROCESS] = "Process ID",
    [FIELD_GPU] = "gpu|gpu_name|device_name|device__attribute_display_name",
    [FIELD_DEVICE] = "Device|device_id|DevId",
    [FIELD_STREAM] = "Stream|stream_id|Strm",
    [FIELD_START] = "Start|start_time|Kernel Start",
    [FIELD_END] = "End|end_time|Kernel End",
    [FIELD_GRID] = "grid|Grid Size|grid_dim|GridXYZ",
    [FIELD_GRID_X] = "Grid X|GrdX|grid_dim_x|launch__grid_dim_x",
    [FIELD_GRID_Y] = "Grid Y|GrdY|grid_dim_y|launch__grid_dim_y",
    [FIELD_GRID_Z] = "Grid Z|GrdZ|grid_dim_z|launch__grid_dim_z",
    [FIELD_BLOCK] = "block|Block Size|block_dim|BlockXYZ",
    [FIELD_THREADS] = "launch__block_size|threads_per_block",
    [FIELD_BLOCK_X] = "Block X|BlkX|block_dim_x|launch__block_dim_x",
    [FIELD_BLOCK_Y] = "Block Y|BlkY|block_dim_y|launch__block_dim_y",
    [FIELD_BLOCK_Z] = "Block Z|BlkZ|block_dim_z|launch__block_dim_z",
    [FIELD_METRIC_NAME] = "Metric Name",
    [FIELD_METRIC_UNIT] = "Metric Unit",
    [FIELD_METRIC_VALUE] = "Metric Value",
    [FIELD_CALLS] = "Calls|Num Calls|Instances|Invocations|launches|count",
    [FIELD_HOST_THREAD] = "Tid|Correlation_ID",
};

// Beyond each metric's own name and its Nsight Compute name, which come first. Rules are separated
// by '|' and terms by '+'. "32*" in front of a term scales it, and '%' after it is its unit.
static const struct {
    Metric metric;
    unsigned dialects;
    const char *rules;
} other_rules[] = {
#define RULES(id, dialects, rules) {METRIC_##id, dialects, rules},
#include "import/counters.def"
};

static size_t make_key(const char *name, size_t length, char key[LONGEST_KEY]) {
    size_t size = 0;
    for (size_t i = 0; i < length; i++) {
        char lower = (char)(name[i] | ' ');
        bool letter = lower >= 'a' && lower <= 'z', digit = name[i] >= '0' && name[i] <= '9';
        if (!letter && !digit && !(name[i] & 0x80))
            continue;
        if (size == LONGEST_KEY)
            return 0;
        key[size++] = lower;
    }
    return size;
}

// A name that is known already keeps its meaning, in more dialects.
static void define(Vocabulary *vocabulary, Arena *arena, const char *name, size_t length,
                   Meaning meaning) {
    char *key = ARENA_NEW(arena, char, LONGEST_KEY);
    size_t size = make_key(name, length, key);
    uint32_t known = names_find(&vocabulary->by_key, key, size);
    if (known != NAME_MISSING) {
        vocabulary->meanings.items[known].dialects |= meaning.dialects;
        return;
    }
    names_put(&vocabulary->by_key, arena, key, size, vocabulary->meanings.count);
    *LIST_PUSH(arena, vocabulary->meanings) = meaning;
}

static Dimension dimension_of_metric(Metric metric) {
    const char *unit = metric_info[metric].unit;
    if (!strcmp(unit, "ns"))
        return DIMENSION_TIME;
    if (!strcmp(unit, "bytes"))
        return DIMENSION_BYTES;
    return strcmp(unit, "ratio") ? DIMENSION_COUNT : DIMENSION_RATIO;
}

static void define_term(Vocabulary *vocabulary, Arena *arena, const char *name, size_t length,
                        Meaning term) {
    const char *times = memchr(name, '*', length);
    term.dimension = times ? DIMENSION_COUNT : dimension_of_metric(term.metric);
    term.factor = !times;
    for (; times && name <= times; name++, length--)
        if (*name >= '0' && *name <= '9')
            term.factor = term.factor * 10 + (*name - '0');
    if (memchr(name, '%', length) || memmem(name, length, "pct", 3)) {
        term.dimension = DIMENSION_RATIO;
        unit_parse("%", false, &term.implied);
    } else if (memmem(name, length, "bytes", 5)) {
        term.implied.dimension = DIMENSION_BYTES;
    } else if (length > 3 && !memcmp(name + length - 3, "_ns", 3)) {
        unit_parse("ns", false, &term.implied);
    }
    define(vocabulary, arena, name, length, term);
}

static void define_rules(Vocabulary *vocabulary, Arena *arena, Metric metric, unsigned dialects,
                         const char *text) {
    while (*text) {
        const char *end = text + strcspn(text, "|");
        Meaning term = {.dialects = dialects, .metric = metric, .term = 1, .all_terms = 1};
        term.rule = vocabulary->rules++;
        if (term.rule >= MAX_RULES)
            escape_with(arena->escape, ERROR_UNSUPPORTED, "counters.def has outgrown MAX_RULES");
        for (const char *at = text; at < end; at++)
            if (*at == '+')
                term.all_terms = (uint8_t)(term.all_terms << 1 | 1);
        for (; text < end; term.term <<= 1) {
            size_t length = strcspn(text, "+|");
            define_term(vocabulary, arena, text, length, term);
            text += length + (text[length] != '\0');
        }
    }
}

void vocabulary_build(Vocabulary *vocabulary, Arena *arena) {
    *vocabulary = (Vocabulary){0};
    for (Field field = FIELD_NONE + 1; field < FIELD_COUNT; field++) {
        bool is_time = field == FIELD_START || field == FIELD_END;
        Meaning meaning = {.dialects = ANY,
                           .field = field,
                           .dimension = is_time ? DIMENSION_TIME : DIMENSION_COUNT};
        for (const char *at = field_spellings[field]; *at; at += *at == '|') {
            size_t length = strcspn(at, "|");
            define(vocabulary, arena, at, length, meaning);
            at += length;
        }
    }
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (metric != METRIC_TIME_NS) // which reads as "time", with a unit
            define_rules(vocabulary, arena, metric, PLAIN, metric_info[metric].name);
        define_rules(vocabulary, arena, metric, NCU, metric_info[metric].nsight_name);
    }
    for (size_t i = 0; i < COUNT_OF(other_rules); i++)
        define_rules(vocabulary, arena, other_rules[i].metric, other_rules[i].dialects,
                     other_rules[i].rules);
}

const Meaning *vocabulary_find(const Vocabulary *vocabulary, const char *name, size_t length,
                               unsigned dialects) {
    char key[LONGEST_KEY];
    uint32_t index = names_find(&vocabulary->by_key, key, make_key(name, length, key));
    const Meaning *meaning = index == NAME_MISSING ? NULL : &vocabulary->meanings.items[index];
    return meaning && meaning->dialects & dialects ? meaning : NULL;
}

void tally_clear(Tally *tally) {
    memset(tally->terms_seen, 0, sizeof tally->terms_seen);
}

void tally_add(Tally *tally, const Meaning *counter, double value, MetricValues *metrics) {
    uint16_t rule = counter->rule;
    uint8_t *seen = &tally->terms_seen[rule];
    if (*seen & counter->term)
        return;
    tally->sum[rule] = (*seen ? tally->sum[rule] : 0) + counter->factor * value;
    *seen |= counter->term;
    if (*seen == counter->all_terms &&
        (!metrics->present[counter->metric] || rule < tally->rule_used[counter->metric])) {
        metric_put(metrics, counter->metric, tally->sum[rule]);
        tally->rule_used[counter->metric] = rule;
    }
}
