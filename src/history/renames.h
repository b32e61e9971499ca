// Kernels that have a new name, known by their code.
#pragma once

#include "profile/summary.h"

typedef LIST(const KernelSummary *) Kernels;

// For each of `added`, the one of `removed` that it used to be, or NULL. The arena must have an
// escape.
const KernelSummary **renames_find(Arena *arena, const Kernels *removed, const Kernels *added);
