// C and C++ source as words and marks, without its comments and spacing.
#pragma once

#include <string.h>

#include "base/arena.h"

typedef struct {
    const char *text;
    uint32_t length;
    bool is_word;
    bool starts_directive, in_directive;
    // It takes no part in the structure: it is in a directive, or in the #else of an #if that left
    // a brace open.
    bool is_inert;
} Token;

typedef LIST(Token) Tokens;

// They point into the source. The arena must have an escape.
Tokens tokens_of(const char *source, Arena *arena);

static inline bool token_is(const Token *token, const char *text) {
    return token->length == strlen(text) && !memcmp(token->text, text, token->length);
}
