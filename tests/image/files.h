// One of the files that nvcc made, read into `file`.
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "support/unit.h"

static _Alignas(8) uint8_t file[1 << 16];
static Error error;

static size_t read_file(const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", PROGRAM_DIR, name);
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    size_t size = fread(file, 1, sizeof file, stream);
    fclose(stream);
    return size;
}
