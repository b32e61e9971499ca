#include "device/lookahead.h"

#include <stdatomic.h>
#include <stdlib.h>

// Timing asks for a whole round of slices at once when its blocks keep in step. So the batches
// together hold more than a round, unless that would take too much memory.
enum { BATCHES = 32, BATCHES_PER_ROUND = 24 };
enum { LEAST_BATCH_BYTES = 16 << 10, MOST_BATCH_BYTES = 512 << 10, MOST_BATCH_SLICES = 1024 };

struct Lookahead {
    Crew *crew;
    SliceSource source;
    _Atomic uint32_t made, passed; // batches
    atomic_bool is_halted;         // by a slice that was not RUNNING
    atomic_bool is_recalled;
    Batch batches[BATCHES];
};

Lookahead *lookahead_create(Crew *crew) {
    Lookahead *lookahead = calloc(1, sizeof *lookahead);
    if (lookahead)
        lookahead->crew = crew;
    return lookahead;
}

void lookahead_destroy(Lookahead *lookahead) {
    for (unsigned i = 0; lookahead && i < BATCHES; i++)
        trace_log_release(&lookahead->batches[i].log);
    free(lookahead);
}

void lookahead_begin(Lookahead *lookahead, SliceSource source) {
    lookahead->source = source;
    lookahead->made = lookahead->passed = 0;
    lookahead->is_halted = false;
}

static bool is_complete(const Lookahead *lookahead, uint32_t slices) {
    size_t bytes = lookahead->source.log->length;
    if (bytes >= MOST_BATCH_BYTES || slices >= MOST_BATCH_SLICES)
        return true;
    return bytes >= LEAST_BATCH_BYTES &&
           (slices >= lookahead->source.places / BATCHES_PER_ROUND || lookahead->is_recalled);
}

static void make_batch(Lookahead *lookahead) {
    const SliceSource *source = &lookahead->source;
    Batch *slot = &lookahead->batches[lookahead->made % BATCHES], batch = {0};
    do {
        size_t length = source->log->length;
        batch.status = source->run_slice(source->context);
        batch.slices++;
        if (batch.status == EXECUTION_FAULTED)
            source->log->length = length;
    } while (batch.status == EXECUTION_RUNNING && !is_complete(lookahead, batch.slices));
    batch.log = *source->log;
    *source->log = (TraceLog){.bytes = slot->log.bytes, .capacity = slot->log.capacity};
    *slot = batch;
    lookahead->is_halted = batch.status != EXECUTION_RUNNING;
    lookahead->made++;
}

static bool wants_batch(const Lookahead *lookahead, uint32_t most) {
    return !lookahead->is_halted && lookahead->made - lookahead->passed < most;
}

static void run_ahead(void *context) {
    Lookahead *lookahead = context;
    while (wants_batch(lookahead, BATCHES) && !lookahead->is_recalled)
        make_batch(lookahead);
}

void lookahead_pause(Lookahead *lookahead) {
    lookahead->is_recalled = true;
    crew_recall(lookahead->crew);
    lookahead->is_recalled = false;
}

void lookahead_urge(Lookahead *lookahead) {
    if (wants_batch(lookahead, BATCHES))
        crew_offer(lookahead->crew, run_ahead, lookahead);
}

const Batch *lookahead_next(Lookahead *lookahead) {
    if (lookahead->made == lookahead->passed)
        lookahead_pause(lookahead);
    if (lookahead->made == lookahead->passed)
        make_batch(lookahead);
    if (wants_batch(lookahead, BATCHES / 2))
        lookahead_urge(lookahead);
    return &lookahead->batches[lookahead->passed % BATCHES];
}

void lookahead_pass(Lookahead *lookahead) {
    lookahead->passed++;
}
