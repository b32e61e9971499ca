// The two things that `bench` does, from choosing commits to their reviews.
#pragma once

#include "suite/review.h"

// Measures the revisions, and reviews each against the last before it that could be built. Releases
// get their pages. `reviews` gets one for each.
bool survey_run(Session *session, const Revisions *revisions, Review **reviews, Error *error);

typedef struct {
    const char *base; // or NULL
    const char *pull; // under which HEAD's results are kept; without it, the working tree is judged
    const char *folder; // for the report, or NULL
} Check;

bool check_run(Session *session, const Check *request, Review *review, Error *error);
