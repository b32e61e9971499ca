// Where jobs run. A job is a self-contained command whose results land in the store, so running one
// twice is harmless, and the store alone says whether it is done. The caller looks there after each
// round, and submits what was lost again.
#pragma once

#include "base/error.h"

typedef struct {
    const char *const *argv; // ended by NULL; its paths are absolute, so it runs in any folder
    const char *label;       // for people: "3f2a9c1 on a100"
} Job;

typedef struct {
    const Job *jobs;
    uint32_t count;
    unsigned at_once; // 0 leaves it to the executor
    // Empty, and inside the repository's .git, so every node sees it. The caller removes it, unless
    // a job was lost for good: then it tells the user to look there for logs.
    const char *folder;
    const char *const *options; // the words of the suite's `slurm` key, ended by NULL
} Round;

// An executor returns when every job has ended, however it ended. False means that the round could
// not be run at all, or that process_interruption() was set; no job is then left running.
typedef bool Executor(const Round *round, Error *error);

Executor execute_locally;  // local.c
Executor execute_on_slurm; // slurm.c
