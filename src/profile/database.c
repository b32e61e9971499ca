#include "profile/database.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUSY_TIMEOUT_MS = 30000 };

const char *const notice_kind_names[] = {
    [NOTICE_REMARK] = "remark",
    [NOTICE_FAULT] = "fault",
    [NOTICE_UNSUPPORTED] = "unsupported",
};

Profile *profile_allocate(const char *name, Error *error) {
    Profile *profile = calloc(1, sizeof *profile);
    if (!profile) {
        error_no_memory(error);
        return NULL;
    }
    text_format(&profile->name, "%s", name);
    return profile;
}

void profile_close(Profile *profile) {
    if (!profile)
        return;
    database_disconnect(profile);
    if (profile->draft.length)
        unlink(profile->draft.bytes);
    text_release(&profile->name);
    text_release(&profile->destination);
    text_release(&profile->draft);
    text_release(&profile->subject_key);
    gathered_release(&profile->gathered);
    arena_release(&profile->write_arena);
    arena_release(&profile->read_arena);
    free(profile);
}

bool database_connect(Profile *profile, const char *path, Error *error) {
    // Readers too ask for writing, which lets SQLite undo the last transaction of a killed writer.
    // It settles for reading where the file is read-only.
    if (sqlite3_open_v2(path, &profile->database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                        NULL))
        return database_failed(profile, error);
    sqlite3_busy_timeout(profile->database, BUSY_TIMEOUT_MS);
    // Profiles are downloaded and passed around: a schema must not be able to run anything.
    static const int switched_off[] = {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW,
                                       SQLITE_DBCONFIG_ENABLE_TRIGGER};
    for (size_t i = 0; i < COUNT_OF(switched_off); i++)
        sqlite3_db_config(profile->database, switched_off[i], 0, NULL);
    // The journal guards against a killed process; a profile is not worth waiting for the disk.
    return database_execute(profile, "PRAGMA synchronous = OFF; PRAGMA cell_size_check = ON",
                            error);
}

void database_disconnect(Profile *profile) {
    for (int i = 0; i < STATEMENT_COUNT; i++) {
        sqlite3_finalize(profile->statements[i]);
        profile->statements[i] = NULL;
    }
    sqlite3_close(profile->database);
    profile->database = NULL;
}

bool database_damaged(const Profile *profile, const char *what, Error *error) {
    return error_set(error, ERROR_INVALID, "%s is damaged (%s); make it again with `warpgauge run`",
                     text_string(&profile->name), what);
}

bool database_failed(const Profile *profile, Error *error) {
    const char *cause = sqlite3_errmsg(profile->database);
    int code = sqlite3_errcode(profile->database);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
        return database_damaged(profile, cause, error);
    return error_set(error, ERROR_SYSTEM, "%s: %s", text_string(&profile->name), cause);
}

bool database_execute(Profile *profile, const char *sql, Error *error) {
    return !sqlite3_exec(profile->database, sql, NULL, NULL, NULL) ||
           database_failed(profile, error);
}

sqlite3_stmt *database_statement(Profile *profile, Statement statement, const char *sql,
                                 Error *error) {
    sqlite3_stmt **prepared = &profile->statements[statement];
    if (!*prepared && sqlite3_prepare_v2(profile->database, sql, -1, prepared, NULL))
        database_failed(profile, error);
    return *prepared;
}

sqlite3_stmt *database_begin(Profile *profile, Statement statement, const char *sql, Error *error) {
    if (sqlite3_get_autocommit(profile->database) && !database_execute(profile, "BEGIN", error))
        return NULL;
    return database_statement(profile, statement, sql, error);
}

bool database_finish(Profile *profile, sqlite3_stmt *statement, Error *error) {
    bool ok = sqlite3_step(statement) == SQLITE_DONE || database_failed(profile, error);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return ok;
}

// Takes over the arena's escape while the statement is open, so that it is always finalized.
bool database_read_rows(Profile *profile, const char *sql, RowReader *reader, Arena *arena,
                        void *context, Error *error) {
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(profile->database, sql, -1, &statement, NULL))
        return database_failed(profile, error);
    Escape escape = {.error = error}, *outer = arena->escape;
    arena->escape = &escape;
    volatile bool ok = false;
    if (!setjmp(escape.target)) {
        int status;
        while ((status = sqlite3_step(statement)) == SQLITE_ROW)
            reader(statement, arena, context);
        ok = status == SQLITE_DONE || database_failed(profile, error);
    }
    arena->escape = outer;
    sqlite3_finalize(statement);
    return ok;
}

FileContent database_sniff(const char *path) {
    enum { APPLICATION_ID_AT = 68 };
    static const char magic[] = "SQLite format 3";
    struct stat status;
    if (stat(path, &status))
        return FILE_ABSENT;
    if (!S_ISREG(status.st_mode))
        return FILE_OTHER;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return FILE_ABSENT;
    uint8_t header[APPLICATION_ID_AT + 4] = {0};
    ssize_t length = read(file, header, sizeof header);
    close(file);
    if (!length)
        return FILE_EMPTY;
    uint32_t id = 0;
    for (size_t i = APPLICATION_ID_AT; i < sizeof header; i++)
        id = id << 8 | header[i];
    return !memcmp(header, magic, sizeof magic) && id == PROFILE_APPLICATION_ID ? FILE_PROFILE
                                                                                : FILE_OTHER;
}
