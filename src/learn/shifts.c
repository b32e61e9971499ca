#include "learn/shifts.h"

#include <math.h>

// Tuned with bench/publishing/detection.py, on the benchmarks that it does not score.
#define LOSS_SCALE 1.5  // of the fit's loss, in deviations
#define PENALTY 2.0     // for a piece, times the logarithm of the length
#define STEP_ERRORS 4.0 // a step exceeds this many standard errors
#define STAIR_DOUBT 8.0 // in loss
enum {
    BURST = 4,          // so many values that leave a level and return are outliers
    WINDOW = 40,        // values on each side that give a step's size
    SHORTEST_SLOPE = 4, // on each side
};

#define LEAST_NOISE 0.001
#define PRIOR_NOISE 0.02       // of two values; it fades as more arrive
#define PLACE_DOUBT 3.0        // a step might be wherever it loses less than this
#define OUTLIER_DEVIATIONS 6.0 // for SHIFT_UNCONFIRMED
#define DRIFT_DEVIATIONS 3.0
#define DRIFT_THRESHOLDS 2.5 // machines wander, so measured drift must go further than a step
#define MAD_TO_DEVIATION 1.4826

double relative_change(double before, double after) {
    return before == after ? 0 : (after - before) / fabs(before);
}

// What a change of level must exceed.
typedef struct {
    double fraction;
    double noise;          // a fraction too
    const double *margins; // by the level's first value, or NULL
} Bar;

static bool clears(Bar bar, const Level *before, const Level *after) {
    double doubt = bar.margins ? hypot(bar.margins[before->first], bar.margins[after->first]) : 0;
    double least = fmax(bar.fraction, bar.noise) * fabs(before->value);
    // Rounding must not lift a change of exactly the threshold above it.
    return fabs(after->value - before->value) - doubt > least * (1 + 1e-9);
}

static void add_drift(Arena *arena, Shifts *shifts, const Level *from, const Level *to) {
    *LIST_PUSH(arena, shifts->list) =
        (Shift){SHIFT_DRIFT, from->end - 1, to->first, to->first, from->value, to->value};
}

// Adds each climb or descent, from one turning point to the next, of levels with no step between.
static void find_drift(Arena *arena, Shifts *shifts, const Level *first, const Level *end,
                       Bar bar) {
    const Level *low = first, *high = first, *start = NULL, *peak = NULL;
    for (const Level *each = first + 1; each < end; each++) {
        if (!start) {
            low = each->value <= low->value ? each : low;
            high = each->value >= high->value ? each : high;
            start = clears(bar, low, each) ? low : clears(bar, high, each) ? high : NULL;
            peak = each;
        } else if ((each->value - peak->value) * (peak->value - start->value) > 0) {
            peak = each;
        } else if (clears(bar, peak, each)) {
            add_drift(arena, shifts, start, peak);
            for (start = peak; start + 1 < each && start[1].value == peak->value;)
                start++;
            peak = each;
        }
    }
    if (start)
        add_drift(arena, shifts, start, peak);
}

Shifts shifts_in_exact(Arena *arena, Signal signal, double threshold) {
    Shifts shifts = {0};
    for (uint32_t i = 0; i < signal.count; i++)
        *LIST_PUSH(arena, shifts.levels) = (Level){i, i + 1, signal.values[i]};
    const Level *levels = shifts.levels.items;
    Bar bar = {threshold, 0, signal.margins};
    for (uint32_t i = 1, calm = 0; i <= signal.count; i++) {
        if (i < signal.count && !clears(bar, &levels[i - 1], &levels[i]))
            continue;
        find_drift(arena, &shifts, levels + calm, levels + i, bar);
        if (i < signal.count)
            *LIST_PUSH(arena, shifts.list) =
                (Shift){SHIFT_STEP, i - 1, i, i, levels[i - 1].value, levels[i].value};
        calm = i;
    }
    return shifts;
}

// A noisy signal on a scale where equal distances are equal fractions: logarithms or, if some value
// is not positive, multiples of the mean size.
typedef struct {
    double *heights, *scales, *scratch;
    uint32_t count;
    double unit; // 0 for logarithms
    double noise;
} Series;

// To twelve digits, so that 1024 comes back as 1024.
static double value_at(const Series *series, double height) {
    double value = series->unit ? height * series->unit : exp(height);
    double power = pow(10, 11 - floor(log10(fabs(value))));
    return isnormal(power) ? round(value * power) / power : value;
}

// Differences between neighbours are blind to steps.
static double noise_of(const Series *series) {
    uint32_t gaps = series->count - 1;
    double least = fmax(LEAST_NOISE, PRIOR_NOISE / gaps);
    if (gaps < 2)
        return least;
    for (uint32_t i = 0; i < gaps; i++)
        series->scratch[i] = fabs(series->heights[i + 1] - series->heights[i]);
    double median = select_rank(series->scratch, gaps, (gaps - 1) / 2);
    return fmax(least, MAD_TO_DEVIATION * median / M_SQRT2);
}

static Series series_of(Arena *arena, Signal signal) {
    uint32_t count = signal.count;
    Series series = {ARENA_NEW(arena, double, count),
                     ARENA_NEW(arena, double, count),
                     ARENA_NEW(arena, double, count),
                     count,
                     0,
                     0};
    bool is_positive = true;
    double size = 0;
    for (uint32_t i = 0; i < count; i++) {
        is_positive &= signal.values[i] > 0;
        size += fabs(signal.values[i]) / count;
    }
    series.unit = is_positive ? 0 : size ? size : 1;
    for (uint32_t i = 0; i < count; i++) {
        series.heights[i] = is_positive ? log(signal.values[i]) : signal.values[i] / series.unit;
        series.scales[i] = signal.margins[i] / (is_positive ? signal.values[i] : series.unit);
    }
    series.noise = noise_of(&series);
    double wide = fmax(median_by_copy(series.scales, count, series.scratch), series.noise);
    double scale = LOSS_SCALE * series.noise;
    for (uint32_t i = 0; i < count; i++)
        series.scales[i] = scale * (series.scales[i] > wide ? sqrt(series.scales[i] / wide) : 1);
    return series;
}

static double median_between(const Series *series, uint32_t first, uint32_t end) {
    return median_by_copy(series->heights + first, end - first, series->scratch);
}

static double loss_at(const Series *series, uint32_t i, double height) {
    double error = (series->heights[i] - height) / series->scales[i];
    return log1p(error * error);
}

// Gives each short piece that sticks out from both of its neighbours to the nearer one. A lone last
// value is also given away: only the next can confirm it.
static void absorb_outliers(const Series *series, Levels *levels) {
    uint32_t kept = 1;
    for (uint32_t i = 1; i < levels->count; i++) {
        Level *piece = &levels->items[i], *left = &levels->items[kept - 1];
        Level *right = i + 1 < levels->count ? piece + 1 : NULL;
        uint32_t length = piece->end - piece->first;
        double rise = piece->value - left->value, fall = right ? piece->value - right->value : 0;
        bool is_brief = length == 1 || (length <= BURST && length * 10 <= series->count);
        if (right ? !is_brief || rise * fall <= 0 : length > 1)
            levels->items[kept++] = *piece;
        else if (!right || fabs(rise) <= fabs(fall))
            left->end = piece->end;
        else
            right->first = piece->first;
    }
    levels->count = kept;
}

// The values next to a step, on one side.
typedef struct {
    uint32_t first, end;
    double height, variance; // of that median
} Side;

static Side side_of(const Series *series, uint32_t first, uint32_t end) {
    uint32_t count = end - first;
    double height = median_between(series, first, end);
    for (uint32_t i = 0; i < count; i++)
        series->scratch[i] = fabs(series->heights[first + i] - height);
    double noise = MAD_TO_DEVIATION * select_rank(series->scratch, count, count / 2);
    noise = fmax(noise, series->noise);
    return (Side){first, end, height, (count > 2 ? M_PI_2 : 1) * noise * noise / count};
}

static void sides_of(const Series *series, const Level *right, Side *before, Side *after) {
    uint32_t at = right->first, first = right[-1].first;
    *before = side_of(series, at - first > WINDOW ? at - WINDOW : first, at);
    *after = side_of(series, at, right->end - at > WINDOW ? at + WINDOW : right->end);
}

static double errors_between(Side before, Side after) {
    return fabs(after.height - before.height) / sqrt(before.variance + after.variance);
}

// Joins neighbours that noise could have parted, from the left, looking back after each join.
static void join_alike(const Series *series, Levels *levels) {
    uint32_t kept = 1;
    for (uint32_t i = 1; i < levels->count; i++) {
        levels->items[kept++] = levels->items[i];
        for (; kept > 1; kept--) {
            Level *right = &levels->items[kept - 1], *left = right - 1;
            if (errors_between(side_of(series, left->first, left->end),
                               side_of(series, right->first, right->end)) > STEP_ERRORS)
                break;
            left->end = right->end;
            left->value = median_between(series, left->first, left->end);
        }
    }
    levels->count = kept;
}

// The loss that a straight line saves over the step into `right`, on equally long sides.
static double slope_advantage(const Series *series, const Level *right) {
    uint32_t at = right->first, length = MIN(MIN(at - right[-1].first, right->end - at), WINDOW);
    if (length < SHORTEST_SLOPE)
        return -INFINITY;
    double before = median_between(series, at - length, at);
    double after = median_between(series, at, at + length), advantage = 0;
    for (uint32_t i = at - length; i < at + length; i++) {
        double sloped = (before + after) / 2 + (after - before) * (i + 0.5 - at) / length;
        advantage += loss_at(series, i, i < at ? before : after) - loss_at(series, i, sloped);
    }
    return advantage;
}

// The fit turns a slope into stairs, and puts each where it looks most like a step. So one that is
// in some doubt counts as slope too, beside another that goes the same way.
static bool is_slope(const Series *series, const Levels *levels, const Level *right) {
    double advantage = slope_advantage(series, right), rise = right->value - right[-1].value;
    if (advantage > 0 || advantage < -STAIR_DOUBT)
        return advantage > 0;
    const Level *earlier = right - 1, *later = right + 1;
    return (earlier > levels->items && rise * (earlier->value - earlier[-1].value) > 0 &&
            slope_advantage(series, earlier) > 0) ||
           (later < levels->items + levels->count && rise * (later->value - right->value) > 0 &&
            slope_advantage(series, later) > 0);
}

static Shift step_between(const Series *series, Side before, Side after) {
    uint32_t at = after.first;
    Shift step = {SHIFT_STEP,
                  at - 1,
                  at,
                  at,
                  value_at(series, before.height),
                  value_at(series, after.height)};
    double lost = 0;
    for (uint32_t i = at - 1; i > before.first; i--) {
        lost += loss_at(series, i, after.height) - loss_at(series, i, before.height);
        step.from = lost < PLACE_DOUBT ? i - 1 : step.from;
    }
    lost = 0;
    for (uint32_t i = at; i + 1 < after.end; i++) {
        lost += loss_at(series, i, before.height) - loss_at(series, i, after.height);
        step.to = lost < PLACE_DOUBT ? i + 1 : step.to;
    }
    return step;
}

// The last value, if it lies well outside all that its level has held.
static void find_unconfirmed(Arena *arena, const Series *series, Shifts *shifts, double threshold) {
    uint32_t last = series->count - 1, first = shifts->levels.items[shifts->levels.count - 1].first;
    if (first == last)
        return;
    double height = median_between(series, last - first > WINDOW ? last - WINDOW : first, last);
    double jump = fabs(series->heights[last] - height);
    uint32_t as_far = 0;
    for (uint32_t i = first; i < last; i++)
        as_far += fabs(series->heights[i] - height) > jump / 2;
    double before = value_at(series, height), after = value_at(series, series->heights[last]);
    if (as_far * 100 <= last - first && fabs(relative_change(before, after)) > threshold &&
        jump > OUTLIER_DEVIATIONS * series->scales[last] / LOSS_SCALE)
        *LIST_PUSH(arena, shifts->list) =
            (Shift){SHIFT_UNCONFIRMED, last - 1, last, last, before, after};
}

Shifts shifts_in_noisy(Arena *arena, Signal signal, double threshold) {
    if (signal.count < 2)
        return shifts_in_exact(arena, signal, threshold);
    Series series = series_of(arena, signal);
    Shifts shifts = {.noise = series.noise};
    shifts.levels = levels_fit(arena, series.heights, series.scales, series.count, series.noise / 2,
                               PENALTY * log(fmax(series.count, 20)));
    absorb_outliers(&series, &shifts.levels);
    join_alike(&series, &shifts.levels);
    Level *levels = shifts.levels.items, *end = levels + shifts.levels.count, *calm = levels;
    for (Level *each = levels; each < end; each++)
        each->value = value_at(&series, each->value);
    Bar drift = {DRIFT_THRESHOLDS * threshold, DRIFT_DEVIATIONS * series.noise, NULL};
    for (Level *each = levels + 1; each < end; each++) {
        Side before, after;
        sides_of(&series, each, &before, &after);
        Shift step = step_between(&series, before, after);
        if (fabs(relative_change(step.before, step.after)) <= threshold ||
            errors_between(before, after) <= STEP_ERRORS || is_slope(&series, &shifts.levels, each))
            continue;
        find_drift(arena, &shifts, calm, each, drift);
        *LIST_PUSH(arena, shifts.list) = step;
        calm = each;
    }
    find_drift(arena, &shifts, calm, end, drift);
    find_unconfirmed(arena, &series, &shifts, threshold);
    return shifts;
}
