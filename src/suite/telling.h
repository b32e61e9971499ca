// Results and reviews for people, in any style of document.
#pragma once

#include "suite/bisect.h"
#include "suite/document.h"

// A table of its cases, a normalised one for each grid of cards, and why any failed.
void tell_results(Session *session, Document *document, const Revision *revision);

// The verdict, what changed and why.
void tell_review(Session *session, Document *document, const Review *review);

// A line for each revision, and then what changed at each. `reviews` has one for each revision,
// whose `before` is NULL where there was nothing to compare with.
void tell_history(Session *session, Document *document, const Revisions *revisions,
                  const Review *reviews);

void tell_bisection(Session *session, Document *document, const Bisection *bisection);

// ---- For one another ----

// The value that stands for a case: its time, or else the first that is judged. NULL if none.
const CaseValue *main_value(const Case *of);
const char *amount_of(Session *session, const CaseValue *value);

// The main value of a point's case, over that on the first card of its grid. NAN where unknown.
double relative_to_first_card(Session *session, const Revision *revision, uint32_t point,
                              const Case *of);

// The first line as a paragraph after `start`, and the rest as code.
void tell_problem(Session *session, Document *document, const char *start, const char *problem);

// "3f2a9c1 Pad the tile"
const char *revision_title(Session *session, const Revision *revision);
