// A robust z-score for each counter: the simple method that the others have to beat. Time and
// instructions are taken for each warp or unit of work, and other counts for each instruction.
#include "diagnose/assessing.h"
#include "diagnose/training.h"
#include "learn/ranks.h"

static bool is_scored(const Counter *counter) {
    return counter_is_tested(counter) || counter->metric == METRIC_DIVERGENT_BRANCHES;
}

static double divisor_of(const Setting *setting, const Row *row, uint32_t index) {
    const Counter *counter = &setting->counters.items[index];
    const Landmarks *marks = &setting->landmarks;
    if (counter->role == ROLE_PROPERTY)
        return 1;
    bool by_size = index == marks->time || index == marks->instructions ||
                   counter->metric == METRIC_WARP_INSTRUCTIONS || marks->instructions == NO_COUNTER;
    return by_size ? row->shape.size : fmax(row->values[marks->instructions], 1);
}

static double feature_of(const Setting *setting, const Row *row, uint32_t index) {
    const Counter *counter = &setting->counters.items[index];
    double bulk = bulk_of(&setting->counters, &setting->landmarks, row->values);
    if (!is_scored(counter))
        return NAN;
    return (row->values[index] + counter_trifle(counter, bulk)) / divisor_of(setting, row, index);
}

// Adds the batch's values of a feature to a list, and gives its new length.
static uint32_t collect(const Setting *setting, const Batch *batch, uint32_t counter,
                        double *values, uint32_t count) {
    for (uint32_t r = 0; r < batch->count; r++) {
        values[count] = feature_of(setting, &batch->rows[r], counter);
        count += !isnan(values[count]);
    }
    return count;
}

// From all batches but those of one fold. A counter that was never seen gets the scale 0.
static void fit_without(const Setting *setting, const Pupil *pupil, uint32_t fold, double *values) {
    static const double normal_per_mad = 1.4826, least = 0.005;
    Norm *norm = pupil->norm;
    for (uint32_t i = 0; i < setting->counters.count; i++) {
        uint32_t count = 0;
        for (uint32_t b = 0; b < pupil->batches.count; b++)
            if (b % folds_of(pupil) != fold)
                count = collect(setting, &pupil->batches.items[b], i, values, count);
        double centre = count ? median_of(values, count) : 0;
        for (uint32_t k = 0; k < count; k++)
            values[k] = fabs(values[k] - centre);
        norm->centres[i] = centre;
        norm->scales[i] = fmax(normal_per_mad * median_of(values, count), least * centre);
    }
}

// Of the batch's median, positive for worse.
static double zscore_of(const Setting *setting, const Norm *norm, const Batch *batch,
                        uint32_t counter, double *values) {
    double median = median_of(values, collect(setting, batch, counter, values, 0));
    if (norm->scales[counter] <= 0)
        return NAN;
    return counter_direction(&setting->counters.items[counter]) *
           (median - norm->centres[counter]) / norm->scales[counter];
}

static void count_errors(const Setting *setting, const Norm *norm, const Batch *batch,
                         ErrorCounts *errors) {
    for (uint32_t r = 0; r < batch->count; r++) {
        double most = 0;
        for (uint32_t i = 0; i < setting->counters.count; i++)
            if (norm->scales[i] > 0)
                most = fmax(most, fabs(feature_of(setting, &batch->rows[r], i) - norm->centres[i]) /
                                      norm->scales[i]);
        error_counts_add(errors, most * most);
    }
}

void learn_zscores(Training *training) {
    static const double customary_limit = 3.5;
    Norms *norms = training->norms;
    const Setting *setting = &norms->setting;
    for (uint32_t p = 0; p < training->pupils.count; p++) {
        const Pupil *pupil = &training->pupils.items[p];
        Norm *norm = pupil->norm;
        uint32_t count = pupil->batches.count, folds = folds_of(pupil);
        double *values = ARENA_NEW(&training->scratch, double, norm->samples);
        double *scores = ARENA_NEW(&training->scratch, double, count);
        norm->centres = ARENA_NEW(&norms->arena, double, setting->counters.count);
        norm->scales = ARENA_NEW(&norms->arena, double, setting->counters.count);
        for (uint32_t fold = 0; fold < folds; fold++) {
            fit_without(setting, pupil, fold, values);
            for (uint32_t b = fold; b < count; b += folds) {
                const Batch *batch = &pupil->batches.items[b];
                for (uint32_t i = 0; i < setting->counters.count; i++)
                    scores[b] = fmax(scores[b], zscore_of(setting, norm, batch, i, values));
                count_errors(setting, norm, batch, &norm->errors);
            }
        }
        fit_without(setting, pupil, folds, values);
        norm->multiplier =
            fmax(customary_limit,
                 conformal_limit(scores, count, norms->false_alarm_rate / training->pupils.count));
    }
}

void assess_by_zscores(const Diagnosis *diagnosis, Assessment *assessment) {
    const Setting *setting = &diagnosis->norms->setting;
    const Norm *norm = assessment->norm;
    Batch batch = {0, assessment->series->rows.items, assessment->series->rows.count};
    double values[MOST_ROWS];
    count_errors(setting, norm, &batch, &assessment->errors);
    for (uint32_t i = 0; i < setting->counters.count; i++) {
        const Counter *counter = &setting->counters.items[i];
        double z = zscore_of(setting, norm, &batch, i, values), expected = 0, actual = 0;
        for (const Row *row = batch.rows; row < batch.rows + batch.count; row++) {
            double above = feature_of(setting, row, i) - norm->centres[i];
            if (isnan(above))
                continue;
            actual += row->values[i] / batch.count;
            expected += fmax(row->values[i] - above * divisor_of(setting, row, i), 0) / batch.count;
        }
        if (i == setting->landmarks.time) {
            assessment->expected_time = expected;
            assessment->actual_time = actual;
        }
        assessment->score = fmax(assessment->score, z / norm->multiplier);
        if (z > norm->multiplier)
            assessment_blame(assessment,
                             (Blame){counter, expected, actual, z, counter->cause, .rank = z});
    }
    if (assessment->score > 1)
        assessment->state = STATE_REGRESSED;
}
