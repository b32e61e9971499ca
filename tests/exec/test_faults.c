// A kernel that goes wrong says how and where.
#include "exec/paths.h"

// Three blocks of 64 threads, with 1000 bytes at %a; `ptx` must fault with `words` in its message.
static const char *expect_fault(void **state, FaultKind kind, const char *words, const char *ptx) {
    RigLaunch launch = {.grid = {.x = 3},
                        .block = {.x = 64},
                        .pointers = {rig_allocate(*state, 1000)},
                        .max_instructions = 1000000};
    const RigResult *result = rig_try(*state, ptx, launch);
    assert_contains(result->message, words);
    assert_int_equal(result->fault, kind);
    return result->message;
}

static void out_of_bounds_names_thread_and_line(void **state) {
    // Word 250 is the first past the end: 2 * 100 + 50.
    const char *message = expect_fault(
        state, FAULT_ILLEGAL_ADDRESS, "0 bytes past the end of the 1000-byte",
        ".file 1 \"app.cu\"\n" RIG_KERNEL("mad.lo.u32 %t, %n, 100, %t; .loc 1 12 5\n" STORE("%t")));
    assert_contains(message, "block (2,0,0), thread (50,0,0), at app.cu:12");
    assert_contains(message, "a 4-byte store at address 0x");
}

static void every_space_has_bounds(void **state) {
    expect_fault(state, FAULT_ILLEGAL_ADDRESS, "null pointer", RIG_KERNEL("ld.u32 %r1, [%b];"));
    expect_fault(state, FAULT_ILLEGAL_ADDRESS, "out of bounds",
                 RIG_KERNEL("ld.global.v4.u32 {%r1, %r2, %r3, %r4}, [%a+992];"));
    expect_fault(state, FAULT_ILLEGAL_ADDRESS, "out of bounds",
                 RIG_KERNEL("mad.wide.u32 %rd1, %t, 4, %a; setp.eq.u32 %p1, %t, 9;"
                            "@%p1 add.u64 %rd1, %rd1, 0x100000000; ld.global.u32 %r1, [%rd1];"));
    expect_fault(state, FAULT_ILLEGAL_ADDRESS, "offset 132 is outside the 132 bytes",
                 RIG_KERNEL(".shared .u32 tile[33]; mad.lo.u32 %r1, %t, 4, tile;"
                            "st.shared.u32 [%r1], 0;"));
    expect_fault(state, FAULT_ILLEGAL_ADDRESS, "offset -4 ",
                 RIG_KERNEL(".shared .u32 tile[64]; mad.lo.u32 %r1, %t, 4, tile;"
                            "st.shared.u32 [%r1+-4], 0;"));
    expect_fault(state, FAULT_ILLEGAL_ADDRESS, "no dynamic shared memory",
                 ".extern .shared .u32 tile[];" RIG_KERNEL("st.shared.u32 [tile], 0;"));
    expect_fault(state, FAULT_ILLEGAL_ADDRESS, "local memory",
                 RIG_KERNEL(".local .u32 own[4]; st.local.u32 [own+16], 0;"));
    expect_fault(state, FAULT_ILLEGAL_ADDRESS, "parameters",
                 RIG_KERNEL("ld.param.u32 %r1, [d+8];"));
    expect_fault(state, FAULT_ILLEGAL_ADDRESS, "read-only",
                 ".const .u32 fixed;" RIG_KERNEL("cvta.const.u64 %rd1, fixed; st.u32 [%rd1], 0;"));
}

static void only_the_fourth_element_may_lie_past_dynamic_shared_memory(void **state) {
    const char *ptx = ".extern .shared .align 16 .u32 tile[];" RIG_KERNEL(
        "st.shared.u32 [tile+16], 7;"
        "ld.shared.v4.u32 {%r1, %r2, %r3, _}, [tile+16];" STORE("%r1"));
    uint32_t *loaded = rig_allocate(*state, 4);
    RigLaunch launch = {.block = {.x = 1}, .pointers = {loaded}, .dynamic_shared_bytes = 28};
    rig_run(*state, ptx, launch);
    assert_int_equal(*loaded, 7);
    const char *used = ".extern .shared .align 16 .u32 tile[];" RIG_KERNEL(
        "ld.shared.v4.u32 {%r1, %r2, %r3, %r4}, [tile+16];" STORE("%r4"));
    assert_contains(rig_try(*state, used, launch)->message, "outside the 28 bytes");
    launch.dynamic_shared_bytes = 24;
    assert_contains(rig_try(*state, ptx, launch)->message, "outside the 24 bytes");
}

static void stray_loads_can_be_allowed_but_not_stray_stores(void **state) {
    uint32_t *sums = rig_allocate(*state, 32 * 4), *ones = memset(rig_allocate(*state, 40), 1, 40);
    RigLaunch launch = {.block = {.x = 32}, .pointers = {sums, ones}, .allows_stray_loads = true};
    rig_run(*state,
            RIG_KERNEL("mad.wide.u32 %rd1, %t, 4, %b; ld.global.u32 %r1, [%rd1+-8];" STORE("%r1")),
            launch);
    for (uint32_t t = 0; t < 32; t++)
        assert_int_equal(sums[t], t >= 2 && t < 12 ? 0x01010101 : 0);
    assert_int_equal(rig_try(*state, RIG_KERNEL("st.global.u32 [%b+40], 0;"), launch)->fault,
                     FAULT_ILLEGAL_ADDRESS);
}

static void misalignment_is_a_fault(void **state) {
    expect_fault(state, FAULT_MISALIGNED_ADDRESS, "thread (0,0,0)",
                 RIG_KERNEL("mad.wide.u32 %rd1, %t, 4, %a; ld.global.u32 %r1, [%rd1+2];"));
    expect_fault(state, FAULT_MISALIGNED_ADDRESS, "thread (1,0,0)",
                 RIG_KERNEL("mad.wide.u32 %rd1, %t, 4, %a; st.global.v2.u32 [%rd1], {0, 0};"));
}

#define HEAP                                                                                       \
    ".extern .func (.param .b64 r) malloc(.param .b64 n); .extern .func free(.param .b64 p);"

static void freed_memory_is_recognised(void **state) {
    expect_fault(state, FAULT_ILLEGAL_ADDRESS, "use after free",
                 HEAP RIG_KERNEL("setp.ne.u32 %p1, %t, 0; @%p1 ret; call (%rd1), malloc, (4);"
                                 "AGAIN: st.u32 [%rd1], 1; call free, (%rd1); bra AGAIN;"));
    expect_fault(
        state, FAULT_ILLEGAL_ADDRESS, "freed already",
        HEAP RIG_KERNEL("call (%rd1), malloc, (4); call free, (%rd1); call free, (%rd1);"));
}

static void a_barrier_that_cannot_complete_names_both_places(void **state) {
    const char *message = expect_fault(
        state, FAULT_DEADLOCK, "barrier 0 can never complete, with 1 of 2 warps arrived",
        ".file 1 \"app.cu\"\n" RIG_KERNEL("setp.lt.u32 %p1, %t, 32; .loc 1 3 1\n @%p1 bar.sync 0;"
                                          ".loc 1 4 1\n @!%p1 bar.sync 1;"));
    assert_contains(message, "thread (32,0,0) waits elsewhere, at app.cu:4");
    assert_contains(message, "thread (0,0,0), at app.cu:3");
    expect_fault(state, FAULT_DEADLOCK, "with 2 of 3 warps", RIG_KERNEL("bar.sync 1, 96;"));
    expect_fault(state, FAULT_DEADLOCK, "its mask names lanes",
                 RIG_KERNEL("setp.lt.u32 %p1, %t, 5; @!%p1 bra SKIP; bar.warp.sync -1;"
                            "SKIP: bar.sync 0;"));
    expect_fault(
        state, FAULT_DEADLOCK, "mbarrier.test_wait",
        RIG_KERNEL(".shared .b64 gate; mbarrier.init.shared.b64 [gate], 65; bar.sync 0;"
                   "mbarrier.arrive.shared.b64 %rd1, [gate];"
                   "WAIT: mbarrier.test_wait.shared.b64 %p1, [gate], %rd1; @!%p1 bra WAIT;"));
}

static void endless_loops_are_stopped(void **state) {
    expect_fault(state, FAULT_RUNAWAY, "budget of 1000000 warp instructions",
                 RIG_KERNEL("LOOP: add.u32 %t, %t, 1; bra LOOP;"));
    expect_fault(state, FAULT_DEADLOCK, "spins", RIG_KERNEL("LOOP: bra LOOP;"));
    expect_fault(state, FAULT_STACK_OVERFLOW, "cudaLimitStackSize",
                 ".func down() { call down; ret; }" RIG_KERNEL("call down;"));
}

static void wild_control_flow_is_stopped(void **state) {
    expect_fault(state, FAULT_TRAP, "trap", RIG_KERNEL("trap;"));
    expect_fault(state, FAULT_INVALID_PC, "entry 2 of a table of 2",
                 RIG_KERNEL("TABLE: .branchtargets A, A; brx.idx %t, TABLE; A:"));
    expect_fault(state, FAULT_INVALID_PC, "no device function",
                 RIG_KERNEL("shape: .callprototype _ (); call %a, (), shape;"));
    expect_fault(state, FAULT_ILLEGAL_INSTRUCTION, "numbered 0 to 15", RIG_KERNEL("bar.sync 16;"));
}

static void an_assertion_quotes_itself(void **state) {
    expect_fault(
        state, FAULT_ASSERT, "a.cu:9: f: block: [0,0,0], thread: [7,0,0] Assertion `x` failed.",
        ".extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c,"
        ".param .b64 d, .param .b64 e); .global .b8 text[2] = {120, 0};"
        ".global .b8 file[5] = {97, 46, 99, 117, 0}; .global .b8 name[2] = {102, 0};" RIG_KERNEL(
            "mov.u64 %rd1, text; mov.u64 %rd2, file; mov.u64 %rd3, name;"
            "setp.eq.u32 %p1, %t, 7; @%p1 call __assertfail, (%rd1, %rd2, 9, %rd3, 1);"));
}

#define TILE ".shared .u32 tile[65]; mad.lo.u32 %r1, %t, 4, tile; st.shared.u32 [%r1], %t;"

static void finds_races_in_shared_memory(void **state) {
    const char *message =
        expect_fault(state, FAULT_CHECK, "this thread reads what thread (0,0,0) wrote at app.cu:5",
                     ".file 1 \"app.cu\"\n" RIG_KERNEL(".loc 1 5 1\n" TILE "bar.warp.sync -1;"
                                                       ".loc 1 6 1\n ld.shared.u32 %r2, [tile];"));
    assert_contains(message, "no __syncthreads() between");
    assert_contains(message, "thread (32,0,0), at app.cu:6");
    expect_fault(state, FAULT_CHECK, "no __syncwarp() between",
                 RIG_KERNEL(TILE "xor.b32 %r1, %r1, 4; ld.shared.u32 %r2, [%r1];"));
    expect_fault(state, FAULT_CHECK, "overwrites what thread (0,0,0) read",
                 RIG_KERNEL(TILE "bar.sync 0; xor.b32 %r3, %r1, 128; ld.shared.u32 %r2, [%r3];"
                                 "setp.ge.u32 %p1, %t, 32; @%p1 st.shared.u32 [%r1], 0;"));
    expect_fault(state, FAULT_CHECK, "overwrites what thread (0,0,0) wrote",
                 RIG_KERNEL(".shared .u32 cell; st.shared.u32 [cell], %t;"));
}

static void finds_the_barriers_that_a_histogram_lacks(void **state) {
    expect_fault(state, FAULT_CHECK, "overwrites what thread (0,0,0) wrote",
                 RIG_KERNEL(TILE "bar.warp.sync -1;"
                                 "atom.shared.add.u32 %r2, [tile], 1;"));
    expect_fault(state, FAULT_CHECK, "overwrites what thread (31,0,0) read",
                 RIG_KERNEL(TILE "bar.sync 0; atom.shared.add.u32 %r2, [tile], 1;"
                                 "ld.shared.u32 %r3, [tile];"));
}

static void finds_no_race_where_there_is_order(void **state) {
    assert_each_thread(
        64,
        RIG_KERNEL(TILE "st.shared.u32 [tile+256], 5; bar.warp.sync -1;"
                        "xor.b32 %r3, %r1, 4; ld.shared.u32 %r2, [%r3]; bar.sync 0;"
                        "red.shared.add.u32 [tile+256], 1; bar.sync 0;"
                        "ld.shared.u32 %r4, [tile+256]; add.u32 %r2, %r2, %r4;" STORE("%r2")),
        (t ^ 1) + 69);
}

static void threads_may_all_write_one_value_and_read_it_back(void **state) {
    assert_each_thread(
        64,
        RIG_KERNEL(
            ".shared .u32 cell; st.shared.u32 [cell], 5; ld.shared.u32 %r1, [cell];" STORE("%r1")),
        5);
}

static void finds_reads_of_what_nothing_wrote(void **state) {
    expect_fault(state, FAULT_CHECK,
                 "nothing has written the 4 bytes of shared memory at offset 0x100",
                 RIG_KERNEL(TILE "ld.shared.u32 %r2, [tile+256];"));
    expect_fault(
        state, FAULT_CHECK, "of local memory",
        RIG_KERNEL(".local .u32 own[2]; st.local.u32 [own], 1; ld.local.u32 %r1, [own+4];"));
    expect_fault(
        state, FAULT_CHECK, "of global memory",
        HEAP RIG_KERNEL("call (%rd1), malloc, (8); st.u32 [%rd1], 1; ld.u32 %r1, [%rd1+4];"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_ALL_PATHS(out_of_bounds_names_thread_and_line),
        ON_ALL_PATHS(every_space_has_bounds),
        ON_ALL_PATHS(stray_loads_can_be_allowed_but_not_stray_stores),
        ON_UNCHECKED_PATHS(only_the_fourth_element_may_lie_past_dynamic_shared_memory),
        ON_ALL_PATHS(misalignment_is_a_fault),
        ON_ALL_PATHS(freed_memory_is_recognised),
        ON_ALL_PATHS(a_barrier_that_cannot_complete_names_both_places),
        ON_ALL_PATHS(endless_loops_are_stopped),
        ON_ALL_PATHS(wild_control_flow_is_stopped),
        ON_ALL_PATHS(an_assertion_quotes_itself),
        ON_PATH(finds_races_in_shared_memory, checked),
        ON_PATH(finds_no_race_where_there_is_order, checked),
        ON_PATH(threads_may_all_write_one_value_and_read_it_back, checked),
        ON_PATH(finds_the_barriers_that_a_histogram_lacks, checked),
        ON_PATH(finds_reads_of_what_nothing_wrote, checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
