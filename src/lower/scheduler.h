// The state of a pass over a region's graph, shared by schedule.c and pressure.c.
#pragma once

#include "lower/lowering.h"

typedef struct {
    uint64_t height;    // cycles from its issue to the end of the longest chain
    uint64_t available; // when its inputs are
    uint32_t blockers;  // unplaced nodes that it must follow
    uint32_t readers_left;
    uint32_t first_follower, follower_count;
    uint32_t rank; // in the base order
    bool placed;
} Task;

typedef struct {
    uint32_t node;
    bool reads;
} Follower;

// An order in which nothing is hoisted.
typedef struct {
    uint32_t *nodes;
    int32_t *live; // after each
    uint32_t count;
    int32_t peak;
} BaseOrder;

typedef struct {
    Lowering *lowering;
    Task *tasks;
    Follower *followers;
    int32_t live; // registers, beyond those carried in
} Scheduler;

// pressure.c
void restart(Scheduler *scheduler);
int32_t register_growth(const Scheduler *scheduler, uint32_t value);
void mark_placed(Scheduler *scheduler, uint32_t value);
BaseOrder text_order(Scheduler *scheduler);
BaseOrder frugal_order(Scheduler *scheduler);

static inline const Follower *follower_at(const Scheduler *scheduler, uint32_t value, uint32_t i) {
    return &scheduler->followers[scheduler->tasks[value].first_follower + i];
}
