// What `doctor` finds out about this host and a program. None of a CUDA program's code is run.
#pragma once

#include "base/arena.h"
#include "report/report.h"

typedef enum {
    HEALTH_OK,
    HEALTH_NOTE,    // nothing fails, or only a feature that may not be wanted
    HEALTH_WARNING, // a run fails if it comes to use this
    HEALTH_PROBLEM, // a run fails
    HEALTH_COUNT
} Health;

typedef struct {
    const char *subject, *finding;
    const char *cure; // or NULL
    Health health;
    bool of_program;
} Check;

typedef enum { CAN_RUN, CANNOT_RUN, MAY_RUN } Prognosis;

typedef struct {
    const char *libraries; // the folder lib/warpgauge, with a final slash
    char *const *command;  // the program and its arguments, ended by NULL; may be empty
    const Gpu *gpu;

    Arena arena;
    LIST(Check) checks;
    bool at_program; // the host is done
    bool uses_cuda;  // something shows that the program does
} Checkup;

// Fails only where the program cannot be found or read. The caller releases the arena.
bool checkup_make(Checkup *checkup, Error *error);
Prognosis checkup_prognosis(const Checkup *checkup);
bool checkup_print(const Output *output, const Checkup *checkup, Error *error);
