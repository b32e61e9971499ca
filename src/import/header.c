// Finds a table's header among whatever else was printed, and works out its tool and its columns.
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/suggest.h"
#include "import/table.h"

static const char delimiters[] = ",;\t|";

#define BIT(field) (UINT32_C(1) << FIELD_##field)
#define NAME_FIELDS (BIT(KERNEL_NAME) | BIT(KERNEL) | BIT(NAME))
#define SHAPE_FIELDS (BIT(GRID) | BIT(GRID_X))

enum { LONGEST_UNIT = 32 };

typedef enum {
    HEADER_NONE,
    HEADER_NAMELESS, // it has values, but no names of kernels
    HEADER_OF_HOST,
    HEADER_OF_SUMMARY,
    HEADER_OF_LAUNCHES,
} HeaderKind;

static const char *renamed(const Importer *importer, const char *title) {
    const ColumnSettings *rename = &importer->options->rename;
    for (uint32_t i = 0; i < rename->count; i++)
        if (!strcasecmp(rename->items[i].column, title))
            return rename->items[i].text;
    return title;
}

// Output that lacked a final line break leaves text in front of the first title.
static const char *title_at(const Row *row, uint32_t index) {
    const char *text = row_text(row, index);
    size_t length = strlen(text);
    return !index && length > 4 && !strcmp(text + length - 4, "\"ID\"") ? "ID" : text;
}

// Where the unit of "Duration (us)", "time [us]" or "time_us" starts, or NULL. `unit` gets it.
static const char *split_unit(const char *title, char unit[LONGEST_UNIT]) {
    size_t length = strlen(title);
    bool bracketed = length && strchr(")]", title[length - 1]);
    const char *end = title + length - bracketed, *start = end;
    while (start > title && !strchr(bracketed ? "([" : "_ .", start[-1]))
        start--;
    if (start == title || end - start >= LONGEST_UNIT)
        return NULL;
    snprintf(unit, LONGEST_UNIT, "%.*s", (int)(end - start), start);
    Unit parsed;
    bool is_unit = unit_parse(unit, false, &parsed) && parsed.dimension != DIMENSION_COUNT;
    return bracketed || is_unit ? start - 1 : NULL;
}

static const Meaning *meaning_of(const Importer *importer, const char *title, unsigned dialects,
                                 char unit[LONGEST_UNIT]) {
    const Vocabulary *vocabulary = &importer->vocabulary;
    const char *cut = split_unit(title, unit);
    const Meaning *meaning =
        cut ? vocabulary_find(vocabulary, title, (size_t)(cut - title), dialects) : NULL;
    Unit parsed;
    if (meaning && unit_parse(unit, false, &parsed))
        return meaning;
    const Meaning *whole = vocabulary_find(vocabulary, title, strlen(title), dialects);
    if (whole || !meaning)
        *unit = '\0';
    return whole ? whole : meaning;
}

static bool has_title(const Row *row, const char *title) {
    for (uint32_t i = 0; i < row->count; i++)
        if (!strcasecmp(row_text(row, i), title))
            return true;
    return false;
}

static SourceFormat format_of(const Row *row, uint32_t fields) {
    if (fields & BIT(METRIC_NAME) && fields & BIT(METRIC_VALUE) && fields & BIT(ID))
        return SOURCE_NCU_DETAILS;
    if (has_title(row, "Process ID") && has_title(row, "Kernel Name"))
        return SOURCE_NCU_RAW;
    if (has_title(row, "GrdX") || has_title(row, "GridXYZ"))
        return SOURCE_NSYS_CSV;
    if (has_title(row, "Context") && has_title(row, "Static SMem"))
        return SOURCE_NVPROF_TRACE;
    if (has_title(row, "Context") && has_title(row, "Device") && has_title(row, "Kernel"))
        return SOURCE_NVPROF_METRICS;
    return SOURCE_TABLE;
}

static HeaderKind classify(const Importer *importer, const Row *row, SourceFormat *format) {
    uint32_t fields = 0;
    bool has_counter = false;
    for (uint32_t i = 0; i < row->filled; i++) {
        char unit[LONGEST_UNIT];
        const char *title = renamed(importer, title_at(row, i));
        const Meaning *meaning = meaning_of(importer, title, DIALECT_PLAIN, unit);
        if (cell_is_number(title))
            return HEADER_NONE;
        if (meaning && meaning->field)
            fields |= UINT32_C(1) << meaning->field;
        has_counter |= meaning && !meaning->field;
    }
    bool has_values = has_counter || fields & (SHAPE_FIELDS | BIT(END));
    if (row->filled < 2 || !(fields & NAME_FIELDS))
        return has_values && row->filled > 1 ? HEADER_NAMELESS : HEADER_NONE;
    *format = format_of(row, fields);
    if (fields & BIT(CALLS))
        return HEADER_OF_SUMMARY;
    if (*format != SOURCE_TABLE)
        return HEADER_OF_LAUNCHES;
    if (fields & BIT(HOST_THREAD) && fields & BIT(START) && !(fields & SHAPE_FIELDS) &&
        !(fields & BIT(STREAM)))
        return HEADER_OF_HOST;
    return has_values ? HEADER_OF_LAUNCHES : HEADER_NONE;
}

static void refuse_twins(const Table *table, const Column *first, const Column *second) {
    importer_refuse(table->importer,
                    "columns %" PRIu32 " and %" PRIu32 ", '%.100s' and '%.100s', mean the same; "
                    "remove one, or leave it out with --rename '%.100s='",
                    first->index + 1, second->index + 1, first->title, second->title,
                    second->title);
}

static void add_column(Table *table, uint32_t index) {
    Importer *importer = table->importer;
    char unit[LONGEST_UNIT];
    Column column = {.index = index, .title = table->titles[index]};
    column.meaning = meaning_of(importer, renamed(importer, column.title), table->dialect, unit);
    if (!column.meaning)
        return;
    column.unit = column.meaning->implied;
    column.unit = cell_unit(table, &column, unit);
    Column *twin = column.meaning->field ? &table->fields[column.meaning->field] : NULL;
    for (uint32_t i = 0; i < table->counters.count; i++)
        if (table->counters.items[i].meaning == column.meaning)
            twin = &table->counters.items[i];
    if (!twin)
        *LIST_PUSH(&importer->arena, table->counters) = column;
    else if (!twin->meaning)
        *twin = column;
    else if (table->format == SOURCE_TABLE)
        refuse_twins(table, twin, &column);
}

static bool is_row_number(const char *title) {
    static const char *const titles[] = {"id", "index", "iter", "iteration", "step", "run", "#"};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        if (!strcasecmp(title, titles[i]))
            return true;
    return false;
}

static void add_kernel_column(Table *table, uint32_t index) {
    Importer *importer = table->importer;
    char unit[LONGEST_UNIT];
    Column column = {.index = index, .title = table->titles[index]};
    column.meaning = meaning_of(importer, "duration", DIALECT_PLAIN, unit);
    const char *cut = split_unit(column.title, unit);
    if (cut && strchr("([", *cut) && unit_parse(unit, false, &column.unit) &&
        column.unit.dimension == DIMENSION_TIME)
        column.title =
            arena_string(&importer->arena, column.title,
                         (size_t)(cut - column.title) - (cut > column.title && cut[-1] == ' '));
    else
        column.unit = (Unit){0};
    column.title = renamed(importer, column.title);
    if (is_row_number(column.title))
        importer_remark(importer, "column '%s' numbers the rows, and is left out", column.title);
    else if (*column.title)
        *LIST_PUSH(&importer->arena, table->counters) = column;
}

static uint32_t find_column(const Table *table, const char *option, const char *title) {
    Suggestion suggestion = {.typed = title};
    for (uint32_t i = 0; i < table->width; i++) {
        if (!strcasecmp(table->titles[i], title))
            return i;
        suggestion_offer(&suggestion, table->titles[i]);
    }
    if (suggestion.nearest)
        importer_refuse(table->importer, "%s names no column '%.100s'; did you mean '%.100s'?",
                        option, title, suggestion.nearest);
    importer_refuse(table->importer, "%s names no column '%.100s'", option, title);
}

static void adopt(Table *table, SourceFormat format) {
    static const unsigned dialects[SOURCE_FORMAT_COUNT] = {
        [SOURCE_NCU_RAW] = DIALECT_NCU,         [SOURCE_NCU_DETAILS] = DIALECT_NCU,
        [SOURCE_NVPROF_TRACE] = DIALECT_NVPROF, [SOURCE_NVPROF_METRICS] = DIALECT_NVPROF,
        [SOURCE_NSYS_CSV] = DIALECT_NSYS,       [SOURCE_TABLE] = DIALECT_PLAIN,
        [SOURCE_KERNEL_COLUMNS] = DIALECT_PLAIN};
    Importer *importer = table->importer;
    table->format = format;
    table->dialect = dialects[format];
    table->header_line = importer->line;
    table->foreign = table->started = false;
    table->width = table->row->filled;
    table->titles = ARENA_NEW(&importer->arena, const char *, table->width);
    table->counters.count = 0;
    memset(table->fields, 0, sizeof table->fields);
    for (uint32_t i = 0; i < table->width; i++) {
        const char *title = title_at(table->row, i);
        table->titles[i] = arena_string(&importer->arena, title, strlen(title));
        (format == SOURCE_KERNEL_COLUMNS ? add_kernel_column : add_column)(table, i);
    }
    const ColumnSettings *where = &importer->options->where;
    for (uint32_t i = 0; i < where->count; i++)
        table->where_index[i] = find_column(table, "--where", where->items[i].column);
}

void table_note_message(Table *table, const char *line) {
    Importer *importer = table->importer;
    const char *message = profiler_message(line);
    bool is_error = !strncmp(line, "==ERROR==", strlen("==ERROR==")) ||
                    !strncmp(message, "Error", strlen("Error"));
    if (is_error)
        importer_doubt(importer, "the profiler reported: %.300s", message);
    if (!table->complaint && (is_error || strstr(message, "No kernels were profiled")))
        table->complaint = arena_string(&importer->arena, message, strlen(message));
}

static const char *next_line(Table *table) {
    Importer *importer = table->importer;
    const char *line = stream_line(&importer->stream);
    importer->line = line ? importer->stream.line : 0;
    return line;
}

static bool split(Table *table, Row *row, const char *line, char delimiter) {
    table->delimiter = delimiter;
    return row_split(row, line, delimiter, &table->importer->escape);
}

// The nearest thing to a header of launches that a file has.
typedef struct {
    HeaderKind kind;
    uint64_t line;
} Nearest;

// Once a profiler has spoken, a plain table is more likely to be the program's own output. It is
// taken only when `last_resort`.
static bool find_launch_header(Table *table, bool last_resort, Nearest *nearest) {
    Importer *importer = table->importer;
    bool profiled = false;
    stream_open(&importer->stream, importer->source->path);
    for (const char *line; (line = next_line(table));) {
        if (profiler_message(line)) {
            table_note_message(table, line);
            profiled = true;
            continue;
        }
        for (const char *delimiter = delimiters; *delimiter; delimiter++) {
            SourceFormat format = SOURCE_TABLE;
            if (!strchr(line, *delimiter) || !split(table, table->row, line, *delimiter))
                continue;
            HeaderKind kind = classify(importer, table->row, &format);
            if (kind == HEADER_OF_LAUNCHES &&
                (format != SOURCE_TABLE || !profiled || last_resort)) {
                adopt(table, format);
                return true;
            }
            if (kind > nearest->kind)
                *nearest = (Nearest){kind, importer->line};
        }
    }
    return false;
}

static uint32_t count_numbers(const Row *row, uint32_t *others) {
    uint32_t numbers = *others = 0;
    for (uint32_t i = 0; i < row->filled; i++)
        if (!cell_is_missing(row_text(row, i)))
            ++*(cell_is_number(row_text(row, i)) ? &numbers : others);
    return numbers;
}

// A line of names, with a line of numbers under it.
static bool find_kernel_columns(Table *table) {
    Importer *importer = table->importer;
    Row *names = table->row, *values = &importer->other_row;
    uint64_t names_line = 0;
    uint32_t others;
    stream_open(&importer->stream, importer->source->path);
    for (const char *line; (line = next_line(table));) {
        if (names_line && split(table, values, line, table->delimiter) &&
            count_numbers(values, &others) && !others && values->filled <= names->filled) {
            stream_open(&importer->stream, importer->source->path);
            while (importer->stream.line < names_line && next_line(table))
                continue;
            adopt(table, SOURCE_KERNEL_COLUMNS);
            return true;
        }
        if (!line[strspn(line, ",;\t| -")])
            continue;
        const char *delimiter = strpbrk(line, delimiters + 1);
        bool is_names = split(table, names, line, delimiter ? *delimiter : ',') &&
                        !count_numbers(names, &others) && others > 1;
        names_line = is_names ? importer->line : 0;
    }
    return false;
}

// The file's delimiter is the one that splits its first line into that many cells.
static void take_given_columns(Table *table) {
    Importer *importer = table->importer;
    SourceFormat format = SOURCE_TABLE;
    if (!split(table, table->row, importer->options->columns, ',') ||
        classify(importer, table->row, &format) != HEADER_OF_LAUNCHES)
        importer_refuse(importer, "--columns must list a 'kernel' column and one of values, as in "
                                  "--columns kernel,grid,block,time_us");
    adopt(table, format);
    table->width = table->row->count;
    const char **titles = ARENA_NEW(&importer->arena, const char *, table->width);
    for (uint32_t i = 0; i < table->width; i++)
        titles[i] = i < table->row->filled ? table->titles[i] : "";
    table->titles = titles;
    stream_open(&importer->stream, importer->source->path);
    for (const char *line; (line = next_line(table));)
        for (const char *delimiter = delimiters; *delimiter; delimiter++)
            if (split(table, table->row, line, *delimiter) && table->row->count == table->width) {
                stream_open(&importer->stream, importer->source->path);
                return;
            }
    importer_refuse(importer, "no line has the %" PRIu32 " cells that --columns lists",
                    table->width);
}

static _Noreturn void refuse_headerless(const Table *table, Nearest nearest) {
    static const char cure[] =
        "export each launch, with `nsys stats --report cuda_gpu_trace --format csv`, "
        "`nvprof --csv --print-gpu-trace` or `ncu --csv --page raw`";
    Importer *importer = table->importer;
    if (table->complaint)
        importer_refuse(importer, "it holds no launches; the profiler reported: %.300s",
                        table->complaint);
    importer->line = nearest.line;
    if (nearest.kind == HEADER_OF_SUMMARY)
        importer_refuse(importer,
                        "this header counts calls, so its rows are summaries and not launches; %s",
                        cure);
    if (nearest.kind == HEADER_OF_HOST)
        importer_refuse(importer, "this header is of calls on the host, not of launches; %s", cure);
    if (nearest.kind == HEADER_NAMELESS)
        importer_refuse(importer, "no column is called 'kernel' or 'name'; say which holds the "
                                  "kernels' names with --rename COLUMN=kernel");
    importer_refuse(importer,
                    "it holds no known benchmark results, and is not a PyTorch trace, a Nsight "
                    "Systems database, or CSV with a header "
                    "such as kernel,grid,block,time_us; profilers need --csv or --format csv, "
                    "other titles --rename, and rows without a header --columns");
}

void header_find(Table *table, Importer *importer) {
    *table =
        (Table){.importer = importer, .row = &importer->row, .decimal = importer->options->decimal};
    Nearest nearest = {0};
    if (importer->options->columns) {
        take_given_columns(table);
        return;
    }
    if (find_launch_header(table, false, &nearest) ||
        (nearest.kind == HEADER_OF_LAUNCHES && find_launch_header(table, true, &nearest)))
        return;
    if (nearest.kind != HEADER_NONE || !find_kernel_columns(table))
        refuse_headerless(table, nearest);
}

bool header_take_another(Table *table) {
    SourceFormat format = SOURCE_TABLE;
    HeaderKind kind = classify(table->importer, table->row, &format);
    uint32_t words;
    // Nsight Systems prints any number of reports, one after another.
    bool is_report = kind == HEADER_OF_HOST || kind == HEADER_OF_SUMMARY ||
                     (table->format == SOURCE_NSYS_CSV && !count_numbers(table->row, &words) &&
                      words > 2 && table->row->count != table->width && !table->foreign);
    if (table->format == SOURCE_KERNEL_COLUMNS)
        return false;
    if (kind == HEADER_OF_LAUNCHES && format == table->format) {
        adopt(table, format);
        return true;
    }
    // The details page has small tables of its own between its rows.
    if (table->format == SOURCE_NCU_DETAILS && format == SOURCE_TABLE)
        return false;
    if (kind == HEADER_OF_LAUNCHES)
        importer_refuse(table->importer,
                        "a table of another kind starts here (%s); put it in a file of its own",
                        source_formats[format].label);
    if (!is_report)
        return false;
    importer_remark(
        table->importer,
        "this line starts no table of launches; it is left out, with any rows of its own");
    table->foreign_width = table->row->count;
    table->foreign = true;
    return true;
}

// "[us]" and "(us)" are "us", and "-" is none.
static const char *unit_at(const Row *row, uint32_t index, char unit[LONGEST_UNIT]) {
    const char *text = row_text(row, index);
    text += strspn(text, "([-");
    snprintf(unit, LONGEST_UNIT, "%.*s", (int)strcspn(text, ")]"), text);
    return unit;
}

static bool is_units_row(const Table *table) {
    char text[LONGEST_UNIT];
    bool has_unit = false, has_text = false;
    for (uint32_t i = 0; i < table->row->filled; i++) {
        Unit unit;
        if (cell_is_number(row_text(table->row, i)))
            return false;
        has_text |= *unit_at(table->row, i, text) != '\0';
        has_unit |= *text && (unit_parse(text, false, &unit) || strstr(text, "/s"));
    }
    for (uint32_t i = 0; i < table->counters.count; i++) {
        char first = *row_text(table->row, table->counters.items[i].index);
        has_unit &= first < '0' || first > '9';
    }
    return has_unit || !has_text;
}

static void take_unit(const Table *table, Column *column) {
    char unit[LONGEST_UNIT];
    if (column->meaning)
        column->unit = cell_unit(table, column, unit_at(table->row, column->index, unit));
}

bool header_take_units(Table *table) {
    if (!is_units_row(table))
        return false;
    for (uint32_t i = 0; i < table->counters.count; i++)
        take_unit(table, &table->counters.items[i]);
    take_unit(table, &table->fields[FIELD_START]);
    take_unit(table, &table->fields[FIELD_END]);
    return true;
}

static void give_time_unit(const Table *table, Column *column) {
    const char *unit = table->importer->options->time_unit;
    if (unit && column->meaning && column->meaning->dimension == DIMENSION_TIME &&
        !column->unit.dimension)
        column->unit = cell_unit(table, column, unit);
}

// Where a table has both 'kernel' and 'name', one of them may be a number.
static Column choose_name(const Table *table) {
    const Column *kernel = &table->fields[FIELD_KERNEL], *name = &table->fields[FIELD_NAME];
    if (table->fields[FIELD_KERNEL_NAME].meaning)
        return table->fields[FIELD_KERNEL_NAME];
    if (!kernel->meaning || !name->meaning)
        return kernel->meaning ? *kernel : *name;
    bool kernel_is_number = cell_is_number(row_text(table->row, kernel->index));
    if (kernel_is_number == cell_is_number(row_text(table->row, name->index)))
        refuse_twins(table, kernel, name);
    return kernel_is_number ? *name : *kernel;
}

// A title that is spelled another way would otherwise go unnoticed.
static void remark_on_unread(const Table *table) {
    enum { MOST_NAMED = 4 };
    Importer *importer = table->importer;
    char unit[LONGEST_UNIT], list[512] = "";
    uint32_t unread = 0;
    for (uint32_t i = 0; i < table->width; i++) {
        const char *title = renamed(importer, table->titles[i]);
        size_t length = strlen(list);
        if (!strcasecmp(title, "unit") || !strcasecmp(title, "units"))
            importer_refuse(importer,
                            "a column of units is not read; write each after its number, or "
                            "pass --rename '%s=' if they are all the same",
                            title);
        if (*title && !meaning_of(importer, title, table->dialect, unit) && unread++ < MOST_NAMED)
            snprintf(list + length, sizeof list - length, "%s'%.100s'", length ? ", " : "", title);
    }
    uint64_t line = importer->line;
    importer->line = table->header_line;
    if (unread > MOST_NAMED)
        importer_remark(importer, "unknown columns are left out: %s and %" PRIu32 " more", list,
                        unread - MOST_NAMED);
    else if (unread)
        importer_remark(importer, "unknown columns are left out: %s", list);
    importer->line = line;
}

void header_finish(Table *table) {
    for (uint32_t i = 0; i < table->counters.count; i++)
        give_time_unit(table, &table->counters.items[i]);
    give_time_unit(table, &table->fields[FIELD_START]);
    give_time_unit(table, &table->fields[FIELD_END]);
    table->name = choose_name(table);
    if (table->format == SOURCE_TABLE && !table->importer->options->columns)
        remark_on_unread(table);
    table->started = true;
}
