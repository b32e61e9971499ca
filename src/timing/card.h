// What the launches on one card share.
#pragma once

#include "timing/cache.h"
#include "timing/timing.h"

typedef struct {
    void *bytes;
    size_t size;
} Workspace;

struct Card {
    Gpu gpu;
    Cache l2;
    uint64_t launches;
    bool is_cold; // L2 has been emptied since the last launch
    Workspace spare;
};

// Memory with any contents, or none. The last launch's is used again, since fresh pages would cost
// a small launch more than its simulation does.
Workspace card_borrow(Card *card, size_t size);
void card_take_back(Card *card, Workspace workspace);
