// How other tools' names become a benchmark and its parameters. The arena must have an escape.
#pragma once

#include "profile/cases.h"

// BM_copy/1024/threads:2/repeats:3/manual_time is BM_copy/manual_time(arg1=1024, threads=2): what
// only says how long to measure is dropped. Sets `benchmark` and the parameters.
void name_google_benchmark(const char *name, Arena *arena, Case *named);

// The items of a Python dict's text, such as {'n': 10, 'shape': (2, 3)}. Any other text is one
// parameter, "key". There is room for one more parameter after them.
Parameter *name_python_dict(const char *text, Arena *arena, uint32_t *count);
