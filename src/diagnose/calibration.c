// The default method's training: laws of size, networks for their residuals, and limits from what
// both get wrong on runs that they were not taught on.
#include "base/guarded.h"
#include "diagnose/ledger.h"
#include "diagnose/training.h"
#include "learn/statistics.h"
#include "learn/student.h"

// A batch, judged by laws that were fitted without it.
typedef struct {
    const Batch *batch;
    Knots knots;
    Ledger ledger;
    Residuals *residuals; // of each row
} Trial;

typedef struct {
    Norm *norm;
    Trial *trials;
    uint32_t count;
} Record;

static Knots knots_of_batch(Arena *arena, const Setting *setting, const Batch *batch) {
    Arena brief = {.escape = arena->escape};
    Knots rows = {0};
    for (uint32_t r = 0; r < batch->count; r++)
        *LIST_PUSH(&brief, rows) =
            knot_of_row(&brief, &setting->counters, &setting->landmarks, &batch->rows[r]);
    Knots knots = knots_condense(arena, &rows, setting->counters.count, &setting->landmarks);
    arena_release(&brief);
    return knots;
}

// From all the trials but those of one fold; `folds` leaves out none.
static Expectation fit_without(Arena *arena, const Setting *setting, const Record *record,
                               uint32_t fold, uint32_t folds) {
    Arena brief = {.escape = arena->escape};
    Knots all = {0};
    for (uint32_t t = 0; t < record->count; t++)
        for (uint32_t k = 0; t % folds != fold && k < record->trials[t].knots.count; k++)
            *LIST_PUSH(&brief, all) = record->trials[t].knots.items[k];
    Knots knots = knots_condense(&brief, &all, setting->counters.count, &setting->landmarks);
    Expectation expectation = expectation_fit(arena, setting, &knots);
    arena_release(&brief);
    return expectation;
}

static void try_batch(Arena *arena, const Setting *setting, const Expectation *expectation,
                      Trial *trial) {
    trial->ledger = ledger_start(arena, setting, trial->batch->count);
    trial->residuals = ARENA_NEW(arena, Residuals, trial->batch->count);
    for (uint32_t r = 0; r < trial->batch->count; r++) {
        trial->residuals[r].of = ARENA_NEW(arena, double, setting->counters.count);
        ledger_add(&trial->ledger, setting, expectation, &trial->batch->rows[r],
                   &trial->residuals[r]);
    }
}

// As it would be within the sizes trained on.
static double at_home(const Setting *setting, const Ledger *ledger, uint32_t counter,
                      double deviation) {
    return beyond_doubt(&setting->counters.items[counter], deviation,
                        ledger->count_doubt / ledger->weight) *
           ledger->weight / ledger->growth;
}

static double raw_deviation(const Setting *setting, const Trial *trial, uint32_t counter) {
    return at_home(setting, &trial->ledger, counter,
                   ledger_deviation(&trial->ledger, setting, counter));
}

static double held_out_deviation(const Setting *setting, const Trial *trial, uint32_t counter) {
    return at_home(setting, &trial->ledger, counter,
                   ledger_leftover(&trial->ledger, setting, counter));
}

static void add_quickest(const Record *record, uint32_t counter, Scatter *scatter) {
    Moments moments = {0};
    for (uint32_t t = 0; t < record->count; t++) {
        double quickest = ledger_quickest(&record->trials[t].ledger, counter);
        if (!isnan(quickest))
            moments_add(&moments, quickest);
    }
    if (moments.count < FEWEST_RUNS)
        return;
    scatter->quick = moments_mean(&moments);
    scatter->quick_spread = sqrt(moments_variance(&moments) * (1 + 1.0 / (double)moments.count));
}

// Of what the networks have left so far.
static Scatter *scatter_of(Norms *norms, const Record *record) {
    const Setting *setting = &norms->setting;
    Scatter *scatter = ARENA_NEW(&norms->arena, Scatter, setting->counters.count);
    for (uint32_t i = 0; i < setting->counters.count; i++) {
        double runs = 0, samples = 0;
        for (const Trial *trial = record->trials; trial < record->trials + record->count; trial++) {
            double deviation = held_out_deviation(setting, trial, i);
            if (isnan(deviation))
                continue;
            scatter[i].run += deviation * deviation;
            runs++;
            for (uint32_t r = 0; r < trial->batch->count; r++) {
                double residual = trial->residuals[r].of[i];
                scatter[i].sample += isnan(residual) ? 0 : residual * residual;
                samples += !isnan(residual);
            }
        }
        // What was never held out has an unknown scatter, which must not pass for none.
        scatter[i] = runs > 0 ? (Scatter){.run = sqrt(scatter[i].run / runs),
                                          .sample = sqrt(scatter[i].sample / samples)}
                              : (Scatter){.run = 1, .sample = 1};
    }
    return scatter;
}

static Record cross_validate(Training *training, const Pupil *pupil) {
    Norms *norms = training->norms;
    const Setting *setting = &norms->setting;
    Arena *scratch = &training->scratch;
    uint32_t count = pupil->batches.count, folds = folds_of(pupil);
    Record record = {pupil->norm, ARENA_NEW(scratch, Trial, count), count};
    for (uint32_t t = 0; t < count; t++) {
        record.trials[t].batch = &pupil->batches.items[t];
        record.trials[t].knots = knots_of_batch(scratch, setting, record.trials[t].batch);
    }
    for (uint32_t fold = 0; fold < folds; fold++) {
        Arena brief = {.escape = scratch->escape};
        Expectation expectation = fit_without(&brief, setting, &record, fold, folds);
        for (uint32_t t = fold; t < count; t += folds)
            try_batch(scratch, setting, &expectation, &record.trials[t]);
        arena_release(&brief);
    }
    record.norm->expectation = fit_without(&norms->arena, setting, &record, folds, folds);
    record.norm->scatter = scatter_of(norms, &record);
    for (uint32_t i = 0; i < setting->counters.count; i++)
        add_quickest(&record, i, &record.norm->scatter[i]);
    return record;
}

// One that is steadier than this needs no network, and no share of the false alarms.
static bool varies(const Setting *setting, const Norm *norm, uint32_t counter, double scatter) {
    return (counter_is_tested(&setting->counters.items[counter]) ||
            counter_backed_by(&setting->counters, &setting->landmarks, counter) != NO_COUNTER) &&
           norm->expectation.forecasts[counter].law.count &&
           8 * scatter > least_deviation(setting, norm, counter);
}

static void choose_inputs(Training *training, uint32_t index) {
    Norms *norms = training->norms;
    NormCluster *cluster = &norms->clusters.items[index];
    cluster->inputs = ARENA_NEW(&norms->arena, uint32_t, norms->setting.counters.count);
    for (uint32_t i = 0; i < norms->setting.counters.count; i++) {
        bool wanted = false;
        for (uint32_t p = 0; p < training->pupils.count; p++) {
            const Norm *norm = training->pupils.items[p].norm;
            wanted |=
                norm->cluster == index && varies(&norms->setting, norm, i, norm->scatter[i].sample);
        }
        if (wanted)
            cluster->inputs[cluster->input_count++] = i;
    }
}

static void teach_cluster(Training *training, const Record *records, uint32_t index) {
    Norms *norms = training->norms;
    NormCluster *cluster = &norms->clusters.items[index];
    choose_inputs(training, index);
    uint32_t own = 0, all = 0;
    for (uint32_t p = 0; p < training->pupils.count; p++) {
        all += records[p].norm->samples;
        own += records[p].norm->cluster == index ? records[p].norm->samples : 0;
    }
    if (cluster->input_count < 2)
        return;
    if (own < 2 * cluster->input_count) {
        *LIST_PUSH(&norms->arena, norms->notes) = arena_format(
            &norms->arena,
            "cluster %u is judged by its laws alone: a network for its %u varying counters needs "
            "%u samples, and it has %u",
            index + 1, cluster->input_count, 2 * cluster->input_count, own);
        return;
    }
    Matrix halves[2];
    for (int half = 0; half < 2; half++) {
        halves[half] = matrix_of_zeros(&training->scratch, own, cluster->input_count);
        halves[half].rows = 0;
    }
    for (const Record *record = records; record < records + training->pupils.count; record++)
        for (uint32_t t = 0; record->norm->cluster == index && t < record->count; t++)
            for (uint32_t r = 0; r < record->trials[t].batch->count; r++)
                network_input(record->norm, cluster, &record->trials[t].residuals[r],
                              matrix_row(&halves[t % 2], halves[t % 2].rows++));
    train_networks(training, cluster, halves, 2, (double)own / all);
}

// Each trial meets the network that was taught on the other half.
static void explain_trials(Norms *norms, Record *record) {
    Norm *norm = record->norm;
    const NormCluster *cluster = &norms->clusters.items[norm->cluster];
    for (uint32_t t = 0; cluster->network_count && t < record->count; t++)
        for (uint32_t r = 0; r < record->trials[t].batch->count; r++)
            ledger_explain(&record->trials[t].ledger, norm, cluster, &cluster->networks[1 - t % 2],
                           1, &record->trials[t].residuals[r]);
    norm->leftover = scatter_of(norms, record);
    for (const Trial *trial = record->trials; trial < record->trials + record->count; trial++)
        for (uint32_t r = 0; r < trial->batch->count; r++)
            if (!trial->batch->rows[r].is_crowded)
                error_counts_add(&norm->errors,
                                 sample_error(&norms->setting, norm, &trial->residuals[r]));
}

// The larger of Student's bound, with the rate shared among all tests, and what held-out runs did.
static void set_multiplier(Training *training, const Record *record, uint32_t tests) {
    enum { AS_GOOD_AS_NORMAL = 1000 };
    const Setting *setting = &training->norms->setting;
    Norm *norm = record->norm;
    double rate = training->norms->false_alarm_rate;
    double *scores = ARENA_NEW(&training->scratch, double, record->count);
    for (uint32_t t = 0; t < record->count; t++)
        for (uint32_t i = 0; i < setting->counters.count; i++) {
            double raw = raw_deviation(setting, &record->trials[t], i);
            double left = held_out_deviation(setting, &record->trials[t], i);
            if (counter_is_tested(&setting->counters.items[i]) &&
                raw > least_mean_deviation(setting, norm, i))
                scores[t] =
                    fmax(scores[t], fmax(raw / norm->scatter[i].run, left / norm->leftover[i].run));
        }
    uint32_t time = setting->landmarks.time, timed = 0;
    for (uint32_t t = 0; t < record->count; t++)
        timed += time == NO_COUNTER || !setting->conditions.is_of_cpu ||
                 record->trials[t].ledger.of[time].samples > 0;
    norm->multiplier =
        fmax(student_quantile(rate / tests, MIN(MAX(timed, 2) - 1, AS_GOOD_AS_NORMAL)),
             conformal_limit(scores, record->count, rate / training->pupils.count));
}

// One bad run among the good widens the limits until its like would pass.
static bool note_stray_run(Training *training, const Record *record) {
    enum { ENOUGH_RUNS = 6 };
    static const double notable = 0.1, most_of_the_scatter = 0.85, nearby = 1.01;
    Norms *norms = training->norms;
    for (uint32_t i = 0; record->norm->runs >= ENOUGH_RUNS && i < norms->setting.counters.count;
         i++)
        for (const Trial *trial = record->trials; trial < record->trials + record->count; trial++) {
            double deviation = raw_deviation(&norms->setting, trial, i);
            double scatter = record->norm->scatter[i].run;
            if (!counter_is_tested(&norms->setting.counters.items[i]) || !(deviation > notable) ||
                trial->ledger.growth > nearby * trial->ledger.weight ||
                deviation * deviation < most_of_the_scatter * scatter * scatter * record->count)
                continue;
            *LIST_PUSH(&norms->arena, norms->notes) = arena_format(
                &norms->arena,
                "%s stands out, by %s of %.200s; if it is not a good run, learn without it",
                training->runs[trial->batch->run].name, norms->setting.counters.items[i].name,
                record->norm->brief);
            return true;
        }
    return false;
}

static void note_single_size(const Training *training) {
    Norms *norms = training->norms;
    for (uint32_t p = 0; p < training->pupils.count; p++) {
        const Expectation *its = &training->pupils.items[p].norm->expectation;
        if (its->stations[its->station_count - 1].place - its->stations[0].place > NARROW_SPAN)
            return;
    }
    *LIST_PUSH(&norms->arena, norms->notes) =
        norms->setting.conditions.is_of_cpu
            ? "the regions show no size that varies; if their inputs do, give each pass its work"
            : "each kernel had one size; judging other inputs well takes at least 4 sizes";
}

void learn_by_laws(Training *training) {
    enum { MOST_STRAYS = 3, TESTS_OF_A_KERNEL = 3 };
    Norms *norms = training->norms;
    uint32_t count = training->pupils.count, tests = 0, strays = 0;
    Record *records = ARENA_NEW(&training->scratch, Record, count);
    for (uint32_t p = 0; p < count; p++)
        records[p] = cross_validate(training, &training->pupils.items[p]);
    for (uint32_t c = 0; norms->detector == DETECT_BY_AUTOENCODER && c < norms->clusters.count; c++)
        teach_cluster(training, records, c);
    for (uint32_t p = 0; p < count; p++) {
        const Norm *norm = records[p].norm;
        explain_trials(norms, &records[p]);
        uint32_t own = 0;
        for (uint32_t i = 0; i < norms->setting.counters.count; i++)
            if (varies(&norms->setting, norm, i, norm->scatter[i].run))
                own += 1 + (norm->leftover[i].run != norm->scatter[i].run) +
                       (norm->scatter[i].quick_spread > 0);
        // A launch's counts err together, as its size does.
        tests += norms->setting.conditions.is_of_cpu ? own : MIN(own, TESTS_OF_A_KERNEL);
    }
    for (uint32_t p = 0; p < count; p++) {
        set_multiplier(training, &records[p], MAX(tests, 1));
        strays += strays < MOST_STRAYS && note_stray_run(training, &records[p]);
    }
    note_single_size(training);
}

double norm_sensitivity(const Norms *norms, const Norm *norm, uint32_t counter) {
    if (!norm->scatter || counter == NO_COUNTER || !norm->expectation.forecasts[counter].law.count)
        return NAN;
    const Scatter *scatter = &norm->scatter[counter];
    double spread = scatter->quick_spread > 0 ? scatter->quick_spread : scatter->run;
    Role role = norms->setting.counters.items[counter].role;
    spread = scatter->quick_spread > 0
                 ? spread
                 : fmax(spread, role == ROLE_WORK ? norm->expectation.forecasts[counter].error : 0);
    return expm1(
        fmax(tolerance_of(norm, role, spread, 0), least_deviation(&norms->setting, norm, counter)));
}
