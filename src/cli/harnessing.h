// `run --suite`: each case of another project's benchmark suite, in a process of its own. So a
// case's result does not depend on which others ran, and a crash costs only that case.
#pragma once

#include <regex.h>

#include "cli/command.h"
#include "cli/reusing.h"
#include "suite/harness.h"

typedef struct {
    const Harness *harness;
    const char *filter; // NULL for all cases
    regex_t pattern;    // of that
    double timeout_s;   // for each case; 0 for none
} SuiteRequest;

bool suite_request_harness(SuiteRequest *request, const char *name, Error *error);
bool suite_request_filter(SuiteRequest *request, const char *filter, Error *error);
void suite_request_release(SuiteRequest *request);

// Gives the exit status, having printed the results or what went wrong. `reuse` may be NULL.
int run_suite(const SuiteRequest *request, const Arguments *arguments, const Gpu *gpu,
              const RunSettings *settings, Profile *profile, Reuse *reuse);
