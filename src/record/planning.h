// Which events are counted in which execution of the program.
#pragma once

#include "record/events.h"

// Gives 0 if a thread can count these events together, or else an errno.
typedef int GroupProbe(const EventCode *events, uint32_t count);

// The machine's own answer. A group that opens may still never run, when a watchdog holds a
// counter.
int probe_machine(const EventCode *events, uint32_t count);

typedef struct {
    EventCode events[MAX_GROUP];
    uint32_t count;
} Execution;

typedef struct {
    const char *name;
    EventCode code;
} NamedEvent;

typedef struct {
    LIST(NamedEvent) events;    // names of one code share a counter
    LIST(Execution) executions; // at least one
    int anchor;                 // instructions, which every execution counts; or -1
    int hardware_failure;       // an errno; 0 where the machine has hardware counters for us
    NameList left_out;          // asked for, but not to be had here
} CountingPlan;

typedef struct {
    NameList names;   // with none, as many of the default events as one execution can count
    uint32_t per_run; // the most events in an execution
    GroupProbe *probe;
} PlanRequest;

// The arena must have an escape.
CountingPlan plan_counting(const PlanRequest *request, Arena *arena);

// The event's place in the execution's group, or -1.
int execution_find(const Execution *execution, const EventCode *code);
