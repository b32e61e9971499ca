// What diagnosis knows of each counter: how it is judged, what it costs, and how to put it in
// words.
#pragma once

#include "base/arena.h"
#include "metrics/metrics.h"

typedef enum {
    ROLE_TIME,
    ROLE_WORK,     // follows from the code and its input, and adds to a launch's work
    ROLE_PROPERTY, // of the compiled kernel
    ROLE_EVENT,    // a processor's counter
    ROLE_EFFECT,   // depends on caches and scheduling, and so jumps from size to size
    ROLE_CLUE,     // never judged, but tells sizes and causes apart
    ROLE_NOISE,    // the machine's doing
} Role;

typedef struct {
    const char *name;
    Metric metric; // METRIC_COUNT for a processor's counter
    Role role;
    double cost;   // of one: in warp instructions, or in a processor's cycles
    double weight; // in blame; a cause weighs more than what follows from it
    const char *cause;
    bool is_clock; // it measures how long a sample took
} Counter;

enum { MOST_COUNTERS = 320, NO_COUNTER = UINT32_MAX };

typedef LIST(Counter) Counters;

extern const Counter launch_counters[];
extern const uint32_t launch_counter_count;

// The name is not copied.
Counter counter_named(const char *name, bool is_of_cpu);

uint32_t counters_find(const Counters *counters, const char *name);
uint32_t counters_find_metric(const Counters *counters, Metric metric);

// 1 where more is worse, and -1 where less is.
double counter_direction(const Counter *counter);

// Whether a change in it alone can raise an alarm.
bool counter_is_tested(const Counter *counter);

// The counters with a part of their own to play. Any may be NO_COUNTER.
enum { MOST_WITNESSES = 10 };
typedef struct {
    uint32_t time;         // or cycles, where there is none
    uint32_t instructions; // the machine's, where they are known
    uint32_t loaded, stored, arithmetic[3], footprint, allocated;
    uint32_t witnesses[MOST_WITNESSES]; // of the input's size; code changes the first ones least
    uint32_t witness_count;
} Landmarks;

Landmarks landmarks_of(const Counters *counters);

// A clue is often known more exactly than the work that follows from it, as bytes are than sectors.
// Gives the counter of that work, or NO_COUNTER.
uint32_t counter_backed_by(const Counters *counters, const Landmarks *landmarks, uint32_t clue);

// What a sample costs in the unit of Counter.cost, roughly; 0 where nothing says.
double bulk_of(const Counters *counters, const Landmarks *landmarks, const double *values);

// So few that they do not matter in a sample of that bulk. Ratios are taken with this added to
// both sides, which is what lets a counter rise from zero by a finite factor.
double counter_trifle(const Counter *counter, double bulk);
