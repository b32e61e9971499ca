#include "profile/detail_read.h"

#include <math.h>
#include <stdlib.h>

#include "profile/database.h"

// A row of `details`. Several may be of one kernel, whose mangled name differed between modules.
typedef struct {
    KernelDetail *detail; // NULL where the kernel has no launch
    LIST(DetailLine *) lines;
    ActivitySeries series;
    LIST(ActivityInterval) intervals;
    size_t sm_cells, channel_cells;
} Stored;

typedef struct {
    Summary *summary;
    LIST(Stored) stored; // by id, from 1
    bool has_tables;
    const char *damage;
    const char *last_file;
    bool knows_columns;
    int column_of[DETAIL_COUNT + 1]; // 0 for one that the table lacks
} Reader;

static void note_tables(sqlite3_stmt *row, Arena *arena, void *reader) {
    (void)row;
    (void)arena;
    ((Reader *)reader)->has_tables = true;
}

static void read_kernel(sqlite3_stmt *row, Arena *arena, void *context) {
    Reader *reader = context;
    Summary *summary = reader->summary;
    const char *name = peek_text(row, 1);
    uint32_t index = names_find(&summary->by_mangled_name, name, strlen(name));
    Stored *stored = LIST_PUSH(arena, reader->stored);
    if (sqlite3_column_int64(row, 0) != reader->stored.count)
        reader->damage = "a kernel's detail is missing";
    if (index == NAME_MISSING)
        return;
    stored->detail = &summary->in_first_seen_order.items[index]->detail;
    stored->detail->is_ptx |= whole_at(row, 2) != 0;
}

// NULL for a row to skip.
static Stored *owner_of(Reader *reader, sqlite3_stmt *row) {
    int64_t id = sqlite3_column_int64(row, 0);
    if (id < 1 || id > reader->stored.count) {
        reader->damage = "some detail is of no kernel";
        return NULL;
    }
    return reader->stored.items[id - 1].detail ? &reader->stored.items[id - 1] : NULL;
}

static SourceLine place_at(Reader *reader, sqlite3_stmt *row, int column, Arena *arena) {
    if (!reader->last_file || strcmp(reader->last_file, peek_text(row, column)))
        reader->last_file = copy_text(row, column, arena);
    return (SourceLine){reader->last_file, whole_at(row, column + 1)};
}

// The limit is within a float's range, and leaves room for sums.
static bool is_amount(double value) {
    return value >= 0 && value < 1e30;
}

static double amount_at(Reader *reader, sqlite3_stmt *row, int column) {
    int type = sqlite3_column_type(row, column);
    double value = sqlite3_column_double(row, column);
    if (type != SQLITE_TEXT && type != SQLITE_BLOB && is_amount(value))
        return value;
    reader->damage = "a value of its detail is not an amount";
    return 0;
}

static DetailValues values_in(Reader *reader, sqlite3_stmt *row) {
    for (int column = 0; !reader->knows_columns && column < sqlite3_column_count(row); column++) {
        const char *name = sqlite3_column_name(row, column);
        reader->column_of[detail_find(name ? name : "")] = column;
    }
    reader->knows_columns = true;
    DetailValues values = {0};
    for (DetailMetric metric = 0; metric < DETAIL_COUNT; metric++)
        if (reader->column_of[metric])
            values.of[metric] = amount_at(reader, row, reader->column_of[metric]);
    return values;
}

static uint32_t depth_of(const DetailLine *line) {
    uint32_t depth = 0;
    for (; line; line = line->caller)
        depth++;
    return depth;
}

static void read_line(sqlite3_stmt *row, Arena *arena, void *context) {
    Reader *reader = context;
    Stored *stored = owner_of(reader, row);
    if (!stored)
        return;
    uint32_t caller = whole_at(row, 2);
    if (whole_at(row, 1) != stored->lines.count + 1 || caller > stored->lines.count ||
        (caller && depth_of(stored->lines.items[caller - 1]) >= MAX_INLINE_DEPTH)) {
        reader->damage = "a kernel's lines do not fit together";
        return;
    }
    DetailLine *line = ARENA_NEW(arena, DetailLine, 1);
    *line = (DetailLine){place_at(reader, row, 3, arena),
                         caller ? stored->lines.items[caller - 1] : NULL, values_in(reader, row)};
    *LIST_PUSH(arena, stored->lines) = line;
    *LIST_PUSH(arena, stored->detail->lines) = line;
    detail_add(&stored->detail->total, &line->values);
}

static void read_opcode(sqlite3_stmt *row, Arena *arena, void *reader) {
    Stored *stored = owner_of(reader, row);
    if (!stored)
        return;
    DetailOpcode opcode = {copy_text(row, 1, arena), values_in(reader, row)};
    *LIST_PUSH(arena, stored->detail->opcodes) = opcode;
}

static void read_text(sqlite3_stmt *row, Arena *arena, void *reader) {
    Stored *stored = owner_of(reader, row);
    if (!stored)
        return;
    LineText text = {place_at(reader, row, 1, arena), copy_text(row, 3, arena)};
    *LIST_PUSH(arena, stored->detail->texts) = text;
}

static const float *map_at(Reader *reader, sqlite3_stmt *row, int column, Arena *arena,
                           size_t *cells) {
    const void *bytes = sqlite3_column_blob(row, column);
    *cells = (size_t)sqlite3_column_bytes(row, column) / sizeof(float);
    float *map = ARENA_NEW(arena, float, *cells + 1);
    if (*cells)
        memcpy(map, bytes, *cells * sizeof *map);
    for (size_t i = 0; i < *cells; i++)
        if (!is_amount(map[i]))
            reader->damage = "a value of its detail is not an amount";
    return map;
}

static void read_activity(sqlite3_stmt *row, Arena *arena, void *reader) {
    Stored *stored = owner_of(reader, row);
    if (!stored)
        return;
    ActivitySeries *series = &stored->series;
    double *times[] = {&series->start_ns, &series->time_ns, &series->interval_ns,
                       &series->interval_cycles, &series->cycles};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        *times[i] = amount_at(reader, row, 1 + (int)i);
    series->sms = whole_at(row, 6);
    series->channels = whole_at(row, 7);
    series->issued_by_sm = map_at(reader, row, 8, arena, &stored->sm_cells);
    series->bytes_by_channel = map_at(reader, row, 9, arena, &stored->channel_cells);
}

static void read_interval(sqlite3_stmt *row, Arena *arena, void *reader) {
    Stored *stored = owner_of(reader, row);
    if (!stored)
        return;
    ActivityInterval *interval = LIST_PUSH(arena, stored->intervals);
    float *values[] = {&interval->end_ns,         &interval->cycles,   &interval->issued,
                       &interval->resident_warps, &interval->l2_bytes, &interval->dram_bytes,
                       &interval->power_w};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        *values[i] = (float)amount_at(reader, row, 1 + (int)i);
}

static void adopt_series(Reader *reader, Stored *stored) {
    ActivitySeries *series = &stored->series;
    series->count = stored->intervals.count;
    series->intervals = stored->intervals.items;
    if (stored->sm_cells != (size_t)series->count * series->sms ||
        stored->channel_cells != (size_t)series->count * series->channels)
        reader->damage = "a kernel's intervals do not fit together";
    else if (series->count && series->time_ns > stored->detail->activity.time_ns)
        stored->detail->activity = *series;
}

// Launches that were not timed, or whose process died first, are taken to be like the others.
static void scale_to_totals(KernelDetail *detail, const MetricValues *totals) {
    const double *sums = detail->total.of;
    double factors[DETAIL_COUNT];
    for (DetailMetric metric = 0; metric < DETAIL_COUNT; metric++) {
        DetailMetric guide = metric < DETAIL_FIRST_TIMED     ? DETAIL_WARP_INSTRUCTIONS
                             : metric == DETAIL_CAUSED_WAITS ? DETAIL_STALL_GLOBAL_MEMORY
                                                             : metric;
        double factor = share_of(metric_get(totals, detail_total(guide)), sums[guide]);
        factors[metric] = factor > 0 && fabs(factor - 1) > 1e-9 ? MIN(factor, 1e30) : 1;
    }
    detail->is_scaled =
        factors[DETAIL_WARP_INSTRUCTIONS] != 1 || factors[DETAIL_ISSUED_INSTRUCTIONS] != 1;
    for (DetailMetric metric = 0; metric < DETAIL_COUNT; metric++) {
        detail->total.of[metric] *= factors[metric];
        for (uint32_t i = 0; i < detail->lines.count; i++)
            detail->lines.items[i]->values.of[metric] *= factors[metric];
        for (uint32_t i = 0; i < detail->opcodes.count; i++)
            detail->opcodes.items[i].values.of[metric] *= factors[metric];
    }
}

static void complete(KernelSummary *kernel) {
    KernelDetail *detail = &kernel->detail;
    const MetricValues *totals = &kernel->total.values;
    if (!detail->lines.count)
        return;
    detail->is_timed = detail->total.of[DETAIL_ISSUED_INSTRUCTIONS] > 0;
    detail->shared_busy = share_of(metric_get(totals, METRIC_SHARED_UTILIZATION),
                                   metric_get(totals, METRIC_SM_UTILIZATION));
    scale_to_totals(detail, totals);
    detail->is_scaled |= metric_get(totals, METRIC_TIME_UNCERTAINTY_NS) > 0;
    if (detail->texts.count)
        qsort(detail->texts.items, detail->texts.count, sizeof(LineText), source_line_order);
}

bool summary_read_detail(Summary *summary, Profile *profile, Error *error) {
    static const struct {
        const char *sql;
        RowReader *read;
    } tables[] = {
        {"SELECT id, kernel, is_ptx FROM details ORDER BY id", read_kernel},
        {"SELECT detail, number, caller, file, line, * FROM lines ORDER BY rowid", read_line},
        {"SELECT detail, opcode, * FROM opcodes ORDER BY rowid", read_opcode},
        {"SELECT detail, file, line, text FROM texts ORDER BY rowid", read_text},
        {"SELECT detail, start_ns, time_ns, interval_ns, interval_cycles, cycles, sms, channels, "
         "issued_by_sm, bytes_by_channel FROM activities",
         read_activity},
        {"SELECT detail, end_ns, cycles, issued, resident_warps, l2_bytes, dram_bytes, power_w "
         "FROM intervals "
         "ORDER BY detail, number",
         read_interval},
    };
    Reader reader = {.summary = summary};
    if (!database_read_rows(profile, "PRAGMA table_info(details)", note_tables, &summary->arena,
                            &reader, error))
        return false;
    for (size_t i = 0; reader.has_tables && i < COUNT_OF(tables); i++) {
        reader.knows_columns = false;
        memset(reader.column_of, 0, sizeof reader.column_of);
        if (!database_read_rows(profile, tables[i].sql, tables[i].read, &summary->arena, &reader,
                                error))
            return false;
    }
    for (uint32_t i = 0; i < reader.stored.count; i++)
        if (reader.stored.items[i].detail)
            adopt_series(&reader, &reader.stored.items[i]);
    if (reader.damage)
        return database_damaged(profile, reader.damage, error);
    for (uint32_t i = 0; i < summary->kernels.count; i++)
        complete(summary->kernels.items[i]);
    return true;
}
