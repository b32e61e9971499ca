#include "device/module.h"
#include "device/hollow.h"

#include <libiberty/demangle.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/assembler.h"

static Status place_variable(Module *module, uint32_t index, bool *is_new) {
    Library *library = module->library;
    const PtxVariable *variable = ptx_variable(library->ptx, index);
    Allocation *allocation = library->managed[index];
    *is_new = !allocation;
    if (!allocation) {
        bool constant = variable->space == SPACE_CONST;
        char label[256];
        (void)snprintf(label, sizeof label, "variable %s", variable->name);
        Allocation request = {.kind = constant ? MEMORY_CONSTANT : MEMORY_DEVICE,
                              .device = module->context->device,
                              .context = module->context,
                              .bytes = MAX(variable->bytes, 1),
                              .alignment = variable->alignment,
                              .label = label,
                              .read_only = constant};
        if (variable->managed) {
            request.kind = MEMORY_MANAGED;
            request.context = NULL;
        }
        TRY(allocation_create(&request, &allocation));
        module->constant_bytes += constant ? variable->bytes : 0;
    }
    if (variable->managed)
        library->managed[index] = allocation;
    module->addresses[index] = allocation->base;
    return STATUS_OK;
}

static Status place_variables(Module *module, bool *is_new) {
    const PtxModule *ptx = module->library->ptx;
    for (uint32_t i = 0; i < ptx_variable_count(ptx); i++)
        TRY(place_variable(module, i, &is_new[i]));
    for (uint32_t i = 0; i < ptx_variable_count(ptx); i++) {
        Error error;
        uint8_t *host = allocation_find(module->addresses[i])->host;
        if (is_new[i] && !ptx_variable_initialize(ptx, i, module->addresses, host, &error))
            return library_complain(module->library, &error, STATUS_INVALID_PTX);
    }
    return STATUS_OK;
}

static Status fill_module(Module *module) {
    const PtxModule *ptx = module->library->ptx;
    module->addresses = calloc(ptx_variable_count(ptx) + 1, sizeof *module->addresses);
    module->functions = calloc(ptx_kernel_count(ptx) + 1, sizeof(Function *));
    bool *is_new = calloc(ptx_variable_count(ptx) + 1, sizeof *is_new);
    bool ready = module->addresses && module->functions && is_new &&
                 list_push(&module->library->modules, module) &&
                 list_push(&module->context->modules, module);
    Status status = ready ? place_variables(module, is_new) : STATUS_OUT_OF_MEMORY;
    free(is_new);
    return status;
}

Status module_of(Library *library, Context *context, Module **result) {
    for (size_t i = 0; i < library->modules.count; i++) {
        *result = library->modules.items[i];
        if ((*result)->context == context)
            return STATUS_OK;
    }
    TRY(library_open(library));
    Module *module = handle_create(HANDLE_MODULE, sizeof *module);
    if (!module)
        return STATUS_OUT_OF_MEMORY;
    module->library = library;
    module->context = context;
    Status status = fill_module(module);
    if (status)
        module_destroy(module);
    else
        *result = module;
    return status;
}

void module_destroy(Module *module) {
    Library *library = module->library;
    for (uint32_t i = 0; module->functions && i < ptx_kernel_count(library->ptx); i++) {
        Function *function = module->functions[i];
        if (function && function->kernel)
            kernel_destroy(function->kernel);
        if (function)
            handle_destroy(function);
    }
    for (uint32_t i = 0; module->addresses && i < ptx_variable_count(library->ptx); i++)
        if (module->addresses[i] && !library->managed[i])
            allocation_free(allocation_find(module->addresses[i]));
    list_remove(&library->modules, module);
    list_remove(&module->context->modules, module);
    free(module->functions);
    free(module->addresses);
    handle_destroy(module);
    if (library->single_module)
        library_destroy(library);
}

Status module_variable(const Module *module, const char *name, uint64_t *address, uint64_t *bytes) {
    uint32_t index = ptx_find_variable(module->library->ptx, name);
    if (index == PTX_NOT_FOUND)
        return STATUS_NOT_FOUND;
    *address = module->addresses[index];
    *bytes = ptx_variable(module->library->ptx, index)->bytes;
    return STATUS_OK;
}

Status module_function(Module *module, uint32_t index, Function **result) {
    if (!module->functions[index]) {
        LibraryKernel *origin;
        TRY(library_kernel(module->library, index, &origin));
        Function *function = handle_create(HANDLE_FUNCTION, sizeof *function);
        if (!function)
            return STATUS_OUT_OF_MEMORY;
        function->module = module;
        function->origin = origin;
        function->name = ptx_kernel_name(module->library->ptx, index);
        function->settings = (KernelSettings){-1, -1};
        module->functions[index] = function;
    }
    *result = module->functions[index];
    return STATUS_OK;
}

static uint32_t most_threads(const Kernel *kernel) {
    const PtxProgram *program = kernel_program(kernel);
    uint32_t threads = MAX_THREADS_PER_BLOCK;
    while (threads > WARP_SIZE && !kernel_occupancy(kernel, threads, 0).blocks_per_sm)
        threads -= WARP_SIZE;
    uint64_t bound =
        program->required_block.x ? dim3_volume(program->required_block) : program->max_threads;
    return bound ? (uint32_t)MIN(threads, bound) : threads;
}

bool function_resources(const Function *function, CubinResources *resources) {
    const Image *image = function->module->library->image;
    if (!image)
        return false;
    size_t count;
    const PtxSource *sources = image_sources(image, &count);
    return image_kernel_resources(image, function->name, resources) ||
           (count == 1 &&
            assemble_kernel(sources, function->name, machine.gpu.compute_capability, resources));
}

static bool build(Function *function, Error *error) {
    const Module *module = function->module;
    const Library *library = module->library;
    Device *device = module->context->device;
    if (!device->simulator)
        device->simulator = simulator_create(&machine.gpu, &machine.settings, machine.crew, error);
    if (!device->simulator)
        return false;
    CubinResources cubin;
    bool has_cubin = function_resources(function, &cubin);
    function->kernel = kernel_build(device->simulator, library->ptx, function->origin->index,
                                    module->addresses, has_cubin ? &cubin : NULL, error);
    if (function->kernel && has_cubin &&
        !hollow_check(kernel_program(function->kernel), ptx_module_target(library->ptx), &cubin,
                      error)) {
        kernel_destroy(function->kernel);
        function->kernel = NULL;
    }
    if (function->kernel)
        function->max_threads = most_threads(function->kernel);
    return function->kernel != NULL;
}

Status function_build(Function *function) {
    Error error;
    if (!function->kernel && !function->failure && !build(function, &error)) {
        char *name = demangle_kernel(function->name);
        error_prefix(&error, "cannot run kernel %.400s: ", name ? name : function->name);
        free(name);
        function->failure = library_complain(function->module->library, &error, STATUS_INVALID_PTX);
    }
    return function->failure;
}

static uint32_t left_by_static_shared(const Function *function, uint32_t bytes) {
    return bytes - MIN(bytes, kernel_program(function->kernel)->static_shared_bytes);
}

uint32_t function_shared_room(const Function *function) {
    return left_by_static_shared(function, gpu_max_shared_per_block(&machine.gpu));
}

KernelSettings function_settings(const Function *function) {
    KernelSettings settings = function->settings;
    KernelSettings origin = function->origin->settings[function->module->context->device->ordinal];
    if (settings.carveout < 0)
        settings.carveout = origin.carveout;
    if (settings.max_dynamic_shared_bytes < 0)
        settings.max_dynamic_shared_bytes = origin.max_dynamic_shared_bytes;
    if (settings.max_dynamic_shared_bytes < 0)
        settings.max_dynamic_shared_bytes =
            (int)MIN(left_by_static_shared(function, DEFAULT_SHARED_BYTES_PER_BLOCK),
                     function_shared_room(function));
    return settings;
}

uint32_t function_blocks_per_sm(const Function *function, uint32_t threads, uint64_t shared_bytes) {
    if (threads > MAX_THREADS_PER_BLOCK ||
        shared_bytes > (uint64_t)function_settings(function).max_dynamic_shared_bytes)
        return 0;
    Launch launch = {.block = {threads, 1, 1},
                     .dynamic_shared_bytes = (uint32_t)shared_bytes,
                     .carve_out = (uint32_t)(function_settings(function).carveout + 1)};
    return launch_occupancy(function->kernel, &launch).blocks_per_sm;
}

const PtxSpans *function_parameters(const Function *function) {
    return &kernel_program(function->kernel)->functions.items[0].parameters;
}

char *demangle_kernel(const char *name) {
    // With -rdc, nvcc puts a prefix before a static kernel's name.
    const char *inner = name[0] == '_' && name[1] == '_' ? strstr(name, "__Z") : NULL;
    return cplus_demangle_v3(inner ? inner + 1 : name, DMGL_PARAMS | DMGL_ANSI);
}
