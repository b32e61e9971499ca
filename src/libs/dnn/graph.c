#include "libs/dnn/graph.h"

#include <float.h>

static Status finalize_tensor(GraphTensor *tensor) {
    REQUIRE(tensor->size_count > 0 && tensor->size_count == tensor->stride_count,
            "a tensor needs as many strides as sizes");
    tensor->tensor.rank = (int)tensor->size_count;
    return tensor_check(&tensor->tensor);
}

// Folds `value + factor * other` into the graph, where the value is its result so far.
static Status fuse_addition(Graph *graph, double scale, const GraphTensor *other, double factor) {
    const Tensor *y = &graph->convolution.y;
    REFUSE_UNLESS(!other->is_virtual && (scale == 1 || !graph->has_bias), "this fused addition");
    graph->alpha *= scale;
    graph->beta *= scale;
    if (!graph->has_bias && factor == 1 && tensor_is_bias_of(&other->tensor, y)) {
        graph->has_bias = true;
        graph->bias = other->id;
        return SUCCESS;
    }
    REFUSE_UNLESS(!graph->has_addend && tensor_same_layout(&other->tensor, y),
                  "this fused addition");
    graph->has_addend = true;
    graph->addend = other->id;
    graph->beta = factor;
    return SUCCESS;
}

static Status fuse(Graph *graph, const Operation *previous, const Operation *operation) {
    const Pointwise *pointwise = &operation->pointwise;
    bool is_first = operation->x.id == previous->y.id;
    REFUSE_UNLESS(operation->kind == CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR &&
                      previous->y.is_virtual && !graph->relu &&
                      (is_first || operation->w.id == previous->y.id),
                  "a graph other than a convolution, additions and a ReLU");
    if (pointwise->mode == CUDNN_POINTWISE_ADD)
        return is_first ? fuse_addition(graph, operation->alpha, &operation->w, operation->beta)
                        : fuse_addition(graph, operation->beta, &operation->x, operation->alpha);
    REFUSE_UNLESS(pointwise->mode == CUDNN_POINTWISE_RELU_FWD && operation->alpha == 1 &&
                      pointwise->lower_clip == 0 && pointwise->lower_slope == 0 &&
                      pointwise->upper_clip >= FLT_MAX,
                  "a fused operation other than addition and plain ReLU");
    graph->relu = true;
    return SUCCESS;
}

static Status finalize_graph(Descriptor *descriptor) {
    REQUIRE(descriptor->operation_count > 0, "a graph has no operations");
    const Operation *first = descriptor->operations;
    const Operation *last = first + descriptor->operation_count - 1;
    REFUSE_UNLESS(first->kind != CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR,
                  "a graph that does not start with a convolution");
    Direction direction =
        first->kind == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR ? FORWARD
        : first->kind == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR
            ? BACKWARD_DATA
            : BACKWARD_FILTER;
    REFUSE_UNLESS(first == last || (direction == FORWARD && first->beta == 0),
                  "fusing operations with this convolution");
    Graph *graph = &descriptor->graph;
    *graph = (Graph){
        .convolution = {direction, first->x.tensor, first->w.tensor, last->y.tensor, first->window},
        .x = first->x.id,
        .w = first->w.id,
        .y = last->y.id,
        .alpha = first->alpha,
        .beta = first->beta,
    };
    TRY(convolution_check(&graph->convolution));
    for (const Operation *operation = first + 1; operation <= last; operation++)
        TRY(fuse(graph, operation - 1, operation));
    if (descriptor->handle)
        graph->handle = *descriptor->handle;
    return descriptor->handle ? SUCCESS : dnn_driver_status(library_card(&graph->handle.card));
}

// Programs try every engine, so one that does not fit is no cause for a message.
static Status check_engine(const Engine *engine) {
    REQUIRE(engine->graph.convolution.x.rank, "the engine or its graph was never set");
    REQUIRE(engine->method >= 0 && engine->method < METHOD_COUNT, "no such engine");
    Method methods[METHOD_COUNT];
    int count = convolution_methods(&engine->graph.handle, &engine->graph.convolution, methods);
    for (int i = 0; i < count; i++)
        if (methods[i] == engine->method)
            return SUCCESS;
    return dnn_failure(CUDNN_STATUS_NOT_SUPPORTED, __func__, "this engine cannot run the graph");
}

Status descriptor_finalize(Descriptor *descriptor) {
    const Operation *operation = &descriptor->operation;
    switch (descriptor->type) {
    case CUDNN_BACKEND_TENSOR_DESCRIPTOR: return finalize_tensor(&descriptor->tensor);
    case CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR: return window_check(&descriptor->window);
    case CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR: return finalize_graph(descriptor);
    case CUDNN_BACKEND_ENGINE_DESCRIPTOR:
    case CUDNN_BACKEND_ENGINECFG_DESCRIPTOR:
    case CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR: return check_engine(&descriptor->engine);
    case CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR:
        REQUIRE(operation->x.tensor.rank && operation->y.tensor.rank, "an operand was never set");
        return SUCCESS;
    case CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR:
        REQUIRE(descriptor->heuristics.graph.convolution.x.rank, "the graph was never set");
        return SUCCESS;
    case CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR:
        REQUIRE(descriptor->pack.id_count == descriptor->pack.pointer_count,
                "a variant pack needs as many ids as pointers");
        return SUCCESS;
    default: return SUCCESS; // a convolution is checked with its graph
    }
}

Algorithm engine_algorithm(const Engine *engine) {
    return (Algorithm){engine->graph.convolution.x.type, (Method)engine->method, true};
}

static void *pointer_of(const Descriptor *variants, int64_t id) {
    for (int64_t i = 0; i < variants->pack.id_count; i++)
        if (variants->pack.ids[i] == id)
            return variants->pack.pointers[i];
    return NULL;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t executionPlan,
                                  cudnnBackendDescriptor_t variantPack) {
    const Descriptor *plan = executionPlan, *variants = variantPack;
    REQUIRE_POINTERS(handle && plan && variants);
    REQUIRE(plan->type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR && plan->is_final &&
                variants->type == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR && variants->is_final,
            "it needs a finalised plan and variant pack");
    const Graph *graph = &plan->engine.graph;
    Algorithm algorithm = engine_algorithm(&plan->engine);
    Operands operands = {
        .x = pointer_of(variants, graph->x),
        .w = pointer_of(variants, graph->w),
        .y = pointer_of(variants, graph->y),
        .alpha = graph->alpha,
        .beta = graph->beta,
        .addend = graph->has_addend ? pointer_of(variants, graph->addend) : NULL,
        .bias = graph->has_bias ? pointer_of(variants, graph->bias) : NULL,
        .relu = graph->relu,
        .workspace = {variants->pack.workspace,
                      convolution_workspace(&graph->handle, &graph->convolution, algorithm)},
    };
    REQUIRE(!operands.addend == !graph->has_addend && !operands.bias == !graph->has_bias,
            "the variant pack lacks a tensor");
    return convolution_run(handle, &graph->convolution, algorithm, &operands);
}
