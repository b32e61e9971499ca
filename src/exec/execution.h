// The state of a launch, which execution.c sets up and reads, and schedule.c or batch.c advances.
#pragma once

#include "exec/block.h"

// Room for one block on an SM.
typedef struct {
    uint32_t number;
    uint64_t clock; // when its last block ended
} Place;

struct Execution {
    Runner run;
    Grid grid;
    Arena arena;
    TraceLog own_log;
    uint64_t blocks, started, done, latest_clock;
    uint64_t changes; // slices that were not idle

    Block *resident, **cursor, *spare;
    Place *free_places; // a ring
    uint32_t places, first_free, free_count;

    // About the present round.
    uint32_t admissions; // blocks that may still start in it
    SliceResult liveliest;
    uint64_t last_progress; // the instruction count when a round last did more than spin
    uint64_t waiting_since; // the same, however often the wait has been reported since
    bool is_stuck, polls_host, has_suspected;

    // For spread.c.
    struct Drafter *drafters;
    uint32_t drafter_count, tasks_each;
    uint64_t slice_work, alone_since, next_look; // in warp instructions
    uint8_t *watches;                            // these three by site
    SiteReach *reaches;
    Reach *written;
};

// Gives a runner that has its code and grid the rest. It needs an arena with an escape.
void runner_prepare(Runner *run, Arena *arena);
void runner_release(Runner *run);

bool start_logged_block(Runner *run, Block *block, uint64_t index, Place place);
SliceResult run_logged_slice(Runner *run, Block *block);

// The schedule's steps.
void schedule_start_round(Execution *execution);
Place schedule_take_place(Execution *execution); // for the next block to start
void schedule_free_place(Execution *execution, Place place);
void schedule_note_slice(Execution *execution, SliceResult result);
void schedule_pass_block(Execution *execution,
                         SliceResult result); // notes its slice, and moves the cursor
bool schedule_is_round_over(const Execution *execution);
ExecutionStatus schedule_end_round(Execution *execution);
