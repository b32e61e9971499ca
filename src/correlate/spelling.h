// Whether two tools' names may be of one kernel. They differ in spaces, casts, lambdas and leading
// namespaces; some leave out template arguments or parameters, and some cut long names short.
#pragma once

#include "sample/sequence.h"

typedef struct {
    const char *stored;
    const char *scope;      // "at::native::", without anonymous namespaces
    const char *function;   // the bare name
    const char *arguments;  // of the template, in a form that tools agree on; NULL where not given
    const char *parameters; // likewise
    bool cut;               // the last part that is given is only its start
} Spelling;

Spelling spelling_of(Arena *arena, const NamedKernel *kernel);

// True unless something that both give differs.
bool spellings_agree(const Spelling *a, const Spelling *b);
