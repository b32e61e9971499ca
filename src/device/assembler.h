// Asks ptxas what a kernel would be given, for code that comes without a cubin.
#pragma once

#include "ptx/image.h"

// The program is $WARPGAUGE_PTXAS, or else the `ptxas` on the path. Its answers are kept under
// $XDG_CACHE_HOME/warpgauge/ptxas. False where the variable is `none`, where there is no such
// program, where it refuses the text, and where the text is so long that it would be slow.
bool assemble_kernel(const PtxSource *source, const char *kernel, unsigned compute_capability,
                     CubinResources *resources);
