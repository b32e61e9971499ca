// One launch, from PTX to metrics: where ptx, exec, lower and timing meet.
// None of this is thread-safe; the caller serialises. It leaves the floating-point mode as found.
#pragma once

#include "base/crew.h"
#include "exec/launch.h"
#include "gpu/occupancy.h"
#include "metrics/channel.h"
#include "ptx/image.h"
#include "ptx/program.h"

// One card's state between launches, such as the contents of L2.
typedef struct Simulator Simulator;

// The crew may be NULL, and must outlive the simulator.
Simulator *simulator_create(const Gpu *gpu, const RunSettings *settings, Crew *crew, Error *error);
void simulator_destroy(Simulator *simulator);
void simulator_empty_l2(Simulator *simulator);

// A kernel, ready to run on one card.
typedef struct Kernel Kernel;

// `cubin` may be NULL. The module and the simulator must outlive the kernel.
Kernel *kernel_build(Simulator *simulator, const PtxModule *module, uint32_t index,
                     const uint64_t *variable_addresses, const CubinResources *cubin, Error *error);
void kernel_destroy(Kernel *kernel);

// Its parameters are those of functions.items[0].
const PtxProgram *kernel_program(const Kernel *kernel);
uint32_t kernel_registers(const Kernel *kernel);
Occupancy kernel_occupancy(const Kernel *kernel, uint32_t threads, uint32_t dynamic_shared_bytes);
// The same, under the launch's preference for shared memory.
Occupancy launch_occupancy(const Kernel *kernel, const Launch *launch);

typedef struct Simulation Simulation;

typedef enum {
    SIMULATION_DONE,
    SIMULATION_FAULTED,
    SIMULATION_RUNNING, // a pause, a few times a second, to let the caller show progress
    SIMULATION_WAITING, // every thread spins on memory; run other work, then continue
} SimulationStatus;

// Count mode times nothing, whatever the wish.
typedef enum {
    TIME_ALWAYS,
    TIME_NEVER,        // it has no time, as in count mode, but leaves L2 as warm as it would have
    TIME_IF_UNCERTAIN, // otherwise its time is projected from launches like it
} TimingWish;

// The caller has checked the launch's shape, and that at least one block fits on an SM.
// Several simulations may be under way at once.
Simulation *simulation_start(Kernel *kernel, const Launch *launch, TimingWish wish, Error *error);
SimulationStatus simulation_continue(Simulation *simulation);
void simulation_destroy(Simulation *simulation);

uint64_t simulation_blocks_done(const Simulation *simulation);
// Grows whenever a thread does anything but repeat a spin.
uint64_t simulation_progress(const Simulation *simulation);

// While WAITING: true when it will never move unless something outside the kernel writes to
// memory. Otherwise its spins count their turns or watch a clock, and may end by themselves.
bool simulation_is_stuck(const Simulation *simulation);
// While WAITING: true when it polls a host_visible region.
bool simulation_polls_host(const Simulation *simulation);
// Turns a wait that nothing can end into FAULT_DEADLOCK, naming a spinning thread and its line.
void simulation_give_up(Simulation *simulation);

const Fault *simulation_fault(const Simulation *simulation);

// When DONE: fills all of the record but device and stream, and returns the kernel's duration in
// nanoseconds. In count mode that is a rough estimate, never zero, and is not in the record.
double simulation_report(const Simulation *simulation, LaunchRecord *record);

// After the launch's record has been sent: adds it to its kernel's detail by line and interval.
void simulation_send_detail(const Simulation *simulation, const LaunchRecord *record);

// Detail is sent in batches. This sends the rest, for a process that ends with kernels alive.
void kernels_send_detail(void);
