// The warp schedulers' policies: their choices, and that the key reaches them.
#include "timing/loop.h"
#include "timing/scheduler.h"

#define WARP(slot) (UINT64_C(1) << (slot))

// Scheduler 0 of four, with two blocks of 32 warps; the upper one is older.
static unsigned choice(SchedulerPolicy *policy, uint64_t ready, uint64_t last) {
    static const uint64_t blocks[] = {UINT64_C(0xffffffff00000000), 0xffffffff};
    return policy(&(SchedulerView){ready, last, blocks, 2, 4});
}

static void greedy_stays_and_else_takes_the_oldest(void **state) {
    (void)state;
    uint64_t ready = WARP(4) | WARP(8) | WARP(40) | WARP(44);
    assert_int_equal(choice(schedule_greedy_then_oldest, ready, WARP(8)), 8);
    assert_int_equal(choice(schedule_greedy_then_oldest, ready, WARP(0)), 40);
    assert_int_equal(choice(schedule_greedy_then_oldest, ready, 0), 40);
}

static void round_robin_goes_on_and_wraps(void **state) {
    (void)state;
    uint64_t ready = WARP(4) | WARP(8) | WARP(60);
    assert_int_equal(choice(schedule_round_robin, ready, WARP(4)), 8);
    assert_int_equal(choice(schedule_round_robin, ready, WARP(8)), 60);
    assert_int_equal(choice(schedule_round_robin, ready, WARP(60)), 4);
    assert_int_equal(choice(schedule_round_robin, ready, 0), 4);
}

// Its groups are slots 0 to 15, 16 to 31, and so on.
static void two_level_wraps_within_a_group_until_it_stalls(void **state) {
    (void)state;
    assert_int_equal(choice(schedule_two_level, WARP(4) | WARP(16), WARP(12)), 4);
    assert_int_equal(choice(schedule_two_level, WARP(4) | WARP(32), WARP(20)), 32);
    assert_int_equal(choice(schedule_two_level, WARP(4) | WARP(8), WARP(60)), 4);
}

// Eight warps share one scheduler, and each has 4096 operations that never stall it. Served one
// after another they stay 4.5 times that long on average; in groups of four, 6; all in turn, 8.
static void the_policy_decides_how_long_warps_stay(void **state) {
    (void)state;
    static const struct {
        const char *setting;
        double stay;
    } cases[] = {{"warp_scheduler=greedy-then-oldest", 4.5},
                 {"warp_scheduler=two-level", 6},
                 {"warp_scheduler=round-robin", 8}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Rig *rig = rig_open(ON("a100", cases[i].setting, "schedulers_per_sm=1", "fp32_latency=1",
                               "int_latency=1", "branch_latency=1", "warp_launch_cycles=0"));
        MetricValues run =
            run_loop(rig, (Loop){.body = EIGHT_TIMES(EIGHT_TIMES("fma.rn.f32 %f0, %f0, %f1, %f1;")),
                                 .turns = 64,
                                 .launch = {.block.x = 256}});
        assert_near(run.value[METRIC_WARP_CYCLES] / run.value[METRIC_ISSUED_INSTRUCTIONS],
                    cases[i].stay, 0.03);
        rig_close(rig);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(greedy_stays_and_else_takes_the_oldest),
        cmocka_unit_test(round_robin_goes_on_and_wraps),
        cmocka_unit_test(two_level_wraps_within_a_group_until_it_stalls),
        cmocka_unit_test(the_policy_decides_how_long_warps_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
