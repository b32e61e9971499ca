#include "profile/counters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "profile/database.h"

enum {
    PASS_SAMPLE,
    PASS_CALLER,
    PASS_DEPTH,
    PASS_PROCESS,
    PASS_THREAD,
    PASS_THREADS,
    PASS_WORK,
    PASS_FIRST_COUNT
};

struct PassWriter {
    Profile *profile;
    sqlite3_stmt *insert;
    uint32_t counters;
};

static bool prepare(Profile *profile, const char *sql, sqlite3_stmt **statement, Error *error) {
    return !sqlite3_prepare_v2(profile->database, sql, -1, statement, NULL) ||
           database_failed(profile, error);
}

static bool begin(Profile *profile, Error *error) {
    return !sqlite3_get_autocommit(profile->database) || database_execute(profile, "BEGIN", error);
}

static bool store_names(Profile *profile, const char *const *counters, uint32_t count,
                        Error *error) {
    sqlite3_stmt *insert = NULL;
    bool ok = prepare(profile, "INSERT INTO counters VALUES(?, ?)", &insert, error);
    for (uint32_t i = 0; ok && i < count; i++) {
        sqlite3_bind_int64(insert, 1, i);
        bind_text(insert, 2, counters[i]);
        ok = database_finish(profile, insert, error);
    }
    sqlite3_finalize(insert);
    return ok;
}

// Counters' columns are numbered, so that a name never becomes part of a statement.
static bool create_tables(PassWriter *writer, Error *error) {
    Text create = {0}, insert = {0};
    text_format(&create, "CREATE TABLE counters(number INTEGER PRIMARY KEY, name TEXT NOT NULL);\n"
                         "CREATE TABLE passes(sample INTEGER PRIMARY KEY, caller TEXT,"
                         " depth INTEGER, process INTEGER, thread INTEGER, threads INTEGER,"
                         " work REAL");
    text_format(&insert, "INSERT INTO passes VALUES(last_insert_rowid(), ?2, ?, ?, ?, ?, ?");
    for (uint32_t i = 0; i < writer->counters; i++) {
        text_format(&create, ", c%u REAL", i);
        text_format(&insert, ", ?");
    }
    text_format(&create, ")");
    text_format(&insert, ")");
    bool ok = create.failed || insert.failed
                  ? error_no_memory(error)
                  : database_execute(writer->profile, create.bytes, error) &&
                        prepare(writer->profile, insert.bytes, &writer->insert, error);
    text_release(&create);
    text_release(&insert);
    return ok;
}

PassWriter *pass_writer_open(Profile *profile, const char *const *counters, uint32_t count,
                             Error *error) {
    if (count > MAX_COUNTERS) {
        error_set(error, ERROR_INVALID, "a profile holds at most %d counters, not %u", MAX_COUNTERS,
                  count);
        return NULL;
    }
    PassWriter *writer = calloc(1, sizeof *writer);
    if (!writer) {
        error_no_memory(error);
        return NULL;
    }
    *writer = (PassWriter){.profile = profile, .counters = count};
    if (begin(profile, error) && create_tables(writer, error) &&
        store_names(profile, counters, count, error))
        return writer;
    pass_writer_close(writer);
    return NULL;
}

static void bind_figure(sqlite3_stmt *insert, int column, double value) {
    if (isfinite(value))
        sqlite3_bind_double(insert, column + 1, value);
}

bool pass_writer_add(PassWriter *writer, const Pass *pass, Error *error) {
    Sample sample = {.subject = {.kind = SAMPLE_REGION, .name = pass->region},
                     .start_ns = isfinite(pass->start_ns) ? pass->start_ns : 0};
    if (isfinite(pass->time_ns)) {
        metric_put(&sample.metrics, METRIC_TIME_NS, pass->time_ns);
        sample.origin[METRIC_TIME_NS] = ORIGIN_MEASURED;
    }
    if (!profile_add_sample(writer->profile, &sample, error))
        return false;
    sqlite3_stmt *insert = writer->insert;
    bind_text(insert, PASS_CALLER + 1, pass->caller);
    sqlite3_bind_int64(insert, PASS_DEPTH + 1, pass->depth);
    sqlite3_bind_int64(insert, PASS_PROCESS + 1, pass->process);
    sqlite3_bind_int64(insert, PASS_THREAD + 1, pass->thread);
    sqlite3_bind_int64(insert, PASS_THREADS + 1, pass->threads);
    bind_figure(insert, PASS_WORK, pass->work);
    for (uint32_t i = 0; i < writer->counters; i++)
        bind_figure(insert, PASS_FIRST_COUNT + (int)i, pass->counts[i]);
    return database_finish(writer->profile, insert, error);
}

void pass_writer_close(PassWriter *writer) {
    if (writer)
        sqlite3_finalize(writer->insert);
    free(writer);
}

bool profile_add_passes(Profile *profile, const Passes *passes, Error *error) {
    PassWriter *writer =
        pass_writer_open(profile, passes->counters.items, passes->counters.count, error);
    bool ok = writer;
    for (uint32_t i = 0; ok && i < passes->passes.count; i++)
        ok = pass_writer_add(writer, &passes->passes.items[i], error);
    pass_writer_close(writer);
    return ok;
}

static bool has_column(Profile *profile, const char *table, const char *column) {
    return !sqlite3_table_column_metadata(profile->database, NULL, table, column, NULL, NULL, NULL,
                                          NULL, NULL);
}

bool profile_has_passes(Profile *profile) {
    return has_column(profile, "passes", NULL);
}

typedef struct {
    Passes *passes;
    const char *damage;
    NameTable by_name;
    LIST(const char *) names;
} Reading;

static void read_counter(sqlite3_stmt *row, Arena *arena, void *context) {
    Reading *reading = context;
    uint32_t count = reading->passes->counters.count;
    if (sqlite3_column_int64(row, 0) != count || count >= MAX_COUNTERS)
        reading->damage = "a counter has lost its name";
    const char *name = copy_text(row, 1, arena);
    *LIST_PUSH(arena, reading->passes->counters) = name;
}

static const char *name_at(Reading *reading, sqlite3_stmt *row, int column, Arena *arena) {
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return NULL;
    const char *name = peek_text(row, column);
    uint32_t index = names_find(&reading->by_name, name, strlen(name));
    if (index != NAME_MISSING)
        return reading->names.items[index];
    name = copy_text(row, column, arena);
    names_put(&reading->by_name, arena, name, strlen(name), reading->names.count);
    return *LIST_PUSH(arena, reading->names) = name;
}

static double figure_at(Reading *reading, sqlite3_stmt *row, int column) {
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_NULL)
        return NAN;
    double value = sqlite3_column_double(row, column);
    if ((type != SQLITE_FLOAT && type != SQLITE_INTEGER) || !(fabs(value) < 1e100))
        reading->damage = "a counter's value is not a number";
    return value;
}

enum { READ_REGION, READ_START, READ_TIME, READ_PASS };

static void read_pass(sqlite3_stmt *row, Arena *arena, void *context) {
    Reading *reading = context;
    uint32_t counters = reading->passes->counters.count;
    if (sqlite3_column_count(row) != READ_PASS + PASS_FIRST_COUNT + (int64_t)counters) {
        reading->damage = "its passes do not match its counters";
        return;
    }
    double *counts = ARENA_NEW(arena, double, counters + 1);
    for (uint32_t i = 0; i < counters; i++)
        counts[i] = figure_at(reading, row, READ_PASS + PASS_FIRST_COUNT + (int)i);
    Pass pass = {.region = name_at(reading, row, READ_REGION, arena),
                 .caller = name_at(reading, row, READ_PASS + PASS_CALLER, arena),
                 .depth = whole_at(row, READ_PASS + PASS_DEPTH),
                 .process = whole_at(row, READ_PASS + PASS_PROCESS),
                 .thread = whole_at(row, READ_PASS + PASS_THREAD),
                 .threads = whole_at(row, READ_PASS + PASS_THREADS),
                 .start_ns = figure_at(reading, row, READ_START),
                 .time_ns = figure_at(reading, row, READ_TIME),
                 .work = figure_at(reading, row, READ_PASS + PASS_WORK),
                 .counts = counts};
    if (pass.region)
        *LIST_PUSH(arena, reading->passes->passes) = pass;
    else
        reading->damage = "a pass has no region";
}

#define SELECT_PASSES(time)                                                                        \
    "SELECT subjects.name, samples.start_ns, " time ", passes.* FROM passes"                       \
    " LEFT JOIN samples ON samples.id = passes.sample"                                             \
    " LEFT JOIN subjects ON subjects.id = samples.subject"                                         \
    " LEFT JOIN metric_values v ON v.sample = samples.id AND v.origin = 'measured'"                \
    " ORDER BY passes.sample"

bool profile_read_passes(Profile *profile, Arena *arena, Passes *passes, Error *error) {
    *passes = (Passes){0};
    Reading reading = {.passes = passes};
    if (!profile_has_passes(profile))
        return true;
    bool has_times = has_column(profile, "metric_values", "time_ns");
    return database_read_rows(profile, "SELECT number, name FROM counters ORDER BY number",
                              read_counter, arena, &reading, error) &&
           database_read_rows(profile,
                              has_times ? SELECT_PASSES("v.time_ns") : SELECT_PASSES("NULL"),
                              read_pass, arena, &reading, error) &&
           (!reading.damage || database_damaged(profile, reading.damage, error));
}

int passes_find_counter(const Passes *passes, const char *name) {
    for (uint32_t i = 0; i < passes->counters.count; i++)
        if (!strcmp(passes->counters.items[i], name))
            return (int)i;
    return -1;
}
