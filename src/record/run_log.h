// The launcher's side of the log: one for each execution of the program.
#pragma once

#include "profile/counters.h"
#include "record/log.h"
#include "record/planning.h"

typedef struct {
    int file;
    LogHeader *header; // NULL while it is closed
    char variable[64]; // "NAME=VALUE", by which the program finds it
} RunLog;

typedef struct {
    NameList patterns; // of the chosen functions
    uint64_t max_passes;
    int first_file;
} LogSettings;

bool run_log_create(RunLog *log, const LogSettings *settings, const Execution *execution,
                    Error *error);
void run_log_close(RunLog *log);

// The counters that every pass has. Those of the plan's events follow.
enum { STANDARD_COUNTERS = 7 };
extern const char *const standard_counters[STANDARD_COUNTERS];

typedef struct {
    const char *name;
    uint64_t ended, unfinished, unmeasured;
} RegionTally;

typedef struct {
    Passes passes; // sorted by key
    LIST(RegionTally) regions;
    uint64_t stray_ends;
    uint64_t uncounted;  // passes whose group was off the hardware for a while
    int counter_failure; // an errno of some thread's
    int survivor;        // a process that has recorded something and is still running, or 0
    bool *is_found;      // for each pattern
    bool is_full, is_damaged, saw_instrumented_code, saw_stripped_code;
} RunContents;

// The arena must have an escape. Nothing that it gives points into the log.
RunContents run_log_read(const RunLog *log, const LogSettings *settings, const CountingPlan *plan,
                         const Execution *execution, Arena *arena);
