// A file, mapped; and where it is 64-bit ELF, its parts. It may be damaged in any way.
#pragma once

#include <elf.h>

#include "ptx/fatbin.h"

bool binary_open(const char *path, Bytes *file, Error *error);
void binary_close(Bytes file);

bool binary_has_segment(Bytes file, uint32_t type);
// Of the first entry of the dynamic section with this tag; 0 where there is none.
uint64_t binary_dynamic_value(Bytes file, int64_t tag);
bool binary_section(Bytes file, const char *name, Bytes *contents);

typedef struct {
    Bytes entries, names;
} Symbols;

typedef struct {
    const char *name;
    bool is_defined, is_weak;
    uint8_t flags; // st_other
} BinarySymbol;

// `type` is SHT_SYMTAB or SHT_DYNSYM. Empty where there is no such table.
Symbols binary_symbols(Bytes file, uint32_t type);
// Takes the next from the table.
bool symbols_next(Symbols *symbols, BinarySymbol *symbol);
bool symbols_find_defined(Symbols symbols, const char *name, BinarySymbol *symbol);
