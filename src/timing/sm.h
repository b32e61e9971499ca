// One streaming multiprocessor. During a quantum it touches nothing outside itself but the traces
// of its own blocks, and the agenda and tallies of the thread that runs it. So neither the order in
// which SMs run, nor where, can change an answer.
#pragma once

#include "base/crew.h"
#include "lower/code.h"
#include "timing/activity.h"
#include "timing/cache.h"
#include "timing/request.h"
#include "timing/scheduler.h"
#include "trace/trace.h"

// How much work may be queued in front of the load-store unit.
enum { LSU_QUEUE_TICKS = 32 * TICKS_PER_CYCLE };

enum {
    MAX_WARPS = 64, // so that any set of them is one word
    MAX_SCHEDULERS = 8,
    FIRST_LINES = 4, // whose tags are prefetched before a warp needs them
    // An access waits for the next quantum unless its most lines would fit in both lists.
    MAX_REQUESTS = 1280,
    MAX_ACCESS_LINES = UINT8_MAX,
};

#define NEVER (UINT64_C(1) << 41)

// What a scoreboard slot holds: a cycle, and below it what to blame for waiting until then. The
// largest of several stamps is thus both the wait and its reason. Between the two is the number,
// plus one, of the access that is waited for, or else 0.
typedef uint64_t Stamp;

enum { REASON_BITS = 4, CAUSE_BITS = 18, STAMP_SHIFT = REASON_BITS + CAUSE_BITS };

static inline Stamp stamp_at(uint64_t cycle, Stall reason) {
    return cycle << STAMP_SHIFT | reason;
}

// Until the quantum ends, the slots of an access beyond L1 only say which access they wait for.
#define PENDING (NEVER << STAMP_SHIFT)

// The way into a pipe. The load-store unit's two serve all schedulers, which then have their own.
typedef struct {
    uint64_t opens;   // the tick from which it takes another operation
    uint64_t wanting; // warps whose next operation needs it
} Gate;

enum { GATE_SHARED, GATE_GLOBAL, GATE_FIRST_OWN };

typedef struct {
    const MachineOp *op;          // the next to issue; between blocks, the last that was
    const MachineOp *fetched_end; // where it must next ask the instruction cache; or NULL
    const MachineBlock *block;    // NULL before the first
    TraceStream *stream;
    const uint8_t *record;       // where that last was: only good for prefetching
    uint32_t site, lines_before; // a cursor in the block's record: lines of the sites before it
    uint32_t tally_offset;       // of the operation's, in bytes
    uint32_t awaited_phase;
    uint8_t gates[PIPE_COUNT]; // its scheduler's
    uint8_t resident;          // the place of its block
    bool arrival_follows_copies;
    bool inherited_pending;            // any of its slots may be waiting for an access
    uint64_t writes_done, copies_done; // the latest that are known
    Stamp slots[];
} Warp;

typedef struct {
    uint32_t arrivals, closes_at; // 0 while no phase is about to end
    uint32_t phases;
    uint64_t last_arrival, opened_at;
    uint64_t waiting; // warps
} Barrier;

// A place for a block.
typedef struct {
    TraceBlock *trace;
    uint64_t start, end;
    uint32_t warps_left;
    uint64_t barriers_used; // the others hold anything
    Barrier barriers[TRACE_BARRIERS];
} Resident;

// A warp's access that needs answers to requests: its own, or those that fill the lines it hit.
typedef struct {
    const MachineOp *op;
    uint64_t done;
    uint16_t first_need, need_count;
    uint8_t warp;
    uint8_t arrives_at; // a barrier plus one, for a copy that an arrival follows
} Access;

typedef struct {
    uint64_t stalls[STALL_COUNT];
    uint64_t issued, warp_cycles, active_cycles;
    uint64_t pipe_ticks[PIPE_COUNT];
    uint64_t l1_hit_sectors, l1_miss_sectors;
} SmCounters;

typedef struct {
    uint32_t chunks;        // of the kernel's code; 0 where it cannot miss
    uint32_t capacity;      // in chunks
    uint32_t first_latency; // for a chunk that the SM has never had
} CodeCachePlan;

typedef struct {
    uint64_t ready;
    uint64_t arrival; // its place among all of the SM's fills; 0 before its first
} CodeChunk;

// What is the same for every SM of a launch.
typedef struct {
    const Gpu *gpu;
    const Lowered *code;
    SchedulerPolicy *choose;
    CodeCachePlan code_cache;
    uint32_t warps_per_block, blocks_per_sm;
    size_t warp_bytes;
    uint64_t mates[MAX_WARPS]; // the warps that share each warp's scheduler
    uint8_t scheduler_of[MAX_WARPS];
    uint8_t gates[MAX_SCHEDULERS][PIPE_COUNT];
    Cache l1; // its shape
    // In ticks: the least for any access, and for a texture's; then for each sector.
    uint32_t access_ticks, texture_ticks, l1_ticks, link_ticks;
} SmPlan;

// The warps that become ready in each cycle of the quantum at hand; the last entry is for later.
// Between SMs it is empty.
typedef struct {
    uint64_t start;
    uint32_t length, cursor;
    uint64_t due[MAX_QUANTUM + 1];
} Agenda;

typedef struct {
    _Alignas(HOST_LINE_BYTES) const SmPlan *plan;
    Agenda *agenda;   // while it runs
    OpTally *tallies; // the same
    uint32_t index;
    bool has_begun;

    // Every resident warp is in one of these, in the agenda, or waiting at a barrier.
    uint64_t ready;
    uint64_t fetching;   // needs its next record
    uint64_t unanswered; // its next operation waits for a pending access
    uint64_t later;      // ready in a later quantum

    char *warps;
    size_t warp_bytes;
    uint8_t gate_of[MAX_WARPS]; // that of each warp's next operation
    uint64_t throttled;         // ready warps whose pipe has been found full
    uint64_t last_issued;       // for each scheduler, the warp that it last issued from
    uint64_t past_last_user;    // warps after the last that used the load-store unit
    uint64_t since[MAX_WARPS];  // the cycle up to which each warp's time is accounted for
    SmCounters counters;

    CodeChunk *code_chunks;
    uint64_t code_arrivals, parameters_ready;
    uint64_t barrier_free_at; // the SM counts one arrival at a time

    Resident *residents;
    uint32_t resident_count;
    uint64_t finished;                    // places
    uint64_t active_since, counted_until; // for active_cycles
    uint64_t last_exit, last_answer;

    Cache l1;
    uint64_t lsu_free_at, up_free_at, down_free_at; // ticks
    uint64_t *miss_done;                            // a ring: when each miss entry is free again
    uint64_t miss_entry_opens;                      // the tick
    uint32_t miss_cursor;
    uint32_t request_count, need_count, access_count;
    Request *requests;
    uint16_t *needs; // indices of requests
    Access *accesses;
    Agenda *put_aside; // while it waits for its trace in the midst of a quantum

    // Only the beginnings of these are much used.
    Gate gates[GATE_FIRST_OWN + MAX_SCHEDULERS * PIPE_SHARED];
    uint64_t by_age[MAX_WARPS]; // the warps of each resident block, oldest first
} Sm;

// sm_layout.c
size_t sm_bytes(const SmPlan *plan);
Sm *sm_create(const SmPlan *plan, uint32_t index, void *memory);
void sm_clear(Sm *sm); // before its first quantum

// sm.c
void sm_begin_quantum(Sm *sm, uint64_t starting_places);
// Runs to the end of the quantum and gives NULL, or gives the stream that it must have more of.
const TraceStream *sm_run(Sm *sm);
// Gives the next cycle at which it has work, or NEVER.
uint64_t sm_end_quantum(Sm *sm);

// blocks.c
void start_block(Sm *sm, unsigned place);
void retire_warp(Sm *sm, unsigned id);

// barriers.c. False when the warp must now wait.
bool follow_event(Sm *sm, unsigned id, uint32_t head, uint32_t value);
void arrive_at_barrier(Sm *sm, Resident *resident, unsigned barrier, uint64_t cycle);

// code_cache.c
CodeCachePlan plan_code_cache(const Gpu *gpu, const Lowered *code, bool is_cold);
void await_code(Sm *sm, unsigned id);

// lsu.c
void issue_access(Sm *sm, unsigned id, uint64_t now);
void note_misses(Sm *sm); // after the requests or their answers have changed

// prefetch.c
void prefetch_sm(const Sm *sm, const Request *requests, uint32_t request_count);
void prefetch_warps(const Sm *sm, uint64_t warps);
void prefetch_answers(const Sm *sm);
void prefetch_records(const Sm *sm, uint64_t warps);
void prefetch_tags(const Sm *sm, const Warp *warp, unsigned lines);

// scoreboard.c
void put_all_results(Sm *sm, Warp *warp, const MachineOp *op, Stamp stamp);

// answers.c
void take_answers(Sm *sm, uint64_t quantum_start);

static inline Warp *warp_at(const Sm *sm, unsigned id) {
    return (Warp *)(sm->warps + id * sm->warp_bytes);
}

static inline uint64_t bit_of(unsigned index) {
    return UINT64_C(1) << index;
}

static inline OpTally *tally_of(const Sm *sm, const Warp *warp) {
    return (OpTally *)((char *)sm->tallies + warp->tally_offset);
}

// Gives the cycles that the stall lasts.
static inline uint64_t stall_until(Sm *sm, unsigned id, uint64_t cycle, Stall reason) {
    uint64_t cycles = MAX(cycle, sm->since[id]) - sm->since[id];
    sm->counters.stalls[reason] += cycles;
    tally_of(sm, warp_at(sm, id))->stalls[reason] += cycles;
    sm->since[id] += cycles;
    return cycles;
}

// The result of an access, which is blamed for any wait.
static inline Stamp stamp_from(const Sm *sm, const MachineOp *op, uint64_t cycle, Stall reason) {
    uint64_t cause = (uint64_t)(op - sm->plan->code->ops.items) + 1;
    return stamp_at(cycle, reason) | (cause >> CAUSE_BITS ? 0 : cause << REASON_BITS);
}

static inline void put_results(Sm *sm, Warp *warp, const MachineOp *op, Stamp stamp) {
    if (UNLIKELY(op->flags & HAS_MORE_RESULTS))
        put_all_results(sm, warp, op, stamp);
    else
        warp->slots[op->result] = stamp;
}

// The sites of the record that the warp is in. They move whenever execution runs.
static inline const TraceSite *record_sites(const Warp *warp) {
    return (const TraceSite *)(warp->stream->bytes + warp->stream->read + sizeof(uint32_t));
}

// Scheduling reorders accesses, so the cursor moves both ways.
static inline void seek_site(Warp *warp, uint32_t site) {
    const TraceSite *sites = record_sites(warp);
    uint32_t at = warp->site, lines = warp->lines_before;
    while (at < site)
        lines += sites[at++].lines;
    while (at > site)
        lines -= sites[--at].lines;
    warp->site = at;
    warp->lines_before = lines;
}

// The lines of the site at the cursor, from the start of the record.
static inline size_t lines_offset(const Warp *warp) {
    return sizeof(uint32_t) + warp->block->sites * sizeof(TraceSite) +
           warp->lines_before * sizeof(TraceLine);
}

// Queues `ticks` of work for the load-store unit, and gives the tick at which it starts.
static inline uint64_t use_lsu(Sm *sm, Pipe pipe, uint64_t now, uint64_t ticks) {
    uint64_t start = MAX(sm->lsu_free_at, now * TICKS_PER_CYCLE);
    sm->lsu_free_at = start + ticks;
    sm->counters.pipe_ticks[pipe] += ticks;
    uint64_t opens = MAX(start + ticks, LSU_QUEUE_TICKS) - LSU_QUEUE_TICKS;
    sm->gates[GATE_SHARED].opens = opens;
    sm->gates[GATE_GLOBAL].opens = MAX(opens, sm->miss_entry_opens);
    return start;
}

// Gives the cycle at which the last pass delivers.
static inline uint64_t use_shared(Sm *sm, const MachineOp *op, uint64_t now, unsigned passes) {
    uint64_t ticks = (uint64_t)MAX(passes, op->least_passes) * op->busy;
    uint64_t start = use_lsu(sm, PIPE_SHARED, now, MAX(ticks, sm->plan->access_ticks));
    return (start + ticks - op->busy) / TICKS_PER_CYCLE + op->latency;
}
