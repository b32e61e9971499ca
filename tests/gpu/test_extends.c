// Descriptions that extend others, as files in a folder of the test's own.
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpu/description.h"
#include "support/unit.h"

static Error error;
static char folder[] = "/tmp/warpgauge-extends-XXXXXX";

static void save(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int enter_folder(void **state) {
    (void)state;
    return !mkdtemp(folder) || chdir(folder) || mkdir("lab", 0700);
}

static int remove_folder(void **state) {
    (void)state;
    static const char *const paths[] = {"lab/mine.ini", "lab/base.ini", "lab", "a100.ini"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        remove(paths[i]);
    return rmdir(folder);
}

static void the_nearest_file_wins_and_paths_start_beside_it(void **state) {
    (void)state;
    save("lab/base.ini", "extends = V100\nsms = 40\nl2_kib = 3000\n");
    save("lab/mine.ini", "sms = 20\r\n[card]\r\nExtends = \"base.ini\" # ours\r\n");
    Gpu gpu;
    assert_true(gpu_load(&gpu, "lab/mine.ini", &error));
    assert_true(gpu.sms == 20 && gpu.l2_kib == 3000 && gpu.clock_mhz == 1380);
    assert_string_equal(gpu.name, "mine");
    assert_string_equal(gpu.product, "Tesla V100-PCIE-32GB");
}

static void a_variant_never_takes_a_built_in_name_unasked(void **state) {
    (void)state;
    save("a100.ini", "extends = a100\nsms = 1\n");
    Gpu gpu;
    assert_true(gpu_load(&gpu, "a100.ini", &error));
    assert_string_equal(gpu.name, "custom");
}

static void bad_bases_are_named(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"extends = mine.ini", "", "lab/mine.ini:1: extends: lab/mine.ini would extend itself"},
        {"extends = base.ini", "\nextends = ../lab/mine.ini",
         "lab/base.ini:2: extends: lab/../lab/mine.ini would extend itself"},
        {"extends = a10O", "", "did you mean 'a100'?"},
        {"extends = gone.ini", "", "lab/mine.ini:1: extends: cannot read lab/gone.ini"},
        {"extends = .", "", "cannot read lab/."},
        {"extends =", "", "lab/mine.ini:1: extends needs the name of a GPU"},
        {"extends = a100\nextends = v100", "", "extends was already set on line 1"},
        {"extends = base.ini", "smss = 3", "lab/base.ini:1: unknown key 'smss'"},
        {"extends = volta", "", "no value for product, sms, clock_mhz"},
        {"extends = a100\nl1_latency = 900", "", "must be less than l2_latency"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        save("lab/mine.ini", cases[i][0]);
        save("lab/base.ini", cases[i][1]);
        Gpu gpu;
        assert_false(gpu_load(&gpu, "lab/mine.ini", &error));
        assert_contains(error.message, cases[i][2]);
    }
}

static void stored_text_opens_no_file_and_a_base_is_no_card(void **state) {
    (void)state;
    save("lab/base.ini", "extends = v100");
    Gpu gpu;
    assert_false(gpu_parse(&gpu, "extends = lab/base.ini", "the saved description", &error));
    assert_contains(error.message, "'lab/base.ini' is no built-in GPU");
    assert_false(gpu_load(&gpu, "volta", &error));
    assert_contains(error.message, "unknown GPU 'volta'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_nearest_file_wins_and_paths_start_beside_it),
        cmocka_unit_test(a_variant_never_takes_a_built_in_name_unasked),
        cmocka_unit_test(bad_bases_are_named),
        cmocka_unit_test(stored_text_opens_no_file_and_a_base_is_no_card),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
