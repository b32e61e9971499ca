// What the files of the library in the user's process share. It never calls malloc, which the
// program may have replaced with code that has regions of its own.
#pragma once

#include "record/log.h"

#define EXPORTED __attribute__((visibility("default")))

// ---- The log ----

extern LogHeader *guest_log; // NULL unless the program is being recorded

// Zeroed private memory, or NULL.
void *guest_map(size_t bytes);

// A page that this thread alone writes, or NULL once the log is full.
LogPage *guest_claim_page(void);

static inline uint32_t offset_in_log(const void *entry) {
    return entry ? (uint32_t)((const char *)entry - (const char *)guest_log) : 0;
}

// ---- Counters ----

typedef struct {
    Group group;
    int scheduler_file; // or -1
    int failure;        // an errno
    uint64_t switches, queued_ns;
    uint64_t compared_cpu_ns, compared_wall_ns; // the two clocks at one moment
    uint64_t referred_ns, references[2]; // when the reference loop last ran, and its last two times
} Meter;

void meter_open(Meter *meter);
void meter_close(Meter *meter);

// Both fill in each Gauge and event. They read in opposite orders, so that the clock is nearest to
// the program's own code.
void meter_read_before(Meter *meter, uint64_t *gauges);
void meter_read_after(Meter *meter, uint64_t *gauges);

// How long a fixed loop has lately taken. It is run again only if that was a while before `now_ns`.
uint64_t meter_reference(Meter *meter, uint64_t now_ns);

// ---- Threads ----

typedef struct {
    RegionEntry *region;        // NULL for a pass that is not measured
    const void *function;       // NULL for an annotated region
    uint64_t recursion;         // calls of that function within this one
    uintptr_t stack, hook_site; // where the function was entered
    double work;
    uint64_t gauges[GAUGE_FIRST_EVENT + MAX_GROUP];
} Frame;

enum { REGION_BUCKETS = 256 };

typedef struct {
    ThreadEntry *entry; // NULL until its first pass
    LogPage *page;
    Meter meter;
    uint32_t buckets[REGION_BUCKETS];
    uint32_t depth;
    uint64_t too_deep; // open regions beyond the frames
    Frame frames[MAX_NESTING];
} Thread;

// Brackets all work on a thread's state, and keeps errno. NULL where there is nothing to do: the
// program is not being recorded, or a signal has interrupted this library.
Thread *thread_enter(void);
void thread_leave(void);

// NULL where regions are nested too deep.
Frame *thread_begin(Thread *thread, const char *name, const void *function);

// The frame need not be the last: an annotated region may begin in one chosen function and end in
// another. NULL is an end without a beginning.
void thread_end(Thread *thread, Frame *open);

// Between these two, what the thread does is left out of its open passes' counts.
void thread_pause(Thread *thread, uint64_t *gauges);
void thread_resume(Thread *thread, const uint64_t *gauges);
