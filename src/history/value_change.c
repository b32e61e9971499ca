// Every basis gives a threshold, and a doubt about the change. A value has regressed when it is
// past the threshold by more than the doubt.
#include "history/value_change.h"

#include <math.h>

#include "learn/ranks.h"
#include "learn/spread.h"

// Repetitions within a run do not show how far a machine drifts between runs.
#define DRIFT 0.03

// What one measurement, with no past, is taken to be good for. Noise excuses no larger change
// either.
#define COARSE 0.10

// A change must pass the past's worst spike by this factor, but no spike excuses more than the
// second.
#define SPIKE_MARGIN 1.25
#define LARGEST_SPIKE 0.5

// So that rounding does not put a change of exactly the threshold past it.
#define ROUNDING 1e-9

static double relative(double difference, double base) {
    if (base != 0)
        return difference / fabs(base);
    return difference == 0 ? 0 : copysign(INFINITY, difference);
}

static double spread_of(const CaseValue *value, Arena *arena) {
    return value->spread > 0 || value->sample_count < 2
               ? value->spread
               : spread_about(value->samples, value->sample_count, value->value, arena);
}

// Half the width of the 99% interval.
static double doubt_of(const CaseValue *value, double spread) {
    if (value->has_interval)
        return (value->high - value->low) / 2;
    return value->sample_count < 2 ? spread : doubt_99(spread, value->sample_count);
}

static double quantile(const double *sorted, uint32_t count, double share) {
    double place = share * (count - 1);
    uint32_t below = (uint32_t)place, above = MIN(below + 1, count - 1);
    return sorted[below] + (place - below) * (sorted[above] - sorted[below]);
}

// Tukey's outer fence around the changes from run to run, as rustc-perf has it. Quartiles pass over
// the few real steps. Those of a short past are uncertain, so its fence is wider.
static double noise_of_past(const Past *past) {
    double changes[LONGEST_PAST];
    uint32_t count = past->count - 1;
    for (uint32_t i = 0; i < count; i++)
        changes[i] = fabs(relative(past->values[i + 1] - past->values[i],
                                   fmax(fabs(past->values[i]), fabs(past->values[i + 1]))));
    (void)median_of(changes, count); // which sorts them
    double lower = quantile(changes, count, 0.25), upper = quantile(changes, count, 0.75);
    return (upper + 3 * (upper - lower)) * (1 + 4.0 / count);
}

// The largest worsening that was gone again within two runs. Real noise has such spikes, far
// outside any fence.
static double worst_spike(const Past *past, double sign) {
    const double *values = past->values;
    double worst = 0;
    for (uint32_t i = 1; i + 1 < past->count; i++) {
        double rise = sign * relative(values[i] - values[i - 1], values[i - 1]), fall = 0;
        for (uint32_t later = i + 1; later <= i + 2 && later < past->count; later++)
            fall = fmax(fall, sign * relative(values[i] - values[later], values[later]));
        worst = fmax(worst, fmin(rise, fall));
    }
    return worst;
}

// Whether the value has lately been as bad: then the baseline may be the odd one, or it has two
// modes.
static bool was_seen_lately(const ValueChange *change, const Past *past) {
    double sign = change->after->better == BETTER_HIGHER ? -1 : 1;
    uint32_t as_bad = 0;
    for (uint32_t i = past->count - SHORTEST_PAST; i < past->count; i++)
        as_bad += sign * relative(change->after->value - past->values[i], past->values[i]) <=
                  change->threshold;
    return as_bad >= 2;
}

static void judge_estimate(ValueChange *change) {
    const CaseValue *before = change->before, *after = change->after;
    bool is_exact = !before->has_interval && !after->has_interval;
    change->basis = is_exact ? BASIS_EXACT : BASIS_INTERVAL;
    // Runs repeat, so the same estimate means that nothing changed.
    if (!is_exact && (before->value != after->value || before->low != after->low)) {
        double old_low = before->has_interval ? before->low : before->value;
        double old_high = before->has_interval ? before->high : before->value;
        change->low =
            relative((after->has_interval ? after->low : after->value) - old_high, old_high);
        change->high =
            relative((after->has_interval ? after->high : after->value) - old_low, old_low);
    }
    bool is_higher = after->better == BETTER_HIGHER;
    double best = is_higher ? -change->high : change->low;
    double worst = is_higher ? -change->low : change->high, limit = change->threshold + ROUNDING;
    change->judged = best > limit     ? JUDGED_REGRESSED
                     : worst > limit  ? JUDGED_UNSURE
                     : worst < -limit ? JUDGED_IMPROVED
                                      : JUDGED_SAME;
}

static bool shows_noise(const CaseValue *value) {
    return value->sample_count > 1 || value->spread > 0 || value->has_interval;
}

static void judge_measurement(ValueChange *change, const Past *past, Arena *arena) {
    const CaseValue *before = change->before, *after = change->after;
    double asked = change->threshold, old_spread = spread_of(before, arena);
    double new_spread = spread_of(after, arena);
    double doubt =
        relative(hypot(doubt_of(before, old_spread), doubt_of(after, new_spread)), before->value);
    if (past->count >= SHORTEST_PAST) {
        double noise = noise_of_past(past);
        change->basis = BASIS_HISTORY;
        change->threshold = fmax(asked, noise);
        double spike = SPIKE_MARGIN * worst_spike(past, after->better == BETTER_HIGHER ? -1 : 1);
        doubt = fmax(fmax(doubt, noise / 2), fmin(spike, LARGEST_SPIKE) - change->threshold);
    } else if (shows_noise(before) && shows_noise(after)) {
        change->basis = old_spread > 0 || before->sample_count ? BASIS_SAMPLES : BASIS_INTERVAL;
        change->threshold = fmax(asked, relative(hypot(old_spread, new_spread), before->value));
        doubt += fmax(DRIFT - change->threshold, 0);
    } else {
        change->basis = BASIS_NONE;
        doubt = fmax(COARSE - asked, 0);
    }
    if (isfinite(change->change)) {
        change->low -= doubt;
        change->high += doubt;
    }
    double worse = value_worsening(change), limit = change->threshold + ROUNDING;
    if (worse - doubt > limit)
        change->judged = change->basis == BASIS_HISTORY && was_seen_lately(change, past)
                             ? JUDGED_UNSURE
                             : JUDGED_REGRESSED;
    else if (worse > fmin(limit, fmax(asked, COARSE) + ROUNDING))
        change->judged = JUDGED_UNSURE;
    else
        change->judged = worse + doubt < -limit ? JUDGED_IMPROVED : JUDGED_SAME;
}

ValueChange value_change(const CaseValue *before, const CaseValue *after, double threshold,
                         const Past *past, Arena *arena) {
    double fraction = relative(after->value - before->value, before->value);
    ValueChange change = {.before = before,
                          .after = after,
                          .change = fraction,
                          .low = fraction,
                          .high = fraction,
                          .threshold = threshold};
    if (after->origin == ORIGIN_MEASURED)
        judge_measurement(&change, past, arena);
    else
        judge_estimate(&change);
    return change;
}
