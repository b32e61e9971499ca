// The state of running threads: warps, the blocks that hold them, and the runner that moves them.
#pragma once

#include "base/text.h"
#include "exec/code.h"
#include "exec/journal.h"

typedef enum {
    GROUP_READY,
    GROUP_CLEARED,    // ready, and need not gather at its block
    GROUP_SERVED,     // ready, and its block's collective has been done
    GROUP_YIELDED,    // it spins, so the warp's other lanes go first
    GROUP_GATHERING,  // waits for other lanes at the start of its block
    GROUP_AT_BARRIER, // waits at the end of its block
} GroupState;

// Lanes of one warp that are at the same place.
typedef struct {
    uint64_t rank; // the lowest runs first; it holds the depth of calls
    LaneMask lanes;
    uint32_t block;
    GroupState state;
    uint32_t barrier;
} Group;

typedef struct {
    uint32_t top[WARP_SIZE]; // of each lane's local memory
    Text returns[WARP_SIZE]; // out of the kernel's reach
} CallStacks;

typedef struct {
    uint8_t *frame, *local;
    LaneMask live;
    uint32_t index, group_count;
    int32_t budget; // what is left of its slice
    uint64_t clock;

    bool spinning;        // its last turn ended with nothing but yielded lanes to run
    uint32_t writes_seen; // the block's count at that time
    uint32_t long_turns;  // polling turns in a row that kept other lanes waiting
    uint32_t quiet_turns; // whole slices in a row without a write
    uint32_t idle_loop;   // the head of a loop that was found to change nothing, or PTX_NONE
    uint32_t recent_polls[4], poll_count; // hashes of what whole instructions saw
    LaneMask polled, has_last_poll;
    uint32_t partial_barriers; // those at which only some of its lanes have arrived
    CallStacks *stacks;

    Group groups[WARP_SIZE]; // all but the one that is running
    LaneMask arrived[TRACE_NAMED_BARRIERS];
    uint32_t poll[WARP_SIZE], last_poll[WARP_SIZE]; // hashes of what each lane saw
} Warp;

typedef struct {
    uint32_t expected;       // warps; 0 for all that have not exited
    uint32_t count, arrived; // in this phase: arrivals, and a bit for each warp that made one
    uint32_t votes, voters;  // for bar.red
    uint32_t phases, arrivals;
} Barrier;

// How the trace knows an mbarrier object.
typedef struct {
    uint32_t address, phases, arrivals;
} TracedMbarrier;

typedef struct Block {
    struct Block *next;
    Dim3 position;
    uint32_t place;          // among the blocks that fit on the card at once
    uint32_t live, runnable; // a bit for each warp
    uint32_t writes;         // turns that wrote anything
    uint32_t open_barriers;  // those with arrivals in this phase
    uint32_t stale_polls;    // since any poll saw something new, or anything was stored globally
    uint32_t mbarrier_count;
    uint8_t *shared, *storage;
    struct Shadow *shadow; // for Launch.check
    Barrier barriers[TRACE_NAMED_BARRIERS];
    TracedMbarrier mbarriers[TRACE_BARRIERS - TRACE_NAMED_BARRIERS];
    Warp warps[];
} Block;

// Addresses that can be checked with one subtraction and one comparison.
typedef struct {
    uint64_t base;
    uint8_t *host;
    uint64_t priced_base;
    uint32_t bytes;
    TraceLineSpace space;
} View;

// What a launch remembers about one instruction.
typedef struct {
    View view;                          // where it last pointed
    TraceLine highest, lowest_inverted; // of the first lines of its accesses
} Site;

// The last access to shared memory by an instruction, or by another that shares its entry.
typedef struct {
    uint32_t distances[WARP_SIZE];
    LaneMask lanes;
    uint32_t manner, passes, phases;
} BankShape;

enum { BANK_SHAPES = 256 };

// The part of a launch that every thread can see.
typedef struct {
    Launch launch;
    const Gpu *gpu;
    uint32_t warps_per_block;
    uint32_t shared_bytes, stack_bytes;
    uint32_t (*thread_ids)[3][WARP_SIZE]; // by warp and axis
} Grid;

struct Runner {
    uint8_t *frame, *pool;
    LaneMask active;
    LaneMask idle; // live, but not active: their registers must be left alone
    int32_t budget;
    bool wrote, read_clock, polled, long_turn; // what this turn has done
    bool polled_host;
    uint32_t seen;            // by the polling instruction that is running
    bool awaits_host;         // so spins go uncounted, even if they count turns or watch a clock
    uint64_t waited_for_host; // the instructions of those
    TraceSite *trace_sites;   // of the block that is running
    uint8_t *trace_end;
    Site *sites;
    BankShape *bank_shapes;
    Journal *journal; // NULL unless the slice is a draft
    Tallies tallies;
    Warp *warp;
    Block *block;
    Counts counts;
    _Alignas(64) uint64_t scratch[WARP_SIZE];

    const Code *code;
    const Grid *grid;
    Arena *arena;
    uint8_t *slab; // with room for more blocks
    size_t slab_room, blocks_made;
    TraceLog *log;
    bool keeps_log;          // otherwise each turn writes over the last
    uint8_t *trace_start;    // of the entry that is being written
    Text late_events;        // raised inside a block, to follow its record
    uint8_t *old_frame;      // to tell whether a spin changed anything
    Tallies trial_tallies;   // where a spin counts; made when first needed
    uint64_t memory_version; // for which the sites' views hold
    View passing_view;       // for one access, in a region that has several
    Fault fault;
    Fault stray_load; // the first that was allowed
};

// Records the fault, with the lane's thread and the step's source line. Returns NULL.
const Op *fault(Runner *run, const Step *step, unsigned lane, FaultKind kind, const char *format,
                ...) PRINTF_LIKE(5, 6);
// False, after recording that the host ran out of memory.
bool fault_no_memory(Runner *run);

// Appends "file:line", or what is known without -lineinfo.
void describe_location(const Runner *run, const Step *step, Text *out);

// After allocations may have come or gone.
void forget_stale_views(Runner *run);

static inline Dim3 thread_position(const Runner *run, uint32_t warp, unsigned lane) {
    return dim3_position(run->grid->launch.block, warp * WARP_SIZE + lane);
}

static inline void count_at(Runner *run, uint32_t site, Counter counter, uint64_t amount) {
    run->counts.of[counter] += amount;
    run->tallies.sites[site].of[counter] += amount;
}
