// The interpreter's main loop.
#pragma once

#include "exec/warp.h"

// Runs the groups of the runner's warp until none can, it has passed a barrier, or its budget is
// used up. False after a fault.
bool run_groups(Runner *run);
