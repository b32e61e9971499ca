#include "doctor/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool binary_open(const char *path, Bytes *file, Error *error) {
    *file = (Bytes){(const uint8_t *)"", 0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status = {0};
    bool ok = descriptor >= 0 && !fstat(descriptor, &status);
    const char *cause = !ok ? strerror(errno) : S_ISREG(status.st_mode) ? NULL : "it is not a file";
    if (!cause && status.st_size) {
        void *start = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (start == MAP_FAILED)
            cause = strerror(errno);
        else
            *file = (Bytes){start, (size_t)status.st_size};
    }
    if (descriptor >= 0)
        close(descriptor);
    return !cause || error_set(error, ERROR_SYSTEM, "cannot read %s: %s", path, cause);
}

void binary_close(Bytes file) {
    if (file.size)
        munmap((void *)file.start, file.size);
}

static Elf64_Ehdr header_of(Bytes file) {
    Elf64_Ehdr header = {0};
    if (bytes_start_with(file, ELFMAG))
        bytes_read(file, 0, &header, sizeof header);
    return header;
}

static bool find_segment(Bytes file, uint32_t type, Elf64_Phdr *segment) {
    Elf64_Ehdr header = header_of(file);
    for (size_t i = 0; i < header.e_phnum; i++)
        if (bytes_read(file, header.e_phoff + i * sizeof *segment, segment, sizeof *segment) &&
            segment->p_type == type)
            return true;
    return false;
}

bool binary_has_segment(Bytes file, uint32_t type) {
    Elf64_Phdr segment;
    return find_segment(file, type, &segment);
}

uint64_t binary_dynamic_value(Bytes file, int64_t tag) {
    Elf64_Phdr segment;
    Bytes entries;
    if (!find_segment(file, PT_DYNAMIC, &segment) ||
        !bytes_part(file, segment.p_offset, segment.p_filesz, &entries))
        return 0;
    Elf64_Dyn entry;
    for (size_t at = 0; bytes_read(entries, at, &entry, sizeof entry); at += sizeof entry)
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    return 0;
}

static bool read_section(Bytes file, size_t index, Elf64_Shdr *section, Bytes *contents) {
    Elf64_Ehdr header = header_of(file);
    return index < header.e_shnum &&
           bytes_read(file, header.e_shoff + index * sizeof *section, section, sizeof *section) &&
           bytes_part(file, section->sh_offset, section->sh_size, contents);
}

static const char *name_at(Bytes names, uint32_t offset) {
    return offset < names.size && !names.start[names.size - 1] ? (const char *)names.start + offset
                                                               : "";
}

bool binary_section(Bytes file, const char *name, Bytes *contents) {
    Elf64_Ehdr header = header_of(file);
    Elf64_Shdr section;
    Bytes names, found;
    if (!read_section(file, header.e_shstrndx, &section, &names))
        return false;
    for (size_t i = 0; i < header.e_shnum; i++) {
        if (read_section(file, i, &section, &found) &&
            !strcmp(name_at(names, section.sh_name), name)) {
            *contents = found;
            return true;
        }
    }
    return false;
}

Symbols binary_symbols(Bytes file, uint32_t type) {
    Elf64_Shdr section;
    Symbols symbols;
    for (size_t i = 0, count = header_of(file).e_shnum; i < count; i++)
        if (read_section(file, i, &section, &symbols.entries) && section.sh_type == type &&
            read_section(file, section.sh_link, &section, &symbols.names))
            return symbols;
    return (Symbols){0};
}

bool symbols_next(Symbols *symbols, BinarySymbol *symbol) {
    Elf64_Sym entry;
    Bytes *entries = &symbols->entries;
    if (!bytes_read(*entries, 0, &entry, sizeof entry))
        return false;
    bytes_part(*entries, sizeof entry, entries->size - sizeof entry, entries);
    *symbol = (BinarySymbol){name_at(symbols->names, entry.st_name), entry.st_shndx != SHN_UNDEF,
                             ELF64_ST_BIND(entry.st_info) == STB_WEAK, entry.st_other};
    return true;
}

bool symbols_find_defined(Symbols symbols, const char *name, BinarySymbol *symbol) {
    while (symbols_next(&symbols, symbol))
        if (symbol->is_defined && !strcmp(symbol->name, name))
            return true;
    return false;
}
