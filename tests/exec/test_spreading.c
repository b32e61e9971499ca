// Blocks on several threads must give what the schedule defines: each takes its slice in turn.
#include <stdlib.h>

#include "exec/paths.h"

enum { BLOCKS = 1500, THREADS = 64, WORDS = BLOCKS * THREADS };

// %r0 is the thread's index in the grid; %rd1 and %rd2 point at that word of the two buffers.
#define SPREAD_KERNEL(body)                                                                        \
    RIG_KERNEL("mad.lo.u32 %r0, %n, 64, %t; mad.wide.u32 %rd1, %r0, 4, %a;\n"                      \
               "mad.wide.u32 %rd2, %r0, 4, %b;\n" body)

// Long enough for several slices. It adds 0 + 1 + ... + 699 to %r1.
#define LONG_LOOP                                                                                  \
    "mov.u32 %r9, 0; again: add.u32 %r1, %r1, %r9; add.u32 %r9, %r9, 1;\n"                         \
    "setp.lt.u32 %p9, %r9, 700; @%p9 bra again;\n"
enum { LOOP_SUM = 699 * 700 / 2 };

typedef struct {
    RigResult result;
    uint32_t a[WORDS + THREADS], b[WORDS + THREADS];
} Outcome;

static Outcome *run_on(uint32_t threads, const char *ptx, RigLaunch launch) {
    Rig *rig = rig_open((RigOptions){
        .threads = threads, .timed = launch.wish != TIME_ALWAYS, .settings = {"sms=6"}});
    Outcome *outcome = malloc(sizeof *outcome);
    uint32_t *a = rig_allocate(rig, sizeof outcome->a), *b = rig_allocate(rig, sizeof outcome->b);
    for (uint32_t i = 0; i < COUNT_OF(outcome->a); i++)
        a[i] = i;
    launch.grid.x = launch.grid.x ? launch.grid.x : BLOCKS;
    launch.block.x = THREADS;
    launch.pointers[0] = a;
    launch.pointers[1] = b;
    outcome->result = *rig_try(rig, ptx, launch);
    memcpy(outcome->a, a, sizeof outcome->a);
    memcpy(outcome->b, b, sizeof outcome->b);
    rig_close(rig);
    return outcome;
}

// Memory, metrics and messages must not depend on the threads. The result lasts until the next.
static const Outcome *run_everywhere(const char *ptx, RigLaunch launch) {
    static Outcome kept;
    Outcome *alone = run_on(1, ptx, launch);
    for (uint32_t threads = 2; threads <= 5; threads += 3) {
        Outcome *spread = run_on(threads, ptx, launch);
        assert_int_equal(spread->result.fault, alone->result.fault);
        assert_string_equal(spread->result.message, alone->result.message);
        assert_string_equal(spread->result.printed, alone->result.printed);
        assert_true(!memcmp(spread->a, alone->a, sizeof alone->a));
        assert_true(!memcmp(spread->b, alone->b, sizeof alone->b));
        for (Metric metric = 0; metric < METRIC_COUNT; metric++)
            if (spread->result.metrics.value[metric] != alone->result.metrics.value[metric])
                fail_msg("%s differs on %u threads", metric_info[metric].name, threads);
        free(spread);
    }
    kept = *alone;
    free(alone);
    assert_int_equal(kept.result.refusal, ERROR_NONE);
    return &kept;
}

#define assert_words(array, count, expected)                                                       \
    for (uint32_t i = 0; i < (count); i++)                                                         \
        if ((array)[i] != (uint32_t)(expected))                                                    \
    fail_msg("word %u is %u, not %u", i, (array)[i], (uint32_t)(expected))

static void updates_in_place(void **state) {
    (void)state;
    const char *ptx = SPREAD_KERNEL("ld.global.u32 %r1, [%rd1+4]; mad.lo.u32 %r1, %r1, 3, 1;\n"
                                    "st.global.u32 [%rd1+4], %r1; st.global.u8 [%rd2+1], %t;");
    for (TimingWish wish = TIME_ALWAYS; wish <= TIME_IF_UNCERTAIN; wish++) {
        const Outcome *outcome = run_everywhere(ptx, (RigLaunch){.wish = wish});
        assert_words(outcome->a + 1, WORDS, 3 * (i + 1) + 1);
        assert_words(outcome->b, WORDS, i % THREADS << 8);
    }
}

static void a_block_sees_what_earlier_ones_wrote(void **state) {
    (void)state;
    // The chain starts late, when batches are large and the load is no longer watched.
    const Outcome *outcome =
        run_everywhere(SPREAD_KERNEL("setp.lt.u32 %p0, %n, 1000; selp.u64 %rd3, %rd1, %rd2, %p0;\n"
                                     "ld.global.u32 %r1, [%rd3]; add.u32 %r1, %r1, 1;\n"
                                     "st.global.u32 [%rd2+256], %r1;"),
                       (RigLaunch){0});
    assert_words(outcome->b + THREADS, WORDS,
                 i < 1000 * THREADS ? i + 1 : 999 * THREADS + i % THREADS + i / THREADS - 998);
}

static void a_block_does_not_see_what_later_ones_write(void **state) {
    (void)state;
    const Outcome *outcome = run_everywhere(
        SPREAD_KERNEL("ld.global.u32 %r1, [%rd1+256]; st.global.u32 [%rd1], %r1;"), (RigLaunch){0});
    assert_words(outcome->a, WORDS, i + THREADS);
}

static void resident_blocks_are_put_back_when_a_batch_fails(void **state) {
    (void)state;
    const Outcome *outcome = run_everywhere(
        SPREAD_KERNEL(".shared .u32 kept[64]; mov.u32 %r2, kept; mad.lo.u32 %r2, %t, 4, %r2;\n"
                      "st.shared.u32 [%r2], %r0; mov.u32 %r1, 0;\n" LONG_LOOP
                      "red.shared.add.u32 [%r2], %r1; ld.shared.u32 %r1, [%r2];\n"
                      "st.global.u32 [%rd2], %r1; xor.b32 %r3, %r0, 1;\n"
                      "mad.wide.u32 %rd3, %r3, 4, %b; ld.global.u32 %r1, [%rd3];\n"
                      "st.global.u32 [%rd1], %r1;"),
        (RigLaunch){.grid = {.x = 250}});
    assert_words(outcome->a, 250 * THREADS, (i ^ 1) + LOOP_SUM);
}

static void calls_are_put_back_too(void **state) {
    (void)state;
    const Outcome *outcome = run_everywhere(
        ".func (.reg .b32 %r1) slow(.reg .b32 %r2, .reg .b64 %rd2) {\n"
        ".reg .b32 %r9; .reg .pred %p9; mov.u32 %r1, %r2;\n" LONG_LOOP
        "st.global.u32 [%rd2], %r1; ld.global.u32 %r1, [%rd2]; ret; }\n" SPREAD_KERNEL(
            "call (%r4), slow, (%r0, %rd2); st.global.u32 [%rd1], %r4;"),
        (RigLaunch){.grid = {.x = 100}});
    assert_words(outcome->a, 100 * THREADS, i + LOOP_SUM);
}

static void the_last_store_wins_and_updates_keep_their_order(void **state) {
    (void)state;
    const Outcome *outcome = run_everywhere(
        SPREAD_KERNEL("st.global.u32 [%b], %r0; red.global.add.u32 [%b+4], %r0;\n"
                      "cvt.rn.f32.u32 %f0, %r0; red.global.add.f32 [%b+8], %f0;\n"
                      "red.global.max.u32 [%b+12], %r0; st.global.v2.u32 [%b+16], {%n, %t};\n"
                      "red.global.add.u32 [%rd1], 7; st.volatile.global.u32 [%b+24], %r0;"),
        (RigLaunch){0});
    float sum = 0;
    uint32_t total = 0;
    for (uint32_t i = 0; i < WORDS; i++) {
        sum += (float)i;
        total += i;
    }
    uint32_t expected[] = {WORDS - 1, total, 0, WORDS - 1, BLOCKS - 1, THREADS - 1, WORDS - 1};
    memcpy(&expected[2], &sum, sizeof sum);
    assert_words(outcome->b, COUNT_OF(expected), expected[i]);
    assert_words(outcome->a, WORDS, i + 7);
}

static void tickets_are_given_in_order(void **state) {
    (void)state;
    const Outcome *outcome = run_everywhere(
        SPREAD_KERNEL("atom.global.add.u32 %r1, [%b], 1; st.global.u32 [%rd1], %r1;"),
        (RigLaunch){0});
    assert_words(outcome->a, WORDS, i);
}

static void clocks_and_places_are_those_of_the_schedule(void **state) {
    (void)state;
    const Outcome *outcome =
        run_everywhere(SPREAD_KERNEL("rem.u32 %r5, %n, 37; setp.ne.u32 %p0, %r5, 0;\n"
                                     "mov.u32 %r1, 0; @%p0 bra done;\n" LONG_LOOP
                                     "done: mov.u32 %r2, %clock; st.global.u32 [%rd1], %r2;\n"
                                     "mov.u32 %r2, %smid; st.global.u32 [%rd2], %r2;"),
                       (RigLaunch){0});
    assert_words(outcome->b, 192 * THREADS, i / THREADS % 6); // the first wave
}

static void the_first_fault_is_the_one_reported(void **state) {
    (void)state;
    const Outcome *outcome = run_everywhere(
        SPREAD_KERNEL("setp.ge.u32 %p0, %n, 1234; @%p0 trap; st.global.u32 [%rd2], 1;"),
        (RigLaunch){0});
    assert_non_null(strstr(outcome->result.message, "block (1234,0,0)"));
    assert_words(outcome->b, WORDS, i < 1234 * THREADS);

    outcome = run_everywhere(SPREAD_KERNEL("st.global.u32 [%rd2], 1;"),
                             (RigLaunch){.max_instructions = 30000});
    assert_int_equal(outcome->result.fault, FAULT_RUNAWAY);
}

static void blocks_may_wait_for_each_other(void **state) {
    (void)state;
    const Outcome *outcome = run_everywhere(
        SPREAD_KERNEL("mov.u32 %r1, 0;\n" LONG_LOOP "red.global.add.u32 [%b], 1;\n"
                      "wait: ld.volatile.global.u32 %r2, [%b]; setp.lt.u32 %p0, %r2, 6400;\n"
                      "@%p0 bra wait; st.global.u32 [%rd1], %r2;"),
        (RigLaunch){.grid = {.x = 100}});
    assert_words(outcome->a, 100 * THREADS, 100 * THREADS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(updates_in_place),
        cmocka_unit_test(a_block_sees_what_earlier_ones_wrote),
        cmocka_unit_test(a_block_does_not_see_what_later_ones_write),
        cmocka_unit_test(resident_blocks_are_put_back_when_a_batch_fails),
        cmocka_unit_test(calls_are_put_back_too),
        cmocka_unit_test(the_last_store_wins_and_updates_keep_their_order),
        cmocka_unit_test(tickets_are_given_in_order),
        cmocka_unit_test(clocks_and_places_are_those_of_the_schedule),
        cmocka_unit_test(the_first_fault_is_the_one_reported),
        cmocka_unit_test(blocks_may_wait_for_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
