// One instruction run again and again, so that what it remembers of its last access is in play.
#include "exec/paths.h"

enum { LANES = 32, TURNS = 400, WORDS = 8192, SKIPPED = 1 << 30 };

static uint64_t seed = 7;

static uint32_t below(uint32_t limit) {
    seed = hash_mix(seed, 0x1234567);
    return (uint32_t)(seed >> 16) % limit;
}

// Indices of words. Half of the turns move the last one's shape, whole or with one lane changed.
static void choose_turn(uint32_t indices[LANES], const uint32_t *before) {
    uint32_t start = below(WORDS / 2), shape = below(6), thinning = below(2) ? 1 : 1 + below(24);
    uint32_t stride = 1 + below(66), shift = below(40);
    bool repeats = before && below(2);
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const uint32_t shapes[] = {
            start + lane,          start + lane % 16,  start + lane / 16 * stride,
            start + lane * stride, start + below(300), below(WORDS)};
        if (repeats)
            indices[lane] = before[lane] == SKIPPED ? SKIPPED : (before[lane] + shift) % WORDS;
        else
            indices[lane] = below(thinning) ? SKIPPED : shapes[shape];
    }
    if (repeats && below(2))
        indices[below(LANES)] = below(WORDS);
}

// How many lanes are the first to have their index, divided by `unit`, and are in `bank` of
// `banks`.
static unsigned distinct(const uint32_t indices[LANES], uint32_t unit, uint32_t bank,
                         uint32_t banks) {
    unsigned count = 0;
    for (uint32_t lane = 0; lane < LANES; lane++) {
        bool is_first = indices[lane] != SKIPPED && indices[lane] % banks == bank;
        for (uint32_t earlier = 0; earlier < lane; earlier++)
            is_first &= indices[earlier] / unit != indices[lane] / unit;
        count += is_first;
    }
    return count;
}

static void loads_are_priced_afresh_each_time(void **state) {
    uint32_t(*table)[LANES] = rig_allocate(*state, TURNS * sizeof *table);
    uint32_t *data = rig_allocate(*state, WORDS * sizeof *data);
    uint32_t *sums = rig_allocate(*state, LANES * sizeof *sums), expected[LANES] = {0};
    for (uint32_t i = 0; i < WORDS; i++)
        data[i] = i * i;
    unsigned sectors = 0, conflicts = 0;
    for (unsigned turn = 0; turn < TURNS; turn++) {
        choose_turn(table[turn], turn ? table[turn - 1] : NULL);
        unsigned passes = 1;
        for (uint32_t lane = 0; lane < LANES; lane++) {
            passes = MAX(passes, distinct(table[turn], 1, lane, 32));
            expected[lane] += table[turn][lane] == SKIPPED ? 0 : 2 * data[table[turn][lane]];
        }
        sectors += 4 + distinct(table[turn], 8, 0, 1);
        conflicts += passes - 1;
    }
    const RigResult *result =
        rig_run(*state,
                RIG_KERNEL(".shared .u32 tile[8192]; mov.u32 %r8, tile; mov.u32 %r1, %t;\n"
                           "fill: mul.lo.u32 %r2, %r1, %r1; mad.lo.u32 %r3, %r1, 4, %r8;\n"
                           "st.shared.u32 [%r3], %r2; add.u32 %r1, %r1, 32;\n"
                           "setp.lt.u32 %p0, %r1, 8192; @%p0 bra fill; bar.sync 0;\n"
                           "mov.u32 %r1, %t; mov.u32 %r7, 0;\n"
                           "turn: mad.wide.u32 %rd1, %r1, 4, %b; ld.global.u32 %r2, [%rd1];\n"
                           "setp.lt.u32 %p1, %r2, 8192; mov.u32 %r4, 0; mov.u32 %r5, 0;\n"
                           "mad.wide.u32 %rd2, %r2, 4, %c; @%p1 ld.global.u32 %r4, [%rd2];\n"
                           "mad.lo.u32 %r3, %r2, 4, %r8; @%p1 ld.shared.u32 %r5, [%r3];\n"
                           "add.u32 %r7, %r7, %r4; add.u32 %r7, %r7, %r5; add.u32 %r1, %r1, 32;\n"
                           "setp.lt.u32 %p0, %r1, 12800; @%p0 bra turn;\n" STORE("%r7")),
                (RigLaunch){.block = {.x = LANES}, .pointers = {sums, table, data}});
    assert_memory_equal(sums, expected, sizeof expected);
    assert_metric(result, GLOBAL_LOAD_SECTORS, sectors);
    assert_metric(result, SHARED_BANK_CONFLICTS, conflicts);
}

static void a_lone_lane_is_still_checked(void **state) {
    uint32_t *words = rig_allocate(*state, 10 * sizeof *words);
    const RigResult *result =
        rig_try(*state,
                RIG_KERNEL("mov.u64 %rd1, %a; next: ld.global.u32 %r1, [%rd1];\n"
                           "add.u64 %rd1, %rd1, 4; setp.eq.u32 %p0, %r1, 0; @%p0 bra next;"),
                (RigLaunch){.pointers = {words}});
    assert_int_equal(result->fault, FAULT_ILLEGAL_ADDRESS);
    assert_non_null(strstr(result->message, "0 bytes past the end"));
}

#define STRUCTURE_KERNEL(body)                                                                     \
    ".visible .entry test(.param .align 16 .b8 all[32]) { .reg .b32 %r<8>; .reg .b64 %rd<4>;\n"    \
    "ld.param.u64 %rd0, [all]; mov.u64 %rd1, all; mov.u32 %r0, %tid.x;\n" body                     \
    "mad.wide.u32 %rd0, %r0, 4, %rd0; st.global.u32 [%rd0], %r1; ret; }"

static void parameters_are_read_through_an_address(void **state) {
    struct {
        uint32_t *out;
        int16_t halves[4];
        uint32_t words[4];
    } given = {rig_allocate(*state, LANES * sizeof(uint32_t)), {0, -5, 0, 0}, {10, 20, 30, 40}};
    RigLaunch launch = {.block = {.x = LANES}, .parameters = &given};
    rig_run(*state,
            STRUCTURE_KERNEL("ld.param.s16 %r1, [%rd1+10]; ld.param.v2.u32 {%r2, %r3}, [%rd1+24];\n"
                             "and.b32 %r4, %r0, 3; mad.wide.u32 %rd2, %r4, 4, %rd1;\n"
                             "ld.param.u32 %r4, [%rd2+16]; mad.lo.u32 %r1, %r2, %r3, %r1;\n"
                             "add.u32 %r1, %r1, %r4;\n"),
            launch);
    for (uint32_t lane = 0; lane < LANES; lane++)
        assert_int_equal(given.out[lane], 30 * 40 - 5 + given.words[lane % 4]);
    assert_int_equal(
        rig_try(*state, STRUCTURE_KERNEL("ld.param.u32 %r1, [%rd1+32];"), launch)->fault,
        FAULT_ILLEGAL_ADDRESS);
    assert_int_equal(
        rig_try(*state, STRUCTURE_KERNEL("ld.param.u32 %r1, [%rd1+2];"), launch)->fault,
        FAULT_MISALIGNED_ADDRESS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_ALL_PATHS(loads_are_priced_afresh_each_time),
        ON_ALL_PATHS(a_lone_lane_is_still_checked),
        ON_ALL_PATHS(parameters_are_read_through_an_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
