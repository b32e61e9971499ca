#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "sets.h"

static const char *add_with(CaseSet *set, Parameter first, Parameter second) {
    Parameter parameters[] = {first, second};
    Case added = {"b", .parameters = parameters, .parameter_count = second.name ? 2 : 1};
    MUST(case_set_add(set, &added, &error));
    return set->cases.items[set->cases.count - 1].key;
}

static bool match(const char *one, const char *other) {
    CaseSet old = {0}, new = {0};
    add_with(&old, (Parameter){"n", one}, (Parameter){"t", "x"});
    bool found =
        case_set_find(&old, add_with(&new, (Parameter){"t", "x"}, (Parameter){"n", other}));
    case_set_release(&old);
    case_set_release(&new);
    return found;
}

static void parameters_match_whatever_their_order_and_spelling(void **state) {
    (void)state;
    static const char *const same[][2] = {{"'f32'", "f32"},
                                          {"u'a'", "\"a\""},
                                          {"1e3", "1000"},
                                          {"1000.0", "'1000'"},
                                          {"0.50", ".5"},
                                          {"True", "true"},
                                          {"None", "null"},
                                          {"(1, 2)", "[1,2]"},
                                          {"(5,)", "[5]"},
                                          {" 7 ", "7"},
                                          {"<f at 0x7f>", "<f at 0x11>"}};
    static const char *const different[][2] = {
        {"1", "2"},  {"f32", "F32"}, {"(1, 2)", "(12)"},
        {"", "''x"}, {"-1", "1"},    {"9007199254740993", "9007199254740992"}};
    for (size_t i = 0; i < COUNT_OF(same); i++)
        assert_true(match(same[i][0], same[i][1]));
    for (size_t i = 0; i < COUNT_OF(different); i++)
        assert_false(match(different[i][0], different[i][1]));
}

static void cases_that_differ_only_in_spelling_stay_apart(void **state) {
    (void)state;
    static const char *const spellings[] = {"1", "1.0", "'1'"};
    CaseSet old = {0}, new = {0};
    for (int i = 0; i < 3; i++) {
        add_with(&old, (Parameter){"n", spellings[i]}, (Parameter){0});
        add_with(&new, (Parameter){"n", spellings[2 - i]}, (Parameter){0});
    }
    for (int i = 0; i < 3; i++)
        assert_ptr_equal(case_set_find(&old, new.cases.items[i].key), &old.cases.items[2 - i]);
    assert_null(case_set_find(&old, add_with(&new, (Parameter){"n", "1"}, (Parameter){0})));
    case_set_release(&old);
    case_set_release(&new);
}

static void values_come_to_base_units(void **state) {
    (void)state;
    CaseSet set = {0};
    add(&set, "a",
        (CaseValue){"t", "ms", .value = 2, .has_interval = true, .low = 1, .high = 4, .spread = 0.5,
                    .samples = (double[]){1, NAN, 3}, .sample_count = 3});
    add(&set, "b", (CaseValue){"m", "MiB", .value = 3, .has_interval = true, .high = INFINITY});
    add(&set, "c", (CaseValue){"x", "widgets", .value = NAN});
    const CaseValue *time = set.cases.items[0].values, *memory = set.cases.items[1].values;
    assert_string_equal(time->unit, "ns");
    assert_true(time->value == 2e6 && time->low == 1e6 && time->high == 4e6 && time->spread == 5e5);
    assert_true(time->sample_count == 2 && time->samples[1] == 3e6);
    assert_true(memory->value == 3145728 && !memory->has_interval);
    assert_int_equal(set.cases.items[2].value_count, 0);
    case_set_release(&set);
}

static void a_merge_replaces_and_a_profile_keeps_all(void **state) {
    (void)state;
    CaseSet set = {0}, later = {0}, read = {0};
    add(&set, "kept", TIME(.value = 1));
    add(&set, "rerun", TIME(.value = 2));
    add(&later, "rerun",
        TIME(.value = 3, .origin = ORIGIN_PROJECTED, .has_interval = true, .low = 2, .high = 5));
    Case failed = {"it's \"new\"",           "v2",
                   &(Parameter){"n", "1"},   .parameter_count = 1,
                   .status = CASE_TIMED_OUT, .reason = "60 s"};
    MUST(case_set_add(&later, &failed, &error) &&
         case_set_number(&later, FACT_COMMIT_DATE, 1700000000, &error) &&
         case_set_merge(&set, &later, &error));
    case_set_release(&later);
    char path[] = "/tmp/cases.XXXXXX";
    close(mkstemp(path));
    MUST(case_set_save(&set, path, &error) && case_set_load(&read, path, &error));
    unlink(path);
    const Case *cases = read.cases.items;
    assert_int_equal(read.cases.count, 3);
    assert_int_equal(case_set_date(&read, FACT_COMMIT_DATE), 1700000000);
    assert_true(cases[0].values->value == 1 && cases[1].values->value == 3);
    assert_true(cases[1].values->high == 5 && cases[1].values->origin == ORIGIN_PROJECTED);
    assert_ptr_equal(case_set_find(&read, set.cases.items[2].key), &cases[2]);
    assert_int_equal(cases[2].status, CASE_TIMED_OUT);
    assert_string_equal(cases[2].reason, "60 s");
    assert_string_equal(cases[2].version, "v2");
    case_set_release(&set);
    case_set_release(&read);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parameters_match_whatever_their_order_and_spelling),
        cmocka_unit_test(cases_that_differ_only_in_spelling_stay_apart),
        cmocka_unit_test(values_come_to_base_units),
        cmocka_unit_test(a_merge_replaces_and_a_profile_keeps_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
