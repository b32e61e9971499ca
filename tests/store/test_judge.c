#include <math.h>

#include "history/judge.h"
#include "learn/random.h"
#include "sets.h"

#define MEASURED(...) TIME(.origin = ORIGIN_MEASURED, __VA_ARGS__)
#define PROJECTED(middle, doubt)                                                                   \
    TIME(.origin = ORIGIN_PROJECTED, .value = (middle), .has_interval = true,                      \
         .low = (middle) - (doubt), .high = (middle) + (doubt))

enum { LONGEST = 40 };

static double applied_threshold;

static Judged judged_after(const double *past, uint32_t count, CaseValue old, CaseValue new) {
    CaseSet history[LONGEST] = {0}, before = {0}, after = {0};
    for (uint32_t i = 0; i < count; i++)
        add(&history[i], "b", MEASURED(.value = past[i]));
    add(&before, "b", old);
    add(&after, "b", new);
    CaseComparison comparison;
    JudgeOptions options = {0.01, .history = history, .history_count = count};
    MUST(case_comparison_make(&comparison, &before, &after, &options, &error));
    Judged result = comparison.cases.items->judged;
    applied_threshold = comparison.cases.items->values->threshold;
    assert_int_equal(comparison.verdict, result == JUDGED_REGRESSED      ? VERDICT_REGRESSION
                                         : result <= JUDGED_INCOMPARABLE ? VERDICT_NONE
                                                                         : VERDICT_FINE);
    case_comparison_release(&comparison);
    for (uint32_t i = 0; i < count; i++)
        case_set_release(&history[i]);
    case_set_release(&before);
    case_set_release(&after);
    return result;
}

static Judged judged(CaseValue old, CaseValue new) {
    return judged_after(NULL, 0, old, new);
}

static void simulated_values_gate_at_the_threshold(void **state) {
    (void)state;
    assert_int_equal(judged(TIME(.value = 1000), TIME(.value = 1010)), JUDGED_SAME);
    assert_int_equal(judged(TIME(.value = 1000), TIME(.value = 1011)), JUDGED_REGRESSED);
    assert_int_equal(judged(TIME(.value = 1000), TIME(.value = 989)), JUDGED_IMPROVED);
    assert_int_equal(judged(TIME(.value = 0), TIME(.value = 1)), JUDGED_REGRESSED);
    assert_int_equal(judged(TIME(.value = 0), TIME(.value = 0)), JUDGED_SAME);
    assert_int_equal(judged(TIME(.value = 1000), (CaseValue){VALUE_TIME, "us", .value = 1}),
                     JUDGED_SAME);
    assert_int_equal(judged((CaseValue){"rate", "GB/s", BETTER_HIGHER, .value = 1},
                            (CaseValue){"rate", "MB/s", BETTER_HIGHER, .value = 900}),
                     JUDGED_REGRESSED);
    assert_int_equal(judged(TIME(.value = 1), MEASURED(.value = 1)), JUDGED_INCOMPARABLE);
    assert_int_equal(judged(TIME(.value = 1), (CaseValue){VALUE_TIME, "J", .value = 1}),
                     JUDGED_INCOMPARABLE);
}

static void projections_gate_on_their_interval(void **state) {
    (void)state;
    assert_int_equal(judged(PROJECTED(1000, 20), PROJECTED(1000, 20)), JUDGED_SAME);
    assert_int_equal(judged(PROJECTED(1000, 2), PROJECTED(1004, 2)), JUDGED_SAME);
    assert_int_equal(judged(PROJECTED(1000, 20), PROJECTED(1040, 20)), JUDGED_UNSURE);
    assert_int_equal(judged(PROJECTED(1000, 20), PROJECTED(1060, 20)), JUDGED_REGRESSED);
    assert_int_equal(judged(TIME(.value = 1000), PROJECTED(1040, 20)), JUDGED_REGRESSED);
}

static void one_measurement_says_little(void **state) {
    (void)state;
    assert_int_equal(judged(MEASURED(.value = 100), MEASURED(.value = 100.5)), JUDGED_SAME);
    assert_int_equal(judged(MEASURED(.value = 100), MEASURED(.value = 105)), JUDGED_UNSURE);
    assert_int_equal(judged(MEASURED(.value = 100), MEASURED(.value = 111)), JUDGED_REGRESSED);
}

// Deviations of 3 and 4 make a threshold of 5, and intervals of 0.6 and 0.8 a doubt of 1.
static void repetitions_set_the_threshold(void **state) {
    (void)state;
    CaseValue old =
        MEASURED(.value = 100, .spread = 3, .has_interval = true, .low = 99.4, .high = 100.6);
    static const struct {
        double value;
        Judged expected;
    } trials[] = {{104.9, JUDGED_SAME},
                  {105.5, JUDGED_UNSURE},
                  {106.1, JUDGED_REGRESSED},
                  {94.5, JUDGED_SAME},
                  {93.9, JUDGED_IMPROVED}};
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        double value = trials[i].value;
        assert_int_equal(judged(old, MEASURED(.value = value, .spread = 4, .has_interval = true,
                                              .low = value - 0.8, .high = value + 0.8)),
                         trials[i].expected);
        assert_true(fabs(applied_threshold - 0.05) < 1e-12);
    }
    assert_int_equal(
        judged(MEASURED(.value = 100, .spread = 40), MEASURED(.value = 130, .spread = 40)),
        JUDGED_UNSURE);
}

static void a_history_sets_the_threshold(void **state) {
    (void)state;
    double quiet[21], noisy[21];
    for (int i = 0; i < 21; i++) {
        quiet[i] = 100;
        noisy[i] = i % 2 ? 95 : 100;
    }
    CaseValue old = MEASURED(.value = 100), new = MEASURED(.value = 104);
    assert_int_equal(judged_after(quiet, 21, old, new), JUDGED_REGRESSED);
    assert_int_equal(judged_after(noisy, 21, old, new), JUDGED_SAME);
    assert_true(fabs(applied_threshold - 0.05 * (1 + 4.0 / 20)) < 1e-12);
    assert_int_equal(judged_after(noisy, 21, old, MEASURED(.value = 112)), JUDGED_REGRESSED);
    quiet[5] = 106; // a spike
    assert_int_equal(judged_after(quiet, 21, old, new), JUDGED_UNSURE);
    for (int i = 0; i < 20; i++) // the baseline is the odd one
        quiet[i] = 104;
    assert_int_equal(judged_after(quiet, 21, old, new), JUDGED_UNSURE);
}

static double noisy_value(Random *random, double level) {
    double sum = 0;
    for (int i = 0; i < 12; i++)
        sum += random_unit(random);
    return level * (1 + 0.02 * (sum - 6));
}

static void noise_raises_no_alarm_and_hides_no_large_step(void **state) {
    (void)state;
    Random random = {7};
    for (int trial = 0; trial < 200; trial++) {
        double past[LONGEST];
        for (int i = 0; i < LONGEST; i++)
            past[i] = noisy_value(&random, 100);
        CaseValue old = MEASURED(.value = past[LONGEST - 1]);
        assert_int_not_equal(
            judged_after(past, LONGEST, old, MEASURED(.value = noisy_value(&random, 100))),
            JUDGED_REGRESSED);
        assert_int_equal(
            judged_after(past, LONGEST, old, MEASURED(.value = noisy_value(&random, 150))),
            JUDGED_REGRESSED);
    }
}

static Verdict verdict_of(const CaseSet *before, const CaseSet *after, bool across,
                          const char *words) {
    CaseComparison comparison;
    MUST(case_comparison_make(&comparison, before, after,
                              &(JudgeOptions){0.01, .across_settings = across}, &error));
    if (words)
        assert_contains(comparison.obstacles.count ? comparison.obstacles.items[0]
                                                   : comparison.warnings.items[0],
                        words);
    Verdict verdict = comparison.verdict;
    case_comparison_release(&comparison);
    return verdict;
}

static void settings_are_never_crossed_in_silence(void **state) {
    (void)state;
    static const char *const keys[] = {FACT_MACHINE, FACT_ENVIRONMENT, FACT_GPU,
                                       FACT_GPU_DESCRIPTION, FACT_MODEL_VERSION};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        CaseSet before = {0}, after = {0};
        add(&before, "b", TIME(.value = 1));
        add(&after, "b", TIME(.value = 2));
        MUST(case_set_text(&before, keys[i], "x = 1\nsms = 80\n", &error));
        assert_int_equal(verdict_of(&before, &after, false, "then unknown"), VERDICT_NONE);
        MUST(case_set_text(&after, keys[i], "x = 1\nsms = 84\n", &error));
        assert_int_equal(verdict_of(&before, &after, false, "sms = 80, then sms = 84"),
                         VERDICT_NONE);
        assert_int_equal(verdict_of(&before, &after, true, "differ"), VERDICT_REGRESSION);
        case_set_release(&before);
        case_set_release(&after);
    }
}

static void a_new_failure_is_not_fine(void **state) {
    (void)state;
    CaseSet good = {0}, bad = {0}, other = {0};
    add(&good, "b", TIME(.value = 1));
    add(&other, "c", TIME(.value = 1));
    MUST(case_set_add(&bad, &(Case){"b", .status = CASE_TIMED_OUT}, &error));
    assert_int_equal(verdict_of(&good, &bad, false, NULL), VERDICT_REGRESSION);
    assert_int_equal(verdict_of(&other, &bad, false, "missing"), VERDICT_REGRESSION);
    assert_int_equal(verdict_of(&bad, &good, false, NULL), VERDICT_FINE);
    assert_int_equal(verdict_of(&bad, &bad, false, "no case"), VERDICT_NONE);
    assert_int_equal(verdict_of(&good, &other, false, "no case"), VERDICT_NONE);
    CaseComparison comparison;
    MUST(
        case_comparison_make(&comparison, &good, &bad, &(JudgeOptions){.threshold = 0.01}, &error));
    comparison.cases.items->is_accepted = true;
    case_comparison_conclude(&comparison);
    assert_int_equal(comparison.verdict, VERDICT_FINE);
    case_comparison_release(&comparison);
    case_set_release(&good);
    case_set_release(&bad);
    case_set_release(&other);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(simulated_values_gate_at_the_threshold),
        cmocka_unit_test(projections_gate_on_their_interval),
        cmocka_unit_test(one_measurement_says_little),
        cmocka_unit_test(repetitions_set_the_threshold),
        cmocka_unit_test(a_history_sets_the_threshold),
        cmocka_unit_test(noise_raises_no_alarm_and_hides_no_large_step),
        cmocka_unit_test(settings_are_never_crossed_in_silence),
        cmocka_unit_test(a_new_failure_is_not_fine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
