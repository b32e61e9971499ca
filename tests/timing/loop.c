#include "timing/loop.h"

#include <stdio.h>

void check_near(double value, double expected, double share, const char *file, int line) {
    if (!(value >= expected * (1 - share) && value <= expected * (1 + share)))
        fail_msg("%s:%d: %.10g is not within %g%% of %.10g", file, line, value, share * 100,
                 expected);
}

MetricValues run_timed(Rig *rig, const char *ptx, RigLaunch launch) {
    MetricValues metrics = rig_run(rig, ptx, launch)->metrics;
    double accounted = metrics.value[METRIC_ISSUED_INSTRUCTIONS];
    for (Metric stall = METRIC_STALL_DEPENDENCY; stall <= METRIC_STALL_NOT_SELECTED; stall++)
        accounted += metrics.value[stall];
    assert_exactly(accounted, metrics.value[METRIC_WARP_CYCLES]);
    return metrics;
}

MetricValues run_loop(Rig *rig, Loop loop) {
    static char ptx[1 << 18];
    snprintf(
        ptx, sizeof ptx,
        "%s%s\nmov.u32 %%r127, 0;\nTURN: .pragma \"nounroll\";\n%s\nadd.u32 %%r127, %%r127, 1;\n"
        "setp.lt.u32 %%p31, %%r127, %u; @%%p31 bra TURN;\nret;\n}\n",
        RIG_KERNEL_START, loop.before ? loop.before : "", loop.body, loop.turns);
    return run_timed(rig, ptx, loop.launch);
}

MetricValues per_turn(Rig *rig, Loop loop) {
    unsigned turns = loop.turns;
    MetricValues shorter = run_loop(rig, loop);
    loop.turns *= 2;
    MetricValues longer = run_loop(rig, loop);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        longer.value[metric] = (longer.value[metric] - shorter.value[metric]) / turns;
    return longer;
}

double cycles_per_turn(RigOptions card, Loop loop) {
    Rig *rig = rig_open(card);
    double cycles = per_turn(rig, loop).value[METRIC_CYCLES];
    rig_close(rig);
    return cycles;
}
