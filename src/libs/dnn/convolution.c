// Turns convolutions into contractions:
//
//                     rows                 columns          depth                 A    B    C
//   forward           samples, y's pixels  y's channels     x's channels, taps    x    w    y
//   backward data     samples, x's pixels  x's channels     y's channels, taps    dy   w    dx
//   backward filter   x's channels, taps   y's channels     samples, y's pixels   x    dy   dw
#include "libs/dnn/convolution.h"

// One axis of the problem. Axes that it lacks have a size of 1.
typedef struct {
    int64_t inputs, outputs, taps;
    int64_t x_stride, y_stride, w_stride, w_origin;
    int64_t padding, stride, dilation;
} Axis;

// Fastest first, as in a contraction.
static Axis axis_of(const Convolution *convolution, int axis) {
    const Window *window = &convolution->window;
    if (axis >= window->axes)
        return (Axis){.inputs = 1, .outputs = 1, .taps = 1, .stride = 1, .dilation = 1};
    int64_t i = window->axes - 1 - axis, taps = convolution->w.sizes[2 + i];
    int64_t w_stride = convolution->w.strides[2 + i];
    bool flips = window->mode == CUDNN_CONVOLUTION;
    return (Axis){
        .inputs = convolution->x.sizes[2 + i],
        .outputs = convolution->y.sizes[2 + i],
        .taps = taps,
        .x_stride = convolution->x.strides[2 + i],
        .y_stride = convolution->y.strides[2 + i],
        .w_stride = flips ? -w_stride : w_stride,
        .w_origin = flips ? (taps - 1) * w_stride : 0,
        .padding = window->padding_before[i],
        .stride = window->strides[i],
        .dilation = window->dilations[i],
    };
}

static int64_t group_count(const Convolution *convolution) {
    return convolution->x.sizes[1] / convolution->w.sizes[1];
}

static bool has_channels_last(const Tensor *tensor) {
    return tensor->strides[1] == 1;
}

// The forward pass and the filter's gradient read x through the same window.
static Contraction contract_input(const Convolution *convolution) {
    const Tensor *x = &convolution->x, *w = &convolution->w, *y = &convolution->y;
    int64_t groups = group_count(convolution), channels = w->sizes[1];
    int64_t filters = w->sizes[0] / groups, a_origin = 0, w_origin = 0;
    Contraction work = {.columns = divisor(filters), .groups = divisor(groups)};
    Digit pixel_axes[AXES], tap_axes[AXES];
    for (int i = 0; i < AXES; i++) {
        Axis axis = axis_of(convolution, i);
        pixel_axes[i] =
            (Digit){axis.outputs, axis.stride * axis.x_stride, axis.y_stride, axis.stride};
        tap_axes[i] =
            (Digit){axis.taps, axis.dilation * axis.x_stride, axis.w_stride, axis.dilation};
        work.window[i].origin = (int32_t)-axis.padding;
        work.window[i].extent = (int32_t)axis.inputs;
        a_origin -= axis.padding * axis.x_stride;
        w_origin += axis.w_origin;
    }
    Index pixels =
        index_of((Digit){x->sizes[0], x->strides[0], y->strides[0], 0}, false, pixel_axes);
    Index taps = index_of((Digit){channels, x->strides[1], w->strides[1], 0}, has_channels_last(x),
                          tap_axes);
    work.a_origin = (int32_t)a_origin;
    work.a_group = (int32_t)(channels * x->strides[1]);
    work.taps_in_rows = convolution->direction == BACKWARD_FILTER;
    work.rows = work.taps_in_rows ? taps : pixels;
    work.depth = work.taps_in_rows ? pixels : taps;
    *(work.taps_in_rows ? &work.c_origin : &work.b_origin) = (int32_t)w_origin;
    int64_t b_column = work.taps_in_rows ? y->strides[1] : w->strides[0];
    int64_t c_column = work.taps_in_rows ? w->strides[0] : y->strides[1];
    work.b_column = (int32_t)b_column;
    work.c_column = (int32_t)c_column;
    work.b_group = (int32_t)(filters * b_column);
    work.c_group = (int32_t)(filters * c_column);
    return work;
}

// With a stride, each input is reached by only some of the taps. Inputs that are a whole number of
// strides apart share those taps, so each such phase is a dense contraction of its own.
static int64_t phases_along(Axis axis) {
    return MIN(axis.stride, axis.inputs);
}

// The first tap from `tap` on that reaches the input `phase`, or axis.taps.
static int64_t next_tap(Axis axis, int64_t phase, int64_t tap) {
    while (tap < axis.taps && (phase + axis.padding - tap * axis.dilation) % axis.stride != 0)
        tap++;
    return MIN(tap, axis.taps);
}

static Contraction contract_phase(const Convolution *convolution, int64_t number) {
    const Tensor *x = &convolution->x, *w = &convolution->w, *y = &convolution->y;
    int64_t groups = group_count(convolution), channels = w->sizes[1];
    int64_t filters = w->sizes[0] / groups, a_origin = 0, b_origin = 0, c_origin = 0;
    Contraction work = {.columns = divisor(channels), .groups = divisor(groups)};
    Digit pixel_axes[AXES], tap_axes[AXES];
    for (int i = 0; i < AXES; i++) {
        Axis axis = axis_of(convolution, i);
        int64_t phase = number % phases_along(axis);
        number /= phases_along(axis);
        int64_t first = next_tap(axis, phase, 0);
        int64_t period = MAX(next_tap(axis, phase, first + 1) - first, 1);
        int64_t origin = (phase + axis.padding - first * axis.dilation) / axis.stride;
        int64_t step = -period * axis.dilation / axis.stride;
        pixel_axes[i] = (Digit){(axis.inputs - phase + axis.stride - 1) / axis.stride,
                                axis.y_stride, axis.stride * axis.x_stride, 1};
        tap_axes[i] = (Digit){(axis.taps - first + period - 1) / period, step * axis.y_stride,
                              period * axis.w_stride, step};
        work.window[i].origin = (int32_t)origin;
        work.window[i].extent = (int32_t)axis.outputs;
        a_origin += origin * axis.y_stride;
        b_origin += axis.w_origin + first * axis.w_stride;
        c_origin += phase * axis.x_stride;
    }
    work.rows = index_of((Digit){x->sizes[0], y->strides[0], x->strides[0], 0}, false, pixel_axes);
    work.depth =
        index_of((Digit){filters, y->strides[1], w->strides[0], 0}, has_channels_last(y), tap_axes);
    work.a_origin = (int32_t)a_origin;
    work.b_origin = (int32_t)b_origin;
    work.c_origin = (int32_t)c_origin;
    work.a_group = (int32_t)(filters * y->strides[1]);
    work.b_group = (int32_t)(filters * w->strides[0]);
    work.c_group = (int32_t)(channels * x->strides[1]);
    work.b_column = (int32_t)w->strides[1];
    work.c_column = (int32_t)x->strides[1];
    return work;
}

static int64_t piece_count(const Convolution *convolution) {
    int64_t count = 1;
    for (int i = 0; i < AXES && convolution->direction == BACKWARD_DATA; i++)
        count *= phases_along(axis_of(convolution, i));
    return count;
}

static Contraction piece(const Convolution *convolution, int64_t number) {
    Contraction work = convolution->direction == BACKWARD_DATA ? contract_phase(convolution, number)
                                                               : contract_input(convolution);
    contraction_find_edges(&work);
    return work;
}

static bool is_between(int64_t value, int64_t least) {
    return value >= least && value <= INT32_MAX;
}

Status window_check(const Window *window) {
    REQUIRE(window->axes > 0, "the convolution was never set");
    REFUSE_UNLESS(window->axes <= AXES, "a convolution in more than three dimensions");
    REQUIRE(window->mode == CUDNN_CONVOLUTION || window->mode == CUDNN_CROSS_CORRELATION,
            "no such mode of convolution");
    for (int i = 0; i < window->axes; i++) {
        REQUIRE(is_between(window->padding_before[i], 0) && is_between(window->padding_after[i], 0),
                "padding is negative");
        REQUIRE(is_between(window->strides[i], 1) && is_between(window->dilations[i], 1),
                "a stride or a dilation is not positive");
    }
    return SUCCESS;
}

int64_t window_output_size(const Window *window, int axis, int64_t input, int64_t taps) {
    int64_t room = input + window->padding_before[axis] + window->padding_after[axis] -
                   (taps - 1) * window->dilations[axis] - 1;
    return room < 0 ? 0 : room / window->strides[axis] + 1;
}

Status convolution_check(const Convolution *convolution) {
    const Tensor *x = &convolution->x, *w = &convolution->w, *y = &convolution->y;
    const Window *window = &convolution->window;
    TRY(window_check(window));
    TRY(tensor_check(x));
    TRY(tensor_check(w));
    TRY(tensor_check(y));
    REFUSE_UNLESS(x->type == w->type && x->type == y->type, "a convolution of mixed types");
    REFUSE_UNLESS(window->compute_type != CUDNN_DATA_DOUBLE || x->type == CUDNN_DATA_DOUBLE,
                  "summing narrower data in f64");
    REQUIRE(x->rank == window->axes + 2 && w->rank == x->rank && y->rank == x->rank,
            "the tensors must have two more dimensions than the convolution");
    REQUIRE(x->sizes[0] == y->sizes[0], "input and output differ in their number of samples");
    REQUIRE(x->sizes[1] % w->sizes[1] == 0 && w->sizes[0] == y->sizes[1] &&
                w->sizes[0] % group_count(convolution) == 0,
            "the filter does not match the channels");
    double padded_span = (double)x->sizes[0] * (double)x->strides[0];
    for (int i = 0; i < window->axes; i++) {
        REQUIRE(y->sizes[2 + i] == window_output_size(window, i, x->sizes[2 + i], w->sizes[2 + i]),
                "the output has the wrong size");
        padded_span += (double)(window->padding_before[i] + window->padding_after[i]) *
                       (double)MAX(x->strides[2 + i], y->strides[2 + i]);
    }
    REFUSE_UNLESS(padded_span <= INT32_MAX, "a padded tensor of 2^31 elements or more");
    return SUCCESS;
}

// Like NVIDIA's heuristics, this keeps tf32 for large layers whose channels suit tensor cores.
static bool prefers_tensor_cores(const Convolution *convolution) {
    const Tensor *w = &convolution->w, *y = &convolution->y;
    double multiplications =
        (double)tensor_count(y) / (double)y->sizes[1] * (double)tensor_count(w);
    return w->type != CUDNN_DATA_FLOAT ||
           (w->sizes[0] % 4 == 0 && w->sizes[1] % 4 == 0 && tf32_pays(multiplications));
}

int convolution_methods(const Handle *handle, const Convolution *convolution,
                        Method methods[METHOD_COUNT]) {
    bool fits_gemm = true;
    for (int64_t i = 0; i < piece_count(convolution); i++) {
        Contraction work = piece(convolution, i);
        fits_gemm &= contraction_fits_gemm(&work);
    }
    // Almost all of a tile would be empty.
    bool is_narrow = piece(convolution, 0).columns.value < 4;
    bool tensor_first = prefers_tensor_cores(convolution);
    Method order[] = {METHOD_DIRECT, tensor_first ? METHOD_TENSOR_GEMM : METHOD_GEMM,
                      tensor_first ? METHOD_GEMM : METHOD_TENSOR_GEMM, METHOD_DIRECT};
    int count = 0;
    for (int i = 0; i < METHOD_COUNT; i++) {
        Method method = order[i + !is_narrow];
        if (method_has_type(method, convolution->x.type, &handle->card) &&
            (fits_gemm || method == METHOD_DIRECT))
            methods[count++] = method;
    }
    return count;
}

size_t convolution_workspace(const Handle *handle, const Convolution *convolution,
                             Algorithm algorithm) {
    size_t most = 0;
    for (int64_t i = 0; i < piece_count(convolution); i++) {
        Contraction work = piece(convolution, i);
        most = MAX(most, contraction_workspace(handle, &work, algorithm));
    }
    return most;
}

Status convolution_run(const Handle *handle, const Convolution *convolution, Algorithm algorithm,
                       const Operands *operands) {
    REQUIRE_POINTERS(operands->x && operands->w && operands->y);
    Direction direction = convolution->direction;
    for (int64_t i = 0; i < piece_count(convolution); i++) {
        Contraction work = piece(convolution, i);
        work.a = direction == BACKWARD_DATA ? operands->y : operands->x;
        work.b = direction == BACKWARD_FILTER ? operands->y : operands->w;
        work.c = (void *)(direction == FORWARD         ? operands->y
                          : direction == BACKWARD_DATA ? operands->x
                                                       : operands->w);
        work.addend = operands->beta == 0 ? NULL : operands->addend ? operands->addend : work.c;
        work.bias = operands->bias;
        work.alpha = scalar(operands->alpha);
        work.beta = scalar(operands->beta);
        work.relu = operands->relu;
        TRY(contraction_run(handle, work, algorithm, operands->workspace));
    }
    return SUCCESS;
}
