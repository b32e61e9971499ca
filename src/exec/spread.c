// A batch is some consecutive slices of one round. They are all drafted at once against memory as
// it stood. If none read a byte that was written before it in the schedule, each did just what it
// would have in its turn, and the writes are applied in order. Otherwise the whole batch is
// dropped, and the slices take their turns on one thread for a while.
#include "exec/spread.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "exec/draft.h"
#include "exec/settlement.h"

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
    MOST_PARTS = 16,
    FEW_EFFECTS = 256, // settled sooner than the crew could be woken
};

typedef struct {
    Draft *drafts;
    uint32_t count;
} Batch;

struct Spread {
    Crew *crew;
    uint32_t threads;
    Desk *desks;
    uint32_t *task_ends; // among the batch's slices
    Excerpt *excerpts;   // by task
    WrittenSet sets[MOST_PARTS];

    Execution *execution;
    SpreadClient client;
    Batch batches[2]; // one is drafted while the other's logs are read
    unsigned side;
    Settlement settlement;
    bool is_apart;                                // as settlement_is_apart says
    atomic_bool is_dropped, is_applied[MAX_CREW]; // the latter by desk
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

static uint64_t work_done(const Runner *run) {
    return run->counts.of[COUNTER_WARP_INSTRUCTIONS];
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
    Batch *batch = &spread->batches[spread->side];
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

static void read_logs(Spread *spread, unsigned side) {
    Batch *batch = &spread->batches[side];
    for (uint32_t i = 0; i < batch->count && spread->execution->run.keeps_log; i++) {
        const Draft *draft = &batch->drafts[i];
        uint8_t *bytes = spread->desks[draft->drafter].logs[side].bytes;
        TraceLog slice = {bytes + draft->log_from, draft->log_end - draft->log_from, 0};
        spread->client.read(spread->client.context, &slice);
    }
    batch->count = 0;
}

static bool draft_share(Spread *spread, uint32_t task, uint32_t worker) {
    const Batch *batch = &spread->batches[spread->side];
    Drafter *drafter = &spread->execution->drafters[worker];
    Desk *desk = &spread->desks[worker];
    if (!drafter->desk && !drafter_join(drafter, spread->execution, desk, spread->side))
        return false;
    uint32_t first_effect = desk->journal.count;
    for (uint32_t i = task ? spread->task_ends[task - 1] : 0; i < spread->task_ends[task]; i++) {
        batch->drafts[i].drafter = worker;
        if (atomic_load_explicit(&spread->is_dropped, memory_order_relaxed) ||
            !drafter_run(drafter, &batch->drafts[i]))
            return false;
    }
    spread->excerpts[task] = excerpt_of(&desk->journal, first_effect);
    return true;
}

// The first task reads the logs of the batch before.
static void draft_task(void *context, uint32_t index, uint32_t worker) {
    Spread *spread = context;
    if (!index)
        read_logs(spread, !spread->side);
    else if (!draft_share(spread, index - 1, worker))
        atomic_store_explicit(&spread->is_dropped, true, memory_order_relaxed);
}

static void check_task(void *context, uint32_t part, uint32_t worker) {
    (void)worker;
    Spread *spread = context;
    if (!settlement_holds(&spread->settlement, part, &spread->sets[part]))
        atomic_store_explicit(&spread->is_dropped, true, memory_order_relaxed);
}

static void apply_task(void *context, uint32_t part, uint32_t worker) {
    Spread *spread = context;
    if (!spread->is_apart) {
        settlement_apply(&spread->settlement, part);
        return;
    }
    // Its own journal first, which is in its cache; then those of threads that have not come.
    for (uint32_t i = 0; i < spread->threads; i++) {
        uint32_t desk = (worker + i) % spread->threads;
        if (atomic_exchange(&spread->is_applied[desk], true))
            continue;
        for (uint32_t task = 0; task < spread->settlement.count; task++)
            if (spread->excerpts[task].journal == &spread->desks[desk].journal)
                excerpt_apply(&spread->excerpts[task]);
    }
}

static void join_reach(Reach *whole, Reach part) {
    *whole = (Reach){MAX(whole->start_inverted, part.start_inverted), MAX(whole->end, part.end)};
}

typedef struct {
    uint64_t work, log_bytes;
} Stock;

static Stock take_stock(Spread *spread) {
    Execution *execution = spread->execution;
    uint32_t sites = execution->run.code->sites.count + 1;
    Stock stock = {0};
    uint64_t effects = 0;
    memset(execution->reaches, 0, sites * sizeof(SiteReach));
    for (uint32_t i = 0; i < spread->threads; i++) {
        Drafter *drafter = &execution->drafters[i];
        if (!drafter->desk)
            continue;
        stock.work += work_done(&drafter->run);
        stock.log_bytes += drafter->run.log->length;
        effects += drafter->desk->journal.count;
        for (uint32_t site = 0; site < sites; site++) {
            join_reach(&execution->reaches[site].read, drafter->reaches[site].read);
            join_reach(&execution->reaches[site].written, drafter->reaches[site].written);
            execution->reaches[site].is_rough |= drafter->reaches[site].is_rough;
        }
        memset(drafter->reaches, 0, sites * sizeof(SiteReach));
    }
    while (effects > FEW_EFFECTS && spread->settlement.parts < MIN(spread->threads, MOST_PARTS))
        spread->settlement.parts *= 2;
    return stock;
}

typedef enum { BATCH_KEPT, BATCH_TO_REPEAT, BATCH_DROPPED } Outcome;

static Outcome judge_batch(Spread *spread, Stock stock) {
    Execution *execution = spread->execution;
    if (spread->is_dropped || stock.log_bytes > spread->client.log_room ||
        work_done(&execution->run) + stock.work > execution->grid.launch.max_instructions)
        return BATCH_DROPPED;
    spread->is_apart = settlement_is_apart(&spread->settlement);
    switch (settlement_overlap(execution->reaches, execution->run.code->sites.count + 1,
                               execution->watches, execution->written)) {
    case OVERLAP_NONE: return BATCH_KEPT;
    case OVERLAP_UNLISTED: return BATCH_TO_REPEAT;
    case OVERLAP_UNKNOWABLE: return BATCH_DROPPED;
    case OVERLAP_LISTED: break;
    }
    if (!spread->is_apart)
        crew_run(spread->crew, spread->settlement.parts, check_task, spread);
    return spread->is_dropped ? BATCH_DROPPED : BATCH_KEPT;
}

static void put_aside(Execution *execution, Block *block) {
    if (!block)
        return;
    block->next = execution->spare;
    execution->spare = block;
}

static void keep_slice(Execution *execution, const Draft *draft) {
    if (draft->starts)
        schedule_take_place(execution);
    if (draft->starts && draft->has_ended) {
        schedule_free_place(execution, (Place){draft->place.number, draft->end_clock});
        put_aside(execution, draft->block);
        schedule_note_slice(execution, SLICE_ENDED);
        return;
    }
    if (draft->starts) {
        draft->block->next = NULL;
        *execution->cursor = draft->block;
    }
    schedule_pass_block(execution, draft->has_ended ? SLICE_ENDED : SLICE_MOVED);
}

static void undo_slice(const Spread *spread, const Draft *draft) {
    Execution *execution = spread->execution;
    if (draft->starts)
        put_aside(execution, draft->block);
    else if (draft->was_saved)
        block_restore(&execution->run, draft->block,
                      spread->desks[draft->drafter].saved.bytes + draft->saved_at);
}

static Outcome run_batch(Spread *spread) {
    Execution *execution = spread->execution;
    Batch *batch = &spread->batches[spread->side];
    spread->is_dropped = false;
    for (uint32_t i = 0; i < spread->threads; i++)
        atomic_store_explicit(&spread->is_applied[i], false, memory_order_relaxed);
    crew_run(spread->crew, 1 + spread->settlement.count, draft_task, spread);
    Stock stock = take_stock(spread);
    Outcome outcome = judge_batch(spread, stock);
    if (outcome == BATCH_KEPT)
        crew_run(spread->crew, spread->settlement.parts, apply_task, spread);
    for (uint32_t i = 0; i < spread->threads; i++)
        if (execution->drafters[i].desk)
            drafter_leave(&execution->drafters[i], outcome == BATCH_KEPT ? &execution->run : NULL);
    if (outcome != BATCH_KEPT) {
        for (uint32_t i = 0; i < batch->count; i++)
            undo_slice(spread, &batch->drafts[i]);
        batch->count = 0;
        return outcome;
    }
    for (uint32_t i = 0; i < batch->count; i++)
        keep_slice(execution, &batch->drafts[i]);
    execution->slice_work = stock.work / batch->count;
    spread->client.log_room -= stock.log_bytes;
    spread->side = !spread->side;
    return BATCH_KEPT;
}

// Batches grow while they succeed.
static bool learn_from(Execution *execution, Outcome outcome, unsigned *setbacks) {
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
        if (!learn_from(execution, run_batch(spread), client.setbacks) ||
            (client.enough_bytes &&
             client.log_room - spread->client.log_room >= client.enough_bytes))
            break;
    }
    read_logs(spread, !spread->side);
    return execution->changes - before;
}
