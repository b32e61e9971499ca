// Plans for processors that this machine is not: libpfm4 encodes for any model when told to, and a
// probe of our own stands for the kernel.
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/wait.h>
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

// libpfm4 takes one model for the life of a process, so each gets a process of its own.
static bool holds_on(const char *model, bool (*claim)(void)) {
#ifndef __x86_64__
    skip();
#endif
    int status;
    pid_t child = fork();
    if (!child) {
        setenv("LIBPFM_FORCE_PMU", model, 1);
        _exit(!claim());
    }
    return waitpid(child, &status, 0) == child && !status;
}

static bool selects(const char *name, uint64_t selector) {
    EventCode code;
    return event_encode(name, &code, &error) == EVENT_ENCODED && code.type == PERF_TYPE_RAW &&
           code.in_user && !code.in_kernel && (code.config & 0xffff) == selector;
}

// Unit masks and event numbers are those of Intel's and AMD's manuals.
static bool is_skylake(void) {
    return selects("PAPI_LD_INS", 0x81d0) && selects("PAPI_L1_DCM", 0x0151) &&
           selects("papi_l2_icm", 0x2424) && selects("PAPI_L3_TCM", 0x412e) &&
           selects("PAPI_LST_INS", 0x83d0) && selects("MEM_LOAD_L3_HIT_RETIRED:XSNP_HITM", 0x04d2);
}

static bool is_zen(void) {
    return selects("PAPI_BR_CN", 0x00d1) && selects("PAPI_SR_INS", 0x0229);
}

static void presets_become_native_events(void **state) {
    (void)state;
    assert_true(holds_on("skx", is_skylake) && holds_on("amd64_fam19h_zen3", is_zen));
    assert_false(holds_on("skx", is_zen));
}

static bool sees_sharing_and_remote_memory(void) {
    NameList names = events_by_default(&recorder.arena);
    unsigned roles = 0;
    for (uint32_t i = 0; i < names.count; i++)
        roles |= 1U << counter_role(names.items[i]);
    return roles & 1U << COUNTS_SHARING && roles & 1U << COUNTS_REMOTE_MEMORY;
}

static void servers_have_telling_default_events(void **state) {
    (void)state;
    static const char *const models[] = {"ivb_ep",
                                         "hsw_ep",
                                         "bdw_ep",
                                         "skx",
                                         "icx",
                                         "spr",
                                         "amd64_fam17h_zen2",
                                         "amd64_fam19h_zen3",
                                         "amd64_fam19h_zen4"};
    for (size_t i = 0; i < COUNT_OF(models); i++)
        if (!holds_on(models[i], sees_sharing_and_remote_memory))
            fail_msg("%s lacks one", models[i]);
}

int main(void) {
    // The first two must come before this process uses libpfm4.
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(presets_become_native_events),
        cmocka_unit_test(servers_have_telling_default_events),
        cmocka_unit_test_teardown(confined_events_choose_first, tidy),
        cmocka_unit_test_teardown(the_default_events_take_one_execution, tidy),
        cmocka_unit_test_teardown(a_refusal_is_explained_once, tidy),
    };
    tidy(NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
