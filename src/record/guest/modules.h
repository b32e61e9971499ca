// The chosen functions of each loaded file, from its table of symbols.
#pragma once

#include <stdint.h>

typedef struct {
    uintptr_t address;
    const char *name;
} ChosenFunction;

typedef struct Module {
    const struct Module *next;
    uintptr_t start, end;
    uint32_t count;
    ChosenFunction functions[]; // by address
} Module;

// Reads the file that the address was loaded from. NULL where memory ran out.
Module *module_read(uintptr_t address);
