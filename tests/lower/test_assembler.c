// Asking ptxas, where there is one on the path.
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/bits.h"
#include "device/assembler.h"
#include "support/unit.h"

// Its only stack is an array of 64 bytes.
static const char text[] = ".version 8.0\n.target sm_75\n.address_size 64\n"
                           ".entry k(.param .u64 p) .maxnreg 24 { .local .align 8 .b8 a[64];\n"
                           ".reg .b32 %r; .reg .b64 %p, %a; ld.param.u64 %p, [p]; mov.u64 %a, a;\n"
                           "st.local.u64 [a], %p; ld.global.u64 %p, [%p]; add.u64 %a, %a, %p;\n"
                           "ld.local.u32 %r, [%a]; st.global.u32 [%p], %r; ret; }";
static const PtxSource source = {"test", text, sizeof text - 1};

static void answers_are_kept_and_a_damaged_one_is_made_again(void **state) {
    (void)state;
    char cache[] = "cache-XXXXXX", path[64];
    assert_non_null(mkdtemp(cache));
    setenv("XDG_CACHE_HOME", cache, true);
    unsetenv("WARPGAUGE_PTXAS");
    CubinResources found = {0};
    bool has_ptxas = system("command -v ptxas >/dev/null") == 0; // NOLINT(cert-env33-c)
    assert_int_equal(assemble_kernel(&source, "k", 86, &found), has_ptxas);
    if (has_ptxas) {
        assert_int_equal(found.architecture, 86);
        assert_int_equal(found.stack_bytes, 64);
        assert_in_range(found.registers, 4, 24);
        assert_false(assemble_kernel(&source, "missing", 86, &found));

        glob_t kept;
        snprintf(path, sizeof path, "%s/warpgauge/ptxas/*", cache);
        assert_int_equal(glob(path, 0, NULL, &kept), 0);
        assert_int_equal(kept.gl_pathc, 1);
        assert_int_equal(truncate(kept.gl_pathv[0], 100), 0);
        assert_true(assemble_kernel(&source, "k", 86, &found));
        assert_int_equal(unlink(kept.gl_pathv[0]), 0);
        globfree(&kept);
    }
    const char *folders[] = {"/warpgauge/ptxas", "/warpgauge", ""};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        snprintf(path, sizeof path, "%s%s", cache, folders[i]);
        (void)rmdir(path);
    }
}

static void it_can_be_turned_off(void **state) {
    (void)state;
    CubinResources found;
    setenv("WARPGAUGE_PTXAS", "none", true);
    assert_false(assemble_kernel(&source, "k", 86, &found));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(answers_are_kept_and_a_damaged_one_is_made_again),
        cmocka_unit_test(it_can_be_turned_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
