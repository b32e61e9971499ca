// A table with named columns, in memory: what `model` reads, passes on and prints.
#pragma once

#include "base/names.h"
#include "predict/study.h"

#define NO_COLUMN UINT32_MAX

// An empty cell has neither text nor number.
typedef struct {
    const char *text; // NULL for a bare number
    double number;    // NaN for none
} SheetCell;

typedef struct {
    const char *name;   // of the table
    const char *origin; // for messages: the file that it came from
    LIST(const char *) columns;
    LIST(SheetCell) cells; // row by row
} Sheet;

// `titles` has a space between each two. More may be added until the first cell is.
Sheet sheet_start(Study *study, const char *name, const char *titles);
void sheet_add_column(Study *study, Sheet *sheet, const char *title);

// Cells are added in reading order. Texts are not copied.
void sheet_add(Study *study, Sheet *sheet, SheetCell cell);
void sheet_add_text(Study *study, Sheet *sheet, const char *text);
void sheet_add_number(Study *study, Sheet *sheet, double number);

static inline uint32_t sheet_rows(const Sheet *sheet) {
    return sheet->columns.count ? sheet->cells.count / sheet->columns.count : 0;
}

static inline SheetCell *sheet_row(const Sheet *sheet, uint32_t row) {
    return sheet->cells.items + (size_t)row * sheet->columns.count;
}

// Ignores case. NO_COLUMN when there is none.
uint32_t sheet_find(const Sheet *sheet, const char *title);

typedef struct {
    uint32_t *at, count;
} Columns;

// Both give up, naming all that are missing. The second takes titles as sheet_start does.
Columns sheet_require_each(Study *study, const Sheet *sheet, const char *const *titles,
                           uint32_t count);
Columns sheet_require(Study *study, const Sheet *sheet, const char *titles);

// Whether all those cells of the row hold finite numbers.
bool sheet_has_numbers(const Sheet *sheet, uint32_t row, Columns columns);

bool sheet_has_any_number(const Sheet *sheet, uint32_t column);

// Never NULL.
const char *cell_text(Study *study, SheetCell cell);

// The number of the row's values in those columns, among all that the table has been shown. New
// ones get the next number, or NAME_MISSING without `adds`.
uint32_t sheet_group(Study *study, NameTable *groups, const Sheet *sheet, uint32_t row,
                     Columns columns, bool adds);

// Reads a CSV file, or the first of these tables that a SQLite database has. NULL ends the list.
Sheet sheet_read(Study *study, const char *path, const char *const *tables);

// As a table of a new SQLite database.
void sheet_write(Study *study, const Sheet *sheet, const char *path);
