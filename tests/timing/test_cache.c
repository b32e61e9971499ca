// The packed tags against a plain list for each set, on seeded random lines; and where lines go.
#include <stdlib.h>

#include "gpu/description.h"
#include "support/unit.h"
#include "timing/mapping.h"

enum { SETS = 7, MAX_WAYS = 16, ABSENT = 0, KIB = 1024 };

static Gpu card(const char *name, const char *change) {
    Gpu gpu;
    Error error;
    assert_true(gpu_load(&gpu, name, &error) && (!change || gpu_set(&gpu, change, &error)));
    return gpu;
}

// Whatever its lines hold, a cache with zeroed sets is empty.
static Cache attach(Cache cache) {
    cache_attach(&cache, memset(malloc(cache_bytes(&cache)), 0xff, cache_bytes(&cache)));
    memset(cache.sets, 0, cache.set_count * sizeof(CacheSet));
    return cache;
}

static Cache small_cache(const char *policy, unsigned ways) {
    Gpu gpu = card("v100", policy);
    gpu.l2_ways = ways;
    Cache cache = l2_shape(&gpu);
    cache.set_count = cache.sets_per_partition = SETS;
    return attach(cache);
}

// Gives the line itself if it was there, else the one that fell out.
static uint64_t use_in_cache(const Cache *cache, uint64_t number) {
    CacheLine evicted = {.number = ABSENT}, *place;
    bool is_hit = cache_open(cache, 0, number, &place, &evicted).valid;
    *place = (CacheLine){.number = number, .valid = 1};
    return is_hit ? number : evicted.number;
}

static uint64_t use_in_list(uint64_t *list, unsigned ways, uint64_t number, bool hits_count) {
    unsigned way = 0;
    while (way + 1 < ways && list[way] != number)
        way++;
    uint64_t found = list[way];
    if (found != number || hits_count) {
        memmove(list + 1, list, way * sizeof *list);
        list[0] = number;
    }
    return found;
}

static void compare_with_lists(const char *policy, bool hits_count) {
    for (unsigned ways = 1; ways <= MAX_WAYS; ways++) {
        Cache cache = small_cache(policy, ways);
        uint64_t lists[SETS][MAX_WAYS] = {{ABSENT}};
        for (uint64_t step = 0, random = ways; step < 20000; step++) {
            random = hash_mix(random, step);
            uint64_t number = 1 + hash_mix(1, random % (2 * SETS * ways)) % 1000003;
            assert_int_equal(
                use_in_cache(&cache, number),
                use_in_list(lists[cache_set_of(&cache, number)], ways, number, hits_count));
        }
        free(cache.sets);
    }
}

static void hits_and_evictions_are_those_of_true_lru_and_fifo(void **state) {
    (void)state;
    compare_with_lists("l2_replacement=lru", true);
    compare_with_lists("l2_replacement=FIFO", false);
}

// Of a lap round `lines`, after `laps` others.
static double hit_rate(Cache cache, uint64_t lines, unsigned laps) {
    uint64_t hits = 0;
    for (uint64_t i = 0; i < (laps + 1) * lines; i++)
        hits += use_in_cache(&cache, 1000 + i % lines) == 1000 + i % lines && i >= laps * lines;
    free(cache.sets);
    return (double)hits / (double)lines;
}

// A line survives a lap of m misses with chance (15/16)^m, so for 32 lines in 16 ways the hit rate
// h solves h = (15/16)^(31 (1 - h)): 0.20.
static void random_replacement_keeps_part_of_a_loop_that_lru_loses(void **state) {
    (void)state;
    Gpu lru = card("v100", "l2_kib=512"), random = card("v100", "l2_replacement=random");
    random.l2_kib = 512;
    assert_true(hit_rate(attach(l2_shape(&lru)), 8192, 8) == 0);
    assert_in_range((uint64_t)(100 * hit_rate(attach(l2_shape(&random)), 8192, 8)), 18, 22);
    assert_true(hit_rate(attach(l2_shape(&random)), 2048, 1) == 1);
}

static void l1_holds_what_shared_memory_leaves(void **state) {
    (void)state;
    static const struct {
        const char *gpu;
        uint32_t shared_bytes, l1_kib;
    } cases[] = {
        {"v100", 0, 128 - 7},
        {"v100", 1, 128 - 8 - 7},
        {"v100", 65 * KIB, 128 - 96 - 7},
        {"t4", 0, 96 - 32 - 7},
        {"t4", 33 * KIB, 96 - 64 - 7},
        {"a100", 17 * KIB, 192 - 32 - 7},
        {"a100", 65 * KIB, 192 - 100 - 7},
        {"a100", 101 * KIB, 192 - 132 - 7},
        {"a40", 64 * KIB, 128 - 64 - 7},
        {"h100", 196 * KIB, 256 - 196 - 7},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Gpu gpu = card(cases[i].gpu, NULL);
        Occupancy occupancy = {.blocks_per_sm = 1, .shared_bytes_per_block = cases[i].shared_bytes};
        Cache l1 = l1_shape(&gpu, &occupancy);
        // The count of sets is the nearest prime.
        uint64_t lines = cases[i].l1_kib * KIB / LINE_BYTES;
        assert_true(hit_rate(attach(l1), lines * 93 / 100, 1) == 1);
        assert_true(hit_rate(attach(l1), lines * 107 / 100, 1) < 1);
    }
}

static void strided_lines_spread_over_any_number_of_slices_and_channels(void **state) {
    (void)state;
    enum { EACH = 2000 };
    static const uint32_t counts[] = {3, 32, 48, 80};
    Gpu gpu = card("a100", NULL);
    for (size_t c = 0; c < COUNT_OF(counts); c++) {
        gpu.l2_slices = gpu.dram_channels = counts[c];
        Mapping mapping = mapping_of(&gpu);
        for (uint64_t stride = 1; stride <= 4096; stride *= 2) {
            unsigned slices[80] = {0}, channels[80] = {0};
            for (uint64_t i = 0; i < (uint64_t)EACH * counts[c]; i++) {
                slices[slice_of(&mapping, i * stride, 0)]++;
                channels[channel_of(&mapping, i * stride)]++;
            }
            for (uint32_t unit = 0; unit < counts[c]; unit++) {
                assert_in_range(slices[unit], EACH * 9 / 10, EACH * 11 / 10);
                assert_in_range(channels[unit], EACH * 9 / 10, EACH * 11 / 10);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hits_and_evictions_are_those_of_true_lru_and_fifo),
        cmocka_unit_test(random_replacement_keeps_part_of_a_loop_that_lru_loses),
        cmocka_unit_test(l1_holds_what_shared_memory_leaves),
        cmocka_unit_test(strided_lines_spread_over_any_number_of_slices_and_channels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
