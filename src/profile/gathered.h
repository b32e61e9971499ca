// Detail while a run is going. Its size follows the kernels' code, and not their launches.
#pragma once

#include <time.h>

#include "base/names.h"
#include "base/text.h"
#include "profile/kernel_detail.h"

typedef struct {
    SourceLine where;
    uint32_t caller;  // an index plus 1, or 0
    const char *text; // of PTX; NULL for source
    DetailValues values;
} GatheredLine;

typedef struct {
    const char *name;
    bool is_ptx;
    LIST(GatheredLine *) lines;
    LIST(DetailOpcode) opcodes;
    NameTable by_line_key, by_opcode;
    ActivitySeries activity;
    Text activity_arrays; // what that points into
} GatheredKernel;

typedef struct {
    Arena arena;
    LIST(GatheredKernel *) kernels;
    NameTable by_name;
    Text key;
    time_t built; // when the kernels were compiled; 0 where unknown
} Gathered;

void gathered_release(Gathered *gathered);
