// airspeed velocity's results, formats 1 and 2. Units and parameters' names are in a
// benchmarks.json above them, which describes only the newest benchmarks; all else is taken from
// the row.
#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "import/results_reader.h"

enum { NEWEST_FORMAT = 2, MOST_PARAMETERS = 32, MOST_COMBINATIONS = 1 << 18 };

typedef enum {
    // With an item for each combination of parameters.
    COLUMN_RESULT,
    COLUMN_LOW,
    COLUMN_HIGH,
    COLUMN_LOWER_QUARTILE,
    COLUMN_UPPER_QUARTILE,
    COLUMN_SAMPLES,
    COLUMN_STATS, // format 1 has the four before the samples in this
    // For the whole row.
    COLUMN_PARAMS,
    COLUMN_VERSION,
    COLUMN_STARTED,
    COLUMN_COUNT
} Column;

static const char *const column_names[COLUMN_COUNT] = {
    "result",  "stats_ci_99_a", "stats_ci_99_b", "stats_q_25", "stats_q_75",
    "samples", "stats",         "params",        "version",    "started_at"};

typedef struct {
    const char *name;
    const Node *columns[COLUMN_COUNT];
    const Node *description; // from benchmarks.json, or NULL
} AsvRow;

static const Node *load_side_file(ResultsReader *reader, const char *name) {
    AsvIndex *index = reader->asv;
    const char *path = arena_format(&reader->scratch, "%s/%s", index->folder, name);
    if (access(path, F_OK))
        return NULL;
    Escape escape = {.error = reader->arena->escape->error};
    if (setjmp(escape.target)) {
        index->folder = NULL;
        error_prefix(escape.error, "its %s: ", name);
        longjmp(reader->arena->escape->target, 1);
    }
    size_t length;
    char *text = reader_load(reader, path, &index->arena, &length);
    index->arena.escape = &escape;
    const Node *root = json_tree_parse(text, length, &index->arena);
    index->arena.escape = reader->arena->escape;
    return root;
}

static void load_index(ResultsReader *reader) {
    AsvIndex *index = reader->asv;
    const char *folder =
        dirname(arena_string(&reader->scratch, reader->path, strlen(reader->path)));
    if (index->folder && !strcmp(index->folder, folder))
        return;
    arena_release(&index->arena);
    *index = (AsvIndex){.arena.escape = reader->arena->escape};
    index->folder = arena_copy(&index->arena, folder);
    index->machine = member_string(load_side_file(reader, "machine.json"), "machine");
    const Node *benchmarks = load_side_file(reader, "../benchmarks.json");
    FOR_EACH_NODE (benchmark, benchmarks ? benchmarks : load_side_file(reader, "benchmarks.json")) {
        if (!benchmark->key || benchmark->kind != NODE_OBJECT)
            continue;
        names_put(&index->places, &index->arena, benchmark->key, strlen(benchmark->key),
                  index->benchmarks.count);
        *LIST_PUSH(&index->arena, index->benchmarks) = benchmark;
    }
}

static bool starts(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

// As in asv, less is better, unless the unit is a rate.
static CaseValue blank_value(ResultsReader *reader, const AsvRow *row) {
    const char *dot = strrchr(row->name, '.'), *method = dot ? dot + 1 : row->name;
    const char *unit = arena_copy(reader->arena, member_string(row->description, "unit"));
    bool is_peak = starts(method, "peakmem_") || starts(method, "PeakMem");
    if (!unit && (starts(method, "time") || starts(method, "Time")))
        unit = "seconds";
    else if (!unit && (is_peak || starts(method, "mem_") || starts(method, "Mem")))
        unit = "bytes";
    else if (!unit)
        reader_remark(reader, "benchmarks.json does not give the unit of every track_ benchmark");
    double factor;
    const char *base = base_unit(unit ? unit : "", &factor);
    bool is_rate = strlen(base) > 2 && !strcmp(base + strlen(base) - 2, "/s");
    return (CaseValue){.name = !strcmp(base, "ns")     ? VALUE_TIME
                               : strcmp(base, "bytes") ? "value"
                               : is_peak               ? "host_peak_memory_bytes"
                                                       : "memory_bytes",
                       .unit = unit,
                       .better = is_rate ? BETTER_HIGHER : BETTER_LOWER,
                       .origin = ORIGIN_MEASURED};
}

// `cells` are one combination's.
static void fill_value(ResultsReader *reader, const Node *const *cells, CaseValue *value) {
    const Node *stats = cells[COLUMN_STATS], *interval = node_first(node_member(stats, "ci_99"));
    double lower = node_number(stats ? node_member(stats, "q_25") : cells[COLUMN_LOWER_QUARTILE]);
    double upper = node_number(stats ? node_member(stats, "q_75") : cells[COLUMN_UPPER_QUARTILE]);
    value->low = node_number(interval ? interval : cells[COLUMN_LOW]);
    value->high = node_number(interval ? interval->next : cells[COLUMN_HIGH]);
    value->has_interval = value->low <= value->high;
    value->spread = (upper - lower) / IQR_IN_DEVIATIONS;
    Numbers samples = {0};
    FOR_EACH_NODE (sample, cells[COLUMN_SAMPLES])
        *LIST_PUSH(&reader->scratch, samples) = node_number(sample);
    value->samples = samples.items;
    value->sample_count = samples.count;
}

static void add_case(ResultsReader *reader, Case added, const Node *const *cells, CaseValue blank) {
    const Node *result = cells[COLUMN_RESULT];
    CaseValue *value = ARENA_NEW(reader->arena, CaseValue, 1);
    *value = blank;
    value->value = node_number(result);
    fill_value(reader, cells, value);
    if (case_value_settle(value, reader->arena)) {
        added.values = value;
        added.value_count = 1;
    } else if (node_is(result, NODE_NUMBER) && isnan(value->value) && result->text[0] > '9') {
        added.status = CASE_SKIPPED;
    } else {
        added.status = CASE_FAILED;
        added.reason =
            !result || result->kind == NODE_NULL ? NULL : "its result is no finite number";
    }
    case_set_adopt(reader->set, &added);
}

typedef struct {
    const char *names[MOST_PARAMETERS];
    const Node *lists[MOST_PARAMETERS], *at[MOST_PARAMETERS];
    uint32_t count;
    uint64_t combinations;
} Grid;

static Grid grid_of(ResultsReader *reader, const AsvRow *row) {
    const Node *lists = row->columns[COLUMN_PARAMS];
    const Node *names = node_member(row->description, "param_names");
    const Node *name =
        node_is(names, NODE_ARRAY) && node_is(lists, NODE_ARRAY) && names->count == lists->count
            ? names->first
            : NULL;
    Grid grid = {.combinations = 1};
    FOR_EACH_NODE (list, lists) {
        grid.combinations *= list->count;
        if (list->kind != NODE_ARRAY || grid.count == MOST_PARAMETERS ||
            grid.combinations > MOST_COMBINATIONS)
            reader_refuse(reader, "the parameters of %.200s are malformed", row->name);
        grid.names[grid.count] = node_string(name)
                                     ? arena_copy(reader->arena, name->text)
                                     : arena_format(reader->arena, "param%u", grid.count + 1);
        grid.lists[grid.count] = list;
        grid.at[grid.count++] = list->first;
        name = name ? name->next : NULL;
    }
    return grid;
}

// The last parameter varies fastest.
static Parameter *next_combination(ResultsReader *reader, Grid *grid) {
    Parameter *parameters = ARENA_NEW(reader->arena, Parameter, grid->count);
    for (uint32_t i = 0; i < grid->count; i++) {
        const char *value = node_spelling(grid->at[i], reader->arena);
        parameters[i] = (Parameter){grid->names[i], value ? value : "?"};
    }
    for (uint32_t i = grid->count; i-- && !(grid->at[i] = grid->at[i]->next);)
        grid->at[i] = grid->lists[i]->first;
    return parameters;
}

static void add_row(ResultsReader *reader, const AsvRow *row) {
    const Node *result = row->columns[COLUMN_RESULT], *cells[COLUMN_PARAMS];
    Grid grid = grid_of(reader, row);
    bool is_list = node_is(result, NODE_ARRAY);
    if (is_list ? result->count != grid.combinations
                : grid.combinations > 1 && isfinite(node_number(result))) {
        reader_remark(reader, "%.200s was left out: its results do not match its parameters",
                      row->name);
        return;
    }
    for (Column column = 0; column < COLUMN_PARAMS; column++)
        cells[column] = node_first(row->columns[column]);
    CaseValue blank = blank_value(reader, row);
    Case each = {.benchmark = row->name,
                 .version = node_spelling(row->columns[COLUMN_VERSION], reader->arena),
                 .parameter_count = grid.count};
    if (node_is(row->columns[COLUMN_VERSION], NODE_NULL))
        each.version = NULL;
    for (uint64_t i = 0; i < grid.combinations; i++) {
        each.parameters = next_combination(reader, &grid);
        cells[COLUMN_RESULT] = is_list ? cells[COLUMN_RESULT] : result;
        add_case(reader, each, cells, blank);
        for (Column column = 0; column < COLUMN_PARAMS; column++)
            cells[column] = cells[column] ? cells[column]->next : NULL;
    }
}

static Column column_named(const char *name) {
    Column column = 0;
    while (column < COLUMN_COUNT && (!name || strcmp(column_names[column], name)))
        column++;
    return column;
}

// A bare number or null, or an object with some of the columns.
static void fill_format_1(AsvRow *row, const Node *root, const Node *entry) {
    for (Column column = 0; column < COLUMN_COUNT; column++)
        row->columns[column] = node_member(entry, column_names[column]);
    if (entry->kind != NODE_OBJECT)
        row->columns[COLUMN_RESULT] = entry;
    row->columns[COLUMN_VERSION] = node_member(node_member(root, "benchmark_version"), row->name);
    row->columns[COLUMN_STARTED] = node_member(node_member(root, "started_at"), row->name);
}

// Trailing columns are left off.
static void fill_format_2(AsvRow *row, const Column *order, uint32_t count, const Node *entry) {
    const Node *cell = node_first(entry);
    for (uint32_t i = 0; cell && i < count; i++, cell = cell->next)
        if (order[i] < COLUMN_COUNT)
            row->columns[order[i]] = cell;
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// Old files have no name for it.
static const char *environment_of(ResultsReader *reader, const Node *root) {
    Arena *arena = &reader->scratch;
    const char *name = member_string(root, "env_name"), *python = member_string(root, "python");
    if (name || !python)
        return name;
    LIST(const char *) parts = {0};
    FOR_EACH_NODE (requirement, node_member(root, "requirements"))
        if (requirement->key && node_string(requirement)) {
            const char *part = arena_format(arena, "%s%s", requirement->key, requirement->text);
            *LIST_PUSH(arena, parts) = part;
        }
    if (parts.count)
        qsort(parts.items, parts.count, sizeof *parts.items, by_text);
    name = arena_format(arena, "py%s", python);
    for (uint32_t i = 0; i < parts.count; i++)
        name = arena_format(arena, "%s-%s", name, parts.items[i]);
    return name;
}

static void read_facts(ResultsReader *reader, const Node *root) {
    const Node *params = node_member(root, "params");
    const char *machine = member_string(params, "machine"), *expected = reader->asv->machine;
    if (reader->is_in_folder && machine && expected && strcmp(machine, expected))
        reader_refuse(reader, "it is of the machine '%.100s', in the folder of '%.100s'", machine,
                      expected);
    reader_fact(reader, FACT_COMMIT, member_string(root, "commit_hash"));
    reader_date(reader, FACT_COMMIT_DATE, member_number(root, "date") / 1000);
    reader_fact(reader, FACT_MACHINE, machine ? machine : expected);
    reader_fact(reader, FACT_HARDWARE, member_string(params, "cpu"));
    reader_fact(reader, FACT_ENVIRONMENT, environment_of(reader, root));
}

void asv_read(ResultsReader *reader, const Node *root) {
    const Node *columns = node_member(root, "result_columns");
    double format = member_number(root, "version"), started = 0;
    if (format > NEWEST_FORMAT)
        reader_refuse(reader, "it has asv's format %g, and this Warpgauge reads up to %d", format,
                      NEWEST_FORMAT);
    if (format == NEWEST_FORMAT && !node_first(columns))
        reader_refuse(reader, "it has no result_columns");
    load_index(reader);
    read_facts(reader, root);
    LIST(Column) order = {0};
    FOR_EACH_NODE (column, columns)
        *LIST_PUSH(&reader->scratch, order) = column_named(node_string(column));
    const AsvIndex *index = reader->asv;
    FOR_EACH_NODE (entry, node_member(root, "results")) {
        uint32_t place = names_find(&index->places, entry->key, strlen(entry->key));
        AsvRow row = {entry->key,
                      .description = place == NAME_MISSING ? NULL : index->benchmarks.items[place]};
        if (order.count)
            fill_format_2(&row, order.items, order.count, entry);
        else
            fill_format_1(&row, root, entry);
        add_row(reader, &row);
        started = fmax(started, node_number(row.columns[COLUMN_STARTED]));
    }
    reader_date(reader, FACT_RUN_DATE, started / 1000);
}
