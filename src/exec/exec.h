// Runs kernels exactly, on one schedule that is the same in every mode and on every host.
// The caller sets the default floating-point mode, and serialises calls on one Execution.
#pragma once

#include "exec/counters.h"
#include "exec/launch.h"
#include "gpu/occupancy.h"
#include "ptx/program.h"
#include "trace/log.h"

typedef struct Code Code;

typedef struct {
    bool portable; // leave AVX2 unused
    bool checked;  // needed for Launch.check
} CodeOptions;

// The program must outlive the code. Errors show the line of PTX, with a caret.
Code *code_build(const PtxProgram *program, CodeOptions options, Error *error);
void code_destroy(Code *code);

// Sites are in the order of the program's blocks and instructions.
uint32_t code_site_count(const Code *code);
const PtxInstruction *code_site_instruction(const Code *code, uint32_t site);

typedef struct Execution Execution;

typedef enum {
    EXECUTION_RUNNING,
    EXECUTION_WAITING, // every block spins on memory; it may still be given more slices
    EXECUTION_DONE,
    EXECUTION_FAULTED,
} ExecutionStatus;

// `log` is NULL when no trace is wanted. Between slices its owner may empty it.
Execution *execution_start(const Code *code, const Launch *launch, const Gpu *gpu,
                           Occupancy occupancy, TraceLog *log, Error *error);
void execution_destroy(Execution *execution);

// Gives the next block its slice.
ExecutionStatus execution_slice(Execution *execution);

// Passes over blocks that have not started, as if they had ended.
void execution_skip_blocks(Execution *execution, uint64_t count);

// While WAITING: whether only a write from outside can end the wait, and whether the host can.
bool execution_is_stuck(const Execution *execution);
bool execution_polls_host(const Execution *execution);
// True once, when spins that may yet end by themselves have gone on for long; says where.
bool execution_suspect_deadlock(Execution *execution, Fault *suspicion);
// Turns the wait into FAULT_DEADLOCK.
void execution_give_up(Execution *execution);

const Fault *execution_fault(const Execution *execution);
// The first load that Launch.allows_stray_loads let pass; FAULT_NONE without one.
const Fault *execution_stray_load(const Execution *execution);
const Counts *execution_counts(const Execution *execution);
const Tallies *execution_tallies(const Execution *execution);
uint64_t execution_blocks_done(const Execution *execution);
// Grows whenever a thread does anything but repeat a spin.
uint64_t execution_progress(const Execution *execution);
// Whether loops that changed their registers while they polled the host were taken for waiting.
bool execution_left_spins_uncounted(const Execution *execution);
// The widest range of device memory that one instruction has reached into, in bytes.
// It is kept only where there is a log.
uint64_t execution_span(const Execution *execution);
// The latest %clock of any warp, in cycles since the launch began.
uint64_t execution_cycles(const Execution *execution);
// The source line that added most to one of the LOCATED_COUNTERS; its file is NULL without one.
PtxLocation execution_hotspot(const Execution *execution, Counter counter);
