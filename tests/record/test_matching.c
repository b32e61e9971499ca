#include "base/bits.h"
#include "record/guest/matching.h"
#include "support/unit.h"

static void patterns_choose_functions(void **state) {
    (void)state;
    static const struct {
        const char *symbol, *yes[8], *no[5];
    } cases[] = {
        {"parse.isra.0", {"parse", "par*", "*"}, {"pars", "isra", "arse"}},
        {"_ZN2ns4GridIfE4stepILi2EEEvi", // void ns::Grid<float>::step<2>(int)
         {"step", "Grid::step", "ns::Grid::step", "Grid<float>::step<2>", "Grid::*", "step<2>(int)",
          "_ZN2ns4GridIfE4stepILi2EEEvi"},
         {"Grid", "ns::step", "Grid<int>::step<2>", "step<2>(long)"}},
        {"_Z3useN2ns4CellE", {"use", "use(ns::Cell)"}, {"Cell", "Cell)", "ns::*"}},
        {"_ZN12_GLOBAL__N_14sortEv", {"sort", "sort()"}, {"namespace"}},
        {"_ZN3Vec4nameB5cxx11Ev", {"name", "Vec::name"}, {"cxx11"}},
        {"_ZN3VecmlEf", {"operator*", "Vec::operator*"}, {"operator"}},
        {"_ZN3VecplEf", {"operator+"}, {"operator*"}},
        {"_ZN3VeclsIiEEvT_", {"Vec::operator<<"}, {"Vec::operator<"}},
        {"_ZN3VecclEv", {"Vec::operator()"}, {"Vec::operator[]"}},
        {"_ZN3VecD2Ev", {"Vec::~Vec"}, {"Vec"}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        FunctionName name;
        function_name_of(&name, cases[i].symbol);
        for (const char *const *pattern = cases[i].yes; *pattern; pattern++)
            if (!function_matches(&name, *pattern))
                fail_msg("%s does not match %s", *pattern, name.full);
        for (const char *const *pattern = cases[i].no; *pattern; pattern++)
            if (function_matches(&name, *pattern))
                fail_msg("%s matches %s", *pattern, name.full);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(patterns_choose_functions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
