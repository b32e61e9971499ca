// Lowered code, as timing reads it. An operation names no registers, only scoreboard slots: each
// warp has an array of them, which hold the times at which results are ready.
#pragma once

#include "gpu/pipes.h"
#include "lower/lower.h"

// Units may be busy for fractions of a cycle.
enum { TICKS_PER_CYCLE = 4096 };

typedef enum {
    OP_ARITHMETIC,
    OP_PAUSE,       // holds the warp for its latency: a fence, or a call into the system
    OP_EXCHANGE,    // crosses the load-store unit once without an address: a shuffle
    OP_COMMIT,      // closes a group of asynchronous copies
    OP_COPY_ARRIVE, // the warp's next arrival at a barrier waits for its copies
    // The rest have a trace site.
    OP_SHARED, // shared or constant memory alone
    OP_LOAD,
    OP_TEXTURE,
    OP_STORE,
    OP_ATOMIC,
    OP_COPY, // from global to shared memory, asynchronously
} OpKind;

typedef enum {
    ENDS_MACHINE_BLOCK = 1 << 0,
    BYPASSES_L1 = 1 << 1,
    COMBINES_LANES = 1 << 2,   // an atomic whose lanes are summed first, and update memory once
    HAS_MORE_RESULTS = 1 << 3, // or inherits
} OpFlag;

enum { COPY_GROUPS = 8 };

// Slots with a fixed meaning come first.
enum {
    SLOT_READY,  // never written
    SLOT_UNUSED, // never read
    SLOT_SUNK,   // the result of stores that inherit
    SLOT_WRITES, // all of the warp's stores and atomics so far
    SLOT_COPIES, // all of its asynchronous copies so far
    SLOT_GROUPS, // the committed groups of copies, newest first
    SLOT_FIRST_FREE = SLOT_GROUPS + COPY_GROUPS
};

enum { OP_WAITS = 3 };

typedef struct {
    uint16_t waits[OP_WAITS], result;
    uint8_t kind, pipe, flags;
    uint8_t least_passes; // over shared memory; wide accesses take two even for a broadcast
    uint16_t site;        // among those of its block's trace record
    // Slots that do not fit above are in the program's `more_slots`, from `more` on, in this order.
    // A predicated load does not wait for the value that it may replace: its result inherits that
    // one's lateness instead.
    uint16_t more_waits, more_results, inherited;
    uint32_t more;
    uint32_t busy;    // ticks in its pipe; for a trace site, ticks for each pass
    uint32_t latency; // cycles; for a trace site, of shared memory or of the texture unit
} MachineOp;

// Code without a branch inside. It may stand for several blocks of the program.
typedef struct {
    uint32_t first_op; // there is always one
    uint32_t next;     // the block that is reached without a jump
    uint16_t sites;
    uint16_t sites_with_lines;       // no later site can have any
    uint16_t next_delay, jump_delay; // cycles lost before the following block's first issue
} MachineBlock;

// Where a block of the program lies in the machine code. Blocks that ptxas would schedule as one
// form a region, whose machine block has the sites of each in turn, and then those of its spills.
typedef struct {
    uint32_t first, last; // of its region; the machine block has the number of the first
    uint16_t first_site, sites, sites_with_lines;
    bool is_plain; // a region of its own, with neither spills nor copies
    bool is_empty; // nothing is left of it

    // The rest is set in a region's first block.
    uint32_t copies; // of a loop's body in the machine block `unrolled`; otherwise 1
    uint32_t unrolled;
    BlockSpills spills;   // the stores come first
    uint32_t first_spill; // its stores, and again its loads, use words of local memory from here on
} BlockPlace;

struct Lowered {
    Arena arena;
    MachineBlock *blocks; // numbered as in the program, then unrolled loops, slow paths
    BlockPlace *places;
    uint32_t slow_paths[SLOW_PATH_COUNT]; // their machine blocks
    bool is_plain;                        // execution's records are those of the machine blocks
    LIST(MachineOp) ops;
    LIST(OpOrigin) origins; // one for each operation
    LIST(uint16_t) more_slots;
    uint32_t slot_count;
    ThreadStorage storage;
};
