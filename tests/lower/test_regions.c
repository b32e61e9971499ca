// Branches, loops and spills. The limits are those that ptxas 13 shows on the same bodies.
#include <stdio.h>

#include "lower/listing.h"

#define FOUR(text) text text text text
#define FMA "fma.rn.f32 %f0, %f0, %f0, %f0;"
#define UNIFORM_IF "setp.eq.u32 %p0, %r0, 0; @%p0 bra JOIN;"
#define DIVERGENT_IF "mov.u32 %r1, %tid.x; setp.eq.u32 %p0, %r1, 0; @%p0 bra JOIN;"
#define JOIN "JOIN: st.global.f32 [%rd0], %f0;"

static void short_branches_become_predicates(void **state) {
    (void)state;
    assert_lowers(UNIFORM_IF FOUR(FMA) JOIN, "iiiiiS");
    assert_lowers(UNIFORM_IF FOUR(FMA FMA) JOIN, "in iiiiiiii S");
    assert_lowers(DIVERGENT_IF FOUR(FMA FMA) JOIN, "niiiiiiiiiS");
    // Both comparisons are kept.
    assert_lowers(UNIFORM_IF "setp.gt.u32 %p1, %r0, 9; @%p1 bra JOIN;" FMA JOIN, "iiiS");
}

// Beside reading the index, the branch and the exit: a start and an end, and before Ampere a
// clearing too.
static void a_divergent_branch_has_a_convergence_barrier(void **state) {
    (void)state;
    const char *body = DIVERGENT_IF FOUR(FOUR(FMA)) JOIN;
    assert_int_equal(count_letter(lower_within(0, body).letters, 'n'), 2 + 2);
    assert_int_equal(count_letter(lower_on("v100", (ThreadStorage){0}, body).letters, 'n'), 2 + 3);
    assert_int_equal(count_letter(lower_within(0, UNIFORM_IF FOUR(FOUR(FMA)) JOIN).letters, 'n'),
                     1);
}

#define SUM_UP_TO(bound, pragma)                                                                   \
    "mov.u32 %r1, 0; mov.u64 %rd1, %rd0; TURN:" pragma "ld.global.f32 %f1, [%rd1];"                \
    "add.f32 %f0, %f0, %f1; add.u64 %rd1, %rd1, 4; add.u32 %r1, %r1, 1;"                           \
    "setp.lt.u32 %p0, %r1, " bound "; @%p0 bra TURN;" JOIN

static void small_counted_loops_are_unrolled(void **state) {
    (void)state;
    Listing variable = lower_within(0, SUM_UP_TO("%r0", ""));
    assert_int_equal(strspn(variable.unrolled, "L"), 4);
    // Four sums; then once each the pointer's two halves, the counter and the comparison.
    assert_int_equal(count_letter(variable.unrolled, 'i'), 4 + 4);
    assert_int_equal(count_letter(lower_within(0, SUM_UP_TO("999", "")).unrolled, 'L'), 8);
    assert_string_equal(lower_within(0, SUM_UP_TO("%r0", ".pragma \"nounroll\";")).unrolled, "");
    assert_string_equal(lower_within(0, SUM_UP_TO("%r0", FOUR(FOUR(FOUR(FMA))))).unrolled, "");
}

static void invariants_are_computed_before_their_loop(void **state) {
    (void)state;
    assert_lowers("bar.warp.sync -1; TURN: cvt.rn.f32.u32 %f1, %r0; add.f32 %f0, %f0, %f1;"
                  "setp.lt.f32 %p0, %f0, 99.0; @%p0 bra TURN;",
                  "sn iin ");
}

// Loads `count` values, all of which two sums need, in opposite orders.
static const char *hoard(int count) {
    static char body[1 << 15];
    char *next = body;
    for (int i = 1; i <= count; i++)
        next += sprintf(next, "ld.global.f32 %%f%d, [%%rd0+%d]; add.f32 %%f0, %%f0, %%f%d;", i,
                        4 * i, i);
    for (int i = count; i; i--)
        next += sprintf(next, "add.f32 %%f0, %%f0, %%f%d;", i);
    sprintf(next, "%s", JOIN);
    return body;
}

static void spills_are_stored_and_loaded(void **state) {
    (void)state;
    Listing told = lower_on("a100", (ThreadStorage){32, 160}, hoard(64));
    assert_int_equal(told.spills.stores, 40);
    assert_int_equal(count_letter(told.letters, 'S'), 1 + 40);
    assert_int_equal(count_letter(told.letters, 'L'), 64 + 40);

    // 300 values, their sum and four reserved registers are 50 too many.
    Listing estimated = lower_within(0, hoard(300));
    assert_int_equal(estimated.registers, 255);
    assert_int_equal(estimated.spill_bytes, 50 * 4);
    assert_int_equal(lower_within(0, hoard(64)).spill_bytes, 0);
}

// Two sums read the same 100 values, one after the other. Side by side they need hardly any.
static void sums_that_share_loads_are_interleaved(void **state) {
    (void)state;
    char body[1 << 14], *next = body + sprintf(body, "mov.f32 %%f200, 1.0;");
    for (int i = 1; i <= 100; i++)
        next += sprintf(next, "ld.global.f32 %%f%d, [%%rd0+%d]; add.f32 %%f0, %%f0, %%f%d;", i,
                        4 * i, i);
    for (int i = 1; i <= 100; i++)
        next += sprintf(next, "mul.rn.f32 %%f200, %%f200, %%f%d;", i);
    sprintf(next, "st.global.v2.f32 [%%rd0], {%%f0, %%f200};");
    assert_in_range(lower_within(0, body).registers, 8, 32);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_branches_become_predicates),
        cmocka_unit_test(a_divergent_branch_has_a_convergence_barrier),
        cmocka_unit_test(small_counted_loops_are_unrolled),
        cmocka_unit_test(invariants_are_computed_before_their_loop),
        cmocka_unit_test(spills_are_stored_and_loaded),
        cmocka_unit_test(sums_that_share_loads_are_interleaved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
