// The fatbins inside a program, a library or an object file.
#pragma once

#include "ptx/fatbin.h"

// Finds the first in `rest` by its header, so a file without symbols or sections will do, and
// leaves what follows it in `rest`.
bool fatbin_next(Bytes *rest, Bytes *fatbin);
