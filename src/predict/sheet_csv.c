#include "predict/sheet_csv.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "import/csv.h"
#include "import/number.h"

typedef struct {
    Sheet *sheet;
    Stream stream;
    Row row;
    char delimiter;
} Reader;

static bool is_header(const Row *row) {
    for (uint32_t i = 0; row->filled > 1 && i < row->filled; i++)
        if (!strcasecmp(row_text(row, i), "app") || !strcasecmp(row_text(row, i), "trial"))
            return true;
    return false;
}

static void find_header(Study *study, Reader *reader) {
    for (const char *line; (line = stream_line(&reader->stream));)
        for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
            reader->delimiter = *delimiter;
            if (row_split(&reader->row, line, *delimiter, study->arena.escape) &&
                is_header(&reader->row))
                return;
        }
    study_fail(study, "it is neither a SQLite database nor CSV with a column 'app'");
}

static const char *copy_of(Study *study, const char *text) {
    return arena_string(&study->arena, text, strlen(text));
}

static bool repeats_header(const Reader *reader) {
    for (uint32_t i = 0; i < reader->sheet->columns.count; i++)
        if (strcmp(row_text(&reader->row, i), reader->sheet->columns.items[i]))
            return false;
    return true;
}

static void read_rows(Study *study, void *context) {
    Reader *reader = context;
    Sheet *sheet = reader->sheet;
    Row *row = &reader->row;
    reader->stream.escape = study->arena.escape;
    stream_open(&reader->stream, sheet->origin);
    find_header(study, reader);
    for (uint32_t i = 0; i < row->filled; i++) {
        if (*row_text(row, i) && sheet_find(sheet, row_text(row, i)) != NO_COLUMN)
            study_fail(study, "two columns are called '%s'; rename one", row_text(row, i));
        sheet_add_column(study, sheet, copy_of(study, row_text(row, i)));
    }
    while (row_read(row, &reader->stream, reader->delimiter)) {
        if (row->filled > sheet->columns.count)
            study_fail(study, "line %" PRIu64 " has %u cells, but the header has %u", row->line,
                       row->filled, sheet->columns.count);
        if (!row->filled || repeats_header(reader))
            continue;
        if (!strcasecmp(row_text(row, 0), "total")) {
            study_note(study, "%s: line %" PRIu64 " is a total, and is left out", sheet->origin,
                       row->line);
            continue;
        }
        for (uint32_t i = 0; i < sheet->columns.count; i++)
            sheet_add_text(study, sheet,
                           *row_text(row, i) ? copy_of(study, row_text(row, i)) : NULL);
    }
}

static double number_in(const char *text, char decimal) {
    Number number;
    return text && number_parse(text, decimal, &number) && !*number.rest
               ? (double)number_value(number, (Unit){0})
               : NAN;
}

// Numbers that can be read only one way decide for those that could be read both ways.
static char decimal_mark(Study *study, const Sheet *sheet, char delimiter) {
    uint32_t points = 0, commas = 0;
    const char *ambiguous = NULL;
    for (uint32_t i = 0; i < sheet->cells.count; i++) {
        const char *text = sheet->cells.items[i].text;
        if (!text || !strpbrk(text, ".,"))
            continue;
        double with_point = number_in(text, '.'), with_comma = number_in(text, ',');
        points += !isnan(with_point) && isnan(with_comma);
        commas += isnan(with_point) && !isnan(with_comma);
        ambiguous = islessgreater(with_point, with_comma) ? text : ambiguous;
    }
    if (ambiguous && points == commas && (delimiter != ',' || strchr(ambiguous, ',')))
        study_fail(study,
                   "%s: '%s' may have a decimal mark or a mark of thousands; write it with "
                   "more or fewer decimals, or none",
                   sheet->origin, ambiguous);
    return commas > points ? ',' : '.';
}

void sheet_read_csv(Study *study, Sheet *sheet) {
    Reader reader = {.sheet = sheet};
    Error error;
    bool ok = study_try(study, read_rows, &reader, &error);
    row_release(&reader.row);
    stream_close(&reader.stream);
    if (!ok)
        study_fail(study, "%s: %s", sheet->origin, error.message);
    char decimal = decimal_mark(study, sheet, reader.delimiter);
    for (uint32_t i = 0; i < sheet->cells.count; i++)
        sheet->cells.items[i].number = number_in(sheet->cells.items[i].text, decimal);
}
