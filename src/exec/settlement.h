// Checks a batch of drafts against the schedule's order, and applies their writes. Memory is dealt
// out in stripes to parts, which can be settled at the same time.
#pragma once

#include "exec/journal.h"

// Some consecutive slices' share of a journal.
typedef struct {
    const Journal *journal;
    uint32_t first, end;
    Reach read, written; // by the effects that it lists
    bool may_read_own;   // a load was inside what `written` had become by then
} Excerpt;

// From the effect `first` to the journal's present end.
Excerpt excerpt_of(const Journal *journal, uint32_t first);

// Applies all its writes.
void excerpt_apply(const Excerpt *excerpt);

// The excerpts are in the schedule's order.
typedef struct {
    const Excerpt *excerpts;
    uint32_t count;
    uint32_t parts; // a power of two
} Settlement;

typedef enum {
    OVERLAP_NONE,     // nothing was read near anything written
    OVERLAP_LISTED,   // it was, and the journals say exactly where
    OVERLAP_UNLISTED, // they do not, but will from now on
    OVERLAP_UNKNOWABLE,
} Overlap;

// Compares the sites' reaches, and chooses which to watch next. `written` is room for one Reach for
// each site.
Overlap settlement_overlap(const SiteReach *reaches, uint32_t sites, uint8_t *watches,
                           Reach *written);

// Whether no excerpt comes near what it, or an earlier one, wrote, as where a kernel streams
// through arrays. They then hold, and can be applied in any order.
bool settlement_is_apart(const Settlement *settlement);

// Working memory for one part. A zeroed one is ready; free its `lines`.
typedef struct {
    struct WrittenLine *lines;
    unsigned bits;
} WrittenSet;

// False when a byte is read after it was written, or memory runs out.
bool settlement_holds(const Settlement *settlement, uint32_t part, WrittenSet *set);

void settlement_apply(const Settlement *settlement, uint32_t part);
