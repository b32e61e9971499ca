// Running code whose arena needs an escape, from a function that returns errors.
#pragma once

#include "base/arena.h"

typedef void Guarded(void *context);

// False if `work` escaped. The arena has an escape only meanwhile.
bool run_guarded(Arena *arena, Guarded *work, void *context, Error *error);

// The arena must have an escape.
const char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
