// The tags of a sectored, set-associative cache of any size and up to 16 ways.
// Zeroed sets are empty, whatever the lines hold, so clearing a cache touches a ninth of it.
#pragma once

#include <stddef.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/crew.h"
#include "gpu/occupancy.h"
#include "timing/replacement.h"

typedef struct {
    uint64_t state;     // the replacement policy's
    uint64_t writes;    // the ways in the order in which they became dirty, as for make_latest
    uint8_t prints[16]; // for each way: 0 while empty, else part of its line's hash
} CacheSet;

typedef struct {
    uint64_t number : 48;
    uint64_t valid : 4, dirty : 4; // a bit for each sector
    uint64_t filling : 4;          // valid sectors that arrive only at `ready`
    uint64_t partial : 4;          // dirty sectors that lack some of their bytes
    uint64_t ready;
} CacheLine;

// A cache of several partitions may hold a line once in each. Their sets are interleaved.
typedef struct {
    CacheSet *sets;
    CacheLine *lines;
    uint32_t set_count, ways, dirty_ways;
    uint32_t partitions, sets_per_partition;
    uint64_t spread; // a line's number times this picks its set
    const ReplacementPolicy *policy;
} Cache;

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

// Without memory, until cache_attach.
Cache l1_shape(const Gpu *gpu, const Occupancy *occupancy);
Cache l2_shape(const Gpu *gpu);

// The lines that follow then start where one of the host's does.
static inline size_t cache_sets_bytes(const Cache *cache) {
    return round_up(cache->set_count * sizeof(CacheSet), HOST_LINE_BYTES);
}

static inline size_t cache_bytes(const Cache *cache) {
    return cache_sets_bytes(cache) + (size_t)cache->set_count * cache->ways * sizeof(CacheLine);
}

static inline void cache_attach(Cache *cache, void *memory) {
    cache->sets = memory;
    cache->lines = (CacheLine *)((char *)memory + cache_sets_bytes(cache));
}

// Fibonacci hashing: any run of lines, and nearly any stride, spreads evenly over any count.
static inline uint64_t line_hash(uint64_t number) {
    return number * GOLDEN_RATIO;
}

static inline uint32_t hash_pick(uint64_t hash, uint32_t count) {
    return (uint32_t)(((hash >> 32) * count) >> 32);
}

static inline unsigned count_sectors(unsigned sectors) {
    return (UINT64_C(0x4332322132212110) >> (sectors * 4)) & 15;
}

// In the first partition. The same line's set in the next is one further.
static inline size_t cache_set_of(const Cache *cache, uint64_t number) {
    uint64_t hash = number * cache->spread + cache->spread / 2; // clear of rounding
    return (size_t)hash_pick(hash, cache->sets_per_partition) * cache->partitions;
}

static inline unsigned cache_print(uint64_t number) {
    return ((line_hash(number) >> 25) & 0x7f) | 0x80;
}

// A bit for each way that has this print.
ALWAYS_INLINE unsigned ways_with(const CacheSet *set, unsigned print) {
#ifdef __SSE2__
    __m128i prints = _mm_loadu_si128((const __m128i *)set->prints);
    return (unsigned)_mm_movemask_epi8(
        _mm_cmpeq_epi8(prints, _mm_set1_epi32((int)(print * 0x01010101))));
#else
    unsigned ways = 0;
    for (unsigned way = 0; way < sizeof set->prints; way++)
        ways |= (unsigned)(set->prints[way] == print) << way;
    return ways;
#endif
}

ALWAYS_INLINE void cache_use(const Cache *cache, CacheSet *set, unsigned way, bool is_new) {
    if (LIKELY(cache->policy == &replace_lru))
        make_latest(&set->state, way);
    else
        cache->policy->use(&set->state, cache->ways, way, is_new);
}

// An empty way, or else the policy's choice.
unsigned cache_choose_way(const Cache *cache, const CacheSet *set, uint64_t number);

// NULL when the line is absent. Finding it counts as a use.
ALWAYS_INLINE CacheLine *cache_find(const Cache *cache, size_t index, uint64_t number) {
    CacheSet *set = &cache->sets[index];
    FOR_EACH_BIT (way, ways_with(set, cache_print(number))) {
        CacheLine *line = &cache->lines[index * cache->ways + way];
        if (LIKELY(line->number == number)) {
            cache_use(cache, set, (unsigned)way, false);
            return line;
        }
    }
    return NULL;
}

// Gives an absent line the place of another, which it copies to `evicted` if asked.
// The caller writes the whole line: never reading it spares a wait for the host's memory.
ALWAYS_INLINE CacheLine *cache_replace(const Cache *cache, size_t index, uint64_t number,
                                       CacheLine *evicted) {
    CacheSet *set = &cache->sets[index];
    unsigned way = LIKELY(cache->policy == &replace_lru) ? oldest_way(set->state, cache->ways)
                                                         : cache_choose_way(cache, set, number);
    CacheLine *line = &cache->lines[index * cache->ways + way];
    if (evicted && set->prints[way])
        *evicted = *line;
    set->prints[way] = (uint8_t)cache_print(number);
    cache_use(cache, set, way, true);
    return line;
}

// The line as it is, or else an empty one. The caller changes it and stores it at `*place`.
ALWAYS_INLINE CacheLine cache_open_set(const Cache *cache, size_t index, uint64_t number,
                                       CacheLine **place, CacheLine *evicted) {
    *place = cache_find(cache, index, number);
    if (*place)
        return **place;
    *place = cache_replace(cache, index, number, evicted);
    return (CacheLine){.number = number};
}

ALWAYS_INLINE CacheLine cache_open(const Cache *cache, unsigned partition, uint64_t number,
                                   CacheLine **place, CacheLine *evicted) {
    return cache_open_set(cache, cache_set_of(cache, number) + partition, number, place, evicted);
}

// For a line that has just become dirty. Gives the one, if any, that must now be written back for
// its set to stay within dirty_ways.
ALWAYS_INLINE CacheLine *cache_note_dirty(const Cache *cache, size_t index, const CacheLine *line) {
    if (cache->dirty_ways >= cache->ways)
        return NULL;
    CacheSet *set = &cache->sets[index];
    CacheLine *lines = &cache->lines[index * cache->ways];
    make_latest(&set->writes, (unsigned)(line - lines));
    unsigned way = oldest_way(set->writes, cache->dirty_ways + 1);
    return set->prints[way] && lines[way].dirty ? &lines[way] : NULL;
}

// What a lookup will read, asked of the host ahead of time, once it has the set. GCC drops a call
// that only prefetches.
ALWAYS_INLINE void cache_prefetch_line(const Cache *cache, size_t index, uint64_t number) {
    const CacheSet *set = &cache->sets[index];
    unsigned ways = ways_with(set, cache_print(number));
    unsigned way = lowest_bit(ways | 1U << (16 + oldest_way(set->state, cache->ways))) % 16;
    __builtin_prefetch(&cache->lines[index * cache->ways + way]);
}

// The same for cache_note_dirty, which looks at one of two lines.
ALWAYS_INLINE void cache_prefetch_surplus(const Cache *cache, size_t index) {
    const CacheLine *lines = &cache->lines[index * cache->ways];
    uint64_t writes = cache->sets[index].writes;
    __builtin_prefetch(&lines[oldest_way(writes, cache->dirty_ways)]);
    __builtin_prefetch(&lines[oldest_way(writes, MIN(cache->dirty_ways + 1, cache->ways))]);
}
