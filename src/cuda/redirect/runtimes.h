// Copies of NVIDIA's runtime inside other files, and ours that take over from them.
// The dynamic linker holds its lock while it calls us, so these need none.
#pragma once

#include "base/bits.h"
#include "cuda/redirect/object.h"

// After libraries_locate.
bool runtimes_locate(void);

// If the object holds NVIDIA's runtime, sends each of its functions to ours of the same version.
void runtimes_redirect(const Object *object);
