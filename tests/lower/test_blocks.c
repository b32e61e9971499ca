// Straight code, read back as one letter for each machine operation.
#include <stdio.h>

#include "lower/listing.h"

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

static void a_second_constant_takes_a_move_once(void **state) {
    (void)state;
    assert_lowers("fma.rn.f32 %f1, %f0, 2.0, 0.0;" STORE_F1, "iS");
    assert_lowers("fma.rn.f32 %f2, %f0, 2.0, 3.0; fma.rn.f32 %f1, %f2, 5.0, 3.0;" STORE_F1, "iiiS");
    assert_lowers("st.global.u32 [%rd0], 0;", "S");
    assert_lowers("st.global.u32 [%rd0], 7;", "iS");
}

static void equal_expressions_are_computed_once(void **state) {
    (void)state;
    assert_lowers("shr.u32 %r1, %r0, 3; shr.u32 %r2, %r0, 3; st.global.v2.u32 [%rd0], {%r1, %r2};",
                  "iS");
    assert_lowers("shr.u32 %r1, %r0, 3; shr.u32 %r2, %r0, 4; st.global.v2.u32 [%rd0], {%r1, %r2};",
                  "iiS");
    // The parts of one vector are not equal.
    assert_lowers("ld.global.v2.u32 {%r3, %r4}, [%rd0]; shr.u32 %r1, %r3, 3; shr.u32 %r2, %r4, 3;"
                  "st.global.v2.u32 [%rd0], {%r1, %r2};",
                  "LiiS");
    Listing both = lower_within(0, "div.u32 %r1, 7, %r0; rem.u32 %r2, 9, %r0;"
                                   "st.global.v2.u32 [%rd0], {%r1, %r2};");
    assert_int_equal(count_letter(both.letters, 's'), 3);
}

static void shared_addresses_have_32_bits(void **state) {
    (void)state;
#define TWICE_LOADED "ld.global.u64 %rd1, [%rd0]; add.u64 %rd2, %rd1, %rd1;"
    assert_lowers(TWICE_LOADED "st.shared.u32 [%rd2], %r0;", "LiM");
    assert_lowers(TWICE_LOADED "st.global.u32 [%rd2], %r0;", "LiiS");
}

static void shared_stores_merge_unless_a_load_comes_between(void **state) {
    (void)state;
    assert_lowers("st.shared.u32 [s], %r0; st.shared.f32 [s+4], %f0;", "M");
    assert_lowers("st.shared.u32 [s+4], %r0; st.shared.f32 [s+8], %f0;", "MM");
    assert_lowers("st.shared.u32 [s], %r0; ld.shared.u32 %r1, [%r0]; st.shared.u32 [s+4], %r1;",
                  "MMM");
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
    assert_lowers(
        "mad.lo.u32 %r1, %r0, 8, 4; ld.shared.f32 %f1, [%r1+-4]; ld.shared.f32 %f2, [%r1];"
        "st.global.v2.f32 [%rd0], {%f1, %f2};",
        "iiMMS");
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
        cmocka_unit_test(a_second_constant_takes_a_move_once),
        cmocka_unit_test(equal_expressions_are_computed_once),
        cmocka_unit_test(shared_addresses_have_32_bits),
        cmocka_unit_test(shared_stores_merge_unless_a_load_comes_between),
        cmocka_unit_test(long_integers_take_two_operations),
        cmocka_unit_test(division_expands_by_its_divisor),
        cmocka_unit_test(loads_are_hoisted_but_not_past_stores_that_may_alias),
        cmocka_unit_test(hoisting_stops_when_registers_run_out),
        cmocka_unit_test(shared_loads_merge_as_far_as_alignment_is_proved),
        cmocka_unit_test(straight_blocks_become_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
