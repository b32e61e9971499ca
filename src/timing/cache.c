// The shapes of L1 and L2, and the way into a replacement policy.
#include "timing/cache.h"

#define LIST_POLICY(name) &replace_##name,
static const ReplacementPolicy *const policies[] = {REPLACEMENT_POLICIES(LIST_POLICY)};
#undef LIST_POLICY

static bool is_prime(uint32_t number) {
    for (uint32_t factor = 2; factor * factor <= number; factor++)
        if (number % factor == 0)
            return false;
    return true;
}

// The set is the line's number modulo a prime. Any run of lines then fits whole, which few ways and
// a hash would not allow, and no round stride conflicts.
Cache l1_shape(const Gpu *gpu, const Occupancy *occupancy) {
    uint64_t shared = (uint64_t)occupancy->blocks_per_sm * occupancy->shared_bytes_per_block;
    uint64_t taken = gpu_carve_out(gpu, MAX(shared, occupancy->preferred_shared_bytes)) +
                     gpu->l1_reserved_kib * UINT64_C(1024);
    uint64_t bytes = MAX(gpu->l1_kib * UINT64_C(1024), taken) - taken;
    uint32_t exact = (uint32_t)MAX(bytes / LINE_BYTES / gpu->l1_ways, 1), sets = exact;
    for (uint32_t distance = 1; !is_prime(sets); distance++)
        sets = is_prime(exact + distance) ? exact + distance : exact - distance;
    return (Cache){.set_count = sets,
                   .ways = gpu->l1_ways,
                   .partitions = 1,
                   .sets_per_partition = sets,
                   .spread = UINT64_MAX / sets + 1,
                   .policy = policies[gpu->l1_replacement]};
}

Cache l2_shape(const Gpu *gpu) {
    uint64_t lines = gpu->l2_kib * UINT64_C(1024) / LINE_BYTES;
    uint32_t sets = (uint32_t)MAX(lines / gpu->l2_ways / gpu->l2_partitions, 1);
    return (Cache){.set_count = sets * gpu->l2_partitions,
                   .ways = gpu->l2_ways,
                   .dirty_ways = (uint32_t)MAX(gpu->l2_ways * gpu->l2_dirty_share + 0.5, 1),
                   .partitions = gpu->l2_partitions,
                   .sets_per_partition = sets,
                   .spread = GOLDEN_RATIO,
                   .policy = policies[gpu->l2_replacement]};
}

unsigned cache_choose_way(const Cache *cache, const CacheSet *set, uint64_t number) {
    unsigned empty = lowest_bit(ways_with(set, 0) | 1U << cache->ways);
    if (empty < cache->ways)
        return empty;
    return cache->policy->evict(set->state, cache->ways, line_hash(number)) % cache->ways;
}
