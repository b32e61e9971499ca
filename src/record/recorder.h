// One recording: the passes of a program's executions, joined, with all that was amiss in them.
#pragma once

#include "base/text.h"
#include "record/run_log.h"

// Fill in the first four, and give the arena an escape. The functions give up through it.
typedef struct {
    Arena arena;
    LogSettings settings;
    uint32_t named_patterns; // the first patterns were typed, and so must match
    CountingPlan plan;

    RunLog log;
    Arena later_arena;
    RunContents first;
    uint32_t executions;
    uint64_t unmatched; // passes without a partner in another execution
    NameList remarks;
    const char *problem; // why the profile is incomplete
    bool lacks_match;    // nothing was recorded, or a named function was not
} Recorder;

void recorder_remark(Recorder *recorder, const char *format, ...) PRINTF_LIKE(2, 3);

// Keeps only the first.
void recorder_problem(Recorder *recorder, const char *format, ...) PRINTF_LIKE(2, 3);

// Remarks on what cannot be counted here, and on the number of executions.
void recorder_explain_plan(Recorder *recorder);

// Run the program between these two, with log.variable in its environment.
void recorder_begin_execution(Recorder *recorder);
void recorder_end_execution(Recorder *recorder);

// Makes the last remarks, and writes everything to the profile.
void recorder_store(Recorder *recorder, Profile *profile);

void recorder_release(Recorder *recorder);
