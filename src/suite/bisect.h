// Finding the commits at which benchmarks got worse, by measuring as few as possible.
#pragma once

#include "suite/review.h"

typedef struct {
    Review review;  // of the commit, against the last good one
    uint32_t place; // in the line
    // More than one where those before it could not be measured, and any of them may be to blame.
    uint32_t suspects;
    bool is_drift; // no single commit passes the threshold: this is where their sum does
} Culprit;

typedef struct {
    Review ends;
    LIST(Culprit) culprits; // oldest first
    uint32_t commits, visited;
} Bisection;

// `line` runs from the good commit to the bad one.
bool bisect(Session *session, const Revisions *line, Bisection *bisection, Error *error);
