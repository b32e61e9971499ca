// Numba's grid.sync() calls two functions of libcudadevrt, of which a linked cubin keeps no PTX.
#pragma once

// What their names start with.
#define GRID_BARRIER_PREFIX "cudaCG"

// Weak definitions of both, on the workspace that a cooperative launch has.
extern const char grid_barrier_ptx[];
