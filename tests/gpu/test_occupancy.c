#include "gpu/description.h"
#include "gpu/occupancy.h"
#include "support/unit.h"

static void blocks_fit_as_worked_out_by_hand(void **state) {
    (void)state;
    static const struct {
        const char *gpu;
        BlockDemand demand;
        uint32_t blocks;
        OccupancyLimiter limiter;
    } cases[] = {
        {"a100", {256, 32, 0}, 8, LIMITED_BY_WARPS},
        {"a100", {1024, 16, 0}, 2, LIMITED_BY_WARPS},
        {"a100", {97, 16, 0}, 16, LIMITED_BY_WARPS},
        {"a100", {32, 16, 0}, 32, LIMITED_BY_BLOCKS},
        // 33 registers take 1280 a warp: 12 warps in each quarter of the file.
        {"a100", {256, 33, 0}, 6, LIMITED_BY_REGISTERS},
        {"a100", {32, 255, 0}, 8, LIMITED_BY_REGISTERS},
        {"a100", {1024, 65, 0}, 0, LIMITED_BY_REGISTERS},
        // With the system's 1 KiB, 40 KiB fit four times into 164, and one byte more does not.
        {"a100", {128, 16, 40 << 10}, 4, LIMITED_BY_SHARED_MEMORY},
        {"a100", {128, 16, (40 << 10) + 1}, 3, LIMITED_BY_SHARED_MEMORY},
        {"a100", {128, 16, UINT32_MAX}, 0, LIMITED_BY_SHARED_MEMORY},
        {"a100", {1025, 16, 0}, 0, LIMITED_BY_WARPS},
        {"v100", {128, 16, 48 << 10}, 2, LIMITED_BY_SHARED_MEMORY},
        {"rtx3090", {1024, 16, 0}, 1, LIMITED_BY_WARPS},
        {"rtx3090", {32, 16, 0}, 16, LIMITED_BY_BLOCKS},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Gpu gpu;
        Error error;
        assert_true(gpu_load(&gpu, cases[i].gpu, &error));
        Occupancy occupancy = gpu_occupancy(&gpu, cases[i].demand);
        if (occupancy.blocks_per_sm != cases[i].blocks || occupancy.limiter != cases[i].limiter)
            fail_msg("case %zu: %u blocks, limiter %d", i, occupancy.blocks_per_sm,
                     occupancy.limiter);
    }
}

// The preference is rounded up to one of the card's steps: 5% of the a100's 164 KiB to 16.
static void a_preferred_carve_out_limits_blocks_that_use_shared_memory(void **state) {
    (void)state;
    static const struct {
        const char *gpu;
        uint32_t shared_kib, percent, blocks;
    } cases[] = {{"a100", 4, 5, 3},
                 {"a100", 20, 5, 1},
                 {"a100", 20, 100, 7},
                 {"a100", 0, 0, 32},
                 {"t4", 8, 0, 4}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Gpu gpu;
        Error error;
        assert_true(gpu_load(&gpu, cases[i].gpu, &error));
        BlockDemand demand = {32, 16, cases[i].shared_kib << 10};
        assert_int_equal(gpu_preferred_occupancy(&gpu, demand, cases[i].percent + 1).blocks_per_sm,
                         cases[i].blocks);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_fit_as_worked_out_by_hand),
        cmocka_unit_test(a_preferred_carve_out_limits_blocks_that_use_shared_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
