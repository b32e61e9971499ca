#include "record/guest/modules.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/bits.h"
#include "record/guest/guest.h"
#include "record/guest/matching.h"

typedef struct {
    uintptr_t address, start, end, bias;
    const char *path;
} Placement;

static int find_placement(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    Placement *placement = context;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && placement->address - start < segment->p_memsz) {
            *placement =
                (Placement){placement->address, start, start + segment->p_memsz, info->dlpi_addr,
                            *info->dlpi_name ? info->dlpi_name : "/proc/self/exe"};
            return 1;
        }
    }
    return 0;
}

typedef struct {
    const char *bytes;
    size_t size;
    const Elf64_Sym *symbols;
    size_t symbol_count;
    const char *names;
    size_t names_size;
} Image;

static void map_image(Image *image, const char *path) {
    int file = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    struct stat status;
    void *bytes = fstat(file, &status)
                      ? MAP_FAILED
                      : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    syscall(SYS_close, file);
    if (bytes != MAP_FAILED)
        *image = (Image){.bytes = bytes, .size = (size_t)status.st_size};
}

static const void *part_of(const Image *image, uint64_t offset, uint64_t size) {
    return image->bytes && offset <= image->size && size <= image->size - offset
               ? image->bytes + offset
               : NULL;
}

static bool find_symbols(Image *image, uint32_t type) {
    const Elf64_Ehdr *header = part_of(image, 0, sizeof *header);
    const Elf64_Shdr *sections =
        header ? part_of(image, header->e_shoff, header->e_shnum * sizeof *sections) : NULL;
    for (uint32_t i = 0; sections && i < header->e_shnum; i++) {
        if (sections[i].sh_type != type || sections[i].sh_link >= header->e_shnum)
            continue;
        const Elf64_Shdr *names = &sections[sections[i].sh_link];
        image->symbols = part_of(image, sections[i].sh_offset, sections[i].sh_size);
        image->names = part_of(image, names->sh_offset, names->sh_size);
        image->names_size = names->sh_size;
        if (!image->symbols || !image->names || !names->sh_size || image->names[names->sh_size - 1])
            return false;
        image->symbol_count = sections[i].sh_size / sizeof *image->symbols;
        return true;
    }
    return false;
}

// Tells the launcher of every pattern that matched.
static bool is_chosen(const FunctionName *name) {
    bool chosen = false;
    char *found = guest_log->patterns;
    for (uint32_t i = 0; i < guest_log->pattern_count; i++, found += strlen(found + 1) + 2)
        if (function_matches(name, found + 1))
            chosen = (*found = true);
    return chosen;
}

// qsort may call malloc. Symbols come nearly in order, and few are chosen.
static void insert(Module *module, ChosenFunction function) {
    uint32_t at = module->count++;
    for (; at && module->functions[at - 1].address > function.address; at--)
        module->functions[at] = module->functions[at - 1];
    module->functions[at] = function;
}

static Module *choose_functions(const Image *image, const Placement *placement) {
    // Room for the worst case, of which only what is touched takes memory.
    size_t list_bytes = sizeof(Module) + image->symbol_count * sizeof(ChosenFunction);
    size_t name_bytes = MIN(image->symbol_count * (LONGEST_REGION_NAME + 1), 256U << 20);
    Module *module = guest_map(list_bytes + name_bytes + sizeof(FunctionName));
    if (!module)
        return NULL;
    *module = (Module){.start = placement->start, .end = placement->end};
    FunctionName *name = (FunctionName *)((char *)module + list_bytes);
    char *names = (char *)(name + 1), *end = names + name_bytes;
    for (size_t i = 0; i < image->symbol_count; i++) {
        const Elf64_Sym *symbol = &image->symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
            symbol->st_name >= image->names_size)
            continue;
        function_name_of(name, image->names + symbol->st_name);
        if (!is_chosen(name))
            continue;
        if (strlen(name->full) >= (size_t)(end - names)) {
            guest_log->is_full = true;
            break;
        }
        insert(module, (ChosenFunction){placement->bias + symbol->st_value, names});
        names = stpcpy(names, name->full) + 1;
    }
    return module;
}

Module *module_read(uintptr_t address) {
    Placement placement = {.address = address, .start = address, .end = address + 1};
    Image image = {0};
    if (dl_iterate_phdr(find_placement, &placement))
        map_image(&image, placement.path);
    if (!find_symbols(&image, SHT_SYMTAB)) {
        guest_log->saw_stripped_code = true;
        find_symbols(&image, SHT_DYNSYM);
    }
    Module *module = choose_functions(&image, &placement);
    if (image.bytes)
        munmap((void *)image.bytes, image.size);
    return module;
}
