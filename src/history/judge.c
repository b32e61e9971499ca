// Matches cases, judges each by its worst value, and says what stands in the way of a verdict.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "history/value_change.h"
#include "profile/case_building.h"

const char *const judged_names[] = {"broken", "regressed", "unsure",  "incomparable", "improved",
                                    "fixed",  "added",     "removed", "not-run",      "unchanged"};
const char *const basis_names[] = {"exact", "interval", "history", "samples", "none"};

typedef struct {
    CaseComparison *comparison;
    const JudgeOptions *options;
    Arena *arena;
    LIST(const CaseSet *) history; // of the new run's setting
    uint32_t still_failing, newly_skipped;
} Judge;

static void obstruct(Judge *judge, const char *text) {
    *LIST_PUSH(judge->arena, judge->comparison->obstacles) = text;
}

static void warn(Judge *judge, const char *text) {
    *LIST_PUSH(judge->arena, judge->comparison->warnings) = text;
}

static bool versions_differ(const Case *a, const Case *b) {
    return a->version && b->version && strcmp(a->version, b->version);
}

static bool origins_agree(Origin a, Origin b) {
    bool both_simulator = (a == ORIGIN_SIMULATED || a == ORIGIN_PROJECTED) &&
                          (b == ORIGIN_SIMULATED || b == ORIGIN_PROJECTED);
    return a == b || both_simulator;
}

static void recall(const Judge *judge, const Case *of, const CaseValue *value, Past *past) {
    double *end = past->values + LONGEST_PAST, *first = end;
    for (uint32_t i = judge->history.count; i-- && first > past->values;) {
        const Case *then = case_set_find(judge->history.items[i], of->key);
        const CaseValue *earlier = then ? case_value(then, value->name) : NULL;
        if (earlier && then->status == CASE_OK && !versions_differ(then, of) &&
            earlier->origin == value->origin && !strcmp(earlier->unit, value->unit))
            *--first = earlier->value;
    }
    past->count = (uint32_t)(end - first);
    memmove(past->values, first, past->count * sizeof *first);
}

static const char *why_unsure(const ValueChange *value) {
    if (value->after->origin != ORIGIN_MEASURED)
        return "the threshold lies within the estimate's interval";
    if (value->basis == BASIS_NONE)
        return "measured once and without a history, so its noise is unknown";
    if (value_worsening(value) <= value->threshold)
        return "its noise is too large to tell";
    bool is_clear =
        (value->after->better == BETTER_HIGHER ? -value->high : value->low) > value->threshold;
    return is_clear ? "it has been as bad in recent runs"
                    : "past its threshold, but within its noise";
}

// False for a value that is not judged.
static bool judge_value(Judge *judge, CaseChange *change, const CaseValue *after,
                        ValueChange *result) {
    const JudgeOptions *options = judge->options;
    const CaseValue *before = case_value(change->before, after->name);
    if (!before || after->is_aside || after->better == BETTER_NEITHER)
        return false;
    double threshold = options->threshold_of
                           ? options->threshold_of(change->after, after, options->context)
                           : options->threshold;
    if (isinf(threshold)) {
        change->judged = JUDGED_SAME;
        return false;
    }
    if (strcmp(before->unit, after->unit) || !origins_agree(before->origin, after->origin)) {
        *result =
            (ValueChange){before, after, JUDGED_INCOMPARABLE, NAN, NAN, NAN, threshold, BASIS_NONE};
        return true;
    }
    Past past = {.count = 0};
    if (after->origin == ORIGIN_MEASURED)
        recall(judge, change->after, after, &past);
    *result = value_change(before, after, threshold, &past, judge->arena);
    return true;
}

static const char *why_incomparable(Judge *judge, const ValueChange *value) {
    const CaseValue *before = value->before, *after = value->after;
    if (strcmp(before->unit, after->unit))
        return arena_format(judge->arena, "%s was in '%s', and is in '%s'", after->name,
                            before->unit, after->unit);
    return arena_format(judge->arena, "%s was %s, and is %s", after->name,
                        origin_names[before->origin], origin_names[after->origin]);
}

static void judge_values(Judge *judge, CaseChange *change) {
    const Case *after = change->after;
    ValueChange *values = change->values = ARENA_NEW(judge->arena, ValueChange, after->value_count);
    change->judged = JUDGED_INCOMPARABLE;
    for (uint32_t i = 0; i < after->value_count; i++) {
        ValueChange value;
        if (!judge_value(judge, change, &after->values[i], &value))
            continue;
        uint32_t at = change->value_count++;
        for (; at && values[at - 1].judged > value.judged; at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
    if (change->value_count)
        change->judged = values->judged;
    if (change->judged == JUDGED_UNSURE)
        change->note = why_unsure(values);
    if (change->judged == JUDGED_INCOMPARABLE)
        change->note = change->value_count ? why_incomparable(judge, values)
                                           : "the two runs have no value to judge in common";
}

static bool fails(const Case *of) {
    return of && (of->status == CASE_FAILED || of->status == CASE_TIMED_OUT);
}

static const char *status_note(Judge *judge, const Case *of) {
    static const char *const words[] = {
        [CASE_FAILED] = "failed", [CASE_TIMED_OUT] = "timed out", [CASE_SKIPPED] = "skipped"};
    return of->reason ? arena_format(judge->arena, "%s: %s", words[of->status], of->reason)
                      : words[of->status];
}

static void judge_case(Judge *judge, const Case *before, const Case *after) {
    CaseChange change = {.before = before, .after = after};
    if (!after) {
        change.judged = JUDGED_REMOVED;
    } else if (after->status != CASE_OK) {
        change.judged = fails(after) && !fails(before) ? JUDGED_BROKEN : JUDGED_NOT_RUN;
        change.note = status_note(judge, after);
        judge->still_failing += fails(after) && fails(before);
        judge->newly_skipped += !fails(after) && before && before->status == CASE_OK;
    } else if (!before || before->status != CASE_OK) {
        change.judged = fails(before) ? JUDGED_FIXED : JUDGED_ADDED;
    } else if (versions_differ(before, after)) {
        change.judged = JUDGED_INCOMPARABLE;
        change.note = "the benchmark itself changed";
    } else {
        judge_values(judge, &change);
    }
    judge->comparison->count_of[change.judged]++;
    *LIST_PUSH(judge->arena, judge->comparison->cases) = change;
}

static double size_of_change(const CaseChange *change) {
    return change->value_count && !isnan(change->values->change) ? fabs(change->values->change) : 0;
}

static int most_notable_first(const void *a, const void *b) {
    const CaseChange *left = a, *right = b;
    if (left->judged != right->judged)
        return (int)left->judged - (int)right->judged;
    if (size_of_change(left) != size_of_change(right))
        return size_of_change(left) > size_of_change(right) ? -1 : 1;
    return strcmp(changed_case(left)->key, changed_case(right)->key);
}

// A GPU's description has a key on each line, so the first unequal lines say it all.
static const char *describe_difference(Judge *judge, const char *key) {
    static const char *const subjects[][2] = {{FACT_MACHINE, "machines"},
                                              {FACT_HARDWARE, "processors"},
                                              {FACT_ENVIRONMENT, "environments"},
                                              {FACT_GPU, "GPUs"},
                                              {FACT_GPU_DESCRIPTION, "GPU descriptions"},
                                              {FACT_MODE, "modes"},
                                              {FACT_CACHE, "caches"},
                                              {FACT_MODEL_VERSION, "model versions"}};
    const char *subject = key, *before = run_fact(&judge->comparison->before->info, key);
    const char *after = run_fact(&judge->comparison->after->info, key);
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        subject = strcmp(subjects[i][0], key) ? subject : subjects[i][1];
    size_t start = 0;
    for (size_t i = 0; before && after && before[i] && before[i] == after[i]; i++)
        start = before[i] == '\n' ? i + 1 : start;
    before = before ? before + start : "unknown";
    after = after ? after + start : "unknown";
    return arena_format(judge->arena, "the %s differ (%.*s, then %.*s)", subject,
                        (int)strcspn(before, "\n"), before, (int)strcspn(after, "\n"), after);
}

static bool has_measurements(const CaseComparison *comparison) {
    for (uint32_t i = 0; i < comparison->cases.count; i++)
        if (comparison->cases.items[i].value_count &&
            comparison->cases.items[i].values->after->origin == ORIGIN_MEASURED)
            return true;
    return false;
}

static void check_complete(Judge *judge, const CaseSet *set, const char *age) {
    const char *problem = run_fact(&set->info, FACT_STATUS) ? run_problem(&set->info) : NULL;
    if (problem)
        obstruct(judge, arena_format(judge->arena, "the %s run is incomplete: %s", age, problem));
}

static void warn_of_count(Judge *judge, uint32_t count, const char *what) {
    if (count)
        warn(judge,
             arena_format(judge->arena, "%u %s %s", count, count == 1 ? "case" : "cases", what));
}

static void check_conditions(Judge *judge) {
    const CaseComparison *comparison = judge->comparison;
    const uint32_t *counts = comparison->count_of;
    const RunInfo *info = &comparison->after->info;
    const char *key = setting_difference(&comparison->before->info, info);
    if (key)
        (judge->options->across_settings ? warn : obstruct)(judge, describe_difference(judge, key));
    else if (!run_fact(info, FACT_MACHINE) && has_measurements(comparison))
        warn(judge, "neither run names its machine; this holds only if they had the same one");
    check_complete(judge, comparison->before, "old");
    check_complete(judge, comparison->after, "new");
    if (!counts[JUDGED_BROKEN] && !counts[JUDGED_REGRESSED] && !counts[JUDGED_UNSURE] &&
        !counts[JUDGED_IMPROVED] && !counts[JUDGED_SAME] && !counts[JUDGED_FIXED])
        obstruct(judge, "no case has results in both runs that can be compared");
    warn_of_count(judge, counts[JUDGED_INCOMPARABLE], "could not be compared");
    warn_of_count(judge, counts[JUDGED_REMOVED], "went missing from the new run");
    warn_of_count(judge, judge->newly_skipped, "ran before, and got skipped now");
    warn_of_count(judge, judge->still_failing, "failed in both runs");
}

static void compare(void *context) {
    Judge *judge = context;
    CaseComparison *comparison = judge->comparison;
    const CaseSet *before = comparison->before, *after = comparison->after;
    for (uint32_t i = 0; i < judge->options->history_count; i++)
        if (!setting_difference(&judge->options->history[i].info, &after->info))
            *LIST_PUSH(judge->arena, judge->history) = &judge->options->history[i];
    for (uint32_t i = 0; i < after->cases.count; i++)
        judge_case(judge, case_set_find(before, after->cases.items[i].key), &after->cases.items[i]);
    for (uint32_t i = 0; i < before->cases.count; i++)
        if (!case_set_find(after, before->cases.items[i].key))
            judge_case(judge, &before->cases.items[i], NULL);
    if (comparison->cases.count)
        qsort(comparison->cases.items, comparison->cases.count, sizeof(CaseChange),
              most_notable_first);
    check_conditions(judge);
    case_comparison_conclude(comparison);
}

bool case_comparison_make(CaseComparison *comparison, const CaseSet *before, const CaseSet *after,
                          const JudgeOptions *options, Error *error) {
    *comparison = (CaseComparison){.before = before,
                                   .after = after,
                                   .threshold = options->threshold,
                                   .unsure_share = options->unsure_share};
    Judge judge = {comparison, options, .arena = &comparison->arena};
    return run_guarded(&comparison->arena, compare, &judge, error);
}

bool unsure_are_allowed(const uint32_t count_of[JUDGED_COUNT], double share) {
    double compared = (double)count_of[JUDGED_REGRESSED] + count_of[JUDGED_UNSURE] +
                      count_of[JUDGED_IMPROVED] + count_of[JUDGED_SAME];
    return count_of[JUDGED_UNSURE] <= share * compared * (1 + 1e-12);
}

void case_comparison_conclude(CaseComparison *comparison) {
    uint32_t counts[JUDGED_COUNT] = {0};
    for (uint32_t i = 0; i < comparison->cases.count; i++)
        counts[comparison->cases.items[i].judged] += !comparison->cases.items[i].is_accepted;
    if (comparison->obstacles.count)
        comparison->verdict = VERDICT_NONE;
    else if (counts[JUDGED_BROKEN] || counts[JUDGED_REGRESSED])
        comparison->verdict = VERDICT_REGRESSION;
    else
        comparison->verdict =
            unsure_are_allowed(counts, comparison->unsure_share) ? VERDICT_FINE : VERDICT_NONE;
}

void case_comparison_release(CaseComparison *comparison) {
    arena_release(&comparison->arena);
    *comparison = (CaseComparison){0};
}
