// What simulation.c, which drives a launch, shares with simulation_report.c.
#pragma once

#include "device/feed.h"
#include "device/survey.h"

typedef enum {
    PHASE_COUNTING, // count mode
    PHASE_HOLDING,  // its log is held back, until it is known whether it will be timed
    PHASE_TIMING,
    PHASE_WARMING, // it is not timed, and its log goes to L2
} SimulationPhase;

enum { MOST_HELD_BYTES = 32 << 20 };

struct Simulation {
    Kernel *kernel;
    Dim3 grid, block;
    uint32_t shared_bytes;
    Occupancy occupancy;
    TimingWish wish;
    SimulationPhase phase;
    Execution *execution;
    Feed feed;
    Survey *survey; // NULL for a kernel that could not be lowered
    bool is_timing_done, has_lost_log;
    uint64_t setting;
    Likeness start;
    MetricValues timed;    // when DONE: what timing found, or what stands in for that
    double executed_share; // of its instructions
    Fault own_fault;
    TraceLog log; // far from the feed, which another thread may be writing
    size_t fed;   // how much of the log
};

// Whatever reads every launch's log does so here, from the byte `from` on, and on any thread.
void simulation_note_log(Simulation *simulation, const TraceLog *log, size_t from);

// Brings L2 up to date, and then gives it the log.
void simulation_warm_now(Simulation *simulation, const TraceLog *log);

// Runs a stretch of slices on all threads. False if it ran none, as it never does while timing.
bool simulation_spread(Simulation *simulation);

// The same for a launch that is being timed, as SliceSource.run_burst.
uint32_t simulation_burst(void *context, TraceLog *log);
