// The executor that runs jobs as processes of this machine.
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/process.h"
#include "suite/executor.h"

static void await_one(pid_t *running, unsigned *count) {
    pid_t ended = wait(NULL);
    if (ended < 0 && errno == ECHILD)
        *count = 0;
    for (unsigned i = 0; i < *count; i++)
        if (running[i] == ended)
            running[i] = running[--*count];
}

bool execute_locally(const Round *round, Error *error) {
    unsigned most = MAX(round->at_once, 1), count = 0;
    pid_t *running = calloc(most, sizeof *running);
    if (!running)
        return error_no_memory(error);
    bool ok = true;
    for (uint32_t next = 0; ok && (next < round->count || count);) {
        if (next < round->count && count < most) {
            pid_t job = process_start(&(Invocation){.argv = round->jobs[next++].argv}, error);
            if ((ok = job > 0))
                running[count++] = job;
        } else {
            await_one(running, &count);
        }
        if (process_interruption())
            ok = error_set(error, ERROR_SYSTEM, "interrupted");
    }
    for (unsigned i = 0; i < count; i++)
        kill(running[i], SIGTERM);
    while (count)
        await_one(running, &count);
    free(running);
    return ok;
}
