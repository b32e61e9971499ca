// What is not timed must leave L2 as if it had been.
#include "support/rig.h"
#include "support/unit.h"

enum { L2_BYTES = 256 << 10, BLOCK_BYTES = 1024 };

#define AT_OWN_WORD "mad.lo.u32 %t, %n, 256, %t; mad.wide.u32 %rd1, %t, 4, %a;"
static const char producer[] = RIG_KERNEL(AT_OWN_WORD "st.global.u32 [%rd1], %t;");
static const char consumer[] =
    RIG_KERNEL(AT_OWN_WORD "ld.global.u32 %r1, [%rd1]; setp.eq.u32 %p1, %r1, -1; @%p1 trap;");

static Rig *open_small_card(void) {
    return rig_open((RigOptions){
        .timed = true, .settings = {"sms=2", "l2_kib=256", "l2_partitions=1", "l2_dirty_share=1"}});
}

static const MetricValues *run(Rig *rig, const char *ptx, const void *data, uint32_t bytes,
                               TimingWish wish) {
    RigLaunch launch = {
        .grid = {.x = bytes / BLOCK_BYTES}, .block = {.x = 256}, .pointers = {data}, .wish = wish};
    return &rig_run(rig, ptx, launch)->metrics;
}

static void an_untimed_launch_has_counts_and_leaves_its_data_in_l2(void **state) {
    (void)state;
    Rig *rig = open_small_card();
    uint8_t *data = rig_allocate(rig, L2_BYTES / 2);
    const MetricValues *untimed = run(rig, producer, data, L2_BYTES / 4, TIME_NEVER);
    assert_false(untimed->present[METRIC_TIME_NS]);
    assert_int_equal(untimed->value[METRIC_GLOBAL_STORE_SECTORS], L2_BYTES / 4 / 32);
    const MetricValues *timed = run(rig, consumer, data, L2_BYTES / 2, TIME_ALWAYS);
    assert_int_equal(timed->value[METRIC_DRAM_READ_BYTES], L2_BYTES / 4);
    rig_close(rig);
}

static void an_untimed_launch_evicts_and_leaves_dirty_lines(void **state) {
    (void)state;
    Rig *rig = open_small_card();
    uint8_t *first = rig_allocate(rig, L2_BYTES / 4), *second = rig_allocate(rig, 2 * L2_BYTES);
    run(rig, consumer, first, L2_BYTES / 4, TIME_ALWAYS);
    run(rig, producer, second, 2 * L2_BYTES, TIME_NEVER);
    const MetricValues *again = run(rig, consumer, first, L2_BYTES / 4, TIME_ALWAYS);
    assert_int_equal(again->value[METRIC_DRAM_READ_BYTES], L2_BYTES / 4);
    assert_int_equal(again->value[METRIC_DRAM_WRITE_BYTES], L2_BYTES / 4);
    rig_close(rig);
}

// Copies take room as well, so data of L2's size is mostly gone again, as after a timed launch.
static void an_untimed_launch_leaves_copies_in_a_split_l2(void **state) {
    (void)state;
    double read[2];
    for (int is_timed = 0; is_timed < 2; is_timed++) {
        Rig *rig = rig_open((RigOptions){.timed = true, .settings = {"sms=2", "l2_kib=256"}});
        uint8_t *data = rig_allocate(rig, L2_BYTES);
        run(rig, producer, data, L2_BYTES, is_timed ? TIME_ALWAYS : TIME_NEVER);
        read[is_timed] =
            run(rig, consumer, data, L2_BYTES, TIME_ALWAYS)->value[METRIC_DRAM_READ_BYTES];
        rig_close(rig);
    }
    assert_true(read[1] > L2_BYTES / 2.0 && read[0] > 0.9 * read[1] && read[0] < 1.1 * read[1]);
}

// Reads one word of each block's part, and then computes for long enough to be steady.
static const char ponderer[] =
    RIG_KERNEL("mad.wide.u32 %rd1, %n, 128, %a; ld.global.u32 %r1, [%rd1];"
               "LOOP: add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, 20; @%p1 bra LOOP;");

static void untimed_blocks_leave_their_data_in_l2(void **state) {
    (void)state;
    Rig *rig = open_small_card();
    uint8_t *data = rig_allocate(rig, 1500 * 128);
    const MetricValues *sampled = run(rig, ponderer, data, 1500 * BLOCK_BYTES, TIME_IF_UNCERTAIN);
    assert_in_range(sampled->value[METRIC_TIMED_BLOCKS], 1, 750);
    const MetricValues *again = run(rig, ponderer, data, 1500 * BLOCK_BYTES, TIME_ALWAYS);
    assert_int_equal(again->value[METRIC_DRAM_READ_BYTES], 0);
    rig_close(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_untimed_launch_has_counts_and_leaves_its_data_in_l2),
        cmocka_unit_test(an_untimed_launch_evicts_and_leaves_dirty_lines),
        cmocka_unit_test(an_untimed_launch_leaves_copies_in_a_split_l2),
        cmocka_unit_test(untimed_blocks_leave_their_data_in_l2),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
