// Rates and latencies inside one SM, against those of its description.
#include <stdio.h>
#include <string.h>

#include "timing/loop.h"

#define FULL_SM                                                                                    \
    { .grid.x = 1, .block.x = 1024 }
#define ONE_WARP                                                                                   \
    { .grid.x = 1, .block.x = 32 }
#define SIXTY_FOUR(text) EIGHT_TIMES(EIGHT_TIMES(text))

#define FMA "fma.rn.f32 %f0, %f0, %f1, %f1;"
#define DFMA "fma.rn.f64 %fd0, %fd0, %fd1, %fd1;"
#define EX2 "ex2.approx.ftz.f32 %f0, %f0;"

// 64 operations in four independent chains, as a benchmark of throughput has them.
#define CHAIN(opcode, reg, rest) opcode " " reg ", " reg rest ";"
#define CHAINS(opcode, family, rest)                                                               \
    TWICE(EIGHT_TIMES(CHAIN(opcode, family "0", rest) CHAIN(opcode, family "1", rest)              \
                          CHAIN(opcode, family "2", rest) CHAIN(opcode, family "3", rest)))

// Results for each SM and cycle, where a turn gives `results` in each of 1024 threads.
static double rate(RigOptions card, const char *body, unsigned results) {
    return 1024.0 * results /
           cycles_per_turn(card, (Loop){.body = body, .turns = 8, .launch = FULL_SM});
}

// The loop's own three operations are in each figure's margin.
static void a_loop_of_fmas_reaches_the_peak_rate(void **state) {
    (void)state;
    const char *fmas = TWICE(TWICE(CHAINS("fma.rn.f32", "%f", ", %f9, %f9")));
    assert_near(rate(ON("a100", NULL), fmas, 256), 64, 0.01);
    assert_near(rate(ON("v100", NULL), fmas, 256), 64, 0.01);
    assert_near(rate(ON("rtx3090", NULL), fmas, 256), 128, 0.02);
    assert_near(rate(ON("a100", "fp32_lanes=48"), fmas, 256), 48, 0.01);
    assert_near(rate(ON("a100", "fp32_lanes=1024", "schedulers_per_sm=2"), fmas, 256), 64, 0.02);
}

static void the_other_pipes_reach_theirs(void **state) {
    (void)state;
    const char *dfmas = CHAINS("fma.rn.f64", "%fd", ", %fd9, %fd9");
    assert_near(rate(ON("a100", NULL), dfmas, 64), 32, 0.01);
    assert_near(rate(ON("rtx3090", NULL), dfmas, 64), 2, 0.01);
    assert_near(rate(ON("a100", NULL), CHAINS("ex2.approx.ftz.f32", "%f", ""), 64), 16, 0.01);
    assert_near(rate(ON("v100", NULL), CHAINS("fma.rn.f16x2", "%r", ", %r9, %r9"), 64), 64, 0.01);
    assert_near(rate(ON("a100", NULL), CHAINS("shr.u32", "%r", ", %r9"), 64), 64, 0.04);
}

// Division by zero would take a slow path.
#define USUAL_OPERANDS "mov.f64 %fd0, 1.5; mov.f64 %fd1, 3.0;"

// What 32 more dependent operations add to a turn, over 32.
#define LATENCY(card, text)                                                                        \
    ((cycles_per_turn(card, (Loop){USUAL_OPERANDS, SIXTY_FOUR(text), 4, ONE_WARP}) -               \
      cycles_per_turn(card,                                                                        \
                      (Loop){USUAL_OPERANDS, TWICE(TWICE(EIGHT_TIMES(text))), 4, ONE_WARP})) /     \
     32)

static void a_dependent_chain_shows_each_latency(void **state) {
    (void)state;
    assert_exactly(LATENCY(ON("a100", NULL), FMA), 4);
    assert_exactly(LATENCY(ON("a100", "fp32_latency=7"), FMA), 7);
    assert_exactly(LATENCY(ON("a100", NULL), DFMA), 8);
    assert_exactly(LATENCY(ON("a100", NULL), EX2), 21);
    assert_exactly(LATENCY(ON("a100", NULL), "shfl.sync.up.b32 %r0, %r0, 1, 0, -1;"), 27);
}

// Measured on a V100 in RRZE-HPC/gpu-benches.
static void double_division_and_root_take_about_their_measured_time(void **state) {
    (void)state;
    assert_near(LATENCY(ON("v100", NULL), "div.rn.f64 %fd0, %fd1, %fd0;"), 112, 0.1);
    assert_near(LATENCY(ON("v100", NULL), "sqrt.rn.f64 %fd0, %fd0;"), 101, 0.1);
}

#define MMA(spelling, sums)                                                                        \
    "mma.sync.aligned." spelling " " sums ", {%r0, %r1, %r2, %r3}, {%r4, %r5}, " sums ";"
#define TWO_MMAS(spelling, family)                                                                 \
    MMA(spelling, "{" family "10, " family "11, " family "12, " family "13}")                      \
    MMA(spelling, "{" family "14, " family "15, " family "16, " family "17}")
#define HALF_MMA(sums) MMA("m16n8k16.row.col.f16.f16.f16.f16", sums)
#define EIGHT(family)                                                                              \
    "{" family "0, " family "1, " family "2, " family "3, " family "4, " family "5, " family       \
    "6, " family "7}"
#define WMMA(sums)                                                                                 \
    "wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32 " EIGHT(sums) ", " EIGHT("%r") ", " EIGHT(    \
        "%r") ", " EIGHT(sums) ";"

// A turn is two independent products, and a thread's share of each is m * n * k / 32.
static void tensor_cores_reach_their_peak(void **state) {
    (void)state;
    static const struct {
        const char *card, *body;
        unsigned fmas, peak;
    } cases[] = {
        {"a100", TWO_MMAS("m16n8k16.row.col.f32.f16.f16.f32", "%f"), 16 * 8 * 16, 1024},
        {"a100", TWO_MMAS("m16n8k8.row.col.f32.tf32.tf32.f32", "%f"), 16 * 8 * 8, 512},
        {"a100", TWO_MMAS("m16n8k32.row.col.s32.s8.s8.s32", "%r"), 16 * 8 * 32, 2048},
        {"rtx3090", TWO_MMAS("m16n8k16.row.col.f32.f16.f16.f32", "%f"), 16 * 8 * 16, 256},
        {"rtx3090", HALF_MMA("{%r10, %r11}") HALF_MMA("{%r12, %r13}"), 16 * 8 * 16, 512},
        {"v100", WMMA("%f1") WMMA("%f2"), 16 * 16 * 16, 512},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_near(rate(ON(cases[i].card, NULL), cases[i].body, 2 * cases[i].fmas / 32),
                    cases[i].peak, 0.02);
}

// Lane i reads word i * stride, so gcd(stride, 32) lanes meet in a bank.
static void a_shared_load_takes_a_cycle_for_each_pass(void **state) {
    (void)state;
    static const unsigned strides[][2] = {{0, 1}, {1, 1}, {2, 2}, {12, 4}, {32, 32}, {33, 1}};
    for (size_t i = 0; i < COUNT_OF(strides); i++) {
        char before[256];
        snprintf(before, sizeof before,
                 ".shared .align 4 .b8 s[8192]; mov.u32 %%r1, s; and.b32 %%r2, %%t, 31;"
                 "mad.lo.u32 %%r0, %%r2, %u, %%r1;",
                 4 * strides[i][0]);
        Loop crowd = {before, EIGHT_TIMES("ld.shared.u32 %r3, [%r0];"), 16, FULL_SM};
        assert_near(cycles_per_turn(ON("a100", NULL), crowd), 32 * 8 * strides[i][1], 0.01);
        Loop chain = {before, "ld.shared.u32 %r3, [%r0]; xor.b32 %r0, %r0, %r3;", 16, ONE_WARP};
        assert_exactly(cycles_per_turn(ON("a100", "shared_latency=50", "branch_latency=1"), chain),
                       50 + strides[i][1] - 1 + 4);
    }
}

// Warp 1 sleeps 1000 cycles in each turn, and warp 0 waits for it.
static void a_barrier_waits_for_the_last_warp(void **state) {
    (void)state;
    Rig *rig = rig_open(ON("a100", "clock_mhz=1000"));
    MetricValues turn = per_turn(rig, (Loop){"setp.ge.u32 %p0, %t, 32;",
                                             "@%p0 nanosleep.u32 1000; bar.sync 0;",
                                             8,
                                             {.block.x = 64}});
    assert_exactly(turn.value[METRIC_STALL_SLEEP], 1000);
    assert_near(turn.value[METRIC_STALL_BARRIER], 1000 + 2 * 19, 0.01);
    assert_near(turn.value[METRIC_CYCLES], 1000 + 20 + 10, 0.02);
    rig_close(rig);
}

static void a_barrier_counts_one_warp_in_at_a_time(void **state) {
    (void)state;
    Loop barriers = {.body = EIGHT_TIMES("bar.sync 0;"), .turns = 8, .launch = FULL_SM};
    double slow = cycles_per_turn(ON("a100", "barrier_arrival_cycles=5"), barriers);
    double fast = cycles_per_turn(ON("a100", "barrier_arrival_cycles=2"), barriers);
    assert_exactly((slow - fast) / 8, 31 * (5 - 2));
}

// 4096 dependent operations are 64 KiB of code, and take 256 cycles for each KiB. The next KiB is
// fetched meanwhile, so with an L2 latency of 1000 two KiB take at least that long.
static void a_loop_that_outgrows_the_instruction_cache_waits_for_l2(void **state) {
    (void)state;
    static char body[4096 * sizeof FMA];
    for (size_t i = 0; i < 4096; i++)
        memcpy(body + i * (sizeof FMA - 1), FMA, sizeof FMA);
    Loop loop = {.body = body, .turns = 2, .launch = ONE_WARP};
    const char *far = "l2_latency=1000", *farther = "dram_latency=2000";
    assert_near(cycles_per_turn(ON("a100", far, farther, "instruction_cache_kib=128"), loop),
                4096 * 4, 0.01);
    assert_near(cycles_per_turn(ON("a100", far, farther, "instruction_cache_kib=32"), loop),
                32 * (1000 + 256), 0.04);
}

// Blocks of 1024 threads fit two to an SM, and each sleeps 10,000 cycles.
static void blocks_run_in_waves(void **state) {
    (void)state;
    Rig *rig = rig_open(ON("a100", "sms=3", "clock_mhz=1000", "block_launch_cycles=500",
                           "warp_launch_cycles=10", "kernel_overhead_ns=2000"));
    static const unsigned waves[][2] = {{1, 1}, {6, 1}, {7, 2}, {18, 3}};
    for (size_t i = 0; i < COUNT_OF(waves); i++) {
        MetricValues metrics = run_timed(rig, RIG_KERNEL("nanosleep.u32 10000;"),
                                         (RigLaunch){.grid.x = waves[i][0], .block.x = 1024});
        assert_near(metrics.value[METRIC_TIME_NS], 2000 + (10500 + 31 * 10) * waves[i][1] - 500,
                    0.005);
        if (waves[i][0] <= 6)
            assert_near(metrics.value[METRIC_ACHIEVED_OCCUPANCY],
                        waves[i][0] == 1 ? 0.5 * 10000 / 10310 : 10000 / 10310.0, 0.005);
    }
    rig_close(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_of_fmas_reaches_the_peak_rate),
        cmocka_unit_test(the_other_pipes_reach_theirs),
        cmocka_unit_test(a_dependent_chain_shows_each_latency),
        cmocka_unit_test(double_division_and_root_take_about_their_measured_time),
        cmocka_unit_test(tensor_cores_reach_their_peak),
        cmocka_unit_test(a_shared_load_takes_a_cycle_for_each_pass),
        cmocka_unit_test(a_barrier_waits_for_the_last_warp),
        cmocka_unit_test(a_barrier_counts_one_warp_in_at_a_time),
        cmocka_unit_test(a_loop_that_outgrows_the_instruction_cache_waits_for_l2),
        cmocka_unit_test(blocks_run_in_waves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
