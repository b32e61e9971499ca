// Recurrent networks: their descriptors, and where their weights and kept values lie.
//
// Sequences are packed: each time step has a row for each sequence that is still running, longest
// first. Sequences of one length are the same whether they are called packed or not.
#pragma once

#include "libs/dnn/tensor.h"

typedef struct cudnnDropoutStruct {
    float probability;
    DropoutState *state; // on the device
    uint64_t seed;
} DropoutSettings;

typedef struct cudnnRNNStruct {
    CellKind kind;
    cudnnDataType_t type;
    cudnnMathType_t math;
    bool has_input_bias, has_state_bias;
    int64_t layers, directions, gates;          // no layers until it is set
    int64_t input_size, cell_size, output_size; // the last is smaller with a projection
    const DropoutSettings *dropout;
} Network;

typedef struct cudnnRNNDataStruct {
    cudnnDataType_t type;
    int64_t steps, batch, width;
    int64_t *first_rows; // of each step, and one more
} Sequences;

static inline bool network_projects(const Network *network) {
    return network->output_size != network->cell_size;
}

static inline int64_t layer_input_size(const Network *network, int64_t layer) {
    return layer ? network->directions * network->output_size : network->input_size;
}

static inline int64_t sequences_rows(const Sequences *sequences) {
    return sequences->first_rows[sequences->steps];
}

// cuDNN calls each direction of each layer a pseudo-layer. The gates of each matrix and bias follow
// one another. What the network lacks is NULL.
typedef struct {
    char *input, *state, *input_bias, *state_bias, *projection;
} Weights;

Weights network_weights(const Network *network, const void *space, int64_t pseudo_layer);
size_t network_weight_bytes(const Network *network);

// What the forward pass keeps for a pseudo-layer, with a row for each row of the sequences.
typedef struct {
    char *input_gates, *state_gates, *old_hidden, *old_cell;
    char *unprojected, *projected_gradient;
    char *output, *mask; // of both directions, after dropout; NULL for the last layer
} Kept;

Kept network_kept(const Network *network, const Sequences *sequences, void *reserve,
                  int64_t pseudo_layer);
size_t network_reserve_bytes(const Network *network, const Sequences *sequences);

typedef struct {
    char *hidden, *cell, *unprojected; // for one step
    char *gradients[2];                // between layers
    char *reserve;                     // in inference
    size_t bytes;                      // without that
} Temporaries;

Temporaries network_temporaries(const Network *network, const Sequences *sequences,
                                void *workspace);

Status network_check(const Network *network, const Sequences *x);
