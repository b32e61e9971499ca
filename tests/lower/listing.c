#include "lower/listing.h"

#include <stdio.h>

#include "gpu/description.h"

static char letter_of(const MachineOp *op) {
    static const char kinds[] = {
        [OP_LOAD] = 'L', [OP_STORE] = 'S', [OP_ATOMIC] = 'A', [OP_SHARED] = 'M', [OP_COPY] = 'C'};
    if (op->kind == OP_ARITHMETIC)
        return "niidhst"[op->pipe];
    return kinds[op->kind] ? kinds[op->kind] : 'X';
}

static char *spell(const Lowered *code, uint32_t block, char *next) {
    const MachineOp *op = &code->ops.items[code->blocks[block].first_op];
    do
        *next++ = letter_of(op);
    while (!(op++->flags & ENDS_MACHINE_BLOCK));
    *next = '\0';
    return next;
}

Listing lower_on(const char *card, ThreadStorage storage, const char *body) {
    static char text[1 << 16];
    int length = snprintf(text, sizeof text,
                          ".version 8.0\n.target sm_80\n.address_size 64\n"
                          ".entry k(.param .u64 p, .param .u32 n) {\n"
                          ".reg .b32 %%r<99>; .reg .f32 %%f<400>; .reg .b64 %%rd<9>;\n"
                          ".reg .f64 %%fd<9>; .reg .pred %%p<9>; .shared .align 16 .b8 s[4096];\n"
                          "ld.param.u64 %%rd0, [p]; ld.global.u32 %%r0, [%%rd0];\n"
                          "ld.global.f32 %%f0, [%%rd0]; bar.sync 0;\n%s\nret; }",
                          body);
    Error error;
    Gpu gpu;
    assert_true(gpu_load(&gpu, card, &error));
    PtxModule *module = ptx_module_open(&(PtxSource){"test", text, (size_t)length}, 1, &error);
    PtxProgram *program = module ? ptx_link(module, 0, NULL, &error) : NULL;
    Lowered *code = program ? lower_with_storage(program, &gpu, storage, &error) : NULL;
    if (!code)
        fail_msg("%s", error.message);

    Listing listing = {.registers = lowered_storage(code).registers,
                       .spill_bytes = lowered_storage(code).spill_bytes,
                       .spills = lowered_spills(code, 1)};
    char *next = listing.letters;
    for (uint32_t block = 1; block < program->blocks.count; block = code->places[block].last + 1) {
        next = spell(code, block, next);
        *next++ = ' ';
        if (code->places[block].copies > 1)
            spell(code, code->places[block].unrolled, listing.unrolled);
    }
    next[-2] = '\0';
    lowered_destroy(code);
    ptx_program_release(program);
    ptx_module_close(module);
    return listing;
}

Listing lower_within(uint32_t registers, const char *body) {
    return lower_on("a100", (ThreadStorage){registers, 0}, body);
}

size_t count_letter(const char *letters, char letter) {
    size_t count = 0;
    for (; *letters; letters++)
        count += *letters == letter;
    return count;
}
