// Passes through regions of CPU code, with counters of any name. Each pass is also a region sample
// with its time_ns, for readers that know nothing of counters. docs/recording.md has the tables.
#pragma once

#include "profile/profile.h"

#define MODE_RECORD "record"             // FACT_MODE of a profile that `warpgauge record` made
#define FACT_CPU_COUNTERS "cpu_counters" // "hardware" or "software"
#define FACT_WALL_NS "wall_ns"           // how long one execution of the whole program took

// Recorded passes have these on any machine. Only the second can be unknown.
#define COUNTER_CPU_TIME "cpu_time_ns"
#define COUNTER_BLOCKED "blocked_ns" // asleep, rather than running or waiting for a processor
#define COUNTER_MINOR_FAULTS "minor_faults"
#define COUNTER_MAJOR_FAULTS "major_faults"
#define COUNTER_WAITS "voluntary_switches" // the thread slept: on a lock, for input, on a timer
#define COUNTER_PREEMPTIONS "involuntary_switches"
// How long a fixed loop took on the same thread about then. It is slower where the core is shared.
#define COUNTER_REFERENCE "reference_ns"

enum { MAX_COUNTERS = 256 };

// One thread's one pass through a region, with those nested in it. Unknown figures are NaN.
typedef struct {
    const char *region; // a function's is demangled
    const char *caller; // the region that it was nested in, or NULL
    uint32_t depth;     // how many regions were open around it
    uint32_t process;   // both are numbered from 0
    uint32_t thread;
    uint32_t threads; // the most of its process that were using this region at one time
    double start_ns, time_ns;
    double work;          // its size, in any unit of the program's choosing
    const double *counts; // one for each counter
} Pass;

typedef struct PassWriter PassWriter;

// At most one for a profile. Close it before the profile is published or closed.
PassWriter *pass_writer_open(Profile *profile, const char *const *counters, uint32_t count,
                             Error *error);
bool pass_writer_add(PassWriter *writer, const Pass *pass, Error *error);
void pass_writer_close(PassWriter *writer);

typedef struct {
    LIST(const char *) counters;
    LIST(Pass) passes; // in the order of the samples; equal names are equal pointers
} Passes;

// The three functions above in one.
bool profile_add_passes(Profile *profile, const Passes *passes, Error *error);

// Both lists are empty for a profile without any.
bool profile_read_passes(Profile *profile, Arena *arena, Passes *passes, Error *error);

// Whether it has their tables, as a profile from `record` or from AutoPerf's files does.
bool profile_has_passes(Profile *profile);

// The counter's index, or -1.
int passes_find_counter(const Passes *passes, const char *name);

typedef enum {
    COUNTS_OTHER,
    COUNTS_INSTRUCTIONS,
    COUNTS_CYCLES,
    COUNTS_CPU_TIME,
    COUNTS_WAITS,      // sleeps, or time asleep: lock contention
    COUNTS_SCHEDULING, // preemptions and migrations, which are the machine's doing
    COUNTS_PAGE_FAULTS,
    COUNTS_SHARING, // lines taken from another core's cache
    COUNTS_LOCKED,  // atomic instructions: with the last, true sharing rather than false
    COUNTS_REMOTE_MEMORY,
    COUNTS_CACHE_MISSES,
    COUNTS_TLB_MISSES,
    COUNTS_BRANCH_MISSES,
    COUNTS_STALLS,
    COUNTS_OPERATIONS, // loads, stores, branches, arithmetic
} CounterRole;

// What a counter tells of, from its name: ours, perf's, libpfm4's or PAPI's.
CounterRole counter_role(const char *name);

// Whether its unit is the nanosecond.
bool counter_is_time(const char *name);
