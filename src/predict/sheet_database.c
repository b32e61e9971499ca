// Sheets from and to SQLite databases.
#include <math.h>
#include <sqlite3.h>
#include <string.h>

#include "base/decimal.h"
#include "predict/files.h"
#include "predict/sheet_csv.h"

typedef struct {
    Sheet *sheet;
    const char *const *tables;
    const char *path;
    sqlite3 *database;
    sqlite3_stmt *statement;
    char *held; // by SQLite's allocator
} Session;

static void check(Study *study, const Session *session, int status) {
    if (status != SQLITE_OK && status != SQLITE_DONE)
        study_fail(study, "%s: %s", session->path, sqlite3_errmsg(session->database));
}

static void prepare(Study *study, Session *session, const char *sql) {
    sqlite3_finalize(session->statement);
    check(study, session,
          sqlite3_prepare_v2(session->database, sql, -1, &session->statement, NULL));
}

static void run_session(Study *study, StudyStep *step, Session *session) {
    Error error;
    bool ok = study_try(study, step, session, &error);
    sqlite3_free(session->held);
    sqlite3_finalize(session->statement);
    sqlite3_close(session->database);
    if (!ok)
        study_pass_on(study, &error);
}

// Views are passed over, since one could compute for ever.
static const char *choose_table(Study *study, Session *session) {
    const char *list = "";
    for (const char *const *table = session->tables; *table; table++) {
        prepare(study, session, "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?");
        sqlite3_bind_text(session->statement, 1, *table, -1, SQLITE_STATIC);
        int status = sqlite3_step(session->statement);
        if (status == SQLITE_ROW)
            return *table;
        check(study, session, status);
        list = study_text(study, "%s%s%s", list, *list ? " or " : "", *table);
    }
    study_fail(study, "%s has no table %s; `warpgauge model --help` says what each step reads",
               session->path, list);
}

// Keys repeat from row to row, so a text that equals the one above is shared with it.
static SheetCell cell_at(Study *study, const Session *session, int column) {
    const Sheet *sheet = session->sheet;
    int type = sqlite3_column_type(session->statement, column);
    if (type == SQLITE_INTEGER || type == SQLITE_FLOAT)
        return (SheetCell){NULL, sqlite3_column_double(session->statement, column)};
    const char *text = (const char *)sqlite3_column_text(session->statement, column);
    if (type != SQLITE_TEXT || !text)
        return (SheetCell){NULL, NAN};
    if (sheet_rows(sheet)) {
        SheetCell above = sheet_row(sheet, sheet_rows(sheet) - 1)[column];
        if (above.text && !strcmp(above.text, text))
            return above;
    }
    double number;
    return (SheetCell){arena_string(&study->arena, text, strlen(text)),
                       decimal_parse(text, &number) ? number : NAN};
}

static void read_table(Study *study, void *context) {
    Session *session = context;
    Sheet *sheet = session->sheet;
    const char *path = *session->path == '/' ? session->path // else it might be taken for a URI
                                             : study_text(study, "./%s", session->path);
    check(study, session, sqlite3_open_v2(path, &session->database, SQLITE_OPEN_READONLY, NULL));
    sqlite3_db_config(session->database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sheet->name = choose_table(study, session);
    prepare(study, session, study_text(study, "SELECT * FROM %s", sheet->name));
    int columns = sqlite3_column_count(session->statement), status;
    for (int i = 0; i < columns; i++)
        sheet_add_column(study, sheet,
                         study_text(study, "%s", sqlite3_column_name(session->statement, i)));
    while ((status = sqlite3_step(session->statement)) == SQLITE_ROW)
        for (int i = 0; i < columns; i++)
            sheet_add(study, sheet, cell_at(study, session, i));
    check(study, session, status);
}

Sheet sheet_read(Study *study, const char *path, const char *const *tables) {
    static const char magic[] = "SQLite format 3";
    Sheet sheet = {.name = tables[0], .origin = path};
    Bytes start = file_read(study, path, sizeof magic);
    file_refuse_pickle(study, path, start);
    if (strcmp((const char *)start.at, magic))
        sheet_read_csv(study, &sheet);
    else
        run_session(study, read_table, &(Session){.sheet = &sheet, .tables = tables, .path = path});
    if (!sheet_rows(&sheet))
        study_fail(study, "%s has 0 rows", path);
    return sheet;
}

static void create_table(Study *study, Session *session) {
    const Sheet *sheet = session->sheet;
    const char *titles = "", *places = "";
    for (uint32_t i = 0; i < sheet->columns.count; i++) {
        sqlite3_free(session->held);
        session->held = sqlite3_mprintf("%s\"%w\"", i ? ", " : "", sheet->columns.items[i]);
        if (!session->held)
            study_fail(study, "out of memory");
        titles = study_text(study, "%s%s", titles, session->held);
        places = study_text(study, "%s%s?", places, i ? ", " : "");
    }
    prepare(study, session, study_text(study, "CREATE TABLE %s(%s)", sheet->name, titles));
    check(study, session, sqlite3_step(session->statement));
    prepare(study, session, study_text(study, "INSERT INTO %s VALUES(%s)", sheet->name, places));
}

static void bind_cell(sqlite3_stmt *statement, int place, SheetCell cell) {
    if (isnan(cell.number))
        sqlite3_bind_text(statement, place, cell.text, -1, SQLITE_STATIC);
    else if (fabs(cell.number) < 0x1p53 && cell.number == floor(cell.number))
        sqlite3_bind_int64(statement, place, (int64_t)cell.number);
    else
        sqlite3_bind_double(statement, place, cell.number);
}

static void write_table(Study *study, void *context) {
    Session *session = context;
    const Sheet *sheet = session->sheet;
    check(study, session, sqlite3_open(":memory:", &session->database));
    create_table(study, session);
    for (uint32_t row = 0; row < sheet_rows(sheet); row++) {
        for (uint32_t i = 0; i < sheet->columns.count; i++)
            bind_cell(session->statement, (int)i + 1, sheet_row(sheet, row)[i]);
        check(study, session, sqlite3_step(session->statement));
        sqlite3_reset(session->statement);
    }
    sqlite3_int64 length;
    sqlite3_free(session->held);
    session->held = (char *)sqlite3_serialize(session->database, "main", &length, 0);
    if (!session->held)
        study_fail(study, "out of memory");
    study_write_file(study, session->path, (Bytes){(uint8_t *)session->held, (size_t)length});
}

void sheet_write(Study *study, const Sheet *sheet, const char *path) {
    Sheet copy = *sheet;
    run_session(study, write_table, &(Session){.sheet = &copy, .path = path});
}
