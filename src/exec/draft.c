#include "exec/draft.h"

#include <stdlib.h>

#include "exec/tallies.h"

// Saving a block must cost little beside its slice.
enum { MOST_SAVED_BLOCK_BYTES = 4 << 20, MOST_LOG_BYTES = 64 << 20 };

void desk_release(Desk *desk) {
    free(desk->journal.effects);
    free(desk->journal.data);
    trace_log_release(&desk->logs[0]);
    trace_log_release(&desk->logs[1]);
    text_release(&desk->saved);
}

static bool prepare(Drafter *drafter, const Execution *execution) {
    Error error;
    Escape escape = {.error = &error};
    if (setjmp(escape.target))
        return false;
    const Runner *owner = &execution->run;
    drafter->arena.escape = &escape;
    drafter->run =
        (Runner){.code = owner->code, .grid = owner->grid, .keeps_log = owner->keeps_log};
    runner_prepare(&drafter->run, &drafter->arena);
    drafter->reaches = ARENA_NEW(&drafter->arena, SiteReach, owner->code->sites.count + 1);
    drafter->arena.escape = NULL;
    return true;
}

bool drafter_join(Drafter *drafter, const Execution *execution, Desk *desk, unsigned side) {
    Journal *journal = &desk->journal;
    if (!journal->effects)
        journal->effects = malloc((JOURNAL_EFFECTS + WARP_SIZE) * sizeof(Effect));
    if (!journal->data)
        journal->data = malloc(JOURNAL_BYTES + MOST_ACCESS_DATA);
    if (!journal->effects || !journal->data || (!drafter->reaches && !prepare(drafter, execution)))
        return false;
    *journal = (Journal){journal->effects, journal->data, .reaches = drafter->reaches,
                         .watches = execution->watches};
    desk->logs[side].length = 0;
    text_clear(&desk->saved);
    drafter->desk = desk;
    Runner *run = &drafter->run;
    run->journal = journal;
    run->log = &desk->logs[side];
    run->stray_load.kind = execution->run.stray_load.kind;
    forget_stale_views(run);
    return true;
}

static Block *take_up(Drafter *drafter, Draft *draft) {
    Runner *run = &drafter->run;
    if (draft->starts) {
        if (!drafter->storage)
            drafter->storage = block_create(run);
        bool has_started = drafter->storage &&
                           start_logged_block(run, drafter->storage, draft->index, draft->place);
        return has_started ? drafter->storage : NULL;
    }
    Text *saved = &drafter->desk->saved;
    if (block_storage_bytes(run) > MOST_SAVED_BLOCK_BYTES)
        return NULL;
    draft->saved_at = saved->length;
    block_save(run, draft->block, saved);
    draft->was_saved = !saved->failed;
    return draft->was_saved ? draft->block : NULL;
}

bool drafter_run(Drafter *drafter, Draft *draft) {
    Runner *run = &drafter->run;
    FaultKind stray_load = run->stray_load.kind;
    draft->log_from = run->log->length;
    Block *block = take_up(drafter, draft);
    SliceResult result = block ? run_logged_slice(run, block) : SLICE_FAULTED;
    draft->log_end = run->log->length;
    if ((result != SLICE_ENDED && result != SLICE_MOVED) || run->polled_host ||
        run->stray_load.kind != stray_load || run->journal->overflowed ||
        run->log->length > MOST_LOG_BYTES)
        return false;
    draft->has_ended = result == SLICE_ENDED;
    if (draft->has_ended) {
        draft->end_clock = block_clock(run, block);
    } else if (draft->starts) {
        drafter->storage = draft->block;
        draft->block = block;
    }
    return true;
}

void drafter_leave(Drafter *drafter, Runner *keeper) {
    Runner *run = &drafter->run;
    tallies_move(run->code, &run->tallies, keeper ? &keeper->tallies : NULL);
    for (Counter counter = 0; keeper && counter < COUNTER_COUNT; counter++)
        keeper->counts.of[counter] += run->counts.of[counter];
    for (unsigned bin = 0; keeper && bin < CODE_BINS; bin++)
        keeper->counts.by_code[bin] += run->counts.by_code[bin];
    for (uint32_t i = 0; i < run->code->sites.count; i++) {
        Site *site = &run->sites[i], *kept = keeper ? &keeper->sites[i] : site;
        kept->highest = MAX(kept->highest, site->highest);
        kept->lowest_inverted = MAX(kept->lowest_inverted, site->lowest_inverted);
        site->highest = site->lowest_inverted = 0;
    }
    // A slice that was given up may have stopped anywhere.
    run->counts = (Counts){0};
    run->seen = 0;
    run->polled_host = false;
    run->fault.kind = FAULT_NONE;
    text_clear(&run->late_events);
    drafter->desk = NULL;
}

void drafter_release(Drafter *drafter) {
    runner_release(&drafter->run);
    arena_release(&drafter->arena);
}
