// Principal Kernel Projection. Once a launch issues at a steady rate, whole waves of its blocks are
// left out of timing, and their time is projected from their instructions. Timing then goes on with
// later blocks, which shows whether the rate has held, and it always sees the launch's own tail.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "online/mix.h"

// Since the launch began, over the blocks that are timed.
typedef struct {
    double cycles, issued;
    double fill_cycles; // that DRAM would need for every sector that missed L2 or was written to it
    double l2_fills;    // lines brought into L2, over the number that it holds
} Pace;

typedef struct {
    double blocks, instructions, accesses;
    double issued; // machine operations; 0 where the blocks are not timed
    Mix mix;
} BlockWork;

// A run of blocks that is left out.
typedef struct {
    BlockWork work;
    bool unexecuted;      // so only the number of its blocks is known
    double before, after; // cycles for each issue on either side; `after` is 0 until seen
    double wobble;        // how far the rate before it was from steady, as a fraction
    bool has_turned;      // it was ended because its blocks began to run other code
    double unlike;        // the instructions of such blocks: lately, or once it has turned, in all
    uint32_t windows_after;
    double settling_cycles, settling_issued; // in the first of those, when caches are cold
    uint64_t wave_before;                    // among the timed ones
    BlockWork leader, trailer;               // that wave, and the next
} Gap;

enum { MAX_GAPS = 128, EARLY_PACES = 32, RECENT_WAVES = 4 };

typedef struct {
    uint64_t blocks, wave;
    uint64_t next_block, timed_blocks, left_in_gap;
    Pace mark;             // where the present window began
    uint64_t marked_block; // timed_blocks at that point
    double last_rate;      // of the window before; 0 if there was none since the last gap
    bool seeks_after;      // for the last gap
    Pace early[EARLY_PACES];
    uint32_t early_count;
    double early_step;
    BlockWork timed, recent_untimed, latest_untimed; // the last two: of a wave, and of part of one
    struct {
        uint64_t number;
        BlockWork work;
    } waves[RECENT_WAVES];
    uint32_t gap_count;
    Gap gaps[MAX_GAPS];
} Projection;

// `wave` is how many blocks the card holds at once.
void projection_start(Projection *projection, uint64_t blocks, uint64_t wave);

// For the first wave, which has no earlier one to be compared with.
bool projection_wants_pace(const Projection *projection, double cycles);
void projection_note_pace(Projection *projection, Pace pace);

typedef struct {
    bool is_timed;
    uint64_t number; // of its wave among the timed ones, or else of its gap
} BlockRole;

// Decides about the next block.
BlockRole projection_take_block(Projection *projection);

// After a timed block that completes a wave, the caller reports the pace, and a gap may open.
// If `may_skip`, the gap's blocks count as taken, and the caller must not execute them: their
// number is the result. Otherwise the result is 0.
bool projection_is_at_wave(const Projection *projection);
uint64_t projection_end_wave(Projection *projection, Pace pace, bool may_skip);

// When a block has been executed to its end.
void projection_note_block(Projection *projection, BlockRole role, BlockWork work);

typedef struct {
    double cycles, uncertainty;         // of the gaps
    double timed_share, executed_share; // of all instructions
} Projected;

// When every block has ended. `issued` is the total of the timed ones.
Projected projection_result(const Projection *projection, double issued);
