// Diverting the direct calls of a function that was linked statically, and that must still run.
#pragma once

#include "cuda/redirect/object.h"

typedef struct {
    Code original; // empty where there is none
    void *replacement;
} Diversion;

// All the originals lie in `pages`, whose calls and jumps to them are rewritten. False if the code
// could not be changed.
bool calls_divert(Code pages, const Diversion *diversions, size_t count);
