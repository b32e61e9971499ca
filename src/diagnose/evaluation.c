#include "diagnose/evaluation.h"

#include <stdlib.h>

#include "base/guarded.h"

typedef struct {
    double score;
    bool is_bad;
} Labelled;

typedef struct {
    Evaluation *evaluation;
    Diagnosis *diagnosis;
} Scoring;

static int highest_first(const void *a, const void *b) {
    const Labelled *left = a, *right = b;
    return (left->score < right->score) - (left->score > right->score);
}

static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : NAN;
}

// Runs with equal scores make one step, so the area counts a tie as half right.
static void trace_curve(Arena *arena, Evaluation *it, Labelled *runs, uint32_t count) {
    double bad = it->true_positives + it->false_negatives, good = count - bad;
    double hits = 0, alarms = 0, hits_before = 0, alarms_before = 0, area = 0;
    qsort(runs, count, sizeof *runs, highest_first);
    for (uint32_t i = 0; i < count; i++) {
        *(runs[i].is_bad ? &hits : &alarms) += 1;
        if (i + 1 < count && runs[i + 1].score == runs[i].score)
            continue;
        *LIST_PUSH(arena, it->curve) =
            (RocPoint){runs[i].score, ratio(alarms, good), ratio(hits, bad), hits / (i + 1)};
        area += (alarms - alarms_before) * (hits + hits_before) / 2;
        hits_before = hits;
        alarms_before = alarms;
    }
    it->area = ratio(area, good * bad);
}

static void score(void *context) {
    Evaluation *it = ((Scoring *)context)->evaluation;
    Diagnosis *diagnosis = ((Scoring *)context)->diagnosis;
    Labelled *runs = ARENA_NEW(&diagnosis->arena, Labelled, diagnosis->runs.count + 1);
    uint32_t count = 0;
    for (uint32_t i = 0; i < diagnosis->runs.count; i++) {
        const JudgedRun *run = &diagnosis->runs.items[i];
        bool is_bad = i >= it->good_runs;
        if (run->outcome == OUTCOME_NONE) {
            it->without_verdict++;
            continue;
        }
        if (run->outcome == OUTCOME_REGRESSION)
            ++*(is_bad ? &it->true_positives : &it->false_positives);
        else
            ++*(is_bad ? &it->false_negatives : &it->true_negatives);
        runs[count++] = (Labelled){run->score, is_bad};
    }
    double hits = it->true_positives;
    it->false_alarm_rate = ratio(it->false_positives, it->false_positives + it->true_negatives);
    it->recall = ratio(hits, hits + it->false_negatives);
    it->precision = ratio(hits, hits + it->false_positives);
    it->f1 = ratio(2 * hits, 2 * hits + it->false_positives + it->false_negatives);
    trace_curve(&diagnosis->arena, it, runs, count);
}

bool evaluation_make(Evaluation *evaluation, Diagnosis *diagnosis, uint32_t good_runs,
                     Error *error) {
    *evaluation = (Evaluation){.good_runs = good_runs};
    return run_guarded(&diagnosis->arena, score, &(Scoring){evaluation, diagnosis}, error);
}
