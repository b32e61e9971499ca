#include <math.h>

#include "learn/blend.h"
#include "learn/forest.h"
#include "learn/random.h"
#include "support/unit.h"

enum { ROWS = 200, COLUMNS = 4 };

static Arena arena;
static Matrix features;
static double targets[ROWS];

// The target is 10 times the second column, plus the first. The last two say nothing.
static int make_data(void **state) {
    (void)state;
    Random random = {1};
    features = matrix_of_zeros(&arena, ROWS, COLUMNS);
    for (uint32_t row = 0; row < ROWS; row++) {
        double *values = matrix_row(&features, row);
        for (unsigned i = 0; i + 1 < COLUMNS; i++)
            values[i] = random_unit(&random);
        targets[row] = values[0] + 10 * values[1];
    }
    return 0;
}

static int release_data(void **state) {
    (void)state;
    arena_release(&arena);
    return 0;
}

static Forest grow(uint32_t trees, SplitCriterion criterion, uint64_t seed, uint32_t threads) {
    ForestSettings settings = {trees, COLUMNS, 1, criterion};
    return forest_grow(&arena, &features, targets, settings, seed, threads);
}

static void whole_trees_give_back_their_rows_and_interpolate(void **state) {
    (void)state;
    for (SplitCriterion criterion = 0; criterion < SPLIT_CRITERION_COUNT; criterion++) {
        Forest forest = grow(50, criterion, 7, 1);
        assert_int_equal(forest.trees[0].count, 2 * ROWS - 1);
        for (uint32_t row = 0; row < ROWS; row++)
            assert_float_equal(forest_predict(&forest, 50, matrix_row(&features, row)),
                               targets[row], 1e-5);
        assert_float_equal(forest_predict(&forest, 50, (double[]){0.5, 0.5, 0.5, 0}), 5.5, 0.2);
        assert_true(forest.importance[1] > 0.7);
        assert_true(forest.importance[0] > forest.importance[2]);
        assert_float_equal(forest.importance[3], 0, 0);
    }
}

static void a_tree_depends_on_its_seed_and_number_alone(void **state) {
    (void)state;
    const double row[COLUMNS] = {0.3, 0.6, 0.9};
    Forest small = grow(20, SPLIT_SQUARED, 3, 1), large = grow(40, SPLIT_SQUARED, 3, 5);
    Forest other = grow(20, SPLIT_SQUARED, 4, 1);
    assert_true(forest_predict(&small, 20, row) == forest_predict(&large, 20, row));
    assert_true(forest_predict(&small, 20, row) != forest_predict(&other, 20, row));
}

// The first feature parts the zeros from the rest; the second, the 35 from the rest.
static void each_criterion_takes_its_own_best_split(void **state) {
    (void)state;
    double values[] = {0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 1, 0, 1, 1};
    const double answers[] = {0, 0, 0, 10, 10, 10, 35};
    Matrix matrix = {7, 2, values};
    Forest squared =
        forest_grow(&arena, &matrix, answers, (ForestSettings){1, 2, 1, SPLIT_SQUARED}, 0, 1);
    Forest absolute =
        forest_grow(&arena, &matrix, answers, (ForestSettings){1, 2, 1, SPLIT_ABSOLUTE}, 0, 1);
    assert_int_equal(squared.trees->nodes->feature, 1);  // 150 against 469
    assert_int_equal(absolute.trees->nodes->feature, 0); // 25 against 30
    assert_int_equal(tree_depth(&arena, squared.trees), 2);
}

static void a_leaf_of_several_rows_has_their_mean_or_median(void **state) {
    (void)state;
    double same[] = {5, 5, 5};
    const double answers[] = {1, 9, 2};
    Matrix matrix = {3, 1, same};
    Forest mean =
        forest_grow(&arena, &matrix, answers, (ForestSettings){1, 1, 1, SPLIT_SQUARED}, 0, 1);
    Forest median =
        forest_grow(&arena, &matrix, answers, (ForestSettings){1, 1, 1, SPLIT_ABSOLUTE}, 0, 1);
    assert_float_equal(forest_predict(&mean, 1, same), 4, 0);
    assert_float_equal(forest_predict(&median, 1, same), 2, 0);
}

static void a_blend_finds_its_weights_despite_outliers(void **state) {
    (void)state;
    double say[ROWS], blended[ROWS];
    for (uint32_t row = 0; row < ROWS; row++) {
        const double *parts = matrix_row(&features, row);
        say[row] = 1;
        blended[row] = (3 * parts[0] + hypot(2 * parts[1], 5 * parts[2])) * (row % 20 ? 1 : 50);
    }
    Blend blend = blend_fit(&arena, &features, blended, say, 2);
    assert_float_equal(blend.weights[0], 3, 0.1);
    assert_float_equal(blend.weights[1], 2, 0.1);
    assert_float_equal(blend.weights[2], 5, 0.1);
    assert_float_equal(blend.weights[3], cbrt(30), 0.1); // unseen, so like the others
    assert_float_equal(blend_value(&blend, (double[]){1000, 1500, 800, 0}), 8000, 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_trees_give_back_their_rows_and_interpolate),
        cmocka_unit_test(a_tree_depends_on_its_seed_and_number_alone),
        cmocka_unit_test(each_criterion_takes_its_own_best_split),
        cmocka_unit_test(a_leaf_of_several_rows_has_their_mean_or_median),
        cmocka_unit_test(a_blend_finds_its_weights_despite_outliers),
    };
    return cmocka_run_group_tests(tests, make_data, release_data);
}
