// The source lines that come back from a cubin's tables, against those in nvcc's own PTX.
#include "image/files.h"
#include "ptx/cubin.h"
#include "ptx/program.h"
#include "support/unit.h"

// A word for each access to memory, in order: its line, and any that it was inlined into.
static void describe_accesses(size_t size, const char *kernel, Text *words) {
    Image *image = image_open(file, size, 90, &error);
    assert_non_null(image);
    size_t count;
    const PtxSource *sources = image_sources(image, &count);
    PtxModule *module = ptx_module_open(sources, count, &error);
    assert_non_null(module);
    PtxProgram *program = ptx_link(module, ptx_find_kernel(module, kernel), NULL, &error);
    assert_non_null(program);
    for (uint32_t b = 0; b < program->blocks.count; b++) {
        const PtxBlock *block = &program->blocks.items[b];
        for (uint32_t i = 0; i < block->count; i++) {
            if (!ptx_is_traced(&block->instructions[i]))
                continue;
            for (const PtxLocation *at = &block->instructions[i].location; at; at = at->caller)
                text_format(words, "%s:%u%c", at->file ? basename(at->file) : "", at->line,
                            at->caller ? '<' : ' ');
        }
    }
    ptx_program_release(program);
    ptx_module_close(module);
    image_close(image);
}

static void a_cubin_gives_each_access_the_line_that_the_ptx_does(void **state) {
    (void)state;
    static const char *const cubins[] = {"lines.cubin", "lines.sm_90.cubin", "lines.linked.cubin"};
    Text expected = {0};
    size_t size = read_file("lines.ptx");
    describe_accesses(size, "first", &expected);
    describe_accesses(size, "second", &expected);
    assert_contains(expected.bytes, "lines.cu:11 lines.cu:7<lines.cu:15 lines.cu:17 ");
    assert_contains(expected.bytes, "lines.cu:18 lines.cu:20 lines.cu:3 ");
    for (size_t i = 0; i < COUNT_OF(cubins); i++) {
        Text found = {0};
        size = read_file(cubins[i]);
        describe_accesses(size, "first", &found);
        describe_accesses(size, "second", &found);
        assert_string_equal(found.bytes, expected.bytes);
        text_release(&found);
    }
    text_release(&expected);
}

static Bytes find_section(size_t size, const char *name, Elf64_Shdr **header) {
    Cubin cubin;
    Bytes contents;
    size_t next = 0;
    assert_true(cubin_open((Bytes){file, size}, &cubin, &error));
    assert_true(cubin_next_section(&cubin, name, true, &next, &(Elf64_Shdr){0}, &contents));
    *header = (Elf64_Shdr *)cubin.section_headers.start + next - 1;
    return contents;
}

static void damaged_tables_cost_only_the_lines(void **state) {
    (void)state;
    static const char *const tables[] = {".debug_line", ".nv_debug_line_sass", ".rel.debug_line"};
    static const uint8_t changes[] = {0x01, 0x22, 0x80, 0xff};
    size_t size = read_file("lines.cubin");
    Text words = {0};
    for (size_t t = 0; t < COUNT_OF(tables); t++) {
        Elf64_Shdr *header;
        Bytes table = find_section(size, tables[t], &header);
        for (size_t i = 0; i < table.size * COUNT_OF(changes); i++) {
            uint8_t *byte = file + header->sh_offset + i / COUNT_OF(changes);
            *byte ^= changes[i % COUNT_OF(changes)];
            describe_accesses(size, "second", &words);
            text_clear(&words);
            *byte ^= changes[i % COUNT_OF(changes)];
        }
    }
    text_release(&words);
}

// As nvJitLink leaves an object that it was given twice.
static void objects_that_share_a_section_are_told_apart(void **state) {
    (void)state;
    size_t size = read_file("lines.cubin");
    Elf64_Shdr *header;
    Bytes text = find_section(size, ".nv_debug_ptx_txt", &header);
    memcpy(file + size, text.start, text.size);
    memcpy(file + size + text.size, text.start, text.size);
    header->sh_offset = size;
    header->sh_size = 2 * text.size;
    Image *image = image_open(file, size + 2 * text.size, 80, &error);
    assert_non_null(image);
    size_t count;
    const PtxSource *sources = image_sources(image, &count);
    assert_int_equal(count, 2);
    assert_contains(sources[1].text, ".entry second");
    image_close(image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cubin_gives_each_access_the_line_that_the_ptx_does),
        cmocka_unit_test(damaged_tables_cost_only_the_lines),
        cmocka_unit_test(objects_that_share_a_section_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
