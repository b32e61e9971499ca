// Benchmark cases and their comparison, as text, JSON, CSV or a page.
#pragma once

#include "history/judge.h"
#include "report/json.h"
#include "report/report.h"

bool report_cases(const Output *output, const CaseSet *set, Error *error);
bool report_case_comparison(const Output *output, const CaseComparison *comparison, Error *error);

// One run, or the old and the new with their comparison.
typedef struct ReportedCases {
    const CaseSet *sets;
    char *const *paths;
    uint32_t count;
    const CaseComparison *comparison;
} ReportedCases;

bool report_cases_as_page(FILE *file, const ReportedCases *reported, Error *error);

// The same as data, for a page that has their kernels too.
json_object *json_reported_cases(const ReportedCases *reported);

// Appends a value for people, such as "4.99 us" or "1.5 MiB".
void case_amount(double value, const char *unit, Text *text);
