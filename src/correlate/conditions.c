#include "correlate/conditions.h"

#include <math.h>
#include <string.h>

#include "base/stand_in.h"
#include "correlate/cards.h"

// Boost clocks wander by a step or two of 15 MHz.
#define CLOCK_TOLERANCE 0.03

#define WARN(correlation, ...)                                                                     \
    warnings_add(&(correlation)->warnings, &(correlation)->arena, __VA_ARGS__)
#define OBSTRUCT(correlation, ...)                                                                 \
    warnings_add(&(correlation)->obstacles, &(correlation)->arena, __VA_ARGS__)

static const char *fact_of(const Correlation *correlation, Side side, const char *key) {
    return run_fact(&correlation->summary[side]->info, key);
}

static void check_cards(Correlation *correlation) {
    const char *ours = fact_of(correlation, SIMULATED, FACT_GPU);
    const char *theirs = fact_of(correlation, MEASURED, FACT_GPU);
    Gpu gpu;
    const char *product =
        card_of_run(&correlation->summary[SIMULATED]->info, &gpu) ? gpu.product : ours;
    if (!theirs)
        WARN(correlation, "the measured profile does not name its card; `import --gpu` does");
    else if (ours && !is_same_card(ours, theirs) && !is_same_card(product, theirs))
        WARN(correlation, "the cards differ (%.200s simulated, %.200s measured)", product, theirs);
}

static const Reading *reading_of(const Correlation *correlation, const KernelReadings *kernel,
                                 Metric metric) {
    for (uint32_t i = 0; i < correlation->metrics.count; i++)
        if (correlation->metrics.items[i].metric == metric)
            return &kernel->readings[i];
    return NULL;
}

// Cycles over time, in MHz. It has no launches where that is not known.
static Reading clocks_of(const Correlation *correlation) {
    Reading cycles = {0}, time = {0};
    for (uint32_t i = 0; i < correlation->kernels.count; i++) {
        const KernelReadings *kernel = &correlation->kernels.items[i];
        const Reading *its_cycles = reading_of(correlation, kernel, METRIC_CYCLES);
        const Reading *its_time = reading_of(correlation, kernel, METRIC_TIME_NS);
        if (!its_cycles || !its_time || its_cycles->launches != its_time->launches)
            continue;
        cycles.simulated += its_cycles->simulated;
        cycles.measured += its_cycles->measured;
        time.simulated += its_time->simulated;
        time.measured += its_time->measured;
    }
    if (time.simulated <= 0 || time.measured <= 0)
        return (Reading){0};
    return (Reading){1000 * cycles.simulated / time.simulated,
                     1000 * cycles.measured / time.measured, 1};
}

static bool was_imported_from(const Correlation *correlation, const char *format) {
    const char *formats = fact_of(correlation, MEASURED, FACT_IMPORTED_FORMATS);
    return formats && strstr(formats, format);
}

static bool has_trace(const Correlation *correlation) {
    return was_imported_from(correlation, "nsys") || was_imported_from(correlation, "pytorch") ||
           was_imported_from(correlation, "nvprof-trace");
}

static bool was_capped(const Correlation *correlation) {
    const Summary *ours = correlation->summary[SIMULATED];
    double mhz = metric_get(&ours->launch_total.values, METRIC_CLOCK_MHZ);
    Gpu gpu;
    return mhz > 0 && !summary_is_imported(ours) && card_of_run(&ours->info, &gpu) &&
           mhz < (1 - CLOCK_TOLERANCE) * gpu.clock_mhz;
}

static void check_clocks(Correlation *correlation) {
    Reading clocks = clocks_of(correlation);
    bool from_ncu = was_imported_from(correlation, "ncu");
    // Joined files have the cycles of one run and the durations of another.
    if (!correlation->timed || (from_ncu && has_trace(correlation)))
        return;
    if (fabs(reading_error(clocks)) > CLOCK_TOLERANCE)
        WARN(correlation,
             "the clocks differ (%.0f MHz simulated, %.0f MHz measured); run with "
             "--set clock_mhz=%.0f%s",
             clocks.simulated, clocks.measured, clocks.measured,
             was_capped(correlation) ? " --set power_cap_w=0, since the cap lowered the clock"
                                     : "");
    else if (!clocks.launches && from_ncu)
        WARN(correlation, "the measured clock is not known, and Nsight Compute holds a card at its "
                          "base clock unless it is given --clock-control none");
}

static void check_caches(Correlation *correlation) {
    const char *cache = fact_of(correlation, SIMULATED, FACT_CACHE);
    bool cold = cache && !strcmp(cache, "cold");
    if (!correlation->summary[SIMULATED]->timed ||
        summary_is_imported(correlation->summary[SIMULATED]))
        return;
    if (!cold && was_imported_from(correlation, "ncu"))
        WARN(correlation,
             "the simulated caches were warm, and Nsight Compute empties them before "
             "each launch unless it is given --cache-control none; run with --cache "
             "cold to match its %s",
             has_trace(correlation) ? "counters, though not the trace's durations" : "default");
    else if (cold && has_trace(correlation))
        WARN(correlation, "the simulated caches were cold, and a trace's durations are with warm "
                          "ones; run with --cache warm to match them");
}

static void check_origins(Correlation *correlation) {
    const Summary *ours = correlation->summary[SIMULATED];
    bool imported = summary_is_imported(ours);
    if (imported == summary_is_imported(correlation->summary[MEASURED]))
        WARN(correlation, "both profiles are %s; the second is taken for the truth",
             imported ? "measured" : "simulated");
    if (ours->origins & (1U << ORIGIN_PROJECTED | 1U << ORIGIN_PREDICTED))
        WARN(correlation, "some simulated values are estimates, whose own error is included");
    if (!ours->timed && !imported && ours->launches)
        WARN(correlation, "the simulated run has no times, so only counts are compared");
}

static void check_pairing(Correlation *correlation) {
    const Pairing *pairing = &correlation->pairing;
    if (pairing->ambiguous)
        WARN(correlation,
             "order alone decided %u of the pairs, whose names fit several kernels; export "
             "mangled names (ncu --print-kernel-base mangled)",
             pairing->ambiguous);
    if (pairing->shapeless)
        WARN(correlation, "a grid or block is not known for %u of the pairs, and was not checked",
             pairing->shapeless);
    uint32_t stand_ins = 0;
    for (uint32_t i = 0; i < correlation->unmatched.count; i++)
        if (kernel_is_stand_in(correlation->unmatched.items[i].name->full))
            stand_ins += correlation->unmatched.items[i].launches;
    if (stand_ins)
        WARN(correlation,
             "%u of the launches without a partner are stand-ins for NVIDIA's library kernels",
             stand_ins);
    if (!pairing->pairs)
        OBSTRUCT(correlation, "no launch is in both profiles; both must be of one program, with "
                              "the same input");
    else if (!correlation->metrics.count)
        OBSTRUCT(correlation, "the paired launches have no metric in common");
}

void check_conditions(Correlation *correlation) {
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const char *problem = run_problem(&correlation->summary[side]->info);
        if (problem)
            OBSTRUCT(correlation, "the %s profile is incomplete: %s",
                     side == SIMULATED ? "simulated" : "measured", problem);
    }
    check_origins(correlation);
    check_cards(correlation);
    check_clocks(correlation);
    check_caches(correlation);
    check_pairing(correlation);
}
