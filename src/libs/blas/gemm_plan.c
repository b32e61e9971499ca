// Small products cannot fill a card with large tiles, and large ones starve on small tiles. So each
// tile and each split of k gets a rough estimate in cycles, and the least wins.
#include "libs/blas/gemm_plan.h"

#include "libs/blas/tiles.h"

enum {
    SPLIT_MULTIPLE = 64, // of k: a multiple of every tile's depth
    MAX_SPLITS = 512,
    LOAD_CYCLES = 600,    // from global memory
    LAUNCH_CYCLES = 4000, // of one more small kernel
    L2_BYTES_PER_SM_CYCLE = 20,
    STORE_CYCLES = 20, // for each element that a thread writes
    RESIDENT_WARPS = 16,
    SCHEDULERS = 4,
    SLOW_CORES_PERCENT = 78,
};

extern KernelImage gemm_simt_kernels, hmma_f16_kernels, hmma_bf16_kernels, hmma_tf32_kernels,
    hmma_sm70_kernels, hmma_f16sums_kernels, dmma_f64_kernels;

#define TILE(family, rows, columns, depth, down, across, stages, rate)                             \
    {rows, columns, depth, (down) * (across), stages, rate},
#define TILES(list) ((const Tile[]){list(TILE, ){0}})

static const Family ordinary[] = {
    [ELEMENT_F32] = {"f32", &gemm_simt_kernels, ELEMENT_F32, KIND_ANY_LAYOUT, TILES(F32_TILES)},
    [ELEMENT_F64] = {"f64", &gemm_simt_kernels, ELEMENT_F64, KIND_ANY_LAYOUT, TILES(F64_TILES)},
    [ELEMENT_C32] = {"c32", &gemm_simt_kernels, ELEMENT_C32, KIND_ANY_LAYOUT, TILES(C32_TILES)},
    [ELEMENT_C64] = {"c64", &gemm_simt_kernels, ELEMENT_C64, KIND_ANY_LAYOUT, TILES(C64_TILES)},
    [ELEMENT_I32] = {"i32", &gemm_simt_kernels, ELEMENT_I32, KIND_ANY_LAYOUT, TILES(I32_TILES)},
};
static const Family large_f32 = {"f32", &gemm_simt_kernels, ELEMENT_F32, KIND_ONE_LAYOUT,
                                 TILES(LARGE_F32_TILES)};
static const Family large_c32 = {"c32", &gemm_simt_kernels, ELEMENT_C32, KIND_ONE_LAYOUT,
                                 TILES(LARGE_C32_TILES)};
static const Family f16 = {"hmma_f16", &hmma_f16_kernels, ELEMENT_F16, KIND_TENSOR,
                           TILES(HALF_TILES)};
static const Family bf16 = {"hmma_bf16", &hmma_bf16_kernels, ELEMENT_BF16, KIND_TENSOR,
                            TILES(HALF_TILES)};
static const Family tf32 = {"hmma_tf32", &hmma_tf32_kernels, ELEMENT_F32, KIND_TENSOR,
                            TILES(TF32_TILES)};
static const Family f64 = {"dmma_f64", &dmma_f64_kernels, ELEMENT_F64, KIND_TENSOR,
                           TILES(DMMA_TILES)};
static const Family sm70 = {"hmma_sm70", &hmma_sm70_kernels, ELEMENT_F16, KIND_TENSOR,
                            TILES(SM70_TILES)};
static const Family f16_sums = {"hmma_f16sums", &hmma_f16sums_kernels, ELEMENT_F16, KIND_TENSOR,
                                TILES(HALF_SUM_TILES)};

typedef struct {
    const Family *family;
    double rate; // multiply-adds of an SM in a cycle
} Candidate;

Element gemm_sum_type(const Gemm *gemm) {
    return element_sum(gemm->epilogue.d.type);
}

static double f32_rate(const Card *card) {
    return card->compute_capability > 80 ? 128 : 64;
}

// With f16 sums. GeForce cards have half of it with f32 sums.
static double tensor_rate(const Card *card) {
    return card->compute_capability >= 90 ? 2048 : card->compute_capability == 80 ? 1024 : 512;
}

static bool is_for_graphics(const Card *card) {
    return card->fp32_per_fp64 > 2;
}

static Candidate ordinary_candidate(Element sum, const Card *card) {
    double rate = f32_rate(card) / (element_is_complex(sum) ? 4 : 1);
    return (Candidate){&ordinary[sum],
                       element_real(sum) == ELEMENT_F64 ? rate / card->fp32_per_fp64 : rate};
}

// NULL where the card, the type or the arithmetic rules them out.
static const Family *tensor_family(const Gemm *gemm, const Card *card) {
    bool is_recent = card->compute_capability >= 80;
    if (gemm->math == GEMM_MATH_PEDANTIC)
        return NULL;
    switch (gemm->a.type) {
    case ELEMENT_F16: return is_recent ? &f16 : &sm70;
    case ELEMENT_BF16: return is_recent ? &bf16 : NULL;
    case ELEMENT_F32: return is_recent && gemm->math == GEMM_MATH_TF32 ? &tf32 : NULL;
    case ELEMENT_F64: return is_recent && !is_for_graphics(card) ? &f64 : NULL;
    default: return NULL;
    }
}

bool gemm_has_tensor_cores(const Gemm *gemm, const Card *card) {
    return tensor_family(gemm, card);
}

// Returns how many there are.
static int list_candidates(const Gemm *gemm, const Card *card, Candidate list[2]) {
    const Family *tensor = tensor_family(gemm, card);
    Element sum = gemm_sum_type(gemm);
    list[0] = ordinary_candidate(sum, card);
    if (!tensor) {
        list[1] = (Candidate){sum == ELEMENT_F32 ? &large_f32 : &large_c32, list[0].rate};
        return element_real(sum) == ELEMENT_F32 ? 2 : 1;
    }
    if (tensor == &f64) { // whose one tile is too large for small products
        list[1] = (Candidate){tensor, 2 * list[0].rate};
        return 2;
    }
    double rate = tensor_rate(card) / (is_for_graphics(card) ? 2 : 1);
    list[0] = (Candidate){tensor, tensor == &tf32 ? rate / 2 : rate};
    list[1] = (Candidate){&f16_sums, tensor_rate(card)};
    return gemm->math == GEMM_MATH_HALF_SUMS && is_for_graphics(card) ? 2 : 1;
}

static GemmPlan plan_tile(const Gemm *gemm, const Family *family, const Tile *tile, int splits) {
    GemmPlan plan = {.family = family, .tile = tile, .block = {32 * tile->warps}};
    plan.blocks = divide_up(gemm->m, tile->rows) * divide_up(gemm->n, tile->columns);
    plan.k_per_split = MIN(round_up(divide_up(gemm->k, splits), SPLIT_MULTIPLE), (uint64_t)gemm->k);
    plan.splits = divide_up(gemm->k, plan.k_per_split);
    if (family->kind == KIND_TENSOR)
        plan.shared_bytes =
            tile->stages * TENSOR_STAGE_BYTES(tile->rows + tile->columns, tile->depth,
                                              element_bytes(family->factor));
    return plan;
}

static double estimate_cycles(const Gemm *gemm, const GemmPlan *plan, double rate,
                              const Card *card) {
    const Tile *tile = plan->tile;
    uint64_t per_sm = divide_up((uint64_t)plan->blocks * plan->splits * gemm->batch, card->sms);
    uint64_t resident = RESIDENT_WARPS / tile->warps;
    if (plan->shared_bytes)
        resident = MIN(resident, card->shared_bytes_per_block / plan->shared_bytes);
    double waves = divide_up(per_sm, resident), steps = divide_up(plan->k_per_split, tile->depth);
    double area = tile->rows * tile->columns;
    double busy_share = MIN(1.0, (double)per_sm * tile->warps / SCHEDULERS);
    int percent = tile->rate_percent;
    if (plan->family->kind == KIND_TENSOR && is_for_graphics(card) &&
        card->compute_capability >= 80)
        percent = MAX(percent, SLOW_CORES_PERCENT); // even a small tile keeps those fed
    double computing = per_sm * steps * area * tile->depth / (rate * busy_share * percent / 100);
    double waiting = waves * steps * LOAD_CYCLES / (tile->stages - 1);
    double cycles = MAX(computing, waiting) + waves * STORE_CYCLES * area / plan->block[0];
    if (plan->splits == 1)
        return cycles;
    double partial_bytes =
        (double)gemm->m * gemm->n * gemm->batch * plan->splits * element_bytes(gemm_sum_type(gemm));
    return cycles + LAUNCH_CYCLES + 2 * partial_bytes / (card->sms * L2_BYTES_PER_SM_CYCLE) +
           plan->splits * LOAD_CYCLES / 16.0;
}

static GemmPlan plan_vector_product(const Gemm *gemm, const Card *card) {
    enum { LOADS_WORTH_A_SPLIT = 32 };
    uint64_t wanted_threads = card->sms * 1024, rows = gemm->m * gemm->batch;
    bool along_k = gemm->a.row_stride != 1 || gemm->m == 1;
    unsigned x = along_k ? 1 : 32;
    while (along_k && x < VECTOR_THREADS && x < (unsigned)gemm->k &&
           (x < 32 || rows * x < wanted_threads))
        x *= 2;
    unsigned y = VECTOR_THREADS / x, parts = along_k ? x : y;
    uint64_t splits = MIN(wanted_threads / (rows * parts), gemm->k / (parts * LOADS_WORTH_A_SPLIT));
    GemmPlan plan = {.blocks = divide_up(gemm->m, along_k ? y : x), .block = {x, y}};
    plan.k_per_split = divide_up(gemm->k, MIN(MAX(splits, 1), MAX_SPLITS));
    plan.splits = divide_up(gemm->k, plan.k_per_split);
    return plan;
}

GemmPlan gemm_plan(const Gemm *gemm, const Card *card) {
    if (gemm->n == 1 && gemm->a.type != ELEMENT_I8)
        return plan_vector_product(gemm, card);
    Candidate candidates[2];
    int count = list_candidates(gemm, card, candidates);
    int most_splits = (int)MIN(divide_up(gemm->k, SPLIT_MULTIPLE), MAX_SPLITS);
    // A described card may have too little shared memory for any tile on tensor cores.
    const Family *fallback = &ordinary[gemm_sum_type(gemm)];
    GemmPlan best = plan_tile(gemm, fallback, fallback->tiles, 1);
    double least = 0;
    for (int i = 0; i < count; i++) {
        for (const Tile *tile = candidates[i].family->tiles; tile->rows; tile++) {
            for (int splits = 1; splits <= most_splits; splits += MAX(1, splits / 3)) {
                GemmPlan plan = plan_tile(gemm, candidates[i].family, tile, splits);
                if (plan.shared_bytes > (unsigned)card->shared_bytes_per_block)
                    break;
                double cycles = estimate_cycles(gemm, &plan, candidates[i].rate, card);
                if (least == 0 || cycles < least) {
                    least = cycles;
                    best = plan;
                }
            }
        }
    }
    return best;
}
