// The descriptors of cuDNN's graph API. A graph is one convolution, which may be followed by an
// addition, a bias and a ReLU; an engine is a Method. A descriptor copies those that it is given,
// so they can be destroyed in any order.
#pragma once

#include "libs/dnn/convolution.h"

enum { MAX_OPERATIONS = 4, MAX_POINTERS = 32 };

typedef struct {
    Tensor tensor; // its rank is set when it is finalised
    int64_t size_count, stride_count, id, alignment;
    bool is_virtual;
} GraphTensor;

typedef struct {
    cudnnPointwiseMode_t mode;
    cudnnDataType_t precision;
    cudnnNanPropagation_t nans;
    double lower_clip, upper_clip, lower_slope;
} Pointwise;

// In a pointwise operation, w is the second operand and beta its factor.
typedef struct {
    cudnnBackendDescriptorType_t kind;
    GraphTensor x, w, y;
    Window window;
    Pointwise pointwise;
    double alpha, beta;
} Operation;

typedef struct {
    Convolution convolution;
    int64_t x, w, y, addend, bias; // the tensors' ids
    bool has_addend, has_bias, relu;
    double alpha, beta;
    Handle handle;
} Graph;

typedef struct {
    Graph graph;
    int64_t method;
} Engine;

typedef struct {
    cudnnBackendDescriptorType_t type;
    bool is_final;
    cudnnHandle_t handle;
    union { // each starts with what a descriptor that is given this one copies
        GraphTensor tensor;
        Window window;
        Pointwise pointwise;
        Operation operation;
        Engine engine; // also for its configuration, and for a plan
        struct {
            Graph graph;
            Operation operations[MAX_OPERATIONS];
            int64_t operation_count;
        };
        struct {
            Graph graph;
            cudnnBackendHeurMode_t mode;
        } heuristics;
        struct {
            int64_t ids[MAX_POINTERS], id_count, pointer_count;
            void *pointers[MAX_POINTERS], *workspace;
        } pack;
    };
} Descriptor;

// Checks what was set, and works out what follows from it.
Status descriptor_finalize(Descriptor *descriptor);

Algorithm engine_algorithm(const Engine *engine);
