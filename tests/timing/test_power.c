// Power against sums worked by hand, on a card of round numbers.
#include "power/power.h"
#include "timing/loop.h"

static const Gpu round_card = {.sms = 10,
                               .clock_mhz = 1000,
                               .fp32_lanes = 100,
                               .tensor_fmas = 1000,
                               .tensor_fp32_fmas = 1000,
                               .constant_w = 20,
                               .top_voltage_mhz = 1000,
                               .low_voltage_mhz = 500,
                               .low_voltage = 0.5,
                               .sm_leakage_w = 1,
                               .sm_idle_pj = 100,
                               .sm_busy_pj = 200,
                               .issue_pj = 500,
                               .fp32_pj = 10,
                               .tensor_pj = 1,
                               .shared_pj = 400,
                               .l1_pj = 300,
                               .l2_pj = 10,
                               .dram_pj = 50};

// A million cycles, in which every SM issues once a cycle and keeps its FP32 lanes half busy.
static MetricValues computing(double mhz) {
    MetricValues launch = {0};
    metric_put(&launch, METRIC_CYCLES, 1e6);
    metric_put(&launch, METRIC_TIME_NS, 1e9 / mhz);
    metric_put(&launch, METRIC_ISSUED_INSTRUCTIONS, 1e7);
    metric_put(&launch, METRIC_SM_UTILIZATION, 1);
    metric_put(&launch, METRIC_FP32_UTILIZATION, 0.5);
    return launch;
}

static void each_part_is_its_activity_times_its_energy(void **state) {
    (void)state;
    MetricValues launch = computing(1000);
    metric_put(&launch, METRIC_THREADS_PER_INSTRUCTION, 16);
    metric_put(&launch, METRIC_TENSOR_UTILIZATION, 0.3);
    metric_put(&launch, METRIC_SHARED_UTILIZATION, 0.25);
    metric_put(&launch, METRIC_L1_UTILIZATION, 0.5);
    metric_put(&launch, METRIC_L2_READ_SECTORS, 1e8 / 32);
    metric_put(&launch, METRIC_DRAM_READ_BYTES, 6e7);
    metric_put(&launch, METRIC_DRAM_WRITE_BYTES, 2e7);
    power_report(&round_card, &launch);
    static const double millijoules[] = {20, 10 + 1 + 2, 5, 2.5, 3, 1, 1.5 + 1, 4};
    for (size_t part = 0; part < COUNT_OF(millijoules); part++)
        assert_near(launch.value[METRIC_ENERGY_CONSTANT_J + part], millijoules[part] / 1000, 1e-9);
    assert_near(launch.value[METRIC_ENERGY_J], 0.051, 1e-9);
    assert_near(launch.value[METRIC_POWER_W], 51, 1e-9);
}

// 20 W stay, 10 W of leakage follow the voltage squared, and 13 W follow the clock too.
static void power_follows_clock_and_voltage(void **state) {
    (void)state;
    static const double cases[][2] = {
        {2000, 20 + 10 + 26}, {750, 20 + 0.5625 * (10 + 9.75)}, {250, 20 + 0.25 * (10 + 3.25)}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Gpu gpu = round_card;
        gpu.clock_mhz = cases[i][0];
        MetricValues launch = computing(gpu.clock_mhz);
        power_report(&gpu, &launch);
        assert_near(launch.value[METRIC_POWER_W], cases[i][1], 1e-9);
    }
}

// The case above takes 31.11 W at 750 MHz, and 31.15 W at 751.
static void the_cap_lowers_the_clock_and_slows_only_the_chip(void **state) {
    (void)state;
    Gpu gpu = round_card;
    gpu.power_cap_w = 31.12;
    MetricValues launch = computing(1000);
    metric_put(&launch, METRIC_BUSIEST_CHANNEL_UTILIZATION, 0.4);
    power_report(&gpu, &launch);
    assert_exactly(launch.value[METRIC_CLOCK_MHZ], 750);
    assert_near(launch.value[METRIC_BUSIEST_CHANNEL_UTILIZATION], 0.3, 1e-9);
    assert_exactly(launch.value[METRIC_CYCLES], 1e6);
    assert_near(launch.value[METRIC_TIME_NS], 1e6 / 0.75, 1e-9);
    assert_true(launch.value[METRIC_POWER_W] <= gpu.power_cap_w);

    MetricValues streaming = computing(1000);
    metric_put(&streaming, METRIC_DRAM_UTILIZATION, 1);
    power_report(&gpu, &streaming);
    assert_true(streaming.value[METRIC_CLOCK_MHZ] < 750);
    assert_true(streaming.value[METRIC_POWER_W] <= gpu.power_cap_w);
    assert_exactly(streaming.value[METRIC_TIME_NS], 1e6);
}

static void a_description_without_power_gives_none(void **state) {
    (void)state;
    MetricValues launch = computing(1000);
    power_report(&(Gpu){.sms = 10, .clock_mhz = 1000}, &launch);
    assert_false(launch.present[METRIC_POWER_W] || launch.present[METRIC_ENERGY_J]);
}

static void a_simulated_turn_pays_for_its_operations(void **state) {
    (void)state;
    Rig *rig = rig_open(ON("a100", "top_voltage_mhz=1410", "fp64_pj=10", "int_pj=0", "fp32_pj=0"));
    MetricValues turn =
        per_turn(rig, (Loop){.body = EIGHT_TIMES("fma.rn.f64 %fd0, %fd0, %fd1, %fd1;"),
                             .turns = 8,
                             .launch = {.block.x = 64}});
    assert_near(turn.value[METRIC_ENERGY_ARITHMETIC_J], 8 * 64 * 10e-12, 1e-6);
    rig_close(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_part_is_its_activity_times_its_energy),
        cmocka_unit_test(power_follows_clock_and_voltage),
        cmocka_unit_test(the_cap_lowers_the_clock_and_slows_only_the_chip),
        cmocka_unit_test(a_description_without_power_gives_none),
        cmocka_unit_test(a_simulated_turn_pays_for_its_operations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
