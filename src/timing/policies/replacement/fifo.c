// Evicts the line that came first, however often it has been hit.
#include "timing/replacement.h"

static void use(uint64_t *state, unsigned ways, unsigned way, bool is_new) {
    (void)ways;
    if (is_new)
        make_latest(state, way);
}

static unsigned evict(uint64_t state, unsigned ways, uint64_t hash) {
    (void)hash;
    return oldest_way(state, ways);
}

const ReplacementPolicy replace_fifo = {use, evict};
