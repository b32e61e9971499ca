// What the reports of cases share.
#pragma once

#include "profile/cases.h"
#include "report/csv.h"
#include "report/json.h"

static inline bool is_judged(const CaseValue *value) {
    return !value->is_aside && value->better != BETTER_NEITHER;
}

// An object with "case", "benchmark" and "parameters".
json_object *json_case_identity(const Case *of);

// Two fields: the case's label, and its benchmark.
void csv_case_identity(Csv *csv, const Case *of);
