#include "gpu/occupancy.h"

#include "base/bits.h"

// Each scheduler owns an equal part of the register file, and a warp lives wholly in one part.
static uint64_t warps_by_registers(const Gpu *gpu, uint32_t registers_per_thread) {
    if (!registers_per_thread)
        return UINT32_MAX;
    if (registers_per_thread > MAX_REGISTERS_PER_THREAD)
        return 0;
    uint64_t per_warp = round_up((uint64_t)registers_per_thread * WARP_SIZE, gpu->register_granule);
    return gpu->registers_per_sm / gpu->schedulers_per_sm / per_warp * gpu->schedulers_per_sm;
}

static void limit(Occupancy *occupancy, OccupancyLimiter limiter, uint64_t blocks) {
    if (blocks < occupancy->blocks_per_sm) {
        occupancy->blocks_per_sm = (uint32_t)blocks;
        occupancy->limiter = limiter;
    }
}

Occupancy gpu_occupancy(const Gpu *gpu, BlockDemand demand) {
    return gpu_preferred_occupancy(gpu, demand, 0);
}

Occupancy gpu_preferred_occupancy(const Gpu *gpu, BlockDemand demand, uint32_t carve_out) {
    uint64_t shared =
        round_up((uint64_t)demand.shared_bytes + gpu->shared_reserved_bytes, gpu->shared_granule);
    uint32_t warps = (uint32_t)divide_up(demand.threads, WARP_SIZE);
    Occupancy occupancy = {.warps_per_block = warps,
                           .shared_bytes_per_block = (uint32_t)MIN(shared, UINT32_MAX),
                           .limiter = LIMITED_BY_WARPS};
    if (!warps || demand.threads > MAX_THREADS_PER_BLOCK)
        return occupancy;
    occupancy.blocks_per_sm = gpu->max_warps_per_sm / warps;
    limit(&occupancy, LIMITED_BY_BLOCKS, gpu->max_blocks_per_sm);
    limit(&occupancy, LIMITED_BY_REGISTERS,
          warps_by_registers(gpu, demand.registers_per_thread) / warps);
    uint64_t room = gpu->shared_kib_per_sm * UINT64_C(1024);
    // A preference yields to the need of one block, and does not bind a kernel that has none.
    if (carve_out) {
        uint64_t preferred = room * MIN(carve_out - 1, 100) / 100;
        occupancy.preferred_shared_bytes = (uint32_t)preferred;
        room = demand.shared_bytes ? gpu_carve_out(gpu, MAX(preferred, shared)) : room;
    }
    if (shared)
        limit(&occupancy, LIMITED_BY_SHARED_MEMORY, room / shared);
    return occupancy;
}

// The sizes double up to 64 KiB. Larger ones go down from the most in steps of 32 KiB.
uint64_t gpu_carve_out(const Gpu *gpu, uint64_t shared_bytes) {
    enum { LAST_DOUBLED = 64 << 10, STEP = 32 << 10 };
    uint64_t most = gpu->shared_kib_per_sm * UINT64_C(1024);
    uint64_t size = gpu->shared_least_step_kib * UINT64_C(1024);
    // Turing alone, whose least step is larger, cannot go without.
    if (!size || (!shared_bytes && size < STEP))
        return MIN(shared_bytes, most);
    while (size < shared_bytes && size < LAST_DOUBLED)
        size *= 2;
    if (size >= shared_bytes)
        return MIN(size, most);
    for (size = most; size >= MAX(shared_bytes, LAST_DOUBLED + STEP) + STEP;)
        size -= STEP;
    return size;
}
