// Mangrove's instruction classes, and its folds.
#include "metrics/flux.h"
#include "predict/folds.h"
#include "support/unit.h"

static void opcodes_fall_into_mangroves_classes(void **state) {
    (void)state;
    static const struct {
        const char *opcode, *class;
        unsigned bits;
        bool is_counted;
    } cases[] = {
        {"mad.lo.s32", "int", 32, true},
        {"mul.wide.u16", "int", 16, true},
        {"addc.cc.u64", "int", 64, true},
        {"fma.rn.f64", "float", 64, true},
        {"add.f16", "float", 16, false},
        {"fma.rn.f16x2", "misc", 0, true},
        {"rsqrt.approx.ftz.f32", "float.special", 32, true},
        {"setp.ge.s64", "comp_sel", 64, true},
        {"or.pred", "logic", 32, true},
        {"cvt.rn.f32.s64", "cvt", 64, true},
        {"cvta.to.global.u64", "cvt", 64, true},
        {"mov.b16", "mov", 16, true},
        {"ld.global.v4.f32", "ld.global", 128, true},
        {"ld.global.u16", "ld.global", 16, false},
        {"ld.v2.u32", "ld.global", 64, true},
        {"ld.global.nc.f32", "misc", 0, true},
        {"ld.volatile.shared.u32", "ld.shared", 32, true},
        {"st.shared.v4.f32", "st.shared", 128, false},
        {"ld.param.u8", "ld.param", 8, true},
        {"atom.global.add.f32", "atom.global", 32, true},
        {"red.global.add.f32", "misc", 0, true},
        {"bra.uni", "control", 0, true},
        {"ret", "control", 0, true},
        {"bar.sync", "bar.sync", 0, true},
        {"", "misc", 0, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        FluxKind kind = flux_classify(cases[i].opcode);
        assert_string_equal(flux_classes[kind.class].name, cases[i].class);
        assert_int_equal(kind.bits, cases[i].bits);
        assert_int_equal(flux_is_counted(kind), cases[i].is_counted);
    }
}

static void fifty_classes_have_a_column(void **state) {
    (void)state;
    unsigned columns = 0;
    for (FluxClass class = 0; class < FLUX_CLASS_COUNT; class ++)
        columns += MAX(count_bits(flux_classes[class].counted_widths), 1);
    assert_int_equal(columns, 50);
}

enum { COUNT = 20, GROUPS = 7 };

// Six targets in each of Mangrove's three sizes, and two larger.
static void check_folds(Study *study, void *context) {
    (void)context;
    double targets[COUNT];
    uint32_t all[COUNT], groups[COUNT], in_fold[3][3] = {0};
    for (uint32_t i = 0; i < COUNT; i++) {
        targets[i] = (const double[]){10, 1e3, 1e5, 1e8}[i / 6] + i;
        all[i] = i;
        groups[i] = i % GROUPS;
    }
    Samples samples = {
        .targets = targets, .all = {all, COUNT}, .groups = groups, .group_count = GROUPS};
    Folds folds = folds_of_mangrove(study, &samples, 3, 2);
    assert_int_equal(folds.fold_of[18], NEVER_TESTED);
    assert_int_equal(folds.fold_of[19], NEVER_TESTED);
    for (uint32_t i = 0; i < 18; i++)
        in_fold[i / 6][folds.fold_of[i]]++;
    for (uint32_t i = 0; i < 9; i++)
        assert_int_equal(in_fold[i / 3][i % 3], 2);
    assert_int_equal(folds_select(&study->arena, &folds, 0, false).count, 14);

    folds = folds_by_group(study, &samples, samples.all, 3);
    for (uint32_t i = GROUPS; i < COUNT; i++)
        assert_int_equal(folds.fold_of[i], folds.fold_of[i - GROUPS]);
    assert_int_equal(folds_by_group(study, &samples, samples.all, 10).count, GROUPS);
}

static void folds_pin_stratify_and_keep_groups_whole(void **state) {
    (void)state;
    Study study = {0};
    Error error;
    assert_true(study_try(&study, check_folds, NULL, &error));
    study_release(&study);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opcodes_fall_into_mangroves_classes),
        cmocka_unit_test(fifty_classes_have_a_column),
        cmocka_unit_test(folds_pin_stratify_and_keep_groups_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
