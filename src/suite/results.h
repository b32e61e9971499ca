// Results in the store. Each stored set holds one point of one commit, and its facts say which, and
// under what definition. That is all that resuming needs.
#pragma once

#include "suite/session.h"

#define FACT_POINT "suite_point"
#define FACT_DEFINITION "suite_definition"
#define FACT_LIMITS "suite_limits"
#define FACT_FAILURE "suite_failure" // the stage at which the whole point failed

#define FAILED_TO_BUILD "build"
#define FAILED_TO_RUN "run"

// Gives each revision the latest of its results that today's suite would have measured.
bool results_find(Session *session, const Revisions *revisions, Error *error);

// The results of `last` and its first parents, oldest first. Nothing is measured.
bool results_of_past(Session *session, const Revision *last, unsigned most, Revisions *past,
                     Error *error);

// FAILED_TO_BUILD, FAILED_TO_RUN or NULL. A failure's set has one case, which gives the reason.
const char *result_failure(const Result *result);
bool result_has_failed_case(const Result *result);

// The id of its full profile, and the path of a copy. NULL where there is none.
const char *result_profile_id(const Result *result);
const char *result_profile(const Result *result, Error *error);

// Says whose results these are, and in what setting they were measured.
bool result_stamp(Session *session, const Revision *revision, const Point *point, int64_t date,
                  CaseSet *set, Error *error);

// Copies results that were found elsewhere to the revision's own release or pull request.
bool results_shelve(Session *session, Revision *revision, Error *error);
