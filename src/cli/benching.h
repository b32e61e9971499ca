// What `bench` and `bisect` share: their options, and a session around their work.
#pragma once

#include "cli/command.h"
#include "suite/session.h"

// A command's further options are numbered from OPTION_AFTER_BENCHING.
enum {
    OPTION_SUITE_FILE = OPTION_OWN,
    OPTION_STORE,
    OPTION_FILTER,
    OPTION_CARD,
    OPTION_GRID,
    OPTION_THRESHOLD,
    OPTION_MACHINE,
    OPTION_EXECUTOR,
    OPTION_AGAIN,
    OPTION_RETRY_FAILED,
    OPTION_READ_ONLY,
    OPTION_AFTER_BENCHING
};

// clang-format off
#define BENCHING_OPTIONS \
    {OPTION_SUITE_FILE, "suite", "SUITE", "the suite file (default " SUITE_FILE ", here or above)"}, \
    {OPTION_FILTER, "filter", "TEXT", \
     "only benchmarks whose label holds the text, or matches it as a regular expression"}, \
    {OPTION_CARD, "gpu", "GPU", "in place of the suite's GPUs; may be repeated"}, \
    {OPTION_GRID, "set", "KEY=VALUE,...", "a grid over a key of their descriptions; may be repeated"}, \
    {OPTION_THRESHOLD, "threshold", "PERCENT", "in place of the suite's thresholds"}, \
    {OPTION_STORE, "store", "STORE", "in place of the suite's store"}, \
    {OPTION_READ_ONLY, "read-only", NULL, "write nothing to the store, and go on if it cannot be read"}, \
    {OPTION_MACHINE, "machine", "NAME", "for benchmarks off the simulator (default the host's name)"}, \
    {OPTION_AGAIN, "again", NULL, "measure even what the store has"}, \
    {OPTION_RETRY_FAILED, "retry-failed", NULL, "measure again what failed or timed out"}, \
    {'j', "jobs", "N", "how many jobs run at once (default 1; on a cluster, all)"}, \
    {OPTION_EXECUTOR, "executor", "local|slurm", "where they run (default local)"}, \
    {'v', "verbose", NULL, "show what builds and benchmarks print"}
// clang-format on

extern Request bench_request;

bool benching_take_option(int option, const char *value, Error *error);

// Gives the exit status, or false.
typedef bool SessionWork(Session *session, const Arguments *arguments, int *status, Error *error);

// An interruption ends the program, once all is tidied up.
int with_session(SessionWork *work, const Arguments *arguments, const char *job_folder);

int status_of_verdict(Verdict verdict);
