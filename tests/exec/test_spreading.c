// Blocks on several threads must give what the schedule defines: each takes its slice in turn.
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "exec/paths.h"
#include "ptx/windows.h"

// A round must be large enough to be shared, and start after the launch has run alone.
enum { SMS = 16, PLACES = 32 * SMS, BLOCKS = 3000, THREADS = 64, WORDS = BLOCKS * THREADS };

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
    BatchCounts batches;
    uint32_t a[WORDS + THREADS], b[WORDS + THREADS];
} Outcome;

static Outcome *run_on(uint32_t threads, const char *ptx, RigLaunch launch) {
    Rig *rig = rig_open((RigOptions){
        .threads = threads, .timed = launch.wish != TIME_ALWAYS, .settings = {"sms=16"}});
    Outcome *outcome = malloc(sizeof *outcome);
    uint32_t *a = rig_allocate(rig, sizeof outcome->a), *b = rig_allocate(rig, sizeof outcome->b);
    for (uint32_t i = 0; i < COUNT_OF(outcome->a); i++)
        a[i] = i;
    launch.grid.x = launch.grid.x ? launch.grid.x : BLOCKS;
    launch.block.x = THREADS;
    launch.pointers[0] = a;
    launch.pointers[1] = b;
    outcome->result = *rig_try(rig, ptx, launch);
    outcome->batches = rig_batches(rig);
    memcpy(outcome->a, a, sizeof outcome->a);
    memcpy(outcome->b, b, sizeof outcome->b);
    rig_close(rig);
    return outcome;
}

// Memory, metrics and messages must not depend on the threads. The result lasts until the next,
// and has the batches of the last run.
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
        assert_true(spread->batches.kept + spread->batches.dropped > 0);
        alone->batches = spread->batches;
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
        assert_true(outcome->batches.kept > 0);
    }
}

static void a_block_sees_what_earlier_ones_wrote(void **state) {
    (void)state;
    // The chain starts late, when batches are large and the load is no longer watched.
    const Outcome *outcome =
        run_everywhere(SPREAD_KERNEL("setp.lt.u32 %p0, %n, 2000; selp.u64 %rd3, %rd1, %rd2, %p0;\n"
                                     "ld.global.u32 %r1, [%rd3]; add.u32 %r1, %r1, 1;\n"
                                     "st.global.u32 [%rd2+256], %r1;"),
                       (RigLaunch){0});
    assert_words(outcome->b + THREADS, WORDS,
                 i < 2000 * THREADS ? i + 1 : 1999 * THREADS + i % THREADS + i / THREADS - 1998);
    assert_true(outcome->batches.kept > 0 && outcome->batches.dropped > 0);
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
    assert_true(outcome->batches.kept > 0 && outcome->batches.dropped > 0);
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
    assert_true(outcome->batches.dropped > 0);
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
    assert_true(outcome->batches.kept > 0);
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
    assert_words(outcome->b, PLACES * THREADS, i / THREADS % SMS); // the first wave
}

static void the_first_fault_is_the_one_reported(void **state) {
    (void)state;
    const Outcome *outcome = run_everywhere(
        SPREAD_KERNEL("setp.ge.u32 %p0, %n, 2345; @%p0 trap; st.global.u32 [%rd2], 1;"),
        (RigLaunch){0});
    assert_non_null(strstr(outcome->result.message, "block (2345,0,0)"));
    assert_words(outcome->b, WORDS, i < 2345 * THREADS);

    outcome = run_everywhere(SPREAD_KERNEL("st.global.u32 [%rd2], 1;"),
                             (RigLaunch){.max_instructions = 45000});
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

// The lanes that have exited compute too, on whatever other blocks left in the temporaries.
static void a_wait_costs_the_same_however_long_it_is(void **state) {
    (void)state;
    const char *ptx =
        SPREAD_KERNEL("setp.ne.u32 %p0, %n, 0; @%p0 bra work; setp.ne.u32 %p0, %t, 0; @%p0 exit;\n"
                      "wait: ld.volatile.global.u32 %r2, [%b]; add.u32 %r3, %r2, 1;\n"
                      "setp.eq.u32 %p0, %r2, 0; @%p0 bra wait; st.global.u32 [%rd1], %r3; exit;\n"
                      "work: mul.lo.u32 %r4, %r0, 3; add.u32 %r5, %r4, 1; xor.b32 %r6, %r4, %r5;\n"
                      "st.global.u32 [%rd1], %r6; mov.u32 %r7, %nctaid.x; sub.u32 %r7, %r7, 1;\n"
                      "setp.eq.u32 %p0, %n, %r7; @%p0 st.volatile.global.u32 [%b], 1;");
    double waits[2];
    for (unsigned i = 0; i < 2; i++) {
        uint32_t blocks = i ? BLOCKS : BLOCKS / 3;
        const Outcome *outcome = run_everywhere(ptx, (RigLaunch){.grid.x = blocks});
        waits[i] = outcome->result.metrics.value[METRIC_GLOBAL_LOAD_REQUESTS];
    }
    assert_int_equal(waits[0], waits[1]);
}

// In the middle of a large allocation, one view of memory does not reach its start. Odd blocks need
// both, and even ones leave behind a view that has both, or one that has neither.
static void the_cost_of_an_access_does_not_depend_on_the_last(void **state) {
    (void)state;
    const char *ptx = RIG_KERNEL(
        "and.b32 %r1, %n, 1; mad.wide.u32 %rd1, %r1, 0x80000000, %a; setp.ge.u32 %p0, %t, 4;\n"
        "@%p0 mad.wide.u32 %rd1, %t, 4, %a; @!%p0 mad.wide.u32 %rd1, %t, 128, %rd1;\n"
        "setp.eq.u32 %p1, %r1, 0; @%p1 mov.u64 %rd1, %b; ld.global.u32 %r2, [%rd1];");
    const size_t bytes = (size_t)3 << 30;
    uint8_t *large = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(large != MAP_FAILED);
    MetricValues costs[2];
    for (unsigned i = 0; i < 2; i++) {
        Rig *rig = rig_open((RigOptions){0});
        Region region = {(uintptr_t)large, bytes, large, .priced_base = DEVICE_RANGE_BASE};
        assert_true(address_space_add(rig_memory(rig), &region, &(Error){0}));
        RigLaunch launch = {{.x = 2}, {.x = 32}, .pointers = {large, large + (i ? bytes - 4 : 0)}};
        costs[i] = rig_run(rig, ptx, launch)->metrics;
        rig_close(rig);
    }
    munmap(large, bytes);
    assert_int_equal(costs[0].value[METRIC_WORK_L1], costs[1].value[METRIC_WORK_L1]);
}

enum { PAGE_BYTES = 4096 };
static uint8_t *volatile next_page;

// Only the next page may be written to. A store to any other faults again, and fails the test.
static void open_next_page(int number, siginfo_t *fault, void *context) {
    (void)context;
    if ((uintptr_t)fault->si_addr - (uintptr_t)next_page >= PAGE_BYTES)
        (void)signal(number, SIG_DFL);
    else
        mprotect(next_page, PAGE_BYTES, PROT_READ | PROT_WRITE);
    next_page += PAGE_BYTES;
}

// A host thread that polls a flag relies on this.
static void stores_reach_the_host_in_their_order(void **state) {
    (void)state;
    Rig *rig = rig_open((RigOptions){.threads = 3});
    size_t bytes = round_up(WORDS * sizeof(uint32_t), PAGE_BYTES);
    uint8_t *mapped = next_page = rig_allocate_mapped(rig, bytes);
    struct sigaction before, watch = {.sa_sigaction = open_next_page, .sa_flags = SA_SIGINFO};
    assert_int_equal(sigaction(SIGSEGV, &watch, &before), 0);
    assert_int_equal(mprotect(mapped, bytes, PROT_READ), 0);
    rig_run(rig, SPREAD_KERNEL("st.global.u32 [%b], %n; membar.sys; st.global.u32 [%rd1], 1;"),
            (RigLaunch){{.x = BLOCKS}, {.x = THREADS}, .pointers = {mapped, rig_allocate(rig, 4)}});
    assert_int_equal(sigaction(SIGSEGV, &before, NULL), 0);
    assert_ptr_equal(next_page, mapped + bytes);
    assert_true(rig_batches(rig).kept > 0);
    rig_close(rig);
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
        cmocka_unit_test(stores_reach_the_host_in_their_order),
        cmocka_unit_test(a_wait_costs_the_same_however_long_it_is),
        cmocka_unit_test(the_cost_of_an_access_does_not_depend_on_the_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
