#include "diagnose/expectation.h"

// A law of the volume with a smaller error leaves the data no say in it.
static const double regular = 0.005;
// With a larger one, the shape does not show the input.
static const double unrelated = 0.1;

// How far a logarithm lies outside a range of them.
static double outside(double value, double least, double most) {
    return fmax(fmax(least - value, value - most), 0);
}

typedef struct {
    double beyond;   // the sizes of the shapes that were trained on
    double span;     // of those
    double unlearnt; // the same as `beyond` where they were all alike, and else 0
    double threads;  // the nearest number that was trained on
} Range;

static Range range_of(const Expectation *expectation, const Shape *shape) {
    double least = INFINITY, most = 0, threads = INFINITY;
    for (uint32_t i = 0; i < expectation->station_count; i++) {
        const Station *station = &expectation->stations[i];
        least = MIN(least, station->size);
        most = MAX(most, station->size);
        if (fabs(station->threads - shape->threads) < fabs(threads - shape->threads))
            threads = station->threads;
    }
    Range range = {outside(log(shape->size), log(least), log(most)), log(most / least), 0, threads};
    range.unlearnt = range.span > NARROW_SPAN ? 0 : range.beyond;
    return range;
}

static double growth_at(double beyond, double span) {
    return 1 + 3 * beyond / fmax(span, NARROW_SPAN);
}

// Counters that a change has touched grow by different factors, while the others still agree. So
// the largest party wins, or else the most trusted voter's, and its most precise member speaks. A
// regular shape has a vote too, and a casting one.
static double vote(const Expectation *expectation, const Shape *shape, const double *values,
                   double usual) {
    static const double least_gap = 0.004;
    const Voter *voters = expectation->voters;
    double votes[VOTERS], winner = NAN;
    for (uint32_t i = 0; i < expectation->voter_count; i++) {
        Terms terms = terms_of(shape, values[voters[i].counter]);
        votes[i] = values[voters[i].counter] > 0 ? law_value(&voters[i].law, &terms) : NAN;
    }
    double most = 0;
    for (uint32_t i = 0; i < expectation->voter_count; i++) {
        double leeway = least_gap + 3 * hypot(voters[i].law.error, expectation->volume.error);
        double members =
            expectation->volume.error <= regular && fabs(votes[i] - usual) <= leeway * usual ? 1.5
                                                                                             : 0;
        uint32_t speaker = i;
        for (uint32_t j = 0; j < expectation->voter_count; j++) {
            double gap = least_gap + 3 * hypot(voters[i].law.error, voters[j].law.error);
            if (!(fabs(votes[j] - votes[i]) <= gap * votes[i]))
                continue;
            members++;
            speaker = voters[j].law.error < voters[speaker].law.error ? j : speaker;
        }
        winner = members > most ? votes[speaker] : winner;
        most = MAX(most, members);
    }
    return winner;
}

// Whether each thread's own work grows with the grid, as it does in a product of matrices.
static bool is_superlinear(const Expectation *expectation) {
    return expectation->volume.terms[expectation->volume.count - 1] > TERM_CONTENTION;
}

// The logarithm of how far below its shape's volume a launch with idle threads can be.
static double idle_room(const Expectation *expectation, const Shape *shape) {
    return -log1p(-fmin(shape->ragged, 0.99)) * (is_superlinear(expectation) ? 2 : 1);
}

static bool is_ragged(const Expectation *expectation) {
    static const double exact = 1e-4;
    return expectation->volume.error > exact;
}

// The vote counts only as far as good runs varied: beyond that, it is more work for the same shape.
// The last blocks may be partly idle and, where theirs were, may also be full.
static double volume_of(const Expectation *expectation, const Shape *shape, const Range *range,
                        const double *values) {
    static const double leeway = 8, least = 1e-6;
    Terms terms = terms_of(shape, 0);
    double usual = fmax(law_value(&expectation->volume, &terms), least);
    double error = expectation->volume.error;
    double below = range->unlearnt;
    if (error > regular)
        below +=
            (error > unrelated ? 3 : 1) * leeway * error * growth_at(range->beyond, range->span);
    double above = below + (is_ragged(expectation) ? shape->ragged : 0);
    below += idle_room(expectation, shape);
    double voted =
        below > 0 ? vote(expectation, shape, values, range->unlearnt > 0 ? NAN : usual) : NAN;
    double change = log(voted / usual);
    return change >= -below && change <= above ? voted : usual;
}

// The stations on either side, which are the same one outside their range.
typedef struct {
    const Station *low, *high;
    double share; // of the way from the one to the other
    double beyond, span;
} Neighbours;

static Neighbours neighbours_of(const Expectation *expectation, double place, double threads) {
    const Station *first = expectation->stations, *end = first + expectation->station_count;
    const Station *low = NULL, *high = NULL;
    for (const Station *station = first; station < end && !high; station++)
        if (fabs(station->threads - threads) < 0.5)
            *(station->place <= place ? &low : &high) = station;
    low = low ? low : high ? high : first;
    high = high ? high : low;
    double gap = high->place - low->place;
    return (Neighbours){low, high, gap > 0 ? (place - low->place) / gap : 0,
                        outside(place, low->place, high->place), end[-1].place - first->place};
}

// Time can jump as far as the next station's, but by no more than one more wave of blocks. Past the
// last station it may grow in proportion, however flat it has been.
static double most_time(const Neighbours *near, const Shape *shape, const Expected *expected,
                        double time) {
    enum { BLOCKS_OF_A_WAVE = 128 };
    if (expected->is_seen)
        return time;
    double wave = shape->blocks > 0 ? 1 + fmin(BLOCKS_OF_A_WAVE / shape->blocks, 1) : 1;
    if (near->low != near->high)
        return fmax(time, fmin(near->high->time, time * wave));
    double larger = fmax(expected->volume / near->high->volume, shape->size / near->high->size);
    return fmax(time, near->high->time * fmax(larger, 1));
}

// Whether a station's offset is the size's own doing, and not a measurement's noise.
static bool repeats(const Setting *setting, uint32_t counter, const Forecast *forecast) {
    static const double noise_of_a_gpu = 0.1, noise_of_a_processor = 0.3;
    Role role = setting->counters.items[counter].role;
    if (!setting->conditions.is_measured || role == ROLE_WORK || role == ROLE_CLUE ||
        role == ROLE_PROPERTY)
        return true;
    return forecast->error >
           (setting->conditions.is_of_cpu ? noise_of_a_processor : noise_of_a_gpu);
}

// One grid serves rows of several lengths, so even a seen one is the same only with the same loads.
static bool has_odd_rows(const Expectation *expectation, const Setting *setting, const Shape *shape,
                         const double *values, const Expected *expected) {
    static const double same = 0.002;
    uint32_t loaded = setting->landmarks.loaded;
    bool has_rows =
        shape->down > 1 || is_superlinear(expectation) ||
        (expectation->volume.error > unrelated && range_of(expectation, shape).span > NARROW_SPAN);
    return has_rows && !setting->has_one_input &&
           (!expected->is_seen ||
            (loaded != NO_COUNTER && fabs(values[loaded] / expected->values[loaded] - 1) > same));
}

static void expect_at(const Expectation *expectation, const Setting *setting, const Shape *shape,
                      const double *values, Expected *expected) {
    static const double same = 0.006;
    Range range = range_of(expectation, shape);
    double volume = volume_of(expectation, shape, &range, values);
    double place = station_place(volume, shape->size);
    Neighbours near = neighbours_of(expectation, place, range.threads);
    const Station *nearest = near.share < 0.5 ? near.low : near.high;
    double other_threads = fabs(log(shape->threads / range.threads));

    expected->volume = volume;
    expected->is_seen = fabs(place - nearest->place) < same && other_threads < same &&
                        fabs(log(shape->size / nearest->size)) < same;
    expected->beyond = expected->is_seen ? 0 : fmax(near.beyond, range.beyond);
    expected->is_below = place < near.low->place;
    expected->growth = growth_at(expected->beyond, near.span);
    double denser = fabs(log(volume / shape->size * nearest->size / nearest->volume));
    expected->count_doubt = fmin(0.2 * denser, range.unlearnt) + 0.1 * other_threads;
    Terms bare = terms_of(shape, 0);
    double filled = volume / law_value(&expectation->volume, &bare);

    if (filled < 1 && !is_ragged(expectation)) // what idle threads cost was never seen
        expected->count_doubt -= 0.2 * log(filled);
    if (!expected->is_seen && shape->blocks > 0) // warps and blocks are counted whole
        expected->count_doubt +=
            0.2 / shape->size + (is_ragged(expectation) ? 0.05 * shape->ragged : 0);
    expected->time_doubt = 0.03 * expected->beyond + 0.2 * (range.unlearnt + other_threads);

    Terms terms = terms_of(shape, volume);
    double bulk = bulk_of(&setting->counters, &setting->landmarks, values);

    for (uint32_t i = 0; i < setting->counters.count; i++) {
        const Forecast *forecast = &expectation->forecasts[i];
        double value = law_value(&forecast->law, &terms), offset = 0;
        if (expected->is_seen && repeats(setting, i, forecast))
            offset = nearest->offsets[i];
        else if (forecast->is_local)
            offset = near.low->offsets[i] * (1 - near.share) + near.high->offsets[i] * near.share;
        if (offset != 0 && isfinite(value)) {
            double trifle = counter_trifle(&setting->counters.items[i], bulk);
            value = fmax((value + trifle) * exp(offset) - trifle, 0);
        }
        expected->values[i] = value;
    }
    expected->has_odd_rows = has_odd_rows(expectation, setting, shape, values, expected);
    uint32_t time = setting->landmarks.time;
    expected->most_time = time == NO_COUNTER ? NAN : expected->values[time];
    // Only a GPU, which a small launch does not fill, takes as long for less work.
    if (!setting->conditions.is_of_cpu || !expected->is_below)
        expected->most_time = most_time(&near, shape, expected, expected->most_time);
}

static double log_ratio(uint32_t counter, const double *values, const Expected *expected) {
    return counter == NO_COUNTER ? NAN : log(values[counter] / expected->values[counter]);
}

// Of two logarithms, the one nearer to 0 if they agree in sign. NaN has no say.
static double agreed(double one, double other) {
    if (isnan(one) || isnan(other))
        return isnan(one) ? other : one;
    return one * other <= 0 ? 0 : fabs(one) < fabs(other) ? one : other;
}

// Where the data, its loads and stores and the arithmetic have all grown, each thread was given
// more of the input: the grid is capped, or the kernel was coarsened. That is not more work. A
// little less of the input is only a ragged edge.
static double stretch_of(const Expectation *expectation, const Landmarks *marks,
                         const double *values, const Expected *expected) {
    static const double least_rise = 0.015, least_fall = 0.1, notable = 0.2, enough = 0.6,
                        some = 0.1;
    if (marks->loaded == NO_COUNTER || marks->stored == NO_COUNTER)
        return 1;
    double traffic = expected->values[marks->loaded] + expected->values[marks->stored];
    double common = NAN;
    const uint32_t ways[] = {marks->loaded, marks->stored};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (expected->values[ways[i]] > notable * traffic)
            common = agreed(common, log_ratio(ways[i], values, expected));
    if (!isfinite(common) || (common < least_rise && common > -least_fall) ||
        fabs(common) < 3 * expectation->forecasts[marks->loaded].error)
        return 1;
    for (size_t i = 0; i < COUNT_OF(marks->arithmetic); i++)
        if (log_ratio(marks->arithmetic[i], values, expected) / common < some)
            return 1;
    bool data_agrees = log_ratio(marks->footprint, values, expected) / common > enough ||
                       log_ratio(marks->allocated, values, expected) / common > enough;
    return data_agrees ? exp(common) : 1;
}

void expectation_of(const Expectation *expectation, const Setting *setting, const Row *row,
                    Expected *expected) {
    expect_at(expectation, setting, &row->shape, row->values, expected);
    expected->stretch = stretch_of(expectation, &setting->landmarks, row->values, expected);
    bool is_ragged_edge =
        expected->stretch < 1 && -log(expected->stretch) < idle_room(expectation, &row->shape);
    if (is_ragged_edge || (setting->has_one_input && expected->is_seen))
        expected->stretch = 1;
    if (expected->stretch == 1)
        return;
    Shape shape = row->shape;
    shape.size *= expected->stretch;
    shape.blocks *= expected->stretch;
    shape.across *= expected->stretch;
    expect_at(expectation, setting, &shape, row->values, expected);
    // One size cannot show which work is for each thread, and which for each element.
    expected->count_doubt +=
        0.25 * fmin(fabs(log(expected->stretch)), range_of(expectation, &shape).unlearnt);
}
