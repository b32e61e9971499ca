// Seeded random traces, written without the interpreter and handed over at different paces, to
// different numbers of threads.
#include <stdlib.h>
#include <sys/resource.h>

#include "gpu/description.h"
#include "power/power.h"
#include "support/unit.h"
#include "timing/timing.h"
#include "trace/overflow.h"

enum { BLOCKS = 40, WARPS = 3, TURNS = 6, SITES = 5, MAX_LINES = 32 };

// One block of code with five sites, and one that returns.
static const char kernel[] =
    ".version 8.0\n.target sm_80\n.address_size 64\n"
    ".entry k(.param .u64 p) { .reg .b32 %r<9>; .reg .b64 %rd;\n"
    "ld.param.u64 %rd, [p]; ld.global.u32 %r0, [%rd]; ld.u32 %r1, [%rd+4];\n"
    "div.u32 %r2, %r0, %r1; st.global.u32 [%rd], %r2; membar.gl;\n"
    "atom.global.exch.b32 %r3, [%rd], %r2; cp.async.ca.shared.global [%r3], [%rd], 4;\n"
    "cp.async.wait_all; bar.sync 0; ret; }";

static void put(TraceStream *stream, const void *bytes, size_t size) {
    assert_true(trace_make_room(stream, size));
    memcpy(stream->bytes + stream->written, bytes, size);
    stream->written += (uint32_t)size;
}

static void put_event(TraceStream *stream, TraceEvent event, uint32_t value) {
    put(stream, (uint32_t[]){TRACE_EVENT | (uint32_t)event << 8, value}, 2 * sizeof(uint32_t));
}

static void put_code(TraceStream *stream, uint64_t random) {
    TraceSite sites[SITES];
    TraceLine lines[SITES * MAX_LINES];
    size_t count = 0;
    for (unsigned site = 0; site < SITES; site++) {
        random = hash_mix(random, site);
        sites[site] = (TraceSite){random % 3, (random >> 8) % (MAX_LINES + 1)};
        for (unsigned i = 0; i < sites[site].lines; i++) {
            random = hash_mix(random, i);
            lines[count++] = (random >> 20) % 3000 << LINE_NUMBER_SHIFT | (1 + random % 15) |
                             (random >> 8) % 3 << LINE_SPACE_SHIFT | 1 << LINE_UPDATES_SHIFT;
        }
    }
    put(stream, &(uint32_t){0}, sizeof(uint32_t));
    put(stream, sites, sizeof sites);
    put(stream, lines, count * sizeof *lines);
}

typedef struct {
    TraceQueue queue;
    TraceBlock *blocks[BLOCKS];
    unsigned step;
    bool overflows;
} Writer;

// One turn of one warp. False once all is written.
static bool write_step(Writer *writer) {
    unsigned step = writer->step, warp = step % WARPS, turn = step / WARPS % TURNS;
    unsigned block = step / WARPS / TURNS;
    if (block == BLOCKS)
        return false;
    writer->step++;
    if (!warp && !turn)
        writer->blocks[block] = trace_start_block(&writer->queue);
    TraceStream *stream = trace_tail(&writer->blocks[block]->warps[warp]);
    put_code(stream, step + 1);
    put_event(stream, TRACE_SLEEP, step % 7 * 100);
    if (warp == WARPS - 1)
        put_event(stream, TRACE_CLOSE, (turn + 1) * WARPS);
    put_event(stream, TRACE_SYNC, turn + 1);
    stream->ended = turn == TURNS - 1;
    if (writer->overflows && step % 5 == 0)
        trace_relieve(&writer->queue, writer->blocks[block], 0);
    return true;
}

typedef struct {
    PtxModule *module;
    PtxProgram *program;
    Lowered *code;
    OpTally *tallies;
    Card *card;
    Timing *timing;
} Bench;

static Bench open_bench(const Gpu *gpu, TraceQueue *traces, uint64_t blocks, Crew *crew) {
    Error error;
    Bench bench = {.card = card_create(gpu, &error)};
    bench.module = ptx_module_open(&(PtxSource){"test", kernel, sizeof kernel - 1}, 1, &error);
    bench.program = ptx_link(bench.module, 0, NULL, &error);
    bench.code = lower_program(bench.program, gpu, 0, &error);
    bench.tallies = calloc(lowered_op_count(bench.code), sizeof *bench.tallies);
    TimedLaunch launch = {.code = bench.code,
                          .tallies = bench.tallies,
                          .blocks = blocks,
                          .occupancy = gpu_occupancy(gpu, (BlockDemand){WARPS * WARP_SIZE, 32, 0}),
                          .traces = traces,
                          .crew = crew};
    bench.timing = timing_start(bench.card, &launch, &error);
    return bench;
}

static void close_bench(Bench bench, TraceQueue *traces) {
    timing_destroy(bench.timing);
    trace_queue_release(traces);
    free(bench.tallies);
    card_destroy(bench.card);
    lowered_destroy(bench.code);
    ptx_program_release(bench.program);
    ptx_module_close(bench.module);
}

static void check_that_parts_add_up(const Gpu *gpu, const Bench *bench, const MetricValues *whole) {
    double issued = 0, stalls[STALL_COUNT] = {0}, stalled = 0, caused = 0;
    for (uint32_t op = 0; op < lowered_op_count(bench->code); op++) {
        issued += (double)bench->tallies[op].issued;
        caused += (double)bench->tallies[op].caused;
        for (Stall stall = 0; stall < STALL_COUNT; stall++) {
            stalls[stall] += (double)bench->tallies[op].stalls[stall];
            stalled += (double)bench->tallies[op].stalls[stall];
        }
    }
    assert_true(issued == whole->value[METRIC_ISSUED_INSTRUCTIONS]);
    assert_true(issued + stalled == whole->value[METRIC_WARP_CYCLES]);
    assert_true(caused == stalls[STALL_GLOBAL_MEMORY] + stalls[STALL_SHARED_MEMORY]);
    for (Stall stall = 0; stall < STALL_MATH_PIPE; stall++)
        assert_true(stalls[stall] == whole->value[METRIC_STALL_DEPENDENCY + stall]);

    double cycles = 0, in_intervals = 0, on_sms = 0;
    assert_in_range(timing_interval_count(bench->timing), 2, MAX_INTERVALS);
    for (uint32_t i = 0; i < timing_interval_count(bench->timing); i++) {
        Interval interval = timing_interval(bench->timing, whole, i);
        cycles += interval.cycles;
        in_intervals += interval.issued;
        for (uint32_t sm = 0; sm < gpu->sms; sm++)
            on_sms += timing_sm_issued(bench->timing, i, sm);
    }
    assert_true(cycles == whole->value[METRIC_CYCLES]);
    assert_true(in_intervals == issued && on_sms == issued);
}

static uint64_t hash_words(uint64_t hash, const void *words, size_t bytes) {
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t))
        hash = hash_mix(hash, trace_line_at((const uint8_t *)words + at));
    return hash;
}

static uint64_t hash_detail(const Gpu *gpu, const Bench *bench, const MetricValues *whole) {
    uint64_t hash = hash_words(0, bench->tallies, lowered_op_count(bench->code) * sizeof(OpTally));
    for (uint32_t i = 0; i < timing_interval_count(bench->timing); i++) {
        Interval interval = timing_interval(bench->timing, whole, i);
        hash = hash_words(hash, &interval, sizeof interval);
        for (uint32_t sm = 0; sm < gpu->sms; sm++)
            hash = hash_mix(hash, (uint64_t)timing_sm_issued(bench->timing, i, sm));
    }
    return hash;
}

typedef struct {
    unsigned steps_at_once, threads;
    bool overflows;
} Manner;

enum { ALL_STEPS = BLOCKS * TURNS * WARPS };

static MetricValues time_in(const Gpu *gpu, Manner manner, uint64_t *detail) {
    Writer writer = {.queue.warps_per_block = WARPS, .overflows = manner.overflows};
    Crew *crew = crew_create(manner.threads);
    Bench bench = open_bench(gpu, &writer.queue, BLOCKS, crew);
    while (timing_advance(bench.timing) == TIMING_STARVED) {
        assert_true(timing_is_starved(bench.timing));
        while (timing_is_starved(bench.timing))
            assert_true(write_step(&writer));
        for (unsigned i = 1; i < manner.steps_at_once; i++)
            write_step(&writer);
    }
    assert_false(write_step(&writer));
    MetricValues values = {0};
    timing_report(bench.timing, &values);
    power_report(gpu, &values);
    timing_gather_tallies(bench.timing);
    check_that_parts_add_up(gpu, &bench, &values);
    *detail = hash_detail(gpu, &bench, &values);
    close_bench(bench, &writer.queue);
    crew_destroy(crew);
    return values;
}

static void a_barrier_that_never_ends_is_not_reported_as_done(void **state) {
    (void)state;
    Gpu gpu;
    Error error;
    assert_true(gpu_load(&gpu, "a100", &error));
    TraceQueue traces = {.warps_per_block = WARPS};
    TraceBlock *block = trace_start_block(&traces);
    for (unsigned warp = 0; warp < WARPS; warp++) {
        put_event(&block->warps[warp], TRACE_SYNC, 1);
        block->warps[warp].ended = true;
    }
    Bench bench = open_bench(&gpu, &traces, 1, NULL);
    assert_int_equal(timing_advance(bench.timing), TIMING_STARVED);
    assert_true(timing_is_starved(bench.timing));
    close_bench(bench, &traces);
}

static void check_card(const char *const *settings) {
    Gpu gpu;
    Error error;
    assert_true(gpu_load(&gpu, "a100", &error));
    for (; *settings; settings++)
        assert_true(gpu_set(&gpu, *settings, &error));
    assert_true(gpu_check(&gpu, &error));

    static const Manner manners[] = {{1, 1, false}, {8, 2, true},   {15, 3, false},
                                     {22, 1, true}, {29, 8, false}, {ALL_STEPS, 3, true}};
    uint64_t whole_detail, detail;
    MetricValues whole = time_in(&gpu, (Manner){ALL_STEPS, 1, false}, &whole_detail);
    for (size_t i = 0; i < COUNT_OF(manners); i++) {
        MetricValues paced = time_in(&gpu, manners[i], &detail);
        assert_memory_equal(paced.value, whole.value, sizeof whole.value);
        assert_int_equal(detail, whole_detail);
    }
    double accounted = whole.value[METRIC_ISSUED_INSTRUCTIONS];
    for (Metric stall = METRIC_STALL_DEPENDENCY; stall <= METRIC_STALL_NOT_SELECTED; stall++)
        accounted += whole.value[stall];
    assert_true(whole.value[METRIC_STALL_BARRIER] > 0);
    assert_int_equal((uint64_t)accounted, (uint64_t)whole.value[METRIC_WARP_CYCLES]);
}

#define SETTINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void on_an_ordinary_card(void **state) {
    (void)state;
    check_card(SETTINGS("sms=108"));
    check_card(SETTINGS("sms=1"));
}

static void where_nothing_is_a_power_of_two(void **state) {
    (void)state;
    check_card(SETTINGS("sms=3", "schedulers_per_sm=3", "max_warps_per_sm=13", "l1_ways=5",
                        "l2_kib=77", "l2_ways=11", "l2_slices=7", "dram_channels=5",
                        "l1_misses_in_flight=37", "int_lanes=21", "l1_bytes_per_clock=50"));
}

static void at_the_ends_of_the_ranges(void **state) {
    (void)state;
    check_card(SETTINGS("sms=2", "schedulers_per_sm=1", "l1_kib=2", "shared_kib_per_sm=2",
                        "l1_ways=1", "l1_latency=1", "l2_latency=2", "dram_latency=3",
                        "l1_misses_in_flight=1", "block_launch_cycles=0", "barrier_latency=1",
                        "host_latency_ns=1", "block_dispatch_cycles=0"));
    check_card(SETTINGS("sms=1", "schedulers_per_sm=8", "l1_bytes_per_clock=1024", "lsu_lanes=1024",
                        "l1_misses_in_flight=4096", "l2_latency=9000", "dram_latency=100000",
                        "block_dispatch_cycles=100000"));
}

static void where_the_disk_fills_up(void **state) {
    (void)state;
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){30000, usual.rlim_max}), 0);
    check_card(SETTINGS("sms=4"));
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_barrier_that_never_ends_is_not_reported_as_done),
        cmocka_unit_test(on_an_ordinary_card),
        cmocka_unit_test(where_nothing_is_a_power_of_two),
        cmocka_unit_test(at_the_ends_of_the_ranges),
        cmocka_unit_test(where_the_disk_fills_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
