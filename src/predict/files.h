// Whole files, in and out.
#pragma once

#include "predict/study.h"

typedef struct {
    const uint8_t *at;
    size_t length;
} Bytes;

// The file's first `most` bytes, with a NUL after them.
Bytes file_read(Study *study, const char *path, size_t most);

// The path holds either what it did or all of the bytes, whatever happens.
void study_write_file(Study *study, const char *path, Bytes bytes);

// Gives up on a file of Python's pickle module, which is a program and is never run.
void file_refuse_pickle(Study *study, const char *path, Bytes start);
