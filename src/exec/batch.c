#include "exec/batch.h"

enum { FEW_EFFECTS = 256 }; // are settled sooner than the crew could be woken

enum { LOG_AHEAD_BYTES = 2048 }; // the next slice's log is mostly in another core's cache

void batch_read_logs(Spread *spread, unsigned side) {
    DraftList *batch = &spread->batches[side];
    for (uint32_t i = 0; i < batch->count && spread->execution->run.keeps_log; i++) {
        const Draft *draft = &batch->drafts[i];
        uint8_t *bytes = spread->desks[draft->drafter].logs[side].bytes;
        TraceLog slice = {bytes + draft->log_from, draft->log_end - draft->log_from, 0};
        for (size_t at = 0; at < MIN(slice.length, LOG_AHEAD_BYTES); at += HOST_LINE_BYTES)
            __builtin_prefetch(slice.bytes + slice.length + at);
        spread->client.read(spread->client.context, &slice);
    }
    batch->count = 0;
}

static bool draft_share(Spread *spread, uint32_t task, uint32_t worker) {
    const DraftList *batch = &spread->batches[spread->side];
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
        batch_read_logs(spread, !spread->side);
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

static BatchOutcome judge_batch(Spread *spread, Stock stock) {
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

static bool writes_where_host_sees(const Execution *execution) {
    const AddressSpace *memory = execution->grid.launch.memory;
    Reach written = {0};
    for (uint32_t site = 0; site < execution->run.code->sites.count; site++)
        join_reach(&written, execution->reaches[site].written);
    for (size_t i = 0; i < memory->count; i++) {
        const Region *region = &memory->regions[i];
        Reach whole = {~(uintptr_t)region->host, (uintptr_t)region->host + region->bytes};
        if (!region->host_visible || !reaches_meet(whole, written))
            continue;
        for (uint32_t site = 0; site < execution->run.code->sites.count; site++)
            if (reaches_meet(whole, execution->reaches[site].written))
                return true;
    }
    return false;
}

// A host thread may be watching for a flag, which must not arrive before the data.
static void apply_batch(Spread *spread) {
    if (!writes_where_host_sees(spread->execution))
        crew_run(spread->crew, spread->settlement.parts, apply_task, spread);
    else
        for (uint32_t task = 0; task < spread->settlement.count; task++)
            excerpt_apply(&spread->excerpts[task]);
}

BatchOutcome batch_run(Spread *spread) {
    Execution *execution = spread->execution;
    DraftList *batch = &spread->batches[spread->side];
    spread->is_dropped = false;
    for (uint32_t i = 0; i < spread->threads; i++)
        atomic_store_explicit(&spread->is_applied[i], false, memory_order_relaxed);
    crew_run(spread->crew, 1 + spread->settlement.count, draft_task, spread);
    Stock stock = take_stock(spread);
    BatchOutcome outcome = judge_batch(spread, stock);
    spread->counts.kept += outcome == BATCH_KEPT;
    spread->counts.dropped += outcome != BATCH_KEPT;
    if (outcome == BATCH_KEPT)
        apply_batch(spread);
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
