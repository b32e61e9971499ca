// What `import` read of benchmark results.
#pragma once

#include "import/results.h"
#include "report/report.h"

typedef struct {
    uint64_t files, cases[CASE_STATUS_COUNT];
} ResultsCount;

typedef struct {
    ResultsCount counts[RESULTS_FORMAT_COUNT];
    uint32_t left_out; // files of a folder
    bool is_stored;
    uint32_t added; // runs that the store did not have
} ImportedResults;

bool report_imported_results(const Output *output, const ImportedResults *results, Error *error);
