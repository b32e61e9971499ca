// What timing is given, from whole launches and from records made by hand.
#include <stdlib.h>

#include "device/stitch.h"
#include "gpu/description.h"
#include "support/rig.h"
#include "support/unit.h"

static MetricValues run(const char *ptx, uint32_t word) {
    Rig *rig = rig_open((RigOptions){.timed = true});
    uint32_t *data = rig_allocate(rig, 1 << 16);
    data[0] = word;
    MetricValues metrics =
        rig_run(rig, ptx, (RigLaunch){.block = {.x = 32}, .pointers = {data}})->metrics;
    rig_close(rig);
    return metrics;
}

static double issued(const char *ptx, uint32_t word) {
    return run(ptx, word).value[METRIC_ISSUED_INSTRUCTIONS];
}

static void predicated_instructions_issue_even_for_no_lane(void **state) {
    (void)state;
    const char *ptx = RIG_KERNEL("ld.global.u32 %r0, [%a]; setp.eq.u32 %p0, %r0, 0; @%p0 bra JOIN;"
                                 "ld.global.u32 %r0, [%a+4096]; JOIN: st.global.u32 [%a], %r0;");
    assert_int_equal(issued(ptx, 0), issued(ptx, 1));
    assert_int_equal(run(ptx, 0).value[METRIC_L1_MISS_SECTORS], 1);
    assert_int_equal(run(ptx, 1).value[METRIC_L1_MISS_SECTORS], 2);
}

// A turn alone is a load, a sum, two for the pointer, the counter, a comparison and a branch.
static void an_unrolled_loop_keeps_every_access(void **state) {
    (void)state;
    const char *ptx = RIG_KERNEL(
        "ld.global.u32 %r0, [%a]; mov.u32 %r1, 0; mov.u64 %rd1, %a; mov.f32 %f0, 0.0;"
        "TURN: ld.global.f32 %f1, [%rd1+128]; add.f32 %f0, %f0, %f1; add.u64 %rd1, %rd1, 128;"
        "add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, %r0; @%p0 bra TURN; st.global.f32 [%a], %f0;");
    assert_int_equal(issued(ptx, 9) - issued(ptx, 8), 7);
    assert_int_equal(issued(ptx, 12) - issued(ptx, 8), 4 * 2 + 5);
    assert_int_equal(run(ptx, 11).value[METRIC_L1_MISS_SECTORS], 1 + 11);
}

// The subroutine that ptxas 13 emits takes 28 instructions to answer 0 / 0, with its call.
static void only_unusual_operands_take_the_slow_path(void **state) {
    (void)state;
    enum { ONE = 0x3f800000, DENORMAL = 1 };
    const char *ptx =
        RIG_KERNEL("ld.global.f32 %f0, [%a]; div.rn.f32 %f1, %f0, %f0; st.global.f32 [%a], %f1;");
    assert_int_equal(issued(ptx, 0) - issued(ptx, ONE), 28);
    assert_true(issued(ptx, DENORMAL) > issued(ptx, 0));
}

// Blocks 0 to 2 are one region, with a site in each of the first two.
static void stitching_is_the_same_however_records_are_divided(void **state) {
    (void)state;
    static const char text[] = ".version 8.0\n.target sm_80\n.address_size 64\n" RIG_KERNEL(
        "ld.shared.u32 %r0, [%t]; setp.eq.u32 %p0, %r0, 0; @%p0 bra JOIN;"
        "st.shared.u32 [%t], %t; JOIN: add.u32 %r1, %r0, 1;");
    Error error;
    Gpu gpu;
    assert_true(gpu_load(&gpu, "a100", &error));
    PtxModule *module = ptx_module_open(&(PtxSource){"test", text, sizeof text - 1}, 1, &error);
    PtxProgram *program = ptx_link(module, 0, NULL, &error);
    Lowered *code = lower_program(program, &gpu, 0, &error);
    const uint8_t records[] = {0, 0, 0, 0, 3, 0, 1, 0, 0, 0, 5, 0, 2, 0, 0, 0};
    const uint8_t expected[] = {0, 0, 0, 0, 3, 0, 5, 0};
    for (size_t cut = 0; cut <= 12; cut += 6) {
        TraceStream stream = {0};
        Text joined = {0};
        assert_true(stitch_records(code, &joined, &stream, records, cut));
        assert_int_equal(stream.written, 0);
        assert_true(stitch_records(code, &joined, &stream, records + cut, sizeof records - cut));
        assert_int_equal(stream.written, sizeof expected);
        assert_memory_equal(stream.bytes, expected, sizeof expected);
        text_release(&joined);
        free(stream.bytes);
    }
    lowered_destroy(code);
    ptx_program_release(program);
    ptx_module_close(module);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(predicated_instructions_issue_even_for_no_lane),
        cmocka_unit_test(an_unrolled_loop_keeps_every_access),
        cmocka_unit_test(only_unusual_operands_take_the_slow_path),
        cmocka_unit_test(stitching_is_the_same_however_records_are_divided),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
