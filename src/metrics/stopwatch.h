// A benchmark harness's own timer, as all the processes of a case see it. What runs while it stands
// still is set-up: it is not timed, and is left out of the profile.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    STOPWATCH_NONE,        // an ordinary run, all of which counts
    STOPWATCH_BY_HOOK,     // our hook in the harness calls stopwatch_press
    STOPWATCH_BY_PROFILER, // cuProfilerStart and cuProfilerStop press it
} StopwatchKind;

typedef struct {
    StopwatchKind kind;
    _Atomic int32_t running; // how many threads have it on
    _Atomic uint64_t starts;
    _Atomic uint64_t peak_bytes; // of device memory that one process held while it ran
} Stopwatch;

// Does nothing unless the run's stopwatch is of this kind.
void stopwatch_press(StopwatchKind kind, bool start);

bool stopwatch_says_set_up(void);

// For every change in the device memory that this process holds.
void stopwatch_note_memory(int64_t change);
