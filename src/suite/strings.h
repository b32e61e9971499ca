// Strings, and lists of them, in an arena that has an escape.
#pragma once

#include "base/guarded.h"
#include "base/text.h"

typedef LIST(const char *) Strings;

// Moves a Text into the arena.
char *text_kept(Arena *arena, Text *text);

// The items stay ended by NULL, as an argv must be.
void strings_add(Arena *arena, Strings *list, const char *text);
void strings_add_all(Arena *arena, Strings *list, const char *const *texts);

bool strings_have(const Strings *list, const char *text);
int strings_order(const void *a, const void *b); // for qsort
const char *strings_joined(Arena *arena, const Strings *list, const char *separator);

// Either may be NULL.
bool same_text(const char *a, const char *b);

// What follows `start`, in any case, or NULL.
const char *after_prefix(const char *text, const char *start);

// A checksum that tells edits apart. It does not withstand forgery. NULL counts as a text.
uint64_t digest_bytes(uint64_t digest, const char *bytes, size_t length);
uint64_t digest_text(uint64_t digest, const char *text);
const char *digest_name(Arena *arena, uint64_t digest);
