// Runs a launch's blocks on several threads, with just the outcome that one thread gives.
#pragma once

#include "base/crew.h"
#include "exec/exec.h"

// Working memory, for any number of launches but one call at a time.
typedef struct Spread Spread;

// NULL when memory runs out. The crew must outlive it.
Spread *spread_create(Crew *crew);
void spread_destroy(Spread *spread);

typedef struct {
    uint64_t kept, dropped;
} BatchCounts;

// Of all its launches. None for NULL.
BatchCounts spread_batches(const Spread *spread);

typedef struct {
    // Gets each slice's log, in order and one at a time, but on any thread.
    void (*read)(void *context, const TraceLog *slice);
    void *context;
    // Kept by the caller for each kernel, and zero at first, so that one whose blocks cannot run
    // together is soon left alone.
    unsigned *setbacks;
    uint64_t log_room;     // it stops before the logs have more bytes than this
    bool leaves_last;      // the launch's last slice is left to execution_slice
    uint64_t enough_bytes; // unless 0, it stops once the logs have about this many
} SpreadClient;

// A quick test, which execution_spread makes too.
bool execution_may_spread(const Execution *execution, unsigned setbacks);

// Does the work of as many calls of execution_slice as take some hundredths of a second, and gives
// their number. That is 0 where threads would not pay, or where the next slices need their turns.
uint64_t execution_spread(Execution *execution, Spread *spread, SpreadClient client);
