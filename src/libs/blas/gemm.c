// A product takes up to three steps: factors that the kernel cannot read are packed; the kernel
// multiplies; and where k was split or the epilogue is an unusual one, another finishes.
#include "libs/blas/gemm_complex.h"
#include "libs/blas/gemm_plan.h"
#include "libs/blas/tiles.h"

enum { SCRATCH_ALIGNMENT = 256, FINISH_ROWS = 32 };

extern KernelImage gemv_kernels, finish_kernels;

typedef struct {
    Gemm gemm;
    GemmPlan plan;
    bool finishes;
    int32_t sums_leading;                // where it does
    size_t a_bytes, b_bytes, sums_bytes; // of scratch
} Steps;

// The transpose of the product is the product of the transposes, the other way round.
static Gemm transposed(Gemm gemm) {
    Gemm result = gemm;
    result.a = matrix_transposed(gemm.b);
    result.b = matrix_transposed(gemm.a);
    result.m = gemm.n;
    result.n = gemm.m;
    result.epilogue.c = matrix_transposed(gemm.epilogue.c);
    result.epilogue.d = matrix_transposed(gemm.epilogue.d);
    result.epilogue.bias = matrix_transposed(gemm.epilogue.bias);
    return result;
}

static bool is_unusual(const Epilogue *epilogue) {
    return epilogue->auxiliary.address || epilogue->part != PART_ALL;
}

// Kernels want a vector on the right, and D stored by columns.
static bool is_better_transposed(const Gemm *gemm) {
    if (is_unusual(&gemm->epilogue) || gemm->n == 1)
        return false;
    return gemm->m == 1 || (gemm->epilogue.d.row_stride != 1 && !gemm->epilogue.bias.address);
}

static int32_t sums_per_chunk(const Gemm *gemm) {
    return CHUNK_BYTES / element_bytes(gemm_sum_type(gemm));
}

// Whether each column is made of whole, aligned runs of `count` elements.
static bool is_in_runs(const Matrix *matrix, int32_t rows, int64_t batch, size_t count) {
    uint64_t offsets = rows | matrix->column_stride | (batch > 1 ? matrix->batch_stride : 0);
    return matrix->row_stride == 1 && !matrix->is_array && offsets % count == 0 &&
           (uintptr_t)matrix->address % (count * element_bytes(matrix->type)) == 0;
}

static bool kernel_can_finish(const Gemm *gemm, const GemmPlan *plan) {
    const Epilogue *epilogue = &gemm->epilogue;
    if (plan->splits != 1 || is_unusual(epilogue))
        return false;
    if (!plan->family)
        return true;
    if (plan->family->kind == KIND_TENSOR &&
        !(is_in_runs(&epilogue->d, gemm->m, gemm->batch, sums_per_chunk(gemm)) &&
          (scalar_is_known_zero(epilogue->beta) ||
           is_in_runs(&epilogue->c, gemm->m, gemm->batch, sums_per_chunk(gemm)))))
        return false;
    Element type = epilogue->d.type;
    return (type == plan->family->factor || type == gemm_sum_type(gemm)) &&
           (!epilogue->bias.address ||
            (epilogue->bias.type == type && epilogue->bias.column_stride == 0));
}

// A factor seen as lines, which are its columns if those are contiguous and otherwise its rows.
typedef struct {
    Matrix lines;
    int32_t width, count, padded_width;
    int64_t batch;
    bool is_turned;
} Lines;

static Lines lines_of(const Steps *steps, Matrix matrix, int32_t rows, int32_t columns) {
    Lines result = {matrix, rows, columns, .is_turned = matrix.row_stride != 1};
    if (result.is_turned)
        result = (Lines){matrix_transposed(matrix), columns, rows, .is_turned = true};
    result.padded_width =
        round_up(result.width, CHUNK_BYTES / element_bytes(steps->plan.family->factor));
    result.batch = matrix.is_array || matrix.batch_stride ? steps->gemm.batch : 1;
    return result;
}

// 0 where the kernel can read it as it is.
static size_t packed_bytes(const Steps *steps, Lines factor) {
    const Family *family = steps->plan.family;
    const Matrix *lines = &factor.lines;
    size_t size = element_bytes(family->factor);
    bool is_in_chunks = is_in_runs(lines, factor.width, steps->gemm.batch, CHUNK_BYTES / size);
    if (lines->type == family->factor && (is_in_chunks || family->kind == KIND_ANY_LAYOUT))
        return 0;
    return round_up(size * factor.padded_width * factor.count * factor.batch, SCRATCH_ALIGNMENT);
}

static CUresult pack(const Steps *steps, Lines factor, void *scratch, CUstream stream,
                     Matrix *packed) {
    Element type = steps->plan.family->factor, sum = element_sum(type);
    TransformArguments work = {.a = factor.lines,
                               .c = matrix_by_columns(scratch, type, factor.padded_width),
                               .alpha = scalar_constant(sum, 1),
                               .rows = factor.width,
                               .columns = factor.count,
                               .padded_rows = factor.padded_width};
    work.c.batch_stride = factor.batch > 1 ? (int64_t)factor.padded_width * factor.count : 0;
    *packed = factor.is_turned ? matrix_transposed(work.c) : work.c;
    return matrix_transform(work, sum, factor.batch, stream);
}

// For as much of the batch as one grid holds.
static CUresult list_steps(const Gemm *whole, Steps *steps) {
    Card card;
    TRY(library_card(&card));
    *steps = (Steps){is_better_transposed(whole) ? transposed(*whole) : *whole, .finishes = true};
    Gemm *gemm = &steps->gemm;
    gemm->batch = MIN(gemm->batch, MAX_GRID_BATCH);
    if (!gemm->k || scalar_is_known_zero(gemm->epilogue.alpha)) {
        gemm->epilogue.alpha = scalar_constant(gemm_sum_type(gemm), 0);
        return CUDA_SUCCESS;
    }
    steps->plan = gemm_plan(gemm, &card);
    steps->finishes = !kernel_can_finish(gemm, &steps->plan);
    steps->sums_leading = round_up(gemm->m, sums_per_chunk(gemm));
    if (steps->finishes)
        steps->sums_bytes = element_bytes(gemm_sum_type(gemm)) * steps->sums_leading * gemm->n *
                            gemm->batch * steps->plan.splits;
    if (steps->plan.family) {
        steps->a_bytes = packed_bytes(steps, lines_of(steps, gemm->a, gemm->m, gemm->k));
        steps->b_bytes = packed_bytes(steps, lines_of(steps, gemm->b, gemm->k, gemm->n));
    }
    return CUDA_SUCCESS;
}

static CUresult multiply(const Steps *steps, char *scratch, CUstream stream) {
    const Gemm *gemm = &steps->gemm;
    const GemmPlan *plan = &steps->plan;
    ProductArguments work = {gemm->a, gemm->b, gemm->epilogue,   gemm->m,
                             gemm->n, gemm->k, plan->k_per_split};
    if (steps->a_bytes)
        TRY(pack(steps, lines_of(steps, gemm->a, gemm->m, gemm->k), scratch, stream, &work.a));
    if (steps->b_bytes)
        TRY(pack(steps, lines_of(steps, gemm->b, gemm->k, gemm->n), scratch + steps->a_bytes,
                 stream, &work.b));
    if (steps->finishes) {
        Element sum = gemm_sum_type(gemm);
        work.epilogue = (Epilogue){.alpha = scalar_constant(sum, 1),
                                   .d = matrix_by_columns(scratch + steps->a_bytes + steps->b_bytes,
                                                          sum, steps->sums_leading)};
        work.epilogue.d.batch_stride = (int64_t)steps->sums_leading * gemm->n;
    }

    Launch launch = {.grid = {plan->blocks, plan->splits, gemm->batch},
                     .block = {plan->block[0], plan->block[1]},
                     .shared_bytes = plan->shared_bytes,
                     .stream = stream};
    if (!plan->family)
        return library_launch(&gemv_kernels, launch, &work, "standin_cublas_gemv_%s",
                              element_name(gemm->a.type));
    static const char *const layouts[2][2] = {{"_nn", "_nt"}, {"_tn", "_tt"}};
    const char *layout = layouts[work.a.row_stride != 1][work.b.row_stride != 1];
    return library_launch(plan->family->image, launch, &work, "standin_cublas_gemm_%s_%dx%d%s",
                          plan->family->name, plan->tile->rows, plan->tile->columns,
                          plan->family->kind == KIND_ANY_LAYOUT ? "" : layout);
}

static CUresult finish(const Steps *steps, const char *scratch, CUstream stream) {
    const Gemm *gemm = &steps->gemm;
    FinishArguments work = {scratch ? scratch + steps->a_bytes + steps->b_bytes : NULL,
                            gemm->epilogue,
                            gemm->m,
                            gemm->n,
                            steps->sums_leading,
                            steps->plan.splits};
    unsigned columns = MIN(gemm->n, VECTOR_THREADS / FINISH_ROWS);
    Launch launch = {
        .grid = {divide_up(gemm->m, FINISH_ROWS) * divide_up(gemm->n, columns), 1, gemm->batch},
        .block = {FINISH_ROWS, columns},
        .stream = stream};
    return library_launch(&finish_kernels, launch, &work, "standin_cublas_finish_%s",
                          element_name(gemm_sum_type(gemm)));
}

static size_t scratch_bytes(const Steps *steps) {
    return steps->a_bytes + steps->b_bytes + steps->sums_bytes;
}

static CUresult run_steps(const Steps *steps, Workspace workspace, CUstream stream) {
    Scratch scratch;
    TRY(scratch_acquire(&scratch, scratch_bytes(steps), workspace, stream));
    CUresult result = steps->plan.splits ? multiply(steps, scratch.address, stream) : CUDA_SUCCESS;
    if (result == CUDA_SUCCESS && steps->finishes)
        result = finish(steps, scratch.address, stream);
    scratch_release(&scratch);
    return result;
}

static void drop_from_batch(Gemm *gemm, int64_t count) {
    Epilogue *epilogue = &gemm->epilogue;
    Matrix *matrices[] = {&gemm->a, &gemm->b, &epilogue->c, &epilogue->d, &epilogue->bias};
    for (size_t i = 0; i < COUNT_OF(matrices); i++)
        *matrices[i] = matrix_from_batch(*matrices[i], count);
    gemm->batch -= count;
}

CUresult gemm_run(const Gemm *gemm, Workspace workspace, CUstream stream) {
    if (gemm->epilogue.auxiliary.address && gemm->batch > MAX_GRID_BATCH) {
        library_refuse("an auxiliary epilogue on a batch of over %d", MAX_GRID_BATCH);
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    Card card;
    TRY(library_card(&card));
    if (gemm_is_better_as_real(gemm, &card))
        return gemm_run_as_real(gemm, workspace, stream);
    for (Gemm rest = *gemm; rest.m && rest.n && rest.batch > 0;
         drop_from_batch(&rest, MAX_GRID_BATCH)) {
        Steps steps;
        TRY(list_steps(&rest, &steps));
        TRY(run_steps(&steps, workspace, stream));
    }
    return CUDA_SUCCESS;
}

CUresult gemm_workspace_bytes(const Gemm *gemm, size_t *bytes) {
    Steps steps = {0};
    if (gemm->m && gemm->n && gemm->batch)
        TRY(list_steps(gemm, &steps));
    *bytes = scratch_bytes(&steps);
    return CUDA_SUCCESS;
}
