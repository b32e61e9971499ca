// Recurrent networks, against the equations in cuDNN's manual. Their gradients come from those by
// the complex step: a tiny imaginary part in one input gives the derivative, exact to rounding.
#include "libs/dnn/tensors.h"

enum { INPUTS = 3, CELLS = 4, LAYERS = 2, BATCH = 3, STEPS = 4, ROWS = 8, WIDEST = 2 * CELLS };
enum { X, HIDDEN, CELL, WEIGHTS, PARTS }; // the outputs are the first three
static const int lengths[BATCH] = {4, 3, 1}, first_rows[STEPS] = {0, 3, 5, 7};

typedef struct {
    cudnnRNNMode_t mode;
    int gates, outputs;
    cudnnRNNDescriptor_t descriptor;
    Array in[PARTS], out[PARTS], in_gradients[PARTS], out_gradients[PARTS];
    const Number *matrices[2 * LAYERS][9], *biases[2 * LAYERS][9];
} Network;

static Number affine(const Network *network, int layer, int id, int row, const Number *x,
                     int width) {
    Number sum = network->biases[layer][id] ? network->biases[layer][id][row] : 0;
    for (int i = 0; i < width; i++)
        sum += network->matrices[layer][id][row * width + i] * x[i];
    return sum;
}

static Number sigmoid(Number x) {
    return 1 / (1 + cexp(-x));
}

static void step(const Network *network, int layer, const Number *x, Number *h, Number *c) {
    Number next[CELLS];
    for (int i = 0; i < CELLS; i++) {
        Number a[4] = {0}, b[4] = {0};
        for (int gate = 0; gate < network->gates; gate++) {
            a[gate] = affine(network, layer, gate, i, x, layer < 2 ? INPUTS : 2 * network->outputs);
            b[gate] = affine(network, layer, network->gates + gate, i, h, network->outputs);
        }
        Number first = a[0] + b[0], second = sigmoid(a[1] + b[1]);
        if (network->mode == CUDNN_LSTM) {
            c[i] = second * c[i] + sigmoid(first) * ctanh(a[2] + b[2]);
            next[i] = sigmoid(a[3] + b[3]) * ctanh(c[i]);
        } else if (network->mode == CUDNN_GRU) {
            next[i] = (1 - second) * ctanh(a[2] + sigmoid(first) * b[2]) + second * h[i];
        } else {
            next[i] = network->mode == CUDNN_RNN_TANH ? ctanh(first) : creal(first) > 0 ? first : 0;
        }
    }
    for (int i = 0; i < network->outputs; i++)
        h[i] = network->outputs < CELLS ? affine(network, layer, 8, i, next, CELLS) : next[i];
}

// Fills in the outputs' mirrors, and returns their dot product with the outputs' gradients.
static Number solve(Network *network) {
    size_t width = (size_t)network->outputs;
    Number between[ROWS * WIDEST], loss = 0;
    for (int part = HIDDEN; part <= CELL; part++)
        memcpy(network->out[part].values, network->in[part].values,
               network->in[part].count * sizeof(Number));
    for (size_t i = 0; i < (size_t)2 * LAYERS * BATCH; i++) {
        int layer = (int)i / BATCH, sequence = (int)i % BATCH, length = lengths[sequence];
        Number *h = network->out[HIDDEN].values + i * width;
        Number *y = (layer < 2 ? between : network->out[X].values) + (size_t)layer % 2 * width;
        for (int turn = 0; turn < length; turn++) {
            size_t row =
                (size_t)first_rows[layer % 2 ? length - 1 - turn : turn] + (size_t)sequence;
            step(network, layer,
                 layer < 2 ? network->in[X].values + row * INPUTS : between + row * 2 * width, h,
                 network->out[CELL].values + i * CELLS);
            memcpy(y + row * 2 * width, h, width * sizeof(Number));
        }
    }
    for (int part = X; part <= CELL; part++)
        for (size_t i = 0; i < network->out[part].count; i++)
            loss += network->out[part].values[i] * network->out_gradients[part].values[i];
    return loss;
}

static const Number *mirror_of(const Array *array, const void *address) {
    return address ? array->values + ((const double *)address - (double *)array->device) : NULL;
}

static void fill(Network *network) {
    size_t bytes, width = (size_t)network->outputs, states = (size_t)2 * LAYERS * BATCH;
    assert_ok(cudnnGetRNNWeightSpaceSize(handle, network->descriptor, &bytes));
    size_t counts[PARTS] = {(size_t)ROWS * INPUTS, states * width, states * CELLS, bytes / 8};
    for (int part = 0; part < PARTS; part++) {
        Array *in = &network->in[part];
        *in = array_random(CUDA_R_64F, counts[part]);
        for (size_t i = 0; i < in->count; i++)
            in->values[i] = random_up_to(9999) / 10001.0 - 0.5;
        array_upload(in);
        size_t outputs = part == X ? width * ROWS * 2 : counts[part];
        network->in_gradients[part] = array_random(CUDA_R_64F, counts[part]);
        network->out[part] = array_poisoned(CUDA_R_64F, outputs);
        network->out_gradients[part] = array_random(CUDA_R_64F, outputs);
    }
    const Array *weights = &network->in[WEIGHTS];
    for (int layer = 0; layer < 2 * LAYERS; layer++)
        for (int id = 0; id < 2 * network->gates + (network->mode == CUDNN_LSTM); id++) {
            void *matrix, *bias;
            assert_ok(cudnnGetRNNWeightParams(handle, network->descriptor, layer, bytes,
                                              weights->device, id, NULL, &matrix, NULL, &bias));
            network->matrices[layer][id] = mirror_of(weights, matrix);
            network->biases[layer][id] = mirror_of(weights, bias);
        }
}

static cudnnRNNDataDescriptor_t sequences(int width) {
    cudnnRNNDataDescriptor_t data;
    assert_ok(cudnnCreateRNNDataDescriptor(&data));
    assert_ok(cudnnSetRNNDataDescriptor(data, CUDNN_DATA_DOUBLE,
                                        CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED, STEPS, BATCH, width,
                                        lengths, NULL));
    return data;
}

static void run(const Network *network) {
    cudnnRNNDescriptor_t rnn = network->descriptor;
    cudnnRNNDataDescriptor_t x = sequences(INPUTS), y = sequences(2 * network->outputs);
    size_t work_bytes, kept_bytes, bytes = network->in[WEIGHTS].count * 8;
    assert_ok(cudnnGetRNNTempSpaceSizes(handle, rnn, CUDNN_FWD_MODE_TRAINING, x, &work_bytes,
                                        &kept_bytes));
    void *work = array_poisoned(CUDA_R_64F, work_bytes / 8).device;
    void *kept = array_poisoned(CUDA_R_64F, kept_bytes / 8).device;
    const Array *in = network->in, *out = network->out;
    const Array *din = network->in_gradients, *dout = network->out_gradients;
    assert_ok(cudnnRNNForward(handle, rnn, CUDNN_FWD_MODE_TRAINING, NULL, x, in[X].device, y,
                              out[X].device, NULL, in[HIDDEN].device, out[HIDDEN].device, NULL,
                              in[CELL].device, out[CELL].device, bytes, in[WEIGHTS].device,
                              work_bytes, work, kept_bytes, kept));
    assert_ok(cudnnRNNBackwardData_v8(handle, rnn, NULL, y, out[X].device, dout[X].device, x,
                                      din[X].device, NULL, in[HIDDEN].device, dout[HIDDEN].device,
                                      din[HIDDEN].device, NULL, in[CELL].device, dout[CELL].device,
                                      din[CELL].device, bytes, in[WEIGHTS].device, work_bytes, work,
                                      kept_bytes, kept));
    assert_ok(cudnnRNNBackwardWeights_v8(handle, rnn, CUDNN_WGRAD_MODE_ADD, NULL, x, in[X].device,
                                         NULL, in[HIDDEN].device, y, out[X].device, bytes,
                                         din[WEIGHTS].device, work_bytes, work, kept_bytes, kept));
    assert_ok(cudnnDestroyRNNDataDescriptor(x) || cudnnDestroyRNNDataDescriptor(y));
}

static void check(cudnnRNNMode_t mode, int gates, int outputs, cudnnRNNBiasMode_t bias) {
    Network network = {.mode = mode, .gates = gates, .outputs = outputs};
    assert_ok(cudnnCreateRNNDescriptor(&network.descriptor));
    assert_ok(cudnnSetRNNDescriptor_v8(network.descriptor, CUDNN_RNN_ALGO_STANDARD, mode, bias,
                                       CUDNN_BIDIRECTIONAL, CUDNN_LINEAR_INPUT, CUDNN_DATA_DOUBLE,
                                       CUDNN_DATA_DOUBLE, CUDNN_DEFAULT_MATH, INPUTS, CELLS,
                                       outputs, LAYERS, NULL, 0));
    fill(&network);
    run(&network);
    for (int part = 0; part < PARTS; part++) {
        if (part == CELL && mode != CUDNN_LSTM)
            continue;
        Number *gradients = network.in_gradients[part].values;
        for (size_t i = 0; i < network.in[part].count; i++) {
            network.in[part].values[i] += 0x1p-100 * I;
            gradients[i] = (part == WEIGHTS ? gradients[i] : 0) + cimag(solve(&network)) * 0x1p100;
            network.in[part].values[i] = creal(network.in[part].values[i]);
        }
        array_expect(&network.in_gradients[part], 1e-12);
        if (part != WEIGHTS)
            array_expect(&network.out[part], 1e-12);
    }
    assert_ok(cudnnDestroyRNNDescriptor(network.descriptor));
}

static void each_cell(void **state) {
    (void)state;
    check(CUDNN_LSTM, 4, CELLS, CUDNN_RNN_DOUBLE_BIAS);
    check(CUDNN_LSTM, 4, 2, CUDNN_RNN_SINGLE_INP_BIAS);
    check(CUDNN_GRU, 3, CELLS, CUDNN_RNN_DOUBLE_BIAS);
    check(CUDNN_RNN_TANH, 1, CELLS, CUDNN_RNN_NO_BIAS);
    check(CUDNN_RNN_RELU, 1, CELLS, CUDNN_RNN_SINGLE_REC_BIAS);
}

int test_recurrent(void) {
    const struct CMUnitTest tests[] = {TENSOR_TEST(each_cell)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
