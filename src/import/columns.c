// Works out what each column of a table means, and its unit.
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/suggest.h"
#include "import/table.h"

const char *column_renamed(const Importer *importer, const char *title) {
    const ColumnSettings *rename = &importer->options->rename;
    for (uint32_t i = 0; i < rename->count; i++)
        if (!strcasecmp(rename->items[i].column, title))
            return rename->items[i].text;
    return title;
}

// Output that lacked a final line break leaves text in front of the first title.
const char *column_title(const Row *row, uint32_t index) {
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

const Meaning *column_meaning(const Importer *importer, const char *title, unsigned dialects,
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
    column.meaning =
        column_meaning(importer, column_renamed(importer, column.title), table->dialect, unit);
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
    column.meaning = column_meaning(importer, "duration", DIALECT_PLAIN, unit);
    const char *cut = split_unit(column.title, unit);
    if (cut && strchr("([", *cut) && unit_parse(unit, false, &column.unit) &&
        column.unit.dimension == DIMENSION_TIME)
        column.title =
            arena_string(&importer->arena, column.title,
                         (size_t)(cut - column.title) - (cut > column.title && cut[-1] == ' '));
    else
        column.unit = (Unit){0};
    column.title = column_renamed(importer, column.title);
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

void columns_adopt(Table *table, SourceFormat format) {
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
        const char *title = column_title(table->row, i);
        table->titles[i] = arena_string(&importer->arena, title, strlen(title));
        (format == SOURCE_KERNEL_COLUMNS ? add_kernel_column : add_column)(table, i);
    }
    const ColumnSettings *where = &importer->options->where;
    for (uint32_t i = 0; i < where->count; i++)
        table->where_index[i] = find_column(table, "--where", where->items[i].column);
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

bool columns_take_units(Table *table) {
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
        const char *title = column_renamed(importer, table->titles[i]);
        size_t length = strlen(list);
        if (!strcasecmp(title, "unit") || !strcasecmp(title, "units"))
            importer_refuse(importer,
                            "a column of units is not read; write each after its number, or "
                            "pass --rename '%s=' if they are all the same",
                            title);
        if (*title && !column_meaning(importer, title, table->dialect, unit) &&
            unread++ < MOST_NAMED)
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

void columns_finish(Table *table) {
    for (uint32_t i = 0; i < table->counters.count; i++)
        give_time_unit(table, &table->counters.items[i]);
    give_time_unit(table, &table->fields[FIELD_START]);
    give_time_unit(table, &table->fields[FIELD_END]);
    table->name = choose_name(table);
    if (table->format == SOURCE_TABLE && !table->importer->options->columns)
        remark_on_unread(table);
    table->started = true;
}
