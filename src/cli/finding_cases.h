// The cases that an operand of `show` or `compare` names.
#pragma once

#include "store/store.h"

// `operand` is a file of results or, where there is a store, a commit, a release or pulls/NAME.
// Where that was measured in several settings, it takes the one that `like` has, or the one whose
// label holds `setting`. All three may be NULL. The set must be released whatever happens.
bool cases_find(const char *operand, Store *store, const char *setting, const CaseSet *like,
                CaseSet *set, Error *error);

// Whether it is a file of benchmark results, ours or another tool's.
bool names_cases(const char *operand);

// Whether it is a profile with launches, as that of a stock suite is beside its cases.
bool names_launches(const char *operand);

// The value of --allow-unsure.
bool parse_unsure(const char *value, double *percent, Error *error);

void say_damaged(const StoredRuns *runs);
