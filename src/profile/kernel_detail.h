// A kernel's detail as a profile gives it back: all its launches together, by line and by opcode,
// and its longest launch by interval. A zeroed KernelDetail has none.
#pragma once

#include "base/arena.h"
#include "metrics/detail.h"

// One line, as reached through one chain of inlined calls.
typedef struct DetailLine {
    SourceLine where;
    const struct DetailLine *caller; // the line that it was inlined into, or NULL
    DetailValues values;             // without those of the lines that were inlined into it
} DetailLine;

typedef struct {
    const char *name; // as PTX spells it, such as "ld.global.f32"
    DetailValues values;
} DetailOpcode;

// A line of source or of PTX, as it was at the time of the run.
typedef struct {
    SourceLine where;
    const char *text;
} LineText;

typedef struct {
    bool is_ptx;        // the kernel was built without -lineinfo, so its lines are those of its PTX
    bool is_timed;      // the values from DETAIL_FIRST_TIMED on mean something
    bool is_scaled;     // some launches or blocks left no detail, and the rest stand for them
    double shared_busy; // the part of the SMs' time that the load-store unit spent on shared memory
    DetailValues total;
    LIST(DetailLine *) lines; // each after its caller
    LIST(DetailOpcode) opcodes;
    LIST(LineText) texts; // by file, then line; with some that surround the lines above
    ActivitySeries activity;
} KernelDetail;
