// What the files of this layer share about the SQLite database behind a profile.
#pragma once

#include <sqlite3.h>

#include "base/names.h"
#include "base/text.h"
#include "profile/gathered.h"
#include "profile/profile.h"

enum {
    PROFILE_APPLICATION_ID = 0x57475046, // "WGPF"
    PROFILE_FORMAT_VERSION = 1,
};

typedef enum {
    INSERT_FACT,
    DELETE_FACT,
    INSERT_NOTICE,
    INSERT_SUBJECT,
    INSERT_HOTSPOT,
    INSERT_SAMPLE,
    INSERT_VALUES,
    INSERT_DETAIL,
    INSERT_LINE,
    INSERT_OPCODE,
    INSERT_TEXT,
    INSERT_ACTIVITY,
    INSERT_INTERVAL,
    SELECT_SAMPLES,
    STATEMENT_COUNT
} Statement;

typedef struct {
    int64_t id;
    Subject subject;
} StoredSubject;

struct Profile {
    sqlite3 *database;
    sqlite3_stmt *statements[STATEMENT_COUNT]; // prepared on first use
    Text name;                                 // for messages

    // Writing.
    Text destination, draft; // the draft is renamed to the destination, then forgotten
    Arena write_arena;
    NameTable subject_ids; // by subject_key
    Text subject_key;
    int parameter_of[METRIC_COUNT]; // in INSERT_VALUES; 0 for a metric that has no column yet
    int value_columns;
    Gathered gathered;

    // Reading.
    Arena read_arena;
    LIST(StoredSubject) subjects; // in order of id
    int column_of[METRIC_COUNT];  // in SELECT_SAMPLES; 0 for a metric that the file lacks
    bool has_row;
};

Profile *profile_allocate(const char *name, Error *error);

// `path` must be absolute or empty, so that SQLite cannot take it for a URI.
bool database_connect(Profile *profile, const char *path, Error *error);
void database_disconnect(Profile *profile);

// Both return false.
bool database_failed(const Profile *profile, Error *error);
bool database_damaged(const Profile *profile, const char *what, Error *error);

bool database_execute(Profile *profile, const char *sql, Error *error);
sqlite3_stmt *database_statement(Profile *profile, Statement statement, const char *sql,
                                 Error *error);

// The statement, inside a transaction that lasts until the next commit.
sqlite3_stmt *database_begin(Profile *profile, Statement statement, const char *sql, Error *error);
bool database_finish(Profile *profile, sqlite3_stmt *statement, Error *error);

static inline void bind_text(sqlite3_stmt *statement, int index, const char *text) {
    sqlite3_bind_text(statement, index, text, -1, SQLITE_STATIC);
}

// Two parameters, which stay NULL without a file.
static inline void bind_line(sqlite3_stmt *statement, int index, SourceLine where) {
    if (where.file) {
        bind_text(statement, index, where.file);
        sqlite3_bind_int64(statement, index + 1, where.line);
    }
}

// Reads one row. It allocates from an arena with an escape, and so cannot fail.
typedef void RowReader(sqlite3_stmt *row, Arena *arena, void *context);

bool database_read_rows(Profile *profile, const char *sql, RowReader *reader, Arena *arena,
                        void *context, Error *error);

// Never NULL. It lasts until the next row.
static inline const char *peek_text(sqlite3_stmt *row, int column) {
    const unsigned char *text = sqlite3_column_text(row, column);
    return text ? (const char *)text : "";
}

static inline const char *copy_text(sqlite3_stmt *row, int column, Arena *arena) {
    const char *text = peek_text(row, column);
    return arena_string(arena, text, strlen(text));
}

static inline uint32_t whole_at(sqlite3_stmt *row, int column) {
    return (uint32_t)sqlite3_column_int64(row, column);
}

typedef enum { FILE_ABSENT, FILE_EMPTY, FILE_PROFILE, FILE_OTHER } FileContent;

// Judges by the first bytes alone. FILE_ABSENT leaves the cause in errno.
FileContent database_sniff(const char *path);
