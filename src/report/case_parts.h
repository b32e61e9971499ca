// What the reports of cases share.
#pragma once

#include "history/judge.h"
#include "report/csv.h"
#include "report/json.h"

static inline bool is_judged(const CaseValue *value) {
    return !value->is_aside && value->better != BETTER_NEITHER;
}

// An object with "case", "benchmark" and "parameters".
json_object *json_case_identity(const Case *of);

// Two fields: the case's label, and its benchmark.
void csv_case_identity(Csv *csv, const Case *of);

extern const char *const verdict_names[VERDICT_NONE + 1];

json_object *json_case(const Case *of);
json_object *json_case_change(const CaseChange *change);

// What `show` and `compare` print.
json_object *json_case_set(const CaseSet *set);
json_object *json_case_comparison(const CaseComparison *comparison);

#define CASE_VALUE_COLUMNS                                                                         \
    "case,benchmark,status,name,value,unit,low,high,spread,better,origin,version,reason\n"
#define CASE_CHANGE_COLUMNS                                                                        \
    "case,benchmark,change,name,unit,old,new,change_percent,low_percent,high_percent,threshold_"   \
    "percent,basis,note,verdict\n"

// Each ends its row. `value` is NULL for a case that has none.
void csv_case_value(Csv *csv, const Case *of, const CaseValue *value);
void csv_case_change(Csv *csv, const CaseChange *change, const ValueChange *value, Verdict verdict);
