// Latencies, bandwidths and traffic beyond the SM, against those of the description.
#include <stdio.h>

#include "timing/loop.h"

enum { KIB = 1024, MIB = 1024 * 1024 };

// One thread follows a ring of pointers, one in each line. A first run warms L2, and the laps
// that are compared follow one that warms L1.
static double chase(RigOptions card, unsigned bytes, bool on_host) {
    Rig *rig = rig_open(card);
    void **ring = on_host ? rig_allocate_mapped(rig, bytes) : rig_allocate(rig, bytes);
    const size_t step = LINE_BYTES / sizeof *ring;
    unsigned lines = bytes / LINE_BYTES;
    for (size_t i = 0; i < lines; i++)
        ring[i * step] = &ring[(i + 1) % lines * step];
    Loop loop = {
        "mov.u64 %rd0, %a;", "ld.global.u64 %rd0, [%rd0];", 2 * lines, {.pointers = {ring}}};
    run_loop(rig, loop);
    double cycles = per_turn(rig, loop).value[METRIC_CYCLES];
    rig_close(rig);
    return cycles;
}

static void a_pointer_chase_returns_each_latency(void **state) {
    (void)state;
    RigOptions v100 = ON("v100", NULL);
    assert_exactly(chase(v100, 64 * KIB, false), 28);
    assert_exactly(chase(v100, MIB, false), 212);
    assert_exactly(chase(v100, 8 * MIB, false), 426);

    // At half the clock, the time beyond L2 is half as many cycles.
    assert_exactly(chase(ON("v100", "clock_mhz=690"), 8 * MIB, false), 212 + (426 - 212) / 2.0);

    RigOptions odd = ON("a100", "l1_latency=41", "l2_latency=333", "dram_latency=777",
                        "l2_kib=1500", "clock_mhz=1000", "dram_latency_mhz=0", "l2_partitions=1");
    assert_exactly(chase(odd, 128 * KIB, false), 41);
    assert_exactly(chase(odd, 1200 * KIB, false), 333);
    assert_exactly(chase(odd, 2 * MIB, false), 777);
    assert_exactly(chase(odd, MIB, true), 1200);
}

// Half of the lines are at home in the far partition, and it keeps them longer than the near one,
// which also holds copies. With a crossing of 100, the near DRAM is 550 away.
static void a_split_l2_has_a_step_between_its_halves(void **state) {
    (void)state;
    RigOptions split =
        ON("a100", "l2_kib=2048", "l2_latency=200", "l2_far_cycles=100", "dram_latency=600");
    assert_exactly(chase(split, 768 * KIB, false), 200);
    assert_near(chase(split, 1280 * KIB, false), (550 + 300) / 2.0, 0.02);
    assert_near(chase(split, 4 * MIB, false), 600, 0.005);
}

// %rd0 and %rd1 point at each thread's 16 bytes of %a and of %b.
#define STREAM(access)                                                                             \
    RIG_KERNEL("mad.lo.u32 %r0, %n, 256, %t; mad.wide.u32 %rd0, %r0, 16, %a;"                      \
               "mad.wide.u32 %rd1, %r0, 16, %b;" access)
#define READ "ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [%rd0];"
#define WRITE "st.global.v4.f32 [%rd1], {%f0, %f1, %f2, %f3};"

static RigLaunch over(void *a, void *b, unsigned bytes) {
    return (RigLaunch){.grid.x = bytes / (256 * 16), .block.x = 256, .pointers = {a, b}};
}

static double busy_cycles(const MetricValues *metrics) {
    return metrics->value[METRIC_CYCLES] - metrics->value[METRIC_OVERHEAD_CYCLES];
}

static double busy_ns(const Rig *rig, const MetricValues *metrics) {
    return busy_cycles(metrics) * 1000 / rig_gpu(rig)->clock_mhz;
}

static double read_gbps(RigOptions card) {
    enum { BYTES = 64 * MIB };
    Rig *rig = rig_open(card);
    MetricValues metrics =
        run_timed(rig, STREAM(READ), over(rig_allocate(rig, BYTES), NULL, BYTES));
    assert_exactly(metrics.value[METRIC_DRAM_READ_BYTES], BYTES);
    double gbps = BYTES / busy_ns(rig, &metrics);
    rig_close(rig);
    return gbps;
}

static void a_stream_reaches_the_bandwidth_of_dram(void **state) {
    (void)state;
    assert_near(read_gbps(ON("a100", "dram_refresh_ns=0")), 2040 * 0.925, 0.02);
    assert_near(read_gbps(ON("rtx3090", NULL)), 936 * 0.977, 0.02);
    assert_near(read_gbps(ON("v100", "dram_gbps=333", "dram_efficiency=1", "dram_channels=7")), 333,
                0.02);
}

static void a_copy_shares_it_between_reads_and_write_backs(void **state) {
    (void)state;
    enum { BYTES = 16 * MIB };
    Rig *rig = rig_open(ON("v100", "l2_kib=1024", "dram_efficiency=1", "dram_turnaround_ns=50",
                           "dram_write_batch_bytes=4096"));
    MetricValues metrics = run_timed(
        rig, STREAM(READ WRITE), over(rig_allocate(rig, BYTES), rig_allocate(rig, BYTES), BYTES));
    double written = metrics.value[METRIC_DRAM_WRITE_BYTES];
    assert_in_range((uint64_t)written, BYTES - MIB, BYTES);
    assert_exactly(metrics.value[METRIC_L2_WRITE_SECTORS], BYTES / 32.0);
    // Each of the 32 channels turns round once for every 4 KiB that it writes.
    assert_near(busy_ns(rig, &metrics), (BYTES + written) / 897 + written / 4096 / 32 * 50, 0.03);
    rig_close(rig);
}

static void l2_stays_warm_and_has_its_own_bandwidth(void **state) {
    (void)state;
    enum { BYTES = 32 * MIB };
    Rig *rig =
        rig_open(ON("a100", "l2_slices=50", "l2_slice_bytes_per_clock=40", "l2_partitions=1"));
    RigLaunch launch = over(rig_allocate(rig, BYTES), NULL, BYTES);
    assert_exactly(run_timed(rig, STREAM(READ), launch).value[METRIC_L2_MISS_SECTORS],
                   BYTES / 32.0);
    MetricValues warm = run_timed(rig, STREAM(READ), launch);
    assert_exactly(warm.value[METRIC_L2_READ_SECTORS], BYTES / 32.0);
    assert_exactly(warm.value[METRIC_DRAM_READ_BYTES], 0);
    assert_near(BYTES / busy_cycles(&warm), 50 * 40, 0.03);
    rig_close(rig);
}

static void writes_enter_l2_through_its_inlets(void **state) {
    (void)state;
    enum { BYTES = 16 * MIB };
    Rig *rig = rig_open(ON("l40", "l2_inlet_bytes_per_clock=10"));
    MetricValues metrics =
        run_timed(rig, STREAM(WRITE), over(NULL, rig_allocate(rig, BYTES), BYTES));
    assert_near(BYTES / busy_cycles(&metrics), 48 * 10, 0.02);
    assert_exactly(metrics.value[METRIC_DRAM_WRITE_BYTES], 0);
    rig_close(rig);
}

static void l2_keeps_only_its_share_dirty(void **state) {
    (void)state;
    Rig *rig = rig_open(ON("v100", "l2_kib=1024", "l2_dirty_share=0.25"));
    MetricValues metrics = run_timed(rig, STREAM(WRITE), over(NULL, rig_allocate(rig, MIB), MIB));
    assert_exactly(metrics.value[METRIC_DRAM_WRITE_BYTES], 0.75 * MIB);
    rig_close(rig);
}

enum { SCATTERED = 16384 };

// Each of so many threads accesses `stride` bytes after the one before.
static MetricValues scatter(RigOptions card, unsigned stride, const char *access) {
    char ptx[2048];
    snprintf(ptx, sizeof ptx,
             "%smad.lo.u32 %%r0, %%n, 256, %%t; mad.wide.u32 %%rd0, %%r0, %u, %%a; %s ret;}",
             RIG_KERNEL_START, stride, access);
    Rig *rig = rig_open(card);
    RigLaunch launch = {.grid.x = SCATTERED / 256,
                        .block.x = 256,
                        .pointers = {rig_allocate(rig, (size_t)SCATTERED * stride)}};
    MetricValues metrics = run_timed(rig, ptx, launch);
    rig_close(rig);
    return metrics;
}

#define READ_WORD "ld.global.u32 %r1, [%rd0];"
#define WRITE_WORD "st.global.u32 [%rd0], %t;"
// One sector takes 32 cycles.
#define SLOW_DRAM(...)                                                                             \
    ON("v100", "dram_gbps=1.38", "dram_efficiency=1", "dram_channels=1", __VA_ARGS__)

// Four lines make a row. The first costs 96 bytes of time, and the others a burst of 64.
static void sparse_reads_pay_for_bursts_and_rows(void **state) {
    (void)state;
    MetricValues lines = scatter(SLOW_DRAM("l2_fetch_bytes=32"), 128, READ_WORD);
    assert_exactly(lines.value[METRIC_DRAM_READ_BYTES], SCATTERED * 32);
    assert_near(busy_cycles(&lines), SCATTERED * (96 + 3 * 64) / 4.0, 0.01);
    MetricValues rows = scatter(SLOW_DRAM("l2_fetch_bytes=64"), 512, READ_WORD);
    assert_exactly(rows.value[METRIC_DRAM_READ_BYTES], SCATTERED * 64);
    assert_near(busy_cycles(&rows), SCATTERED * 96, 0.01);
}

// L2 holds 128 lines, and keeps half of them dirty.
static void a_partly_written_sector_is_read_before_it_leaves(void **state) {
    (void)state;
    MetricValues merged = scatter(
        SLOW_DRAM("l2_kib=16", "dram_merge_ns=100", "dram_turnaround_ns=0"), 128, WRITE_WORD);
    assert_exactly(merged.value[METRIC_DRAM_READ_BYTES], (SCATTERED - 64) * 32);
    assert_near(busy_cycles(&merged), SCATTERED * (64 + 138), 0.01);
    MetricValues masked = scatter(SLOW_DRAM("l2_kib=16", "dram_merge_ns=0"), 128, WRITE_WORD);
    assert_exactly(masked.value[METRIC_DRAM_READ_BYTES], 0);
    MetricValues whole = scatter(SLOW_DRAM("l2_kib=16"), 4, WRITE_WORD);
    assert_exactly(whole.value[METRIC_DRAM_READ_BYTES], 0);
}

// With four channels in turn, rows 2 KiB apart are all in one.
static void a_stride_camps_on_one_channel_unless_it_is_hashed(void **state) {
    (void)state;
    MetricValues linear = scatter(
        ON("v100", "dram_channels=4", "dram_gbps=10", "address_mapping=linear"), 2048, READ_WORD);
    assert_near(linear.value[METRIC_BUSIEST_CHANNEL_UTILIZATION],
                4 * linear.value[METRIC_DRAM_UTILIZATION], 0.001);
    MetricValues hashed = scatter(ON("v100", "dram_channels=4", "dram_gbps=10"), 2048, READ_WORD);
    assert_near(busy_cycles(&hashed), busy_cycles(&linear) / 4, 0.02);
}

// gpu-strides of RRZE-HPC/gpu-benches, on an A100: tags decide odd strides, and banks round ones.
static void a_strided_load_costs_its_tags_or_its_banks(void **state) {
    (void)state;
    static const struct {
        const char *before;
        double cycles, share;
    } cases[] = {
#define LANES_APART(bytes) "and.b32 %r0, %t, 31; mad.wide.u32 %rd0, %r0, " #bytes ", %a;"
        {LANES_APART(4), 1, 0.01},  {LANES_APART(28), 2.67, 0.1}, {LANES_APART(32), 8, 0.01},
        {LANES_APART(96), 8, 0.01}, {LANES_APART(128), 32, 0.01}, {LANES_APART(132), 8.8, 0.1},
    };
    Rig *rig = rig_open(ON("a100", NULL));
    RigLaunch launch = {.block.x = 1024, .pointers = {rig_allocate(rig, MIB)}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Loop loop = {cases[i].before, EIGHT_TIMES(READ_WORD), 16, launch};
        run_loop(rig, loop);
        assert_near(per_turn(rig, loop).value[METRIC_CYCLES], 32 * 8 * cases[i].cycles,
                    cases[i].share);
    }
    rig_close(rig);
}

// By Little's law, ten lines in flight for 551 cycles each.
static void misses_in_flight_limit_one_sm(void **state) {
    (void)state;
    Rig *rig = rig_open(ON("a100", "sms=1", "l1_misses_in_flight=10", "l2_partitions=1"));
    MetricValues metrics = run_timed(rig, STREAM(READ), over(rig_allocate(rig, MIB), NULL, MIB));
    assert_near(MIB / busy_cycles(&metrics), 10 * 128 / 551.0, 0.01);
    assert_true(metrics.value[METRIC_STALL_MEMORY_QUEUE] > metrics.value[METRIC_WARP_CYCLES] / 2);
    rig_close(rig);
}

static void mapped_memory_moves_at_the_speed_of_the_link(void **state) {
    (void)state;
    Rig *rig = rig_open(ON("a100", NULL));
    MetricValues metrics =
        run_timed(rig, STREAM(READ), over(rig_allocate_mapped(rig, 4 * MIB), NULL, 4 * MIB));
    assert_near(4 * MIB / busy_ns(rig, &metrics), 24, 0.01);
    assert_exactly(metrics.value[METRIC_L2_READ_SECTORS], 0);
    rig_close(rig);
}

static void l1_fetches_only_missing_sectors_and_only_once(void **state) {
    (void)state;
    Rig *rig = rig_open(ON("a100", NULL));
    // Four warps each read sector 0 of one line, and then all four of its sectors.
    MetricValues metrics =
        run_timed(rig,
                  RIG_KERNEL("ld.global.u32 %r0, [%a]; and.b32 %r1, %t, 31; add.u32 %r1, %r1, %r0;"
                             "mad.wide.u32 %rd0, %r1, 4, %a; ld.global.u32 %r2, [%rd0];"),
                  (RigLaunch){.block.x = 128, .pointers = {rig_allocate(rig, KIB)}});
    assert_exactly(metrics.value[METRIC_L1_MISS_SECTORS], 4);
    assert_exactly(metrics.value[METRIC_L1_HIT_SECTORS], 4 * 5 - 4);
    assert_exactly(metrics.value[METRIC_DRAM_READ_BYTES], 128);
    rig_close(rig);
}

// Lanes take the address from memory, so the compiler cannot know that it is the same in all.
static void atomics_on_one_address_take_turns(void **state) {
    (void)state;
    Rig *rig = rig_open(ON("a100", "atomic_cycles=3"));
    Loop loop = {
        "ld.global.u64 %rd0, [%b]; add.u64 %rd0, %rd0, %a;",
        "red.global.add.u32 [%rd0], 1;",
        8,
        {.grid.x = 10, .block.x = 64, .pointers = {rig_allocate(rig, 8), rig_allocate(rig, 8)}}};
    run_loop(rig, loop);
    assert_near(per_turn(rig, loop).value[METRIC_CYCLES], 640 * 3, 0.001);
    loop.body = "red.global.add.u32 [%a], 1;";
    assert_near(per_turn(rig, loop).value[METRIC_CYCLES], 20 * 3, 0.001);
    rig_close(rig);
}

#define COPY_NEXT_LINE "cp.async.cg.shared.global [s], [%rd0], 16; add.u64 %rd0, %rd0, 128;"

// Cycles for each turn of one thread that reads lines which no cache holds.
static double cold_turn(const char *body) {
    Rig *rig = rig_open(ON("a100", "dram_latency=5000", "l2_kib=16", "l2_partitions=1"));
    Loop loop = {".shared .align 16 .b8 s[16]; .shared .align 8 .b64 m; mov.u64 %rd0, %a;"
                 "mbarrier.init.shared.b64 [m], 1; setp.eq.u32 %p0, %t, 0;",
                 body,
                 300,
                 {.pointers = {rig_allocate(rig, MIB)}}};
    double cycles = per_turn(rig, loop).value[METRIC_CYCLES];
    rig_close(rig);
    return cycles;
}

static void asynchronous_copies_overlap_as_deep_as_their_groups(void **state) {
    (void)state;
    assert_near(cold_turn(COPY_NEXT_LINE "cp.async.wait_all;"), 5000, 0.01);
    assert_near(cold_turn(COPY_NEXT_LINE "cp.async.commit_group; cp.async.wait_group 0;"), 5000,
                0.01);
    assert_near(cold_turn(COPY_NEXT_LINE "cp.async.commit_group; cp.async.wait_group 3;"),
                5000 / 4.0, 0.01);
}

static void an_mbarrier_waits_for_copies_while_the_warp_goes_on(void **state) {
    (void)state;
    assert_near(
        cold_turn(COPY_NEXT_LINE
                  "cp.async.mbarrier.arrive.shared.b64 [m]; mbarrier.arrive.shared.b64 %rd1, [m];"
                  "nanosleep.u32 2000;"
                  "WAIT: mbarrier.test_wait.shared.b64 %p1, [m], %rd1; @!%p1 bra WAIT;"),
        5000, 0.03);
}

#define LOAD_IF(label, offset)                                                                     \
    "@!%p0 bra " label "; ld.global.f32 %f1, [%rd0+" offset "]; add.f32 %f0, %f0, %f1;" label ":"

static void loads_behind_short_branches_overlap(void **state) {
    (void)state;
    assert_near(cold_turn(".pragma \"nounroll\";" LOAD_IF("A", "0") LOAD_IF("B", "128")
                              LOAD_IF("C", "256") "add.u64 %rd0, %rd0, 384;"),
                5000, 0.02);
}

static void a_fence_waits_for_writes_and_then_for_l2(void **state) {
    (void)state;
    // The loop's comparison and branch follow the fence.
    assert_near(cold_turn("st.global.u32 [%a], %t; membar.gl;"), 2 * 206 + 12 + 10, 0.02);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pointer_chase_returns_each_latency),
        cmocka_unit_test(a_stream_reaches_the_bandwidth_of_dram),
        cmocka_unit_test(a_copy_shares_it_between_reads_and_write_backs),
        cmocka_unit_test(l2_stays_warm_and_has_its_own_bandwidth),
        cmocka_unit_test(a_split_l2_has_a_step_between_its_halves),
        cmocka_unit_test(writes_enter_l2_through_its_inlets),
        cmocka_unit_test(l2_keeps_only_its_share_dirty),
        cmocka_unit_test(sparse_reads_pay_for_bursts_and_rows),
        cmocka_unit_test(a_partly_written_sector_is_read_before_it_leaves),
        cmocka_unit_test(a_stride_camps_on_one_channel_unless_it_is_hashed),
        cmocka_unit_test(a_strided_load_costs_its_tags_or_its_banks),
        cmocka_unit_test(misses_in_flight_limit_one_sm),
        cmocka_unit_test(mapped_memory_moves_at_the_speed_of_the_link),
        cmocka_unit_test(l1_fetches_only_missing_sectors_and_only_once),
        cmocka_unit_test(atomics_on_one_address_take_turns),
        cmocka_unit_test(asynchronous_copies_overlap_as_deep_as_their_groups),
        cmocka_unit_test(an_mbarrier_waits_for_copies_while_the_warp_goes_on),
        cmocka_unit_test(loads_behind_short_branches_overlap),
        cmocka_unit_test(a_fence_waits_for_writes_and_then_for_l2),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
