#include "support/unit.h"

#include <math.h>

#include "learn/random.h"
#include "learn/ranks.h"
#include "learn/shifts.h"

enum { LENGTH = 200, TRIALS = 50 };

static Error error;
static Escape escape = {.error = &error};
static Arena arena = {.escape = &escape};
static double values[LENGTH], no_margins[LENGTH];

static int release(void **state) {
    (void)state;
    arena_release(&arena);
    return 0;
}

#define EXACT(...)                                                                                 \
    shifts_in_exact(&arena,                                                                        \
                    (Signal){(double[]){__VA_ARGS__}, no_margins,                                  \
                             sizeof(double[]){__VA_ARGS__} / sizeof(double)},                      \
                    0.01)

static Shifts noisy(uint32_t count) {
    return shifts_in_noisy(&arena, (Signal){values, no_margins, count}, 0.02);
}

// About 100, with a deviation of 0.5.
static void fill_with_noise(uint64_t seed) {
    Random random = {seed};
    for (uint32_t i = 0; i < LENGTH; i++)
        values[i] = 98.5 + random_unit(&random) + random_unit(&random) + random_unit(&random);
}

static void scale(uint32_t first, uint32_t end, double factor) {
    for (uint32_t i = first; i < end; i++)
        values[i] *= factor;
}

static void expect_shift(Shift shift, ShiftKind kind, uint32_t from, uint32_t to) {
    assert_int_equal(shift.kind, kind);
    assert_int_equal(shift.from, from);
    assert_int_equal(shift.to, to);
}

static void selection_agrees_with_sorting(void **state) {
    (void)state;
    Random random = {1};
    double scratch[LENGTH];
    for (uint32_t count = 1; count < LENGTH; count++) {
        for (uint32_t i = 0; i < count; i++)
            values[i] = (double)random_below(&random, count % 3 ? 1000 : 3);
        double selected = median_by_copy(values, count, scratch);
        assert_true(selected == median_of(values, count));
    }
}

static void every_exact_step_counts(void **state) {
    (void)state;
    Shifts shifts = EXACT(100, 103, 103, 200, 103, 103, 102.5, 104);
    assert_int_equal(shifts.list.count, 4);
    expect_shift(shifts.list.items[0], SHIFT_STEP, 0, 1);
    expect_shift(shifts.list.items[1], SHIFT_STEP, 2, 3);
    expect_shift(shifts.list.items[2], SHIFT_STEP, 3, 4);
    expect_shift(shifts.list.items[3], SHIFT_STEP, 6, 7);
    assert_int_equal(EXACT(100, 101, 101).list.count, 0);
    assert_int_equal(EXACT(0, 0, 5).list.count, 1);
    assert_int_equal(EXACT(7).list.count, 0);
}

static void small_exact_steps_add_up_to_drift(void **state) {
    (void)state;
    Shifts shifts = EXACT(100, 100, 100.6, 101.2, 101.1, 101.8, 101.8, 101, 100.2, 100.2);
    assert_int_equal(shifts.list.count, 2);
    expect_shift(shifts.list.items[0], SHIFT_DRIFT, 1, 5);
    assert_true(shifts.list.items[0].before == 100 && shifts.list.items[0].after == 101.8);
    expect_shift(shifts.list.items[1], SHIFT_DRIFT, 6, 8);
}

static void projections_must_differ_beyond_their_margins(void **state) {
    (void)state;
    Signal signal = {(double[]){100, 104, 100, 120}, (double[]){3, 3, 3, 3}, 4};
    Shifts shifts = shifts_in_exact(&arena, signal, 0.01);
    assert_int_equal(shifts.list.count, 1);
    expect_shift(shifts.list.items[0], SHIFT_STEP, 2, 3);
}

static void outliers_are_no_change(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        fill_with_noise(seed);
        scale(20, 21, 50);
        scale(90, 93, 1.5);
        scale(150, 151, 0.7);
        assert_int_equal(noisy(LENGTH).list.count, 0);
    }
}

static void noisy_steps_are_placed_and_sized(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        fill_with_noise(seed);
        scale(60, LENGTH, 1.05);
        scale(197, LENGTH, 0.5);
        Shifts shifts = noisy(LENGTH);
        assert_int_equal(shifts.list.count, 2);
        Shift first = shifts.list.items[0];
        assert_true(first.kind == SHIFT_STEP && first.at == 60);
        assert_true(fabs(first.after / first.before - 1.05) < 0.006);
        expect_shift(shifts.list.items[1], SHIFT_STEP, 196, 197);
    }
}

static void a_slope_is_drift(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        fill_with_noise(seed);
        for (uint32_t i = 50; i < 150; i++)
            scale(i, LENGTH, 1.001);
        Shifts shifts = noisy(LENGTH);
        assert_int_equal(shifts.list.count, 1);
        Shift drift = shifts.list.items[0];
        assert_int_equal(drift.kind, SHIFT_DRIFT);
        assert_true(fabs(drift.after / drift.before - 1.105) < 0.01);
    }
}

static void a_last_value_alone_is_unconfirmed(void **state) {
    (void)state;
    fill_with_noise(1);
    scale(30, LENGTH, 1.5);
    Shifts shifts = noisy(31);
    assert_int_equal(shifts.list.count, 1);
    expect_shift(shifts.list.items[0], SHIFT_UNCONFIRMED, 29, 30);
    shifts = noisy(32);
    assert_int_equal(shifts.list.count, 1);
    expect_shift(shifts.list.items[0], SHIFT_STEP, 29, 30);
}

static void measurements_may_be_constant_or_negative(void **state) {
    (void)state;
    for (uint32_t i = 0; i < LENGTH; i++)
        values[i] = i < 100 ? 0 : -8;
    for (uint32_t count = 0; count <= 100; count++)
        assert_int_equal(noisy(count).list.count, 0);
    Shifts shifts = noisy(LENGTH);
    assert_int_equal(shifts.list.count, 1);
    expect_shift(shifts.list.items[0], SHIFT_STEP, 99, 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(selection_agrees_with_sorting),
        cmocka_unit_test(every_exact_step_counts),
        cmocka_unit_test(small_exact_steps_add_up_to_drift),
        cmocka_unit_test(projections_must_differ_beyond_their_margins),
        cmocka_unit_test(outliers_are_no_change),
        cmocka_unit_test(noisy_steps_are_placed_and_sized),
        cmocka_unit_test(a_slope_is_drift),
        cmocka_unit_test(a_last_value_alone_is_unconfirmed),
        cmocka_unit_test(measurements_may_be_constant_or_negative),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
