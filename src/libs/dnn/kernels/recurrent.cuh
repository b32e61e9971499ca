// What a recurrent layer does between its matrix products, with a thread for each unit of each
// sequence. Gates are in cuDNN's order: input, forget, new and output for an LSTM; reset, update
// and new for a GRU.
#pragma once

#include "libs/dnn/kernels/numbers.cuh"

template <typename R>
__device__ R sigmoid(R x) {
    return 1 / (1 + exp(-x));
}

// One thread's elements of the gates.
template <typename T>
struct Unit {
    using R = Real<T>;
    const CellStep &step;
    uint32_t number = thread_number(), column, first_gate, output;

    __device__ explicit Unit(const CellStep &all) : step(all) {
        uint32_t sequence = number;
        column = take_digit(sequence, step.width);
        uint32_t gates = step.kind == CELL_LSTM ? 4 : step.kind == CELL_GRU ? 3 : 1;
        first_gate = sequence * gates * step.width.value + column;
        output = sequence * step.output_stride + column;
    }

    __device__ R get(const void *gates, int gate) const {
        return load<T>(gates, first_gate + gate * step.width.value);
    }

    __device__ void set(void *gates, int gate, R value) const {
        store<T>(gates, first_gate + gate * step.width.value, value);
    }

    __device__ R biased(const void *gates, const void *bias, int gate) const {
        return get(gates, gate) + (bias ? load<T>(bias, gate * step.width.value + column) : 0);
    }

    __device__ R from_input(int gate) const {
        return biased(step.input_gates, step.input_bias, gate);
    }

    __device__ R from_state(int gate) const {
        return biased(step.state_gates, step.state_bias, gate);
    }

    __device__ R sum(int gate) const {
        return from_input(gate) + from_state(gate);
    }

    __device__ void keep(int gate, R value) const {
        set(step.input_gates, gate, value);
    }

    __device__ R kept(int gate) const {
        return get(step.input_gates, gate);
    }

    __device__ void set_gradient(int gate, R value) const {
        set(step.input_gates, gate, value);
        set(step.state_gates, gate, value);
    }
};

template <typename T>
__device__ Real<T> lstm_forward(const Unit<T> &unit) {
    using R = Real<T>;
    R input = sigmoid(unit.sum(0)), forget = sigmoid(unit.sum(1));
    R fresh = tanh(unit.sum(2)), output = sigmoid(unit.sum(3));
    R old_cell = load<T>(unit.step.cell, unit.number), cell = forget * old_cell + input * fresh;
    unit.keep(0, input);
    unit.keep(1, forget);
    unit.keep(2, fresh);
    unit.keep(3, output);
    store<T>(unit.step.old_cell, unit.number, old_cell);
    store<T>(unit.step.cell, unit.number, cell);
    return output * tanh(cell);
}

template <typename T>
__device__ void lstm_backward(const Unit<T> &unit, Real<T> dhidden) {
    using R = Real<T>;
    R input = unit.kept(0), forget = unit.kept(1), fresh = unit.kept(2), output = unit.kept(3);
    R old_cell = load<T>(unit.step.old_cell, unit.number);
    R squashed = tanh(forget * old_cell + input * fresh);
    R dcell = load<T>(unit.step.cell, unit.number) + dhidden * output * (1 - squashed * squashed);
    unit.set_gradient(0, dcell * fresh * input * (1 - input));
    unit.set_gradient(1, dcell * old_cell * forget * (1 - forget));
    unit.set_gradient(2, dcell * input * (1 - fresh * fresh));
    unit.set_gradient(3, dhidden * squashed * output * (1 - output));
    store<T>(unit.step.cell, unit.number, dcell * forget);
}

template <typename T>
__device__ Real<T> gru_forward(const Unit<T> &unit, Real<T> old_hidden) {
    using R = Real<T>;
    R reset = sigmoid(unit.sum(0)), update = sigmoid(unit.sum(1));
    R recalled = unit.from_state(2), fresh = tanh(unit.from_input(2) + reset * recalled);
    unit.keep(0, reset);
    unit.keep(1, update);
    unit.keep(2, fresh);
    unit.set(unit.step.state_gates, 2, recalled);
    return fresh + update * (old_hidden - fresh);
}

// Returns the part of the old state's gradient that goes through no matrix.
template <typename T>
__device__ Real<T> gru_backward(const Unit<T> &unit, Real<T> dhidden) {
    using R = Real<T>;
    R reset = unit.kept(0), update = unit.kept(1), fresh = unit.kept(2);
    R recalled = unit.get(unit.step.state_gates, 2);
    R old_hidden = load<T>(unit.step.old_hidden, unit.number);
    R dfresh = dhidden * (1 - update) * (1 - fresh * fresh);
    unit.set_gradient(0, dfresh * recalled * reset * (1 - reset));
    unit.set_gradient(1, dhidden * (old_hidden - fresh) * update * (1 - update));
    unit.set(unit.step.input_gates, 2, dfresh);
    unit.set(unit.step.state_gates, 2, dfresh * reset);
    return dhidden * update;
}

template <typename T>
__device__ void cell_forward(const CellStep &step) {
    Unit<T> unit(step);
    if (unit.number >= step.count)
        return;
    Real<T> old_hidden = step.hidden ? load<T>(step.hidden, unit.number) : 0, hidden;
    if (step.kind == CELL_LSTM) {
        hidden = lstm_forward(unit);
    } else if (step.kind == CELL_GRU) {
        hidden = gru_forward(unit, old_hidden);
    } else {
        Real<T> sum = unit.sum(0);
        hidden = step.kind == CELL_TANH ? tanh(sum) : sum < 0 ? 0 : sum;
        unit.keep(0, hidden);
    }
    store<T>(step.output, unit.output, hidden);
    if (step.hidden) {
        store<T>(step.old_hidden, unit.number, old_hidden);
        store<T>(step.hidden, unit.number, hidden);
    }
}

template <typename T>
__device__ void cell_backward(const CellStep &step) {
    Unit<T> unit(step);
    if (unit.number >= step.count)
        return;
    Real<T> dhidden = load<T>(step.output, unit.output);
    if (step.hidden)
        dhidden += load<T>(step.hidden, unit.number);
    if (step.kind == CELL_LSTM) {
        lstm_backward(unit, dhidden);
    } else if (step.kind == CELL_GRU) {
        store<T>(step.hidden, unit.number, gru_backward(unit, dhidden));
    } else {
        Real<T> hidden = unit.kept(0);
        unit.set_gradient(0, dhidden * (step.kind == CELL_TANH ? 1 - hidden * hidden : hidden > 0));
    }
}

// The number at any place in a SplitMix64 sequence, as a fraction.
__device__ inline f32 random_fraction(uint64_t seed, uint64_t place) {
    uint64_t bits = seed + (place + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return f32(uint32_t(bits >> 40)) * 0x1p-24F;
}

template <typename T>
__device__ void drop_out(const Dropout &work) {
    uint32_t i = thread_number();
    if (i >= work.count)
        return;
    bool *mask = static_cast<bool *>(work.mask);
    if (work.state)
        mask[i] =
            random_fraction(work.state->seed, work.state->drawn + i) >= work.probability.narrow;
    Real<T> kept_share = 1 - value_of<T>(work.probability);
    store<T>(work.values, i, mask[i] ? load<T>(work.values, i) / kept_share : 0);
}

__device__ inline void seed_dropout(const DropoutChange &change) {
    *change.state = {change.value, 0};
}

__device__ inline void advance_dropout(const DropoutChange &change) {
    change.state->drawn += change.value;
}

KERNELS(rnn_cell_forward, CellStep, cell_forward)
KERNELS(rnn_cell_backward, CellStep, cell_backward)
KERNELS(dropout, Dropout, drop_out)
KERNEL(dropout_state_seed, DropoutChange, seed_dropout)
KERNEL(dropout_state_advance, DropoutChange, advance_dropout)
