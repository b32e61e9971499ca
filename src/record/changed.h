// The functions that differ between two versions of a program's source.
#pragma once

#include "record/events.h"
#include "record/outline.h"

// Those that are new or were edited, and those that use a macro, type or variable that was. The
// arena must have an escape.
NameList functions_changed_between(const Definitions *before, const Definitions *after,
                                   Arena *arena);

// The same between a revision and the working tree of the repository that holds `folder`. The names
// are patterns for --function. The arena needs no escape.
bool changed_functions(const char *folder, const char *revision, Arena *arena, NameList *names,
                       Error *error);
