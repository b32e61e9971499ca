// Gathered detail, into tables of its own.
#include <math.h>
#include <stdio.h>

#include "profile/database.h"
#include "profile/excerpts.h"

static const char schema[] =
    "CREATE TABLE details(id INTEGER PRIMARY KEY, kernel TEXT NOT NULL, is_ptx INTEGER);\n"
    "CREATE TABLE texts(detail INTEGER NOT NULL, file TEXT, line INTEGER, text TEXT);\n"
    "CREATE TABLE activities(detail INTEGER PRIMARY KEY, start_ns REAL, time_ns REAL,"
    " interval_ns REAL, interval_cycles REAL, cycles REAL, sms INTEGER, channels INTEGER,"
    " issued_by_sm BLOB, bytes_by_channel BLOB);\n"
    "CREATE TABLE intervals(detail INTEGER NOT NULL, number INTEGER NOT NULL, end_ns REAL,"
    " cycles REAL, issued REAL, resident_warps REAL, l2_bytes REAL, dram_bytes REAL, power_w "
    "REAL);\n";

typedef struct {
    Profile *profile;
    Escape escape;
    Arena arena;
    SourceFiles files;
    Text schema, insert_line, insert_opcode;
    uint32_t id; // of the kernel that is being written
} Writer;

static void check(Writer *writer, bool ok) {
    if (!ok)
        longjmp(writer->escape.target, 1);
}

// Every table's first column names the kernel.
static sqlite3_stmt *begin_row(Writer *writer, Statement statement, const char *sql) {
    sqlite3_stmt *insert = database_begin(writer->profile, statement, sql, writer->escape.error);
    check(writer, insert);
    sqlite3_bind_int64(insert, 1, writer->id);
    return insert;
}

static void end_row(Writer *writer, sqlite3_stmt *insert) {
    check(writer, database_finish(writer->profile, insert, writer->escape.error));
}

static void bind_numbers(sqlite3_stmt *insert, int first, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        sqlite3_bind_double(insert, first + (int)i, isfinite(numbers[i]) ? numbers[i] : 0);
}

static void end_with_values(Text *create, Text *insert) {
    for (DetailMetric metric = 0; metric < DETAIL_COUNT; metric++) {
        text_format(create, ", %s REAL", detail_name(metric));
        text_format(insert, ", ?");
    }
    text_format(create, ");\n");
    text_format(insert, ")");
}

static void create_tables(Writer *writer) {
    Error *error = writer->escape.error;
    Text *sql = &writer->schema;
    text_format(sql,
                "%s%sCREATE TABLE lines(detail INTEGER NOT NULL, number INTEGER NOT NULL,"
                " caller INTEGER, file TEXT, line INTEGER",
                sqlite3_get_autocommit(writer->profile->database) ? "BEGIN;\n" : "", schema);
    text_format(&writer->insert_line, "INSERT INTO lines VALUES(?, ?, ?, ?, ?");
    end_with_values(sql, &writer->insert_line);
    text_format(sql, "CREATE TABLE opcodes(detail INTEGER NOT NULL, opcode TEXT");
    text_format(&writer->insert_opcode, "INSERT INTO opcodes VALUES(?, ?");
    end_with_values(sql, &writer->insert_opcode);
    check(writer, !(sql->failed || writer->insert_line.failed || writer->insert_opcode.failed) ||
                      error_no_memory(error));
    check(writer, database_execute(writer->profile, sql->bytes, error));
}

static void write_lines(Writer *writer, const GatheredKernel *kernel) {
    for (uint32_t i = 0; i < kernel->lines.count; i++) {
        const GatheredLine *line = kernel->lines.items[i];
        sqlite3_stmt *insert = begin_row(writer, INSERT_LINE, writer->insert_line.bytes);
        sqlite3_bind_int64(insert, 2, i + 1);
        if (line->caller)
            sqlite3_bind_int64(insert, 3, line->caller);
        bind_line(insert, 4, line->where);
        bind_numbers(insert, 6, line->values.of, DETAIL_COUNT);
        end_row(writer, insert);
    }
    Excerpts excerpts = excerpts_of(&writer->files, kernel);
    for (uint32_t i = 0; i < excerpts.count; i++) {
        sqlite3_stmt *insert =
            begin_row(writer, INSERT_TEXT, "INSERT INTO texts VALUES(?, ?, ?, ?)");
        bind_line(insert, 2, excerpts.items[i].where);
        bind_text(insert, 4, excerpts.items[i].text);
        end_row(writer, insert);
    }
}

static void write_opcodes(Writer *writer, const GatheredKernel *kernel) {
    for (uint32_t i = 0; i < kernel->opcodes.count; i++) {
        sqlite3_stmt *insert = begin_row(writer, INSERT_OPCODE, writer->insert_opcode.bytes);
        bind_text(insert, 2, kernel->opcodes.items[i].name);
        bind_numbers(insert, 3, kernel->opcodes.items[i].values.of, DETAIL_COUNT);
        end_row(writer, insert);
    }
}

static void write_activity(Writer *writer, const ActivitySeries *series) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "maps are stored as they lie");
    size_t column_bytes = series->count * sizeof(float);
    const double times[] = {series->start_ns, series->time_ns, series->interval_ns,
                            series->interval_cycles, series->cycles};
    sqlite3_stmt *insert = begin_row(writer, INSERT_ACTIVITY,
                                     "INSERT INTO activities VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    bind_numbers(insert, 2, times, COUNT_OF(times));
    sqlite3_bind_int64(insert, 7, series->sms);
    sqlite3_bind_int64(insert, 8, series->channels);
    sqlite3_bind_blob64(insert, 9, series->issued_by_sm, series->sms * column_bytes, SQLITE_STATIC);
    sqlite3_bind_blob64(insert, 10, series->bytes_by_channel, series->channels * column_bytes,
                        SQLITE_STATIC);
    end_row(writer, insert);
    for (uint32_t i = 0; i < series->count; i++) {
        ActivityInterval interval = series->intervals[i];
        const double numbers[] = {interval.end_ns,         interval.cycles,   interval.issued,
                                  interval.resident_warps, interval.l2_bytes, interval.dram_bytes,
                                  interval.power_w};
        insert = begin_row(writer, INSERT_INTERVAL,
                           "INSERT INTO intervals VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?)");
        sqlite3_bind_int64(insert, 2, i);
        bind_numbers(insert, 3, numbers, COUNT_OF(numbers));
        end_row(writer, insert);
    }
}

static void remark_on_newer_sources(Writer *writer) {
    time_t built = writer->profile->gathered.built;
    for (uint32_t i = 0; built && i < writer->files.files.count; i++) {
        const SourceFile *file = &writer->files.files.items[i];
        char remark[512];
        snprintf(remark, sizeof remark,
                 "%.300s is newer than the program, so its text may not match the line numbers; "
                 "rebuild the program",
                 file->path);
        check(writer, file->modified <= built || profile_add_notice(writer->profile, NOTICE_REMARK,
                                                                    remark, writer->escape.error));
    }
}

static bool write_all(Writer *writer) {
    if (setjmp(writer->escape.target))
        return false;
    const Gathered *gathered = &writer->profile->gathered;
    create_tables(writer);
    for (writer->id = 1; writer->id <= gathered->kernels.count; writer->id++) {
        const GatheredKernel *kernel = gathered->kernels.items[writer->id - 1];
        sqlite3_stmt *insert =
            begin_row(writer, INSERT_DETAIL, "INSERT INTO details VALUES(?, ?, ?)");
        bind_text(insert, 2, kernel->name);
        sqlite3_bind_int(insert, 3, kernel->is_ptx);
        end_row(writer, insert);
        write_lines(writer, kernel);
        write_opcodes(writer, kernel);
        if (kernel->activity.count)
            write_activity(writer, &kernel->activity);
    }
    remark_on_newer_sources(writer);
    return true;
}

bool profile_store_detail(Profile *profile, Error *error) {
    Writer writer = {.profile = profile,
                     .escape.error = error,
                     .arena.escape = &writer.escape,
                     .files.arena = &writer.arena};
    bool ok = !profile->gathered.kernels.count || write_all(&writer);
    text_release(&writer.schema);
    text_release(&writer.insert_line);
    text_release(&writer.insert_opcode);
    arena_release(&writer.arena);
    gathered_release(&profile->gathered);
    return ok;
}
