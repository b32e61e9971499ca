// NPBench's database: a row for each repetition. Runs append to it, so a case is its latest run.
#include <math.h>
#include <sqlite3.h>
#include <string.h>

#include "import/results_reader.h"

enum { BENCHMARK, PRESET, FRAMEWORK, DETAILS, MODE, KEY_COLUMNS };
enum { TIMESTAMP = KEY_COLUMNS, VERSION, VALIDATED, TIME };

static const char query[] =
    "SELECT benchmark, preset, framework, details, mode, timestamp, version, validated, time "
    "FROM results ORDER BY 1, 2, 3, 4, 5, 6 DESC, id";

typedef struct {
    const char *key[KEY_COLUMNS];
    int64_t timestamp;
    bool is_wrong, was_repeated;
    Numbers times;
} Run;

static _Noreturn void refuse_database(ResultsReader *reader) {
    reader_refuse(reader, "it is no NPBench database, or is damaged (%s)",
                  sqlite3_errmsg(reader->database));
}

static void open_database(ResultsReader *reader, char *bytes, size_t length) {
    enum { JOURNAL_VERSIONS_AT = 18, HEADER_LENGTH = 100 };
    static const int switched_off[] = {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW};
    if (length >= HEADER_LENGTH) // in memory there is no write-ahead log to look for
        memset(bytes + JOURNAL_VERSIONS_AT, 1, 2);
    if (sqlite3_open(":memory:", &reader->database))
        refuse_database(reader);
    for (size_t i = 0; i < COUNT_OF(switched_off); i++)
        sqlite3_db_config(reader->database, switched_off[i], 0, NULL);
    if (sqlite3_deserialize(reader->database, "main", (uint8_t *)bytes, (int64_t)length,
                            (int64_t)length, SQLITE_DESERIALIZE_READONLY) ||
        sqlite3_prepare_v2(reader->database, query, -1, &reader->statement, NULL))
        refuse_database(reader);
}

static const char *text_at(const ResultsReader *reader, int column) {
    const unsigned char *text = sqlite3_column_text(reader->statement, column);
    return text ? (const char *)text : "";
}

static bool continues(const ResultsReader *reader, const Run *run) {
    for (int i = 0; i < KEY_COLUMNS; i++)
        if (!run->key[i] || strcmp(run->key[i], text_at(reader, i)))
            return false;
    return true;
}

static void add_case(ResultsReader *reader, const Run *run) {
    CaseDraft draft = {.known.benchmark = run->key[BENCHMARK]};
    draft_parameter(reader, &draft, "preset", run->key[PRESET]);
    draft_parameter(reader, &draft, "framework", run->key[FRAMEWORK]);
    if (*run->key[DETAILS] && strcmp(run->key[DETAILS], "default"))
        draft_parameter(reader, &draft, "details", run->key[DETAILS]);
    if (*run->key[MODE] && strcmp(run->key[MODE], "main"))
        draft_parameter(reader, &draft, "mode", run->key[MODE]);
    if (run->is_wrong) {
        draft.known.status = CASE_FAILED;
        draft.known.reason = "its answer differs from NumPy's";
    }
    if (run->was_repeated)
        reader_remark(reader, "it holds several runs of some cases, and the latest was taken");
    draft_value(reader, &draft, value_of_samples(reader, VALUE_TIME, "s", &run->times));
    draft_finish(reader, &draft);
}

static Run start_run(ResultsReader *reader) {
    Run run = {.timestamp = sqlite3_column_int64(reader->statement, TIMESTAMP)};
    for (int i = 0; i < KEY_COLUMNS; i++)
        run.key[i] = arena_copy(reader->arena, text_at(reader, i));
    // A framework's version is what is under test, so it is no part of a case.
    reader_fact(reader, arena_format(&reader->scratch, "version_of_%s", run.key[FRAMEWORK]),
                text_at(reader, VERSION));
    return run;
}

void npbench_read(ResultsReader *reader, char *bytes, size_t length) {
    open_database(reader, bytes, length);
    sqlite3_stmt *row = reader->statement;
    Run run = {0};
    int64_t latest = 0;
    int status;
    while ((status = sqlite3_step(row)) == SQLITE_ROW) {
        if (!continues(reader, &run)) {
            if (run.times.count)
                add_case(reader, &run);
            run = start_run(reader);
            latest = MAX(latest, run.timestamp);
        }
        if (sqlite3_column_int64(row, TIMESTAMP) != run.timestamp) {
            run.was_repeated = true;
            continue;
        }
        int type = sqlite3_column_type(row, TIME);
        run.is_wrong |= !strcmp(text_at(reader, VALIDATED), "0");
        *LIST_PUSH(&reader->scratch, run.times) =
            type == SQLITE_FLOAT || type == SQLITE_INTEGER ? sqlite3_column_double(row, TIME) : NAN;
    }
    if (status != SQLITE_DONE)
        refuse_database(reader);
    if (run.times.count)
        add_case(reader, &run);
    reader_date(reader, FACT_RUN_DATE, (double)latest);
    reader_remark(reader, "NPBench records neither failures nor whether validation was on");
}
