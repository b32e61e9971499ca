// Ranks the counters that got worse by the cost of their excess. What a programmer controls weighs
// more than what follows from it, and what merely kept pace with the instructions weighs little.
#include "diagnose/assessing.h"
#include "profile/counters.h"

typedef struct {
    const Setting *setting;
    const Evidence *evidence;
    double work;        // of one sample, as it was measured
    double pace;        // the instructions' growth, as a fraction
    double slowdown;    // the share of the time that is new
    double unexplained; // the part of that which more work does not account for
} Inquiry;

// All zero for a metric that the profiles lack.
static Evidence of_metric(const Inquiry *inquiry, Metric metric) {
    uint32_t index = counters_find_metric(&inquiry->setting->counters, metric);
    return index == NO_COUNTER ? (Evidence){0} : inquiry->evidence[index];
}

static double growth_of(Evidence evidence) {
    return evidence.expected > 0 ? evidence.actual / evidence.expected - 1 : 0;
}

static double lost_occupancy(const Inquiry *inquiry) {
    Evidence occupancy = of_metric(inquiry, METRIC_THEORETICAL_OCCUPANCY);
    return occupancy.score > 1 ? -growth_of(occupancy) * inquiry->unexplained : 0;
}

// The instructions that inactive lanes sat through, beyond their usual share.
static double idle_work(const Inquiry *inquiry) {
    Evidence warps = of_metric(inquiry, METRIC_WARP_INSTRUCTIONS);
    Evidence threads = of_metric(inquiry, METRIC_THREAD_INSTRUCTIONS);
    if (warps.actual <= 0 || threads.expected <= 0)
        return 0;
    return 1 - threads.actual / threads.expected * warps.expected / warps.actual;
}

// Many more branches that split come with the instructions that choose the lanes. A ragged edge has
// few, and none before.
static double branching_work(const Inquiry *inquiry, Evidence branches) {
    static const double many = 0.005;
    Evidence warps = of_metric(inquiry, METRIC_WARP_INSTRUCTIONS);
    if (branches.expected <= 0 || branches.actual < many * warps.actual)
        return 0;
    return inquiry->pace / (1 + inquiry->pace) / 2;
}

// The share of the slowdown that the counter could account for.
static double share_of_launch(const Inquiry *inquiry, const Counter *counter, Evidence its) {
    static const double follows = 0.8, at_least = 0.05, multiplied = 0.8;
    uint32_t machine = inquiry->setting->landmarks.instructions;
    double instructions =
        machine == NO_COUNTER ? 1 : inquiry->evidence[machine].actual / inquiry->work;
    double excess = its.actual - its.expected;
    double part = fabs(excess) / fmax(its.actual, its.expected);
    switch (counter->metric) {
    case METRIC_WARP_INSTRUCTIONS: // it has a source line, so it speaks for the machine's count too
        return fmax(part, fmin(4 * part, inquiry->pace / (1 + inquiry->pace))) * instructions;
    case METRIC_ISSUED_INSTRUCTIONS:
    case METRIC_WORK_ISSUES:
    case METRIC_THREADS_PER_INSTRUCTION: return part * instructions;
    case METRIC_DIVERGENT_BRANCHES:
        return fmax(idle_work(inquiry), part > multiplied ? branching_work(inquiry, its) : 0) *
               instructions;
    case METRIC_SPILL_BYTES_PER_THREAD: return part * inquiry->slowdown;
    case METRIC_THEORETICAL_OCCUPANCY: return lost_occupancy(inquiry);
    case METRIC_REGISTERS_PER_THREAD:
    case METRIC_SHARED_BYTES_PER_BLOCK: return fmin(2 * part, 1) * lost_occupancy(inquiry);
    default: break;
    }
    if (counter->role != ROLE_WORK)
        return part * inquiry->unexplained;
    excess = fmax(excess - follows * inquiry->pace * its.expected, at_least * excess);
    // What has multiplied is a likelier cause than the instructions that come with it.
    return counter->cost * excess / inquiry->work * (part > multiplied ? 2 : 1);
}

static const char *cause_of_launch(const Inquiry *inquiry, const Counter *counter, Evidence its) {
    const Landmarks *marks = &inquiry->setting->landmarks;
    Metric metric = counter->metric;
    if (metric == METRIC_SHARED_TRANSACTIONS) {
        double asked = fmax(growth_of(of_metric(inquiry, METRIC_SHARED_LOAD_INSTRUCTIONS)),
                            growth_of(of_metric(inquiry, METRIC_SHARED_STORE_INSTRUCTIONS)));
        return 2 * asked < growth_of(its) ? counter->cause : "more shared-memory accesses";
    }
    bool loads = metric == METRIC_GLOBAL_LOAD_SECTORS || metric == METRIC_GLOBAL_LOAD_TRANSACTIONS;
    if (!loads && metric != METRIC_GLOBAL_STORE_SECTORS &&
        metric != METRIC_GLOBAL_STORE_TRANSACTIONS)
        return counter->cause;
    uint32_t asked = loads ? marks->loaded : marks->stored;
    if (asked == NO_COUNTER)
        return loads ? "more global loads, or lost coalescing"
                     : "more global stores, or lost coalescing";
    // Compared as factors: the sectors for each byte, against the bytes themselves.
    double more = 1 + growth_of(inquiry->evidence[asked]);
    if (its.expected > 0 && more * more < 1 + growth_of(its))
        return counter->cause;
    return loads ? "more global loads" : "more global stores";
}

// Lines that are contended with atomic instructions are shared on purpose.
static const char *cause_of_pass(const Inquiry *inquiry, const Counter *counter, Evidence its) {
    static const double enough_locked = 0.25;
    const Counters *counters = &inquiry->setting->counters;
    for (uint32_t i = 0; counter_role(counter->name) == COUNTS_SHARING && i < counters->count; i++)
        if (counter_role(counters->items[i].name) == COUNTS_LOCKED)
            return inquiry->evidence[i].actual > enough_locked * (its.actual - its.expected)
                       ? "true sharing: threads update the same data"
                       : "false sharing: threads write to different parts of one cache line";
    return counter->cause;
}

static Inquiry inquiry_of(const Setting *setting, const Evidence *evidence, double slowdown) {
    static const double least = 0.01;
    Inquiry inquiry = {setting, evidence, fmax(work_of(setting, evidence, false), 1), 0, 0, 0};
    uint32_t instructions = setting->landmarks.instructions;
    double added = 1 - work_of(setting, evidence, true) / inquiry.work;
    added = inquiry.work > 1 ? fmax(added, 0) : 0;
    if (instructions != NO_COUNTER)
        inquiry.pace = fmax(growth_of(evidence[instructions]), 0);
    inquiry.slowdown = fmax(fmax(slowdown, added), least);
    inquiry.unexplained = fmax(inquiry.slowdown - added, least);
    return inquiry;
}

void blame_counters(const Setting *setting, const Evidence *evidence, double slowdown,
                    Assessment *assessment) {
    static const double suspicious = 2, notable = 0.03, least_part_of_first = 0.02, unsure = 0.3;
    Inquiry inquiry = inquiry_of(setting, evidence, slowdown);
    for (uint32_t i = 0; i < setting->counters.count; i++) {
        const Counter *counter = &setting->counters.items[i];
        Evidence its = evidence[i];
        double deviations = its.deviation / its.spread;
        uint32_t machine = setting->landmarks.instructions;
        bool is_sure = its.score > 1 || (counter->metric == METRIC_WARP_INSTRUCTIONS &&
                                         evidence[machine].score > 1 && its.deviation > notable);
        // A few divergent branches can idle many lanes.
        bool idles = counter->metric == METRIC_DIVERGENT_BRANCHES && its.actual > its.expected &&
                     of_metric(&inquiry, METRIC_WARP_INSTRUCTIONS).score > 1;
        if (!is_sure && !idles && (deviations < suspicious || its.deviation < notable))
            continue;
        bool is_event = counter->role == ROLE_EVENT;
        double rank = counter->weight * (is_sure || idles ? 1 : unsure) *
                      (is_event ? counter->cost * (its.actual - its.expected)
                                : share_of_launch(&inquiry, counter, its));
        if (rank > 0)
            assessment_blame(assessment, (Blame){counter, its.expected, its.actual, deviations,
                                                 (is_event ? cause_of_pass : cause_of_launch)(
                                                     &inquiry, counter, its),
                                                 .rank = rank});
    }
    while (assessment->blamed_count && assessment->blamed[assessment->blamed_count - 1].rank <
                                           least_part_of_first * assessment->blamed[0].rank)
        assessment->blamed_count--;
    uint32_t time = setting->landmarks.time;
    if (!assessment->blamed_count && time != NO_COUNTER && evidence[time].deviation > 0) {
        const Counter *counter = &setting->counters.items[time];
        assessment_blame(assessment,
                         (Blame){counter, evidence[time].expected, evidence[time].actual,
                                 evidence[time].deviation / evidence[time].spread,
                                 .cause = counter->cause});
    }
}
