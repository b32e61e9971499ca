// Findings about what a kernel computes.
#include <math.h>

#include "findings/case.h"

static double divergence_loss(const DetailValues *line) {
    return line->of[DETAIL_DIVERGENCE_LOSS];
}

void find_divergence(const Case *it) {
    Offenders offenders = case_offenders(it, divergence_loss, METRIC_DIVERGENT_BRANCHES);
    double part = share_of(offenders.amount, it->sums.of[DETAIL_WARP_INSTRUCTIONS]);
    if (part < 0.15)
        return;
    // Waits for global memory stay, since the same data must come either way.
    Relief relief = {.work = offenders.amount,
                     .waits = part * (1 - case_stalled(it, METRIC_STALL_GLOBAL_MEMORY) -
                                      case_stalled(it, METRIC_STALL_MEMORY_QUEUE))};
    if (!case_has(it, METRIC_WARP_CYCLES))
        relief.waits = 0;
    for (Unit unit = 0; unit < UNIT_LOAD_STORE; unit++)
        relief.load[unit] = part;
    case_report(it, FINDING_DIVERGENCE, case_gain(it, &relief), &offenders,
                findings_say(it->findings,
                             "Threads of a warp go different ways, and wait for each other: full "
                             "warps would need %.0f%% fewer instructions.",
                             100 * part),
                "Make the condition the same for all 32 threads of a warp: branch on the warp's "
                "index, or sort the work so that neighbours do alike.");
}

// Under a wave, fuller warps would only leave SMs emptier.
void find_partial_warps(const Case *it) {
    double threads = (double)dim3_volume(it->kernel->block);
    if (!threads || it->kernel->shape_varies || case_total(it, METRIC_WAVES) < 1)
        return;
    double part = 1 - threads / (WARP_SIZE * ceil(threads / WARP_SIZE));
    if (part < 0.15)
        return;
    // The same room holds more threads, so fewer waves do the waiting.
    Relief relief = {.work = part * it->sums.of[DETAIL_WARP_INSTRUCTIONS], .waits = part};
    for (Unit unit = 0; unit < UNIT_LOAD_STORE; unit++)
        relief.load[unit] = part;
    case_report(it, FINDING_PARTIAL_WARPS, case_gain(it, &relief), NULL,
                findings_say(it->findings,
                             "A block of %.0f thread%s leaves %.0f%% of its warps' lanes empty.",
                             threads, threads == 1 ? "" : "s", 100 * part),
                "Make the block a multiple of 32 threads, such as 128 or 256.");
}

static double widened(const DetailValues *line) {
    return line->of[DETAIL_FP64_CONVERSIONS] > 0 ? line->of[DETAIL_FP64_INSTRUCTIONS] : 0;
}

// Doubles look accidental in a kernel that makes them from floats, and neither loads nor stores
// any. A profiler's counts show only that most of the arithmetic is single.
static bool looks_accidental(const Case *it) {
    const double *sums = it->sums.of;
    if (it->kernel->detail.lines.count)
        return sums[DETAIL_FP64_CONVERSIONS] > 0 && !sums[DETAIL_FP64_ACCESSES];
    double doubles = case_total(it, METRIC_FP64_OPERATIONS);
    return doubles > 0 && case_total(it, METRIC_FP32_OPERATIONS) > doubles;
}

void find_double_precision(const Case *it) {
    if (!looks_accidental(it))
        return;
    const double *sums = it->sums.of;
    Offenders offenders = case_offenders(it, widened, METRIC_FP64_OPERATIONS);
    double doubles = sums[DETAIL_FP64_INSTRUCTIONS], conversions = sums[DETAIL_FP64_CONVERSIONS];
    Relief relief = {.work = doubles, .load[UNIT_FP64] = 1};
    relief.load[UNIT_ISSUE] = share_of(conversions, sums[DETAIL_WARP_INSTRUCTIONS]);
    if (it->gpu) { // which converts in its special-function pipe
        double cycles = conversions * WARP_SIZE / it->gpu->sfu_lanes / it->gpu->sms;
        relief.load[UNIT_SFU] = share_of(cycles, case_total(it, METRIC_SFU_UTILIZATION) *
                                                     case_total(it, METRIC_CYCLES));
    }
    case_report(
        it, FINDING_DOUBLE_PRECISION, case_gain(it, &relief), &offenders,
        offenders.worst
            ? findings_say(it->findings,
                           "The kernel loads and stores no doubles, yet %.0f%% of its "
                           "floating-point instructions work on doubles or convert them.",
                           100 * share_of(doubles, doubles + sums[DETAIL_FP32_INSTRUCTIONS]))
            : findings_say(it->findings,
                           "Most of its arithmetic is single precision, yet the double-precision "
                           "pipe is busy %.0f%% of the time.",
                           100 * it->busy[UNIT_FP64]),
        "Unless you need the precision, write literals as 0.5f, and call sqrtf, expf and powf.");
}
