// A built checkout, in which a job runs its benchmarks.
#pragma once

#include "suite/session.h"

typedef struct {
    Session *session;
    const Revision *revision;
    Worktree tree;
    const char *folder; // where commands run
    Strings variables;
    Parameters values; // {commit}, {version} and {project}
} Workplace;

// How the user's command went.
typedef struct {
    CaseStatus status;
    const char *reason; // with the end of its output
} Outcome;

// Close it whether or not this succeeds.
bool workplace_open(Workplace *place, Session *session, const Revision *revision, Error *error);
void workplace_close(Workplace *place);

// A path outside the checkout, at which there is nothing.
const char *workplace_scratch(const Workplace *place, const char *name);

// These are false only for what is no fault of the commit's: an interruption, or a full disk.

// Installs the wheel, or runs the build command.
bool workplace_build(Workplace *place, Outcome *outcome, Error *error);

// `what` starts the reason: "the build".
bool workplace_run(const Workplace *place, const char *what, const char *const *argv,
                   const Parameters *values, double timeout_s, Outcome *outcome, Error *error);
