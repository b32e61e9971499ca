// Learns an Expectation from knots.
#include <stdlib.h>

#include "diagnose/expectation.h"
#include "learn/statistics.h"

typedef struct {
    const Knot *knot;
    double volume, place;
} Placed;

typedef struct {
    const Setting *setting;
    Placed placed[MOST_POINTS];
    uint32_t count;
    bool is_narrow;
    Expectation expectation;
} Fitting;

typedef struct {
    Point items[MOST_POINTS];
    uint32_t of[MOST_POINTS]; // each one's knot
    uint32_t count;
} Points;

static double value_at(const Fitting *fitting, uint32_t knot, uint32_t counter) {
    return fitting->placed[knot].knot->values[counter];
}

// The knots that have the counter. Their volume is another counter's value, if one is given.
static void gather(const Fitting *fitting, uint32_t counter, uint32_t driver, Points *points) {
    points->count = 0;
    for (uint32_t k = 0; k < fitting->count; k++) {
        const Knot *knot = fitting->placed[k].knot;
        double volume = driver == NO_COUNTER ? fitting->placed[k].volume : knot->values[driver];
        if (!isfinite(knot->values[counter]) || !isfinite(volume))
            continue;
        points->of[points->count] = k;
        points->items[points->count++] = (Point){
            .terms = terms_of(&knot->shape, volume),
            .value = knot->values[counter],
            .trifle = counter_trifle(&fitting->setting->counters.items[counter], knot->bulk)};
    }
}

// How much the counter varies for a given size; -1 where it is too scarce to stand for a volume.
static double variety_of(const Fitting *fitting, uint32_t counter) {
    static const double scarce = 0.01;
    Moments moments = {0};
    for (uint32_t k = 0; k < fitting->count; k++) {
        const Knot *knot = fitting->placed[k].knot;
        double value = knot->values[counter];
        if (value <=
            scarce * counter_trifle(&fitting->setting->counters.items[counter], knot->bulk))
            return -1;
        if (isfinite(value))
            moments_add(&moments, log(value / knot->shape.size));
    }
    return moments.count ? sqrt(moments_variance(&moments)) : -1;
}

static bool is_size_of_data(const Landmarks *marks, uint32_t counter) {
    return counter == marks->footprint || counter == marks->allocated;
}

// The most trusted of the witnesses that vary about as much as the instructions do or, where those
// hardly do, as any. Sizes of data only vote, being rough or the whole program's.
static uint32_t choose_witness(const Fitting *fitting) {
    static const double slack = 0.01, hardly = 0.15, about = 0.7;
    const Landmarks *marks = &fitting->setting->landmarks;
    double varieties[MOST_WITNESSES], most = 0, of_instructions = 0;
    for (uint32_t i = 0; i < marks->witness_count; i++) {
        uint32_t counter = marks->witnesses[i];
        varieties[i] = is_size_of_data(marks, counter) ? -1 : variety_of(fitting, counter);
        most = fmax(most, varieties[i]);
        of_instructions = counter == marks->instructions ? varieties[i] : of_instructions;
    }
    double needed = fmax(about * (of_instructions > hardly ? of_instructions : most) - slack, 0);
    for (uint32_t i = 0; i < marks->witness_count; i++)
        if (varieties[i] >= needed)
            return marks->witnesses[i];
    return NO_COUNTER;
}

static double span_of(const Fitting *fitting, uint32_t counter) {
    double least = INFINITY, most = -INFINITY;
    for (uint32_t k = 0; k < fitting->count; k++) {
        double value = counter == NO_COUNTER ? fitting->placed[k].knot->shape.size
                                             : value_at(fitting, k, counter);
        least = fmin(least, value);
        most = fmax(most, value);
    }
    return log(most / least);
}

// Any part of a volume matters, however small beside the instructions.
static Law fit_volume_to(const Fitting *fitting, Points *points, unsigned terms) {
    for (uint32_t i = 0; i < points->count; i++)
        points->items[i].trifle = 0;
    return law_fit(
        points->items, points->count,
        (LawRules){terms, terms >> TERM_VOLUME & 1, fitting->setting->conditions.is_measured});
}

// Without a witness, time shows how the work grows with the shape.
static void fit_volume(Fitting *fitting, uint32_t witness) {
    Law *law = &fitting->expectation.volume;
    uint32_t counter = witness == NO_COUNTER ? fitting->setting->landmarks.time : witness;
    bool shapes_vary = span_of(fitting, NO_COUNTER) > NARROW_SPAN;
    Points points;
    if (counter != NO_COUNTER && variety_of(fitting, counter) >= 0) {
        gather(fitting, counter, NO_COUNTER, &points);
        *law = fit_volume_to(fitting, &points, shapes_vary ? TERMS_OF_SHAPE : 1 << TERM_SIZE);
    }
    if (!law->count)
        *law = (Law){1, {TERM_SIZE}, {1}, 0};
    for (uint32_t k = 0; k < fitting->count; k++) {
        Placed *placed = &fitting->placed[k];
        Terms terms = terms_of(&placed->knot->shape, 0);
        placed->volume = witness == NO_COUNTER ? NAN : value_at(fitting, k, witness);
        if (isnan(placed->volume))
            placed->volume = fmax(law_value(law, &terms), 1e-6);
        placed->place = station_place(placed->volume, placed->knot->shape.size);
    }
    fitting->is_narrow =
        !shapes_vary && (witness == NO_COUNTER || span_of(fitting, witness) <= NARROW_SPAN);
}

// A voter must tell the volume by its own count, and not by the shape.
static void choose_voters(Fitting *fitting, uint32_t witness) {
    static const double precise = 0.003, better = 0.1, least_part = 0.25;
    const Landmarks *marks = &fitting->setting->landmarks;
    Expectation *expectation = &fitting->expectation;
    for (uint32_t i = 0; i < marks->witness_count; i++) {
        uint32_t counter = marks->witnesses[i];
        Law law = {1, {TERM_VOLUME}, {1}, 0};
        if (counter != witness) {
            Points points;
            gather(fitting, witness, counter, &points);
            if (!points.count || variety_of(fitting, counter) < 0 ||
                (fitting->is_narrow && is_size_of_data(marks, counter)))
                continue;
            law = fit_volume_to(fitting, &points,
                                fitting->is_narrow ? 1 << TERM_VOLUME : TERMS_WITH_VOLUME);
            const Point *last = &points.items[points.count - 1];
            if (law.error > fmax(precise, better * expectation->volume.error) ||
                law.factors[0] * last->terms.of[TERM_VOLUME] < least_part * last->value)
                continue;
        }
        expectation->voters[expectation->voter_count++] = (Voter){counter, law};
    }
}

// The error when a point is left out, and its neighbours' offsets are carried over to it.
static double local_error(const Fitting *fitting, const Points *points, uint32_t counter) {
    const Station *stations = fitting->expectation.stations;
    double squares = 0;
    for (uint32_t i = 0; i < points->count; i++) {
        uint32_t own = points->of[i], low = points->of[i ? i - 1 : 1];
        uint32_t high = points->of[i + 1 < points->count ? i + 1 : i - 1];
        double gap = fitting->placed[high].place - fitting->placed[low].place;
        double share =
            gap > 0 ? (fitting->placed[own].place - fitting->placed[low].place) / gap : 0;
        double carried =
            stations[low].offsets[counter] * (1 - share) + stations[high].offsets[counter] * share;
        // The law has bent towards the point, which its miss undoes.
        double miss = stations[own].offsets[counter] - carried;
        double bent = points->items[i].miss - stations[own].offsets[counter];
        squares += miss * miss + bent * bent / 4;
    }
    return sqrt(squares / points->count);
}

static void fit_counter(Fitting *fitting, uint32_t index) {
    const Counter *counter = &fitting->setting->counters.items[index];
    Forecast *forecast = &fitting->expectation.forecasts[index];
    bool adds_up = counter->metric == METRIC_COUNT ||
                   metric_info[counter->metric].combine == COMBINE_SUM ||
                   index == fitting->setting->landmarks.footprint ||
                   index == fitting->setting->landmarks.allocated;
    unsigned allowed = !adds_up                           ? 1 << TERM_ONE
                       : counter->metric == METRIC_BLOCKS ? 1 << TERM_BLOCKS
                       : fitting->is_narrow               ? 1 << TERM_VOLUME
                       : counter->role == ROLE_WORK || counter->role == ROLE_CLUE
                           ? TERMS_ALL
                           : TERMS_WITH_VOLUME;
    Points points;
    gather(fitting, index, NO_COUNTER, &points);
    const Conditions *conditions = &fitting->setting->conditions;
    forecast->law = law_fit(points.items, points.count,
                            (LawRules){.terms = allowed, .is_noisy = conditions->is_measured});
    forecast->error = forecast->law.error;
    for (uint32_t i = 0; forecast->law.count && i < points.count; i++) {
        const Point *point = &points.items[i];
        fitting->expectation.stations[points.of[i]].offsets[index] =
            log((point->value + point->trifle) /
                (law_value(&forecast->law, &point->terms) + point->trifle));
    }
    if (!forecast->law.count || points.count < 3)
        return;
    double local = local_error(fitting, &points, index);
    // Sizes are often run in order, so that a processor's drift looks like their doing.
    double gain = !conditions->is_of_cpu ? 1 : fitting->setting->quiet_ns > 0 ? 1.3 : 3;
    forecast->is_local = local * gain < forecast->error;
    forecast->error = forecast->is_local ? local : forecast->error;
}

static int by_place(const void *a, const void *b) {
    const Placed *left = a, *right = b;
    if (left->place != right->place)
        return left->place < right->place ? -1 : 1;
    return (left->knot > right->knot) - (left->knot < right->knot);
}

Expectation expectation_fit(Arena *arena, const Setting *setting, const Knots *knots) {
    uint32_t counters = setting->counters.count, time = setting->landmarks.time;
    Fitting fitting = {.setting = setting, .count = knots->count};
    Expectation *expectation = &fitting.expectation;
    for (uint32_t k = 0; k < knots->count; k++)
        fitting.placed[k].knot = &knots->items[k];
    uint32_t witness = choose_witness(&fitting);
    fit_volume(&fitting, witness);
    qsort(fitting.placed, fitting.count, sizeof(Placed), by_place);
    if (witness != NO_COUNTER)
        choose_voters(&fitting, witness);

    expectation->station_count = knots->count;
    expectation->stations = ARENA_NEW(arena, Station, knots->count);
    for (uint32_t k = 0; k < knots->count; k++) {
        const Knot *knot = fitting.placed[k].knot;
        expectation->stations[k] = (Station){knot->shape.size,
                                             knot->shape.threads,
                                             fitting.placed[k].volume,
                                             fitting.placed[k].place,
                                             time == NO_COUNTER ? 0 : fmax(knot->values[time], 0),
                                             ARENA_NEW(arena, double, counters)};
    }
    expectation->forecasts = ARENA_NEW(arena, Forecast, counters);
    for (uint32_t i = 0; i < counters; i++)
        fit_counter(&fitting, i);
    return *expectation;
}
