// The three passes over a recurrent network. A layer multiplies all of its input at once; then each
// time step multiplies the state, and a kernel applies the gates.
#include "libs/dnn/rnn.h"

#include "libs/dnn/matrix.h"

typedef struct {
    const Handle *handle;
    const Network *network;
    const Sequences *sequences;
    const void *weights; // or their gradients
    void *reserve;
    Temporaries temporaries;
    bool drops_out;
    // Forward, the states before and after the sequences. Backward, their gradients after and
    // before.
    const void *first_hidden, *first_cell;
    void *last_hidden, *last_cell;
} Pass;

// One direction of one layer.
typedef struct {
    bool is_reversed;
    Weights weights;
    Matrix input_weights, state_weights, projection;
    Matrix input_gates, state_gates, old_hidden, old_cell, unprojected, projected_gradient;
    Matrix hidden, cell; // the running state, or its gradient
} Layer;

static Matrix all_steps(const Pass *pass, const void *data, int64_t columns) {
    return matrix_packed(pass->network->type, data, sequences_rows(pass->sequences), columns);
}

static Matrix at_step(const Pass *pass, Matrix all, int64_t step) {
    const int64_t *first_rows = pass->sequences->first_rows;
    return matrix_rows(all, first_rows[step], first_rows[step + 1] - first_rows[step]);
}

static Matrix state_of(const Pass *pass, const void *states, int64_t pseudo_layer, int64_t width) {
    int64_t batch = pass->sequences->batch;
    return matrix_rows(matrix_packed(pass->network->type, states, 0, width), pseudo_layer * batch,
                       batch);
}

static Layer layer_of(const Pass *pass, int64_t pseudo_layer) {
    const Network *network = pass->network;
    int64_t cells = network->cell_size, outputs = network->output_size;
    int64_t units = network->gates * cells;
    Weights weights = network_weights(network, pass->weights, pseudo_layer);
    Kept kept = network_kept(network, pass->sequences, pass->reserve, pseudo_layer);
    int64_t inputs = layer_input_size(network, pseudo_layer / network->directions);
    return (Layer){
        .is_reversed = pseudo_layer % network->directions,
        .weights = weights,
        .input_weights = matrix_packed(network->type, weights.input, units, inputs),
        .state_weights = matrix_packed(network->type, weights.state, units, outputs),
        .projection = matrix_packed(network->type, weights.projection, outputs, cells),
        .input_gates = all_steps(pass, kept.input_gates, units),
        .state_gates = all_steps(pass, kept.state_gates, units),
        .old_hidden = all_steps(pass, kept.old_hidden, outputs),
        .old_cell = all_steps(pass, kept.old_cell, cells),
        .unprojected = all_steps(pass, kept.unprojected, cells),
        .projected_gradient = all_steps(pass, kept.projected_gradient, outputs),
        .hidden = pass->last_hidden ? state_of(pass, pass->last_hidden, pseudo_layer, outputs)
                                    : state_of(pass, pass->temporaries.hidden, 0, outputs),
        .cell = pass->last_cell ? state_of(pass, pass->last_cell, pseudo_layer, cells)
                                : state_of(pass, pass->temporaries.cell, 0, cells),
    };
}

static Kept kept_of_layer(const Pass *pass, int64_t layer) {
    return network_kept(pass->network, pass->sequences, pass->reserve,
                        layer * pass->network->directions);
}

static Matrix input_of(const Pass *pass, int64_t layer, const void *x) {
    return all_steps(pass, layer ? kept_of_layer(pass, layer - 1).output : x,
                     layer_input_size(pass->network, layer));
}

static Matrix one_direction(const Pass *pass, const void *both, const Layer *layer) {
    int64_t width = pass->network->output_size;
    return matrix_columns(all_steps(pass, both, pass->network->directions * width),
                          layer->is_reversed * width, width);
}

static Status multiply(const Pass *pass, Matrix a, Matrix b, Matrix c, bool adds) {
    return matrix_multiply(pass->handle, pass->network->math, a, b, c, adds);
}

static Status start_state(const Pass *pass, const Layer *layer, int64_t pseudo_layer) {
    Matrix cell = state_of(pass, pass->first_cell, pseudo_layer, layer->cell.columns);
    if (pass->network->kind == CELL_LSTM)
        TRY(matrix_copy(pass->handle, cell, layer->cell, false));
    Matrix hidden = state_of(pass, pass->first_hidden, pseudo_layer, layer->hidden.columns);
    return matrix_copy(pass->handle, hidden, layer->hidden, false);
}

static Status apply_gates(const Pass *pass, const Layer *layer, int64_t step, const char *kernel,
                          Matrix output) {
    CellStep work = {
        .input_gates = at_step(pass, layer->input_gates, step).data,
        .state_gates = at_step(pass, layer->state_gates, step).data,
        .input_bias = layer->weights.input_bias,
        .state_bias = layer->weights.state_bias,
        .hidden = layer->projection.data ? NULL : layer->hidden.data,
        .cell = layer->cell.data,
        .old_hidden = at_step(pass, layer->old_hidden, step).data,
        .old_cell = at_step(pass, layer->old_cell, step).data,
        .output = output.data,
        .output_stride = (uint32_t)output.row_stride,
        .count = (uint32_t)(output.rows * output.columns),
        .width = divisor(output.columns),
        .kind = pass->network->kind,
    };
    return dnn_launch(pass->handle, thread_each(work.count), kernel, type_name(output.type), &work);
}

static Status step_forward(const Pass *pass, const Layer *layer, int64_t step, Matrix outputs) {
    Matrix output = at_step(pass, outputs, step);
    Matrix hidden = matrix_rows(layer->hidden, 0, output.rows);
    TRY(multiply(pass, hidden, matrix_transposed(layer->state_weights),
                 at_step(pass, layer->state_gates, step), false));
    if (!layer->projection.data)
        return apply_gates(pass, layer, step, "rnn_cell_forward", output);
    Matrix unprojected = at_step(pass, layer->unprojected, step);
    TRY(matrix_copy(pass->handle, hidden, at_step(pass, layer->old_hidden, step), false));
    TRY(apply_gates(pass, layer, step, "rnn_cell_forward", unprojected));
    TRY(multiply(pass, unprojected, matrix_transposed(layer->projection), hidden, false));
    return matrix_copy(pass->handle, hidden, output, false);
}

static Status step_backward(const Pass *pass, const Layer *layer, int64_t step, Matrix gradients) {
    Matrix gradient = at_step(pass, gradients, step);
    Matrix hidden = matrix_rows(layer->hidden, 0, gradient.rows);
    if (layer->projection.data) {
        Matrix total = at_step(pass, layer->projected_gradient, step);
        TRY(matrix_copy(pass->handle, gradient, total, false));
        TRY(matrix_copy(pass->handle, hidden, total, true));
        gradient = matrix_packed(total.type, pass->temporaries.unprojected, total.rows,
                                 pass->network->cell_size);
        TRY(multiply(pass, total, layer->projection, gradient, false));
    }
    TRY(apply_gates(pass, layer, step, "rnn_cell_backward", gradient));
    return multiply(pass, at_step(pass, layer->state_gates, step), layer->state_weights, hidden,
                    pass->network->kind == CELL_GRU);
}

// Between a layer and the next. The forward pass draws the mask.
static Status drop_out(const Pass *pass, int64_t layer, void *values, bool draws) {
    if (!pass->drops_out || layer < 0 || layer == pass->network->layers - 1)
        return SUCCESS;
    const DropoutSettings *settings = pass->network->dropout;
    REQUIRE(settings->state, "dropout has no state");
    int64_t count = sequences_rows(pass->sequences) * layer_input_size(pass->network, 1);
    Dropout work = {values, kept_of_layer(pass, layer).mask, draws ? settings->state : NULL,
                    scalar(settings->probability), (uint32_t)count};
    TRY(dnn_launch(pass->handle, thread_each(work.count), "dropout", type_name(pass->network->type),
                   &work));
    DropoutChange change = {settings->state, work.count};
    return draws ? dnn_launch(pass->handle, (Grid){0}, "dropout_state", "advance", &change)
                 : SUCCESS;
}

static Status run_forward(const Pass *pass, const void *x, void *y) {
    int64_t directions = pass->network->directions, steps = pass->sequences->steps;
    for (int64_t number = 0; number < pass->network->layers; number++) {
        void *output = number < pass->network->layers - 1 ? kept_of_layer(pass, number).output : y;
        for (int64_t i = number * directions; i < (number + 1) * directions; i++) {
            Layer layer = layer_of(pass, i);
            TRY(start_state(pass, &layer, i));
            TRY(multiply(pass, input_of(pass, number, x), matrix_transposed(layer.input_weights),
                         layer.input_gates, false));
            for (int64_t turn = 0; turn < steps; turn++)
                TRY(step_forward(pass, &layer, layer.is_reversed ? steps - 1 - turn : turn,
                                 one_direction(pass, output, &layer)));
        }
        TRY(drop_out(pass, number, output, true));
    }
    return SUCCESS;
}

static Status run_backward(const Pass *pass, const void *dy, void *dx) {
    int64_t directions = pass->network->directions, steps = pass->sequences->steps;
    for (int64_t number = pass->network->layers - 1; number >= 0; number--) {
        Matrix below = all_steps(pass, number ? pass->temporaries.gradients[number % 2] : dx,
                                 layer_input_size(pass->network, number));
        for (int64_t i = number * directions; i < (number + 1) * directions; i++) {
            Layer layer = layer_of(pass, i);
            TRY(start_state(pass, &layer, i));
            for (int64_t turn = 0; turn < steps; turn++)
                TRY(step_backward(pass, &layer, layer.is_reversed ? turn : steps - 1 - turn,
                                  one_direction(pass, dy, &layer)));
            TRY(multiply(pass, layer.input_gates, layer.input_weights, below, layer.is_reversed));
        }
        TRY(drop_out(pass, number - 1, below.data, false));
        dy = below.data;
    }
    return SUCCESS;
}

// For a matrix and its bias, either of which the network may lack.
static Status weight_gradient(const Pass *pass, Matrix gradients, Matrix inputs, Matrix weights,
                              void *bias, bool adds) {
    Matrix by_unit = matrix_transposed(gradients);
    if (bias)
        TRY(multiply(pass, by_unit, all_steps(pass, NULL, 1),
                     matrix_packed(weights.type, bias, weights.rows, 1), adds));
    return weights.data ? multiply(pass, by_unit, inputs, weights, adds) : SUCCESS;
}

static Status run_weights(const Pass *pass, const void *x, bool adds) {
    for (int64_t i = 0; i < pass->network->layers * pass->network->directions; i++) {
        Layer layer = layer_of(pass, i);
        TRY(weight_gradient(pass, layer.input_gates,
                            input_of(pass, i / pass->network->directions, x), layer.input_weights,
                            layer.weights.input_bias, adds));
        TRY(weight_gradient(pass, layer.state_gates, layer.old_hidden, layer.state_weights,
                            layer.weights.state_bias, adds));
        TRY(weight_gradient(pass, layer.projected_gradient, layer.unprojected, layer.projection,
                            NULL, adds));
    }
    return SUCCESS;
}

// Completes a pass that has its handle, network and sequences. Without a reserve it is inference.
static Status prepare(Pass *pass, const Sequences *y, Workspace weights, Workspace workspace,
                      const Workspace *reserve) {
    const Network *network = pass->network;
    REQUIRE_POINTERS(pass->handle && y && y->steps && weights.address && workspace.address);
    TRY(network_check(network, pass->sequences));
    REQUIRE(y->type == network->type && y->width == layer_input_size(network, 1) &&
                sequences_rows(y) == sequences_rows(pass->sequences),
            "the output does not match the network and the input");
    pass->temporaries = network_temporaries(network, pass->sequences, workspace.address);
    size_t reserve_bytes = network_reserve_bytes(network, pass->sequences);
    REQUIRE(weights.bytes >= network_weight_bytes(network) &&
                workspace.bytes >= pass->temporaries.bytes + (reserve ? 0 : reserve_bytes) &&
                (!reserve || (reserve->address && reserve->bytes >= reserve_bytes)),
            "the weights, the workspace or the reserve are too small");
    pass->weights = weights.address;
    pass->reserve = reserve ? reserve->address : pass->temporaries.reserve;
    pass->drops_out = reserve && network->dropout && network->dropout->probability > 0;
    return SUCCESS;
}

// The lengths on the device, the states' descriptors and the values that we kept tell us nothing
// new.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

cudnnStatus_t cudnnRNNForward(cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc,
                              cudnnForwardMode_t fwdMode, const int32_t devSeqLengths[],
                              cudnnRNNDataDescriptor_t xDesc, const void *x,
                              cudnnRNNDataDescriptor_t yDesc, void *y,
                              cudnnTensorDescriptor_t hDesc, const void *hx, void *hy,
                              cudnnTensorDescriptor_t cDesc, const void *cx, void *cy,
                              size_t weightSpaceSize, const void *weightSpace, size_t workSpaceSize,
                              void *workSpace, size_t reserveSpaceSize, void *reserveSpace) {
    REQUIRE_POINTERS(x && y);
    Pass pass = {handle, rnnDesc, xDesc, .first_hidden = hx, cx, hy, cy};
    Workspace reserve = {reserveSpace, reserveSpaceSize};
    TRY(prepare(&pass, yDesc, (Workspace){(void *)weightSpace, weightSpaceSize},
                (Workspace){workSpace, workSpaceSize},
                fwdMode == CUDNN_FWD_MODE_TRAINING ? &reserve : NULL));
    return run_forward(&pass, x, y);
}

cudnnStatus_t cudnnRNNBackwardData_v8(cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc,
                                      const int32_t devSeqLengths[], cudnnRNNDataDescriptor_t yDesc,
                                      const void *y, const void *dy, cudnnRNNDataDescriptor_t xDesc,
                                      void *dx, cudnnTensorDescriptor_t hDesc, const void *hx,
                                      const void *dhy, void *dhx, cudnnTensorDescriptor_t cDesc,
                                      const void *cx, const void *dcy, void *dcx,
                                      size_t weightSpaceSize, const void *weightSpace,
                                      size_t workSpaceSize, void *workSpace,
                                      size_t reserveSpaceSize, void *reserveSpace) {
    REQUIRE_POINTERS(dy && dx);
    Pass pass = {handle, rnnDesc, xDesc, .first_hidden = dhy, dcy, dhx, dcx};
    TRY(prepare(&pass, yDesc, (Workspace){(void *)weightSpace, weightSpaceSize},
                (Workspace){workSpace, workSpaceSize},
                &(Workspace){reserveSpace, reserveSpaceSize}));
    return run_backward(&pass, dy, dx);
}

cudnnStatus_t cudnnRNNBackwardWeights_v8(cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc,
                                         cudnnWgradMode_t addGrad, const int32_t devSeqLengths[],
                                         cudnnRNNDataDescriptor_t xDesc, const void *x,
                                         cudnnTensorDescriptor_t hDesc, const void *hx,
                                         cudnnRNNDataDescriptor_t yDesc, const void *y,
                                         size_t weightSpaceSize, void *dweightSpace,
                                         size_t workSpaceSize, void *workSpace,
                                         size_t reserveSpaceSize, void *reserveSpace) {
    REQUIRE_POINTERS(x);
    Pass pass = {.handle = handle, .network = rnnDesc, .sequences = xDesc};
    TRY(prepare(&pass, yDesc, (Workspace){dweightSpace, weightSpaceSize},
                (Workspace){workSpace, workSpaceSize},
                &(Workspace){reserveSpace, reserveSpaceSize}));
    return run_weights(&pass, x, addGrad == CUDNN_WGRAD_MODE_ADD);
}

// NOLINTEND(misc-unused-parameters)
