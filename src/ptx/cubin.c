#include "ptx/cubin.h"

#ifndef EM_CUDA
#define EM_CUDA 190
#endif

// .nv.info is a list of attributes. A sized one is followed by `value` bytes.
typedef struct {
    uint8_t format, name;
    uint16_t value;
} Attribute;

typedef struct {
    uint32_t symbol, value;
} FunctionAttribute;

enum { FORMAT_SIZED = 4 };
enum { ATTRIBUTE_FRAME_BYTES = 0x11, ATTRIBUTE_STACK_BYTES = 0x12, ATTRIBUTE_REGISTERS = 0x2f };
enum { SYMBOL_IS_KERNEL = 0x10 };
enum { FIRST_ABI_OF_CUDA_13 = 8 };

#define STACK_UNBOUNDED UINT32_MAX // the kernel recurses

static bool damaged(Error *error, const char *how) {
    return error_set(error, ERROR_INVALID, "the cubin is damaged: %s", how);
}

static bool read_section(const Cubin *cubin, uint64_t index, Elf64_Shdr *header, Bytes *contents) {
    return bytes_read(cubin->section_headers, index * sizeof *header, header, sizeof *header) &&
           bytes_part(cubin->file, header->sh_offset, header->sh_size, contents);
}

bool cubin_next_section(const Cubin *cubin, const char *name, bool exact, size_t *index,
                        Elf64_Shdr *header, Bytes *contents) {
    size_t length = strlen(name) + exact;
    while (*index < cubin->section_count) {
        Bytes found;
        if (read_section(cubin, (*index)++, header, contents) &&
            bytes_part(cubin->section_names, header->sh_name, length, &found) &&
            memcmp(found.start, name, length) == 0)
            return true;
    }
    return false;
}

bool cubin_open(Bytes file, Cubin *cubin, Error *error) {
    Elf64_Ehdr header;
    if (!bytes_start_with(file, ELFMAG) || !bytes_read(file, 0, &header, sizeof header))
        return damaged(error, "it has no ELF header");
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_CUDA)
        return error_set(error, ERROR_INVALID, "the ELF file is not 64-bit code for a CUDA GPU");
    unsigned shift = header.e_ident[EI_ABIVERSION] >= FIRST_ABI_OF_CUDA_13 ? 8 : 0;
    *cubin = (Cubin){.file = file, .architecture = (header.e_flags >> shift) & 0xff};

    // Numbers too large for the file's header are kept in the first section's.
    Elf64_Shdr first, names;
    if (header.e_shentsize != sizeof first ||
        !bytes_read(file, header.e_shoff, &first, sizeof first))
        return damaged(error, "it has no sections");
    cubin->section_count = header.e_shnum ? header.e_shnum : first.sh_size;
    if (cubin->section_count > CUBIN_MAX_SECTIONS)
        return error_set(error, ERROR_INVALID, "the cubin is over the limit of %d sections",
                         CUBIN_MAX_SECTIONS);
    uint32_t names_index = header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx;
    if (!bytes_part(file, header.e_shoff, cubin->section_count * sizeof first,
                    &cubin->section_headers) ||
        !read_section(cubin, names_index, &names, &cubin->section_names))
        return damaged(error, "its sections do not fit in it");
    return true;
}

bool cubin_next_ptx(const Cubin *cubin, size_t *section, const char **name, Bytes *text) {
    Elf64_Shdr header;
    if (!cubin_next_section(cubin, ".nv_debug_ptx_txt", false, section, &header, text))
        return false;
    const char *start = (const char *)cubin->section_names.start + header.sh_name;
    *name = memchr(start, 0, MIN(cubin->section_names.size - header.sh_name, 64)) ? start : "";
    return true;
}

static void note_attribute(CubinResources *function, uint8_t name, uint32_t value) {
    if (name == ATTRIBUTE_REGISTERS)
        function->registers = value;
    // The stack counts the frames of callees too, where ptxas could bound them.
    else if (value != STACK_UNBOUNDED)
        function->stack_bytes = MAX(function->stack_bytes, value);
}

static bool read_attributes(Bytes info, CubinResources *functions, size_t count) {
    for (uint64_t offset = 0; offset < info.size;) {
        Attribute attribute;
        Bytes payload;
        if (!bytes_read(info, offset, &attribute, sizeof attribute) ||
            !bytes_part(info, offset + sizeof attribute,
                        attribute.format == FORMAT_SIZED ? attribute.value : 0, &payload))
            return false;
        offset += sizeof attribute + payload.size;
        if (attribute.name != ATTRIBUTE_REGISTERS && attribute.name != ATTRIBUTE_FRAME_BYTES &&
            attribute.name != ATTRIBUTE_STACK_BYTES)
            continue;
        FunctionAttribute pair;
        if (!bytes_read(payload, 0, &pair, sizeof pair) || pair.symbol >= count)
            return false;
        note_attribute(&functions[pair.symbol], attribute.name, pair.value);
    }
    return true;
}

static bool name_kernels(Bytes symbols, Bytes strings, Arena *arena, CubinKernels *kernels,
                         Error *error) {
    const char *names = arena_string(arena, (const char *)strings.start, strings.size);
    if (!names)
        return error_no_memory(error);
    // Names may share their tails, but not so much that reading them would take quadratic time.
    uint64_t budget = 16 * (uint64_t)strings.size;
    Elf64_Sym symbol;
    for (uint32_t i = 0; bytes_read(symbols, i * sizeof symbol, &symbol, sizeof symbol); i++) {
        if (!(symbol.st_other & SYMBOL_IS_KERNEL) || kernels->kernels[i].registers == 0)
            continue;
        size_t length = symbol.st_name < strings.size ? strlen(names + symbol.st_name) : 0;
        if (length == 0 || length > budget)
            return damaged(error, "a kernel has no name of its own");
        budget -= length;
        if (!names_put(&kernels->names, arena, names + symbol.st_name, length, i))
            return error_no_memory(error);
    }
    return true;
}

bool cubin_read_kernels(const Cubin *cubin, Arena *arena, CubinKernels *kernels, Error *error) {
    *kernels = (CubinKernels){0};
    Elf64_Shdr header;
    Bytes info, symbols, strings;
    size_t section = 0;
    if (!cubin_next_section(cubin, ".nv.info", true, &section, &header, &info))
        return true;
    section = 0; // by name: with -lineinfo, CUDA 12.0 links .nv.info to the wrong section
    if (!cubin_next_section(cubin, ".symtab", true, &section, &header, &symbols) ||
        !read_section(cubin, header.sh_link, &header, &strings))
        return damaged(error, "it has no symbols");
    size_t count = symbols.size / sizeof(Elf64_Sym);
    if (count > CUBIN_MAX_SYMBOLS)
        return error_set(error, ERROR_INVALID, "the cubin is over the limit of %d symbols",
                         CUBIN_MAX_SYMBOLS);

    kernels->kernels = ARENA_NEW(arena, CubinResources, count + 1);
    if (!kernels->kernels)
        return error_no_memory(error);
    for (size_t i = 0; i < count; i++)
        kernels->kernels[i].architecture = cubin->architecture;
    if (!read_attributes(info, kernels->kernels, count))
        return damaged(error, "its .nv.info cannot be read");
    return name_kernels(symbols, strings, arena, kernels, error);
}
