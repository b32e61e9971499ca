// What `learn` and `diagnose` share: the options of learning, and reading profiles as runs.
#pragma once

#include "cli/command.h"
#include "diagnose/norms.h"

enum {
    OPTION_METHOD = OPTION_OWN,
    OPTION_FALSE_ALARMS,
    OPTION_CLUSTERS,
    OPTION_SEED,
    OPTION_AFTER_TEACHING
};

// clang-format off
#define TEACHING_OPTIONS \
    {OPTION_METHOD, "method", "autoencoder|laws|zscore|paper", "how to judge (default autoencoder)"}, \
    {OPTION_FALSE_ALARMS, "false-alarms", "PERCENT", "the share of good runs that may be called regressions (default 1)"}, \
    {OPTION_CLUSTERS, "clusters", "N", "how many networks the kernels or regions share (default: by their number)"}, \
    {OPTION_SEED, "seed", "N", "of the random numbers (default 1)"}
// clang-format on

extern Teaching teaching;

bool take_teaching_option(int option, const char *value, Error *error);

// The path is a profile, a folder of them, or a folder of AutoPerf's with one run or several.
bool read_runs(Runs *runs, const char *path, Error *error);
