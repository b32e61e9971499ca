#include "diagnose/training.h"

#include <stdlib.h>
#include <string.h>

#include "base/guarded.h"
#include "base/names.h"
#include "diagnose/machine.h"
#include "learn/kmeans.h"
#include "learn/ranks.h"

const char *const detector_names[] = {
    [DETECT_BY_AUTOENCODER] = "autoencoder",
    [DETECT_BY_LAWS] = "laws",
    [DETECT_BY_ZSCORE] = "zscore",
    [DETECT_AS_PUBLISHED] = "paper",
};

void error_counts_add(ErrorCounts *counts, double error) {
    double bin = (log10(error) - LEAST_ERROR_POWER) * BINS_PER_DECADE;
    counts->samples[(int)fmin(fmax(bin, 0), ERROR_BINS - 1)]++;
}

double conformal_limit(double *scores, uint32_t count, double rate) {
    qsort(scores, count, sizeof *scores, least_first);
    return scores[(uint32_t)fmin(ceil((count + 1) * (1 - rate)), count) - 1];
}

void train_networks(Training *training, NormCluster *cluster, const Matrix *parts, uint32_t count,
                    double share) {
    static const double noise = 0.25, searching = 2e7, teaching = 2e8;
    bool is_squashed = training->teaching->detector == DETECT_AS_PUBLISHED;
    Topology topology = topology_search(&training->scratch, &parts[0], is_squashed,
                                        (Lesson){noise, searching * share}, &training->random);
    for (uint32_t i = 0; i < count; i++)
        cluster->networks[cluster->network_count++] =
            autoencoder_train(&training->norms->arena, &topology, &parts[i],
                              (Lesson){noise, teaching * share}, &training->random);
}

typedef struct {
    Training training;
    const Runs *runs;
} Course;

static void check_runs(Norms *norms, const Runs *runs) {
    Escape *escape = norms->arena.escape;
    const Run *first = runs->runs.items;
    for (const Run *run = first; run < first + runs->runs.count; run++) {
        if (run->problem)
            escape_with(escape, ERROR_INVALID,
                        "%s is incomplete: %s; learn only from runs that went well", run->name,
                        run->problem);
        if (!run->series.count)
            escape_with(escape, ERROR_INVALID,
                        "%s has no kernel launch and no recorded region to learn from", run->name);
        const char *difference =
            conditions_difference(&norms->arena, &norms->setting.conditions, &run->conditions);
        if (difference)
            escape_with(escape, ERROR_INVALID,
                        "%s is unlike the runs before it: %s; learn a model for each", run->name,
                        difference);
        if (run > first && !strcmp(run->name, run[-1].name) && !norms->notes.count)
            *LIST_PUSH(&norms->arena, norms->notes) = arena_format(
                &norms->arena, "%s is given more than once, which shows nothing of how runs vary",
                run->name);
        Conditions *common = &norms->setting.conditions;
        for (Condition i = 0; i < CONDITION_COUNT; i++)
            common->of[i] = *common->of[i] ? common->of[i] : run->conditions.of[i];
    }
}

static void choose_counters(Norms *norms, const Runs *runs) {
    Counters *counters = &norms->setting.counters;
    for (const Run *run = runs->runs.items; run < runs->runs.items + runs->runs.count; run++)
        for (uint32_t i = 0; i < run->counters.count && counters->count < MOST_COUNTERS; i++) {
            const Counter *counter = &run->counters.items[i];
            // It only estimates what a timed run counts.
            bool is_spare =
                counter->metric == METRIC_WORK_ISSUES &&
                counters_find_metric(counters, METRIC_ISSUED_INSTRUCTIONS) != NO_COUNTER;
            if (counter->role != ROLE_NOISE && !is_spare &&
                counters_find(counters, counter->name) == NO_COUNTER && run_has_values(run, i))
                *LIST_PUSH(&norms->arena, *counters) = *counter;
        }
    norms->setting.landmarks = landmarks_of(counters);
    for (uint32_t i = 0; i < counters->count; i++)
        if (counter_is_tested(&counters->items[i]))
            return;
    escape_with(norms->arena.escape, ERROR_INVALID,
                "the profiles have neither times nor counters of work to learn from");
}

static void split_batches(Arena *arena, Pupil *pupil) {
    enum { WANTED = 8 };
    Pupil whole = *pupil;
    *pupil = (Pupil){.norm = whole.norm};
    for (uint32_t b = 0; b < whole.batches.count; b++) {
        Batch batch = whole.batches.items[b];
        uint32_t parts = MIN(batch.count, (WANTED + whole.batches.count - 1) / whole.batches.count);
        for (uint32_t p = 0; p < parts; p++) {
            uint32_t start = batch.count * p / parts, end = batch.count * (p + 1) / parts;
            *LIST_PUSH(arena, pupil->batches) = (Batch){batch.run, batch.rows + start, end - start};
        }
    }
}

static void enrol(Training *training) {
    Norms *norms = training->norms;
    Arena *scratch = &training->scratch;
    NameTable by_name = {0};
    LIST(Pupil) all = {0};
    for (uint32_t r = 0; r < norms->runs; r++)
        for (uint32_t s = 0; s < training->runs[r].series.count; s++) {
            const Series *series = &training->runs[r].series.items[s];
            uint32_t index = names_find(&by_name, series->name, strlen(series->name));
            if (index == NAME_MISSING) {
                index = all.count;
                names_put(&by_name, scratch, series->name, strlen(series->name), index);
                *LIST_PUSH(scratch, all) = (Pupil){0};
                *LIST_PUSH(&norms->arena, norms->subjects) =
                    (Norm){.name = series->name, .brief = series->brief};
            }
            Norm *norm = &norms->subjects.items[index];
            bool is_as_many = !norm->runs++ || norm->samples_of_a_run == series->samples;
            norm->samples_of_a_run =
                is_as_many && series->samples < UINT32_MAX ? (uint32_t)series->samples : 0;
            norm->samples += series->rows.count;
            *LIST_PUSH(scratch, all.items[index].batches) =
                (Batch){r, series->rows.items, series->rows.count};
        }
    for (uint32_t i = 0; i < all.count; i++) {
        Pupil pupil = all.items[i];
        pupil.norm = &norms->subjects.items[i];
        pupil.norm->is_learnt = pupil.norm->samples >= FEWEST_SAMPLES;
        if (pupil.norm->runs < FEWEST_RUNS)
            split_batches(scratch, &pupil);
        if (pupil.norm->is_learnt)
            *LIST_PUSH(scratch, training->pupils) = pupil;
    }
}

// The runs that a rate can be shown on, with no assumption about their errors.
static double runs_to_show(double rate) {
    return ceil(1 / rate - 1 - 1e-9);
}

static void check_amount(const Training *training) {
    Norms *norms = training->norms;
    Arena *arena = &norms->arena;
    bool is_of_cpu = norms->setting.conditions.is_of_cpu;
    const char *subject = is_of_cpu ? "region" : "kernel";
    const char *samples = is_of_cpu ? "passes" : "launches";
    const Norm *best = NULL;
    for (const Norm *norm = norms->subjects.items;
         norm < norms->subjects.items + norms->subjects.count; norm++)
        if (!norm->is_learnt && (!best || norm->samples > best->samples))
            best = norm;
    double rate = norms->false_alarm_rate;
    if (best && !training->pupils.count)
        escape_with(arena->escape, ERROR_INVALID,
                    "too little data: a %s needs at least %d %s, in one run or several, and the "
                    "most that any has is %u (%.200s); add good runs, best 10 or more at different "
                    "input sizes",
                    subject, FEWEST_SAMPLES, samples, best->samples, best->brief);
    if (best)
        *LIST_PUSH(arena, norms->notes) = arena_format(
            arena, "%u of the %ss, such as %.200s, will not be judged: each needs at least %d %s",
            norms->subjects.count - training->pupils.count, subject, best->brief, FEWEST_SAMPLES,
            samples);
    if (norms->setting.conditions.is_measured && norms->runs < FEWEST_RUNS)
        *LIST_PUSH(arena, norms->notes) = arena_format(
            arena, "it takes at least %d runs to see how measurements vary from run to run",
            FEWEST_RUNS);
    if (norms->detector != DETECT_AS_PUBLISHED && norms->runs < runs_to_show(rate))
        *LIST_PUSH(arena, norms->notes) = arena_format(
            arena,
            "the false-alarm rate of %g%% assumes normal errors and inputs like these; showing it "
            "without the first takes %.0f good runs, and there %s %u",
            100 * rate, runs_to_show(rate), norms->runs == 1 ? "is" : "are", norms->runs);
}

// Subjects are alike when each counter is a like part of their bulk.
static void cluster_pupils(Training *training) {
    enum { SAMPLES_OF_A_CLUSTER = 64, MOST_BY_DEFAULT = 8 };
    const Setting *setting = &training->norms->setting;
    uint32_t count = training->pupils.count, samples = 0;
    Matrix means = matrix_of_zeros(&training->scratch, count, setting->counters.count);
    double *weights = ARENA_NEW(&training->scratch, double, count);
    for (uint32_t p = 0; p < count; p++) {
        const Pupil *pupil = &training->pupils.items[p];
        for (const Batch *batch = pupil->batches.items;
             batch < pupil->batches.items + pupil->batches.count; batch++)
            for (const Row *row = batch->rows; row < batch->rows + batch->count; row++) {
                double bulk = bulk_of(&setting->counters, &setting->landmarks, row->values);
                for (uint32_t i = 0; i < means.columns; i++)
                    matrix_row(&means, p)[i] +=
                        fmax(row->values[i], 0) / counter_trifle(&setting->counters.items[i], bulk);
            }
        for (uint32_t i = 0; i < means.columns; i++)
            matrix_row(&means, p)[i] = log1p(matrix_row(&means, p)[i] / pupil->norm->samples);
        weights[p] = 1;
        samples += pupil->norm->samples;
    }
    matrix_standardise(&training->scratch, &means);
    uint32_t k = training->teaching->clusters;
    if (!k && training->teaching->detector == DETECT_AS_PUBLISHED)
        k = 2;
    if (!k)
        k = MIN(MIN((uint32_t)ceil(sqrt(count)), MOST_BY_DEFAULT),
                MAX(samples / SAMPLES_OF_A_CLUSTER, 1));
    Clusters clusters = kmeans(&training->scratch, &means, weights, k, &training->random);
    for (uint32_t c = 0; c < clusters.count; c++)
        *LIST_PUSH(&training->norms->arena, training->norms->clusters) = (NormCluster){0};
    for (uint32_t p = 0; p < count; p++)
        training->pupils.items[p].norm->cluster = clusters.label[p];
}

static void learn(void *context) {
    Course *course = context;
    Training *training = &course->training;
    Norms *norms = training->norms;
    training->scratch.escape = norms->arena.escape;
    if (!norms->runs)
        escape_with(norms->arena.escape, ERROR_INVALID, "there is no profile to learn from");
    norms->setting.conditions = course->runs->runs.items[0].conditions;
    check_runs(norms, course->runs);
    choose_counters(norms, course->runs);
    training->runs = ARENA_NEW(&training->scratch, Run, norms->runs);
    for (uint32_t i = 0; i < norms->runs; i++)
        training->runs[i] = run_with_counters(&training->scratch, &course->runs->runs.items[i],
                                              &norms->setting.counters);
    norms->setting.quiet_ns = machine_learn(&training->scratch, training->runs, norms->runs);
    enrol(training);
    check_amount(training);
    cluster_pupils(training);
    if (norms->detector == DETECT_AS_PUBLISHED)
        learn_as_published(training);
    else if (norms->detector == DETECT_BY_ZSCORE)
        learn_zscores(training);
    else
        learn_by_laws(training);
}

bool norms_learn(Norms *norms, const Runs *runs, const Teaching *teaching, Error *error) {
    *norms = (Norms){.detector = teaching->detector,
                     .false_alarm_rate = teaching->false_alarm_rate,
                     .runs = runs->runs.count,
                     .setting.has_one_input = teaching->has_one_input};
    Course course = {{.norms = norms, .teaching = teaching, .random = {teaching->seed}}, runs};
    bool ok = run_guarded(&norms->arena, learn, &course, error);
    arena_release(&course.training.scratch);
    return ok;
}

void norms_release(Norms *norms) {
    arena_release(&norms->arena);
    *norms = (Norms){0};
}
