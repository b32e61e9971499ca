// Our libraries, which lie beside the redirect. Each stands in for NVIDIA's of the same soname.
// The dynamic linker holds its lock while it calls us, so these need none.
#pragma once

#include <stdbool.h>

bool libraries_locate(void);

// On the heap; NULL without memory.
char *libraries_path(const char *soname);

// The path of our library for a file name such as libcuda.so.1, or NULL. It lasts until the next
// call.
const char *libraries_replacement(const char *name);
