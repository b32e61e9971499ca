// What a C or C++ file defines, found from its punctuation alone: macros are not expanded.
#pragma once

#include "record/tokens.h"

typedef struct {
    const char *name; // a function's has its scopes, without template arguments
    bool is_function; // otherwise a macro, a type, a constant or a variable
    uint64_t hash;    // of its tokens; a class's leaves out its functions
    const Token *tokens;
    uint32_t token_count;
} Definition;

typedef LIST(Definition) Definitions;

// Appends them. They point into the source. The arena must have an escape.
void outline_source(const char *source, Arena *arena, Definitions *definitions);
