#include <stdlib.h>

#include "libs/dnn/rnn.h"

DESCRIPTOR(Dropout, .probability = 0)
DESCRIPTOR(RNN, .layers = 0)

cudnnStatus_t cudnnDropoutGetStatesSize(cudnnHandle_t handle, size_t *sizeInBytes) {
    REQUIRE_POINTERS(handle && sizeInBytes);
    *sizeInBytes = sizeof(DropoutState);
    return SUCCESS;
}

cudnnStatus_t cudnnRestoreDropoutDescriptor(cudnnDropoutDescriptor_t dropoutDesc,
                                            cudnnHandle_t handle, float dropout, void *states,
                                            size_t stateSizeInBytes, unsigned long long seed) {
    REQUIRE_POINTERS(dropoutDesc && handle);
    REQUIRE(dropout >= 0 && dropout <= 1, "the probability is not between 0 and 1");
    REQUIRE(!states || stateSizeInBytes >= sizeof(DropoutState), "the state is too small");
    *dropoutDesc = (DropoutSettings){dropout, states, seed};
    return SUCCESS;
}

cudnnStatus_t cudnnSetDropoutDescriptor(cudnnDropoutDescriptor_t dropoutDesc, cudnnHandle_t handle,
                                        float dropout, void *states, size_t stateSizeInBytes,
                                        unsigned long long seed) {
    TRY(cudnnRestoreDropoutDescriptor(dropoutDesc, handle, dropout, states, stateSizeInBytes,
                                      seed));
    if (!states)
        return SUCCESS;
    return dnn_launch(handle, (Grid){0}, "dropout_state", "seed", &(DropoutChange){states, seed});
}

// The algorithms differ only in speed, and sums are always at least f32.
cudnnStatus_t cudnnSetRNNDescriptor_v8(cudnnRNNDescriptor_t rnnDesc, cudnnRNNAlgo_t algo,
                                       cudnnRNNMode_t cellMode, cudnnRNNBiasMode_t biasMode,
                                       cudnnDirectionMode_t dirMode, cudnnRNNInputMode_t inputMode,
                                       cudnnDataType_t dataType, cudnnDataType_t mathPrec,
                                       cudnnMathType_t mathType, int32_t inputSize,
                                       int32_t hiddenSize, int32_t projSize, int32_t numLayers,
                                       cudnnDropoutDescriptor_t dropoutDesc, uint32_t auxFlags) {
    static const struct {
        CellKind kind;
        int gates;
    } cells[] = {[CUDNN_RNN_RELU] = {CELL_RELU, 1},
                 [CUDNN_RNN_TANH] = {CELL_TANH, 1},
                 [CUDNN_LSTM] = {CELL_LSTM, 4},
                 [CUDNN_GRU] = {CELL_GRU, 3}};
    REQUIRE_POINTERS(rnnDesc);
    REQUIRE((unsigned)algo < CUDNN_RNN_ALGO_COUNT && (unsigned)cellMode < COUNT_OF(cells) &&
                (unsigned)biasMode <= CUDNN_RNN_SINGLE_REC_BIAS &&
                auxFlags <= CUDNN_RNN_PADDED_IO_ENABLED,
            "no such algorithm, cell, bias or flag");
    REQUIRE(inputSize > 0 && projSize > 0 && numLayers > 0, "a size is not positive");
    REQUIRE(projSize == hiddenSize || (cellMode == CUDNN_LSTM && projSize < hiddenSize),
            "only an LSTM can project, and only to fewer units");
    REFUSE_UNLESS(inputMode == CUDNN_LINEAR_INPUT, "CUDNN_SKIP_INPUT");
    REFUSE_UNLESS(type_name(dataType) && (mathPrec != CUDNN_DATA_DOUBLE || dataType == mathPrec),
                  "a recurrent network of these types");
    *rnnDesc = (Network){
        .kind = cells[cellMode].kind,
        .type = dataType,
        .math = mathType,
        .has_input_bias =
            biasMode == CUDNN_RNN_DOUBLE_BIAS || biasMode == CUDNN_RNN_SINGLE_INP_BIAS,
        .has_state_bias =
            biasMode == CUDNN_RNN_DOUBLE_BIAS || biasMode == CUDNN_RNN_SINGLE_REC_BIAS,
        .layers = numLayers,
        .directions = dirMode == CUDNN_BIDIRECTIONAL ? 2 : 1,
        .gates = cells[cellMode].gates,
        .input_size = inputSize,
        .cell_size = hiddenSize,
        .output_size = projSize,
        .dropout = dropoutDesc,
    };
    return SUCCESS;
}

cudnnStatus_t cudnnCreateRNNDataDescriptor(cudnnRNNDataDescriptor_t *rnnDataDesc) {
    REQUIRE_POINTERS(rnnDataDesc);
    *rnnDataDesc = calloc(1, sizeof **rnnDataDesc);
    return *rnnDataDesc ? SUCCESS : CUDNN_STATUS_ALLOC_FAILED;
}

cudnnStatus_t cudnnDestroyRNNDataDescriptor(cudnnRNNDataDescriptor_t rnnDataDesc) {
    if (rnnDataDesc)
        free(rnnDataDesc->first_rows);
    free(rnnDataDesc);
    return SUCCESS;
}

cudnnStatus_t cudnnSetRNNDataDescriptor(cudnnRNNDataDescriptor_t rnnDataDesc,
                                        cudnnDataType_t dataType, cudnnRNNDataLayout_t layout,
                                        int maxSeqLength, int batchSize, int vectorSize,
                                        const int seqLengthArray[], void *paddingFill) {
    (void)paddingFill;
    REQUIRE_POINTERS(rnnDataDesc && seqLengthArray);
    REQUIRE(maxSeqLength > 0 && batchSize > 0 && vectorSize > 0, "a size is not positive");
    REFUSE_UNLESS(layout != CUDNN_RNN_DATA_LAYOUT_BATCH_MAJOR_UNPACKED, "batch-major sequences");
    for (int i = 0; i < batchSize; i++) {
        REFUSE_UNLESS(layout == CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED ||
                          seqLengthArray[i] == maxSeqLength,
                      "padding sequences of different lengths");
        REQUIRE(seqLengthArray[i] > 0 &&
                    seqLengthArray[i] <= (i ? seqLengthArray[i - 1] : maxSeqLength),
                "packed sequences must be longest first, and not empty");
    }
    int steps = seqLengthArray[0], running = batchSize;
    int64_t *first_rows = calloc((size_t)steps + 1, sizeof *first_rows);
    if (!first_rows)
        return CUDNN_STATUS_ALLOC_FAILED;
    for (int step = 0; step < steps; step++) {
        while (running > 1 && seqLengthArray[running - 1] <= step)
            running--;
        first_rows[step + 1] = first_rows[step] + running;
    }
    free(rnnDataDesc->first_rows);
    *rnnDataDesc = (Sequences){dataType, steps, batchSize, vectorSize, first_rows};
    return SUCCESS;
}

Status network_check(const Network *network, const Sequences *x) {
    REQUIRE(network && network->layers && x && x->steps, "a descriptor is null, or was never set");
    REQUIRE(x->type == network->type && x->width == network->input_size,
            "the input does not match the network");
    double widest = (double)MAX(network->input_size, 4 * network->cell_size);
    REFUSE_UNLESS(widest * MAX((double)sequences_rows(x), (double)(4 * network->cell_size)) <=
                      INT32_MAX,
                  "a recurrent layer of 2^31 elements or more");
    return SUCCESS;
}

cudnnStatus_t cudnnGetRNNTempSpaceSizes(cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc,
                                        cudnnForwardMode_t fwdMode, cudnnRNNDataDescriptor_t xDesc,
                                        size_t *workSpaceSize, size_t *reserveSpaceSize) {
    REQUIRE_POINTERS(handle);
    TRY(network_check(rnnDesc, xDesc));
    size_t reserve = network_reserve_bytes(rnnDesc, xDesc);
    bool trains = fwdMode == CUDNN_FWD_MODE_TRAINING;
    if (workSpaceSize)
        *workSpaceSize = network_temporaries(rnnDesc, xDesc, NULL).bytes + (trains ? 0 : reserve);
    if (reserveSpaceSize)
        *reserveSpaceSize = trains ? reserve : 0;
    return SUCCESS;
}

cudnnStatus_t cudnnGetRNNWeightSpaceSize(cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc,
                                         size_t *weightSpaceSize) {
    REQUIRE_POINTERS(handle && rnnDesc && rnnDesc->layers && weightSpaceSize);
    *weightSpaceSize = network_weight_bytes(rnnDesc);
    return SUCCESS;
}

// Describes the matrix of one gate, or nothing if the network lacks it.
static void describe(const Network *network, char *first, int64_t gate, int64_t rows,
                     int64_t columns, Tensor *tensor, void **address) {
    if (address)
        *address =
            first ? first + (size_t)(gate * rows * columns) * type_bytes(network->type) : NULL;
    if (tensor)
        *tensor = (Tensor){
            network->type, first ? 3 : 0, {1, rows, columns}, {rows * columns, columns, 1}};
}

cudnnStatus_t cudnnGetRNNWeightParams(cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc,
                                      int32_t pseudoLayer, size_t weightSpaceSize,
                                      const void *weightSpace, int32_t linLayerID,
                                      cudnnTensorDescriptor_t mDesc, void **mAddr,
                                      cudnnTensorDescriptor_t bDesc, void **bAddr) {
    REQUIRE_POINTERS(handle && rnnDesc && weightSpace);
    const Network *network = rnnDesc;
    REQUIRE(pseudoLayer >= 0 && pseudoLayer < network->layers * network->directions &&
                linLayerID >= 0 && linLayerID < 2 * network->gates + (network->kind == CELL_LSTM),
            "no such layer");
    REQUIRE(weightSpaceSize >= network_weight_bytes(network), "the weight space is too small");
    Weights weights = network_weights(network, weightSpace, pseudoLayer);
    int64_t gate = linLayerID % network->gates, cells = network->cell_size;
    if (linLayerID < network->gates) {
        int64_t inputs = layer_input_size(network, pseudoLayer / network->directions);
        describe(network, weights.input, gate, cells, inputs, mDesc, mAddr);
        describe(network, weights.input_bias, gate, cells, 1, bDesc, bAddr);
    } else if (linLayerID < 2 * network->gates) {
        describe(network, weights.state, gate, cells, network->output_size, mDesc, mAddr);
        describe(network, weights.state_bias, gate, cells, 1, bDesc, bAddr);
    } else {
        describe(network, weights.projection, 0, network->output_size, cells, mDesc, mAddr);
        describe(network, NULL, 0, 0, 0, bDesc, bAddr);
    }
    return SUCCESS;
}
