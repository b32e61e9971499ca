#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "profile/database.h"

static const char *copy_optional_text(sqlite3_stmt *row, int column, Arena *arena) {
    return *peek_text(row, column) ? copy_text(row, column, arena) : NULL;
}

static SourceLine line_at(sqlite3_stmt *row, int column, Arena *arena) {
    return (SourceLine){copy_optional_text(row, column, arena), whole_at(row, column + 1)};
}

static Dim3 extent_at(sqlite3_stmt *row, int column) {
    return (Dim3){whole_at(row, column), whole_at(row, column + 1), whole_at(row, column + 2)};
}

// The index of the column's text among the names, or `count`.
static unsigned choice_at(sqlite3_stmt *row, int column, const char *const *names, unsigned count) {
    unsigned index = 0;
    while (index < count && strcmp(names[index], peek_text(row, column)))
        index++;
    return index;
}

static void read_integer(sqlite3_stmt *row, Arena *arena, void *integer) {
    (void)arena;
    *(int *)integer = sqlite3_column_int(row, 0);
}

static bool check_version(Profile *profile, Error *error) {
    int version = 0;
    if (!database_read_rows(profile, "PRAGMA user_version", read_integer, &profile->read_arena,
                            &version, error))
        return false;
    if (version > PROFILE_FORMAT_VERSION)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s has profile format %d, and this Warpgauge reads up to %d; "
                         "upgrade Warpgauge to read it",
                         text_string(&profile->name), version, PROFILE_FORMAT_VERSION);
    return version > 0 || database_damaged(profile, "it has no format version", error);
}

// SQLite reads the missing part of a last page as zeros, which may pass for values.
static bool check_length(Profile *profile, const char *path, Error *error) {
    int page_size = 0;
    struct stat status;
    if (!database_read_rows(profile, "PRAGMA page_size", read_integer, &profile->read_arena,
                            &page_size, error))
        return false;
    return (page_size > 0 && !stat(path, &status) && status.st_size % page_size == 0) ||
           database_damaged(profile, "it was cut short or added to", error);
}

Profile *profile_open(const char *path, Error *error) {
    char resolved[PATH_MAX];
    FileContent content = database_sniff(path);
    if (content == FILE_EMPTY || content == FILE_OTHER) {
        error_set(error, ERROR_INVALID,
                  "%s is not a Warpgauge profile; `warpgauge run -o FILE -- PROGRAM` makes one",
                  path);
        return NULL;
    }
    if (content == FILE_ABSENT || !realpath(path, resolved)) {
        error_set(error, ERROR_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    Profile *profile = profile_allocate(path, error);
    // One transaction, so that every pass sees the same samples even while a run is adding more.
    if (profile && database_connect(profile, resolved, error) &&
        database_execute(profile, "PRAGMA query_only = ON; BEGIN", error) &&
        check_version(profile, error) && check_length(profile, resolved, error))
        return profile;
    profile_close(profile);
    return NULL;
}

static void read_fact(sqlite3_stmt *row, Arena *arena, void *context) {
    RunInfo *info = context;
    bool is_number = sqlite3_column_type(row, 1) == SQLITE_INTEGER;
    Fact fact = {copy_text(row, 0, arena), copy_text(row, 1, arena), is_number};
    *LIST_PUSH(arena, info->facts) = fact;
}

static void read_notice(sqlite3_stmt *row, Arena *arena, void *context) {
    RunInfo *info = context;
    // A kind that we do not know is taken for the last, which is never harmless.
    Notice notice = {choice_at(row, 0, notice_kind_names, NOTICE_UNSUPPORTED),
                     copy_text(row, 1, arena)};
    *LIST_PUSH(arena, info->notices) = notice;
}

bool profile_read_info(Profile *profile, Arena *arena, RunInfo *info, Error *error) {
    *info = (RunInfo){0};
    return database_read_rows(profile, "SELECT key, value FROM facts ORDER BY key", read_fact,
                              arena, info, error) &&
           database_read_rows(profile, "SELECT kind, text FROM notices ORDER BY rowid", read_notice,
                              arena, info, error);
}

const char *run_fact(const RunInfo *info, const char *key) {
    for (uint32_t i = 0; i < info->facts.count; i++)
        if (!strcmp(info->facts.items[i].key, key))
            return info->facts.items[i].value;
    return NULL;
}

const char *run_problem(const RunInfo *info) {
    const char *status = run_fact(info, FACT_STATUS), *reason = run_fact(info, FACT_REASON);
    if (!status || strcmp(status, STATUS_COMPLETE))
        return reason ? reason : "the run did not finish";
    for (uint32_t i = 0; i < info->notices.count; i++)
        if (info->notices.items[i].kind != NOTICE_REMARK)
            return info->notices.items[i].text;
    return NULL;
}

static void read_subject(sqlite3_stmt *row, Arena *arena, void *context) {
    Profile *profile = context;
    StoredSubject stored = {sqlite3_column_int64(row, 0),
                            {.kind = choice_at(row, 1, sample_kind_names, SAMPLE_KIND_COUNT),
                             .name = copy_text(row, 2, arena),
                             .where = line_at(row, 3, arena),
                             .register_source = copy_optional_text(row, 5, arena),
                             .read_clock = whole_at(row, 6)}};
    *LIST_PUSH(arena, profile->subjects) = stored;
}

static int compare_ids(const void *id, const void *stored) {
    int64_t a = *(const int64_t *)id, b = ((const StoredSubject *)stored)->id;
    return (a > b) - (a < b);
}

static Subject *subject_at(const Profile *profile, sqlite3_stmt *row, int column) {
    if (!profile->subjects.count)
        return NULL;
    int64_t id = sqlite3_column_int64(row, column);
    StoredSubject *stored =
        bsearch(&id, profile->subjects.items, profile->subjects.count, sizeof *stored, compare_ids);
    return stored ? &stored->subject : NULL;
}

static void read_hotspot(sqlite3_stmt *row, Arena *arena, void *profile) {
    Subject *subject = subject_at(profile, row, 0);
    Hotspot hotspot = {metric_find(peek_text(row, 1)), line_at(row, 2, arena)};
    if (subject && hotspot.metric < METRIC_COUNT && subject->hotspot_count < MAX_HOTSPOTS)
        subject->hotspots[subject->hotspot_count++] = hotspot;
}

enum {
    COLUMN_ID,
    COLUMN_SUBJECT,
    COLUMN_DEVICE,
    COLUMN_STREAM,
    COLUMN_START,
    COLUMN_GRID,
    COLUMN_BLOCK = COLUMN_GRID + 3,
    COLUMN_ORIGIN = COLUMN_BLOCK + 3,
    COLUMN_FIRST_VALUE,
};

static bool advance(Profile *profile, Error *error) {
    int status = sqlite3_step(profile->statements[SELECT_SAMPLES]);
    profile->has_row = status == SQLITE_ROW;
    return profile->has_row || status == SQLITE_DONE || database_failed(profile, error);
}

static void read_column_name(sqlite3_stmt *row, Arena *arena, void *stored) {
    (void)arena;
    ((bool *)stored)[metric_find(peek_text(row, 1))] = true;
}

static sqlite3_stmt *prepare_select(Profile *profile, const bool *wanted, Error *error) {
    bool stored[METRIC_COUNT + 1] = {false};
    if (!database_read_rows(profile, "PRAGMA table_info(metric_values)", read_column_name,
                            &profile->read_arena, stored, error))
        return NULL;
    Text sql = {0};
    text_format(&sql, "SELECT s.id, s.subject, s.device, s.stream, s.start_ns, s.grid_x, s.grid_y, "
                      "s.grid_z, s.block_x, s.block_y, s.block_z, v.origin");
    int column = COLUMN_FIRST_VALUE;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        profile->column_of[metric] = stored[metric] && (!wanted || wanted[metric]) ? column++ : 0;
        if (profile->column_of[metric])
            text_format(&sql, ", v.%s", metric_info[metric].name);
    }
    text_format(&sql, " FROM samples s LEFT JOIN metric_values v ON v.sample = s.id ORDER BY s.id");
    sqlite3_finalize(profile->statements[SELECT_SAMPLES]);
    profile->statements[SELECT_SAMPLES] = NULL;
    sqlite3_stmt *select = NULL;
    if (sql.failed)
        error_no_memory(error);
    else
        select = database_statement(profile, SELECT_SAMPLES, sql.bytes, error);
    text_release(&sql);
    return select;
}

bool profile_rewind(Profile *profile, Error *error) {
    return profile_rewind_for(profile, NULL, error);
}

bool profile_rewind_for(Profile *profile, const bool *wanted, Error *error) {
    Arena *arena = &profile->read_arena;
    arena_release(arena);
    memset(&profile->subjects, 0, sizeof profile->subjects);
    profile->has_row = false;
    if (!database_read_rows(profile,
                            "SELECT id, kind, name, file, line, register_source, read_clock "
                            "FROM subjects ORDER BY id",
                            read_subject, arena, profile, error) ||
        !database_read_rows(profile, "SELECT subject, metric, file, line FROM hotspots",
                            read_hotspot, arena, profile, error))
        return false;
    return prepare_select(profile, wanted, error) && advance(profile, error);
}

static void read_count(sqlite3_stmt *row, Arena *arena, void *count) {
    (void)arena;
    *(uint64_t *)count = (uint64_t)sqlite3_column_int64(row, 0);
}

bool profile_count_samples(Profile *profile, uint64_t *count, Error *error) {
    return database_read_rows(profile, "SELECT count(*) FROM samples", read_count,
                              &profile->read_arena, count, error);
}

// The limit leaves room to add up any number of samples without overflow.
static bool is_plausible(double value) {
    return fabs(value) < 1e100;
}

static bool read_values(const Profile *profile, sqlite3_stmt *row, Sample *sample, Error *error) {
    if (sqlite3_column_type(row, COLUMN_ORIGIN) == SQLITE_NULL)
        return true;
    Origin origin = choice_at(row, COLUMN_ORIGIN, origin_names, ORIGIN_COUNT);
    if (origin == ORIGIN_COUNT)
        return database_damaged(profile, "a value has an unknown origin", error);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        int column = profile->column_of[metric];
        sqlite3_value *cell = column ? sqlite3_column_value(row, column) : NULL;
        int type = cell ? sqlite3_value_type(cell) : SQLITE_NULL;
        if (type == SQLITE_NULL)
            continue;
        double value = sqlite3_value_double(cell);
        if ((type != SQLITE_FLOAT && type != SQLITE_INTEGER) || !is_plausible(value))
            return database_damaged(profile, "a metric's value is not a number", error);
        metric_put(&sample->metrics, metric, value);
        sample->origin[metric] = (uint8_t)origin;
    }
    return true;
}

// A sample has one row for each origin of its values.
static bool read_sample(Profile *profile, Sample *sample, Error *error) {
    sqlite3_stmt *row = profile->statements[SELECT_SAMPLES];
    const Subject *subject = subject_at(profile, row, COLUMN_SUBJECT);
    if (!subject)
        return database_damaged(profile, "a sample has no subject", error);
    *sample = (Sample){.subject = *subject,
                       .grid = extent_at(row, COLUMN_GRID),
                       .block = extent_at(row, COLUMN_BLOCK),
                       .device = whole_at(row, COLUMN_DEVICE),
                       .stream = whole_at(row, COLUMN_STREAM),
                       .start_ns = sqlite3_column_double(row, COLUMN_START)};
    int64_t id = sqlite3_column_int64(row, COLUMN_ID);
    while (profile->has_row && sqlite3_column_int64(row, COLUMN_ID) == id)
        if (!read_values(profile, row, sample, error) || !advance(profile, error))
            return false;
    return true;
}

bool profile_next_sample(Profile *profile, Sample *sample, Error *error) {
    error->kind = ERROR_NONE;
    while (profile->has_row && read_sample(profile, sample, error))
        if (sample->subject.kind != SAMPLE_KIND_COUNT)
            return true;
    return false;
}
