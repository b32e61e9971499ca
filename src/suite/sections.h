// The syntax of a suite file: [KIND TITLE] headings, and KEY = VALUE lines that go on over any
// lines indented further. inih would cut long headings short, and commands at their first ';'.
#pragma once

#include "suite/strings.h"

typedef struct {
    const char *key, *value; // the lines of a value are joined by newlines
    unsigned line;
} Entry;

typedef struct {
    const char *kind, *title; // the title may be empty
    unsigned line;
    LIST(Entry) entries;
} Section;

typedef LIST(Section) Sections;

// Mistakes leave through the arena's escape, as "ORIGIN:LINE: ...".
Sections sections_parse(Arena *arena, const char *text, const char *origin);

_Noreturn void reject_line(Arena *arena, const char *origin, unsigned line, const char *format, ...)
    PRINTF_LIKE(4, 5);
