// Why a point changed: `compare` on its two stored profiles.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/replacing.h"
#include "report/pages.h"
#include "suite/results.h"
#include "suite/review.h"
#include "suite/revisions.h"

enum { COLUMNS = 100, MOST_PAGES = 50 };

static char *render(Arena *arena, const Comparison *comparison, Format format, Error *error) {
    char *bytes = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&bytes, &length);
    bool ok = file ? report_comparison(&(Output){file, format, COLUMNS}, comparison, error)
                   : error_no_memory(error);
    ok = file && (!fclose(file) || error_no_memory(error)) && ok;
    char *kept = ok ? arena_string(arena, bytes, length) : NULL;
    free(bytes);
    return kept;
}

// The review has its own total and verdict.
static void cut_to_kernels(char *text) {
    char *total = strstr(text, "\n\nTotal kernel ");
    *(total ? total : text) = '\0';
}

static bool write_page(FILE *file, const void *reported, Error *error) {
    return report_as_page(file, reported, error);
}

static bool open_side(Session *session, const Revision *revision, uint32_t point, OpenProfile *side,
                      Error *error) {
    const char *path = result_profile(&revision->results[point], error);
    side->path = revision_name(session, revision);
    return path && (side->profile = profile_open(path, error)) &&
           summary_read(&side->summary, side->profile, error);
}

static bool describe(Session *session, Review *review, uint32_t point, const Reported *reported,
                     const char *folder, Error *error) {
    Arena *arena = session->arena;
    const Comparison *comparison = reported->comparison;
    char *text = render(arena, comparison, FORMAT_TEXT, error);
    Explanation explanation = {point, text, render(arena, comparison, FORMAT_JSON, error), NULL};
    if (!text || !explanation.json)
        return false;
    cut_to_kernels(text);
    if (folder && review->explanations.count < MOST_PAGES)
        explanation.page = arena_format(arena, "change-%s.html", session->points.items[point].id);
    *LIST_PUSH(arena, review->explanations) = explanation;
    for (uint32_t i = 0; i < comparison->warnings.count; i++)
        if (!strings_have(&review->warnings, comparison->warnings.items[i]))
            strings_add(arena, &review->warnings,
                        arena_format(arena, "%s", comparison->warnings.items[i]));
    return !explanation.page || replace_file(arena_format(arena, "%s/%s", folder, explanation.page),
                                             write_page, reported, error);
}

// A profile that cannot be read costs the causes, and not the verdict.
static bool explain(Session *session, Review *review, uint32_t index, const char *folder,
                    Error *error) {
    const Point *point = &session->points.items[index];
    double threshold = benchmark_threshold(point->benchmark, VALUE_TIME);
    OpenProfile sides[MOST_REPORTED] = {0};
    Comparison comparison = {0};
    bool ok = true;
    if (!open_side(session, review->before, index, &sides[0], error) ||
        !open_side(session, review->after, index, &sides[1], error))
        strings_add(
            session->arena, &review->warnings,
            arena_format(session->arena, "%s has no causes: %s", point->label, error->message));
    else if (sides[0].summary.launches && sides[1].summary.launches)
        ok = comparison_make(&comparison, &sides[0].summary, &sides[1].summary,
                             fmin(threshold, 0.01), error) &&
             describe(session, review, index,
                      &(Reported){sides, MOST_REPORTED, .comparison = &comparison}, folder, error);
    comparison_release(&comparison);
    for (size_t i = 0; i < MOST_REPORTED; i++) {
        summary_release(&sides[i].summary);
        profile_close(sides[i].profile);
    }
    return ok;
}

bool review_explain(Session *session, Review *review, const char *folder, Error *error) {
    Arena *arena = session->arena;
    bool *is_listed = ARENA_NEW(arena, bool, session->points.count);
    LIST(uint32_t) points = {0};
    Strings remote = {0};
    for (uint32_t i = 0; i < review->rulings.count; i++) {
        const Ruling *ruling = &review->rulings.items[i];
        const Result *sides[] = {&review->before->results[ruling->point],
                                 &review->after->results[ruling->point]};
        if (ruling->change.judged > JUDGED_IMPROVED || !ruling->change.value_count ||
            is_listed[ruling->point] || !result_profile_id(sides[0]) ||
            !result_profile_id(sides[1]))
            continue;
        is_listed[ruling->point] = true;
        *LIST_PUSH(arena, points) = ruling->point;
        for (size_t side = 0; side < COUNT_OF(sides); side++)
            if (sides[side]->store == session->store)
                strings_add(arena, &remote, result_profile_id(sides[side]));
    }
    if (remote.count) // only to save requests: what it misses is asked for again
        store_fetch_attachments(session->store, remote.items, remote.count, error);
    review->explanations.count = 0;
    bool ok = true;
    for (uint32_t i = 0; ok && i < points.count; i++)
        ok = explain(session, review, points.items[i], folder, error);
    return ok;
}
