// Which line of a new listing is which of the old.
#pragma once

#include "findings/listing.h"

#define UNPAIRED UINT32_MAX

typedef struct {
    const Listing *listing;
    uint64_t *hashes;
    uint32_t *partners; // indices into the other listing
} PairedSide;

typedef struct {
    PairedSide before, after;
} Pairing;

// First the longest run of equal lines in the same order, then equal lines that moved, and then
// lines that resemble one in the same gap, or else anywhere. The arena must have an escape.
Pairing pairing_make(Arena *arena, const Listing *before, const Listing *after, bool is_ptx);
