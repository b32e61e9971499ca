// cupy-performance's CSV, and the lines that cupyx.profiler.benchmark prints.
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/decimal.h"
#include "import/case_names.h"
#include "import/results_reader.h"

enum { XP, NAME, KEY, TIME, DEV, COLUMN_COUNT };

static const char *const titles[COLUMN_COUNT] = {"xp", "name", "key", "time", "dev"};

typedef struct {
    const char *xp, *name, *key;
    Numbers cpu, gpu;
} Timings;

typedef struct {
    ResultsReader *reader;
    char *rest;
    unsigned line;
    char delimiter;
    uint32_t places[COLUMN_COUNT];
    LIST(Timings) cases;
    NameTable case_places;
} CsvReading;

// NUL where the first line is not the header of such a file.
static char delimiter_of(const char *text) {
    char header[256] = {0};
    text += strspn(text, "\r\n");
    memcpy(header, text, MIN(strcspn(text, "\r\n"), sizeof header - 1));
    if (!strcasestr(header, "backend") || !strcasestr(header, "xp") || !strcasestr(header, "dev") ||
        !strcasestr(header, "key"))
        return '\0';
    const char *delimiter = strpbrk(header, ",;\t");
    return delimiter ? *delimiter : '\0';
}

bool cupy_performance_starts(const char *text) {
    return delimiter_of(text);
}

// A quoted cell may span lines. False at the end.
static bool next_row(CsvReading *reading) {
    ResultsReader *reader = reading->reader;
    char *start = reading->rest, *end = start;
    for (bool in_quotes = false; *end && (in_quotes || (*end != '\n' && *end != '\r')); end++) {
        in_quotes ^= *end == '"';
        reading->line += *end == '\n';
    }
    if (!*start)
        return false;
    reading->rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    reading->line++;
    *end = '\0';
    if (!row_split(&reader->row, start, reading->delimiter, reader->arena->escape))
        reader_refuse(reader, "line %u: a quote is never closed; was the file cut short?",
                      reading->line);
    return true;
}

static void read_header(CsvReading *reading) {
    const Row *row = &reading->reader->row;
    while (next_row(reading) && !row->filled)
        continue;
    for (int column = 0; column < COLUMN_COUNT; column++) {
        uint32_t *place = &reading->places[column];
        while (*place < row->count && strcasecmp(row_text(row, *place), titles[column]))
            ++*place;
        if (*place == row->count)
            reader_refuse(reading->reader, "it has no column '%s'", titles[column]);
    }
}

static void gather_row(CsvReading *reading) {
    ResultsReader *reader = reading->reader;
    const char *cells[COLUMN_COUNT];
    for (int column = 0; column < COLUMN_COUNT; column++)
        cells[column] = row_text(&reader->row, reading->places[column]);
    double time;
    bool is_gpu = !strcmp(cells[DEV], "gpu");
    if (!is_gpu && strcmp(cells[DEV], "cpu"))
        reader_refuse(reader, "line %u: dev is '%.40s', not cpu or gpu", reading->line, cells[DEV]);
    if (!*cells[NAME])
        reader_refuse(reader, "line %u: the benchmark has no name", reading->line);
    if (!decimal_parse(cells[TIME], &time) || time < 0)
        reader_refuse(reader, "line %u: '%.40s' is no time in seconds, with a decimal point",
                      reading->line, cells[TIME]);
    const char *identity =
        arena_format(&reader->scratch, "%s\n%s\n%s", cells[XP], cells[NAME], cells[KEY]);
    uint32_t place = names_find(&reading->case_places, identity, strlen(identity));
    if (place == NAME_MISSING) {
        Timings added = {arena_copy(reader->arena, cells[XP]),
                         arena_copy(reader->arena, cells[NAME]),
                         .key = arena_copy(reader->arena, cells[KEY])};
        place = reading->cases.count;
        names_put(&reading->case_places, &reader->scratch, identity, strlen(identity), place);
        *LIST_PUSH(&reader->scratch, reading->cases) = added;
    }
    Numbers *times = is_gpu ? &reading->cases.items[place].gpu : &reading->cases.items[place].cpu;
    *LIST_PUSH(&reader->scratch, *times) = time;
}

// The file is named after the benchmark's class, unless someone has renamed it to new.csv or the
// like.
static const char *class_prefix(ResultsReader *reader) {
    const char *slash = strrchr(reader->path, '/'), *name = slash ? slash + 1 : reader->path;
    int length = 0;
    while (isalnum((uint8_t)name[length]))
        length++;
    return isupper((uint8_t)*name) ? arena_format(&reader->scratch, "%.*s.", length, name) : "";
}

static void add_timings(ResultsReader *reader, const Timings *timings) {
    CaseDraft draft = {0};
    draft.known.benchmark =
        arena_format(reader->arena, "%s%s", class_prefix(reader), timings->name);
    Parameter *parameters =
        name_python_dict(timings->key, reader->arena, &draft.known.parameter_count);
    parameters[draft.known.parameter_count++] = (Parameter){"xp", timings->xp};
    draft.known.parameters = parameters;
    // Under NumPy the GPU is idle, and where its rows were kept they say nothing.
    bool on_gpu = timings->gpu.count && (strcmp(timings->xp, "numpy") || !timings->cpu.count);
    draft_value(reader, &draft,
                value_of_samples(reader, VALUE_TIME, "s", on_gpu ? &timings->gpu : &timings->cpu));
    if (on_gpu) {
        CaseValue host = value_of_samples(reader, VALUE_HOST_TIME, "s", &timings->cpu);
        host.is_aside = true;
        draft_value(reader, &draft, host);
    }
    draft_finish(reader, &draft);
}

void cupy_performance_read(ResultsReader *reader, char *text) {
    CsvReading reading = {reader, text, .delimiter = delimiter_of(text)};
    read_header(&reading);
    while (next_row(&reading))
        if (reader->row.filled)
            gather_row(&reading);
    for (uint32_t i = 0; i < reading.cases.count; i++)
        add_timings(reader, &reading.cases.items[i]);
}

// "  44.407 us   +/- 2.428 (min: ...": one repetition has nothing after the unit.
static bool parse_timing(const char *text, const char *name, CaseValue *value) {
    char *end;
    *value = (CaseValue){name, "us", .value = strtod(text, &end)};
    if (end == text || strncmp(end, " us", 3))
        return false;
    end += 3 + strspn(end + 3, " ");
    value->spread = strncmp(end, "+/-", 3) ? 0 : strtod(end + 3, NULL);
    return true;
}

// Where "CPU:" is in "name   :    CPU:   44.407 us", and in `name_end` where the name ends.
static const char *find_timings(const char *text, const char **name_end) {
    CaseValue ignored;
    for (const char *at = text; (at = strstr(at, " CPU:")); at++) {
        const char *end = at;
        while (end > text && end[-1] == ' ')
            end--;
        if (end == text || *--end != ':' || !parse_timing(at + strlen(" CPU:"), "", &ignored))
            continue;
        while (end > text && end[-1] == ' ')
            end--;
        *name_end = end;
        return at + strlen(" CPU:");
    }
    return NULL;
}

bool cupyx_profiler_occurs(const char *text) {
    const char *name_end, *timings = find_timings(text, &name_end);
    return timings && strstr(timings, " GPU");
}

static void add_line(ResultsReader *reader, const char *line) {
    const char *name_end, *timings = find_timings(line, &name_end);
    if (!timings && strstr(line, "CPU:") && strstr(line, "GPU-"))
        reader_refuse(reader, "the timings in '%.40s...' are not as CuPy prints them", line);
    if (!timings)
        return;
    CaseDraft draft = {.known.benchmark =
                           arena_string(reader->arena, line, (size_t)(name_end - line))};
    CaseValue value;
    for (const char *at = timings; (at = strstr(at, " GPU")) && strchr(at, ':'); at++) {
        const char *name = !draft.values.count
                               ? VALUE_TIME
                               : arena_format(reader->arena, "gpu%ld_time_ns",
                                              labs(strtol(at + 4, NULL, 10) % 1000));
        if (parse_timing(strchr(at, ':') + 1, name, &value))
            draft_value(reader, &draft, value);
    }
    parse_timing(timings, VALUE_HOST_TIME, &value);
    value.is_aside = true;
    draft_value(reader, &draft, value);
    draft_finish(reader, &draft);
}

void cupyx_profiler_read(ResultsReader *reader, char *text) {
    for (char *line; (line = strsep(&text, "\r\n"));)
        add_line(reader, line);
}
