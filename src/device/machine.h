// The simulated machine of this process: its cards, its clock, and the one lock that guards all of
// this layer. Every other function of the layer is called with that lock held.
#pragma once

#include <pthread.h>

#include "base/crew.h"
#include "device/engine.h"
#include "device/simulation.h"
#include "device/status.h"

enum { MAX_DEVICES = 64 };

typedef uint64_t DeviceSet; // a bit for each ordinal

typedef struct {
    uint32_t ordinal;
    Simulator *simulator; // made when the first kernel is
    AddressSpace memory;  // what its kernels may touch
    uint64_t used_bytes;
    DeviceSet peers; // whose ordinary allocations it may touch
    Engine compute, inbound, outbound;
    struct Context *primary;
    uint32_t primary_retains;
    struct Pool *default_pool, *chosen_pool, *graph_pool;
} Device;

typedef struct {
    Gpu gpu;
    RunSettings settings;
    Crew *crew;          // for whoever holds the lock
    bool launches_block; // CUDA_LAUNCH_BLOCKING
    bool shares_memory;  // with another process
    uint32_t device_count;
    Device devices[MAX_DEVICES];
    double host_ns;   // the end of the latest work that the host has seen finish
    double latest_ns; // the end of the latest work of all
} Machine;

extern Machine machine;

// Called without the lock. A forked child of a started process is refused for good.
Status machine_start(void);

// Takes the lock, unless it fails.
Status machine_enter(void);
void machine_leave(void);

// Gives up the lock until the condition is signalled, or for at most `nanoseconds` if not 0.
void machine_sleep(pthread_cond_t *condition, uint64_t nanoseconds);

// Runs the program's own code without the lock. That code may not call CUDA.
void machine_call_out(void (*function)(void *), void *data);

// Starts a thread of our own, which takes the lock and then calls `turn` until the process exits.
bool machine_spawn(void (*turn)(void));
// The threads of the process that are not ours.
unsigned machine_program_threads(void);

uint64_t wall_clock_ns(void);

// Device printf: held back until the host synchronises.
void machine_print(const char *text, size_t length);
void machine_flush_output(void);

// Tells the user that the program needs something that we lack. Returns STATUS_NOT_SUPPORTED.
Status machine_refuse(const char *feature);

static inline DeviceSet device_bit(const Device *device) {
    return UINT64_C(1) << device->ordinal;
}

static inline DeviceSet devices_with(DeviceSet devices, const Device *device, bool included) {
    return included ? devices | device_bit(device) : devices & ~device_bit(device);
}

static inline uint64_t device_capacity(void) {
    return (uint64_t)machine.gpu.dram_gib << 30;
}
