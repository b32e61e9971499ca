#include <math.h>
#include <stdio.h>
#include <string.h>

#include "profile/database.h"

static void bind_extent(sqlite3_stmt *statement, int index, Dim3 extent) {
    sqlite3_bind_int64(statement, index, extent.x);
    sqlite3_bind_int64(statement, index + 1, extent.y);
    sqlite3_bind_int64(statement, index + 2, extent.z);
}

bool profile_commit(Profile *profile, Error *error) {
    return sqlite3_get_autocommit(profile->database) || database_execute(profile, "COMMIT", error);
}

static sqlite3_stmt *begin_fact(Profile *profile, const char *key, bool remove, Error *error) {
    sqlite3_stmt *statement =
        remove ? database_begin(profile, DELETE_FACT, "DELETE FROM facts WHERE key = ?", error)
               : database_begin(profile, INSERT_FACT, "INSERT OR REPLACE INTO facts VALUES(?, ?)",
                                error);
    if (statement)
        bind_text(statement, 1, key);
    return statement;
}

bool profile_set_text(Profile *profile, const char *key, const char *value, Error *error) {
    sqlite3_stmt *statement = begin_fact(profile, key, !value, error);
    if (statement && value)
        bind_text(statement, 2, value);
    return statement && database_finish(profile, statement, error);
}

bool profile_set_number(Profile *profile, const char *key, int64_t value, Error *error) {
    sqlite3_stmt *statement = begin_fact(profile, key, false, error);
    if (statement)
        sqlite3_bind_int64(statement, 2, value);
    return statement && database_finish(profile, statement, error);
}

bool profile_add_notice(Profile *profile, NoticeKind kind, const char *text, Error *error) {
    sqlite3_stmt *insert =
        database_begin(profile, INSERT_NOTICE, "INSERT OR IGNORE INTO notices VALUES(?, ?)", error);
    if (!insert)
        return false;
    bind_text(insert, 1, notice_kind_names[kind]);
    bind_text(insert, 2, text);
    return database_finish(profile, insert, error);
}

static bool insert_subject(Profile *profile, const Subject *subject, uint32_t id, Error *error) {
    sqlite3_stmt *insert = database_begin(
        profile, INSERT_SUBJECT, "INSERT INTO subjects VALUES(?, ?, ?, ?, ?, ?, ?)", error);
    if (!insert)
        return false;
    sqlite3_bind_int64(insert, 1, id);
    bind_text(insert, 2, sample_kind_names[subject->kind]);
    bind_text(insert, 3, subject->name);
    bind_line(insert, 4, subject->where);
    bind_text(insert, 6, subject->register_source);
    sqlite3_bind_int(insert, 7, subject->read_clock);
    if (!database_finish(profile, insert, error))
        return false;
    for (uint32_t i = 0; i < subject->hotspot_count; i++) {
        insert = database_begin(profile, INSERT_HOTSPOT, "INSERT INTO hotspots VALUES(?, ?, ?, ?)",
                                error);
        if (!insert)
            return false;
        sqlite3_bind_int64(insert, 1, id);
        bind_text(insert, 2, metric_info[subject->hotspots[i].metric].name);
        bind_line(insert, 3, subject->hotspots[i].where);
        if (!database_finish(profile, insert, error))
            return false;
    }
    return true;
}

static void append_field(Text *key, const char *text, uint32_t number) {
    text_append(key, text ? text : "", text ? strlen(text) + 1 : 1);
    text_append(key, &number, sizeof number);
}

// Bytes that are equal exactly when two subjects are.
static void make_key(Text *key, const Subject *subject) {
    text_clear(key);
    append_field(key, subject->name, subject->kind);
    append_field(key, subject->where.file, subject->where.line);
    append_field(key, subject->register_source, subject->read_clock);
    for (uint32_t i = 0; i < subject->hotspot_count; i++) {
        append_field(key, NULL, subject->hotspots[i].metric);
        append_field(key, subject->hotspots[i].where.file, subject->hotspots[i].where.line);
    }
}

static bool find_subject(Profile *profile, const Subject *subject, uint32_t *id, Error *error) {
    Text *key = &profile->subject_key;
    make_key(key, subject);
    if (key->failed)
        return error_no_memory(error);
    *id = names_find(&profile->subject_ids, key->bytes, key->length);
    if (*id != NAME_MISSING)
        return true;
    *id = profile->subject_ids.count + 1;
    const char *kept = arena_string(&profile->write_arena, key->bytes, key->length);
    if (!kept || !names_put(&profile->subject_ids, &profile->write_arena, kept, key->length, *id))
        return error_no_memory(error);
    return insert_subject(profile, subject, *id, error);
}

enum { FIRST_VALUE_PARAMETER = 3 };

// A metric gets its column when it is first stored. Empty columns would be most of the size of an
// imported trace, and most of the time that it takes to write and to read.
static void write_additions(Text *sql, const Metric *added, size_t count) {
    for (size_t i = 0; i < count; i++)
        text_format(sql, "ALTER TABLE metric_values ADD COLUMN %s REAL;",
                    metric_info[added[i]].name);
}

// SQLite parses the whole schema again for each column added, which was half the time of a tiny
// run.
static void write_wider_table(Text *sql, const Profile *profile, const Metric *added,
                              size_t count) {
    const char *names[METRIC_COUNT] = {0};
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (profile->parameter_of[metric])
            names[profile->parameter_of[metric] - FIRST_VALUE_PARAMETER] = metric_info[metric].name;
    text_format(sql, "ALTER TABLE metric_values RENAME TO narrow;"
                     "CREATE TABLE metric_values(sample INTEGER NOT NULL, origin TEXT NOT NULL");
    for (int i = 0; i < profile->value_columns; i++)
        text_format(sql, ", %s REAL", names[i]);
    for (size_t i = 0; i < count; i++)
        text_format(sql, ", %s REAL", metric_info[added[i]].name);
    text_format(sql, ", PRIMARY KEY(sample, origin)) WITHOUT ROWID;"
                     "INSERT INTO metric_values SELECT *");
    for (size_t i = 0; i < count; i++)
        text_format(sql, ", NULL");
    text_format(sql, " FROM narrow; DROP TABLE narrow");
}

static bool add_columns(Profile *profile, const Metric *added, size_t count, bool may_copy,
                        Error *error) {
    enum { FEW_COLUMNS = 8 };
    sqlite3_finalize(profile->statements[INSERT_VALUES]);
    profile->statements[INSERT_VALUES] = NULL;
    Text sql = {0};
    if (may_copy && count > FEW_COLUMNS)
        write_wider_table(&sql, profile, added, count);
    else
        write_additions(&sql, added, count);
    bool ok = sql.failed ? error_no_memory(error) : database_execute(profile, sql.bytes, error);
    text_release(&sql);
    for (size_t i = 0; ok && i < count; i++)
        profile->parameter_of[added[i]] = FIRST_VALUE_PARAMETER + profile->value_columns++;
    return ok;
}

// Copying a table pays only while it is short, and cannot be done while it is being read.
static bool may_copy_values(const Profile *profile) {
    enum { FEW_CHANGES = 4096 };
    sqlite3_stmt *statement = NULL;
    while ((statement = sqlite3_next_stmt(profile->database, statement)))
        if (sqlite3_stmt_busy(statement))
            return false;
    return sqlite3_total_changes(profile->database) < FEW_CHANGES;
}

static sqlite3_stmt *values_statement(Profile *profile, Error *error) {
    if (profile->statements[INSERT_VALUES])
        return profile->statements[INSERT_VALUES];
    Text sql = {0};
    text_format(&sql, "INSERT INTO metric_values VALUES(?, ?");
    for (int i = 0; i < profile->value_columns; i++)
        text_format(&sql, ", ?");
    text_format(&sql, ")");
    sqlite3_stmt *insert = !sql.failed || error_no_memory(error)
                               ? database_statement(profile, INSERT_VALUES, sql.bytes, error)
                               : NULL;
    text_release(&sql);
    return insert;
}

static bool insert_values(Profile *profile, int64_t id, const Sample *sample, Origin origin,
                          Error *error) {
    const MetricValues *metrics = &sample->metrics;
    Metric stored[METRIC_COUNT];
    size_t count = 0;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (metrics->present[metric] && sample->origin[metric] == origin &&
            isfinite(metrics->value[metric]))
            stored[count++] = metric;
    Metric added[METRIC_COUNT];
    size_t added_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!profile->parameter_of[stored[i]])
            added[added_count++] = stored[i];
    if (added_count && !add_columns(profile, added, added_count, may_copy_values(profile), error))
        return false;
    sqlite3_stmt *insert = values_statement(profile, error);
    if (!insert)
        return false;
    sqlite3_bind_int64(insert, 1, id);
    bind_text(insert, 2, origin_names[origin]);
    for (size_t i = 0; i < count; i++)
        sqlite3_bind_double(insert, profile->parameter_of[stored[i]], metrics->value[stored[i]]);
    return database_finish(profile, insert, error);
}

bool profile_add_sample(Profile *profile, const Sample *sample, Error *error) {
    uint32_t subject = 0;
    if (!find_subject(profile, &sample->subject, &subject, error))
        return false;
    sqlite3_stmt *insert =
        database_begin(profile, INSERT_SAMPLE,
                       "INSERT INTO samples VALUES(NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", error);
    if (!insert)
        return false;
    sqlite3_bind_int64(insert, 1, subject);
    sqlite3_bind_int64(insert, 2, sample->device);
    sqlite3_bind_int64(insert, 3, sample->stream);
    sqlite3_bind_double(insert, 4, sample->start_ns);
    if (sample->subject.kind == SAMPLE_LAUNCH) {
        bind_extent(insert, 5, sample->grid);
        bind_extent(insert, 8, sample->block);
    }
    if (!database_finish(profile, insert, error))
        return false;
    int64_t id = sqlite3_last_insert_rowid(profile->database);
    FOR_EACH_BIT (origin, sample_origins(sample))
        if (!insert_values(profile, id, sample, origin, error))
            return false;
    return true;
}

bool profile_add_values(Profile *profile, uint64_t place, const MetricValues *values, Origin origin,
                        Error *error) {
    Sample sample = {.metrics = *values};
    memset(sample.origin, (int)origin, sizeof sample.origin);
    if (sqlite3_get_autocommit(profile->database) && !database_execute(profile, "BEGIN", error))
        return false;
    return insert_values(profile, (int64_t)place + 1, &sample, origin, error);
}
