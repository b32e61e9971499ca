// DWARF 2 and 3, section 6.2, and NVIDIA's opcode for inlined calls.
#include "ptx/line_table.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/bits.h"
#include "ptx/module.h"

enum {
    OP_EXTENDED = 0,
    OP_COPY = 1,
    OP_ADVANCE_PC = 2,
    OP_ADVANCE_LINE = 3,
    OP_SET_FILE = 4,
    OP_CONST_ADD_PC = 8,
    OP_FIXED_ADVANCE_PC = 9,
};
enum { EXTENDED_END_SEQUENCE = 1, EXTENDED_SET_ADDRESS = 2, EXTENDED_INLINED_CALL = 0x90 };
enum { MOST_FILES = 1024, LONGEST_NAME = 4096 };

typedef struct {
    LineTable table;
    Arena *arena;
    const uint8_t *section;
    Elf64_Rela *relocations; // in order of offset
    size_t relocation_count;

    // Of the current unit.
    uint8_t address_step, line_range, opcode_base;
    int8_t line_base;
    Bytes operand_counts;
    uint32_t files_before, rows_before_sequence;
    LineRow row;
} Reader;

// These consume their input, and give zero or nothing past its end.

static Bytes take(Bytes *input, uint64_t size) {
    Bytes taken = {input->start, MIN(size, input->size)};
    *input = (Bytes){input->start + taken.size, input->size - taken.size};
    return taken;
}

static uint64_t take_fixed(Bytes *input, size_t size) {
    uint64_t value = 0;
    bytes_read(take(input, size), 0, &value, size);
    return value;
}

static uint64_t take_leb128(Bytes *input, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
        uint64_t byte = take_fixed(input, 1);
        value |= (byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return is_signed && (byte & 0x40) ? value | UINT64_MAX << (shift + 7) : value;
    }
    return value;
}

static const char *take_string(Bytes *input) {
    const uint8_t *end = memchr(input->start, 0, MIN(input->size, (size_t)LONGEST_NAME));
    Bytes taken = take(input, end ? (uint64_t)(end - input->start) + 1 : input->size);
    return end ? (const char *)taken.start : "";
}

static int by_offset(const void *left, const void *right) {
    uint64_t a = ((const Elf64_Rela *)left)->r_offset, b = ((const Elf64_Rela *)right)->r_offset;
    return (a > b) - (a < b);
}

static bool find_section(const Cubin *cubin, const char *prefix, const char *name, Bytes *found) {
    char whole[64];
    snprintf(whole, sizeof whole, "%s%s", prefix, name);
    return cubin_next_section(cubin, whole, true, &(size_t){0}, &(Elf64_Shdr){0}, found);
}

static void read_relocations(Reader *reader, const Cubin *cubin, const char *section) {
    Bytes entries;
    bool with_addends = find_section(cubin, ".rela", section, &entries) && entries.size;
    if (!with_addends && !find_section(cubin, ".rel", section, &entries))
        entries.size = 0;
    size_t size = with_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    reader->relocation_count = entries.size / size;
    reader->relocations = ARENA_NEW(reader->arena, Elf64_Rela, reader->relocation_count + 1);
    for (size_t i = 0; i < reader->relocation_count; i++)
        bytes_read(entries, i * size, &reader->relocations[i], size);
    qsort(reader->relocations, reader->relocation_count, sizeof(Elf64_Rela), by_offset);
}

static void read_files(Reader *reader, Bytes header) {
    const char *folders[MOST_FILES] = {""};
    size_t folder_count = 1;
    for (const char *folder; *(folder = take_string(&header));)
        if (folder_count < MOST_FILES)
            folders[folder_count++] = folder;
    reader->files_before = reader->table.files.count;
    for (const char *name;
         reader->table.files.count < MOST_FILES && *(name = take_string(&header));) {
        uint64_t folder = take_leb128(&header, false);
        take_leb128(&header, false); // its time
        take_leb128(&header, false); // its size
        *LIST_PUSH(reader->arena, reader->table.files) =
            (LineFile){folder < folder_count && *name != '/' ? folders[folder] : "", name};
    }
}

static bool read_header(Reader *reader, Bytes *unit) {
    uint64_t version = take_fixed(unit, 2);
    Bytes header = take(unit, take_fixed(unit, 4));
    reader->address_step = (uint8_t)take_fixed(&header, 1);
    take(&header, 1); // whether rows are statements
    reader->line_base = (int8_t)take_fixed(&header, 1);
    reader->line_range = (uint8_t)take_fixed(&header, 1);
    reader->opcode_base = (uint8_t)take_fixed(&header, 1);
    if (version < 2 || version > 3 || !reader->line_range || !reader->opcode_base)
        return false;
    reader->operand_counts = take(&header, reader->opcode_base - 1U);
    read_files(reader, header);
    return true;
}

static void set_file(Reader *reader, uint64_t number) {
    bool known = number >= 1 && number <= reader->table.files.count - reader->files_before;
    reader->row.file = known ? reader->files_before + (uint32_t)number : 0;
}

static void start_sequence(Reader *reader) {
    reader->row = (LineRow){.line = 1};
    reader->rows_before_sequence = reader->table.rows.count;
    set_file(reader, 1);
}

static void set_address(Reader *reader, Bytes operand) {
    Elf64_Rela key = {.r_offset = (uint64_t)(operand.start - reader->section)};
    const Elf64_Rela *found =
        bsearch(&key, reader->relocations, reader->relocation_count, sizeof key, by_offset);
    reader->row.function = found ? (uint32_t)ELF64_R_SYM(found->r_info) : 0;
    reader->row.address = take_fixed(&operand, 8) + (found ? (uint64_t)found->r_addend : 0);
}

static void run_extended(Reader *reader, Bytes operands) {
    switch (take_fixed(&operands, 1)) {
    case EXTENDED_END_SEQUENCE: start_sequence(reader); break;
    case EXTENDED_SET_ADDRESS: set_address(reader, operands); break;
    case EXTENDED_INLINED_CALL: {
        uint64_t row = take_leb128(&operands, false);
        bool known = row >= 1 && row <= reader->table.rows.count - reader->rows_before_sequence;
        reader->row.caller = known ? reader->rows_before_sequence + (uint32_t)row : 0;
        break;
    }
    default: break;
    }
}

static void advance(Reader *reader, uint64_t steps) {
    reader->row.address += steps * reader->address_step;
}

static void add_row(Reader *reader) {
    *LIST_PUSH(reader->arena, reader->table.rows) = reader->row;
}

static void run_opcode(Reader *reader, Bytes *program) {
    int opcode = (int)take_fixed(program, 1), special = opcode - reader->opcode_base;
    if (special >= 0) {
        advance(reader, (uint64_t)(special / reader->line_range));
        reader->row.line += (uint32_t)(reader->line_base + special % reader->line_range);
        add_row(reader);
        return;
    }
    switch (opcode) {
    case OP_EXTENDED: run_extended(reader, take(program, take_leb128(program, false))); break;
    case OP_COPY: add_row(reader); break;
    case OP_ADVANCE_PC: advance(reader, take_leb128(program, false)); break;
    case OP_ADVANCE_LINE: reader->row.line += (uint32_t)take_leb128(program, true); break;
    case OP_SET_FILE: set_file(reader, take_leb128(program, false)); break;
    case OP_CONST_ADD_PC: advance(reader, (255U - reader->opcode_base) / reader->line_range); break;
    case OP_FIXED_ADVANCE_PC: reader->row.address += take_fixed(program, 2); break;
    default: {
        uint8_t operands = 0;
        bytes_read(reader->operand_counts, (uint64_t)opcode - 1, &operands, 1);
        for (; operands; operands--)
            take_leb128(program, false);
    }
    }
}

LineTable line_table_read(const Cubin *cubin, const char *section, Arena *arena) {
    Reader reader = {.arena = arena};
    Bytes units;
    if (!find_section(cubin, "", section, &units))
        return reader.table;
    reader.section = units.start;
    read_relocations(&reader, cubin, section);
    while (units.size) {
        Bytes unit = take(&units, take_fixed(&units, 4));
        if (!read_header(&reader, &unit))
            break;
        start_sequence(&reader);
        while (unit.size && reader.table.rows.count < PTX_MAX_INSTRUCTIONS)
            run_opcode(&reader, &unit);
    }
    return reader.table;
}
