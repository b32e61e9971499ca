// Names of events, as libpfm4, perf and PAPI spell them.
#pragma once

#include "base/arena.h"
#include "record/group.h"

typedef LIST(const char *) NameList;

typedef enum {
    EVENT_ENCODED,   // the kernel may yet refuse it
    EVENT_ELSEWHERE, // another processor has it
    EVENT_MISSPELT,  // the error says more
} EventLookup;

EventLookup event_encode(const char *name, EventCode *code, Error *error);

bool event_is_hardware(const EventCode *code);
bool event_codes_equal(const EventCode *a, const EventCode *b);

// What is counted unless the user chooses, the most telling first: those that this processor has.
// The arena must have an escape, here and below.
NameList events_by_default(Arena *arena);

// Appends the names in a COUNTERS file, one for each line.
void events_read_file(const char *path, Arena *arena, NameList *names);

void events_release(void);
