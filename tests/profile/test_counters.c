#include <math.h>

#include "profile/counters.h"
#include "profile/database.h"
#include "support/unit.h"

static Error error;
static const char *const names[] = {"cpu_time_ns", "A:B=1'); DROP TABLE passes; --"};

static Profile *profile_of(const Pass *passes, size_t count) {
    Profile *profile = profile_create(NULL, &error);
    Sample launch = {.subject.name = "kernel"};
    assert_true(profile_add_sample(profile, &launch, &error));
    PassWriter *writer = pass_writer_open(profile, names, 2, &error);
    for (size_t i = 0; i < count; i++)
        assert_true(pass_writer_add(writer, &passes[i], &error));
    pass_writer_close(writer);
    return profile;
}

static void passes_come_back_as_written(void **state) {
    (void)state;
    const Pass written[] = {
        {"inner", "outer", 1, 2, 3, 4, 10, 20, 30, (double[]){5, 9007199254740992}},
        {"outer", NULL, 0, 2, 3, 1, 5, NAN, NAN, (double[]){NAN, 0}},
    };
    Profile *profile = profile_of(written, 2);
    Arena arena = {0};
    Passes read;
    assert_true(profile_read_passes(profile, &arena, &read, &error));
    assert_true(read.passes.count == 2 && read.counters.count == 2);
    assert_int_equal(passes_find_counter(&read, names[1]), 1);
    assert_int_equal(passes_find_counter(&read, "cycles"), -1);
    const Pass *inner = &read.passes.items[0], *outer = inner + 1;
    assert_string_equal(inner->region, "inner");
    assert_ptr_equal(inner->caller, outer->region);
    assert_true(inner->depth == 1 && inner->process == 2 && inner->thread == 3);
    assert_true(inner->threads == 4 && inner->start_ns == 10 && inner->time_ns == 20);
    assert_true(inner->work == 30 && inner->counts[1] == 9007199254740992);
    assert_true(!outer->caller && isnan(outer->time_ns) && isnan(outer->work));
    assert_true(isnan(outer->counts[0]) && outer->counts[1] == 0);
    arena_release(&arena);
    profile_close(profile);
}

static void times_and_passes_may_be_absent(void **state) {
    (void)state;
    Pass untimed = {.region = "r", .time_ns = NAN, .counts = (double[]){1, 2}};
    Profile *profiles[] = {profile_create(NULL, &error), profile_of(&untimed, 1)};
    for (uint32_t i = 0; i < 2; i++) {
        Arena arena = {0};
        Passes read;
        assert_true(profile_read_passes(profiles[i], &arena, &read, &error));
        assert_int_equal(read.passes.count, i);
        arena_release(&arena);
        profile_close(profiles[i]);
    }
}

static void damage_is_refused(void **state) {
    (void)state;
    static const char *const harms[] = {
        "UPDATE passes SET c0 = 'many'", "DELETE FROM counters WHERE number = 0",
        "DELETE FROM counters WHERE number = 1", "DELETE FROM subjects", "DROP TABLE counters"};
    for (size_t i = 0; i < COUNT_OF(harms); i++) {
        Profile *profile = profile_of(&(Pass){.region = "r", .counts = (double[]){1, 2}}, 1);
        assert_true(database_execute(profile, harms[i], &error));
        Arena arena = {0};
        Passes read;
        assert_false(profile_read_passes(profile, &arena, &read, &error));
        assert_contains(error.message, "damaged");
        arena_release(&arena);
        profile_close(profile);
    }
}

static void names_tell_what_is_counted(void **state) {
    (void)state;
    static const struct {
        CounterRole role;
        const char *names[5];
    } cases[] = {
        {COUNTS_INSTRUCTIONS,
         {"instructions", "PAPI_TOT_INS", "skl::INST_RETIRED:ANY_P", "perf::instructions:u"}},
        {COUNTS_CYCLES, {"cycles", "PAPI_TOT_CYC", "CPU_CLK_UNHALTED:THREAD_P"}},
        {COUNTS_SHARING,
         {"MEM_LOAD_UOPS_LLC_HIT_RETIRED:XSNP_HITM", "MEM_LOAD_L3_MISS_RETIRED:REMOTE_HITM"}},
        {COUNTS_REMOTE_MEMORY, {"MEM_LOAD_UOPS_LLC_MISS_RETIRED:REMOTE_DRAM", "node-load-misses"}},
        {COUNTS_CACHE_MISSES, {"PAPI_L2_DCM", "cache-misses", "L1-dcache-load-misses"}},
        {COUNTS_TLB_MISSES, {"PAPI_TLB_DM", "dTLB-load-misses"}},
        {COUNTS_BRANCH_MISSES, {"PAPI_BR_MSP", "branch-misses"}},
        {COUNTS_OPERATIONS, {"PAPI_LD_INS", "branch-instructions", "PAPI_L2_DCA", "PAPI_BR_TKN"}},
        {COUNTS_STALLS, {"PAPI_RES_STL", "PAPI_STL_ICY", "stalled-cycles-backend"}},
        {COUNTS_PAGE_FAULTS, {COUNTER_MINOR_FAULTS, "page-faults"}},
        {COUNTS_WAITS, {COUNTER_WAITS}},
        {COUNTS_SCHEDULING, {COUNTER_PREEMPTIONS, "cpu-migrations"}},
        {COUNTS_OTHER, {"r01c2"}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (const char *const *name = cases[i].names; *name; name++)
            if (counter_role(*name) != cases[i].role)
                fail_msg("%s has role %d", *name, counter_role(*name));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_come_back_as_written),
        cmocka_unit_test(times_and_passes_may_be_absent),
        cmocka_unit_test(damage_is_refused),
        cmocka_unit_test(names_tell_what_is_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
