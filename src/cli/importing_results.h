// `import` of benchmark results: to one profile, or to a store.
#pragma once

#include <signal.h>

#include "cli/command.h"

// Each is the option of that name, or NULL.
typedef struct {
    const char *output, *store;
    const char *commit, *release, *pull, *date, *machine, *environment, *gpu;
    const volatile sig_atomic_t *interrupted;
} ResultsOptions;

bool import_results(const Arguments *arguments, const ResultsOptions *options, Error *error);
