// Evicts any line. The choice is a hash of the set's history, so that runs repeat.
#include "timing/replacement.h"

static void use(uint64_t *fills, unsigned ways, unsigned way, bool is_new) {
    (void)ways, (void)way;
    *fills += is_new;
}

static unsigned evict(uint64_t fills, unsigned ways, uint64_t hash) {
    return (unsigned)(hash_mix(hash_mix(hash, fills), 0) % ways);
}

const ReplacementPolicy replace_random = {use, evict};
