// Names as GCC's demangler, Nsight Compute, nvprof and people's tables spell them.
#include <stdio.h>
#include <string.h>

#include "correlate/spelling.h"
#include "support/unit.h"

static bool agree(const char *a, const char *b) {
    Arena arena = {0};
    Spelling left = spelling_of(&arena, &(NamedKernel){a, demangle(&arena, a)});
    Spelling right = spelling_of(&arena, &(NamedKernel){b, demangle(&arena, b)});
    bool result = spellings_agree(&left, &right);
    assert_int_equal(result, spellings_agree(&right, &left));
    arena_release(&arena);
    return result;
}

static const char gcc_fill[] =
    "void at::native::fill<4u, true, (anonymous namespace)::launch(at::Iterator&, "
    "long)::{lambda()#1}"
    "::operator()() const::{lambda(float)#14}, at::Array<char*, -2> >(int, float const*)";
static const char ncu_fill[] =
    "void at::native::fill<(unsigned int)4, (bool)1, <unnamed>::launch(at::Iterator &, T1)::[lambda"
    "() (instance 1)]::operator ()() const::[lambda(float) (instance 14)], at::Array<char *, "
    "(int)-2>>(int, const T2 *)";

static void spellings_of_one_kernel_agree(void **state) {
    (void)state;
    assert_true(agree(gcc_fill, ncu_fill));
    assert_true(agree(gcc_fill, "fill"));
    assert_true(agree(gcc_fill, "native::fill"));
    assert_true(agree("_Z6vecAddIfEvPT_S1_S1_i", "void vecAdd<float>(T1 *, T1 *, T1 *, int)"));
    assert_true(agree("_Z6vecAddIfEvPT_S1_S1_i", "vecAdd"));
    assert_true(agree("_Z6vecAddIfEvPT_S1_S1_i", "_Z6vecAddIf..."));
    assert_true(agree("_Z5saxpyifPKfPf", "saxpy(int, float, const float *, float *)"));
    assert_true(agree("_ZN12_GLOBAL__N_14stepEv", "<unnamed>::step(void)"));
    assert_true(agree("_Z9transposePf", "transp..."));
}

static void other_kernels_do_not(void **state) {
    (void)state;
    assert_false(agree("_Z6vecAddIfEvPT_S1_S1_i", "void vecAdd<double>(T1 *, T1 *, T1 *, int)"));
    assert_false(agree("void tile<16>(float*)", "tile<(int)160>"));
    assert_false(agree("void tile<16>(float*)", "tile<(int)-16>"));
    assert_false(agree("scale(float*)", "scale(double *)"));
    assert_false(agree("fast::scale(float*)", "slow::scale(float *)"));
    assert_false(agree("fast::scale(float*)", "breakfast::scale"));
    assert_false(agree("scale(float*)", "scale2"));
    assert_false(agree("void run<f()::{lambda()#1}>()", "run<f()::[lambda() (instance 2)]>"));
    assert_false(agree("my kernel 1", "my kernel 2"));
    assert_false(agree(gcc_fill, "void at::native::fill<(unsigned int)2, (bo..."));
}

static void a_name_agrees_wherever_it_is_cut(void **state) {
    (void)state;
    char cut[sizeof ncu_fill + 3];
    for (int length = (int)strlen("void at::native::f"); ncu_fill[length]; length++) {
        snprintf(cut, sizeof cut, "%.*s...", length, ncu_fill);
        if (!agree(gcc_fill, cut))
            fail_msg("%s", cut);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(spellings_of_one_kernel_agree),
                                       cmocka_unit_test(other_kernels_do_not),
                                       cmocka_unit_test(a_name_agrees_wherever_it_is_cut)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
