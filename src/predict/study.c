#include "predict/study.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

bool study_try(Study *study, StudyStep *step, void *context, Error *error) {
    Escape escape = {.error = error}, *outer = study->arena.escape;
    study->arena.escape = study->scratch.escape = &escape;
    volatile bool is_done = false;
    if (!setjmp(escape.target)) {
        step(study, context);
        is_done = true;
    }
    study->arena.escape = study->scratch.escape = outer;
    return is_done;
}

void study_release(Study *study) {
    arena_release(&study->arena);
    arena_release(&study->scratch);
}

void study_pass_on(Study *study, const Error *error) {
    escape_with(study->arena.escape, error->kind, "%s", error->message);
}

void study_fail(Study *study, const char *format, ...) {
    Error error;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&error, ERROR_INVALID, format, arguments);
    va_end(arguments);
    study_pass_on(study, &error);
}

PRINTF_LIKE(2, 0) static const char *text_of(Study *study, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t room = (size_t)MAX(length, 0) + 1;
    char *text = ARENA_NEW(&study->arena, char, room);
    vsnprintf(text, room, format, arguments);
    return text;
}

const char *study_text(Study *study, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = text_of(study, format, arguments);
    va_end(arguments);
    return text;
}

void study_note(Study *study, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *note = text_of(study, format, arguments);
    va_end(arguments);
    for (uint32_t i = 0; i < study->notes.count; i++)
        if (!strcmp(study->notes.items[i], note))
            return;
    *LIST_PUSH(&study->arena, study->notes) = note;
}

void study_note_count(Study *study, const char *name, uint64_t count, uint64_t all,
                      const char *what) {
    if (count)
        study_note(study, "%s: %" PRIu64 " of %" PRIu64 " %s", name, count, all, what);
}
