// Our own files, known by a mark near their start.
#pragma once

#include "base/error.h"

bool file_has_mark(const char *path, const char *mark);

// A path may be written if it is free, an empty file, or has the mark. `kind` is such as "page".
bool may_replace_marked(const char *path, const char *mark, const char *kind, Error *error);
