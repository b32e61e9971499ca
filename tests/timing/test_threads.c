// Whole launches on 1, 2, 3 and 8 threads, which must agree in every metric and every byte.
// test_starvation.c does the same for tallies and intervals.
#include "timing/loop.h"

enum { THREADS = 128, WORDS = 1 << 18, MOST_LAUNCHES = 4 };

// %rd0 is the thread's own word, and %rd1 the one that %r0 picks.
#define OWN "mad.lo.u32 %r0, %n, 128, %t; and.b32 %r9, %r0, 0x3ffff; mad.wide.u32 %rd0, %r9, 4, %a;"
#define PICK                                                                                       \
    "mad.lo.u32 %r0, %r0, 1664525, 1013904223; shr.u32 %r1, %r0, 14;"                              \
    "mad.wide.u32 %rd1, %r1, 4, %a;"

static const char streaming[] =
    RIG_KERNEL(OWN "ld.global.u32 %r1, [%rd0]; add.u32 %r1, %r1, %r0; st.global.u32 [%rd0], %r1;");

// Blocks of unlike length, each of several slices, which race with each other.
static const char uneven[] = RIG_KERNEL(
    OWN "rem.u32 %r2, %n, 5; mad.lo.u32 %r2, %r2, 60, 20; MORE:" PICK
        "setp.lt.u32 %p1, %t, 40; @%p1 ld.global.u32 %r3, [%rd1]; add.u32 %r4, %r4, %r3;"
        "bar.sync 0; st.global.u32 [%rd0], %r0;"
        "sub.u32 %r2, %r2, 1; setp.ne.u32 %p0, %r2, 0; @%p0 bra MORE; st.global.u32 [%rd0], %r4;");

static const char queued[] = RIG_KERNEL(
    "NEXT: atom.global.add.u32 %r0, [%b], 1; setp.ge.u32 %p0, %r0, 100000; @%p0 ret;" PICK
    "st.global.u32 [%rd1], %n; bra NEXT;");

// Each block waits for the one after it.
static const char chained[] =
    RIG_KERNEL("mad.wide.u32 %rd2, %n, 4, %b; mov.u32 %r5, %nctaid.x; sub.u32 %r5, %r5, 1;"
               "setp.eq.u32 %p1, %n, %r5; @%p1 bra GO;"
               "SPIN: ld.volatile.global.u32 %r2, [%rd2+4]; setp.eq.u32 %p0, %r2, 0; @%p0 bra SPIN;"
               "GO:" OWN "mov.u32 %r2, 40; MORE:" PICK "st.global.u32 [%rd1], %r2;"
               "sub.u32 %r2, %r2, 1; setp.ne.u32 %p0, %r2, 0; @%p0 bra MORE;"
               "bar.sync 0; st.volatile.global.u32 [%rd2], 1;");

static const char trapping[] =
    RIG_KERNEL(OWN "st.global.u32 [%rd0], %r0; setp.eq.u32 %p0, %n, 900; @%p0 trap;");

static const char stuck[] = RIG_KERNEL(
    OWN "st.global.u32 [%rd0], %r0; setp.ne.u32 %p0, %n, 900; @%p0 ret;"
        "SPIN: ld.volatile.global.u32 %r2, [%b]; setp.eq.u32 %p0, %r2, 0; @%p0 bra SPIN;");

typedef struct {
    const char *ptx;
    uint32_t blocks;
    TimingWish wish;
    FaultKind fault;
} Step;

typedef struct {
    MetricValues metrics[MOST_LAUNCHES];
    uint64_t memory;
} Outcome;

static Outcome run_on(uint32_t threads, const Step *steps) {
    RigOptions options = ON("a100", "sms=11", "l2_kib=512");
    options.threads = threads;
    Rig *rig = rig_open(options);
    uint32_t *data = rig_allocate(rig, WORDS * sizeof *data);
    Outcome outcome = {0};
    for (const Step *step = steps; step->ptx; step++) {
        const RigResult *result = rig_try(rig, step->ptx,
                                          (RigLaunch){.grid.x = step->blocks,
                                                      .block.x = THREADS,
                                                      .pointers = {data, rig_allocate(rig, 4096)},
                                                      .wish = step->wish});
        assert_int_equal(result->fault, step->fault);
        assert_int_equal(result->metrics.present[METRIC_CYCLES], !step->fault);
        outcome.metrics[step - steps] = result->metrics;
    }
    for (size_t i = 0; i < WORDS; i++)
        outcome.memory = hash_mix(outcome.memory, data[i]);
    rig_close(rig);
    return outcome;
}

static Outcome check_steps(const Step *steps) {
    static const uint32_t crews[] = {2, 3, 8};
    Outcome alone = run_on(1, steps);
    for (size_t i = 0; i < COUNT_OF(crews); i++) {
        Outcome shared = run_on(crews[i], steps);
        for (size_t launch = 0; launch < MOST_LAUNCHES; launch++)
            assert_memory_equal(shared.metrics[launch].value, alone.metrics[launch].value,
                                sizeof alone.metrics->value);
        assert_int_equal(shared.memory, alone.memory);
    }
    return alone;
}

#define STEPS(...) ((const Step[]){__VA_ARGS__, {0}})

static void short_and_long_blocks(void **state) {
    (void)state;
    check_steps(STEPS({streaming, .blocks = 2100}, {uneven, .blocks = 20}, {uneven, .blocks = 1}));
}

static void blocks_that_wait_for_each_other(void **state) {
    (void)state;
    check_steps(STEPS({queued, .blocks = 30}, {chained, .blocks = 16}));
}

static void the_same_blocks_are_left_out(void **state) {
    (void)state;
    Outcome outcome = check_steps(STEPS({streaming, .blocks = 12000, .wish = TIME_IF_UNCERTAIN}));
    assert_in_range(outcome.metrics->value[METRIC_TIMED_BLOCKS], 1, 11999);
}

// The next launch would notice if either had run further, in memory or in L2.
static void a_failure_leaves_the_same_behind(void **state) {
    (void)state;
    check_steps(STEPS({trapping, .blocks = 2000, .fault = FAULT_TRAP}, {streaming, .blocks = 1000},
                      {stuck, .blocks = 1000, .fault = FAULT_DEADLOCK},
                      {streaming, .blocks = 1000}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_and_long_blocks),
        cmocka_unit_test(blocks_that_wait_for_each_other),
        cmocka_unit_test(the_same_blocks_are_left_out),
        cmocka_unit_test(a_failure_leaves_the_same_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
