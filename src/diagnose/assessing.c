// The default method's verdict on a subject. Counters say whether the code changed, since they can
// be told at any size; time says whether that made it slower, as far as time can be told.
#include "diagnose/assessing.h"

#include "diagnose/ledger.h"

static Ledger ledger_of(Diagnosis *diagnosis, Assessment *assessment) {
    const Setting *setting = &diagnosis->norms->setting;
    const Norm *norm = assessment->norm;
    const NormCluster *cluster = &diagnosis->norms->clusters.items[norm->cluster];
    Ledger ledger = ledger_start(&diagnosis->arena, setting, assessment->series->rows.count);
    double values[MOST_COUNTERS];
    for (uint32_t r = 0; r < assessment->series->rows.count; r++) {
        Residuals residuals = {values, 0};
        Row row = assessment->series->rows.items[r];
        row.is_crowded &= assessment->series->crowding <= 0; // or there would be no time at all
        ledger_add(&ledger, setting, &norm->expectation, &row, &residuals);
        ledger_explain(&ledger, norm, cluster, cluster->networks, cluster->network_count,
                       &residuals);
        if (!row.is_crowded)
            error_counts_add(&assessment->errors, sample_error(setting, norm, &residuals));
    }
    return ledger;
}

// `misfit` is the error at a size that was left out, which only unseen sizes suffer.
static double learnt_spread(const Ledger *ledger, const Scatter *scatter, double misfit) {
    double of_few_samples = scatter->sample * sqrt(ledger->squared_weight) / ledger->weight;
    double within =
        fmax(fmax(scatter->run, of_few_samples), misfit * ledger->unseen / ledger->weight);
    return fmax(within * ledger->growth / ledger->weight, 1e-6);
}

// Rows of 16 floats that no longer start on a sector touch three, and not two.
static double misalignment(const Counter *counter, const Ledger *ledger) {
    static const double most = 0.47;
    Metric metric = counter->metric;
    bool is_sectors =
        metric == METRIC_GLOBAL_LOAD_SECTORS || metric == METRIC_GLOBAL_STORE_SECTORS ||
        metric == METRIC_GLOBAL_LOAD_TRANSACTIONS || metric == METRIC_GLOBAL_STORE_TRANSACTIONS;
    return is_sectors ? most * ledger->odd_rows / ledger->weight : 0;
}

// The same of the quickest samples, in place of their mean where they show more.
static Evidence with_quickest(Evidence mean, const Norm *norm, const Ledger *ledger,
                              uint32_t counter, double least) {
    const Scatter *scatter = &norm->scatter[counter];
    double deviation = ledger_quickest(ledger, counter) - scatter->quick;
    if (scatter->quick_spread <= 0 || isnan(deviation))
        return mean;
    double spread =
        hypot(scatter->quick_spread * ledger->growth, ledger->time_doubt) / ledger->weight;
    double score = fmin(deviation / least, deviation / spread / norm->multiplier);
    bool is_better = -deviation > fmax(least, norm->multiplier * spread) && mean.deviation < 0;
    if (mean.score > 1 || mean.is_better || (score <= mean.score && !is_better))
        return mean;
    double expected = mean.expected * exp(scatter->quick);
    return (Evidence){expected, expected * exp(deviation), deviation,
                      spread,   norm->multiplier * spread, fmax(score, 0),
                      is_better};
}

static Evidence evidence_of(const Setting *setting, const Norm *norm, const Ledger *ledger,
                            uint32_t counter) {
    const Sums *sums = &ledger->of[counter];
    if (sums->samples <= 0)
        return (Evidence){.spread = 1};
    Role role = setting->counters.items[counter].role;
    const Scatter *scatter = &norm->scatter[counter], *leftover = &norm->leftover[counter];
    double misfit = norm->expectation.forecasts[counter].error;
    double doubt =
        role == ROLE_WORK || role == ROLE_CLUE ? ledger->count_doubt : ledger->time_doubt;
    doubt = role == ROLE_PROPERTY ? 0 : doubt / ledger->weight;
    double widening = 1 + ledger->beyond / ledger->weight / 2;
    double least = least_mean_deviation(setting, norm, counter) * widening +
                   misalignment(&setting->counters.items[counter], ledger);
    double spread = learnt_spread(ledger, scatter, misfit);
    Evidence evidence = {.expected = sums->expected / sums->samples,
                         .actual = sums->actual / sums->samples,
                         .deviation = ledger_deviation(ledger, setting, counter),
                         .spread = hypot(spread, doubt),
                         .tolerance = tolerance_of(norm, role, spread, doubt)};
    double score = evidence.deviation / evidence.tolerance;
    // A network knows how counters vary together only at the sizes that it was taught.
    if (sums->explained != 0 && ledger->beyond <= 0) {
        double left = learnt_spread(ledger, leftover, misfit * leftover->sample / scatter->sample);
        score = fmax(score, ledger_leftover(ledger, setting, counter) /
                                tolerance_of(norm, role, left, doubt));
    }
    evidence.score = fmax(fmin(evidence.deviation / least, score), 0);
    double idle = role == ROLE_PROPERTY ? 0 : -log1p(-fmin(ledger->ragged / ledger->weight, 0.99));
    evidence.is_better = -evidence.deviation > fmax(least, evidence.tolerance) + idle;
    return with_quickest(evidence, norm, ledger, counter,
                         least_deviation(setting, norm, counter) * widening);
}

static void heed_clues(const Setting *setting, const Norm *norm, Evidence *evidence) {
    for (uint32_t clue = 0; clue < setting->counters.count; clue++) {
        uint32_t work = counter_backed_by(&setting->counters, &setting->landmarks, clue);
        if (work == NO_COUNTER)
            continue;
        double extent = evidence[work].deviation / least_deviation(setting, norm, work);
        evidence[work].score = fmax(evidence[work].score, fmin(evidence[clue].score, extent));
        evidence[work].is_better |= evidence[clue].is_better && extent < -1;
    }
}

static bool adds_to_work(const Setting *setting, uint32_t index) {
    const Counter *counter = &setting->counters.items[index];
    return counter->role == ROLE_WORK && (counter->metric != METRIC_WARP_INSTRUCTIONS ||
                                          index == setting->landmarks.instructions);
}

double work_of(const Setting *setting, const Evidence *evidence, bool expected) {
    double work = 0;
    for (uint32_t i = 0; i < setting->counters.count; i++)
        if (adds_to_work(setting, i))
            work += setting->counters.items[i].cost *
                    (expected ? evidence[i].expected : evidence[i].actual);
    return work;
}

// What the counters other than time show.
typedef struct {
    double score; // the highest
    bool any_better;
    double work_change;  // from the sure changes alone; NaN without counters of work
    double other_change; // what lost occupancy, or a processor's events, may be worth
} Signs;

static Signs signs_of(const Setting *setting, const Evidence *evidence, bool is_seen) {
    static const double harmless_fall = 0.3, worth_of_occupancy = 0.2;
    Signs signs = {0};
    double added = 0;
    for (uint32_t i = 0; i < setting->counters.count; i++) {
        const Counter *counter = &setting->counters.items[i];
        const Evidence *its = &evidence[i];
        if (i == setting->landmarks.time ||
            !(counter_is_tested(counter) || (is_seen && counter->role == ROLE_EFFECT)))
            continue;
        signs.score = fmax(signs.score, its->score);
        signs.any_better |= its->is_better && counter->role != ROLE_EFFECT;
        if (its->score <= 1 && !its->is_better)
            continue;
        if (adds_to_work(setting, i))
            added += counter->cost * (its->actual - its->expected);
        else if (counter->role == ROLE_EVENT && !counter->is_clock)
            signs.other_change += counter->cost * (its->actual - its->expected);
        else if (counter->metric == METRIC_THEORETICAL_OCCUPANCY)
            signs.other_change =
                worth_of_occupancy * fmax(1 - its->actual / its->expected - harmless_fall, 0);
    }
    if (setting->conditions.is_of_cpu) {
        double expected[MOST_COUNTERS];
        for (uint32_t i = 0; i < setting->counters.count; i++)
            expected[i] = evidence[i].expected > 0 ? evidence[i].expected : NAN;
        signs.other_change /= fmax(bulk_of(&setting->counters, &setting->landmarks, expected), 1);
    }
    double work = work_of(setting, evidence, true);
    signs.work_change = work > 0 ? added / work : NAN;
    return signs;
}

typedef struct {
    const Evidence *time; // NULL where there is none
    Signs signs;
    double threshold; // a logarithm

    double overhead; // what work may do far below the sizes seen, where fixed costs come to light
    double jump;     // what time may do at an unseen size, in good code
    double crowding; // and on a core that was shared
    bool is_beyond;
} Case;

static bool time_is_surely_up(const Case *it) {
    const Evidence *time = it->time;
    return time->score > 1 && time->deviation > it->threshold &&
           (time->deviation - it->jump - it->crowding) * time->score > time->deviation;
}

static State state_of_launches(const Case *it) {
    static const double much_less = 0.25;
    const Signs *signs = &it->signs;
    const Evidence *time = it->time;
    bool worse = signs->score > 1, better = signs->any_better;
    double implied =
        isnan(signs->work_change) ? 0 : log1p(signs->work_change + signs->other_change);
    bool time_agrees = time && time->deviation > implied / 2 && time->deviation > time->spread;
    bool more = worse && implied > it->threshold + (time_agrees ? 0 : it->overhead),
         less = better && implied < -it->threshold;
    if (!time)
        return more ? STATE_REGRESSED : less ? STATE_IMPROVED : STATE_NORMAL;
    // More of some work and less of none needs no help from time, which can only rule it out.
    double benefit = better ? time->spread : it->is_beyond ? INFINITY : 3 * time->spread;
    if (more && time->deviation + benefit > it->threshold)
        return STATE_REGRESSED;
    // Past the sizes trained on, a cache may overflow with no fault in the code.
    bool is_suspect = worse && implied > -much_less;
    if (time_is_surely_up(it))
        return !it->is_beyond || isnan(signs->work_change) || is_suspect ? STATE_REGRESSED
                                                                         : STATE_CHANGED;
    if (is_suspect && !it->is_beyond && time->deviation > fmax(it->threshold, 2 * time->spread))
        return STATE_REGRESSED;
    if (time->is_better && (better || !it->is_beyond))
        return STATE_IMPROVED;
    double doubt = is_suspect ? 0 : 2 * time->spread;
    return less && time->deviation < doubt - it->threshold ? STATE_IMPROVED : STATE_NORMAL;
}

static State state_of_passes(const Case *it) {
    static const double notable = 0.02;
    const Evidence *time = it->time;
    bool worse = it->signs.score > 1, better = it->signs.any_better;
    if (!time)
        return worse && it->signs.other_change > 0    ? STATE_REGRESSED
               : better && it->signs.other_change < 0 ? STATE_IMPROVED
                                                      : STATE_NORMAL;
    double clear = fmax(it->threshold, time->spread);
    if (time_is_surely_up(it) ||
        (worse && it->signs.other_change > notable && time->deviation > clear + it->jump))
        return STATE_REGRESSED;
    return time->is_better || (better && time->deviation < -clear) ? STATE_IMPROVED : STATE_NORMAL;
}

// What got better is what would be to blame for the way back.
static void credit_counters(const Setting *setting, Evidence *evidence, Assessment *assessment) {
    for (uint32_t i = 0; i < setting->counters.count; i++) {
        Evidence was = evidence[i];
        evidence[i] = (Evidence){was.actual,    was.expected,          -was.deviation, was.spread,
                                 was.tolerance, was.is_better ? 2 : 0, was.score > 1};
    }
    blame_counters(setting, evidence, -assessment_time_change(assessment), assessment);
    for (Blame *blame = assessment->blamed; blame < assessment->blamed + assessment->blamed_count;
         blame++)
        *blame = (Blame){.counter = blame->counter,
                         .expected = blame->actual,
                         .actual = blame->expected,
                         .deviations = -blame->deviations};
}

void assess_by_laws(Diagnosis *diagnosis, Assessment *assessment) {
    const Setting *setting = &diagnosis->norms->setting;
    const Norm *norm = assessment->norm;
    Ledger ledger = ledger_of(diagnosis, assessment);
    Evidence evidence[MOST_COUNTERS];
    bool has_any = false;
    for (uint32_t i = 0; i < setting->counters.count; i++) {
        evidence[i] = evidence_of(setting, norm, &ledger, i);
        has_any |= ledger.of[i].samples > 0 && counter_is_tested(&setting->counters.items[i]);
    }
    heed_clues(setting, norm, evidence);
    bool repeats = ledger.unseen <= 0 && !setting->conditions.is_measured;
    Case it = {.signs = signs_of(setting, evidence, repeats),
               .threshold = log1p(diagnosis->threshold),

               .overhead = 0.05 * ledger.below / ledger.weight,
               .crowding = log(fmax(assessment->series->crowding, 1)),
               .is_beyond = ledger.beyond > 0.01 * ledger.weight};
    uint32_t time = setting->landmarks.time;
    if (time != NO_COUNTER && ledger.of[time].expected > 0) {
        it.time = &evidence[time];
        it.jump = log(ledger.most_time / ledger.of[time].expected);
        // A real GPU's clocks differ between sessions, which is likelier where its counts are as
        // ever.
        if (setting->conditions.is_measured && it.signs.work_change == 0)
            it.jump += least_deviation(setting, norm, time);
        assessment->expected_time = it.time->expected;
        assessment->actual_time = it.time->actual;
        assessment->time_margin = expm1(it.time->tolerance + it.crowding);
    }
    State state = setting->conditions.is_of_cpu ? state_of_passes(&it) : state_of_launches(&it);
    if (state == STATE_NORMAL && fabs(it.signs.work_change) > diagnosis->threshold)
        state = STATE_CHANGED;
    double score = fmax(it.signs.score, it.time ? it.time->score : 0);
    assessment->state = has_any ? state : STATE_UNJUDGED;
    assessment->score = state == STATE_REGRESSED ? score : fmin(score, 1);
    assessment->work_change = it.signs.work_change;
    assessment->stretch = ledger.stretch / ledger.weight;
    assessment->is_beyond = it.is_beyond;
    if (state == STATE_IMPROVED ||
        (state == STATE_CHANGED && it.signs.work_change < 0 && it.signs.score <= 1))
        credit_counters(setting, evidence, assessment);
    else if (state != STATE_NORMAL)
        blame_counters(setting, evidence, 1 - assessment->expected_time / assessment->actual_time,
                       assessment);
}
