// The user's program as a child process: started with our libraries in reach, and given the signals
// that are meant for it.
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "base/error.h"
#include "base/text.h"

// Of a file in lib/warpgauge.
bool append_installed_path(Text *path, const char *name, Error *error);

typedef struct {
    pid_t process;
    sigset_t awaited;
    int interruption; // the first signal that asked the run to end, or 0
    int status;       // as waitpid gives it, once ended
    struct rusage usage;
} Child;

// `variable` is "NAME=VALUE", added to its environment. From here on the launcher sees signals only
// through child_wait, and the child does not outlive it.
bool child_start(Child *child, char **argv, const char *variable, Error *error);

// The same, but without the simulator.
bool child_start_natively(Child *child, char **argv, char *variable, Error *error);

typedef enum {
    CHILD_RUNNING,
    CHILD_SUSPENDING, // Ctrl-Z: tidy the terminal, then call child_suspend
    CHILD_ENDED,
} ChildState;

ChildState child_wait(Child *child, unsigned milliseconds);

// Stops the launcher until the shell continues it.
void child_suspend(const Child *child);

// As a shell would give it: 128 plus the signal, for a child that was killed.
int child_exit_status(const Child *child);
