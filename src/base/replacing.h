// Writing a file so that it appears whole or not at all.
#pragma once

#include <stdio.h>

#include "base/error.h"

// It need not check for errors of the stream.
typedef bool FileWriter(FILE *file, const void *context, Error *error);

// Writes a draft beside `path`, and then renames it. A symbolic link stays, and is followed.
bool replace_file(const char *path, FileWriter *writer, const void *context, Error *error);
