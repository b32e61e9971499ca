// Counters that did not fit in one execution of a program, put together again.
#pragma once

#include "profile/counters.h"

// By process, region, thread and start: so a pass's place among its like is its key.
void passes_sort_by_key(Passes *passes);

// By start, and a pass before those nested in it.
void passes_sort_by_start(Passes *passes);

// Both must be sorted by key, and have the same counters. Each pass of `into` gets the counts that
// it lacks from the pass of the same key and work, scaled by the counter `anchor` (unless that is
// -1) to its own size. Gives how many passes of either had no partner.
uint64_t passes_join(Passes *into, const Passes *later, int anchor);
