// The order of execution. As many blocks as fit on the card are resident, and take slices in
// rounds, in the order of their index. Most end in their first slice, and so share one storage.
#include <inttypes.h>
#include <stdio.h>

#include "exec/execution.h"

enum {
    // Instructions that spins may run, if they change anything, before the launch counts as
    // waiting.
    SPIN_PATIENCE = 1 << 16,
    SUSPICIOUS_WAIT = 1 << 25,
};

void schedule_start_round(Execution *execution) {
    execution->cursor = &execution->resident;
    execution->admissions = execution->free_count;
    execution->liveliest = SLICE_IDLED;
}

static bool log_about_block(Runner *run, const Block *block, LogKind kind, const SliceWork *work) {
    uint32_t length = work ? sizeof *work : 0;
    if (!run->keeps_log)
        return true;
    if (!trace_log_reserve(run->log, sizeof(LogEntry) + length))
        return fault_no_memory(run);
    if (work)
        memcpy(run->log->bytes + run->log->length + sizeof(LogEntry), work, length);
    trace_log_commit(run->log, (LogEntry){kind, 0, block->place, length});
    return true;
}

static uint64_t accesses_in(const Counts *counts) {
    uint64_t accesses = 0;
    for (Counter counter = 0; counter <= COUNTER_SHARED_BANK_CONFLICTS; counter++)
        accesses += counts->of[counter];
    return accesses;
}

SliceResult run_logged_slice(Runner *run, Block *block) {
    if (!run->keeps_log)
        return block_run_slice(run, block);
    Counts before = run->counts;
    SliceResult result = block_run_slice(run, block);
    SliceWork work = {.accesses = (uint32_t)(accesses_in(&run->counts) - accesses_in(&before)),
                      .ends_block = result == SLICE_ENDED};
    for (unsigned bin = 0; bin < CODE_BINS; bin++)
        work.instructions[bin] = (uint32_t)(run->counts.by_code[bin] - before.by_code[bin]);
    bool is_silent = result == SLICE_FAULTED || result == SLICE_IDLED;
    return is_silent || log_about_block(run, block, LOG_SLICE_ENDS, &work) ? result : SLICE_FAULTED;
}

bool start_logged_block(Runner *run, Block *block, uint64_t index, Place place) {
    block->place = place.number;
    block_start(run, block, dim3_position(run->grid->launch.grid, index), place.clock);
    return log_about_block(run, block, LOG_BLOCK_STARTS, NULL);
}

Place schedule_take_place(Execution *execution) {
    Place place = execution->free_places[execution->first_free++];
    if (execution->first_free == execution->places)
        execution->first_free = 0;
    execution->free_count--;
    execution->admissions--;
    execution->started++;
    return place;
}

void schedule_free_place(Execution *execution, Place place) {
    uint32_t last = execution->first_free + execution->free_count++;
    execution->free_places[last < execution->places ? last : last - execution->places] = place;
    execution->latest_clock = MAX(execution->latest_clock, place.clock);
    execution->done++;
}

static bool admit_block(Execution *execution) {
    Runner *run = &execution->run;
    Block *block = execution->spare ? execution->spare : block_create(run);
    if (!block)
        return fault_no_memory(run);
    execution->spare = block->next;
    block->next = NULL;
    *execution->cursor = block;
    uint64_t index = execution->started;
    return start_logged_block(run, block, index, schedule_take_place(execution));
}

void schedule_note_slice(Execution *execution, SliceResult result) {
    execution->changes += result != SLICE_IDLED;
    execution->liveliest = MIN(execution->liveliest, result == SLICE_ENDED ? SLICE_MOVED : result);
}

void schedule_pass_block(Execution *execution, SliceResult result) {
    Block *block = *execution->cursor;
    schedule_note_slice(execution, result);
    if (result != SLICE_ENDED) {
        execution->cursor = &block->next;
        return;
    }
    schedule_free_place(execution, (Place){block->place, block_clock(&execution->run, block)});
    *execution->cursor = block->next;
    block->next = execution->spare;
    execution->spare = block;
}

bool schedule_is_round_over(const Execution *execution) {
    return !*execution->cursor &&
           (!execution->admissions || execution->started == execution->blocks);
}

ExecutionStatus schedule_end_round(Execution *execution) {
    Runner *run = &execution->run;
    uint64_t instructions = run->counts.of[COUNTER_WARP_INSTRUCTIONS] + run->waited_for_host;
    execution->is_stuck = execution->liveliest == SLICE_IDLED;
    execution->polls_host = execution->run.polled_host;
    bool waits = execution->is_stuck || (execution->liveliest == SLICE_SPUN &&
                                         instructions - execution->last_progress > SPIN_PATIENCE);
    if (waits || execution->liveliest == SLICE_MOVED) {
        execution->last_progress = instructions;
        run->awaits_host = waits && run->polled_host;
    }
    if (execution->liveliest == SLICE_MOVED) {
        execution->waiting_since = instructions;
        run->polled_host = false;
    }
    schedule_start_round(execution);
    return waits ? EXECUTION_WAITING : EXECUTION_RUNNING;
}

static void report_runaway(Execution *execution) {
    char message[256];
    snprintf(message, sizeof message,
             "runaway kernel: it has not ended after its budget of %" PRIu64
             " warp instructions; if it needs more, raise --max-instructions",
             execution->grid.launch.max_instructions);
    block_blame(&execution->run, *execution->cursor, FAULT_RUNAWAY, message);
}

ExecutionStatus execution_slice(Execution *execution) {
    Runner *run = &execution->run;
    if (run->fault.kind)
        return EXECUTION_FAULTED;
    if (execution->done == execution->blocks)
        return EXECUTION_DONE;
    if (schedule_is_round_over(execution))
        return schedule_end_round(execution);
    if (!*execution->cursor && !admit_block(execution))
        return EXECUTION_FAULTED;
    if (run->counts.of[COUNTER_WARP_INSTRUCTIONS] > execution->grid.launch.max_instructions) {
        report_runaway(execution);
        return EXECUTION_FAULTED;
    }
    forget_stale_views(run);
    SliceResult result = run_logged_slice(run, *execution->cursor);
    if (result == SLICE_FAULTED)
        return EXECUTION_FAULTED;
    schedule_pass_block(execution, result);
    return execution->done == execution->blocks ? EXECUTION_DONE : EXECUTION_RUNNING;
}

void execution_skip_blocks(Execution *execution, uint64_t count) {
    execution->started += count;
    execution->done += count;
}

bool execution_is_stuck(const Execution *execution) {
    return execution->is_stuck;
}

bool execution_polls_host(const Execution *execution) {
    return execution->polls_host;
}

bool execution_suspect_deadlock(Execution *execution, Fault *suspicion) {
    Runner *run = &execution->run;
    if (execution->has_suspected || execution->polls_host ||
        run->counts.of[COUNTER_WARP_INSTRUCTIONS] < execution->waiting_since + SUSPICIOUS_WAIT)
        return false;
    execution->has_suspected = true;
    block_blame(run, execution->resident, FAULT_DEADLOCK,
                "it may be deadlocked: every block has long been polling memory that does not "
                "change. It runs on, up to --max-instructions");
    *suspicion = run->fault;
    run->fault.kind = FAULT_NONE;
    return true;
}

void execution_give_up(Execution *execution) {
    char message[384];
    int length = snprintf(message, sizeof message,
                          "deadlock: the kernel spins, waiting for a write that nothing can make");
    if (execution->started < execution->blocks)
        snprintf(message + length, sizeof message - (size_t)length,
                 "; only %u of its %" PRIu64 " blocks fit on the card at once, so it must not wait "
                 "for later ones",
                 execution->places, execution->blocks);
    block_blame(&execution->run, execution->resident, FAULT_DEADLOCK, message);
}
