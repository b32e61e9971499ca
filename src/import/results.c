// Tells result files apart, and walks folders of them.
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "import/results_reader.h"

const ResultsFormatInfo results_formats[] = {
    [RESULTS_ASV] = {"asv", "asv results"},
    [RESULTS_GOOGLE_BENCHMARK] = {"google-benchmark", "Google Benchmark JSON"},
    [RESULTS_NVBENCH] = {"nvbench", "nvbench JSON"},
    [RESULTS_PYTEST_BENCHMARK] = {"pytest-benchmark", "pytest-benchmark JSON"},
    [RESULTS_HYPERFINE] = {"hyperfine", "hyperfine JSON"},
    [RESULTS_NPBENCH] = {"npbench", "NPBench database"},
    [RESULTS_CUPY_PERFORMANCE] = {"cupy-performance", "cupy-performance CSV"},
    [RESULTS_CUPYX_PROFILER] = {"cupyx-profiler", "cupyx.profiler.benchmark's output"},
    [RESULTS_PROFILE] = {"profile", "Warpgauge profile"},
};

int64_t results_parse_date(const char *text) {
    struct tm date = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%d", &date) : NULL;
    if (rest && (*rest == 'T' || *rest == ' '))
        rest = strptime(rest + 1, "%H:%M:%S", &date);
    if (rest && *rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    if (rest && *rest)
        rest = strptime(rest, " %z", &date);
    long offset = date.tm_gmtoff;
    return rest && !*rest ? MAX(timegm(&date) - offset, 0) : 0;
}

static bool is_database(const char *bytes) {
    return !strcmp(bytes, "SQLite format 3");
}

static bool is_json(const char *text) {
    return text[strspn(text, " \t\r\n")] == '{';
}

static _Noreturn void refuse_foreign(ResultsReader *reader) {
    reader->is_foreign = true;
    reader_refuse(reader,
                  "it holds no results of asv, Google Benchmark, nvbench, pytest-benchmark, "
                  "hyperfine, NPBench or CuPy");
}

static ResultsFormat format_of_json(ResultsReader *reader, const Node *root) {
    const Node *results = node_member(root, "results"),
               *benchmarks = node_member(root, "benchmarks");
    const Node *first = node_first(benchmarks);
    if (node_is(results, NODE_OBJECT) && node_member(root, "commit_hash"))
        return RESULTS_ASV;
    if (node_is(results, NODE_ARRAY) && node_member(results->first, "command"))
        return RESULTS_HYPERFINE;
    if (!node_is(benchmarks, NODE_ARRAY))
        refuse_foreign(reader);
    if (node_member(root, "devices") || node_member(first, "states"))
        return RESULTS_NVBENCH;
    if (node_member(root, "machine_info") || node_member(first, "fullname"))
        return RESULTS_PYTEST_BENCHMARK;
    if (!node_member(root, "context") && !node_member(first, "real_time"))
        refuse_foreign(reader);
    return RESULTS_GOOGLE_BENCHMARK;
}

static void read_json(ResultsReader *reader, char *text, size_t length) {
    static void (*const readers[])(ResultsReader *, const Node *) = {
        [RESULTS_ASV] = asv_read,
        [RESULTS_GOOGLE_BENCHMARK] = google_benchmark_read,
        [RESULTS_NVBENCH] = nvbench_read,
        [RESULTS_PYTEST_BENCHMARK] = pytest_benchmark_read,
        [RESULTS_HYPERFINE] = hyperfine_read};
    const Node *root = json_tree_parse(text, length, &reader->scratch);
    reader->format = format_of_json(reader, root);
    readers[reader->format](reader, root);
}

static void read_foreign_file(void *context) {
    ResultsReader *reader = context;
    size_t length;
    reader->scratch.escape = reader->arena->escape;
    char *bytes = reader_load(reader, strcmp(reader->path, "-") ? reader->path : "/dev/stdin",
                              reader->arena, &length);
    if (!length) {
        reader_refuse(reader, "it is empty");
    } else if (is_database(bytes)) {
        reader->format = RESULTS_NPBENCH;
        npbench_read(reader, bytes, length);
    } else if (strlen(bytes) < length && !is_json(bytes)) {
        reader_refuse(reader, "it has a NUL at byte %zu, so it is damaged or is not text",
                      strlen(bytes));
    } else if (cupy_performance_starts(bytes)) {
        reader->format = RESULTS_CUPY_PERFORMANCE;
        cupy_performance_read(reader, bytes);
    } else if (cupyx_profiler_occurs(bytes) && !is_json(bytes)) {
        reader->format = RESULTS_CUPYX_PROFILER;
        cupyx_profiler_read(reader, bytes);
    } else if (is_json(bytes)) {
        read_json(reader, bytes, length);
    } else {
        refuse_foreign(reader);
    }
    if (!reader->set->cases.count)
        reader_refuse(reader, "it holds no benchmark cases");
    reader_fact(reader, FACT_IMPORTED_FORMATS, results_formats[reader->format].name);
}

static bool read_file(ResultsReader *reader, Error *error) {
    Profile *profile = profile_open(reader->path, error);
    if (profile || error->kind == ERROR_UNSUPPORTED) {
        reader->format = RESULTS_PROFILE;
        bool ok = profile && profile_read_cases(profile, reader->set, error);
        profile_close(profile);
        return ok;
    }
    reader->arena = &reader->set->arena;
    bool ok = run_guarded(reader->arena, read_foreign_file, reader, error);
    if (!ok)
        error_prefix(error, "%s: ", reader->path);
    stream_close(&reader->stream);
    text_release(&reader->bytes);
    row_release(&reader->row);
    sqlite3_finalize(reader->statement);
    sqlite3_close(reader->database);
    arena_release(&reader->scratch);
    return ok;
}

bool results_read(const char *path, CaseSet *set, Error *error) {
    AsvIndex index = {0};
    bool ok = read_file(&(ResultsReader){.path = path, .set = set, .asv = &index}, error);
    arena_release(&index.arena);
    return ok;
}

typedef struct {
    const ResultsVisitor *visitor;
    AsvIndex index;
} Walk;

static bool has_ending(const char *name, const char *const *endings) {
    for (; *endings; endings++)
        if (strlen(name) >= strlen(*endings) &&
            !strcmp(name + strlen(name) - strlen(*endings), *endings))
            return true;
    return false;
}

static bool is_beside_asv_results(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return !strcmp(name, "benchmarks.json") || !strcmp(name, "machine.json");
}

static bool visit_file(Walk *walk, const char *path, bool is_in_folder, Error *error) {
    const ResultsVisitor *visitor = walk->visitor;
    CaseSet set = {0};
    ResultsReader reader = {path, is_in_folder, visitor->interrupted, &set, .asv = &walk->index};
    bool ok = read_file(&reader, error);
    if (ok) {
        ok = visitor->take(path, reader.format, &set, visitor->context, error);
    } else if (reader.is_foreign && is_beside_asv_results(path)) {
        ok = true;
    } else if (is_in_folder && error->kind == ERROR_INVALID) {
        ok = true;
        if (visitor->leave_out)
            visitor->leave_out(error->message, visitor->context);
    }
    case_set_release(&set);
    return ok;
}

static bool visit_folder(Walk *walk, const char *folder, Error *error) {
    static const char *const endings[] = {".json", ".gz", ".db", ".csv", ".wgp", NULL};
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        return error_set(error, ERROR_SYSTEM, "cannot read %s: %s", folder, strerror(errno));
    bool ok = true;
    Text path = {0};
    for (int i = 0; i < count; free(entries[i++])) {
        struct stat status;
        text_clear(&path);
        text_format(&path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                    entries[i]->d_name);
        if (!ok || *entries[i]->d_name == '.' || lstat(text_string(&path), &status))
            continue;
        if (S_ISDIR(status.st_mode))
            ok = visit_folder(walk, path.bytes, error);
        else if (has_ending(path.bytes, endings) && !stat(path.bytes, &status) &&
                 S_ISREG(status.st_mode))
            ok = visit_file(walk, path.bytes, true, error);
    }
    ok = ok && (!path.failed || error_no_memory(error));
    text_release(&path);
    free(entries);
    return ok;
}

bool results_visit(const char *path, const ResultsVisitor *visitor, Error *error) {
    Walk walk = {.visitor = visitor};
    struct stat status;
    bool ok = !stat(path, &status) && S_ISDIR(status.st_mode)
                  ? visit_folder(&walk, path, error)
                  : visit_file(&walk, path, false, error);
    arena_release(&walk.index.arena);
    return ok;
}

// A program's own output above a profiler's table may be JSON too.
static bool starts_like_json_results(const char *head) {
    static const char *const signs[][2] = {
        {"\"commit_hash\"", "\"results\""}, {"\"commit_hash\"", "\"env_name\""},
        {"\"results\"", "\"stats_"},        {"\"results\"", "\"command\""},
        {"\"benchmarks\"", "\"context\""},  {"\"benchmarks\"", "\"real_time\""},
        {"\"benchmarks\"", "\"devices\""},  {"\"benchmarks\"", "\"states\""},
        {"\"benchmarks\"", "\"fullname\""}, {"\"benchmarks\"", "\"machine_info\""}};
    if (!is_json(head) || strstr(head, "\"traceEvents\"") || strstr(head, "\n==PROF=="))
        return false;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(head, signs[i][0]) && strstr(head, signs[i][1]))
            return true;
    return false;
}

static bool starts_like_results(char *head, size_t length) {
    if (is_database(head))
        return memmem(head, length, "CREATE TABLE results", strlen("CREATE TABLE results")) &&
               memmem(head, length, "dwarf", strlen("dwarf"));
    // What is looked for is ASCII, so that this is enough for UTF-16 and byte-order marks.
    char *to = head;
    for (const char *from = head; from < head + length; from++)
        if (*from && isascii(*from))
            *to++ = *from;
    *to = '\0';
    return starts_like_json_results(head) || cupy_performance_starts(head) ||
           (cupyx_profiler_occurs(head) && !strstr(head, "=="));
}

bool results_recognize(const char *path) {
    enum { HEAD_LENGTH = 128 << 10 };
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return !stat(path, &status) && S_ISDIR(status.st_mode);
    Error error;
    Profile *profile = profile_open(path, &error);
    if (profile) {
        bool has_cases = profile_has_cases(profile);
        profile_close(profile);
        return has_cases;
    }
    gzFile file = gzopen(path, "rbe");
    char *head = calloc(HEAD_LENGTH + 1, 1);
    int length = file && head ? gzread(file, head, HEAD_LENGTH) : 0;
    bool recognized = length > 0 && starts_like_results(head, (size_t)length);
    if (file)
        gzclose(file);
    free(head);
    return recognized;
}
