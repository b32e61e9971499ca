// The value of one entry of a suite file, as a list, a text or an amount. Mistakes leave through
// the arena's escape.
#pragma once

#include "base/suggest.h"
#include "suite/sections.h"

// One entry, as it is read. Each key that is tried is offered as a suggestion.
typedef struct {
    Arena *arena;
    const char *origin;
    const Entry *entry;
    Suggestion suggestion;
} Reader;

#define REJECT(reader, ...)                                                                        \
    reject_line((reader)->arena, (reader)->origin, (reader)->entry->line, __VA_ARGS__)

// Rejects a key that the section has already given.
Reader start_entry(Arena *arena, const char *origin, const Section *section, uint32_t at);
bool key_is(Reader *reader, const char *key);
_Noreturn void reject_key(const Reader *reader, const Section *section);
Strings take_list(const Reader *reader, bool at_commas);

// A list of at least one value, none of which repeats another however it is spelt.
Strings take_distinct(const Reader *reader);
const char *take_text(const Reader *reader);

// From a percentage, or infinite for the word `boundless`.
double take_fraction(const Reader *reader, const char *boundless);
double take_seconds(const Reader *reader);
bool take_yes_or_no(const Reader *reader);
