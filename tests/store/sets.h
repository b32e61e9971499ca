// Sets of cases for tests, in few words.
#pragma once

#include "profile/cases.h"
#include "support/unit.h"

static Error error;

#define MUST(call)                                                                                 \
    do {                                                                                           \
        if (!(call))                                                                               \
            fail_msg("%s", error.message);                                                         \
    } while (0)

#define TIME(...) ((CaseValue){VALUE_TIME, "ns", __VA_ARGS__})

static inline void add(CaseSet *set, const char *benchmark, CaseValue value) {
    MUST(case_set_add(set, &(Case){benchmark, .values = &value, .value_count = 1}, &error));
}
