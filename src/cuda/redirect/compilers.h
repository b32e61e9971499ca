// NVIDIA's run-time compilers give machine code, which we cannot run. Asked for line information,
// they keep the PTX inside it. The result is still a true cubin, with true register counts.
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool compilers_include(const char *file_name);

// What callers should reach in place of a function of such a library; mostly the function itself.
uintptr_t compilers_wrap(const char *name, uintptr_t function);

// If this process is ptxas, whether nvcc or Triton started it, starts it again with other options.
void compilers_wrap_program(int count, char **arguments, char **environment);
