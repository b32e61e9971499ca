// One revision judged against another, point by point, with the causes of what changed.
#pragma once

#include "history/judge.h"
#include "suite/session.h"

typedef struct {
    uint32_t point; // its place in the session's list
    const char *label;
    CaseChange change;
    const char *acceptance; // the reason, where the change is accepted
} Ruling;

// What `compare` says of one point's two profiles.
typedef struct {
    uint32_t point;
    const char *text, *json;
    const char *page; // the name of its differential report, or NULL
} Explanation;

typedef struct {
    const Revision *before, *after;
    const char *relation;            // of `before` to `after`, or NULL
    LIST(Ruling) rulings;            // by judgement, then the largest change first
    uint32_t count_of[JUDGED_COUNT]; // of those that are not accepted
    uint32_t accepted;
    uint32_t quiet; // the last rulings: unchanged, or not run on either side
    Strings obstacles, warnings;
    LIST(Explanation) explanations;
    Verdict verdict;
} Review;

// Of the points that both have, and that `chosen` marks or, if that is NULL, `after` wants.
// `acceptances` are those that `after` has; without them, they are read from its commit.
bool review_make(Session *session, const Revision *before, const Revision *after,
                 const bool *chosen, const Acceptances *acceptances, Review *review, Error *error);

static inline bool ruling_is_worse(const Ruling *ruling) {
    return ruling->change.judged <= JUDGED_REGRESSED;
}

// Whether anything is better, worse or in doubt.
bool review_has_news(const Review *review);

// Finds the causes. With a folder, it writes the differential reports there too.
bool review_explain(Session *session, Review *review, const char *folder, Error *error);

// Accepts the rulings that are covered by an acceptance that `before` did not have yet. So each
// lapses once it is merged, and cannot hide a later regression.
void review_apply_acceptances(Session *session, Review *review, const Acceptances *acceptances);

// Adds an acceptance to the suite file for each ruling that stands against the verdict.
bool review_write_acceptances(Session *session, const Review *review, const char *reason,
                              uint32_t *count, Error *error);
