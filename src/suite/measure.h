// Running one point, and turning what it leaves into cases.
#pragma once

#include "suite/workplace.h"

// Fills an empty set, and puts the profile, if there is one, into the store. A benchmark that fails
// leaves its outcome and no cases; false is for failures of our own. `earlier` is a profile of the
// same point whose timing may be reused, or NULL.
bool measure_point(const Workplace *place, const Point *point, const char *earlier, Store *store,
                   CaseSet *set, Outcome *outcome, Error *error);

// Adds the one case that stands for a point that failed as a whole.
bool add_failed_case(Arena *arena, const Point *point, Outcome outcome, CaseSet *set, Error *error);
