// Chooses batches. They grow while they are kept; after one is dropped, slices take their turns on
// one thread for a while.
#include "exec/spread.h"

#include <stdlib.h>

#include "exec/batch.h"

enum {
    // In warp instructions: the least that a thread claims at once takes about 50 us, and a
    // launch first runs alone for four times that, doubled for each setback.
    TASK_WORK = 4096,
    PATIENCE = 4 * TASK_WORK,
    MOST_SETBACKS = 14,

    MOST_TASKS_EACH = 32,
    LONG_TASKS_EACH = 8, // where one slice is already more than a task should be
    MOST_SLICES = 16384,
    BATCHES_PER_CALL = 32,
};

Spread *spread_create(Crew *crew) {
    Spread *spread = calloc(1, sizeof *spread);
    if (!spread)
        return NULL;
    spread->crew = crew;
    spread->threads = crew_size(crew);
    spread->desks = aligned_alloc(_Alignof(Desk), spread->threads * sizeof(Desk));
    if (spread->desks)
        memset(spread->desks, 0, spread->threads * sizeof(Desk));
    spread->excerpts = calloc((size_t)spread->threads * MOST_TASKS_EACH, sizeof(Excerpt));
    spread->task_ends = calloc((size_t)spread->threads * MOST_TASKS_EACH, sizeof(uint32_t));
    spread->batches[0].drafts = malloc(MOST_SLICES * sizeof(Draft));
    spread->batches[1].drafts = malloc(MOST_SLICES * sizeof(Draft));
    if (spread->desks && spread->excerpts && spread->task_ends && spread->batches[0].drafts &&
        spread->batches[1].drafts)
        return spread;
    spread_destroy(spread);
    return NULL;
}

void spread_destroy(Spread *spread) {
    if (!spread)
        return;
    for (uint32_t i = 0; spread->desks && i < spread->threads; i++)
        desk_release(&spread->desks[i]);
    for (uint32_t i = 0; i < MOST_PARTS; i++)
        free(spread->sets[i].lines);
    free(spread->desks);
    free(spread->excerpts);
    free(spread->task_ends);
    free(spread->batches[0].drafts);
    free(spread->batches[1].drafts);
    free(spread);
}

BatchCounts spread_batches(const Spread *spread) {
    return spread ? spread->counts : (BatchCounts){0};
}

static bool hire_drafters(Execution *execution, uint32_t count) {
    uint32_t sites = execution->run.code->sites.count + 1;
    execution->watches = ARENA_NEW(&execution->arena, uint8_t, sites);
    execution->reaches = ARENA_NEW(&execution->arena, SiteReach, sites);
    execution->written = ARENA_NEW(&execution->arena, Reach, sites);
    if (!execution->watches || !execution->reaches || !execution->written ||
        !(execution->drafters = aligned_alloc(_Alignof(Drafter), count * sizeof(Drafter))))
        return false;
    memset(execution->drafters, 0, count * sizeof(Drafter));
    execution->drafter_count = count;
    execution->tasks_each = 1;
    return true;
}

// The blocks that start in a round take the places that were free when it began, so each slice of
// it is known beforehand.
static uint32_t list_slices(const Execution *execution, Draft *drafts, uint32_t most) {
    uint32_t count = 0;
    for (Block *block = *execution->cursor; block && count < most; block = block->next)
        drafts[count++] = (Draft){.block = block};
    uint64_t starts = MIN(execution->admissions, execution->blocks - execution->started);
    for (uint32_t i = 0, at = execution->first_free; i < starts && count < most; i++) {
        drafts[count++] = (Draft){
            .starts = true, .index = execution->started + i, .place = execution->free_places[at]};
        at = at + 1 < execution->places ? at + 1 : 0;
    }
    return count;
}

// Long tasks first, so that a thread streams through memory; short ones last, so that all end
// together.
static void divide_into_tasks(Spread *spread, uint32_t slices, uint32_t least) {
    uint32_t tasks = 0;
    for (uint32_t end = 0; end < slices; spread->task_ends[tasks++] = end)
        end += MIN(MAX((slices - end) / (2 * spread->threads), least), slices - end);
    spread->settlement = (Settlement){spread->excerpts, tasks, 1};
}

// False when the rest of the round is too little to share.
static bool plan_batch(Spread *spread) {
    Execution *execution = spread->execution;
    DraftList *batch = &spread->batches[spread->side];
    uint64_t work = MAX(execution->slice_work, 1);
    uint64_t tasks_each = MAX(MOST_TASKS_EACH * TASK_WORK / work, LONG_TASKS_EACH);
    uint32_t most_tasks = spread->threads * (uint32_t)MIN(tasks_each, execution->tasks_each);
    uint32_t per_task = (uint32_t)divide_up(TASK_WORK, work);
    uint32_t count = list_slices(execution, batch->drafts, MIN(most_tasks * per_task, MOST_SLICES));
    count -= spread->client.leaves_last && count == execution->blocks - execution->done;
    if (count < 2 || count * work < 2 * TASK_WORK)
        return false;
    batch->count = count;
    divide_into_tasks(spread, count, (uint32_t)divide_up(count, most_tasks));
    for (uint32_t i = 0; i < count && execution->spare; i++) {
        if (batch->drafts[i].starts) {
            batch->drafts[i].block = execution->spare;
            execution->spare = execution->spare->next;
        }
    }
    return true;
}

// False when spreading must stop for now.
static bool learn_from(Execution *execution, BatchOutcome outcome, unsigned *setbacks) {
    if (outcome == BATCH_DROPPED) {
        *setbacks = MIN(*setbacks + 1, MOST_SETBACKS);
        execution->tasks_each = 1;
        execution->alone_since = work_done(&execution->run);
    } else if (outcome == BATCH_KEPT) {
        *setbacks -= *setbacks && execution->tasks_each == MOST_TASKS_EACH;
        execution->tasks_each = MIN(4 * execution->tasks_each, MOST_TASKS_EACH);
    }
    return outcome != BATCH_DROPPED;
}

bool execution_may_spread(const Execution *execution, unsigned setbacks) {
    const Runner *run = &execution->run;
    const Launch *launch = &execution->grid.launch;
    return work_done(run) >= execution->alone_since + ((uint64_t)PATIENCE << setbacks) &&
           work_done(run) >= execution->next_look && execution->done < execution->blocks &&
           !run->fault.kind && !run->awaits_host && !launch->check && !launch->memory->observe;
}

uint64_t execution_spread(Execution *execution, Spread *spread, SpreadClient client) {
    if (!execution_may_spread(execution, *client.setbacks) ||
        (!execution->drafters && !hire_drafters(execution, spread->threads)))
        return 0;
    spread->execution = execution;
    spread->client = client;
    if (execution->tasks_each == 1)
        execution->slice_work = work_done(&execution->run) / MAX(execution->changes, 1);
    uint64_t before = execution->changes;
    for (unsigned i = 0; i < BATCHES_PER_CALL && execution->done < execution->blocks; i++) {
        if (schedule_is_round_over(execution) && execution->liveliest == SLICE_MOVED)
            schedule_end_round(execution);
        if (!plan_batch(spread)) {
            execution->next_look = work_done(&execution->run) + TASK_WORK;
            break;
        }
        if (!learn_from(execution, batch_run(spread), client.setbacks) ||
            (client.enough_bytes &&
             client.log_room - spread->client.log_room >= client.enough_bytes))
            break;
    }
    batch_read_logs(spread, !spread->side);
    return execution->changes - before;
}
