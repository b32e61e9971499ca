// A set of cases as the bytes of one stored object, before compression. docs/store.md has the
// format.
#pragma once

#include "profile/cases.h"

// Equal sets give equal bytes.
bool cases_encode(const CaseSet *set, Text *bytes, Error *error);

// Into an empty set, whose arena must own the bytes: its strings stay in them.
bool cases_decode(CaseSet *set, const char *bytes, size_t length, Error *error);
