// The PTX that -lineinfo leaves in a cubin has blank lines where its .loc directives were. Two
// tables give them back: one from machine code to PTX lines, and one from it to source lines.
#pragma once

#include "base/text.h"
#include "ptx/cubin.h"

typedef struct DebugLines DebugLines;

// NULL without memory. The cubin must outlive the result.
DebugLines *debug_lines_read(const Cubin *cubin);
void debug_lines_destroy(DebugLines *lines);

// Appends the first object of `*rest`, which is in the section of that name, as ordinary PTX with
// the same line numbers, and takes it off. A linker puts identical objects into one section.
void debug_text_take(DebugLines *lines, const char *section, Bytes *rest, Text *ptx);
