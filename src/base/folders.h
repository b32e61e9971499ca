// Whole files and folders.
#pragma once

#include "base/error.h"
#include "base/text.h"

// With its parents. It may exist.
bool folder_make(const char *path, Error *error);

// A new private folder in $TMPDIR or /tmp, whose absolute path is appended to `path`.
bool folder_make_temporary(Text *path, Error *error);

// With all that it holds, read-only or not. Links are removed, not followed.
void folder_remove(const char *path);

// Appends the file's bytes. A missing file is ERROR_NOT_FOUND.
bool file_read_whole(const char *path, Text *text, Error *error);

// The file appears whole or not at all.
bool file_write_text(const char *path, const char *text, Error *error);
