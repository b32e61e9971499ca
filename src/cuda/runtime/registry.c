#include "cuda/runtime/registry.h"

#include <pthread.h>
#include <stdio.h>

#include "base/names.h"
#include "cuda/runtime/compiler_calls.h"
#include "cuda/runtime/substitute.h"

typedef struct {
    const void *wrapper; // NULL once unregistered
    CUlibrary library;
    Status failure; // of loading, which is tried once
} Binary;

typedef enum { SYMBOL_KERNEL, SYMBOL_VARIABLE, SYMBOL_MANAGED } SymbolKind;

typedef struct {
    const void *host; // for a managed variable, where the host keeps its address
    const char *name;
    Binary *binary;
    SymbolKind kind;
    // An earlier symbol with the same address, as a template has in each file that instantiates it.
    uint32_t hidden;
    CUkernel kernel;
} Symbol;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Arena arena;
static NameTable by_address; // keyed by the bytes of Symbol.host
static Symbol **symbols;
static uint32_t symbol_count, symbol_capacity;
// Registering cannot return an error, so the next look-up does.
static bool ran_out_of_memory;

static void acquire(void) {
    pthread_mutex_lock(&lock);
}

static void release(void) {
    pthread_mutex_unlock(&lock);
}

// A forked child unregisters its fatbins when it exits.
__attribute__((constructor)) static void keep_lock_over_fork(void) {
    pthread_atfork(acquire, release, release);
}

static uint32_t newest_symbol(const void *host) {
    return names_find(&by_address, (const char *)&host, sizeof host);
}

static bool try_add_symbol(Binary *binary, SymbolKind kind, const void *host, const char *name) {
    if (symbol_count == symbol_capacity) {
        uint32_t capacity = MAX(2 * symbol_capacity, 256);
        Symbol **grown = reallocarray(symbols, capacity, sizeof(Symbol *));
        if (!grown)
            return false;
        symbols = grown;
        symbol_capacity = capacity;
    }
    Symbol *symbol = ARENA_NEW(&arena, Symbol, 1);
    if (!symbol || !binary)
        return false;
    *symbol = (Symbol){host, name, binary, kind, newest_symbol(host), NULL};
    symbols[symbol_count++] = symbol;
    return names_put(&by_address, &arena, (const char *)&symbol->host, sizeof host,
                     symbol_count - 1);
}

static void add_symbol(void **handle, SymbolKind kind, const void *host, const char *name) {
    acquire();
    ran_out_of_memory |= !try_add_symbol((Binary *)handle, kind, host, name);
    release();
}

static Symbol *find_symbol(const void *host, SymbolKind kind) {
    for (uint32_t i = newest_symbol(host); i != NAME_MISSING; i = symbols[i]->hidden)
        if (symbols[i]->binary->wrapper && symbols[i]->kind == kind)
            return symbols[i];
    return NULL;
}

static Status load(Binary *binary) {
    if (!binary->library && !binary->failure) {
        CUlibraryOption option = CU_LIBRARY_BINARY_IS_PRESERVED;
        void *yes = device_pointer(1);
        binary->failure = (Status)cuLibraryLoadData(&binary->library, binary->wrapper, NULL, NULL,
                                                    0, &option, &yes, 1);
    }
    return binary->failure;
}

// The compiler registered the name, so it is in an object that was linked without its PTX.
static Status explain_missing(const Symbol *symbol, Status status) {
    if (status != CUDA_ERROR_NOT_FOUND)
        return status;
    char what[512];
    (void)snprintf(what, sizeof what, "%.400s was built without PTX, and machine code",
                   symbol->name);
    export_unsupported(what);
    return cudaErrorNoKernelImageForDevice;
}

static Status resolve_kernel(const void *host, CUkernel *kernel) {
    Symbol *symbol = find_symbol(host, SYMBOL_KERNEL);
    *kernel = (CUkernel)host;
    if (!symbol)
        return ran_out_of_memory ? cudaErrorMemoryAllocation : cudaSuccess;
    if (!symbol->kernel) {
        TRY(load(symbol->binary));
        CUlibrary library = symbol->binary->library;
        if (!substitute_kernel(library, symbol->name, &symbol->kernel))
            TRY(explain_missing(symbol,
                                cuLibraryGetKernel(&symbol->kernel, library, symbol->name)));
    }
    *kernel = symbol->kernel;
    return cudaSuccess;
}

Status registry_kernel(const void *function, CUkernel *kernel) {
    REQUIRE(function, cudaErrorInvalidDeviceFunction);
    acquire();
    Status status = resolve_kernel(function, kernel);
    release();
    return status;
}

Status registry_function(const void *function, CUfunction *resolved) {
    CUkernel kernel;
    TRY(registry_kernel(function, &kernel));
    Status status = cuKernelGetFunction(resolved, kernel);
    if (status != CUDA_ERROR_INVALID_HANDLE || (const void *)kernel != function)
        return status;
    const char *name;
    *resolved = (CUfunction)function;
    return cuFuncGetName(&name, *resolved) ? cudaErrorInvalidDeviceFunction : cudaSuccess;
}

const void *registry_host_function(CUfunction function) {
    const void *host = function;
    acquire();
    for (uint32_t i = 0; i < symbol_count && host == function; i++) {
        CUfunction resolved;
        if (symbols[i]->kernel && symbols[i]->binary->wrapper &&
            cuKernelGetFunction(&resolved, symbols[i]->kernel) == CUDA_SUCCESS &&
            resolved == function)
            host = symbols[i]->host;
    }
    release();
    return host;
}

static Status resolve_variable(const void *host, CUdeviceptr *address, size_t *size) {
    Symbol *symbol = find_symbol(host, SYMBOL_VARIABLE);
    REQUIRE(symbol, ran_out_of_memory ? cudaErrorMemoryAllocation : cudaErrorInvalidSymbol);
    TRY(load(symbol->binary));
    CUlibrary library = symbol->binary->library;
    Status status = cuLibraryGetGlobal(address, size, library, symbol->name);
    if (status == CUDA_ERROR_NOT_FOUND)
        status = cuLibraryGetManaged(address, size, library, symbol->name);
    return status == CUDA_ERROR_NOT_FOUND ? cudaErrorInvalidSymbol : status;
}

Status registry_variable(const void *symbol, CUdeviceptr *address, size_t *size) {
    acquire();
    Status status = resolve_variable(symbol, address, size);
    release();
    return status;
}

// From here on the host's name for a managed variable is its real address.
static Status place_managed_variables(Binary *binary) {
    REQUIRE(binary, cudaErrorMemoryAllocation);
    for (uint32_t i = 0; i < symbol_count; i++) {
        const Symbol *symbol = symbols[i];
        if (symbol->binary != binary || symbol->kind != SYMBOL_MANAGED)
            continue;
        CUdeviceptr address;
        TRY(load(binary));
        TRY(explain_missing(symbol,
                            cuLibraryGetManaged(&address, NULL, binary->library, symbol->name)));
        *(void **)symbol->host = device_pointer(address);
        REQUIRE(try_add_symbol(binary, SYMBOL_VARIABLE, device_pointer(address), symbol->name),
                cudaErrorMemoryAllocation);
    }
    return cudaSuccess;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

void **__cudaRegisterFatBinary(void *wrapper) {
    acquire();
    Binary *binary = ARENA_NEW(&arena, Binary, 1);
    if (binary)
        binary->wrapper = wrapper;
    release();
    return (void **)binary;
}

void __cudaRegisterFatBinaryEnd(void **handle) {
    (void)handle;
}

void __cudaUnregisterFatBinary(void **handle) {
    Binary *binary = (Binary *)handle;
    if (!binary)
        return;
    acquire();
    CUlibrary library = binary->library;
    *binary = (Binary){0};
    release();
    if (library)
        cuLibraryUnload(library);
}

void __cudaRegisterFunction(void **handle, const char *host_function, const char *unused,
                            const char *name) {
    (void)unused;
    add_symbol(handle, SYMBOL_KERNEL, host_function, name);
}

void __cudaRegisterVar(void **handle, const char *host_variable, const char *unused,
                       const char *name) {
    (void)unused;
    add_symbol(handle, SYMBOL_VARIABLE, host_variable, name);
}

void __cudaRegisterManagedVar(void **handle, void **host_pointer, const char *unused,
                              const char *name) {
    (void)unused;
    add_symbol(handle, SYMBOL_MANAGED, host_pointer, name);
}

// Called before the host first touches a managed variable. True on success.
char __cudaInitModule(void **handle) {
    if (runtime_bind() != cudaSuccess)
        return 0;
    acquire();
    Status status = place_managed_variables((Binary *)handle);
    release();
    return (char)(status == cudaSuccess);
}

// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
