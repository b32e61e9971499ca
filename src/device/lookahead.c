#include "device/lookahead.h"

#include <stdatomic.h>
#include <stdlib.h>

// Timing asks for a whole round of slices at once when its blocks keep in step. So the batches
// together hold more than a round, unless that would take too much memory.
enum { BATCHES = 32, BATCHES_PER_ROUND = 24, BATCHES_AFTER_REFUSAL = 4 };
enum { LEAST_BATCH_BYTES = 16 << 10, MOST_BATCH_BYTES = 512 << 10, MOST_BATCH_SLICES = 1024 };

struct Lookahead {
    Crew *crew;
    SliceSource source;
    _Atomic uint32_t made, passed; // batches
    atomic_bool is_halted;         // by a slice that was not RUNNING
    atomic_bool is_recalled;
    bool has_run_dry;
    uint32_t next_burst; // the batches that are passed before one is tried again
    Batch batches[BATCHES];
    Batch burst; // comes before those, while it has slices
};

Lookahead *lookahead_create(Crew *crew, SliceSource source) {
    Lookahead *lookahead = malloc(sizeof *lookahead);
    if (lookahead)
        *lookahead = (Lookahead){.crew = crew, .source = source};
    return lookahead;
}

void lookahead_destroy(Lookahead *lookahead) {
    if (!lookahead)
        return;
    trace_log_release(&lookahead->burst.log);
    for (unsigned i = 0; i < BATCHES; i++)
        trace_log_release(&lookahead->batches[i].log);
    free(lookahead);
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
    if (!lookahead->has_run_dry && wants_batch(lookahead, BATCHES))
        crew_offer(lookahead->crew, run_ahead, lookahead);
}

// When one thread cannot keep up, what it has made is used up, and then all threads execute.
const Batch *lookahead_next(Lookahead *lookahead) {
    const SliceSource *source = &lookahead->source;
    Batch *burst = &lookahead->burst;
    if (lookahead->made == lookahead->passed) {
        lookahead_pause(lookahead);
        lookahead->has_run_dry =
            lookahead->made != lookahead->passed && lookahead->passed >= lookahead->next_burst;
    }
    if (lookahead->made == lookahead->passed) {
        lookahead->is_halted = false;
        burst->slices = source->run_burst(source->context, &burst->log);
        if (!burst->slices) {
            lookahead->next_burst = lookahead->passed + BATCHES_AFTER_REFUSAL;
            make_batch(lookahead);
        }
    }
    if (wants_batch(lookahead, BATCHES / 2))
        lookahead_urge(lookahead);
    return burst->slices ? burst : &lookahead->batches[lookahead->passed % BATCHES];
}

void lookahead_pass(Lookahead *lookahead) {
    lookahead->passed += !lookahead->burst.slices;
    lookahead->burst.slices = 0;
    lookahead->burst.log.length = 0;
}
