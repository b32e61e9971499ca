// A module: a library in one context, where its variables have memory and its kernels can run.
#pragma once

#include "device/library.h"

typedef struct Module {
    Handle handle;
    Library *library;
    Context *context;
    uint64_t *addresses; // of its variables
    uint64_t constant_bytes;
    struct Function **functions;
} Module;

typedef struct Function {
    Handle handle;
    Module *module;
    LibraryKernel *origin;
    const char *name;
    KernelSettings settings; // these win over the origin's
    Kernel *kernel;          // NULL until it is built
    Status failure;          // why it could not be
    uint32_t max_threads;
} Function;

// The library's module in the context, made if there is none.
Status module_of(Library *library, Context *context, Module **result);
// No work that uses it may be pending.
void module_destroy(Module *module);

Status module_variable(const Module *module, const char *name, uint64_t *address, uint64_t *bytes);
Status module_function(Module *module, uint32_t index, Function **result);

// Parses and compiles it, the first time. What follows needs that done.
Status function_build(Function *function);
// From its cubin, or else from ptxas. False where neither says.
bool function_resources(const Function *function, CubinResources *resources);
KernelSettings function_settings(const Function *function);
// The most that a program may allow it.
uint32_t function_shared_room(const Function *function);
uint32_t function_blocks_per_sm(const Function *function, uint32_t threads, uint64_t shared_bytes);
const PtxSpans *function_parameters(const Function *function);

// The caller frees it. NULL when the name is not mangled.
char *demangle_kernel(const char *name);
