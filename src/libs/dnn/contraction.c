#include "libs/dnn/contraction.h"

#include <stdio.h>
#include <stdlib.h>

extern KernelImage dnn_gemm_kernels, dnn_ampere_gemm_kernels;

enum { AMPERE = 80, CACHE_LINE_BYTES = 128, WARP = 32 };

Index index_of(Digit lone, bool lone_is_fastest, const Digit axes[AXES]) {
    Index index = {.count = 1};
    for (int i = 0; i < DIGITS; i++) {
        Digit digit = {.size = 1};
        if (i >= 1 && i <= AXES && axes) {
            digit = axes[i - 1];
            index.steps[i - 1] = (int32_t)digit.step;
        } else if (i == (lone_is_fastest ? 0 : DIGITS - 1)) {
            digit = lone;
        }
        index.sizes[i] = divisor(digit.size);
        index.a_strides[i] = digit.size > 1 ? (int32_t)digit.a_stride : 0;
        index.other_strides[i] = digit.size > 1 ? (int32_t)digit.other_stride : 0;
        index.count *= (uint32_t)digit.size;
    }
    return index;
}

Contraction plain_contraction(Index rows, int64_t columns, Index depth) {
    Contraction work = {.rows = rows, .columns = divisor(columns), .depth = depth};
    work.groups = divisor(1);
    work.alpha = scalar(1);
    for (int axis = 0; axis < AXES; axis++)
        work.window[axis].extent = 1;
    return work;
}

void contraction_find_edges(Contraction *work) {
    const Index *taps = work->taps_in_rows ? &work->rows : &work->depth;
    uint32_t bits = 0;
    for (int axis = 0; axis < AXES; axis++) {
        WindowAxis *window = &work->window[axis];
        int64_t by_rows = (int64_t)(work->rows.sizes[axis + 1].value - 1) * work->rows.steps[axis];
        int64_t by_depth =
            (int64_t)(work->depth.sizes[axis + 1].value - 1) * work->depth.steps[axis];
        bool leaves = window->origin + MIN(by_rows, 0) + MIN(by_depth, 0) < 0 ||
                      window->origin + MAX(by_rows, 0) + MAX(by_depth, 0) >= window->extent;
        window->taps = leaves ? taps->sizes[axis + 1].value : 0;
        window->first_bit = bits;
        bits += window->taps;
    }
}

bool contraction_fits_gemm(const Contraction *work) {
    return work->window[AXES - 1].first_bit + work->window[AXES - 1].taps <= TAP_BITS;
}

bool method_has_type(Method method, cudnnDataType_t type, const Card *card) {
    if (method == METHOD_TENSOR_GEMM && type == CUDNN_DATA_FLOAT && !library_may_use_tf32())
        return false;
    if (method == METHOD_TENSOR_GEMM)
        return type == CUDNN_DATA_HALF ||
               (type != CUDNN_DATA_DOUBLE && card->compute_capability >= AMPERE);
    return method == METHOD_DIRECT || type == type_of_sums(type);
}

// Less than this takes a card about as long as a launch does.
bool tf32_pays(double multiplications) {
    return multiplications >= 1 << 25;
}

typedef struct {
    uint32_t columns; // of a tile
    uint64_t blocks;
    uint32_t parts, part_depth;
} Tiling;

static uint64_t output_count(const Contraction *work) {
    return (uint64_t)work->rows.count * work->columns.value * work->groups.value;
}

static uint64_t tile_count(const Contraction *work, uint32_t columns) {
    return divide_up(work->rows.count, TILE_ROWS) * divide_up(work->columns.value, columns) *
           work->groups.value;
}

// Wide tiles gather less, but there must be enough of them to fill the card.
static uint32_t tile_columns(const Handle *handle, const Contraction *work, Algorithm algorithm) {
    uint32_t most = algorithm.method == METHOD_TENSOR_GEMM ? 4 * PANEL_COLUMNS
                    : algorithm.type == CUDNN_DATA_FLOAT   ? 2 * PANEL_COLUMNS
                                                           : PANEL_COLUMNS;
    uint32_t columns = PANEL_COLUMNS;
    while (columns < MIN(most, work->columns.value))
        columns *= 2;
    bool too_few = tile_count(work, columns) < (uint64_t)handle->card.sms;
    return too_few ? MIN(columns, 2 * PANEL_COLUMNS) : columns;
}

static Tiling choose_tiling(const Handle *handle, const Contraction *work, Algorithm algorithm) {
    Tiling tiling = {.blocks = thread_each(output_count(work)).blocks};
    uint64_t step = THREADS / 4, blocks_per_sm = 4;
    if (algorithm.method != METHOD_DIRECT) {
        tiling.columns = tile_columns(handle, work, algorithm);
        tiling.blocks = tile_count(work, tiling.columns);
        step = (uint64_t)TILE_CHUNKS * CHUNK_BYTES / type_bytes(algorithm.type);
        blocks_per_sm = 2;
    }
    // A part of fewer than four steps would cost more to add than it saves.
    uint64_t steps = MAX(divide_up(work->depth.count, step), 1);
    uint64_t parts = MIN(blocks_per_sm * (uint64_t)handle->card.sms / tiling.blocks, steps / 4);
    uint64_t part_steps = divide_up(steps, algorithm.may_split ? MAX(parts, 1) : 1);
    tiling.parts = (uint32_t)divide_up(steps, part_steps);
    tiling.part_depth = (uint32_t)(part_steps * step);
    return tiling;
}

size_t contraction_workspace(const Handle *handle, const Contraction *work, Algorithm algorithm) {
    uint32_t parts = choose_tiling(handle, work, algorithm).parts;
    return parts > 1 ? parts * output_count(work) * type_bytes(type_of_sums(algorithm.type)) : 0;
}

// A or B, as the lines of a tile see it.
typedef struct {
    const void *data;
    int32_t origin, group_stride;
    const Divisor *line_sizes;
    const int32_t *line_strides, *depth_strides;
    const WindowAxis *window; // NULL for B
} Operand;

static int64_t offset_of(const Divisor *sizes, const int32_t *strides, uint32_t number) {
    int64_t offset = 0;
    for (int i = 0; i < DIGITS; i++) {
        offset += (int64_t)(number % sizes[i].value) * strides[i];
        number /= sizes[i].value;
    }
    return offset;
}

// Whether each chunk of depth is aligned, contiguous, and either all padding or all data.
static bool has_vectors(const Contraction *work, const Operand *operand, int32_t per_chunk) {
    int64_t run = 1;
    bool in_run = true;
    bool aligned = (uintptr_t)operand->data % CHUNK_BYTES == 0 &&
                   operand->origin % per_chunk == 0 &&
                   (work->groups.value == 1 || operand->group_stride % per_chunk == 0);
    for (int i = 0; i < DIGITS; i++) {
        aligned &= operand->line_strides[i] % per_chunk == 0;
        if (work->depth.sizes[i].value == 1)
            continue;
        bool meets_padding = operand->window && i >= 1 && i <= AXES && operand->window[i - 1].taps;
        in_run &= operand->depth_strides[i] == run && !meets_padding;
        if (in_run)
            run *= work->depth.sizes[i].value;
        else
            aligned &= operand->depth_strides[i] % per_chunk == 0;
    }
    return aligned && run % per_chunk == 0;
}

// By the first load of the first warp.
static int cache_lines_touched(const Contraction *work, const Operand *operand, Walk walk,
                               int32_t per_chunk) {
    int64_t touched[WARP];
    int count = 0;
    for (uint32_t lane = 0; lane < WARP; lane++) {
        uint32_t line = walk == ALONG_ROWS ? lane : lane / TILE_CHUNKS;
        uint32_t depth = walk == ALONG_ROWS ? 0 : lane % TILE_CHUNKS * (uint32_t)per_chunk;
        int64_t offset = offset_of(operand->line_sizes, operand->line_strides, line) +
                         offset_of(work->depth.sizes, operand->depth_strides, depth);
        touched[count] = offset / ((int64_t)per_chunk * (CACHE_LINE_BYTES / CHUNK_BYTES));
        int earliest = 0;
        while (touched[earliest] != touched[count])
            earliest++;
        count += earliest == count;
    }
    return count;
}

static Walk choose_walk(const Contraction *work, const Operand *operand, cudnnDataType_t type) {
    int32_t per_chunk = (int32_t)(CHUNK_BYTES / type_bytes(type));
    if (has_vectors(work, operand, per_chunk))
        return IN_VECTORS;
    return cache_lines_touched(work, operand, ALONG_ROWS, per_chunk) <=
                   cache_lines_touched(work, operand, ALONG_DEPTH, per_chunk)
               ? ALONG_ROWS
               : ALONG_DEPTH;
}

static Status launch_gemm(const Handle *handle, Contraction *work, Algorithm algorithm,
                          Tiling tiling) {
    Index columns = index_of((Digit){work->columns.value, work->b_column, 0, 0}, true, NULL);
    Operand a = {work->a,          work->a_origin,       work->a_group,
                 work->rows.sizes, work->rows.a_strides, work->depth.a_strides,
                 work->window};
    Operand b = {work->b,       work->b_origin,    work->b_group,
                 columns.sizes, columns.a_strides, work->depth.other_strides,
                 NULL};
    work->a_walk = choose_walk(work, &a, algorithm.type);
    work->b_walk = choose_walk(work, &b, algorithm.type);

    bool is_tf32 = algorithm.method == METHOD_TENSOR_GEMM && algorithm.type == CUDNN_DATA_FLOAT;
    bool needs_ampere = is_tf32 || algorithm.type == CUDNN_DATA_BFLOAT16;
    char suffix[32];
    snprintf(suffix, sizeof suffix, "%s_%dx%u", is_tf32 ? "tf32" : type_name(algorithm.type),
             TILE_ROWS, tiling.columns);
    KernelImage *image = needs_ampere ? &dnn_ampere_gemm_kernels : &dnn_gemm_kernels;
    return dnn_launch(handle, (Grid){image, tiling.blocks, tiling.parts}, "implicit_gemm", suffix,
                      work);
}

static bool rows_are_nearer(const Contraction *work) {
    int64_t row_stride = offset_of(work->rows.sizes, work->rows.other_strides, 1);
    int64_t column_stride = work->columns.value > 1  ? work->c_column
                            : work->groups.value > 1 ? work->c_group
                                                     : INT32_MAX;
    return work->rows.count > 1 && llabs(row_stride) <= column_stride;
}

Status contraction_run(const Handle *handle, Contraction work, Algorithm algorithm,
                       Workspace workspace) {
    Tiling tiling = choose_tiling(handle, &work, algorithm);
    Scratch scratch;
    TRY(dnn_driver_status(scratch_acquire(&scratch, contraction_workspace(handle, &work, algorithm),
                                          workspace, handle->stream)));
    work.partial_sums = tiling.parts > 1 ? scratch.address : NULL;
    work.parts = tiling.parts;
    work.part_depth = tiling.part_depth;
    work.c_along_rows = rows_are_nearer(&work);

    const char *type = type_name(algorithm.type);
    Status status =
        algorithm.method == METHOD_DIRECT
            ? dnn_launch(handle, (Grid){NULL, tiling.blocks, tiling.parts}, "direct", type, &work)
            : launch_gemm(handle, &work, algorithm, tiling);
    if (status == SUCCESS && work.partial_sums)
        status = dnn_launch(handle, thread_each(output_count(&work)), "add_parts", type, &work);
    scratch_release(&scratch);
    return status;
}
