#include "suite/review.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "history/value_change.h"
#include "report/words.h"
#include "suite/results.h"
#include "suite/revisions.h"

typedef struct {
    Session *session;
    Review *review;
    Revisions past; // read when a measured point first needs it
} Reviewer;

static void add_once(Arena *arena, Strings *list, const char *text) {
    if (!strings_have(list, text))
        strings_add(arena, list, text);
}

// The change may be a comparison's, which is about to be released.
static void rule(Reviewer *reviewer, uint32_t index, CaseChange change) {
    Session *session = reviewer->session;
    Arena *arena = session->arena;
    const Point *point = &session->points.items[index];
    if (!session_shows_case(session, point, changed_case(&change)))
        return;
    ValueChange *values = ARENA_NEW(arena, ValueChange, change.value_count);
    for (uint32_t i = 0; i < change.value_count; i++)
        values[i] = change.values[i];
    change.values = values;
    change.note = change.note ? arena_format(arena, "%s", change.note) : NULL;
    const char *label = point_case_label(arena, point, changed_case(&change));
    *LIST_PUSH(arena, reviewer->review->rulings) = (Ruling){index, label, change, NULL};
}

static void rule_on_failure(Reviewer *reviewer, uint32_t index) {
    Session *session = reviewer->session;
    Review *review = reviewer->review;
    Arena *arena = session->arena;
    const Result *before = &review->before->results[index], *after = &review->after->results[index];
    const Case *then = before->set.cases.items, *now = after->set.cases.items;
    if (result_failure(after)) {
        Judged judged = result_failure(before) ? JUDGED_NOT_RUN : JUDGED_BROKEN;
        then = judged == JUDGED_BROKEN ? case_set_find(&before->set, now->key) : NULL;
        rule(reviewer, index, (CaseChange){then, now, judged, .note = now->reason});
        return;
    }
    const char *name = revision_name(session, review->before);
    if (same_text(result_failure(before), FAILED_TO_BUILD))
        add_once(arena, &review->obstacles, arena_format(arena, "at %s, %s", name, then->reason));
    else
        add_once(arena, &review->warnings,
                 arena_format(arena, "%s has no baseline: at %s, %s",
                              session->points.items[index].label, name, then->reason));
    for (; now < after->set.cases.items + after->set.cases.count; now++) {
        Judged judged = now->status == CASE_OK        ? JUDGED_ADDED
                        : now->status == CASE_SKIPPED ? JUDGED_NOT_RUN
                                                      : JUDGED_BROKEN;
        rule(reviewer, index, (CaseChange){.after = now, .judged = judged, .note = now->reason});
    }
}

static double threshold_of(const Case *of, const CaseValue *value, void *benchmark) {
    (void)of;
    return benchmark_threshold(benchmark, value->name);
}

static bool recall(Reviewer *reviewer, uint32_t index, JudgeOptions *options, Error *error) {
    Session *session = reviewer->session;
    if (!reviewer->past.count &&
        !results_of_past(session, reviewer->review->before, LONGEST_PAST, &reviewer->past, error))
        return false;
    CaseSet *history = ARENA_NEW(session->arena, CaseSet, reviewer->past.count);
    for (uint32_t i = 0; i < reviewer->past.count; i++)
        if (reviewer->past.items[i]->results[index].store)
            history[options->history_count++] = reviewer->past.items[i]->results[index].set;
    options->history = history;
    return true;
}

static bool rule_on_point(Reviewer *reviewer, uint32_t index, Error *error) {
    Review *review = reviewer->review;
    Arena *arena = reviewer->session->arena;
    const Point *point = &reviewer->session->points.items[index];
    const CaseSet *before = &review->before->results[index].set;
    const CaseSet *after = &review->after->results[index].set;
    JudgeOptions options = {.threshold = benchmark_threshold(point->benchmark, NULL),
                            .threshold_of = threshold_of,
                            .context = (void *)point->benchmark};
    CaseComparison comparison = {0};
    bool ok = (point->card || recall(reviewer, index, &options, error)) &&
              case_comparison_make(&comparison, before, after, &options, error);
    bool settings_differ = ok && setting_difference(&before->info, &after->info);
    if (settings_differ)
        add_once(
            arena, &review->obstacles,
            arena_format(arena, "%s; --again measures both here", comparison.obstacles.items[0]));
    for (uint32_t i = 0; ok && i < comparison.cases.count; i++) {
        CaseChange change = comparison.cases.items[i];
        if (settings_differ && change.value_count) {
            change.judged = JUDGED_INCOMPARABLE;
            change.note = comparison.obstacles.items[0];
            change.value_count = 0;
        }
        rule(reviewer, index, change);
    }
    const char *then = run_fact(&before->info, FACT_TOOLCHAIN);
    const char *now = run_fact(&after->info, FACT_TOOLCHAIN);
    if (then && now && strcmp(then, now) != 0)
        add_once(arena, &review->warnings,
                 arena_format(arena, "the compilers differ (%s, then %s); --again builds both here",
                              then, now));
    case_comparison_release(&comparison);
    return ok;
}

static double size_of_change(const Ruling *ruling) {
    const CaseChange *change = &ruling->change;
    bool counts = change->value_count && change->judged != JUDGED_SAME;
    return counts && !isnan(change->values->change) ? fabs(change->values->change) : 0;
}

static bool is_quiet(const Ruling *ruling) {
    const CaseChange *change = &ruling->change;
    return change->judged == JUDGED_SAME || (change->judged == JUDGED_NOT_RUN && change->before &&
                                             change->before->status != CASE_OK);
}

static int most_notable_first(const void *a, const void *b) {
    const Ruling *left = a, *right = b;
    if (left->change.judged != right->change.judged)
        return (int)left->change.judged - (int)right->change.judged;
    if (is_quiet(left) != is_quiet(right))
        return is_quiet(left) ? 1 : -1;
    if (size_of_change(left) != size_of_change(right))
        return size_of_change(left) > size_of_change(right) ? -1 : 1;
    if (left->point != right->point)
        return left->point < right->point ? -1 : 1;
    return strverscmp(left->label, right->label);
}

static void conclude(Session *session, Review *review) {
    Arena *arena = session->arena;
    const uint32_t *counts = review->count_of;
    uint32_t failing = 0;
    for (uint32_t i = 0; i < review->rulings.count; i++) {
        const Ruling *ruling = &review->rulings.items[i];
        review->quiet += is_quiet(ruling);
        failing += is_quiet(ruling) && ruling->change.after->status != CASE_OK &&
                   ruling->change.after->status != CASE_SKIPPED;
        review->accepted += ruling->change.is_accepted;
        review->count_of[ruling->change.judged] += !ruling->change.is_accepted;
        const char *failure = result_failure(&review->after->results[ruling->point]);
        if (ruling->change.judged == JUDGED_NOT_RUN && !ruling->change.is_accepted && failure)
            add_once(arena, &review->obstacles,
                     same_text(failure, FAILED_TO_BUILD)
                         ? "the build fails, and nothing ran before either"
                         : arena_format(arena, "%s fails on both sides", ruling->label));
    }
    if (failing)
        strings_add(arena, &review->warnings,
                    arena_format(arena, "%s on both sides",
                                 words_plural(failing, "case fails", "cases fail").text));
    bool is_worse = counts[JUDGED_BROKEN] || counts[JUDGED_REGRESSED];
    bool has_compared = is_worse || review->accepted || counts[JUDGED_UNSURE] ||
                        counts[JUDGED_IMPROVED] || counts[JUDGED_FIXED] || counts[JUDGED_SAME];
    if (!has_compared && !review->obstacles.count)
        strings_add(arena, &review->obstacles, "no case has results on both sides");
    bool is_sure = unsure_are_allowed(counts, session->suite.unsure_share);
    review->verdict = is_worse                              ? VERDICT_REGRESSION
                      : review->obstacles.count || !is_sure ? VERDICT_NONE
                                                            : VERDICT_FINE;
}

bool review_make(Session *session, const Revision *before, const Revision *after,
                 const bool *chosen, const Acceptances *acceptances, Review *review, Error *error) {
    *review = (Review){.before = before, .after = after};
    Reviewer reviewer = {session, review, {0}};
    for (uint32_t i = 0; i < session->points.count; i++) {
        const Result *then = &before->results[i], *now = &after->results[i];
        if (!then->store || !now->store || !(chosen ? chosen[i] : now->is_wanted))
            continue;
        if (result_failure(then) || result_failure(now))
            rule_on_failure(&reviewer, i);
        else if (!rule_on_point(&reviewer, i, error))
            return false;
    }
    if (review->rulings.count)
        qsort(review->rulings.items, review->rulings.count, sizeof(Ruling), most_notable_first);
    review_apply_acceptances(session, review, acceptances);
    conclude(session, review);
    return true;
}

bool review_has_news(const Review *review) {
    return review->rulings.count && review->rulings.items->change.judged <= JUDGED_IMPROVED;
}
