// A kernel whose body is inside `#if __CUDA_ARCH__ == ...` is empty in the PTX of other targets, or
// only prints a complaint. A real card runs its own machine code; we would silently do nothing.
#pragma once

#include "ptx/image.h"
#include "ptx/program.h"

// False, with a message, if the PTX does no work although the cubin plainly does.
bool hollow_check(const PtxProgram *program, unsigned ptx_target, const CubinResources *cubin,
                  Error *error);
