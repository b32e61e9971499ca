#include "base/guarded.h"

#include <stdio.h>

bool run_guarded(Arena *arena, Guarded *work, void *context, Error *error) {
    Escape escape = {.error = error}, *outer = arena->escape;
    volatile bool ok = false;
    arena->escape = &escape;
    if (!setjmp(escape.target)) {
        work(context);
        ok = true;
    }
    arena->escape = outer;
    return ok;
}

const char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    size_t size = (size_t)MAX(length, 0) + 1;
    char *text = ARENA_NEW(arena, char, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}
