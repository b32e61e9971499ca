// Finds a table's header among whatever else was printed, and works out which tool wrote it.
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "import/table.h"

static const char delimiters[] = ",;\t|";

#define BIT(field) (UINT32_C(1) << FIELD_##field)
#define NAME_FIELDS (BIT(KERNEL_NAME) | BIT(KERNEL) | BIT(NAME))
#define SHAPE_FIELDS (BIT(GRID) | BIT(GRID_X))

typedef enum {
    HEADER_NONE,
    HEADER_NAMELESS, // it has values, but no names of kernels
    HEADER_OF_HOST,
    HEADER_OF_SUMMARY,
    HEADER_OF_LAUNCHES,
} HeaderKind;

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
        const char *title = column_renamed(importer, column_title(row, i));
        const Meaning *meaning = column_meaning(importer, title, DIALECT_PLAIN, unit);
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
                columns_adopt(table, format);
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
            columns_adopt(table, SOURCE_KERNEL_COLUMNS);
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
    columns_adopt(table, format);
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
        columns_adopt(table, format);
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
