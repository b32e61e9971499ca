// A batch is some consecutive slices of one round. They are all drafted at once against memory as
// it stood. If none read a byte that was written before it in the schedule, each did just what it
// would have in its turn, and the writes are applied in order. Otherwise the whole batch is
// dropped.
#pragma once

#include <stdatomic.h>

#include "exec/draft.h"
#include "exec/settlement.h"
#include "exec/spread.h"

enum { MOST_PARTS = 16 };

typedef struct {
    Draft *drafts;
    uint32_t count;
} DraftList;

struct Spread {
    Crew *crew;
    uint32_t threads;
    Desk *desks;
    uint32_t *task_ends; // among the batch's slices
    Excerpt *excerpts;   // by task
    WrittenSet sets[MOST_PARTS];
    BatchCounts counts;

    Execution *execution;
    SpreadClient client;
    DraftList batches[2]; // one is drafted while the other's logs are read
    unsigned side;
    Settlement settlement;
    bool is_apart;                                // as settlement_is_apart says
    atomic_bool is_dropped, is_applied[MAX_CREW]; // the latter by desk
};

typedef enum { BATCH_KEPT, BATCH_TO_REPEAT, BATCH_DROPPED } BatchOutcome;

// Runs the batch that has been planned on the present side, and reads the logs of the other.
BatchOutcome batch_run(Spread *spread);

void batch_read_logs(Spread *spread, unsigned side);

static inline uint64_t work_done(const Runner *run) {
    return run->counts.of[COUNTER_WARP_INSTRUCTIONS];
}
