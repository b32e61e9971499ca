// What changed, and why: at one commit, along a range, or where a bisection ended.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "report/words.h"
#include "suite/results.h"
#include "suite/revisions.h"
#include "suite/telling.h"

// A comment on a pull request holds 65,536 characters. A page shows everything.
enum { MOST_ROWS = 40, MOST_VALUES = 4, MOST_DETAILS = 6, LONGEST_CAUSES = 2000 };
enum { WIDEST_NAME = 60 };

static uint32_t limited(const Document *document, uint32_t count, uint32_t most) {
    return document->style == STYLE_HTML ? count : MIN(count, most);
}

static void tell_rest(Session *session, Document *document, uint32_t count) {
    if (count)
        document_paragraph(
            document, TONE_PLAIN,
            arena_format(session->arena, "And %" PRIu32 " more, which %s lists.", count,
                         document->style == STYLE_TEXT ? "--format json" : "the page"));
}

// "1 regressed, 5 unchanged"
static const char *tally(Session *session, const Review *review, Judged last) {
    Arena *arena = session->arena;
    Strings parts = {0};
    for (Judged judged = 0; judged <= last; judged++) {
        if (review->count_of[judged])
            strings_add(arena, &parts,
                        arena_format(arena, "%" PRIu32 " %s", review->count_of[judged],
                                     judged == JUDGED_NOT_RUN ? "not run" : judged_names[judged]));
        if (judged == JUDGED_UNSURE && review->accepted)
            strings_add(arena, &parts,
                        arena_format(arena, "%" PRIu32 " accepted", review->accepted));
    }
    return strings_joined(arena, &parts, ", ");
}

static Tone tone_of(const Ruling *ruling) {
    Judged judged = ruling->change.judged;
    if (ruling->change.is_accepted || judged == JUDGED_UNSURE)
        return TONE_WARN;
    if (ruling_is_worse(ruling))
        return TONE_BAD;
    return judged == JUDGED_IMPROVED || judged == JUDGED_FIXED ? TONE_GOOD : TONE_PLAIN;
}

static const char *threshold_words(Session *session, const ValueChange *value) {
    const char *percent = arena_format(session->arena, "%.3g%%", value->threshold * 100);
    if (value->basis == BASIS_HISTORY || value->basis == BASIS_SAMPLES)
        return arena_format(session->arena, "%s (%s)", percent, basis_names[value->basis]);
    return percent;
}

static const char *change_words(Session *session, const ValueChange *value) {
    const char *change = arena_format(session->arena, "%s", words_change(value->change).text);
    if (value->after->origin != ORIGIN_MEASURED && value->low < value->high)
        return arena_format(session->arena, "%s (%s to %s)", change, words_change(value->low).text,
                            words_change(value->high).text);
    return change;
}

// `value` is NULL for a case that has none to compare.
static void tell_row(Session *session, Document *document, const Ruling *ruling,
                     const ValueChange *value) {
    const CaseChange *change = &ruling->change;
    bool is_first = !value || value == change->values;
    const CaseValue *before = value            ? value->before
                              : change->before ? main_value(change->before)
                                               : NULL;
    const CaseValue *after = value           ? value->after
                             : change->after ? main_value(change->after)
                                             : NULL;
    const char *judged = change->is_accepted ? "accepted" : judged_names[change->judged];
    bool has_ratio = value && !isnan(value->change);
    document_cell(document, tone_of(ruling), is_first ? judged : "");
    document_cell(document, TONE_PLAIN, is_first ? ruling->label : "");
    document_cell(document, TONE_PLAIN,
                  words_code(after    ? after->name
                             : before ? before->name
                                      : "",
                             WIDEST_NAME)
                      .text);
    document_cell(document, TONE_PLAIN, amount_of(session, before));
    document_cell(document, TONE_PLAIN,
                  after || !change->after ? amount_of(session, after)
                                          : case_status_names[change->after->status]);
    document_cell(document,
                  has_ratio && value->judged == change->judged ? tone_of(ruling) : TONE_PLAIN,
                  has_ratio ? change_words(session, value) : "");
    document_cell(document, TONE_PLAIN, has_ratio ? threshold_words(session, value) : "");
}

static void tell_rulings(Session *session, Document *document, const Ruling *rulings,
                         uint32_t count) {
    static const char *const headings[] = {"Result", "Case",   "Value",    "Before",
                                           "After",  "Change", "Threshold"};
    if (!count)
        return;
    uint32_t shown = limited(document, count, MOST_ROWS);
    document_table(document, "lllrrrr");
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        document_cell(document, TONE_PLAIN, headings[i]);
    for (const Ruling *ruling = rulings; ruling < rulings + shown; ruling++) {
        const CaseChange *change = &ruling->change;
        tell_row(session, document, ruling, change->value_count ? change->values : NULL);
        for (uint32_t i = 1; i < limited(document, change->value_count, MOST_VALUES); i++)
            if (change->values[i].judged != JUDGED_SAME)
                tell_row(session, document, ruling, &change->values[i]);
    }
    document_end_table(document);
    tell_rest(session, document, count - shown);
}

// Cases often share a note, such as that of a failed build. Each is told once.
static void tell_notes(Session *session, Document *document, const Review *review) {
    Strings told = {0};
    for (uint32_t i = 0; i < review->rulings.count - review->quiet; i++) {
        const Ruling *ruling = &review->rulings.items[i];
        const char *note = ruling->acceptance ? ruling->acceptance : ruling->change.note;
        if (!note || strings_have(&told, note) || limited(document, i + 1, MOST_ROWS) <= i ||
            limited(document, told.count + 1, MOST_DETAILS) == told.count)
            continue;
        strings_add(session->arena, &told, note);
        bool is_build =
            same_text(result_failure(&review->after->results[ruling->point]), FAILED_TO_BUILD);
        tell_problem(session, document,
                     ruling->acceptance ? "Accepted: "
                     : is_build         ? "Note: "
                                        : arena_format(session->arena, "Note: %s: ", ruling->label),
                     note);
    }
}

static const char *shortened(Session *session, const Document *document, const char *text) {
    if (document->style == STYLE_HTML || strlen(text) <= LONGEST_CAUSES)
        return text;
    const char *end = memrchr(text, '\n', LONGEST_CAUSES);
    return arena_format(session->arena, "%.*s\n...", end ? (int)(end - text) : LONGEST_CAUSES,
                        text);
}

static void tell_causes(Session *session, Document *document, const Review *review) {
    uint32_t shown = limited(document, review->explanations.count, MOST_DETAILS);
    for (uint32_t i = 0; i < shown; i++) {
        const Explanation *explanation = &review->explanations.items[i];
        if (!*explanation->text && document->style != STYLE_HTML)
            continue;
        document_heading(document, 2,
                         arena_format(session->arena, "Causes in %s",
                                      session->points.items[explanation->point].label));
        if (*explanation->text)
            document_code(document, shortened(session, document, explanation->text));
        if (explanation->page)
            document_link(document, "The differential report", explanation->page);
    }
    tell_rest(session, document, review->explanations.count - shown);
}

static void tell_problems(Session *session, Document *document, const char *start,
                          const Strings *problems) {
    uint32_t shown = limited(document, problems->count, MOST_DETAILS / 2);
    for (uint32_t i = 0; i < shown; i++)
        tell_problem(session, document, start, problems->items[i]);
    tell_rest(session, document, problems->count - shown);
}

static void tell_changes(Session *session, Document *document, const Review *review) {
    tell_rulings(session, document, review->rulings.items, review->rulings.count - review->quiet);
    tell_notes(session, document, review);
    tell_causes(session, document, review);
    tell_problems(session, document, "Warning: ", &review->warnings);
    tell_problems(session, document, review->verdict == VERDICT_NONE ? "No verdict: " : "Warning: ",
                  &review->obstacles);
}

void tell_review(Session *session, Document *document, const Review *review) {
    static const char *const verdicts[] = {[VERDICT_FINE] = "Fine",
                                           [VERDICT_REGRESSION] = "Regression",
                                           [VERDICT_NONE] = "No verdict"};
    Arena *arena = session->arena;
    const char *verdict = verdicts[review->verdict];
    if (review->rulings.count)
        verdict = arena_format(arena, "%s: of %s, %s", verdict,
                               words_plural(review->rulings.count, "case", "cases").text,
                               tally(session, review, JUDGED_SAME));
    if (document->style != STYLE_TEXT)
        document_heading(document, 1, verdict);
    document_paragraph(
        document, TONE_PLAIN,
        arena_format(arena, "Judged %s against %s%s%s.", revision_name(session, review->after),
                     revision_name(session, review->before), review->relation ? ", " : "",
                     review->relation ? review->relation : ""));
    tell_changes(session, document, review);
    if (review->verdict == VERDICT_NONE && !review->obstacles.count)
        document_paragraph(document, TONE_PLAIN,
                           "Noise alone leaves a few cases of a large suite unsure. Measure again, "
                           "or put a line such as allow_unsure = 10% in [suite].");
    uint32_t same = review->quiet;
    if (same && document->style != STYLE_TEXT) {
        document_fold(document, words_plural(same, "unchanged case", "unchanged cases").text);
        tell_rulings(session, document, review->rulings.items + review->rulings.count - same, same);
        document_unfold(document);
    }
    if (document->style == STYLE_TEXT)
        document_paragraph(document, TONE_PLAIN, arena_format(arena, "%s.", verdict));
}

static const char *outcome_words(Session *session, const Revision *revision, const Review *review) {
    uint32_t present = 0;
    for (uint32_t i = 0; i < session->points.count; i++) {
        if (same_text(result_failure(&revision->results[i]), FAILED_TO_BUILD))
            return "cannot be built";
        present += revision->results[i].store != NULL;
    }
    if (!review->rulings.count)
        return present ? "measured" : "not measured";
    return review->quiet < review->rulings.count ? tally(session, review, JUDGED_NOT_RUN)
                                                 : "unchanged";
}

void tell_history(Session *session, Document *document, const Revisions *revisions,
                  const Review *reviews) {
    document_table(document, "lll");
    document_cell(document, TONE_PLAIN, "Commit");
    document_cell(document, TONE_PLAIN, "Subject");
    document_cell(document, TONE_PLAIN, "Against the one before");
    for (uint32_t i = 0; i < revisions->count; i++) {
        const Revision *revision = revisions->items[i];
        document_cell(document, TONE_PLAIN, revision_name(session, revision));
        document_cell(document, TONE_PLAIN, words_code(revision->commit.subject, WIDEST_NAME).text);
        document_cell(document, TONE_PLAIN, outcome_words(session, revision, &reviews[i]));
    }
    document_end_table(document);
    for (uint32_t i = 0; i < revisions->count; i++)
        if (review_has_news(&reviews[i])) {
            document_heading(document, 1,
                             arena_format(session->arena, "At %s",
                                          revision_title(session, revisions->items[i])));
            tell_changes(session, document, &reviews[i]);
        }
}

static void tell_culprit(Session *session, Document *document, const Culprit *culprit) {
    Arena *arena = session->arena;
    const Review *review = &culprit->review;
    document_heading(
        document, 1,
        arena_format(arena, "First bad commit: %s", revision_title(session, review->after)));
    if (culprit->is_drift)
        document_paragraph(
            document, TONE_WARN,
            arena_format(arena,
                         "No single step passes the threshold. This is where the change "
                         "since %s does.",
                         revision_name(session, review->before)));
    if (culprit->suspects > 1)
        document_paragraph(
            document, TONE_WARN,
            arena_format(arena, "The %s before it cannot be measured, and may be to blame.",
                         culprit->suspects == 2
                             ? "commit"
                             : words_plural(culprit->suspects - 1, "commit", "commits").text));
    tell_changes(session, document, review);
}

void tell_bisection(Session *session, Document *document, const Bisection *bisection) {
    if (!bisection->culprits.count) {
        tell_review(session, document, &bisection->ends);
        return;
    }
    for (uint32_t i = 0; i < bisection->culprits.count; i++)
        tell_culprit(session, document, &bisection->culprits.items[i]);
    document_paragraph(
        document, TONE_PLAIN,
        arena_format(session->arena, "Found %s, by looking at %" PRIu32 " of %" PRIu32 ".",
                     words_plural(bisection->culprits.count, "commit", "commits").text,
                     bisection->visited, bisection->commits));
}
