// Lowering, read back as one letter for each machine operation.
#include <stdio.h>

#include "gpu/description.h"
#include "lower/code.h"
#include "support/unit.h"

typedef struct {
    char letters[2048]; // blocks are separated by spaces
    uint32_t registers;
} Listing;

// i: integer or single precision, which share work. d h s t: the other pipes. n: no pipe.
// L S A C: global load, store, atomic and copy. M: shared memory. X: anything else.
static char letter_of(const MachineOp *op) {
    static const char kinds[] = {
        [OP_LOAD] = 'L', [OP_STORE] = 'S', [OP_ATOMIC] = 'A', [OP_SHARED] = 'M', [OP_COPY] = 'C'};
    if (op->kind == OP_ARITHMETIC)
        return "niidhst"[op->pipe];
    return kinds[op->kind] ? kinds[op->kind] : 'X';
}

// %r0 and %f0 come from memory, %rd0 points to it, and `body` follows in a block of its own.
static Listing lower_within(uint32_t registers, const char *body) {
    static char text[1 << 16];
    int length = snprintf(text, sizeof text,
                          ".version 8.0\n.target sm_80\n.address_size 64\n"
                          ".entry k(.param .u64 p, .param .u32 n) {\n"
                          ".reg .b32 %%r<99>; .reg .f32 %%f<99>; .reg .b64 %%rd<9>;\n"
                          ".reg .f64 %%fd<9>; .reg .pred %%p<9>; .shared .align 16 .b8 s[4096];\n"
                          "ld.param.u64 %%rd0, [p]; ld.global.u32 %%r0, [%%rd0];\n"
                          "ld.global.f32 %%f0, [%%rd0]; bar.sync 0;\n%s\nret; }",
                          body);
    Error error;
    Gpu gpu;
    assert_true(gpu_load(&gpu, "a100", &error));
    PtxModule *module = ptx_module_open(&(PtxSource){"test", text, (size_t)length}, 1, &error);
    PtxProgram *program = module ? ptx_link(module, 0, NULL, &error) : NULL;
    Lowered *code = program ? lower_program(program, &gpu, registers, &error) : NULL;
    if (!code)
        fail_msg("%s", error.message);

    Listing listing = {.registers = lowered_storage(code).registers};
    char *next = listing.letters;
    for (uint32_t i = code->blocks[1].first_op; i + 1 < code->ops.count; i++) {
        *next++ = letter_of(&code->ops.items[i]);
        if (code->ops.items[i].flags & ENDS_MACHINE_BLOCK)
            *next++ = ' ';
    }
    lowered_destroy(code);
    ptx_program_release(program);
    ptx_module_close(module);
    return listing;
}

#define assert_lowers(body, expected)                                                              \
    do {                                                                                           \
        Listing listing = lower_within(0, body);                                                   \
        assert_string_equal(listing.letters, expected);                                            \
    } while (0)

#define STORE_R1 "st.global.u32 [%rd0], %r1;"
#define STORE_F1 "st.global.f32 [%rd0], %f1;"

static size_t count_letter(const char *letters, char letter) {
    size_t count = 0;
    for (; *letters; letters++)
        count += *letters == letter;
    return count;
}

static void constants_and_moves_cost_nothing(void **state) {
    (void)state;
    assert_lowers("ld.param.u32 %r2, [n]; mov.u32 %r3, %ntid.x; mov.u32 %r4, %r0;"
                  "mad.lo.u32 %r1, %r2, %r4, %r4; xor.b32 %r1, %r1, %r3;" STORE_R1,
                  "iiS");
    assert_lowers("cvta.to.global.u64 %rd1, %rd0; st.global.u32 [%rd1], %r0;", "S");
    assert_lowers("add.u32 %r1, %r0, %r0;", "");
}

static void address_arithmetic_is_one_multiply_add(void **state) {
    (void)state;
    assert_lowers("mul.wide.s32 %rd1, %r0, 4; add.s64 %rd2, %rd0, %rd1; add.s64 %rd3, %rd2, 64;"
                  "st.global.u32 [%rd3], %r0;",
                  "iiS"); // the 4 takes a move, since the pointer is the constant operand
    assert_lowers("cvt.s64.s32 %rd1, %r0; shl.b64 %rd2, %rd1, 2; add.s64 %rd3, %rd0, %rd2;"
                  "st.global.u32 [%rd3], %r0;",
                  "iS");
}

static void multiply_and_add_fuse_unless_rounded(void **state) {
    (void)state;
    assert_lowers("mul.f32 %f2, %f0, %f0; neg.f32 %f3, %f0; sub.f32 %f1, %f2, %f3;" STORE_F1, "iS");
    assert_lowers("mul.rn.f32 %f2, %f0, %f0; add.rn.f32 %f1, %f2, %f0;" STORE_F1, "iiS");
}

static void long_integers_take_two_operations(void **state) {
    (void)state;
    assert_lowers("ld.global.u64 %rd1, [%rd0]; add.u64 %rd2, %rd1, %rd1;"
                  "st.global.u64 [%rd0], %rd2;",
                  "LiiS");
}

static void division_expands_by_its_divisor(void **state) {
    (void)state;
    assert_lowers("div.u32 %r1, %r0, 8;" STORE_R1, "iS");
    // To float, the reciprocal, and back.
    Listing general = lower_within(0, "div.u32 %r1, 7, %r0;" STORE_R1);
    assert_int_equal(count_letter(general.letters, 's'), 3);
    assert_lowers("div.approx.ftz.f32 %f1, %f0, %f0;" STORE_F1, "siS");
}

static void loads_are_hoisted_but_not_past_stores_that_may_alias(void **state) {
    (void)state;
    assert_lowers("ld.global.f32 %f2, [%rd0]; add.f32 %f3, %f2, %f0; ld.global.f32 %f4, [%rd0+4];"
                  "add.f32 %f1, %f3, %f4;" STORE_F1,
                  "LLiiS");
#define COPY_TWICE(load)                                                                           \
    "ld.global.f32 %f1, [%rd0]; st.global.f32 [%rd0+8], %f1;" load " %f2, [%rd0+8];"               \
    "st.global.f32 [%rd0+16], %f2;"
    assert_lowers(COPY_TWICE("ld.global.f32"), "LSLS");
    assert_lowers(COPY_TWICE("ld.global.nc.f32"), "LLSS");
}

static void hoisting_stops_when_registers_run_out(void **state) {
    (void)state;
    char body[8192], *next = body;
    for (int i = 1; i <= 64; i++)
        next += sprintf(next, "ld.global.f32 %%f%d, [%%rd0+%d]; add.f32 %%f0, %%f0, %%f%d;", i,
                        4 * i, i);
    sprintf(next, "st.global.f32 [%%rd0], %%f0;");
    Listing roomy = lower_within(128, body), tight = lower_within(32, body);
    assert_int_equal(strspn(roomy.letters, "L"), 64);
    assert_in_range(roomy.registers, 65, 72);
    assert_in_range(strspn(tight.letters, "L"), 16, 31);
    assert_in_range(tight.registers, 16, 32);
}

#define FOUR_SHARED_LOADS(shift, last_offset)                                                      \
    "shl.b32 %r1, %r0, " shift "; mov.u32 %r2, s; add.u32 %r3, %r2, %r1;"                          \
    "ld.shared.f32 %f1, [%r3+4]; ld.shared.f32 %f2, [%r3]; ld.shared.f32 %f3, [%r3+8];"            \
    "ld.shared.f32 %f4, [%r3+" last_offset "]; st.global.v4.f32 [%rd0], {%f1, %f2, %f3, %f4};"

static void shared_loads_merge_as_far_as_alignment_is_proved(void **state) {
    (void)state;
    assert_lowers(FOUR_SHARED_LOADS("4", "12"), "iMS");
    assert_lowers(FOUR_SHARED_LOADS("3", "12"), "iMMS");
    assert_lowers(FOUR_SHARED_LOADS("2", "12"), "iMMMMS");
    assert_lowers(FOUR_SHARED_LOADS("4", "16"), "iMMMS");
}

static void straight_blocks_become_one(void **state) {
    (void)state;
    assert_lowers("bra NEXT; NEXT: mov.u32 %r1, 3; bar.warp.sync -1;", "n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_and_moves_cost_nothing),
        cmocka_unit_test(address_arithmetic_is_one_multiply_add),
        cmocka_unit_test(multiply_and_add_fuse_unless_rounded),
        cmocka_unit_test(long_integers_take_two_operations),
        cmocka_unit_test(division_expands_by_its_divisor),
        cmocka_unit_test(loads_are_hoisted_but_not_past_stores_that_may_alias),
        cmocka_unit_test(hoisting_stops_when_registers_run_out),
        cmocka_unit_test(shared_loads_merge_as_far_as_alignment_is_proved),
        cmocka_unit_test(straight_blocks_become_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
