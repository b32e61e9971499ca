// What a launch is given, and how it can go wrong.
#pragma once

#include "base/dim3.h"
#include "exec/address_space.h"

struct TextureView;

// What a running kernel asks of the device.
typedef struct {
    void *context;
    void (*print)(void *context, const char *text, size_t length);
    uint64_t (*allocate)(void *context, uint64_t bytes, uint64_t alignment); // 0: the heap is full
    bool (*release)(void *context, uint64_t address); // false: it is no live heap block
    // A texture or surface object; NULL for a handle that is none.
    const struct TextureView *(*find_texture)(void *context, uint64_t handle);
    // A graph's condition; false for a handle that is none.
    bool (*set_condition)(void *context, uint64_t handle, uint32_t value);
} DeviceServices;

typedef struct {
    Dim3 grid, block;
    uint32_t dynamic_shared_bytes;
    uint32_t carve_out;     // as for gpu_preferred_occupancy
    const void *parameters; // copied when the launch starts
    AddressSpace *memory;
    DeviceServices services;
    uint64_t id;               // %gridid
    double start_ns;           // the simulated clock, for %clock and %globaltimer
    uint32_t stack_limit;      // bytes for each thread, where the kernel's need is unbounded
    uint64_t grid_workspace;   // cooperative launches: the address of 16 zeroed bytes; else 0
    uint64_t max_instructions; // warp instructions after which it is a runaway
    bool check;                // look for shared-memory races and uninitialised reads
    bool ignores_uninitialised;
    bool allows_stray_loads; // one out of bounds gives zeros, unless it polls
} Launch;

typedef enum {
    FAULT_NONE,
    FAULT_ILLEGAL_ADDRESS,
    FAULT_MISALIGNED_ADDRESS,
    FAULT_ILLEGAL_INSTRUCTION, // its operands break its rules
    FAULT_INVALID_PC,
    FAULT_STACK_OVERFLOW,
    FAULT_TRAP,
    FAULT_ASSERT,
    FAULT_DEADLOCK,
    FAULT_RUNAWAY,
    FAULT_CHECK, // found by Launch.check
    FAULT_HOST_MEMORY,
} FaultKind;

typedef struct {
    FaultKind kind;
    char message[2048]; // what happened; then block, thread and source line. Not the kernel's name
} Fault;
