// Benchmark cases and their comparison, as text, JSON or CSV.
#pragma once

#include "history/judge.h"
#include "report/report.h"

bool report_cases(const Output *output, const CaseSet *set, Error *error);
bool report_case_comparison(const Output *output, const CaseComparison *comparison, Error *error);

// Appends a value for people, such as "4.99 us" or "1.5 MiB".
void case_amount(double value, const char *unit, Text *text);
