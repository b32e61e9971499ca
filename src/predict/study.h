// What the steps of one command share. Functions that take a Study give up through its arena's
// escape, and leave their results in the arena.
#pragma once

#include "base/arena.h"
#include "learn/random.h"

typedef struct {
    Arena arena;
    Arena scratch;            // for one forest at a time
    LIST(const char *) notes; // what the user should know, such as rows that were left out
    LIST(char) key;           // the last that a table was searched for
    Random random;
    uint32_t threads;
} Study;

typedef void StudyStep(Study *study, void *context);

// False when the step gave up. Calls may nest, so that a step can release what it holds.
bool study_try(Study *study, StudyStep *step, void *context, Error *error);
void study_release(Study *study);

_Noreturn void study_fail(Study *study, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void study_pass_on(Study *study, const Error *error);

const char *study_text(Study *study, const char *format, ...) PRINTF_LIKE(2, 3);

// The same note is kept once.
void study_note(Study *study, const char *format, ...) PRINTF_LIKE(2, 3);

// "NAME: COUNT of ALL WHAT", unless the count is 0.
void study_note_count(Study *study, const char *name, uint64_t count, uint64_t all,
                      const char *what);
