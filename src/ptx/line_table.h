// A cubin's DWARF line table: the line of some text that each stretch of machine code came from.
#pragma once

#include "ptx/cubin.h"

typedef struct {
    const char *folder, *name; // the folder may be empty
} LineFile;

typedef struct {
    uint32_t function; // its symbol
    uint32_t file;     // an index of `files` plus 1, or 0
    uint64_t address;  // within the function
    uint32_t line;
    uint32_t caller; // the earlier row that this one was inlined into, plus 1; or 0
} LineRow;

typedef struct {
    LIST(LineFile) files;
    LIST(LineRow) rows;
} LineTable;

// The arena needs an escape, and the cubin must outlive the table. Lines are only a convenience, so
// a table that is missing, damaged or of a later DWARF version just ends early.
LineTable line_table_read(const Cubin *cubin, const char *section, Arena *arena);
