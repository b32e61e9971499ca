// A contraction as a tiled matrix product, whose tiles are gathered from the tensors as it goes.
//
// An element's address is its row's offset plus its depth's. Whether it is padding takes one AND:
// a tap of the filter has one bit for each axis, and a pixel has the bits of the taps that would
// take it over the edge. The next tile waits in registers while this one is multiplied.
#pragma once

#include "libs/dnn/kernels/contraction.cuh"
#include "libs/dnn/kernels/cores.cuh"

// A row or a depth that does not exist has every bit, and so meets one of these.
constexpr uint32_t ANY_ROW = 1U << TAP_BITS, ANY_DEPTH = 2U << TAP_BITS, MISSING = ~0U;

// For each of a run of rows or depths.
struct alignas(CHUNK_BYTES) Places {
    int32_t a[THREADS], other[THREADS];
    uint32_t masks[THREADS];
};

__device__ inline uint32_t tap_mask(const Contraction &work, const Place &place, bool is_row) {
    const Index &pixels = work.taps_in_rows ? work.depth : work.rows;
    const Index &taps = work.taps_in_rows ? work.rows : work.depth;
    uint32_t mask = is_row ? ANY_ROW : ANY_DEPTH;
#pragma unroll
    for (int axis = 0; axis < AXES; axis++) {
        const WindowAxis &window = work.window[axis];
        if (is_row == work.taps_in_rows) {
            mask |= window.taps ? 1U << (window.first_bit + place.along[axis]) : 0;
            continue;
        }
        uint32_t at = window.origin + place.along[axis] * pixels.steps[axis];
#pragma unroll 1
        for (uint32_t tap = 0; tap < window.taps; tap++, at += taps.steps[axis])
            mask |= uint32_t(at >= uint32_t(window.extent)) << (window.first_bit + tap);
    }
    return mask;
}

__device__ inline void list_place(const Contraction &work, bool is_row, uint32_t number,
                                  uint32_t end, Places &places) {
    Place place = locate(is_row ? work.rows : work.depth, number);
    places.a[threadIdx.x] = place.a;
    places.other[threadIdx.x] = place.other;
    places.masks[threadIdx.x] = number < end ? tap_mask(work, place, is_row) : MISSING;
}

// These read zeros if `clash` has any bit. They are PTX because nvcc would branch around each load.
#define UNLESS_CLASH(clash, load) "{ .reg .pred p; setp.eq.u32 p, " clash ", 0; @p " load "; }"

__device__ inline uint4 load_vector(const char *address, uint32_t clash) {
    uint4 bits = {};
    asm(UNLESS_CLASH("%5", "ld.global.nc.v4.b32 {%0, %1, %2, %3}, [%4]")
        : "+r"(bits.x), "+r"(bits.y), "+r"(bits.z), "+r"(bits.w)
        : "l"(address), "r"(clash));
    return bits;
}

template <int Bytes>
__device__ uint32_t load_bits(const char *address, uint32_t clash) {
    uint32_t bits = 0;
    if constexpr (Bytes == 2)
        asm(UNLESS_CLASH("%2", "ld.global.nc.u16 %0, [%1]")
            : "+r"(bits)
            : "l"(address), "r"(clash));
    else
        asm(UNLESS_CLASH("%2", "ld.global.nc.b32 %0, [%1]")
            : "+r"(bits)
            : "l"(address), "r"(clash));
    return bits;
}

// A thread's part in bringing a tile of A or B: the same chunk of every 32nd line.
template <typename T, int Count>
struct Gatherer {
    static constexpr int PER_CHUNK = CHUNK_BYTES / sizeof(T);

    Walk walk;
    uint32_t line, chunk;
    const char *starts[Count];
    uint32_t masks[Count];
    uint4 chunks[Count];

    __device__ explicit Gatherer(Walk how)
        : walk(how), line(how == ALONG_ROWS ? threadIdx.x % 32 : threadIdx.x / TILE_CHUNKS),
          chunk(how == ALONG_ROWS ? threadIdx.x / 32 : threadIdx.x % TILE_CHUNKS) {
    }

    __device__ void aim(int i, const void *tensor, int32_t offset, uint32_t mask) {
        starts[i] = static_cast<const char *>(tensor) + int64_t(offset) * sizeof(T);
        masks[i] = mask;
    }

    // The offsets and masks are those of the tile's depths.
    __device__ void fetch(const int32_t *offsets, const uint32_t *depth_masks) {
        offsets += chunk * PER_CHUNK;
        depth_masks += chunk * PER_CHUNK;
        if (walk == IN_VECTORS) {
#pragma unroll
            for (int i = 0; i < Count; i++)
                chunks[i] =
                    load_vector(starts[i] + int64_t(*offsets) * sizeof(T), masks[i] & *depth_masks);
            return;
        }
#pragma unroll
        for (int i = 0; i < Count; i++) {
            auto element = [&](int k, int byte) {
                const char *address = starts[i] + int64_t(offsets[k]) * sizeof(T) + byte;
                return load_bits<sizeof(T)>(address, masks[i] & depth_masks[k]);
            };
            auto word = [&](int w) {
                if constexpr (sizeof(T) == 2)
                    return __byte_perm(element(2 * w, 0), element(2 * w + 1, 0), 0x5410);
                else
                    return element(4 * w / sizeof(T), 4 * w % sizeof(T));
            };
            chunks[i] = {word(0), word(1), word(2), word(3)};
        }
    }

    template <typename Core>
    __device__ void deposit(Line *tile) const {
#pragma unroll
        for (int i = 0; i < Count; i++)
            tile[line + 32 * i][chunk] = Core::prepare(chunks[i]);
    }
};

// Which results a block owns. The grid is (row tiles * column tiles * groups, parts).
struct Tile {
    uint32_t row, column, group;

    __device__ Tile(const Contraction &work, uint32_t columns) {
        uint32_t across = (work.columns.value + columns - 1) / columns;
        uint32_t number = blockIdx.x / across;
        column = blockIdx.x % across * columns;
        group = take_digit(number, work.groups);
        row = number * TILE_ROWS;
    }
};

// Calls write(row, column, sum) for this thread's share of a panel.
template <typename R, typename Write>
__device__ void for_each_sum(uint32_t height, uint32_t width, const R *sums, bool along_rows,
                             Write write) {
    if (along_rows) {
        uint32_t row = threadIdx.x % TILE_ROWS;
#pragma unroll 1
        for (uint32_t column = threadIdx.x / TILE_ROWS; column < (row < height ? width : 0);
             column += THREADS / TILE_ROWS)
            write(row, column, sums[place_in_panel(row, column, true)]);
    } else {
        uint32_t column = threadIdx.x % PANEL_COLUMNS;
#pragma unroll 1
        for (uint32_t row = threadIdx.x / PANEL_COLUMNS; row < (column < width ? height : 0);
             row += THREADS / PANEL_COLUMNS)
            write(row, column, sums[place_in_panel(row, column, false)]);
    }
}

// The two common cases have short loops of their own.
template <typename T>
__device__ void write_panel(const Contraction &work, Tile corner, const Places &rows,
                            const Real<T> *sums, bool along_rows) {
    using R = Real<T>;
    uint32_t height = min(work.rows.count - corner.row, TILE_ROWS);
    uint32_t width = min(work.columns.value - corner.column, PANEL_COLUMNS);
    Output first = {corner.row, corner.column, corner.group, 0};
    if (work.partial_sums) {
        R *to = static_cast<R *>(work.partial_sums) + partial_sum_at(work, first, blockIdx.y);
        for_each_sum(height, width, sums, true, [&](uint32_t row, uint32_t column, R sum) {
            to[column * work.rows.count + row] = sum;
        });
    } else if (!work.addend && !work.bias && !work.relu) {
        int32_t origin = result_at(work, first);
        for_each_sum(height, width, sums, along_rows, [&](uint32_t row, uint32_t column, R sum) {
            store<T>(work.c, origin + rows.other[row] + column * work.c_column,
                     sum * value_of<T>(work.alpha));
        });
    } else {
        for_each_sum(height, width, sums, along_rows, [&](uint32_t row, uint32_t column, R sum) {
            Output output = {first.row + row, first.column + column, first.group, rows.other[row]};
            write_result<T>(work, output, sum);
        });
    }
}

template <typename Core>
__device__ void implicit_gemm(const Contraction &work) {
    using T = typename Core::Element;
    constexpr uint32_t COLUMNS = Core::PANELS * PANEL_COLUMNS;
    constexpr uint32_t PER_CHUNK = CHUNK_BYTES / sizeof(T), TILE_DEPTH = TILE_CHUNKS * PER_CHUNK;
    __shared__ union alignas(32) {
        Line lines[TILE_ROWS + COLUMNS];
        Real<T> results[TILE_ROWS * PANEL_ROW_PITCH];
    } shared;
    __shared__ Places rows, depths;
    Line *a_tile = shared.lines, *b_tile = shared.lines + TILE_ROWS;

    Tile tile(work, COLUMNS);
    if (threadIdx.x < TILE_ROWS)
        list_place(work, true, tile.row + threadIdx.x, work.rows.count, rows);
    __syncthreads();
    Gatherer<T, TILE_ROWS / 32> a(work.a_walk);
    Gatherer<T, Core::PANELS> b(work.b_walk);
#pragma unroll
    for (int i = 0; i < TILE_ROWS / 32; i++) {
        uint32_t row = a.line + 32 * i;
        a.aim(i, work.a, work.a_origin + tile.group * work.a_group + rows.a[row], rows.masks[row]);
    }
#pragma unroll
    for (int i = 0; i < Core::PANELS; i++) {
        uint32_t column = tile.column + b.line + 32 * i;
        b.aim(i, work.b, work.b_origin + tile.group * work.b_group + column * work.b_column,
              column < work.columns.value ? ANY_ROW : MISSING);
    }

    // Each turn fetches one tile and multiplies the one before it.
    Core core;
    bool has_results = tile.row + core.row / 32 * 32 < work.rows.count &&
                       tile.column + core.column < work.columns.value;
    uint32_t first = blockIdx.y * work.part_depth;
    uint32_t depth = min(work.depth.count - first, work.part_depth);
#pragma unroll 1
    for (uint32_t fetched = 0; fetched < depth + TILE_DEPTH; fetched += TILE_DEPTH) {
        uint32_t listed = fetched % THREADS;
        if (fetched < depth) {
            if (listed == 0) {
                if (threadIdx.x / TILE_DEPTH * TILE_DEPTH < depth - fetched)
                    list_place(work, false, first + fetched + threadIdx.x, first + depth, depths);
                __syncthreads();
            }
            a.fetch(depths.a + listed, depths.masks + listed);
            b.fetch(depths.other + listed, depths.masks + listed);
        }
        if (fetched > 0 && has_results) {
            uint32_t left = min(depth + TILE_DEPTH - fetched, TILE_DEPTH);
            core.multiply(a_tile, b_tile, (left + PER_CHUNK - 1) / PER_CHUNK);
        }
        __syncthreads();
        if (fetched < depth) {
            a.template deposit<Core>(a_tile);
            b.template deposit<Core>(b_tile);
            __syncthreads();
        }
    }

    bool along_rows = work.c_along_rows || work.partial_sums;
#pragma unroll 1
    for (int panel = 0; panel < Core::PANELS && tile.column < work.columns.value; panel++) {
#pragma unroll
        for (int i = 0; i < Core::PANELS; i++) // registers cannot be indexed
            if (i == panel)
                core.write(i, shared.results, along_rows);
        __syncthreads();
        write_panel<T>(work, tile, rows, shared.results, along_rows);
        __syncthreads();
        tile.column += PANEL_COLUMNS;
    }
}

#define TENSOR_KERNELS(name, ...)                                                                  \
    KERNEL(name##_128x32, Contraction, implicit_gemm<TensorCore<__VA_ARGS__, 1>>)                  \
    KERNEL(name##_128x64, Contraction, implicit_gemm<TensorCore<__VA_ARGS__, 2>>)                  \
    KERNEL(name##_128x128, Contraction, implicit_gemm<TensorCore<__VA_ARGS__, 4>>)
