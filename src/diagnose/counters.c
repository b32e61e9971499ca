#include "diagnose/counters.h"

#include <math.h>
#include <string.h>

#include "profile/counters.h"

#define ROW(id, role, cost, weight, cause)                                                         \
    { NULL, METRIC_##id, ROLE_##role, cost, weight, cause, ROLE_##role == ROLE_TIME }
#define PER_LANE (1.0 / 32)

static const char more_work[] = "more work";
static const char spills[] = "register spills, or an array in local memory";

const Counter launch_counters[] = {
    ROW(TIME_NS, TIME, 0, 0, "slower, with no counter to say why"),

    ROW(WARP_INSTRUCTIONS, WORK, 1, 1, more_work),
    ROW(ISSUED_INSTRUCTIONS, WORK, 1, 0.6, more_work),
    ROW(WORK_ISSUES, WORK, 1, 0.6, more_work),
    ROW(GLOBAL_LOAD_SECTORS, WORK, 1, 3, "lost coalescing of global loads"),
    ROW(GLOBAL_STORE_SECTORS, WORK, 1, 3.5, "lost coalescing of global stores"),
    ROW(GLOBAL_LOAD_TRANSACTIONS, WORK, 2, 3, "lost coalescing of global loads"),
    ROW(GLOBAL_STORE_TRANSACTIONS, WORK, 2, 3.5, "lost coalescing of global stores"),
    ROW(GLOBAL_ATOMIC_SECTORS, WORK, 2, 3, "more global atomics"),
    ROW(GLOBAL_ATOMIC_INSTRUCTIONS, WORK, 2, 3, "more global atomics"),
    ROW(GLOBAL_ATOMIC_CONFLICTS, WORK, 8, 2, "atomics that contend for one address"),
    ROW(LOCAL_LOAD_SECTORS, WORK, 1, 4, spills),
    ROW(LOCAL_STORE_SECTORS, WORK, 1, 4, spills),
    ROW(LOCAL_LOAD_TRANSACTIONS, WORK, 2, 4, spills),
    ROW(LOCAL_LOAD_INSTRUCTIONS, WORK, 1, 4, spills),
    ROW(SHARED_BANK_CONFLICTS, WORK, 4, 3, "shared-memory bank conflicts"),
    ROW(SHARED_TRANSACTIONS, WORK, 3, 3, "shared-memory bank conflicts"),
    ROW(SHARED_REQUESTS, WORK, 2, 1, "more shared-memory accesses"),
    ROW(SHARED_LOAD_INSTRUCTIONS, WORK, 2, 1, "more shared-memory accesses"),
    ROW(SHARED_STORE_INSTRUCTIONS, WORK, 2, 1, "more shared-memory accesses"),
    ROW(BARRIERS, WORK, 2, 1.5, "more barriers"),
    ROW(FP64_OPERATIONS, WORK, 4 * PER_LANE, 3, "more double-precision arithmetic"),
    ROW(WORK_SFU, WORK, 3, 0.2, "more divisions, roots or conversions"),
    ROW(TENSOR_OPERATIONS, WORK, 1.0 / 512, 0.5, "more work for the tensor cores"),

    ROW(SPILL_BYTES_PER_THREAD, PROPERTY, 0, 1, "register spills"),
    ROW(THEORETICAL_OCCUPANCY, PROPERTY, 0, 0.6, "lower occupancy"),

    ROW(L2_READ_SECTORS, EFFECT, 1, 0.08, "more misses in L1"),
    ROW(L2_WRITE_SECTORS, EFFECT, 1, 0.06, "more writes to L2"),
    ROW(DRAM_READ_BYTES, EFFECT, PER_LANE, 0.1, "more misses in L2"),
    ROW(DRAM_WRITE_BYTES, EFFECT, PER_LANE, 0.08, "more writes to DRAM"),
    ROW(HOST_BYTES, EFFECT, 1, 1, "remote memory: the host's, over its link"),
    ROW(WORK_ATOMIC_SERIAL, EFFECT, 2, 0.2, "atomics that contend for one address"),
    ROW(ACHIEVED_OCCUPANCY, EFFECT, 0, 0.06, "lower occupancy"),
    ROW(SM_UTILIZATION, EFFECT, 0, 0.08, "idle SMs: too few blocks, or uneven ones"),
    ROW(STALL_DEPENDENCY, EFFECT, 0.01, 0.03, "longer chains of dependent arithmetic"),
    ROW(STALL_SHARED_MEMORY, EFFECT, 0.01, 0.03, "longer waits for shared memory"),
    ROW(STALL_GLOBAL_MEMORY, EFFECT, 0.01, 0.03, "longer waits for global memory"),
    ROW(STALL_MEMORY_QUEUE, EFFECT, 0.01, 0.02, "a full memory queue"),
    ROW(STALL_MATH_PIPE, EFFECT, 0.01, 0.02, "a busy arithmetic pipe"),
    ROW(STALL_BARRIER, EFFECT, 0.01, 0.03, "longer waits at barriers"),
    ROW(STALL_FENCE, EFFECT, 0.01, 0.1, "memory fences"),
    ROW(STALL_SLEEP, EFFECT, 0.01, 0.1, "lock contention, or sleeping"),

    ROW(DIVERGENT_BRANCHES, CLUE, 4, 2.5, "divergence"),
    ROW(THREADS_PER_INSTRUCTION, CLUE, 0, 2.4, "divergence"),
    ROW(REGISTERS_PER_THREAD, CLUE, 0, 1, "lower occupancy, for want of registers"),
    ROW(SHARED_BYTES_PER_BLOCK, CLUE, 0, 1, "lower occupancy, for want of shared memory"),
    ROW(BLOCKS, CLUE, 0, 0.3, "too few blocks"),
    ROW(THREAD_INSTRUCTIONS, CLUE, PER_LANE, 0, NULL),
    ROW(GLOBAL_LOAD_BYTES, CLUE, PER_LANE, 0, NULL),
    ROW(GLOBAL_STORE_BYTES, CLUE, PER_LANE, 0, NULL),
    ROW(GLOBAL_LOAD_INSTRUCTIONS, CLUE, 4, 0, NULL),
    ROW(GLOBAL_STORE_INSTRUCTIONS, CLUE, 4, 0, NULL),
    ROW(FP32_OPERATIONS, CLUE, PER_LANE, 0, NULL),
    ROW(FP16_OPERATIONS, CLUE, PER_LANE, 0, NULL),
    ROW(FOOTPRINT_BYTES, CLUE, 0, 0, NULL),
    ROW(PEAK_MEMORY_BYTES, CLUE, 0, 0, NULL),
};

const uint32_t launch_counter_count = COUNT_OF(launch_counters);

enum { CYCLES_PER_NS = 3 };

static const struct {
    double cost, weight;
    const char *cause;
} events[] = {
    [COUNTS_OTHER] = {10, 0.2, "more of this event"},
    [COUNTS_INSTRUCTIONS] = {0.5, 2, more_work},
    [COUNTS_CYCLES] = {1, 0.02, "more cycles for the same work"},
    [COUNTS_CPU_TIME] = {CYCLES_PER_NS, 0.03,
                         "more work, cache misses or sharing (hardware counters tell which)"},
    [COUNTS_WAITS] = {10000, 1, "lock contention, or other sleeping"},
    [COUNTS_SCHEDULING] = {10000, 0, NULL},
    [COUNTS_PAGE_FAULTS] = {2000, 1, "page faults: memory that is mapped afresh"},
    [COUNTS_SHARING] = {100, 4, "false or true sharing of cache lines"},
    [COUNTS_LOCKED] = {20, 1, "more atomic instructions"},
    [COUNTS_REMOTE_MEMORY] = {200, 2, "remote memory: another NUMA node's"},
    [COUNTS_CACHE_MISSES] = {20, 1, "cache misses"},
    [COUNTS_TLB_MISSES] = {20, 1, "TLB misses"},
    [COUNTS_BRANCH_MISSES] = {15, 1, "mispredicted branches"},
    [COUNTS_STALLS] = {1, 0.05, "stalls"},
    [COUNTS_OPERATIONS] = {0.5, 1, more_work},
};

static bool is_in_nanoseconds(const char *name) {
    const char *unit = strrchr(name, '_');
    return unit && !strcmp(unit, "_ns");
}

Counter counter_named(const char *name, bool is_of_cpu) {
    Metric metric = metric_find(name);
    for (uint32_t i = 0; i < launch_counter_count; i++) {
        Counter counter = launch_counters[i];
        counter.name = name;
        if (counter.metric == metric && (!is_of_cpu || counter.role == ROLE_TIME))
            return counter;
    }
    CounterRole role = counter_role(name);
    return (Counter){name,
                     METRIC_COUNT,
                     role == COUNTS_SCHEDULING ? ROLE_NOISE : ROLE_EVENT,
                     is_in_nanoseconds(name) ? CYCLES_PER_NS : events[role].cost,
                     events[role].weight,
                     events[role].cause,
                     role == COUNTS_CPU_TIME || role == COUNTS_CYCLES};
}

uint32_t counters_find(const Counters *counters, const char *name) {
    for (uint32_t i = 0; i < counters->count; i++)
        if (!strcmp(counters->items[i].name, name))
            return i;
    return NO_COUNTER;
}

uint32_t counters_find_metric(const Counters *counters, Metric metric) {
    for (uint32_t i = 0; i < counters->count; i++)
        if (counters->items[i].metric == metric)
            return i;
    return NO_COUNTER;
}

double counter_direction(const Counter *counter) {
    Metric metric = counter->metric;
    if (metric == METRIC_COUNT)
        return 1;
    return metric == METRIC_BLOCKS || metric_info[metric].better == BETTER_HIGHER ? -1 : 1;
}

bool counter_is_tested(const Counter *counter) {
    return counter->role != ROLE_EFFECT && counter->role != ROLE_CLUE &&
           counter->role != ROLE_NOISE;
}

static uint32_t find_event(const Counters *counters, CounterRole role) {
    for (uint32_t i = 0; i < counters->count; i++)
        if (counters->items[i].role == ROLE_EVENT && counter_role(counters->items[i].name) == role)
            return i;
    return NO_COUNTER;
}

static uint32_t either(uint32_t first, uint32_t second) {
    return first == NO_COUNTER ? second : first;
}

Landmarks landmarks_of(const Counters *counters) {
#define FIND(id) counters_find_metric(counters, METRIC_##id)
    Landmarks marks = {
        .time = either(FIND(TIME_NS), find_event(counters, COUNTS_CYCLES)),
        .instructions =
            either(either(FIND(ISSUED_INSTRUCTIONS), FIND(WORK_ISSUES)),
                   either(FIND(WARP_INSTRUCTIONS), find_event(counters, COUNTS_INSTRUCTIONS))),
        .loaded = either(FIND(GLOBAL_LOAD_BYTES), FIND(GLOBAL_LOAD_INSTRUCTIONS)),
        .stored = either(FIND(GLOBAL_STORE_BYTES), FIND(GLOBAL_STORE_INSTRUCTIONS)),
        .arithmetic = {FIND(FP32_OPERATIONS), FIND(FP16_OPERATIONS), FIND(TENSOR_OPERATIONS)},
        .footprint = FIND(FOOTPRINT_BYTES),
        .allocated = FIND(PEAK_MEMORY_BYTES)};
    const uint32_t witnesses[MOST_WITNESSES] = {
        marks.stored,        marks.allocated,       marks.footprint,
        marks.arithmetic[0], marks.arithmetic[1],   marks.arithmetic[2],
        marks.loaded,        FIND(FP64_OPERATIONS), FIND(THREAD_INSTRUCTIONS),
        marks.instructions};
#undef FIND
    for (int i = 0; i < MOST_WITNESSES; i++)
        if (witnesses[i] != NO_COUNTER)
            marks.witnesses[marks.witness_count++] = witnesses[i];
    return marks;
}

uint32_t counter_backed_by(const Counters *counters, const Landmarks *landmarks, uint32_t clue) {
    switch (counters->items[clue].metric) {
    case METRIC_GLOBAL_LOAD_BYTES:
        return counters_find_metric(counters, METRIC_GLOBAL_LOAD_SECTORS);
    case METRIC_GLOBAL_STORE_BYTES:
        return counters_find_metric(counters, METRIC_GLOBAL_STORE_SECTORS);
    case METRIC_THREAD_INSTRUCTIONS:
    case METRIC_FP32_OPERATIONS:
    case METRIC_FP16_OPERATIONS: return landmarks->instructions;
    default: return NO_COUNTER;
    }
}

double bulk_of(const Counters *counters, const Landmarks *landmarks, const double *values) {
    uint32_t instructions = landmarks->instructions, time = landmarks->time;
    if (instructions != NO_COUNTER && isfinite(values[instructions]))
        return values[instructions];
    if (time == NO_COUNTER || !isfinite(values[time]))
        return 0;
    return values[time] * (counters->items[time].role == ROLE_TIME ? CYCLES_PER_NS : 1);
}

double counter_trifle(const Counter *counter, double bulk) {
    static const double share = 0.02, least = 0.01;
    return counter->cost > 0 ? fmax(share * bulk / counter->cost, least) : least;
}
