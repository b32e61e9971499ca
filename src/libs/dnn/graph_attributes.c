// Making the graph API's descriptors, and setting and getting their attributes.
#include <float.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libs/dnn/graph.h"

typedef struct {
    cudnnBackendDescriptorType_t owner, child;
    cudnnBackendAttributeName_t name;
    cudnnBackendAttributeType_t type;
    size_t offset, element_bytes, capacity, count_offset; // that is 0 for a single value
} Attribute;

#define FIELD(field) ((Descriptor *)NULL)->field
#define ROW(owner_, name_, type_, field)                                                           \
    .owner = CUDNN_BACKEND_##owner_##_DESCRIPTOR, .name = CUDNN_ATTR_##name_,                      \
    .type = CUDNN_TYPE_##type_, .offset = offsetof(Descriptor, field)
#define VALUE(owner, name, type, field)                                                            \
    {ROW(owner, name, type, field), .element_bytes = sizeof(__typeof__(FIELD(field))),             \
     .capacity = 1},
#define ARRAY(owner, name, type, field, count)                                                     \
    {ROW(owner, name, type, field), .element_bytes = sizeof FIELD(field)[0],                       \
     .capacity = COUNT_OF(FIELD(field)), .count_offset = offsetof(Descriptor, count)},
#define CHILD(owner, name, kind, field)                                                            \
    {ROW(owner, name, BACKEND_DESCRIPTOR, field), .element_bytes = sizeof FIELD(field),            \
     .capacity = 1, .child = CUDNN_BACKEND_##kind##_DESCRIPTOR},

static const Attribute attributes[] = {
#include "libs/dnn/graph_attributes.def"
};

static const Attribute *find_attribute(const Descriptor *owner, cudnnBackendAttributeName_t name) {
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (attributes[i].owner == owner->type && attributes[i].name == name)
            return &attributes[i];
    return NULL;
}

static Status refuse_number(const char *kind, int number) {
    char what[96];
    snprintf(what, sizeof what, "the graph API's %s %d", kind, number);
    return dnn_refuse(what);
}

static bool is_operation(cudnnBackendDescriptorType_t type) {
    return type == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR ||
           type == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR ||
           type == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR ||
           type == CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t descriptorType,
                                           cudnnBackendDescriptor_t *descriptor) {
    REQUIRE_POINTERS(descriptor);
    // Our engines have no knobs, but programs make these before they ask.
    bool is_known = descriptorType == CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR ||
                    descriptorType == CUDNN_BACKEND_KNOB_INFO_DESCRIPTOR;
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        is_known |= attributes[i].owner == descriptorType;
    if (!is_known)
        return refuse_number("cudnnBackendDescriptorType_t", descriptorType);
    Descriptor *made = calloc(1, sizeof *made);
    if (!made)
        return CUDNN_STATUS_ALLOC_FAILED;
    made->type = descriptorType;
    if (descriptorType == CUDNN_BACKEND_POINTWISE_DESCRIPTOR)
        made->pointwise.upper_clip = DBL_MAX;
    if (is_operation(descriptorType)) {
        made->operation.kind = descriptorType;
        made->operation.alpha = 1;
        made->operation.beta = descriptorType == CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR;
    }
    *descriptor = made;
    return SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
    free(descriptor);
    return SUCCESS;
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
    REQUIRE_POINTERS(descriptor);
    TRY(descriptor_finalize(descriptor));
    ((Descriptor *)descriptor)->is_final = true;
    return SUCCESS;
}

static Status set_operations(Descriptor *graph, int64_t count, const Descriptor *const *given) {
    REFUSE_UNLESS(count <= MAX_OPERATIONS, "a graph of more than four operations");
    for (int64_t i = 0; i < count; i++) {
        REQUIRE(given[i] && is_operation(given[i]->type) && given[i]->is_final,
                "a graph needs finalised operations");
        graph->operations[i] = given[i]->operation;
    }
    graph->operation_count = count;
    return SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t attributeName,
                                       cudnnBackendAttributeType_t attributeType,
                                       int64_t elementCount, const void *arrayOfElements) {
    Descriptor *owner = descriptor;
    if (attributeName == CUDNN_ATTR_ENGINECFG_KNOB_CHOICES && elementCount == 0)
        return SUCCESS;
    REQUIRE_POINTERS(owner && arrayOfElements);
    REQUIRE(!owner->is_final && elementCount > 0, "it is finalised already, or there is no value");
    if (owner->type == CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR &&
        attributeName == CUDNN_ATTR_OPERATIONGRAPH_OPS &&
        attributeType == CUDNN_TYPE_BACKEND_DESCRIPTOR)
        return set_operations(owner, elementCount, arrayOfElements);
    const Attribute *attribute = find_attribute(owner, attributeName);
    if (!attribute || (size_t)elementCount > attribute->capacity)
        return refuse_number("cudnnBackendAttributeName_t", attributeName);

    void *field = (char *)owner + attribute->offset;
    if (attribute->type == CUDNN_TYPE_DOUBLE && attributeType == CUDNN_TYPE_FLOAT) {
        *(double *)field = *(const float *)arrayOfElements;
        return SUCCESS;
    }
    REQUIRE(attributeType == attribute->type, "the attribute has another type");
    if (attributeType == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
        const Descriptor *child = *(const Descriptor *const *)arrayOfElements;
        REQUIRE(child && child->type == attribute->child && child->is_final,
                "the descriptor given is of the wrong kind, or not finalised");
        arrayOfElements = &child->tensor;
    }
    memcpy(field, arrayOfElements, (size_t)elementCount * attribute->element_bytes);
    if (attribute->count_offset)
        *(int64_t *)((char *)owner + attribute->count_offset) = elementCount;
    return SUCCESS;
}

// Where the answer to a question goes.
typedef struct {
    cudnnBackendAttributeType_t type;
    int64_t room, *count;
    void *elements;
} Answer;

static Status answer_with(Answer answer, cudnnBackendAttributeType_t type, const void *values,
                          int64_t count, size_t element_bytes) {
    REQUIRE(answer.type == type, "the attribute has another type");
    if (answer.elements && answer.room > 0) {
        count = MIN(count, answer.room);
        if (count)
            memcpy(answer.elements, values, (size_t)count * element_bytes);
    }
    if (answer.count)
        *answer.count = count;
    return SUCCESS;
}

static Status answer_number(Answer answer, int64_t number) {
    return answer_with(answer, CUDNN_TYPE_INT64, &number, 1, sizeof number);
}

// Descriptors are answered by filling in those that the program made.
static Status answer_children(Answer answer, cudnnBackendDescriptorType_t kind,
                              const void *contents, int64_t count, size_t bytes) {
    Descriptor **targets = answer.elements;
    answer.elements = NULL;
    if (targets && answer.room > 0)
        count = MIN(count, answer.room);
    TRY(answer_with(answer, CUDNN_TYPE_BACKEND_DESCRIPTOR, NULL, count, 0));
    for (int64_t i = 0; targets && i < MIN(count, answer.room); i++) {
        REQUIRE(targets[i] && targets[i]->type == kind, "the descriptor is of the wrong kind");
        memcpy(&targets[i]->tensor, (const char *)contents + (size_t)i * bytes, bytes);
        targets[i]->is_final = true;
    }
    return SUCCESS;
}

// A program that benchmarks runs both lists, so the fallback list does not repeat the first.
static Status answer_engines(Answer answer, const Descriptor *descriptor) {
    const Graph *graph = &descriptor->heuristics.graph;
    Method methods[METHOD_COUNT];
    Engine engines[METHOD_COUNT];
    int count = convolution_methods(&graph->handle, &graph->convolution, methods), listed = 0;
    for (int i = 0; i < count; i++) {
        bool is_fallback = i > 0 && methods[i] == METHOD_DIRECT;
        if (is_fallback == (descriptor->heuristics.mode == CUDNN_HEUR_MODE_FALLBACK))
            engines[listed++] = (Engine){*graph, methods[i]};
    }
    return answer_children(answer, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, engines, listed,
                           sizeof *engines);
}

static Status answer_field(Answer answer, const Descriptor *owner, const Attribute *attribute) {
    const char *field = (const char *)owner + attribute->offset;
    if (attribute->type == CUDNN_TYPE_BACKEND_DESCRIPTOR)
        return answer_children(answer, attribute->child, field, 1, attribute->element_bytes);
    int64_t count = 1;
    if (attribute->count_offset)
        count = *(const int64_t *)((const char *)owner + attribute->count_offset);
    return answer_with(answer, attribute->type, field, count, attribute->element_bytes);
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t attributeName,
                                       cudnnBackendAttributeType_t attributeType,
                                       int64_t requestedElementCount, int64_t *elementCount,
                                       void *arrayOfElements) {
    const Descriptor *owner = descriptor;
    REQUIRE(owner && owner->is_final, "the descriptor is null, or not finalised");
    Answer answer = {attributeType, requestedElementCount, elementCount, arrayOfElements};
    const Attribute *attribute = find_attribute(owner, attributeName);
    if (attribute)
        return answer_field(answer, owner, attribute);

    const Engine *engine = &owner->engine;
    cudnnBackendNumericalNote_t note = CUDNN_NUMERICAL_NOTE_TENSOR_CORE;
    switch (attributeName) {
    case CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT: return answer_number(answer, METHOD_COUNT);
    case CUDNN_ATTR_ENGINEHEUR_RESULTS:
        REQUIRE(owner->type == CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR, "these are no heuristics");
        return answer_engines(answer, owner);
    case CUDNN_ATTR_ENGINE_NUMERICAL_NOTE:
        return answer_with(answer, CUDNN_TYPE_NUMERICAL_NOTE, &note,
                           engine->method == METHOD_TENSOR_GEMM, sizeof note);
    case CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE:
    case CUDNN_ATTR_ENGINE_KNOB_INFO:
    case CUDNN_ATTR_ENGINE_LAYOUT_INFO:
    case CUDNN_ATTR_ENGINECFG_KNOB_CHOICES:
    case CUDNN_ATTR_ENGINECFG_INTERMEDIATE_INFO:
        return answer_with(answer, answer.type, NULL, 0, 0);
    case CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE:
    case CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE:
        REQUIRE(owner->type == CUDNN_BACKEND_ENGINECFG_DESCRIPTOR ||
                    owner->type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR,
                "only a configuration and a plan have a workspace");
        return answer_number(answer, (int64_t)convolution_workspace(&engine->graph.handle,
                                                                    &engine->graph.convolution,
                                                                    engine_algorithm(engine)));
    default: return refuse_number("cudnnBackendAttributeName_t", attributeName);
    }
}
