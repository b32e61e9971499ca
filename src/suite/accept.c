// Intended changes, which are recorded in the suite file.
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/folders.h"
#include "history/value_change.h"
#include "suite/results.h"
#include "suite/review.h"
#include "suite/revisions.h"

static Acceptances read_committed(Session *session, const Revision *revision) {
    const char *text = revision_suite_text(session, revision);
    return text ? acceptances_read(session->arena, text) : (Acceptances){0};
}

static Acceptances without(Arena *arena, const Acceptances *all, Acceptances old) {
    Acceptances rest = {0};
    for (uint32_t i = 0; i < all->count; i++) {
        const Acceptance *one = &all->items[i];
        uint32_t at = 0;
        while (at < old.count && !(same_text(old.items[at].cases, one->cases) &&
                                   old.items[at].change == one->change &&
                                   same_text(old.items[at].reason, one->reason)))
            at++;
        if (at < old.count)
            old.items[at] = old.items[--old.count];
        else
            *LIST_PUSH(arena, rest) = *one;
    }
    return rest;
}

static const char *on_one_line(Arena *arena, const char *text) {
    char *copy = arena_string(arena, text, strlen(text));
    for (char *at = copy; (at = strpbrk(at, "\r\n"));)
        *at = ' ';
    return copy;
}

static bool names_case(Session *session, const Acceptance *acceptance, const Ruling *ruling) {
    const Point *point = &session->points.items[ruling->point];
    const Case *of = changed_case(&ruling->change);
    const char *names[] = {ruling->label, point_case_name(session->arena, point, of), of->benchmark,
                           point->benchmark->name};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(acceptance->cases, names[i]) || !fnmatch(acceptance->cases, names[i], 0))
            return true;
    return false;
}

// What it would take to accept the ruling; negative if there is nothing to accept.
static double worsening(const Review *review, const Ruling *ruling) {
    const CaseChange *change = &ruling->change;
    if (change->judged == JUDGED_BROKEN || (change->judged == JUDGED_NOT_RUN &&
                                            result_failure(&review->after->results[ruling->point])))
        return INFINITY;
    double worst = -1;
    for (uint32_t i = 0; change->judged <= JUDGED_UNSURE && i < change->value_count; i++)
        if (change->values[i].judged <= JUDGED_UNSURE)
            worst = fmax(worst, fmax(value_worsening(&change->values[i]), 0));
    return worst;
}

// Several acceptances of one case multiply, as the changes did since a release.
static void apply(Session *session, const Acceptances *fresh, Review *review, Ruling *ruling) {
    Strings reasons = {0};
    double factor = 1;
    for (uint32_t i = 0; i < fresh->count; i++)
        if (names_case(session, &fresh->items[i], ruling)) {
            factor *= 1 + fresh->items[i].change;
            if (!strings_have(&reasons, fresh->items[i].reason))
                strings_add(session->arena, &reasons, fresh->items[i].reason);
        }
    if (reasons.count && 1 + worsening(review, ruling) <= factor) {
        ruling->change.is_accepted = true;
        ruling->acceptance = strings_joined(session->arena, &reasons, "; ");
    } else if (reasons.count) {
        strings_add(session->arena, &review->warnings,
                    arena_format(session->arena, "%s is worse than the %.3g%% that was accepted",
                                 ruling->label, (factor - 1) * 100));
    }
}

void review_apply_acceptances(Session *session, Review *review, const Acceptances *acceptances) {
    Acceptances fresh = {0};
    bool was_read = false;
    for (uint32_t i = 0; i < review->rulings.count; i++) {
        if (worsening(review, &review->rulings.items[i]) < 0)
            continue;
        if (!was_read) {
            Acceptances all = acceptances ? *acceptances : read_committed(session, review->after);
            if (all.count)
                fresh = without(session->arena, &all, read_committed(session, review->before));
        }
        was_read = true;
        apply(session, &fresh, review, &review->rulings.items[i]);
    }
}

// A heading that matches the label alone: '?' stands for what would end it or quote it.
static const char *heading_for(Arena *arena, const char *label) {
    if (!strpbrk(label, "]\"\r\n*?"))
        return label;
    Text pattern = {0};
    for (; *label; label++)
        if (strchr("]\"\r\n", *label))
            text_format(&pattern, "?");
        else
            text_format(&pattern, "%s%c", strchr("[*?\\", *label) ? "\\" : "", *label);
    return text_kept(arena, &pattern);
}

bool review_write_acceptances(Session *session, const Review *review, const char *reason,
                              uint32_t *count, Error *error) {
    Arena *arena = session->arena;
    Text text = {0};
    bool ok = file_read_whole(session->suite.path, &text, error); // it may have been edited since
    const char *end = strstr(text_string(&text), "\r\n") ? "\r\n" : "\n";
    if (text.length && text.bytes[text.length - 1] != '\n')
        text_format(&text, "%s", end);
    *count = 0;
    for (uint32_t i = 0; i < review->rulings.count; i++) {
        const Ruling *ruling = &review->rulings.items[i];
        double amount = worsening(review, ruling);
        if (amount < 0 || ruling->change.is_accepted)
            continue;
        // Rounded up, so that it outlasts a rebase.
        const char *change =
            isinf(amount) ? "any" : arena_format(arena, "+%.0f%%", floor(amount * 100) + 1);
        text_format(&text, "%s[accept %s]%schange = %s%sreason = %s%s", end,
                    heading_for(arena, ruling->label), end, change, end, on_one_line(arena, reason),
                    end);
        ++*count;
    }
    const char *whole = text_kept(arena, &text);
    return ok && (!*count || file_write_text(session->suite.path, whole, error));
}
