// Laws of size, the rate of false alarms, and the arithmetic of an evaluation.
#include "diagnose/evaluation.h"
#include "diagnose/training.h"
#include "support/unit.h"

static Terms square_grid(double side) {
    Shape shape = {side * side / 32, side * side / 256, side, side, 1, 0};
    return terms_of(&shape, 0);
}

static double of_product(double side) {
    return side * side * (20 + 3 * side);
}

static double of_stencil(double side) {
    return 5 * side * side - 4 * side;
}

static void check_far_beyond(double (*count)(double side)) {
    Point points[5];
    for (int i = 0; i < 5; i++)
        points[i] = (Point){.terms = square_grid(64 + 48 * i), .value = count(64 + 48 * i)};
    Law law = law_fit(points, COUNT_OF(points), (LawRules){.terms = TERMS_OF_SHAPE});
    Terms far = square_grid(8192);
    assert_true(fabs(law_value(&law, &far) / count(8192) - 1) < 1e-6);
}

static void regular_counts_are_told_far_beyond_their_sizes(void **state) {
    (void)state;
    check_far_beyond(of_product);
    check_far_beyond(of_stencil);
}

static void the_conformal_limit_is_an_order_statistic(void **state) {
    (void)state;
    double scores[] = {9, 1, 8, 2, 7, 3, 6, 4, 5};
    // A tenth score is above the eighth of nine in 2 of the 10 places that it may take.
    assert_float_equal(conformal_limit(scores, 9, 0.2), 8, 0);
    assert_float_equal(conformal_limit(scores, 9, 0.01), 9, 0);
}

static double normal(Random *random) {
    return sqrt(-2 * log(1 - random_unit(random))) * cos(2 * M_PI * random_unit(random));
}

static Series *add_run(Runs *runs, bool is_of_cpu) {
    Arena *arena = &runs->arena;
    Run *run = LIST_PUSH(arena, runs->runs);
    *run = (Run){.name = "run", .conditions = {.is_of_cpu = is_of_cpu, .is_measured = true}};
    for (Condition i = 0; i < CONDITION_COUNT; i++)
        run->conditions.of[i] = "";
    *LIST_PUSH(arena, run->counters) = counter_named("time_ns", is_of_cpu);
    Series *series = LIST_PUSH(arena, run->series);
    *series = (Series){.name = "kernel", .brief = "kernel", .samples = 1};
    return series;
}

// One launch, whose time is the same in every run, give or take 8%.
static void add_noisy_run(Runs *runs, double slowdown, Random *random) {
    Arena *arena = &runs->arena;
    Series *series = add_run(runs, false);
    Row *row = LIST_PUSH(arena, series->rows);
    *row = (Row){.shape = {.size = 1000, .threads = 1}, .values = ARENA_NEW(arena, double, 1)};
    row->values[0] = 1e4 * slowdown * exp(0.08 * normal(random));
}

// Over many models, each from 12 runs.
static double share_of_alarms(double rate, double slowdown) {
    enum { MODELS = 200, TAUGHT = 12, JUDGED = 25 };
    Random random = {3};
    double alarms = 0;
    for (int model = 0; model < MODELS; model++) {
        Runs good = {0}, judged = {0};
        for (int i = 0; i < TAUGHT + JUDGED; i++)
            add_noisy_run(i < TAUGHT ? &good : &judged, i < TAUGHT ? 1 : slowdown, &random);
        Norms norms;
        Diagnosis diagnosis = {.threshold = 0.01};
        Error error;
        assert_true(norms_learn(&norms, &good, &(Teaching){.false_alarm_rate = rate}, &error));
        assert_true(diagnosis_extend(&diagnosis, &norms, &judged, &error));
        for (int i = 0; i < JUDGED; i++)
            alarms += diagnosis.runs.items[i].outcome == OUTCOME_REGRESSION;
        diagnosis_release(&diagnosis);
        norms_release(&norms);
        runs_release(&good);
        runs_release(&judged);
    }
    return alarms / (MODELS * JUDGED);
}

static void false_alarms_keep_to_the_stated_rate(void **state) {
    (void)state;
    double often = share_of_alarms(0.1, 1);
    assert_true(often > 0.03 && often <= 0.1);
    // Two standard errors of 5,000 runs are 0.003.
    assert_true(share_of_alarms(0.01, 1) < 0.013);
    assert_true(share_of_alarms(0.01, 1.6) > 0.95);
}

// 40 passes of 100 us. A neighbour slows the first `crowded` of them, and the reference loop too.
static void add_recorded_run(Runs *runs, double slowdown, double clock, int crowded) {
    Arena *arena = &runs->arena;
    Series *series = add_run(runs, true);
    *LIST_PUSH(arena, runs->runs.items[runs->runs.count - 1].counters) =
        counter_named("cpu_time_ns", true);
    for (int i = 0; i < 40; i++) {
        double *values = ARENA_NEW(arena, double, 2);
        values[0] = values[1] =
            (1e5 + 20 * i + runs->runs.count) * slowdown * clock * (i < crowded ? 1.6 : 1);
        *LIST_PUSH(arena, series->rows) =
            (Row){.shape = {.size = 1, .threads = 1},
                  .reference_ns = 900 * clock * (i < crowded ? 1.3 : 1),
                  .values = values};
    }
}

static void a_shared_core_neither_hides_nor_fakes_a_regression(void **state) {
    (void)state;
    Runs good = {0}, judged = {0};
    for (int i = 0; i < 12; i++)
        add_recorded_run(&good, 1, 1, 20 * (i % 3));
    add_recorded_run(&judged, 1, 1.06, 0);
    add_recorded_run(&judged, 1, 1, 40);
    add_recorded_run(&judged, 1.07, 0.97, 20);
    add_recorded_run(&judged, 2, 1, 40);
    Norms norms;
    Diagnosis diagnosis = {.threshold = 0.01};
    Error error;
    assert_true(norms_learn(&norms, &good, &(Teaching){.false_alarm_rate = 0.01}, &error));
    assert_true(diagnosis_extend(&diagnosis, &norms, &judged, &error));
    for (int i = 0; i < 4; i++) {
        assert_int_equal(diagnosis.runs.items[i].outcome,
                         i < 2 ? OUTCOME_FINE : OUTCOME_REGRESSION);
        assert_int_equal(diagnosis.runs.items[i].was_crowded, i == 1);
    }
    assert_float_equal(assessment_time_change(diagnosis.runs.items[2].assessments.items), 0.07,
                       0.005);
    diagnosis_release(&diagnosis);
    norms_release(&norms);
    runs_release(&good);
    runs_release(&judged);
}

static void an_evaluation_counts_ties_as_half_right(void **state) {
    (void)state;
    // Three good runs, and then three bad ones and one without a verdict.
    const double scores[] = {0.2, 0.8, 3, 0.8, 2, 5, 0};
    JudgedRun runs[COUNT_OF(scores)] = {0};
    for (size_t i = 0; i < COUNT_OF(scores); i++)
        runs[i] = (JudgedRun){.score = scores[i],
                              .outcome = scores[i] > 1 ? OUTCOME_REGRESSION : OUTCOME_FINE};
    runs[6].outcome = OUTCOME_NONE;
    Diagnosis diagnosis = {.runs = {runs, COUNT_OF(runs), COUNT_OF(runs)}};
    Evaluation it;
    Error error;
    assert_true(evaluation_make(&it, &diagnosis, 3, &error));
    assert_int_equal(it.true_positives, 2);
    assert_int_equal(it.false_negatives, 1);
    assert_int_equal(it.false_positives, 1);
    assert_int_equal(it.true_negatives, 2);
    assert_int_equal(it.without_verdict, 1);
    assert_float_equal(it.f1, 2.0 / 3, 1e-6);
    // Of the nine pairs, 0.8 wins one and ties one, 2 wins two, and 5 wins three.
    assert_float_equal(it.area, 6.5 / 9, 1e-6);
    assert_int_equal(it.curve.count, 5);
    diagnosis_release(&diagnosis);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regular_counts_are_told_far_beyond_their_sizes),
        cmocka_unit_test(the_conformal_limit_is_an_order_statistic),
        cmocka_unit_test(false_alarms_keep_to_the_stated_rate),
        cmocka_unit_test(a_shared_core_neither_hides_nor_fakes_a_regression),
        cmocka_unit_test(an_evaluation_counts_ties_as_half_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
