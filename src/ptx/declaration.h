// Declarations of variables, registers and parameters, which share one grammar.
#pragma once

#include "ptx/lexer.h"

enum { MAX_DIMENSIONS = 8 };

typedef struct {
    bool is_register;
    PtxSpace space;
    PtxType type;
    unsigned vector;
    uint64_t alignment;
    bool managed;

    Token name;
    uint32_t family; // %r<family>, else 0
    uint64_t bytes;  // 0 for name[] without an initializer
    uint64_t dimensions[MAX_DIMENSIONS];
    unsigned dimension_count;
} Declaration;

// The directives before the name: `.shared .align 4 .b8`.
Declaration parse_specifiers(Lexer *lexer);
// One name with its dimensions. It stops before any `=`.
void parse_declarator(Lexer *lexer, Declaration *declaration);

// Takes `= ...` where the lexer is at one. Returns where the value starts, or NULL.
const char *skip_initializer(Lexer *lexer);

// Takes `( ... )` where the lexer is at one, whatever is inside.
void skip_parentheses(Lexer *lexer);
