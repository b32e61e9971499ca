// Checks a batch of drafts against the schedule's order, and applies their writes. Memory is dealt
// out in stripes to parts, which can be settled at the same time.
#pragma once

#include "exec/journal.h"

// Some consecutive slices' share of a journal.
typedef struct {
    const Journal *journal;
    uint32_t first, end;
} Excerpt;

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

// Working memory for one part. A zeroed one is ready; free its `lines`.
typedef struct {
    struct WrittenLine *lines;
    unsigned bits;
} WrittenSet;

// False when a byte is read after it was written, or memory runs out.
bool settlement_holds(const Settlement *settlement, uint32_t part, WrittenSet *set);

void settlement_apply(const Settlement *settlement, uint32_t part);
