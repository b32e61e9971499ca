// Prints what the policies that the arguments set would do. test_guide.py builds it.
#include <stdio.h>
#include <stdlib.h>

#include "gpu/description.h"
#include "timing/cache.h"
#include "timing/scheduler.h"

#define LIST_POLICY(name) schedule_##name,
static SchedulerPolicy *const schedulers[] = {SCHEDULER_POLICIES(LIST_POLICY)};

static bool hits(const Cache *cache, uint64_t number) {
    CacheLine *place;
    bool is_hit = cache_open(cache, 0, number, &place, NULL).valid;
    *place = (CacheLine){.number = number, .valid = 1};
    return is_hit;
}

int main(int argc, char **argv) {
    Gpu gpu;
    Error error;
    bool ok = gpu_load(&gpu, "v100", &error);
    for (int i = 1; ok && i < argc; i++)
        ok = gpu_set(&gpu, argv[i], &error);
    if (!ok) {
        puts(error.message);
        return 2;
    }

    // Three blocks of four warps. Only the first warps of the older two are ready.
    const uint64_t blocks[] = {0xf, 0xf0, 0xf00};
    SchedulerView view = {
        .ready = 0x11, .last = 0x100, .blocks = blocks, .block_count = 3, .schedulers = 4};
    printf("warp %u\n", schedulers[gpu.warp_scheduler](&view));

    // One line is used twice, and again after a stream many times the size of the cache.
    Cache l2 = l2_shape(&gpu);
    cache_attach(&l2, calloc(1, cache_bytes(&l2)));
    hits(&l2, 1);
    hits(&l2, 1);
    for (uint64_t line = 2; line < UINT64_C(4) * l2.set_count * l2.ways; line++)
        hits(&l2, line);
    puts(hits(&l2, 1) ? "kept" : "lost");
    free(l2.sets);
    return 0;
}
