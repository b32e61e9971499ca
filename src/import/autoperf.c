#include "import/autoperf.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/names.h"
#include "import/csv.h"
#include "import/number.h"
#include "profile/pass_join.h"
#include "profile/pass_totals.h"

#define FIRST_TITLE "Mark_id"

enum { COLUMN_MARK, COLUMN_THREADS, COLUMN_INSTRUCTIONS, COLUMN_EVENT, COLUMN_COUNT };
enum { MOST_LINES_ABOVE = 20 };

typedef struct {
    Escape escape;
    Arena arena, file_arena;
    Profile *profile;
    Stream stream;
    Row row;
    Text text;
    const char *path; // being read
    char delimiter;
    const char *input;
    double seconds;
    Passes all;
    NameTable marks;
    LIST(const char *) regions;
} Reader;

static bool is_folder(const char *path) {
    struct stat status;
    return !stat(path, &status) && S_ISDIR(status.st_mode);
}

static int is_event_file(const struct dirent *entry) {
    return !fnmatch("event_+([0-9])_perf_data.csv?(.gz)", entry->d_name,
                    FNM_EXTMATCH | FNM_CASEFOLD);
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

// False where memory ran out.
static bool add_path(Arena *arena, RunPaths *paths, const char *folder, const char *name) {
    size_t size = strlen(folder) + strlen(name) + 2;
    char *path = ARENA_NEW(arena, char, size);
    if (path && paths->count == paths->capacity) {
        const char **items = ARENA_NEW(arena, const char *, 2 * paths->count + 8);
        if (!items)
            return false;
        for (uint32_t i = 0; i < paths->count; i++)
            items[i] = paths->items[i];
        *paths = (RunPaths){items, paths->count, 2 * paths->count + 8};
    }
    if (!path)
        return false;
    snprintf(path, size, "%s%s%s", folder, *name ? "/" : "", name);
    paths->items[paths->count++] = path;
    return true;
}

static bool list_folder(const char *folder, int (*wanted)(const struct dirent *), Arena *arena,
                        RunPaths *paths) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, wanted, versionsort);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        ok = ok && add_path(arena, paths, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static bool has_header(const char *path) {
    struct stat status;
    gzFile file = !stat(path, &status) && S_ISREG(status.st_mode) ? gzopen(path, "rbe") : NULL;
    char head[4096] = "";
    if (file) {
        gzread(file, head, sizeof head - 1);
        gzclose(file);
    }
    const char *title = strcasestr(head, FIRST_TITLE);
    return title && strcasestr(title, "NTHREADS");
}

bool autoperf_is_run(const char *path) {
    if (!is_folder(path))
        return has_header(path);
    Arena arena = {0};
    RunPaths files = {0};
    list_folder(path, is_event_file, &arena, &files);
    arena_release(&arena);
    return files.count;
}

bool autoperf_list_runs(const char *path, Arena *arena, RunPaths *runs, Error *error) {
    if (autoperf_is_run(path))
        return add_path(arena, runs, path, "") || error_no_memory(error);
    RunPaths inside = {0};
    bool ok = list_folder(path, is_visible, arena, &inside);
    for (uint32_t i = 0; ok && i < inside.count; i++)
        if (is_folder(inside.items[i]) && autoperf_is_run(inside.items[i]))
            ok = add_path(arena, runs, inside.items[i], "");
    return ok || error_no_memory(error);
}

static const char *keep(Reader *reader, const char *text) {
    return arena_string(&reader->arena, text, strlen(text));
}

static void check(Reader *reader, bool ok) {
    if (!ok)
        longjmp(reader->escape.target, 1);
}

static PRINTF_LIKE(2, 3) void remark(Reader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_clear(&reader->text);
    text_format_list(&reader->text, format, arguments);
    va_end(arguments);
    check(reader, profile_add_notice(reader->profile, NOTICE_REMARK, text_string(&reader->text),
                                     reader->escape.error));
}

static uint32_t counter_named(Reader *reader, const char *name) {
    int index = passes_find_counter(&reader->all, name);
    if (index >= 0)
        return (uint32_t)index;
    name = keep(reader, name);
    *LIST_PUSH(&reader->arena, reader->all.counters) = name;
    return reader->all.counters.count - 1;
}

// Reads up to the first sample, and gives the counter of the file's event.
static uint32_t read_header(Reader *reader, const char *path) {
    reader->path = path;
    stream_open(&reader->stream, path);
    for (const char *line;
         (line = stream_line(&reader->stream)) && reader->stream.line <= MOST_LINES_ABOVE;) {
        const char *title = strcasestr(line, FIRST_TITLE);
        if (!strncmp(line, "INPUT:", 6)) {
            reader->input =
                reader->input ? reader->input : keep(reader, line + 6 + (line[6] == ' '));
        } else if (!strncmp(line, "TIME:", 5)) {
            reader->seconds = reader->seconds > 0 ? reader->seconds : strtod(line + 5, NULL);
        } else if (title) {
            reader->delimiter = title[strcspn(title, ",;\t|")];
            const Row *row = &reader->row;
            if (!row_split(&reader->row, line, reader->delimiter, &reader->escape) ||
                row->filled != COLUMN_COUNT ||
                strcasecmp(row_text(row, COLUMN_MARK), FIRST_TITLE) ||
                strcasecmp(row_text(row, COLUMN_THREADS), "NTHREADS") ||
                strcasecmp(row_text(row, COLUMN_INSTRUCTIONS), "PAPI_TOT_INS"))
                break;
            counter_named(reader, "PAPI_TOT_INS");
            return counter_named(reader, row_text(row, COLUMN_EVENT));
        }
    }
    escape_with(&reader->escape, ERROR_INVALID,
                "it lacks AutoPerf's header, `Mark_id, NTHREADS, PAPI_TOT_INS, EVENT`");
}

static double whole_in(Reader *reader, uint32_t column) {
    const char *text = row_text(&reader->row, column);
    Number number;
    if (number_parse(text, reader->delimiter == ';' ? ',' : '.', &number) && !*number.rest) {
        double value = (double)number_value(number, (Unit){0});
        double most = column <= COLUMN_THREADS ? INT32_MAX : 1e19;
        if (value == floor(value) && fabs(value) <= most && (value >= 0 || column == COLUMN_MARK))
            return value;
    }
    escape_with(&reader->escape, ERROR_INVALID,
                "line %" PRIu64 ": column %u has '%.60s', where a whole number belongs",
                reader->row.line, column + 1, text);
}

static const char *region_of(Reader *reader, double mark) {
    char name[32];
    size_t length = (size_t)snprintf(name, sizeof name, "mark %d", (int)mark);
    uint32_t index = names_find(&reader->marks, name, length);
    if (index != NAME_MISSING)
        return reader->regions.items[index];
    const char *kept = keep(reader, name);
    names_put(&reader->marks, &reader->arena, kept, length, reader->regions.count);
    return *LIST_PUSH(&reader->arena, reader->regions) = kept;
}

// The files know neither threads nor times, so a pass's key is its place among those of its mark.
static Passes read_file(Reader *reader, const char *path, Arena *arena) {
    uint32_t event = read_header(reader, path), width = reader->all.counters.count;
    Passes passes = {.counters = reader->all.counters};
    while (row_read(&reader->row, &reader->stream, reader->delimiter)) {
        if (!reader->row.filled)
            continue;
        if (reader->row.filled != COLUMN_COUNT)
            escape_with(&reader->escape, ERROR_INVALID,
                        "line %" PRIu64 ": it has %u columns, and the header 4", reader->row.line,
                        reader->row.filled);
        double *counts = ARENA_NEW(arena, double, width);
        for (uint32_t i = 0; i < width; i++)
            counts[i] = NAN;
        counts[event] = whole_in(reader, COLUMN_EVENT);
        counts[0] = whole_in(reader, COLUMN_INSTRUCTIONS);
        Pass pass = {.region = region_of(reader, whole_in(reader, COLUMN_MARK)),
                     .threads = (uint32_t)whole_in(reader, COLUMN_THREADS),
                     .start_ns = passes.passes.count,
                     .time_ns = NAN,
                     .work = NAN,
                     .counts = counts};
        *LIST_PUSH(arena, passes.passes) = pass;
    }
    passes_sort_by_key(&passes);
    return passes;
}

static void read_run(Reader *reader, const RunPaths *files, uint32_t process) {
    Passes run = {0};
    for (uint32_t i = 0; i < files->count; i++) {
        bool is_first = !run.passes.count;
        Passes passes =
            read_file(reader, files->items[i], is_first ? &reader->arena : &reader->file_arena);
        uint64_t unmatched = is_first ? 0 : passes_join(&run, &passes, 0);
        if (!passes.passes.count)
            remark(reader, "%s has no samples", files->items[i]);
        else if (unmatched)
            remark(reader, "%s differs from the run's first file by %" PRIu64 " samples",
                   files->items[i], unmatched);
        run = is_first ? passes : run;
        arena_release(&reader->file_arena);
    }
    if (!run.passes.count)
        escape_with(&reader->escape, ERROR_INVALID,
                    "neither it nor the rest of its run has samples");
    passes_sort_by_start(&run);
    for (uint32_t i = 0; i < run.passes.count; i++) {
        Pass *pass = LIST_PUSH(&reader->arena, reader->all.passes);
        *pass = run.passes.items[i];
        pass->process = process;
        pass->start_ns = NAN;
    }
}

static void store(Reader *reader, const char *const *runs, uint32_t count) {
    Profile *profile = reader->profile;
    Error *error = reader->escape.error;
    reader->path = NULL;
    text_clear(&reader->text);
    for (uint32_t i = 0; i < count; i++)
        text_format(&reader->text, "%s%s", i ? ", " : "", runs[i]);
    check(reader,
          profile_add_passes(profile, &reader->all, error) &&
              profile_add_region_cases(profile, &reader->all, error) &&
              profile_set_text(profile, FACT_MODE, MODE_RECORD, error) &&
              profile_set_text(profile, FACT_CPU_COUNTERS, "hardware", error) &&
              profile_set_text(profile, FACT_COMMAND, reader->input, error) &&
              profile_set_text(profile, FACT_IMPORTED_FORMATS, AUTOPERF_FORMAT, error) &&
              profile_set_text(profile, FACT_IMPORTED_FILES, text_string(&reader->text), error) &&
              profile_set_text(profile, FACT_STATUS, STATUS_COMPLETE, error));
    if (reader->seconds > 0 && reader->seconds < 1e9)
        check(reader,
              profile_set_number(profile, FACT_WALL_NS, llround(reader->seconds * 1e9), error));
}

static void read_runs(Reader *reader, const char *const *runs, uint32_t count) {
    RunPaths *files = ARENA_NEW(&reader->arena, RunPaths, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        if (!is_folder(runs[i]))
            add_path(&reader->arena, &files[count], runs[i], "");
        else if (list_folder(runs[i], is_event_file, &reader->arena, &files[i]) && !files[i].count)
            escape_with(&reader->escape, ERROR_INVALID, "%s has no event_N_perf_data.csv", runs[i]);
    }
    // Every pass needs room for every counter, so the headers come first.
    for (uint32_t i = 0; i <= count; i++)
        for (uint32_t file = 0; file < files[i].count; file++)
            read_header(reader, files[i].items[file]);
    for (uint32_t i = 0, process = 0; i <= count; i++)
        if (files[i].count)
            read_run(reader, &files[i], process++);
    store(reader, runs, count);
}

static bool try_reading(Reader *reader, const char *const *runs, uint32_t count) {
    if (setjmp(reader->escape.target))
        return false;
    read_runs(reader, runs, count);
    return true;
}

bool autoperf_import(const char *const *runs, uint32_t count, Profile *profile, Error *error) {
    Reader reader = {.escape.error = error, .profile = profile};
    reader.arena.escape = reader.file_arena.escape = reader.stream.escape = &reader.escape;
    bool ok = try_reading(&reader, runs, count);
    if (!ok && reader.path)
        error_prefix(error, "%s: ", reader.path);
    stream_close(&reader.stream);
    row_release(&reader.row);
    text_release(&reader.text);
    arena_release(&reader.file_arena);
    arena_release(&reader.arena);
    return ok;
}

Profile *autoperf_open(const char *path, Error *error) {
    Profile *profile = profile_create(NULL, error);
    if (profile && autoperf_import(&path, 1, profile, error) && profile_commit(profile, error))
        return profile;
    profile_close(profile);
    return NULL;
}
