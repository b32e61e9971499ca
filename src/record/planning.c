#include "record/planning.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

int probe_machine(const EventCode *events, uint32_t count) {
    Group group;
    GroupReading reading;
    int failure = group_open(&group, events, count, 0);
    if (!failure && !(group_read(&group, &reading) && reading.running_ns == reading.enabled_ns))
        failure = EBUSY;
    group_close(&group);
    return failure;
}

int execution_find(const Execution *execution, const EventCode *code) {
    for (uint32_t i = 0; i < execution->count; i++)
        if (event_codes_equal(&execution->events[i], code))
            return (int)i;
    return -1;
}

static bool try_adding(const PlanRequest *request, Execution *execution, const EventCode *code) {
    if (execution->count >= MIN(request->per_run, MAX_GROUP))
        return false;
    execution->events[execution->count] = *code;
    bool fits = !request->probe(execution->events, execution->count + 1);
    execution->count += fits;
    return fits;
}

typedef struct {
    EventCode code;
    uint32_t place;
    uint32_t room; // how many of it fit in one execution: how many counters can count it
} Candidate;

static int most_confined_first(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    return a->room != b->room ? (int)a->room - (int)b->room : (int)a->place - (int)b->place;
}

// Events that few counters can count choose first. Where each event's counters are among those of
// the next, as on Intel's and AMD's processors, no other order needs fewer executions.
static void pack(const PlanRequest *request, const Execution *empty, CountingPlan *plan,
                 Arena *arena) {
    Candidate *candidates = ARENA_NEW(arena, Candidate, plan->events.count + 1);
    for (uint32_t i = 0; i < plan->events.count; i++) {
        candidates[i] = (Candidate){plan->events.items[i].code, i, 0};
        for (Execution alone = *empty; try_adding(request, &alone, &candidates[i].code);)
            candidates[i].room++;
    }
    qsort(candidates, plan->events.count, sizeof *candidates, most_confined_first);
    for (uint32_t i = 0; i < plan->events.count; i++) {
        const EventCode *code = &candidates[i].code;
        bool is_placed = false;
        for (uint32_t run = 0; !is_placed && run < plan->executions.count; run++)
            is_placed = execution_find(&plan->executions.items[run], code) >= 0;
        for (uint32_t run = 0; !is_placed && run < plan->executions.count; run++)
            is_placed = try_adding(request, &plan->executions.items[run], code);
        if (!is_placed) {
            Execution *fresh = LIST_PUSH(arena, plan->executions);
            *fresh = *empty;
            fresh->events[fresh->count++] = *code;
        }
    }
}

static bool is_listed(const CountingPlan *plan, const char *name) {
    for (uint32_t i = 0; i < plan->events.count; i++)
        if (!strcmp(plan->events.items[i].name, name))
            return true;
    return false;
}

static void add_chosen(const PlanRequest *request, const Execution *empty, CountingPlan *plan,
                       Arena *arena) {
    for (uint32_t i = 0; i < request->names.count; i++) {
        NamedEvent event = {.name = request->names.items[i]};
        if (is_listed(plan, event.name))
            continue;
        EventLookup lookup = event_encode(event.name, &event.code, arena->escape->error);
        if (lookup == EVENT_MISSPELT)
            longjmp(arena->escape->target, 1);
        Execution alone = *empty;
        if (lookup == EVENT_ENCODED &&
            (execution_find(empty, &event.code) >= 0 || try_adding(request, &alone, &event.code)))
            *LIST_PUSH(arena, plan->events) = event;
        else
            *LIST_PUSH(arena, plan->left_out) = event.name;
    }
    pack(request, empty, plan, arena);
}

static void add_defaults(const PlanRequest *request, CountingPlan *plan, Arena *arena) {
    NameList names = events_by_default(arena);
    for (uint32_t i = 0; i < names.count; i++) {
        NamedEvent event = {.name = names.items[i]};
        if (!is_listed(plan, event.name) &&
            event_encode(event.name, &event.code, arena->escape->error) == EVENT_ENCODED &&
            try_adding(request, plan->executions.items, &event.code))
            *LIST_PUSH(arena, plan->events) = event;
    }
}

CountingPlan plan_counting(const PlanRequest *request, Arena *arena) {
    CountingPlan plan = {.anchor = -1};
    NamedEvent anchor = {.name = "instructions"};
    Execution empty = {0};
    plan.hardware_failure =
        event_encode(anchor.name, &anchor.code, arena->escape->error) == EVENT_ENCODED
            ? request->probe(&anchor.code, 1)
            : ENOSYS;
    if (!plan.hardware_failure && request->per_run > 1) {
        plan.anchor = 0;
        *LIST_PUSH(arena, plan.events) = anchor;
        empty.events[empty.count++] = anchor.code;
    }
    *LIST_PUSH(arena, plan.executions) = empty;
    if (request->names.count)
        add_chosen(request, &empty, &plan, arena);
    else if (!plan.hardware_failure)
        add_defaults(request, &plan, arena);
    return plan;
}
