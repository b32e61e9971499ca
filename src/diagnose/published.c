// AutoPerf as its authors describe it (Alam et al., NeurIPS 2019), with the weak points that the
// default method mends. Only the networks' training is ours, which is longer than theirs.
#include "diagnose/assessing.h"
#include "diagnose/training.h"
#include "learn/statistics.h"

static const double deviations_to_limit = 3, tolerated_share = 0.05;

static bool is_event(const Setting *setting, uint32_t index) {
    const Counter *counter = &setting->counters.items[index];
    return counter->cost > 0 && counter->cause && index != setting->landmarks.instructions;
}

static double rate_of(const Setting *setting, const Row *row, uint32_t counter) {
    double bulk = bulk_of(&setting->counters, &setting->landmarks, row->values);
    return fmax(row->values[counter], 0) / (fmax(bulk, 1) * row->shape.threads);
}

// Each counter's highest rate within the run.
static double *peaks_of(Arena *arena, const Setting *setting, const Run *run) {
    double *peaks = ARENA_NEW(arena, double, setting->counters.count);
    for (const Series *series = run->series.items; series < run->series.items + run->series.count;
         series++)
        for (uint32_t r = 0; r < series->rows.count; r++)
            for (uint32_t i = 0; i < setting->counters.count; i++)
                peaks[i] = fmax(peaks[i], rate_of(setting, &series->rows.items[r], i));
    return peaks;
}

static void normalise(const Setting *setting, const NormCluster *cluster, const double *peaks,
                      const Row *row, double *input) {
    for (uint32_t i = 0; i < cluster->input_count; i++) {
        uint32_t counter = cluster->inputs[i];
        input[i] = peaks[counter] > 0 ? rate_of(setting, row, counter) / peaks[counter] : 0;
    }
}

static void teach_cluster(Training *training, double *const *peaks, uint32_t index) {
    Norms *norms = training->norms;
    const Setting *setting = &norms->setting;
    NormCluster *cluster = &norms->clusters.items[index];
    cluster->inputs = ARENA_NEW(&norms->arena, uint32_t, setting->counters.count);
    for (uint32_t i = 0; i < setting->counters.count; i++)
        if (is_event(setting, i))
            cluster->inputs[cluster->input_count++] = i;
    if (!cluster->input_count)
        escape_with(norms->arena.escape, ERROR_INVALID,
                    "--method paper needs counters, and the profiles have only times");
    uint32_t own = 0, all = 0, filled = 0;
    const Pupil *first = training->pupils.items, *end = first + training->pupils.count;
    for (const Pupil *pupil = first; pupil < end; pupil++) {
        all += pupil->norm->samples;
        own += pupil->norm->cluster == index ? pupil->norm->samples : 0;
    }
    Matrix rows = matrix_of_zeros(&training->scratch, own, cluster->input_count);
    Norm **owners = ARENA_NEW(&training->scratch, Norm *, own);
    for (const Pupil *pupil = first; pupil < end; pupil++)
        for (uint32_t b = 0; pupil->norm->cluster == index && b < pupil->batches.count; b++) {
            const Batch *batch = &pupil->batches.items[b];
            for (uint32_t r = 0; r < batch->count; r++, filled++) {
                normalise(setting, cluster, peaks[batch->run], &batch->rows[r],
                          matrix_row(&rows, filled));
                owners[filled] = pupil->norm;
            }
        }
    train_networks(training, cluster, &rows, 1, (double)own / all);
    Moments errors = {0};
    for (uint32_t r = 0; r < own; r++) {
        const double *row = matrix_row(&rows, r);
        double error = autoencoder_loss(cluster->networks, row, row, NULL);
        moments_add(&errors, error);
        error_counts_add(&owners[r]->errors, error);
    }
    cluster->limit = moments_mean(&errors) + deviations_to_limit * sqrt(moments_variance(&errors));
}

void learn_as_published(Training *training) {
    double **peaks = ARENA_NEW(&training->scratch, double *, training->norms->runs);
    for (uint32_t r = 0; r < training->norms->runs; r++)
        peaks[r] = peaks_of(&training->scratch, &training->norms->setting, &training->runs[r]);
    for (uint32_t c = 0; c < training->norms->clusters.count; c++)
        teach_cluster(training, peaks, c);
}

// Each anomalous sample votes for the counter with the largest relative error. Gives their number.
static uint32_t take_votes(const Norms *norms, const double *peaks, Assessment *assessment) {
    const Setting *setting = &norms->setting;
    const NormCluster *cluster = &norms->clusters.items[assessment->norm->cluster];
    double input[MOST_COUNTERS], output[MOST_COUNTERS], misses[MOST_COUNTERS];
    Blame votes[MOST_COUNTERS] = {0};
    uint32_t anomalous = 0;
    for (uint32_t r = 0; r < assessment->series->rows.count; r++) {
        const Row *row = &assessment->series->rows.items[r];
        normalise(setting, cluster, peaks, row, input);
        double error = autoencoder_loss(cluster->networks, input, input, NULL);
        error_counts_add(&assessment->errors, error);
        if (error <= cluster->limit)
            continue;
        anomalous++;
        autoencoder_reconstruct(cluster->networks, input, output);
        for (uint32_t i = 0; i < cluster->input_count; i++)
            misses[i] = input[i] > 0 ? fabs(output[i] - input[i]) / input[i] : 1;
        uint32_t counter = cluster->inputs[index_of_largest(misses, cluster->input_count)];
        votes[counter].actual += fmax(row->values[counter], 0);
        votes[counter].rank++;
    }
    for (uint32_t i = 0; i < setting->counters.count; i++)
        if (votes[i].rank > 0)
            assessment_blame(assessment,
                             (Blame){&setting->counters.items[i], NAN,
                                     votes[i].actual / votes[i].rank, NAN,
                                     setting->counters.items[i].cause, .rank = votes[i].rank});
    return anomalous;
}

void assess_as_published(Diagnosis *diagnosis, JudgedRun *judged) {
    const double *peaks = peaks_of(&diagnosis->arena, &diagnosis->norms->setting, &judged->run);
    Assessment *first = judged->assessments.items, *end = first + judged->assessments.count;
    double anomalous = 0, samples = 0;
    for (Assessment *each = first; each < end; each++)
        if (each->state == STATE_NORMAL) {
            anomalous += take_votes(diagnosis->norms, peaks, each);
            samples += each->series->rows.count;
        }
    for (Assessment *each = first; each < end; each++) {
        each->score = each->blamed_count ? anomalous / samples / tolerated_share : 0;
        if (each->score > 1)
            each->state = STATE_REGRESSED;
        else
            each->blamed_count = 0;
    }
}
