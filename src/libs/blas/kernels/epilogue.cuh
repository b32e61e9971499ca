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

// Writes out sums that a warp has staged in shared memory, column by column. Lanes take rows, so
// accesses are coalesced at any alignment, and each has several columns in flight.
// D holds either Sum or Narrow.
template <typename Sum, typename Narrow>
struct SlabWriter {
    const ProductArguments &product;
    Sum alpha, beta;

    INLINE explicit SlabWriter(const ProductArguments &product)
        : product(product), alpha(load_scalar<Sum>(product.epilogue.alpha)),
          beta(load_scalar<Sum>(product.epilogue.beta)) {
    }

    template <int ROWS, int COLUMNS, int PITCH, typename Staged>
    INLINE void write(const Staged *slab, int first_row, int first_column) const {
        constexpr int GROUP = COLUMNS < 8 ? COLUMNS : 8;
        int rows = min(ROWS, product.m - first_row);
        int columns = min(COLUMNS, product.n - first_column);
#pragma unroll 1
        for (int j = 0; j < columns; j += GROUP) {
#pragma unroll 1
            for (int i = threadIdx.x % 32; i < rows; i += 32) {
                Sum values[GROUP];
                for (int g = 0; g < GROUP; g++)
                    values[g] = alpha * Sum(slab[(j + g) * PITCH + i]);
                write_group(values, first_row + i, first_column + j, columns - j);
            }
        }
    }

  private:
    template <typename Use>
    INLINE void with_output_type(Use use) const {
        if (is_same<Sum, Narrow> || product.epilogue.d.type == ELEMENT_F32)
            use(Sum{});
        else
            use(Narrow{});
    }

    template <int GROUP>
    INLINE void write_group(Sum (&values)[GROUP], int row, int column, int count) const {
        const Epilogue &epilogue = product.epilogue;
        unsigned batch = blockIdx.z * gridDim.y + blockIdx.y;
        if (!is_zero(beta))
            with_output_type([&](auto type) {
                auto *c = matrix_at<const decltype(type)>(epilogue.c, batch, row, column);
                decltype(type) old[GROUP];
                for (int g = 0; g < GROUP; g++) // past the edge, the last column again
                    old[g] = c[min(g, count - 1) * epilogue.c.column_stride];
                for (int g = 0; g < GROUP; g++)
                    values[g] = multiply_add(beta, Sum(old[g]), values[g]);
            });
        if (epilogue.bias.address)
            with_output_type([&](auto type) {
                Sum bias = Sum(*matrix_at<const decltype(type)>(epilogue.bias, batch, row, 0));
                for (Sum &value : values)
                    value = value + bias;
            });
        activate(epilogue.activation, values);
        with_output_type([&](auto type) {
            auto *d = matrix_at<decltype(type)>(epilogue.d, batch, row, column);
            for (int g = 0; g < GROUP; g++, d += epilogue.d.column_stride)
                if (g < count)
                    *d = decltype(type)(values[g]);
        });
    }
};
