// Filling a CaseSet without copying, for readers of millions of values. The set's arena must have
// an escape, and own whatever is handed over, unless that is constant.
#pragma once

#include "base/guarded.h"
#include "profile/cases.h"

// Gives the case its key. Its values must be finite and in base units.
void case_set_adopt(CaseSet *set, const Case *adopted);

// Saves growing the list of a set that is still empty.
void case_set_reserve(CaseSet *set, uint32_t count);

// These copy their text. A NULL value removes the fact.
void case_set_put_fact(CaseSet *set, const char *key, const char *value, bool is_number);
void case_set_put_number(CaseSet *set, const char *key, int64_t value);
void case_set_put_notice(CaseSet *set, NoticeKind kind, const char *text);

// Converts the value to base units, with samples of its own that are all finite. False if the value
// itself is not finite.
bool case_value_settle(CaseValue *value, Arena *arena);
