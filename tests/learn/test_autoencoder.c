#include <math.h>

#include "learn/autoencoder.h"
#include "learn/student.h"
#include "support/unit.h"

static void check_gradient(Topology topology) {
    static const double step = 1e-6;
    Arena arena = {0};
    Random random = {7};
    Autoencoder network = autoencoder_make(&arena, &topology, &random);
    uint32_t count = topology_weights(&topology);
    double input[WIDEST_LAYER], target[WIDEST_LAYER], largest = 0;
    for (uint32_t i = 0; i < topology.widths[0]; i++) {
        input[i] = 2 * random_unit(&random) - 1;
        target[i] = random_unit(&random);
    }
    // So that the biases are not all zero.
    for (uint32_t i = 0; i < count; i++)
        network.weights[i] += 0.2 * random_unit(&random) - 0.1;
    double *gradient = ARENA_NEW(&arena, double, count);
    autoencoder_loss(&network, input, target, gradient);
    for (uint32_t i = 0; i < count; i++) {
        double weight = network.weights[i];
        network.weights[i] = weight + step;
        double above = autoencoder_loss(&network, input, target, NULL);
        network.weights[i] = weight - step;
        double below = autoencoder_loss(&network, input, target, NULL);
        network.weights[i] = weight;
        assert_true(fabs(gradient[i] - (above - below) / (2 * step)) < 1e-8);
        largest = fmax(largest, fabs(gradient[i]));
    }
    assert_true(largest > 0.01);
    arena_release(&arena);
}

static void gradients_match_finite_differences(void **state) {
    (void)state;
    for (int is_squashed = 0; is_squashed < 2; is_squashed++) {
        check_gradient((Topology){1, {5, 2}, is_squashed});
        check_gradient((Topology){2, {9, 6, 3}, is_squashed});
        check_gradient((Topology){3, {16, 11, 7, 4}, is_squashed});
    }
    // 5 x 2 + 2 and 2 x 5 + 5.
    assert_int_equal(topology_weights(&(Topology){1, {5, 2}, false}), 27);
}

// Every column is one of `causes` hidden numbers, or its negative.
static Matrix rows_with(Arena *arena, uint32_t columns, uint32_t causes, Random *random) {
    Matrix rows = matrix_of_zeros(arena, 400, columns);
    for (uint32_t r = 0; r < rows.rows; r++)
        for (uint32_t i = 0; i < columns; i++)
            matrix_row(&rows, r)[i] =
                i < causes ? 2 * random_unit(random) - 1 : -matrix_row(&rows, r)[i - causes];
    return rows;
}

static void reconstructs_what_is_usual_and_not_the_rest(void **state) {
    (void)state;
    Arena arena = {0};
    Random random = {1};
    Matrix rows = rows_with(&arena, 6, 2, &random);
    Autoencoder network = autoencoder_train(&arena, &(Topology){1, {6, 3}, false}, &rows,
                                            (Lesson){0.25, 1e9}, &random);
    const double usual[] = {0.5, -0.3, -0.5, 0.3, 0.5, -0.3};
    assert_true(autoencoder_loss(&network, usual, usual, NULL) < 0.01);
    // The nearest usual row has 1/6 where this has 0.5, which leaves a mean square of 0.11.
    const double odd[] = {0.5, -0.3, 0.5, 0.3, 0.5, -0.3};
    assert_true(autoencoder_loss(&network, odd, odd, NULL) > 0.09);
    arena_release(&arena);
}

static void the_search_leaves_room_for_every_cause(void **state) {
    (void)state;
    Arena arena = {0};
    Random random = {1};
    Matrix rows = rows_with(&arena, 20, 10, &random);
    Topology found = topology_search(&arena, &rows, false, (Lesson){0.25, 2e6}, &random);
    for (uint32_t i = 1; i <= found.depth; i++)
        assert_in_range(found.widths[i], 10, 3 * found.widths[i - 1] / 4 - 1);
    rows = rows_with(&arena, 5, 1, &random);
    found = topology_search(&arena, &rows, false, (Lesson){0.25, 2e6}, &random);
    assert_int_equal(found.depth, 1);
    assert_int_equal(found.widths[1], 2);
    arena_release(&arena);
}

static void students_quantiles_match_the_table(void **state) {
    (void)state;
    assert_float_equal(student_quantile(0.025, 1), 12.706, 1e-3);
    assert_float_equal(student_quantile(0.01, 2), 6.965, 1e-3);
    assert_float_equal(student_quantile(0.001, 5), 5.893, 1e-3);
    assert_float_equal(student_quantile(0.005, 30), 2.750, 1e-3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(reconstructs_what_is_usual_and_not_the_rest),
        cmocka_unit_test(the_search_leaves_room_for_every_cause),
        cmocka_unit_test(students_quantiles_match_the_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
