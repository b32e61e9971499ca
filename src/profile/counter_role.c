#include <fnmatch.h>
#include <string.h>

#include "profile/counters.h"

// The first pattern that matches decides.
static const struct {
    CounterRole role;
    const char *pattern;
} roles[] = {
    {COUNTS_CPU_TIME, COUNTER_CPU_TIME},
    {COUNTS_CPU_TIME, "*@(task|cpu)[-_]clock*"},
    {COUNTS_WAITS, COUNTER_WAITS},
    {COUNTS_WAITS, COUNTER_BLOCKED},
    {COUNTS_SCHEDULING, COUNTER_PREEMPTIONS},
    {COUNTS_SCHEDULING, COUNTER_REFERENCE},
    {COUNTS_SCHEDULING, "*@(context[-_]switches|migrations)*"},
    {COUNTS_PAGE_FAULTS, "*@(page|minor|major)[-_]faults*"},
    {COUNTS_SHARING, "*@(hitm|xsnp_fwd|ccx_cache|local_ccx|lcl_cache|int_cache|memory_ordering)*"},
    {COUNTS_SHARING, "PAPI_CA_@(SNP|SHR|CLN|INV|ITV)"},
    {COUNTS_LOCKED, "*@(lock_loads|ls_locks|lock_cycles|split_lock|PAPI_CSR_)*"},
    {COUNTS_REMOTE_MEMORY, "*@(remote|_rmt|_far|node[-_]*miss)*"},
    {COUNTS_TLB_MISSES, "*@(tlb*miss|miss*tlb|PAPI_TLB_)*"},
    {COUNTS_BRANCH_MISSES, "*@(branch*miss|br_mis|misp|PAPI_BR_MSP)*"},
    {COUNTS_STALLS, "*@(stall|PAPI_*STL|PAPI_MEM_?CY)*"},
    {COUNTS_CACHE_MISSES, "@(*miss*|PAPI_L?_?CM|PAPI_L?_LDM|PAPI_L?_STM|PAPI_PRF_DM)"},
    {COUNTS_INSTRUCTIONS, "?(*::)@(PAPI_TOT_INS|?(PERF_COUNT_HW_|retired_)instructions)?(:*)"},
    {COUNTS_INSTRUCTIONS, "?(*::)inst?(ruction?(s))_retired*"},
    {COUNTS_CYCLES, "@(*cycles*|PAPI_TOT_CYC|PAPI_REF_CYC|*clk_unhalted*)"},
    {COUNTS_OPERATIONS, "*@(branch|load|store|access|references|retired|PAPI_*_INS|PAPI_*_OPS)*"},
    {COUNTS_OPERATIONS, "PAPI_@(BR_*|L?_?C[ARWH]|VEC_*)"},
};

CounterRole counter_role(const char *name) {
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (!fnmatch(roles[i].pattern, name, FNM_EXTMATCH | FNM_CASEFOLD))
            return roles[i].role;
    return COUNTS_OTHER;
}

bool counter_is_time(const char *name) {
    return counter_role(name) == COUNTS_CPU_TIME || !strcmp(name, COUNTER_BLOCKED) ||
           !strcmp(name, COUNTER_REFERENCE);
}
