#include "diagnose/ledger.h"

#include "learn/ranks.h"

// A counter that never varied is measured in these, having no deviation of its own.
static const double least_scale = 0.005;

Ledger ledger_start(Arena *arena, const Setting *setting, uint32_t rows) {
    Ledger ledger = {.of = ARENA_NEW(arena, Sums, setting->counters.count)};
    for (uint32_t i = 0; setting->conditions.is_of_cpu && i < setting->counters.count; i++)
        if (setting->counters.items[i].is_clock)
            ledger.of[i].ratios = ARENA_NEW(arena, double, rows);
    return ledger;
}

double beyond_doubt(const Counter *counter, double deviation, double count_doubt) {
    if (isnan(deviation) || (counter->role != ROLE_WORK && counter->role != ROLE_CLUE))
        return deviation;
    return copysign(sqrt(fmax(deviation * deviation - count_doubt * count_doubt, 0)), deviation);
}

void ledger_add(Ledger *ledger, const Setting *setting, const Expectation *expectation,
                const Row *row, Residuals *residuals) {
    Expected expected;
    expectation_of(expectation, setting, row, &expected);
    double bulk = bulk_of(&setting->counters, &setting->landmarks, row->values);
    for (uint32_t i = 0; i < setting->counters.count; i++) {
        double actual = row->values[i], usual = expected.values[i];
        double trifle = counter_trifle(&setting->counters.items[i], bulk);
        residuals->of[i] = NAN;
        if (!isfinite(actual) || !isfinite(usual) ||
            (row->is_crowded && setting->counters.items[i].is_clock))
            continue;
        double ratio = log((actual + trifle) / (usual + trifle));
        residuals->of[i] = beyond_doubt(&setting->counters.items[i], ratio, expected.count_doubt) /
                           expected.growth;
        if (ledger->of[i].ratios)
            ledger->of[i].ratios[(size_t)ledger->of[i].samples] = ratio;
        ledger->of[i].actual += actual;
        ledger->of[i].expected += usual;
        ledger->of[i].trifle += trifle;
        ledger->of[i].samples++;
        if (i == setting->landmarks.time)
            ledger->most_time += expected.most_time;
    }
    double weight = expected.volume;
    residuals->weight = weight * expected.growth;
    ledger->weight += weight;
    ledger->squared_weight += weight * weight;
    ledger->growth += weight * expected.growth;
    ledger->beyond += weight * expected.beyond;
    ledger->below += expected.is_below ? weight * expected.beyond : 0;
    ledger->unseen += expected.is_seen ? 0 : weight;
    ledger->stretch += weight * expected.stretch;
    ledger->ragged += expected.is_seen ? 0 : weight * row->shape.ragged;
    ledger->odd_rows += expected.has_odd_rows ? weight : 0;
    ledger->count_doubt += weight * (expected.count_doubt + row->count_doubt);
    ledger->time_doubt += weight * (expected.time_doubt + row->time_doubt);
}

static double scale_of(const Scatter *scatter) {
    return fmax(scatter->sample, least_scale);
}

// Clipped, so that a network is asked only about the kind of variation that it was taught.
void network_input(const Norm *norm, const NormCluster *cluster, const Residuals *residuals,
                   double *input) {
    static const double furthest = 3;
    for (uint32_t i = 0; i < cluster->input_count; i++) {
        uint32_t counter = cluster->inputs[i];
        double deviations = residuals->of[counter] / scale_of(&norm->scatter[counter]);
        input[i] = isnan(deviations) ? 0 : fmax(fmin(deviations, furthest), -furthest);
    }
}

void ledger_explain(Ledger *ledger, const Norm *norm, const NormCluster *cluster,
                    const Autoencoder *networks, uint32_t count, Residuals *residuals) {
    double input[MOST_COUNTERS], output[MOST_COUNTERS];
    if (count)
        network_input(norm, cluster, residuals, input);
    for (uint32_t n = 0; n < count; n++) {
        autoencoder_reconstruct(&networks[n], input, output);
        for (uint32_t i = 0; i < cluster->input_count; i++) {
            uint32_t counter = cluster->inputs[i];
            double part = output[i] * norm->scatter[counter].sample / count;
            residuals->of[counter] -= part;
            if (!isnan(residuals->of[counter]))
                ledger->of[counter].explained += part * residuals->weight;
        }
    }
}

double sample_error(const Setting *setting, const Norm *norm, const Residuals *residuals) {
    double squares = 0, count = 0;
    for (uint32_t i = 0; i < setting->counters.count; i++)
        if (counter_is_tested(&setting->counters.items[i]) && !isnan(residuals->of[i])) {
            double deviations = residuals->of[i] / scale_of(&norm->leftover[i]);
            squares += deviations * deviations;
            count++;
        }
    return squares / fmax(count, 1);
}

double ledger_deviation(const Ledger *ledger, const Setting *setting, uint32_t counter) {
    const Sums *sums = &ledger->of[counter];
    if (sums->samples <= 0)
        return NAN;
    return counter_direction(&setting->counters.items[counter]) *
           log((sums->actual + sums->trifle) / (sums->expected + sums->trifle));
}

double ledger_leftover(const Ledger *ledger, const Setting *setting, uint32_t counter) {
    return ledger_deviation(ledger, setting, counter) -
           counter_direction(&setting->counters.items[counter]) * ledger->of[counter].explained /
               ledger->weight;
}

double ledger_quickest(const Ledger *ledger, uint32_t counter) {
    enum { FEWEST = 8, PART = 25 };
    const Sums *sums = &ledger->of[counter];
    uint32_t count = (uint32_t)sums->samples;
    if (!sums->ratios || count < FEWEST)
        return NAN;
    median_of(sums->ratios, count); // which sorts them
    return sums->ratios[count / PART];
}

double least_deviation(const Setting *setting, const Norm *norm, uint32_t counter) {
    static const double of_counts = 0.015, of_effects = 0.05, simulated = 0.02, measured = 0.04,
                        from_few_runs = 0.15;
    Role role = setting->counters.items[counter].role;
    if (role != ROLE_TIME && role != ROLE_EVENT)
        return role == ROLE_EFFECT ? of_effects : of_counts;
    if (!setting->conditions.is_measured)
        return simulated;
    return norm->runs < FEWEST_RUNS ? from_few_runs : measured;
}

double least_mean_deviation(const Setting *setting, const Norm *norm, uint32_t counter) {
    // A neighbour on the same core slows a thread by about 70%, and training may not have met one.
    // The reference loop tells of most such passes.
    double of_a_busy_machine = setting->quiet_ns > 0 ? 0.3 : 0.53;
    return norm->scatter[counter].quick_spread > 0 ? of_a_busy_machine
                                                   : least_deviation(setting, norm, counter);
}

// The multiplier allows for how little a few runs tell of a spread, and a doubt is no such
// estimate. Nor does a count of work need all of it, once it is more than half as much again.
double tolerance_of(const Norm *norm, Role role, double spread, double doubt) {
    static const double plain = 3.5, gross = 0.47;
    double learnt = norm->multiplier * spread;
    if (role == ROLE_WORK)
        learnt = fmin(learnt, fmax(plain * spread, gross));
    return hypot(learnt, fmin(plain, norm->multiplier) * doubt);
}
