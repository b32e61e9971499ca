#include "diagnose/diagnosis.h"

#include <stdlib.h>
#include <string.h>

#include "base/guarded.h"
#include "base/names.h"
#include "diagnose/assessing.h"
#include "diagnose/machine.h"

const char *const state_names[] = {
    [STATE_REGRESSED] = "regressed", [STATE_NEW] = "new",           [STATE_IMPROVED] = "improved",
    [STATE_CHANGED] = "changed",     [STATE_UNJUDGED] = "unjudged", [STATE_NORMAL] = "normal",
};

const char *const outcome_names[] = {
    [OUTCOME_FINE] = "fine", [OUTCOME_REGRESSION] = "regression", [OUTCOME_NONE] = "none"};

bool assessment_is_by_time(const Assessment *assessment) {
    double change = assessment_time_change(assessment);
    if (!isfinite(assessment->work_change) || assessment->work_change == 0)
        return isfinite(change);
    return assessment->state == STATE_IMPROVED ? change < 0 : change > 0;
}

bool assessment_is_more_frequent(const Assessment *assessment) {
    const Norm *norm = assessment->norm;
    return norm && !assessment->is_beyond && norm->runs >= FEWEST_RUNS && norm->samples_of_a_run &&
           assessment->series->samples > norm->samples_of_a_run;
}

void assessment_blame(Assessment *assessment, Blame blame) {
    if (assessment->series->hotspots && blame.counter->metric != METRIC_COUNT)
        blame.where = assessment->series->hotspots[blame.counter->metric];
    uint32_t place = 0;
    while (place < assessment->blamed_count && assessment->blamed[place].rank >= blame.rank)
        place++;
    if (place == MOST_BLAMED)
        return;
    assessment->blamed_count = MIN(assessment->blamed_count + 1, MOST_BLAMED);
    memmove(assessment->blamed + place + 1, assessment->blamed + place,
            (assessment->blamed_count - 1 - place) * sizeof blame);
    assessment->blamed[place] = blame;
}

typedef struct {
    Diagnosis *diagnosis;
    const Runs *runs;
    NameTable by_name;
} Hearing;

static bool has_series(const Run *run, const char *name) {
    for (uint32_t i = 0; i < run->series.count; i++)
        if (!strcmp(run->series.items[i].name, name))
            return true;
    return false;
}

// A kernel whose parameters changed is known by its brief name, if that leaves no doubt.
static const Norm *norm_for(const Hearing *hearing, const Run *run, const Series *series) {
    const Norms *norms = hearing->diagnosis->norms;
    uint32_t index = names_find(&hearing->by_name, series->name, strlen(series->name));
    if (index != NAME_MISSING)
        return &norms->subjects.items[index];
    const Norm *found = NULL;
    for (uint32_t i = 0; i < norms->subjects.count; i++) {
        const Norm *norm = &norms->subjects.items[i];
        if (strcmp(norm->brief, series->brief) || has_series(run, norm->name))
            continue;
        if (found)
            return NULL;
        found = norm;
    }
    return found;
}

static int gravest_first(const void *a, const void *b) {
    const Assessment *left = a, *right = b;
    if (left->state != right->state)
        return (int)left->state - (int)right->state;
    if (left->score != right->score)
        return left->score < right->score ? 1 : -1;
    return strcmp(left->series->name, right->series->name);
}

static void warn_of_lacking_counters(Arena *arena, JudgedRun *judged) {
    const Run *run = &judged->run;
    const char *first = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < run->counters.count; i++)
        if (counter_is_tested(&run->counters.items[i]) && !run_has_values(run, i) && !count++)
            first = run->counters.items[i].name;
    if (count)
        *LIST_PUSH(arena, judged->warnings) = arena_format(
            arena, "the run lacks %u of the counters that were learnt, such as %s", count, first);
}

static void warn_of_crowding(Arena *arena, JudgedRun *judged) {
    for (uint32_t i = 0; i < judged->assessments.count && !judged->was_crowded; i++) {
        const Assessment *it = &judged->assessments.items[i];
        judged->was_crowded = it->series->crowding > 0 && isfinite(it->time_margin);
        if (judged->was_crowded)
            *LIST_PUSH(arena, judged->warnings) =
                arena_format(arena,
                             "%.200s shared its core with other work throughout, which can hide a "
                             "slowdown of %.0f%%; record the run again",
                             it->series->brief, 100 * it->time_margin);
    }
}

static bool is_mostly_unjudged(const Setting *setting, const JudgedRun *judged) {
    double excess = 0;
    for (uint32_t i = 0; i < judged->assessments.count; i++) {
        const Assessment *it = &judged->assessments.items[i];
        double weight = (double)it->series->samples / it->series->rows.count;
        for (uint32_t r = 0; r < it->series->rows.count; r++)
            excess +=
                (it->state == STATE_UNJUDGED ? weight : -weight) *
                bulk_of(&setting->counters, &setting->landmarks, it->series->rows.items[r].values);
    }
    return excess > 0;
}

static void assess_all(const Hearing *hearing, JudgedRun *judged) {
    Diagnosis *diagnosis = hearing->diagnosis;
    Detector detector = diagnosis->norms->detector;
    for (uint32_t i = 0; i < judged->run.series.count; i++) {
        const Series *series = &judged->run.series.items[i];
        const Norm *norm = norm_for(hearing, &judged->run, series);
        Assessment *assessment = LIST_PUSH(&diagnosis->arena, judged->assessments);
        *assessment = (Assessment){.series = series,
                                   .norm = norm,
                                   .state = !norm             ? STATE_NEW
                                            : norm->is_learnt ? STATE_NORMAL
                                                              : STATE_UNJUDGED,
                                   .expected_time = NAN,
                                   .actual_time = NAN,
                                   .time_margin = NAN,
                                   .work_change = NAN,
                                   .stretch = 1};
        if (assessment->state == STATE_NORMAL && detector == DETECT_BY_ZSCORE)
            assess_by_zscores(diagnosis, assessment);
        else if (assessment->state == STATE_NORMAL && detector != DETECT_AS_PUBLISHED)
            assess_by_laws(diagnosis, assessment);
        if (assessment->state == STATE_NORMAL && detector != DETECT_AS_PUBLISHED &&
            assessment_is_more_frequent(assessment))
            assessment->state = STATE_CHANGED;
    }
    if (detector == DETECT_AS_PUBLISHED)
        assess_as_published(diagnosis, judged);
}

static JudgedRun judge(const Hearing *hearing, const Run *run) {
    Arena *arena = &hearing->diagnosis->arena;
    const Setting *setting = &hearing->diagnosis->norms->setting;
    JudgedRun judged = {.norms = hearing->diagnosis->norms,
                        .run = run_with_counters(arena, run, &setting->counters),
                        .outcome = OUTCOME_NONE};
    machine_allow_for(&judged.run, setting->quiet_ns);
    judged.obstacle = run->problem
                          ? arena_format(arena, "the profile is incomplete: %s", run->problem)
                          : conditions_difference(arena, &setting->conditions, &run->conditions);
    if (judged.obstacle)
        return judged;
    assess_all(hearing, &judged);
    uint32_t count = judged.assessments.count;
    for (uint32_t i = 0; i < count; i++) {
        judged.count_of[judged.assessments.items[i].state]++;
        judged.score = fmax(judged.score, judged.assessments.items[i].score);
    }
    if (count)
        qsort(judged.assessments.items, count, sizeof(Assessment), gravest_first);
    if (judged.count_of[STATE_NEW] + judged.count_of[STATE_UNJUDGED] == count) {
        judged.obstacle = arena_format(arena, "the model can judge no %s of this run",
                                       setting->conditions.is_of_cpu ? "region" : "kernel");
        return judged;
    }
    if (!judged.count_of[STATE_REGRESSED] && is_mostly_unjudged(setting, &judged)) {
        judged.obstacle =
            "most of the run was too rare in the good runs to be judged; learn from more";
        return judged;
    }
    warn_of_lacking_counters(arena, &judged);
    if (!judged.count_of[STATE_REGRESSED])
        warn_of_crowding(arena, &judged);
    judged.outcome = judged.count_of[STATE_REGRESSED] ? OUTCOME_REGRESSION : OUTCOME_FINE;
    return judged;
}

static void hear(void *context) {
    Hearing *hearing = context;
    Diagnosis *diagnosis = hearing->diagnosis;
    for (uint32_t i = 0; i < diagnosis->norms->subjects.count; i++) {
        const char *name = diagnosis->norms->subjects.items[i].name;
        names_put(&hearing->by_name, &diagnosis->arena, name, strlen(name), i);
    }
    for (uint32_t i = 0; i < hearing->runs->runs.count; i++) {
        JudgedRun judged = judge(hearing, &hearing->runs->runs.items[i]);
        *LIST_PUSH(&diagnosis->arena, diagnosis->runs) = judged;
        if (judged.outcome != OUTCOME_FINE && diagnosis->outcome != OUTCOME_REGRESSION)
            diagnosis->outcome = judged.outcome;
    }
}

bool diagnosis_extend(Diagnosis *diagnosis, const Norms *norms, const Runs *runs, Error *error) {
    diagnosis->norms = norms;
    Hearing hearing = {.diagnosis = diagnosis, .runs = runs};
    return run_guarded(&diagnosis->arena, hear, &hearing, error);
}

void diagnosis_release(Diagnosis *diagnosis) {
    arena_release(&diagnosis->arena);
    *diagnosis = (Diagnosis){0};
}
