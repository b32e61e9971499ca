// What `bench` and `bisect` print and store. docs/continuous-benchmarking.md has the shapes.
#pragma once

#include "report/report.h"
#include "suite/bisect.h"

// `reviews` has one for each revision, whose `before` is NULL where there is nothing to compare.
bool output_history(Session *session, const Output *output, const Revisions *revisions,
                    const Review *reviews, Error *error);
bool output_review(Session *session, const Output *output, const Review *review, Error *error);
bool output_bisection(Session *session, const Output *output, const Bisection *bisection,
                      Error *error);

// Clears the folder of an earlier report. It refuses to replace anything else.
bool pages_prepare(Session *session, const char *folder, Error *error);

// Explains the review, and renders it as index.html, summary.md and the differential reports. They
// go to `folder` unless that is NULL, and with `is_stored` to the place of `after` in the store.
// A review without `before` shows only results.
bool pages_write(Session *session, Review *review, const char *folder, bool is_stored,
                 Error *error);
