// A span whose ends differ is halved, and each half is followed for the points that got worse over
// it. So regressions of several benchmarks, or several of one, are all found.
#include "suite/bisect.h"

#include <stdlib.h>

#include "suite/campaign.h"
#include "suite/results.h"

typedef struct {
    Session *session;
    Revision **line;
    bool *was_visited;
    Bisection *bisection;
} Search;

typedef struct {
    uint32_t good, bad;
} Span;

static bool measure(Search *search, uint32_t at, const Revision *like, const bool *points,
                    Error *error) {
    Revision *revision = search->line[at];
    for (uint32_t i = 0; i < search->session->points.count; i++)
        revision->results[i].is_wanted = !points || points[i];
    revision->like = like ? like->commit.hash : revision->like;
    search->bisection->visited += !search->was_visited[at];
    search->was_visited[at] = true;
    return campaign_run(search->session, &(Revisions){&revision, 1, 1}, false, error);
}

// Marks the points that got worse. NULL if none did.
static const bool *find_worse(Search *search, const Review *review) {
    Session *session = search->session;
    bool *points = NULL;
    for (uint32_t i = 0; i < review->rulings.count; i++) {
        if (!ruling_is_worse(&review->rulings.items[i]))
            continue;
        points = points ? points : ARENA_NEW(session->arena, bool, session->points.count);
        points[review->rulings.items[i].point] = true;
    }
    return points;
}

static bool review_span(Search *search, Span span, const bool *points, Review *review,
                        Error *error) {
    return review_make(search->session, search->line[span.good], search->line[span.bad], points,
                       NULL, review, error);
}

// A commit cannot be judged if a point fails there that runs at both ends.
static bool can_judge(const Search *search, Span span, uint32_t at, const bool *points) {
    for (uint32_t i = 0; i < search->session->points.count; i++)
        if (points[i] && result_failure(&search->line[at]->results[i]) &&
            !result_failure(&search->line[span.bad]->results[i]))
            return false;
    return true;
}

// The commit nearest to the middle that can be judged; the good end if there is none.
static bool find_middle(Search *search, Span span, const bool *points, uint32_t *middle,
                        Error *error) {
    uint32_t centre = span.good + (span.bad - span.good) / 2;
    for (uint32_t turn = 0; turn + 1 < span.bad - span.good; turn++) {
        *middle = turn % 2 ? centre + (turn + 1) / 2 : centre - turn / 2;
        if (!measure(search, *middle, search->line[span.good], points, error))
            return false;
        if (can_judge(search, span, *middle, points))
            return true;
    }
    *middle = span.good;
    return true;
}

static bool blame(Search *search, Span span, const bool *points, uint32_t suspects, bool is_drift,
                  Error *error) {
    Session *session = search->session;
    Culprit *culprit = LIST_PUSH(session->arena, search->bisection->culprits);
    *culprit = (Culprit){.place = span.bad, .suspects = suspects, .is_drift = is_drift};
    return review_span(search, span, points, &culprit->review, error) &&
           review_explain(session, &culprit->review, NULL, error);
}

// Neither half is worse by itself, so look for the first commit that is worse than `origin`.
static bool follow_drift(Search *search, uint32_t origin, Span span, const bool *points,
                         Error *error) {
    for (;;) {
        uint32_t middle;
        Review review;
        if (!find_middle(search, span, points, &middle, error))
            return false;
        if (middle == span.good)
            return blame(search, (Span){origin, span.bad}, points, span.bad - span.good, true,
                         error);
        if (!review_span(search, (Span){origin, middle}, points, &review, error))
            return false;
        *(find_worse(search, &review) ? &span.bad : &span.good) = middle;
    }
}

static bool follow(Search *search, Span span, const bool *points, Error *error) {
    Session *session = search->session;
    uint32_t middle;
    if (!find_middle(search, span, points, &middle, error))
        return false;
    if (middle == span.good)
        return blame(search, span, points, span.bad - span.good, false, error);
    bool *drifting = ARENA_NEW(session->arena, bool, session->points.count), has_drift = false;
    Span halves[] = {{span.good, middle}, {middle, span.bad}};
    const bool *worse[COUNT_OF(halves)];
    for (size_t half = 0; half < COUNT_OF(halves); half++) {
        Review review;
        if (!review_span(search, halves[half], points, &review, error))
            return false;
        worse[half] = find_worse(search, &review);
        if (worse[half] && !follow(search, halves[half], worse[half], error))
            return false;
    }
    for (uint32_t i = 0; i < session->points.count; i++) {
        drifting[i] = points[i] && !(worse[0] && worse[0][i]) && !(worse[1] && worse[1][i]);
        has_drift |= drifting[i];
    }
    return !has_drift || follow_drift(search, span.good, halves[1], drifting, error);
}

static int oldest_first(const void *a, const void *b) {
    const Culprit *left = a, *right = b;
    return (left->place > right->place) - (left->place < right->place);
}

bool bisect(Session *session, const Revisions *line, Bisection *bisection, Error *error) {
    *bisection = (Bisection){.commits = line->count};
    Search search = {session, line->items, ARENA_NEW(session->arena, bool, line->count), bisection};
    Span whole = {0, line->count - 1};
    if (!measure(&search, whole.good, NULL, NULL, error) ||
        !measure(&search, whole.bad, line->items[whole.good], NULL, error) ||
        !review_span(&search, whole, NULL, &bisection->ends, error))
        return false;
    const bool *worse = find_worse(&search, &bisection->ends);
    if (worse && !follow(&search, whole, worse, error))
        return false;
    if (worse)
        qsort(bisection->culprits.items, bisection->culprits.count, sizeof(Culprit), oldest_first);
    return true;
}
