// From a launch's trace to cycles, stalls and cache traffic. docs/timing.md describes the model.
//
// The caller alternates between execution and timing:
//     do
//         while (timing_is_starved(timing)) run a slice;
//     while (timing_advance(timing) == TIMING_STARVED);
// The answer depends neither on how far execution is ahead, nor on the size of the crew.
#pragma once

#include "base/crew.h"
#include "gpu/occupancy.h"
#include "lower/lower.h"
#include "metrics/metrics.h"
#include "timing/activity.h"
#include "trace/trace.h"

// What outlasts a launch: the contents of L2. Several Timings may be open on one card.
typedef struct Card Card;

Card *card_create(const Gpu *gpu, Error *error);
void card_destroy(Card *card);

// L2 forgets everything, at no cost in time, as when a profiler flushes it.
void card_empty_l2(Card *card);

typedef struct {
    const Lowered *code;
    uint64_t blocks;
    Occupancy occupancy; // at least one block fits
    TraceQueue *traces;
    OpTally *tallies; // one for each operation of the code; timing only adds to them
    Crew *crew;
    // If set, it is told whenever the crew is about to be idle for a while.
    void (*note_lull)(void *context);
    void *context;
} TimedLaunch;

typedef struct Timing Timing;

typedef enum {
    TIMING_DONE,
    TIMING_NO_MEMORY,
    TIMING_STARVED, // it needs a record or a block that execution has not yet written
} TimingStatus;

// The card, the code and the queue must outlive the timing.
Timing *timing_start(Card *card, const TimedLaunch *launch, Error *error);
void timing_destroy(Timing *timing);

// A trace whose barriers cannot end stays STARVED, and so is never mistaken for a finished one.
TimingStatus timing_advance(Timing *timing);

// Whether any of what timing_advance last stopped for is still missing. Cheap.
bool timing_is_starved(Timing *timing);

// Until this, the launch's tallies lack what other threads have counted.
void timing_gather_tallies(Timing *timing);

// When DONE: puts time_ns, cycles, overhead_cycles, achieved_occupancy, issued_instructions, and
// every metric from l1_hit_sectors on.
void timing_report(const Timing *timing, MetricValues *values);

// When DONE: at most MAX_INTERVALS. They cover only the blocks that were timed, and the last holds
// the kernel's overhead. `launch` is its metrics, after power_report.
uint32_t timing_interval_count(const Timing *timing);
Interval timing_interval(const Timing *timing, const MetricValues *launch, uint32_t index);
double timing_sm_issued(const Timing *timing, uint32_t interval, uint32_t sm);
// The bytes that a stream would have moved in the time that the channel was busy.
double timing_channel_bytes(const Timing *timing, uint32_t interval, uint32_t channel);

// How far a launch that is under way has come. online/projection.h explains the last two.
typedef struct {
    double cycles, issued;
    double fill_cycles, l2_fills;
} TimingProgress;

TimingProgress timing_progress(const Timing *timing);
uint64_t timing_cycles(const Timing *timing);

// So many of the blocks that have not yet started will never come.
void timing_omit_blocks(Timing *timing, uint64_t count);
