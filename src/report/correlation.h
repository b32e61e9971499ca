// A correlation as text, JSON or CSV. docs/correlate.md has the shapes.
#pragma once

#include "correlate/correlation.h"
#include "report/report.h"

bool report_correlation(const Output *output, const Correlation *correlation, Error *error);

bool correlation_as_text(const Output *output, const Correlation *correlation, Error *error);
