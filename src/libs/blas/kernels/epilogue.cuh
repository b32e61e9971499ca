// From sums to D.
#pragma once

#include "libs/blas/kernels/numbers.cuh"

// cuBLASLt defines GELU as x / 2 * (1 + tanh(u)), with u = sqrt(2 / pi) * (x + 0.044715 x^3).
// That is x times the logistic function of 2u.
constexpr float GELU_LINEAR = 2 * 0.7978845608f, GELU_CUBIC = GELU_LINEAR * 0.044715f;

INLINE float gelu_gate(float x) {
    return __fdividef(1, 1 + __expf(-x * (GELU_LINEAR + GELU_CUBIC * x * x)));
}

template <typename Sum>
constexpr bool has_activations = is_same<Sum, f32> || is_same<Sum, f64>;

template <typename Sum, int COUNT>
INLINE void activate(Activation activation, Sum (&values)[COUNT]) {
    if constexpr (has_activations<Sum>) {
        if (activation == ACTIVATION_RELU) {
            for (Sum &value : values)
                value = value < 0 ? 0 : value;
        } else if (is_same<Sum, f32> && activation == ACTIVATION_GELU) {
            for (Sum &value : values)
                value *= gelu_gate(value);
        }
    }
}

// One element, up to its activation.
template <typename Sum>
INLINE Sum scale_and_add(const Epilogue &epilogue, unsigned batch, int row, int column, Sum sum) {
    Sum alpha = load_scalar<Sum>(epilogue.alpha), beta = load_scalar<Sum>(epilogue.beta);
    Sum value = is_zero(alpha) ? Sum{} : alpha * sum;
    if (!is_zero(beta))
        value = multiply_add(beta, load_element<Sum>(epilogue.c, batch, row, column), value);
    if (epilogue.bias.address)
        value = value + load_element<Sum>(epilogue.bias, batch, row, column);
    return value;
}

// Where a block's work lies. Neighbouring blocks share factors, so that a wave fits in L2.
template <int ROWS, int COLUMNS>
struct BlockPlace {
    static constexpr unsigned BAND = 1024 / ROWS; // tiles down, before the next column of them
    int row, column, k, depth;

    INLINE BlockPlace(const ProductArguments &product, bool reads_factors) {
        unsigned down = (product.m - 1u) / ROWS + 1, across = (product.n - 1u) / COLUMNS + 1;
        unsigned band = blockIdx.x / (BAND * across), within = blockIdx.x % (BAND * across);
        unsigned height = min(BAND, down - band * BAND);
        row = (band * BAND + within % height) * ROWS;
        column = within / height * COLUMNS;
        k = blockIdx.y * product.k_per_split;
        depth = reads_factors ? min(product.k_per_split, product.k - k) : 0;
    }
};

template <typename T, int SIZE_>
struct alignas(sizeof(T) * SIZE_) Pack {
    static constexpr int SIZE = SIZE_;
    T at[SIZE];
};

// Writes out the sums that a warp has staged in shared memory, a slab of columns at a time. A lane
// takes WIDTH rows, which C and D must hold side by side and aligned, and has several columns in
// flight. D holds either Sum or Narrow.
template <typename Sum, typename Narrow, int ROWS, int COLUMNS, int WIDTH>
class SlabWriter {
    static constexpr int LANES_DOWN = ROWS / WIDTH < 32 ? ROWS / WIDTH : 32, STEP = 32 / LANES_DOWN;
    static constexpr int MOST = WIDTH == 1 ? 8 : 4;
    static constexpr int GROUP = COLUMNS / STEP < MOST ? COLUMNS / STEP : MOST;

    const Epilogue &epilogue;
    Sum alpha, beta;
    const void *c, *bias; // at the lane's first row and column
    void *d;
    int lane_row = threadIdx.x % LANES_DOWN * WIDTH, lane_column = threadIdx.x % 32 / LANES_DOWN;
    int rows_left, columns_left;

    template <typename Use>
    INLINE void with_output_type(Use use) const {
        if (is_same<Sum, Narrow> || epilogue.d.type == ELEMENT_F32)
            use(Sum{});
        else
            use(Narrow{});
    }

    template <typename T>
    static INLINE Pack<T, WIDTH> *pack_at(const void *first, const Matrix &matrix, int i, int j) {
        __builtin_assume(__isGlobal(first));
        return (Pack<T, WIDTH> *)((T *)first + i * matrix.row_stride + j * matrix.column_stride);
    }

    INLINE void write_group(Sum (&values)[GROUP * WIDTH], int i, int j) const {
        int left = columns_left - j;
        if (!is_zero(beta))
            with_output_type([&](auto type) {
                Pack<decltype(type), WIDTH> old[GROUP];
                for (int g = 0; g < GROUP; g++) // past the edge, the first column again
                    old[g] = *pack_at<decltype(type)>(c, epilogue.c, i,
                                                      g * STEP < left ? j + g * STEP : j);
                for (int v = 0; v < GROUP * WIDTH; v++)
                    values[v] = multiply_add(beta, Sum(old[v / WIDTH].at[v % WIDTH]), values[v]);
            });
        if (epilogue.bias.address)
            with_output_type([&](auto type) {
                __builtin_assume(__isGlobal(bias));
                for (int v = 0; v < GROUP * WIDTH; v++)
                    values[v] = values[v] + Sum(((const decltype(type) *)bias)[i + v % WIDTH]);
            });
        activate(epilogue.activation, values);
        with_output_type([&](auto type) {
            using T = decltype(type);
            T *to = pack_at<T>(d, epilogue.d, i, j)->at;
            for (int g = 0; g < GROUP; g++, to += STEP * epilogue.d.column_stride) {
                Pack<T, WIDTH> pack;
                for (int w = 0; w < WIDTH; w++)
                    pack.at[w] = T(values[g * WIDTH + w]);
                if (g * STEP < left)
                    *(Pack<T, WIDTH> *)to = pack;
            }
        });
    }

  public:
    INLINE SlabWriter(const ProductArguments &product, int warp_row, int warp_column)
        : epilogue(product.epilogue), alpha(load_scalar<Sum>(epilogue.alpha)),
          beta(load_scalar<Sum>(epilogue.beta)) {
        unsigned batch = blockIdx.z * gridDim.y + blockIdx.y;
        int row = warp_row + lane_row, column = warp_column + lane_column;
        rows_left = product.m - row;
        columns_left = product.n - column;
        with_output_type([&](auto type) {
            using T = decltype(type);
            c = is_zero(beta) ? nullptr : matrix_at<T>(epilogue.c, batch, row, column);
            d = matrix_at<T>(epilogue.d, batch, row, column);
            bias = (const T *)epilogue.bias.address + batch * epilogue.bias.batch_stride + row;
        });
    }

    // `first` counts columns from the warp's first.
    template <int PITCH, typename Staged>
    INLINE void write(const Staged *slab, int first) const {
        slab += lane_column * PITCH + lane_row;
#pragma unroll 1
        for (int j = 0; j < COLUMNS && first + j < columns_left; j += GROUP * STEP) {
#pragma unroll 1
            for (int i = 0; i < ROWS && i < rows_left; i += LANES_DOWN * WIDTH) {
                Sum values[GROUP * WIDTH];
                for (int g = 0; g < GROUP; g++) {
                    auto pack = *(const Pack<Staged, WIDTH> *)&slab[(j + g * STEP) * PITCH + i];
                    for (int w = 0; w < WIDTH; w++)
                        values[g * WIDTH + w] = alpha * Sum(pack.at[w]);
                }
                write_group(values, i, first + j);
            }
        }
    }
};
