// The parts of source files that a kernel's lines lie in.
#pragma once

#include "profile/gathered.h"

typedef struct {
    const char *path;
    time_t modified;
    LIST(const char *) lines; // none if it could not be read
} SourceFile;

// Each file is read once. Start from {.arena = ...}, which must have an escape.
typedef struct {
    Arena *arena;
    LIST(SourceFile) files;
    NameTable by_path;
} SourceFiles;

typedef LIST(LineText) Excerpts;

// The kernel's lines with a few around them, by file and line. Those of a file that cannot be read,
// or that is too short to be the one that was compiled, are left out.
Excerpts excerpts_of(SourceFiles *files, const GatheredKernel *kernel);
