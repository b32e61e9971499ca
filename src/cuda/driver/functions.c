// The attributes and the occupancy of a kernel.
#include "cuda/driver/driver.h"

#define ENTER_FUNCTION(function, handle)                                                           \
    ENTER();                                                                                       \
    Function *function;                                                                            \
    TRY(find_function(handle, context_current(), &function))

static int attribute_of(const Function *function, CUfunction_attribute attribute) {
    const PtxProgram *program = kernel_program(function->kernel);
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return (int)function->max_threads;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return (int)program->static_shared_bytes;
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return (int)function->module->constant_bytes;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return (int)program->functions.items[0].local_bytes;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return (int)kernel_registers(function->kernel);
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
        return (int)ptx_module_target(function->module->library->ptx);
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return (int)machine.gpu.compute_capability;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        return function_settings(function).max_dynamic_shared_bytes;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        return function_settings(function).carveout;
    default: return 0;
    }
}

static Status get_attribute(const Function *function, CUfunction_attribute attribute, int *value) {
    REQUIRE(value && attribute < CU_FUNC_ATTRIBUTE_MAX);
    *value = attribute_of(function, attribute);
    return CUDA_SUCCESS;
}

static Status set_attribute(const Function *function, KernelSettings *settings,
                            CUfunction_attribute attribute, int value) {
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        REQUIRE(value >= 0 && (uint32_t)value <= function_shared_room(function));
        settings->max_dynamic_shared_bytes = value;
        return CUDA_SUCCESS;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        REQUIRE(value >= CU_SHAREDMEM_CARVEOUT_DEFAULT &&
                value <= CU_SHAREDMEM_CARVEOUT_MAX_SHARED);
        settings->carveout = value;
        return CUDA_SUCCESS;
    default:
        REQUIRE(attribute >= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH &&
                attribute < CU_FUNC_ATTRIBUTE_MAX);
        return value ? machine_refuse("thread block clusters") : STATUS_OK;
    }
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction handle) {
    ENTER_FUNCTION(function, handle);
    return get_attribute(function, attribute, value);
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
    ENTER_FUNCTION(function, handle);
    return set_attribute(function, &function->settings, attribute, value);
}

// A kernel is compiled in a context: the current one if that will do, else the primary one.
static Status find_on_device(CUkernel handle, CUdevice ordinal, Function **result) {
    Device *device;
    TRY(find_device(ordinal, &device));
    REQUIRE_HANDLE(handle_find(handle, HANDLE_LIBRARY_KERNEL));
    Context *context = context_current();
    if (!context || context->device != device) {
        TRY(context_activate_primary(device));
        context = device->primary;
    }
    return find_function((CUfunction)handle, context, result);
}

CUresult cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel handle,
                              CUdevice ordinal) {
    ENTER();
    Function *function;
    TRY(find_on_device(handle, ordinal, &function));
    return get_attribute(function, attribute, value);
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel handle,
                              CUdevice ordinal) {
    ENTER();
    Function *function;
    TRY(find_on_device(handle, ordinal, &function));
    return set_attribute(function, &function->origin->settings[ordinal], attribute, value);
}

// These three are preferences, which a driver is free to ignore.

CUresult cuFuncSetCacheConfig(CUfunction handle, CUfunc_cache preference) {
    ENTER_FUNCTION(function, handle);
    REQUIRE(preference <= CU_FUNC_CACHE_PREFER_EQUAL);
    return CUDA_SUCCESS;
}

CUresult cuKernelSetCacheConfig(CUkernel handle, CUfunc_cache preference, CUdevice ordinal) {
    ENTER();
    Function *function;
    REQUIRE(preference <= CU_FUNC_CACHE_PREFER_EQUAL);
    return find_on_device(handle, ordinal, &function);
}

CUresult cuFuncSetSharedMemConfig(CUfunction handle, CUsharedconfig banks) {
    ENTER_FUNCTION(function, handle);
    REQUIRE(banks <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
    return CUDA_SUCCESS;
}

CUresult cuFuncGetModule(CUmodule *module, CUfunction handle) {
    ENTER();
    const Function *function = handle_find(handle, HANDLE_FUNCTION);
    REQUIRE(module && function);
    *module = (CUmodule)function->module;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction handle) {
    ENTER();
    const Function *function = handle_find(handle, HANDLE_FUNCTION);
    REQUIRE(name && function);
    *name = function->name;
    return CUDA_SUCCESS;
}

CUresult cuFuncIsLoaded(CUfunctionLoadingState *state, CUfunction handle) {
    ENTER();
    const Function *function = handle_find(handle, HANDLE_FUNCTION);
    REQUIRE_HANDLE(function);
    REQUIRE(state);
    *state =
        function->kernel ? CU_FUNCTION_LOADING_STATE_LOADED : CU_FUNCTION_LOADING_STATE_UNLOADED;
    return CUDA_SUCCESS;
}

CUresult cuFuncLoad(CUfunction handle) {
    ENTER_FUNCTION(function, handle);
    return CUDA_SUCCESS;
}

static Status give_parameter(const Function *function, size_t index, size_t *offset,
                             size_t *bytes) {
    const PtxSpans *parameters = function_parameters(function);
    REQUIRE(offset && index < parameters->count);
    *offset = parameters->items[index].offset;
    GIVE(bytes, parameters->items[index].bytes);
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction handle, size_t index, size_t *offset, size_t *bytes) {
    ENTER_FUNCTION(function, handle);
    return give_parameter(function, index, offset, bytes);
}

CUresult cuKernelGetParamInfo(CUkernel handle, size_t index, size_t *offset, size_t *bytes) {
    ENTER();
    const Context *context = context_current();
    Function *function;
    TRY(find_on_device(handle, context ? (CUdevice)context->device->ordinal : 0, &function));
    return give_parameter(function, index, offset, bytes);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, CUfunction handle,
                                                              int threads, size_t shared_bytes,
                                                              unsigned flags) {
    ENTER_FUNCTION(function, handle);
    REQUIRE(blocks && threads > 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    *blocks = (int)function_blocks_per_sm(function, (uint32_t)threads, shared_bytes);
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t shared_bytes) {
    return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                shared_bytes, 0);
}

// The largest block that keeps the most threads resident. It does not enter, since it calls the
// program's own function.
CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block, CUfunction function,
                                                   CUoccupancyB2DSize shared_bytes_for,
                                                   size_t shared_bytes, int limit, unsigned flags) {
    int most;
    TRY(cuFuncGetAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
    REQUIRE(grid && block && limit >= 0);
    int best_blocks = 0, best_threads = 0;
    for (int threads = limit ? MIN(limit, most) : most; threads > 0;
         threads = (threads - 1) / WARP_SIZE * WARP_SIZE) {
        int blocks;
        TRY(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
            &blocks, function, threads, shared_bytes_for ? shared_bytes_for(threads) : shared_bytes,
            flags));
        if (blocks * threads > best_blocks * best_threads) {
            best_blocks = blocks;
            best_threads = threads;
        }
    }
    *grid = best_blocks * (int)machine.gpu.sms;
    *block = best_threads;
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction function,
                                          CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes,
                                          int limit) {
    return cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, function, shared_bytes_for,
                                                     shared_bytes, limit, 0);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t *shared_bytes, CUfunction handle,
                                                 int blocks, int threads) {
    ENTER_FUNCTION(function, handle);
    REQUIRE(shared_bytes && blocks > 0 && threads > 0);
    REQUIRE(function_blocks_per_sm(function, (uint32_t)threads, 0) >= (uint32_t)blocks);
    size_t fits = 0, too_much = (size_t)function_shared_room(function) + 1;
    while (too_much - fits > 1) {
        size_t middle = (fits + too_much) / 2;
        if (function_blocks_per_sm(function, (uint32_t)threads, middle) >= (uint32_t)blocks)
            fits = middle;
        else
            too_much = middle;
    }
    *shared_bytes = fits;
    return CUDA_SUCCESS;
}

// PyCUDA calls this before each cuLaunchKernel, which has a shape of its own. Only cuLaunchGrid and
// its like would use this one, and they are refused.
CUresult cuFuncSetBlockShape(CUfunction handle, int x, int y, int z) {
    ENTER_FUNCTION(function, handle);
    REQUIRE(x > 0 && y > 0 && z > 0);
    REQUIRE((int64_t)x * y <= MAX_THREADS_PER_BLOCK / z);
    return CUDA_SUCCESS;
}
