// Cases in a profile's database.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "profile/case_building.h"
#include "profile/database.h"

static const char schema[] =
    "CREATE TABLE cases(id INTEGER PRIMARY KEY, benchmark TEXT NOT NULL, version TEXT,"
    " status TEXT NOT NULL, reason TEXT, profile TEXT);\n"
    "CREATE TABLE case_parameters(case_id INTEGER NOT NULL, name TEXT NOT NULL,"
    " value TEXT NOT NULL);\n"
    "CREATE TABLE case_values(case_id INTEGER NOT NULL, name TEXT NOT NULL, unit TEXT NOT NULL,"
    " better TEXT NOT NULL, origin TEXT NOT NULL, is_aside INTEGER NOT NULL, value REAL NOT NULL,"
    " low REAL, high REAL, samples BLOB, spread REAL);";

enum { ADD_CASE, ADD_PARAMETER, ADD_VALUE, INSERT_COUNT };

static bool insert_value(Profile *profile, sqlite3_stmt *insert, uint32_t id,
                         const CaseValue *value, Error *error) {
    sqlite3_bind_int64(insert, 1, id);
    bind_text(insert, 2, value->name);
    bind_text(insert, 3, value->unit);
    bind_text(insert, 4, better_names[value->better]);
    bind_text(insert, 5, origin_names[value->origin]);
    sqlite3_bind_int(insert, 6, value->is_aside);
    sqlite3_bind_double(insert, 7, value->value);
    if (value->has_interval) {
        sqlite3_bind_double(insert, 8, value->low);
        sqlite3_bind_double(insert, 9, value->high);
    }
    if (value->spread)
        sqlite3_bind_double(insert, 11, value->spread);
    if (value->sample_count)
        sqlite3_bind_blob64(insert, 10, value->samples, value->sample_count * sizeof(double),
                            SQLITE_STATIC);
    return database_finish(profile, insert, error);
}

static bool insert_case(Profile *profile, sqlite3_stmt **inserts, uint32_t id, const Case *of,
                        Error *error) {
    const char *texts[] = {of->benchmark, of->version, case_status_names[of->status], of->reason,
                           of->profile};
    sqlite3_bind_int64(inserts[ADD_CASE], 1, id);
    for (int i = 0; i < (int)COUNT_OF(texts); i++)
        bind_text(inserts[ADD_CASE], i + 2, texts[i]);
    bool ok = database_finish(profile, inserts[ADD_CASE], error);
    for (uint32_t i = 0; ok && i < of->parameter_count; i++) {
        sqlite3_bind_int64(inserts[ADD_PARAMETER], 1, id);
        bind_text(inserts[ADD_PARAMETER], 2, of->parameters[i].name);
        bind_text(inserts[ADD_PARAMETER], 3, of->parameters[i].value);
        ok = database_finish(profile, inserts[ADD_PARAMETER], error);
    }
    for (uint32_t i = 0; ok && i < of->value_count; i++)
        ok = insert_value(profile, inserts[ADD_VALUE], id, &of->values[i], error);
    return ok;
}

static bool add_info(Profile *profile, const RunInfo *info, Error *error) {
    bool ok = profile_set_text(profile, FACT_STATUS, STATUS_COMPLETE, error);
    for (uint32_t i = 0; ok && i < info->facts.count; i++) {
        const Fact *fact = &info->facts.items[i];
        ok = fact->is_number
                 ? profile_set_number(profile, fact->key, strtoll(fact->value, NULL, 10), error)
                 : profile_set_text(profile, fact->key, fact->value, error);
    }
    for (uint32_t i = 0; ok && i < info->notices.count; i++)
        ok = profile_add_notice(profile, info->notices.items[i].kind, info->notices.items[i].text,
                                error);
    return ok;
}

bool profile_add_cases(Profile *profile, const CaseSet *set, Error *error) {
    static const char *const statements[INSERT_COUNT] = {
        "INSERT INTO cases VALUES(?, ?, ?, ?, ?, ?)", "INSERT INTO case_parameters VALUES(?, ?, ?)",
        "INSERT INTO case_values VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"};
    sqlite3_stmt *inserts[INSERT_COUNT] = {0};
    bool ok = add_info(profile, &set->info, error) && database_execute(profile, schema, error);
    for (int i = 0; ok && i < INSERT_COUNT; i++)
        ok = !sqlite3_prepare_v2(profile->database, statements[i], -1, &inserts[i], NULL) ||
             database_failed(profile, error);
    for (uint32_t i = 0; ok && i < set->cases.count; i++)
        ok = insert_case(profile, inserts, i + 1, &set->cases.items[i], error);
    for (int i = 0; i < INSERT_COUNT; i++)
        sqlite3_finalize(inserts[i]);
    return ok;
}

bool profile_has_cases(Profile *profile) {
    return !sqlite3_table_column_metadata(profile->database, NULL, "cases", NULL, NULL, NULL, NULL,
                                          NULL, NULL);
}

// Parameters and values are read first, in the order of their cases, which then take their share.
typedef struct {
    Profile *profile;
    CaseSet *set;
    LIST(Parameter) parameters;
    LIST(CaseValue) values;
    LIST(int64_t) parameter_owners, value_owners;
    uint32_t next_parameter, next_value;
} Reading;

static _Noreturn void damaged(const Reading *reading, const char *what) {
    escape_with(reading->set->arena.escape, ERROR_INVALID,
                "%s is damaged (%s); measure or import it again",
                text_string(&reading->profile->name), what);
}

static unsigned choice_at(const Reading *reading, sqlite3_stmt *row, int column,
                          const char *const *names, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        if (!strcmp(names[i], peek_text(row, column)))
            return i;
    damaged(reading, "a case has an unknown status, direction or origin");
}

static double number_at(const Reading *reading, sqlite3_stmt *row, int column) {
    int type = sqlite3_column_type(row, column);
    double number = sqlite3_column_double(row, column);
    if ((type != SQLITE_FLOAT && type != SQLITE_INTEGER) || !isfinite(number))
        damaged(reading, "a case's value is not a number");
    return number;
}

static void read_parameter(sqlite3_stmt *row, Arena *arena, void *context) {
    Reading *reading = context;
    Parameter parameter = {copy_text(row, 1, arena), copy_text(row, 2, arena)};
    *LIST_PUSH(arena, reading->parameters) = parameter;
    *LIST_PUSH(arena, reading->parameter_owners) = sqlite3_column_int64(row, 0);
}

static void read_value(sqlite3_stmt *row, Arena *arena, void *context) {
    Reading *reading = context;
    CaseValue value = {.name = copy_text(row, 1, arena),
                       .unit = copy_text(row, 2, arena),
                       .better = choice_at(reading, row, 3, better_names, BETTER_COUNT),
                       .origin = choice_at(reading, row, 4, origin_names, ORIGIN_COUNT),
                       .is_aside = whole_at(row, 5),
                       .value = number_at(reading, row, 6),
                       .spread = sqlite3_column_double(row, 10),
                       .has_interval = sqlite3_column_type(row, 7) != SQLITE_NULL};
    if (value.has_interval) {
        value.low = number_at(reading, row, 7);
        value.high = number_at(reading, row, 8);
    }
    const void *bytes = sqlite3_column_blob(row, 9);
    value.sample_count = (uint32_t)((size_t)sqlite3_column_bytes(row, 9) / sizeof(double));
    if (value.sample_count)
        value.samples = memcpy(ARENA_NEW(arena, double, value.sample_count), bytes,
                               value.sample_count * sizeof(double));
    if (!case_value_settle(&value, arena))
        damaged(reading, "a case's value is too large");
    *LIST_PUSH(arena, reading->values) = value;
    *LIST_PUSH(arena, reading->value_owners) = sqlite3_column_int64(row, 0);
}

static const char *text_or_null(sqlite3_stmt *row, int column, Arena *arena) {
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NULL : copy_text(row, column, arena);
}

static uint32_t take_share(const int64_t *owners, uint32_t count, uint32_t *next, int64_t id) {
    uint32_t first = *next;
    while (*next < count && owners[*next] == id)
        ++*next;
    return *next - first;
}

static void read_case(sqlite3_stmt *row, Arena *arena, void *context) {
    Reading *reading = context;
    int64_t id = sqlite3_column_int64(row, 0);
    Case read = {.benchmark = copy_text(row, 1, arena),
                 .version = text_or_null(row, 2, arena),
                 .status = choice_at(reading, row, 3, case_status_names, CASE_STATUS_COUNT),
                 .reason = text_or_null(row, 4, arena),
                 .profile = text_or_null(row, 5, arena)};
    read.parameter_count = take_share(reading->parameter_owners.items, reading->parameters.count,
                                      &reading->next_parameter, id);
    read.value_count =
        take_share(reading->value_owners.items, reading->values.count, &reading->next_value, id);
    if (read.parameter_count)
        read.parameters =
            &reading->parameters.items[reading->next_parameter - read.parameter_count];
    if (read.value_count)
        read.values = &reading->values.items[reading->next_value - read.value_count];
    case_set_adopt(reading->set, &read);
}

bool profile_read_cases(Profile *profile, CaseSet *set, Error *error) {
    if (!profile_has_cases(profile))
        return error_set(error, ERROR_INVALID,
                         "%s holds no benchmark cases; `warpgauge bench` and `warpgauge import` "
                         "make profiles that do",
                         text_string(&profile->name));
    Reading reading = {.profile = profile, .set = set};
    Arena *arena = &set->arena;
    return profile_read_info(profile, arena, &set->info, error) &&
           database_read_rows(profile,
                              "SELECT case_id, name, value FROM case_parameters "
                              "WHERE case_id IN (SELECT id FROM cases) ORDER BY case_id, rowid",
                              read_parameter, arena, &reading, error) &&
           database_read_rows(profile,
                              "SELECT case_id, name, unit, better, origin, is_aside, value, low, "
                              "high, samples, spread FROM case_values "
                              "WHERE case_id IN (SELECT id FROM cases) ORDER BY case_id, rowid",
                              read_value, arena, &reading, error) &&
           database_read_rows(
               profile,
               "SELECT id, benchmark, version, status, reason, profile FROM cases ORDER BY id",
               read_case, arena, &reading, error);
}

bool case_set_save(const CaseSet *set, const char *path, Error *error) {
    Profile *profile = profile_create(path, error);
    bool ok = profile && profile_add_cases(profile, set, error) && profile_publish(profile, error);
    profile_close(profile);
    return ok;
}

bool case_set_load(CaseSet *set, const char *path, Error *error) {
    Profile *profile = profile_open(path, error);
    bool ok = profile && profile_read_cases(profile, set, error);
    profile_close(profile);
    return ok;
}
