// A CSV file being read: what its header said, and how it writes numbers.
#pragma once

#include "import/importer.h"

typedef struct {
    uint32_t index;
    const char *title;
    const Meaning *meaning;
    Unit unit;
} Column;

typedef struct {
    Importer *importer;
    Row *row;
    char delimiter;
    char decimal;      // 0 until a number has shown it
    bool looked_ahead; // for such a number

    SourceFormat format;
    unsigned dialect;
    bool foreign; // the header is of a report that holds no launches
    uint32_t foreign_width;
    const char *complaint; // the profiler's first
    uint64_t header_line;
    const char **titles; // of every column, as in the file
    uint32_t width;
    Column fields[FIELD_COUNT]; // without a meaning where the table lacks one
    LIST(Column) counters;
    uint32_t where_index[MAX_COLUMN_SETTINGS];

    Column name;  // chosen at the first row
    bool started; // past the header and its units
    Sample sample;
    Tally tally;
    bool pending; // `sample` awaits more rows of the details page
    double total_ns;
} Table;

// ---- header.c ----

// Opens the current source and reads up to its first header.
void header_find(Table *table, Importer *importer);

// Takes the current row if it is another header.
bool header_take_another(Table *table);

// `line` must be a profiler's message.
void table_note_message(Table *table, const char *line);

// ---- columns.c ----

enum { LONGEST_UNIT = 32 };

const char *column_title(const Row *row, uint32_t index);
// What --rename makes of a title.
const char *column_renamed(const Importer *importer, const char *title);
// NULL for a title that is unknown. `unit` gets the one that the title holds.
const Meaning *column_meaning(const Importer *importer, const char *title, unsigned dialects,
                              char unit[LONGEST_UNIT]);

// Takes the current row as the table's header.
void columns_adopt(Table *table, SourceFormat format);

// Takes the current row if it gives the columns' units.
bool columns_take_units(Table *table);

// Settles what only the first row of values can.
void columns_finish(Table *table);

// ---- cells.c ----

bool cell_is_number(const char *text);
bool cell_is_missing(const char *text); // empty, "n/a" and the like

// Reads a unit for the column, or refuses it.
Unit cell_unit(const Table *table, const Column *column, const char *text);

// False where the current row has no value in the column.
bool cell_value(Table *table, const Column *column, long double *value);

// An extent is "(4, 2, 1)" or the like, or one number. It is left alone where the cell is empty.
void cell_extent(Table *table, const Column *column, Dim3 *extent);
