// The graph API, used as NVIDIA's frontend and so PyTorch use it.
#include "libs/dnn/problem.h"

typedef cudnnBackendDescriptor_t Descriptor;

static const Shape shape = {2, 2, 2, 4, 6, {7, 9}, {3, 2}, {1, 0}, {2, 1}, {1, 2}, false};
static Descriptor made[256];
static size_t made_count;

#define CREATE(kind) create(CUDNN_BACKEND_##kind##_DESCRIPTOR)
#define SET_ALL(descriptor, name, type, count, values)                                             \
    assert_ok(cudnnBackendSetAttribute(descriptor, name, CUDNN_TYPE_##type, count, values))
#define SET(descriptor, name, type, Type, value) SET_ALL(descriptor, name, type, 1, &(Type){value})
#define GIVE(descriptor, name, child) SET(descriptor, name, BACKEND_DESCRIPTOR, Descriptor, child)

static Descriptor create(cudnnBackendDescriptorType_t type) {
    assert_true(made_count < COUNT_OF(made));
    assert_ok(cudnnBackendCreateDescriptor(type, &made[made_count]));
    return made[made_count++];
}

static Descriptor finalized(Descriptor descriptor) {
    assert_ok(cudnnBackendFinalize(descriptor));
    return descriptor;
}

static int release(void **state) {
    while (made_count)
        assert_ok(cudnnBackendDestroyDescriptor(made[--made_count]));
    return tensors_release(state);
}

static void set_numbers(Descriptor descriptor, cudnnBackendAttributeName_t name, int count,
                        const int *numbers) {
    int64_t wide[5];
    for (int i = 0; i < count; i++)
        wide[i] = numbers[i];
    SET_ALL(descriptor, name, INT64, count, wide);
}

// Ids below 'a' are virtual.
static Descriptor describe(const TestTensor *tensor, int id) {
    Descriptor descriptor = CREATE(TENSOR);
    SET(descriptor, CUDNN_ATTR_TENSOR_DATA_TYPE, DATA_TYPE, cudnnDataType_t, tensor->type);
    SET(descriptor, CUDNN_ATTR_TENSOR_UNIQUE_ID, INT64, int64_t, id);
    SET(descriptor, CUDNN_ATTR_TENSOR_IS_VIRTUAL, BOOLEAN, bool, id < 'a');
    set_numbers(descriptor, CUDNN_ATTR_TENSOR_DIMENSIONS, tensor->rank, tensor->sizes);
    set_numbers(descriptor, CUDNN_ATTR_TENSOR_STRIDES, tensor->rank, tensor->strides);
    return finalized(descriptor);
}

static Descriptor convolution(const Problem *problem, Direction direction, int y_id) {
#define NAMES(kind, prefix, x, w, y)                                                               \
    {                                                                                              \
        CUDNN_BACKEND_OPERATION_CONVOLUTION_##kind##_DESCRIPTOR, prefix##CONV_DESC, prefix##ALPHA, \
            prefix##x, prefix##w, prefix##y                                                        \
    }
    static const int names[DIRECTIONS][6] = {
        NAMES(FORWARD, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_, X, W, Y),
        NAMES(BACKWARD_DATA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_, DX, W, DY),
        NAMES(BACKWARD_FILTER, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_, X, DW, DY),
    };
    Descriptor window = CREATE(CONVOLUTION), operation = create(names[direction][0]);
    SET(window, CUDNN_ATTR_CONVOLUTION_CONV_MODE, CONVOLUTION_MODE, int, CUDNN_CROSS_CORRELATION);
    SET(window, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, INT64, int64_t, 2);
    set_numbers(window, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, 2, shape.padding);
    set_numbers(window, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, 2, shape.padding);
    set_numbers(window, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, 2, shape.strides);
    set_numbers(window, CUDNN_ATTR_CONVOLUTION_DILATIONS, 2, shape.dilations);
    GIVE(operation, names[direction][1], finalized(window));
    SET(operation, names[direction][2], FLOAT, float, 2);
    GIVE(operation, names[direction][3], describe(&problem->x, 'x'));
    GIVE(operation, names[direction][4], describe(&problem->w, 'w'));
    GIVE(operation, names[direction][5], describe(&problem->y, y_id));
    return finalized(operation);
}

static Descriptor pointwise(cudnnPointwiseMode_t mode, Descriptor x, double scale, Descriptor b,
                            Descriptor y) {
    Descriptor function = CREATE(POINTWISE), operation = CREATE(OPERATION_POINTWISE);
    SET(function, CUDNN_ATTR_POINTWISE_MODE, POINTWISE_MODE, int, mode);
    GIVE(operation, CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, finalized(function));
    GIVE(operation, CUDNN_ATTR_OPERATION_POINTWISE_XDESC, x);
    GIVE(operation, CUDNN_ATTR_OPERATION_POINTWISE_YDESC, y);
    SET(operation, CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1, DOUBLE, double, scale);
    if (b)
        GIVE(operation, CUDNN_ATTR_OPERATION_POINTWISE_BDESC, b);
    return finalized(operation);
}

// Both lists of the heuristics, one after the other.
static int64_t configurations(const Descriptor *operations, int count, Descriptor found[8]) {
    Descriptor graph = CREATE(OPERATIONGRAPH);
    SET_ALL(graph, CUDNN_ATTR_OPERATIONGRAPH_OPS, BACKEND_DESCRIPTOR, count, operations);
    finalized(graph);
    int64_t total = 0, listed;
    for (int i = 0; i < 8; i++)
        found[i] = CREATE(ENGINECFG);
    for (int mode = CUDNN_HEUR_MODE_B; mode <= CUDNN_HEUR_MODE_FALLBACK; mode++, total += listed) {
        Descriptor heuristics = CREATE(ENGINEHEUR);
        GIVE(heuristics, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph);
        SET(heuristics, CUDNN_ATTR_ENGINEHEUR_MODE, HEUR_MODE, int, mode);
        assert_ok(cudnnBackendGetAttribute(finalized(heuristics), CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                           CUDNN_TYPE_BACKEND_DESCRIPTOR, 4, &listed,
                                           found + total));
    }
    return total;
}

static cudnnStatus_t execute(Descriptor configuration, int count, void **pointers) {
    Descriptor plan = CREATE(EXECUTION_PLAN), pack = CREATE(VARIANT_PACK);
    GIVE(plan, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration);
    set_numbers(pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, count, (int[]){'x', 'w', 'y', 'z', 'b'});
    SET_ALL(pack, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, VOID_PTR, count, pointers);
    return cudnnBackendExecute(handle, finalized(plan), finalized(pack));
}

// PyTorch goes by this note when tf32 is forbidden.
static bool uses_tensor_cores(Descriptor configuration) {
    Descriptor engine = CREATE(ENGINE);
    cudnnBackendNumericalNote_t note = CUDNN_NUMERICAL_NOTE_FFT;
    assert_ok(cudnnBackendGetAttribute(configuration, CUDNN_ATTR_ENGINECFG_ENGINE,
                                       CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, NULL, &engine));
    assert_ok(cudnnBackendGetAttribute(engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                       CUDNN_TYPE_NUMERICAL_NOTE, 1, NULL, &note));
    return note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE;
}

static void every_engine_runs_every_direction(void **state) {
    (void)state;
    for (Direction direction = 0; direction < DIRECTIONS; direction++) {
        Problem problem = problem_random(shape, CUDNN_DATA_FLOAT, direction % 2);
        Descriptor operation = convolution(&problem, direction, 'y'), found[8];
        assert_int_equal(configurations(&operation, 1, found), 3);
        for (int i = 0; i < 3; i++) {
            assert_int_equal(uses_tensor_cores(found[i]), i == 1);
            tensor_poison(problem_result(&problem, direction));
            void *pointers[] = {problem.x.array.device, problem.w.array.device,
                                problem.y.array.device};
            assert_ok(execute(found[i], 3, pointers));
            problem_solve(&problem, direction, 2, 0);
            array_expect(&problem_result(&problem, direction)->array, 0);
        }
    }
}

static void additions_and_a_relu_are_fused(void **state) {
    (void)state;
    Problem problem = problem_random(shape, CUDNN_DATA_BFLOAT16, CUDNN_TENSOR_NCHW);
    TestTensor *y = &problem.y, z = tensor_random(y->type, CUDNN_TENSOR_NCHW, 4, y->sizes);
    TestTensor bias = tensor_random(y->type, CUDNN_TENSOR_NCHW, 4, (int[]){1, 12, 1, 1});
    Descriptor operations[] = {
        convolution(&problem, FORWARD, 'A'),
        pointwise(CUDNN_POINTWISE_ADD, describe(&z, 'z'), 3, describe(y, 'A'), describe(y, 'B')),
        pointwise(CUDNN_POINTWISE_ADD, describe(y, 'B'), -1, describe(&bias, 'b'),
                  describe(y, 'C')),
        pointwise(CUDNN_POINTWISE_RELU_FWD, describe(y, 'C'), 1, NULL, describe(y, 'y')),
    };
    Descriptor found[8];
    assert_int_equal(configurations(operations, 4, found), 2);
    void *pointers[] = {problem.x.array.device, problem.w.array.device, y->array.device,
                        z.array.device, bias.array.device};
    assert_int_equal(execute(found[0], 4, pointers), CUDNN_STATUS_BAD_PARAM);
    assert_ok(execute(found[0], 5, pointers));
    problem_solve_fused(&problem, -2, -3, &z, &bias);
    array_expect(&y->array, 0);
}

int test_graph(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(every_engine_runs_every_direction, arrays_start, release),
        cmocka_unit_test_setup_teardown(additions_and_a_relu_are_fused, arrays_start, release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
