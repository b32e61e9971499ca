// Plans for processors that this machine is not: libpfm4 encodes for any model when told to, and a
// probe of our own stands for the kernel.
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <unistd.h>

#include "record/planning.h"
#include "record/recorder.h"
#include "support/unit.h"

static Error error;
static Escape escape = {.error = &error};
static Recorder recorder;

static int tidy(void **state) {
    (void)state;
    recorder_release(&recorder);
    recorder = (Recorder){.arena.escape = &escape};
    return 0;
}

static int refusal;

static int no_counters(const EventCode *events, uint32_t count) {
    return event_is_hardware(&events[count - 1]) ? refusal : 0;
}

// Instructions have a counter to themselves. Of four others, the first alone can count L1D events.
static int four_counters(const EventCode *events, uint32_t count) {
    uint32_t general = 0, confined = 0;
    for (uint32_t i = 1; i < count; i++) {
        general += event_is_hardware(&events[i]);
        confined += events[i].type == PERF_TYPE_HW_CACHE &&
                    (events[i].config & 0xff) == PERF_COUNT_HW_CACHE_L1D;
    }
    return general <= 4 && confined <= 1 ? 0 : EINVAL;
}

static const CountingPlan *plan_for(GroupProbe *probe, const char **names, uint32_t count) {
    if (access("/proc/sys/kernel/perf_event_paranoid", F_OK))
        skip(); // libpfm4 then has none of perf's names
    assert_false(setjmp(escape.target));
    PlanRequest request = {{names, count, count}, MAX_GROUP, probe};
    recorder.plan = plan_counting(&request, &recorder.arena);
    recorder_explain_plan(&recorder);
    return &recorder.plan;
}

// Eight events on four counters need two executions. Taken in this order they would need three.
static void confined_events_choose_first(void **state) {
    (void)state;
    const char *names[] = {
        "cycles",           "branches",         "branch-misses",   "cache-misses",
        "cache-references", "dTLB-load-misses", "L1-dcache-loads", "L1-dcache-load-misses",
        "PAPI_TOT_CYC",     "PAPI_TOT_INS",     "cycles",          "page-faults"};
    const CountingPlan *plan = plan_for(four_counters, names, COUNT_OF(names));
    assert_int_equal(plan->executions.count, 2);
    assert_int_equal(plan->events.count, 12); // with instructions, and without the repeat
    for (uint32_t i = 0; i < plan->events.count; i++) {
        const EventCode *code = &plan->events.items[i].code;
        int runs = (execution_find(&plan->executions.items[0], code) >= 0) +
                   (execution_find(&plan->executions.items[1], code) >= 0);
        assert_int_equal(runs, event_codes_equal(code, &plan->events.items[0].code) ? 2 : 1);
    }
    for (uint32_t run = 0; run < 2; run++)
        assert_false(
            four_counters(plan->executions.items[run].events, plan->executions.items[run].count));
    assert_contains(recorder.remarks.items[0], "need 2 executions");
}

static void the_default_events_take_one_execution(void **state) {
    (void)state;
    const CountingPlan *plan = plan_for(four_counters, NULL, 0);
    assert_true(plan->executions.count == 1 && plan->events.count == 5 && !recorder.remarks.count);
    assert_string_equal(plan->events.items[1].name, "cycles");
}

static void a_refusal_is_explained_once(void **state) {
    const char *names[] = {"PAPI_TOT_CYC", "page-faults", "L3_LAT_CACHE:MISS"};
    static const struct {
        int refusal;
        const char *words;
    } cases[] = {{ENOENT, "no hardware counters"}, {EACCES, "perf_event_paranoid"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++, tidy(state)) {
        refusal = cases[i].refusal;
        const CountingPlan *plan = plan_for(no_counters, names, COUNT_OF(names));
        assert_true(plan->executions.count == 1 && plan->events.count == 1 && plan->anchor < 0);
        assert_int_equal(recorder.remarks.count, 1);
        assert_contains(recorder.remarks.items[0], cases[i].words);
        assert_contains(recorder.remarks.items[0], "PAPI_TOT_CYC, L3_LAT_CACHE:MISS");
    }
}

static void pretend(const char *model) {
    events_release();
    setenv("LIBPFM_FORCE_PMU", model, 1);
}

static uint64_t selector_of(const char *name) {
    EventCode code;
    if (event_encode(name, &code, &error) != EVENT_ENCODED)
        fail_msg("%s was not encoded", name);
    assert_true(code.type == PERF_TYPE_RAW && code.in_user && !code.in_kernel);
    return code.config & 0xffff;
}

// Unit masks and event numbers are from Intel's and AMD's manuals.
static void presets_become_native_events(void **state) {
    (void)state;
#ifndef __x86_64__
    skip();
#endif
    pretend("skx");
    assert_int_equal(selector_of("PAPI_LD_INS"), 0x81d0);
    assert_int_equal(selector_of("PAPI_L1_DCM"), 0x0151);
    assert_int_equal(selector_of("papi_l2_icm"), 0x2424);
    assert_int_equal(selector_of("PAPI_L3_TCM"), 0x412e);
    assert_int_equal(selector_of("MEM_LOAD_L3_HIT_RETIRED:XSNP_HITM"), 0x04d2);
    pretend("amd64_fam19h_zen3");
    assert_int_equal(selector_of("PAPI_BR_CN"), 0x00d1);
    assert_int_equal(selector_of("PAPI_SR_INS"), 0x0229);
}

static void each_processor_has_default_events_for_sharing_and_remote_memory(void **state) {
    (void)state;
#ifndef __x86_64__
    skip();
#endif
    static const char *const models[] = {"ivb_ep",
                                         "hsw_ep",
                                         "bdw_ep",
                                         "skx",
                                         "icx",
                                         "spr",
                                         "amd64_fam17h_zen2",
                                         "amd64_fam19h_zen3",
                                         "amd64_fam19h_zen4"};
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        pretend(models[i]);
        NameList names = events_by_default(&recorder.arena);
        unsigned roles = 0;
        for (uint32_t j = 0; j < names.count; j++)
            roles |= 1U << counter_role(names.items[j]);
        if (!(roles & 1U << COUNTS_SHARING) || !(roles & 1U << COUNTS_REMOTE_MEMORY))
            fail_msg("%s has roles %x", models[i], roles);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(confined_events_choose_first, tidy),
        cmocka_unit_test_teardown(the_default_events_take_one_execution, tidy),
        cmocka_unit_test_teardown(a_refusal_is_explained_once, tidy),
        cmocka_unit_test_teardown(presets_become_native_events, tidy),
        cmocka_unit_test_teardown(each_processor_has_default_events_for_sharing_and_remote_memory,
                                  tidy),
    };
    tidy(NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
