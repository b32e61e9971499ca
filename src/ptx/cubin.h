// A cubin is machine code in an ELF file. We read only what ptxas noted beside the code.
#pragma once

#include <elf.h>

#include "base/arena.h"
#include "base/names.h"
#include "ptx/fatbin.h"
#include "ptx/image.h"

// Input past a limit is refused at once.
enum { CUBIN_MAX_SECTIONS = 1 << 22, CUBIN_MAX_SYMBOLS = 1 << 22 };

typedef struct {
    Bytes file, section_headers, section_names;
    size_t section_count;
    unsigned architecture;
} Cubin;

typedef struct {
    NameTable names; // to indices of `kernels`
    CubinResources *kernels;
} CubinKernels;

bool cubin_open(Bytes file, Cubin *cubin, Error *error);

// The result lies wholly in the arena.
bool cubin_read_kernels(const Cubin *cubin, Arena *arena, CubinKernels *kernels, Error *error);

// From `*index` on, the next section whose name starts with `name`, or is exactly that.
bool cubin_next_section(const Cubin *cubin, const char *name, bool exact, size_t *index,
                        Elf64_Shdr *header, Bytes *contents);

// The next PTX text that -lineinfo or -G left, from `*section` on, which starts at zero. There is
// one for each linked object. Its lines end in NUL.
bool cubin_next_ptx(const Cubin *cubin, size_t *section, const char **name, Bytes *text);
