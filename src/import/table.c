// Turns the rows of a table into samples.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "import/table.h"

static const char *field_text(const Table *table, Field field) {
    const Column *column = &table->fields[field];
    return column->meaning ? row_text(table->row, column->index) : "";
}

static bool field_value(Table *table, Field field, long double *value) {
    return table->fields[field].meaning && cell_value(table, &table->fields[field], value);
}

static uint32_t field_whole(Table *table, Field field, uint32_t otherwise) {
    long double value;
    return field_value(table, field, &value)
               ? importer_whole(table->importer, value, table->fields[field].title)
               : otherwise;
}

// `whole` is FIELD_GRID or FIELD_BLOCK. An unknown extent is all zeros.
static Dim3 read_extent(Table *table, Field whole) {
    Dim3 extent = {field_whole(table, whole + 1, 0), 0, 0};
    if (extent.x) {
        extent.y = field_whole(table, whole + 2, 1);
        extent.z = field_whole(table, whole + 3, 1);
    } else if (table->fields[whole].meaning) {
        cell_extent(table, &table->fields[whole], &extent);
    }
    return extent.x && extent.y && extent.z ? extent : (Dim3){0};
}

// The length of `text` without a number at its end, such as " (0)" or " [119]".
static size_t without_number(const char *text, size_t length, const char brackets[2]) {
    if (length < 5 || text[length - 1] != brackets[1])
        return length;
    size_t at = length - 2;
    while (at > 2 && text[at] >= '0' && text[at] <= '9')
        at--;
    return at < length - 2 && text[at] == brackets[0] && text[at - 1] == ' ' ? at - 1 : length;
}

// A device is a number, a name, or both: "Tesla K40c (0)".
static void read_device(Table *table, Field field) {
    const char *text = field_text(table, field);
    if (!*text)
        return;
    if (cell_is_number(text)) {
        table->sample.device = field_whole(table, field, 0);
        return;
    }
    size_t length = strlen(text), name_length = without_number(text, length, "()");
    if (name_length < length)
        table->sample.device = (uint32_t)strtoul(text + name_length + 2, NULL, 10);
    importer_note_gpu(table->importer, text, name_length);
}

static const char *keep_name(Table *table) {
    const char *name = row_text(table->row, table->name.index);
    // `show --format csv` guards names that a spreadsheet would take for a formula.
    name += name[0] == '\'' && name[1] && strchr("=+-@", name[1]);
    size_t length = without_number(name, strlen(name), "[]");
    if (!length)
        importer_refuse(table->importer, "column '%.100s' is empty, so the launch has no name",
                        table->name.title);
    if (strchr(name, '\n'))
        importer_refuse(table->importer,
                        "a kernel's name runs over several lines; is a quote left open?");
    Text *kept = &table->importer->text;
    text_clear(kept);
    text_append(kept, name, length);
    if (kept->failed)
        importer_refuse(table->importer, "out of memory");
    return kept->bytes;
}

static void start_sample(Table *table) {
    Sample *sample = &table->sample;
    *sample = (Sample){.subject.name = keep_name(table)};
    tally_clear(&table->tally);
    sample->grid = read_extent(table, FIELD_GRID);
    sample->block = read_extent(table, FIELD_BLOCK);
    if (cell_is_number(field_text(table, FIELD_STREAM)))
        sample->stream = field_whole(table, FIELD_STREAM, 0);
    read_device(table, FIELD_GPU);
    read_device(table, FIELD_DEVICE);
    uint32_t threads = sample->block.x ? 0 : field_whole(table, FIELD_THREADS, 0);
    if (threads)
        sample->block = (Dim3){threads, 1, 1};
}

static void read_counter(Table *table, const Column *column) {
    long double value;
    if (cell_value(table, column, &value))
        tally_add(&table->tally, column->meaning,
                  importer_amount(table->importer, value, column->title), &table->sample.metrics);
}

static void read_times(Table *table) {
    Importer *importer = table->importer;
    MetricValues *metrics = &table->sample.metrics;
    long double start, end;
    if (!field_value(table, FIELD_START, &start))
        return;
    double distance = importer_amount(importer, fabsl(start), "the start");
    table->sample.start_ns = start < 0 ? -distance : distance;
    if (!metrics->present[METRIC_TIME_NS] && field_value(table, FIELD_END, &end))
        metric_put(metrics, METRIC_TIME_NS,
                   importer_amount(importer, end - start, "the time from start to end"));
}

static void finish_sample(Table *table) {
    Sample *sample = &table->sample;
    double blocks = metric_get(&sample->metrics, METRIC_BLOCKS);
    if (!sample->grid.x && blocks >= 1 && blocks <= UINT32_MAX)
        sample->grid = (Dim3){(uint32_t)blocks, 1, 1};
    table->pending = false;
    table->total_ns += metric_get(&sample->metrics, METRIC_TIME_NS);
    importer_add(table->importer, sample);
}

static bool is_named_like_a_summary(const Table *table) {
    static const char *const names[] = {"total", "totals",  "total:", "grand total", "sum",
                                        "mean",  "average", "avg",    "median"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcasecmp(table->sample.subject.name, names[i]))
            return table->format == SOURCE_TABLE && table->importer->source->file->launches >= 2;
    return false;
}

// Spreadsheets add such a row. A kernel of that name would not last as long as all before it.
static bool is_total(const Table *table) {
    double time = metric_get(&table->sample.metrics, METRIC_TIME_NS);
    if (!is_named_like_a_summary(table))
        return false;
    if (time > 0 && fabs(time - table->total_ns) <= 1e-3 * time)
        return true;
    importer_remark(table->importer,
                    "'%s' is read as a kernel; remove the row if it sums up the others",
                    table->sample.subject.name);
    return false;
}

static void read_launch_row(Table *table) {
    Importer *importer = table->importer;
    const char *name = row_text(table->row, table->name.index);
    bool is_trace = table->format == SOURCE_NVPROF_TRACE || table->format == SOURCE_NSYS_CSV;
    bool is_copy = *name == '[' && (strcasestr(name, "memcpy") || strcasestr(name, "memset"));
    if (!is_copy && (*name == '[' || (is_trace && !*field_text(table, FIELD_GRID_X) &&
                                      !*field_text(table, FIELD_GRID)))) {
        importer_remark(importer,
                        "rows that are neither launches nor copies are left out, such "
                        "as '%.100s'",
                        name);
        return;
    }
    start_sample(table);
    for (uint32_t i = 0; i < table->counters.count; i++)
        read_counter(table, &table->counters.items[i]);
    read_times(table);
    if (is_copy)
        sample_make_copy(&table->sample, name);
    if (is_total(table))
        importer_remark(importer, "this row is the total of those above, and is left out");
    else
        finish_sample(table);
}

// Every run numbers its launches from 0, and people paste runs together without their headers.
static bool starts_launch(Table *table) {
    Importer *importer = table->importer;
    Text *key = &importer->key, *previous = &importer->previous_key;
    const char *id = field_text(table, FIELD_ID);
    text_clear(key);
    text_format(key, "%s %s %s", id, field_text(table, FIELD_PROCESS),
                row_text(table->row, table->name.index));
    if (table->pending && !strcmp(text_string(key), text_string(previous)))
        return false;
    unsigned long long last = strtoull(text_string(previous), NULL, 10);
    if (table->pending && *id != '0' && strtoull(id, NULL, 10) < last)
        importer_refuse(importer, "launch %.20s comes after launch %llu; sort the rows by ID", id,
                        last);
    text_clear(previous);
    text_format(previous, "%s", text_string(key));
    if (key->failed || previous->failed)
        importer_refuse(importer, "out of memory");
    return true;
}

// `--print-metric-name label-name` gives "Duration (gpu__time_duration.sum)".
static const Meaning *meaning_of_label(const Importer *importer, const char *title) {
    const char *name = strrchr(title, '(');
    if (!name || !strstr(name, "__"))
        name = title;
    return vocabulary_find(&importer->vocabulary, name, strlen(name), DIALECT_NCU);
}

// The details page has a row for each metric of each launch.
static void read_metric_row(Table *table) {
    Importer *importer = table->importer;
    const char *title = field_text(table, FIELD_METRIC_NAME);
    if (starts_launch(table)) {
        if (table->pending)
            finish_sample(table);
        start_sample(table);
        table->pending = true;
    }
    Column column = {.index = table->fields[FIELD_METRIC_VALUE].index, .title = title};
    column.meaning = meaning_of_label(importer, title);
    Field field = column.meaning ? column.meaning->field : FIELD_NONE;
    Dim3 *extent = field == FIELD_GRID ? &table->sample.grid : &table->sample.block;
    if ((field == FIELD_GRID || field == FIELD_BLOCK || field == FIELD_THREADS) && !extent->x) {
        cell_extent(table, &column, extent);
    } else if (field == FIELD_GPU) {
        const char *gpu = field_text(table, FIELD_METRIC_VALUE);
        importer_note_gpu(importer, gpu, strlen(gpu));
    } else if (column.meaning && !field) {
        column.unit = column.meaning->implied;
        if (column.meaning->dimension == DIMENSION_TIME && importer->options->time_unit)
            column.unit = cell_unit(table, &column, importer->options->time_unit);
        column.unit = cell_unit(table, &column, field_text(table, FIELD_METRIC_UNIT));
        read_counter(table, &column);
    }
}

static void read_kernel_columns(Table *table) {
    for (uint32_t i = 0; i < table->counters.count; i++) {
        const Column *column = &table->counters.items[i];
        table->sample = (Sample){.subject.name = column->title};
        tally_clear(&table->tally);
        read_counter(table, column);
        if (table->sample.metrics.present[METRIC_TIME_NS])
            finish_sample(table);
    }
}

static bool same_value(const char *cell, const char *wanted) {
    Number a, b;
    return !strcmp(cell, wanted) ||
           (number_parse(cell, '.', &a) && !*a.rest && number_parse(wanted, '.', &b) && !*b.rest &&
            number_value(a, (Unit){0}) == number_value(b, (Unit){0}));
}

static bool is_wanted(const Table *table) {
    const ColumnSettings *where = &table->importer->options->where;
    for (uint32_t i = 0; i < where->count; i++)
        if (!same_value(row_text(table->row, table->where_index[i]), where->items[i].text))
            return false;
    return true;
}

static bool fits(const Table *table) {
    const Row *row = table->row;
    uint32_t least = table->width;
    if (table->format == SOURCE_NCU_DETAILS) // only rows of advice have the last columns
        least = table->fields[FIELD_METRIC_VALUE].index + 1;
    if (table->format == SOURCE_KERNEL_COLUMNS)
        least = 1;
    return row->count >= least && row->filled <= table->width;
}

// Whether a line that does not fit is a comment or the program's output, and not a damaged row.
static bool is_prose(const Table *table) {
    Cell first = table->row->cells[0];
    bool is_whole_line = !table->importer->stream.lacks_break;
    // With `--print-details all`, small tables stand between the rows.
    if (table->format == SOURCE_NCU_DETAILS && table->row->count < table->width && is_whole_line)
        return true;
    if (first.quoted || (*first.text >= '0' && *first.text <= '9' && !strchr(first.text, ' ')))
        return false;
    // A profiler's rows start with a number or a quote, but a plain table's may start with a name.
    if (table->format != SOURCE_TABLE && table->format != SOURCE_NVPROF_METRICS && *first.text)
        return true;
    return *first.text == '#' || (table->row->count == 1 && is_whole_line);
}

static void pass_over_misfit(Table *table) {
    Importer *importer = table->importer;
    const Row *row = table->row;
    const char *text = row_text(row, 0);
    if (is_prose(table))
        importer_remark(importer, "lines that are not rows are left out, such as '%.60s'", text);
    else
        importer_refuse(importer, "it has %" PRIu32 " cell%s, and the header has %" PRIu32 "; %s",
                        row->count, row->count == 1 ? "" : "s", table->width,
                        row->count > table->width
                            ? "a name or a number that holds the delimiter needs quotes"
                            : "was the file cut short?");
}

static bool may_be_header(const Table *table) {
    return table->foreign || !fits(table) ||
           (table->name.meaning &&
            !strcmp(row_text(table->row, table->name.index), table->name.title));
}

static void read_row(Table *table) {
    const char *first = row_text(table->row, 0);
    if (!table->row->filled)
        return;
    if (profiler_message(first)) {
        table_note_message(table, first);
        return;
    }
    // What looked like another report's header may have been a line of the program's output.
    if (table->row->count == table->width && table->width != table->foreign_width &&
        cell_is_number(first))
        table->foreign = false;
    if (may_be_header(table) || !table->started) {
        if (header_take_another(table)) {
            if (table->pending)
                finish_sample(table);
            return;
        }
        if (table->foreign || (!table->started && columns_take_units(table)))
            return;
    }
    if (!fits(table)) {
        pass_over_misfit(table);
        return;
    }
    if (!table->started)
        columns_finish(table);
    if (!is_wanted(table))
        return;
    switch (table->format) {
    case SOURCE_NCU_DETAILS: read_metric_row(table); break;
    case SOURCE_KERNEL_COLUMNS: read_kernel_columns(table); break;
    default: read_launch_row(table);
    }
}

// Tracing gives these; any other metric takes a profiler that replays the launch.
static bool is_traced(Metric metric) {
    return metric == METRIC_TIME_NS || metric == METRIC_BLOCKS || metric == METRIC_COPY_BYTES ||
           metric == METRIC_REGISTERS_PER_THREAD || metric == METRIC_SHARED_BYTES_PER_BLOCK;
}

void table_survey(Importer *importer) {
    Table table;
    Source *source = importer->source;
    header_find(&table, importer);
    source->file->format = table.format;
    source->detailed = table.dialect == DIALECT_NCU || table.format == SOURCE_NVPROF_METRICS;
    for (uint32_t i = 0; i < table.counters.count; i++)
        source->detailed |= !is_traced(table.counters.items[i].meaning->metric);
}

void table_read(Importer *importer) {
    Table table;
    header_find(&table, importer);
    if (table.format == SOURCE_KERNEL_COLUMNS)
        importer_remark(importer, "each column is read as one kernel's durations, so the order of "
                                  "launches is not the program's");
    while (row_read(table.row, &importer->stream, table.delimiter)) {
        importer->line = table.row->line;
        read_row(&table);
    }
    if (table.pending)
        finish_sample(&table);
}
