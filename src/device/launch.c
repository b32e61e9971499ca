#include "device/launch.h"

#include <stdlib.h>

#include "base/clock.h"
#include "device/chosen.h"
#include "device/digest.h"
#include "device/ranges.h"
#include "device/services.h"
#include "device/snapshot.h"

enum {
    GRID_WORKSPACE_BYTES = 16,
    // A spin that may end by itself, such as one with a time limit, gets this many turns before it
    // is parked.
    SPIN_TURNS = 8,
};

static bool is_within(Dim3 extent, Dim3 limit) {
    return extent.x && extent.y && extent.z && extent.x <= limit.x && extent.y <= limit.y &&
           extent.z <= limit.z;
}

static bool fits_directives(const PtxProgram *program, Dim3 block) {
    Dim3 required = program->required_block;
    if (required.x && (block.x != required.x || block.y != required.y || block.z != required.z))
        return false;
    return !program->max_threads || dim3_volume(block) <= program->max_threads;
}

bool launch_shape_is_valid(const PtxProgram *program, Dim3 grid, Dim3 block) {
    return is_within(grid, (Dim3){MAX_GRID_WIDTH, MAX_GRID_HEIGHT, MAX_GRID_HEIGHT}) &&
           is_within(block,
                     (Dim3){MAX_THREADS_PER_BLOCK, MAX_THREADS_PER_BLOCK, MAX_BLOCK_DEPTH}) &&
           dim3_volume(block) <= MAX_THREADS_PER_BLOCK && fits_directives(program, block);
}

Status launch_check(const KernelCall *call) {
    const Function *function = call->function;
    uint64_t threads = dim3_volume(call->block);
    if (!launch_shape_is_valid(kernel_program(function->kernel), call->grid, call->block) ||
        call->dynamic_shared_bytes > (uint32_t)function_settings(function).max_dynamic_shared_bytes)
        return STATUS_INVALID_VALUE;
    uint64_t blocks =
        function_blocks_per_sm(function, (uint32_t)threads, call->dynamic_shared_bytes);
    if (!blocks)
        return STATUS_LAUNCH_OUT_OF_RESOURCES;
    if (call->cooperative && dim3_volume(call->grid) > blocks * machine.gpu.sms)
        return STATUS_COOPERATIVE_LAUNCH_TOO_LARGE;
    return STATUS_OK;
}

bool launch_has_function(const KernelCall *call) {
    const Function *function = handle_find(call->function, HANDLE_FUNCTION);
    return function && function->handle.id == call->function_id;
}

void launch_release(Work *work) {
    if (work->simulation)
        simulation_destroy(work->simulation);
    if (work->grid_workspace)
        allocation_free(work->grid_workspace);
    snapshot_destroy(work->snapshot);
    work->snapshot = NULL;
    work->simulation = NULL;
    work->grid_workspace = NULL;
}

static Status status_of(FaultKind kind) {
    switch (kind) {
    case FAULT_ILLEGAL_ADDRESS:
    case FAULT_STACK_OVERFLOW: return STATUS_ILLEGAL_ADDRESS; // as a real card reports it
    case FAULT_MISALIGNED_ADDRESS: return STATUS_MISALIGNED_ADDRESS;
    case FAULT_ILLEGAL_INSTRUCTION: return STATUS_ILLEGAL_INSTRUCTION;
    case FAULT_INVALID_PC: return STATUS_INVALID_PC;
    case FAULT_ASSERT: return STATUS_ASSERT;
    case FAULT_DEADLOCK:
    case FAULT_RUNAWAY: return STATUS_LAUNCH_TIMEOUT;
    case FAULT_HOST_MEMORY: return STATUS_OUT_OF_MEMORY;
    default: return STATUS_LAUNCH_FAILED;
    }
}

static void fail(Work *work, Status status, const char *message) {
    const char *mangled = work->operation.kernel.function->name;
    char *name = demangle_kernel(mangled);
    snapshot_end(work->snapshot, LAUNCH_FAULTED);
    machine_flush_output();
    channel_notice(
        NOTICE_FAULT, "kernel %.200s: %s%s", name ? name : mangled, message,
        machine.settings.skip_blocks ? "\n  --skip-blocks may have left its inputs invalid" : "");
    free(name);
    context_fail(work->operation.context, status);
    launch_release(work);
}

static void fail_with_fault(Work *work) {
    const Fault *fault = simulation_fault(work->simulation);
    fail(work, status_of(fault->kind), fault->message);
}

static bool start(Work *work, Error *error) {
    static uint64_t last_id;
    const KernelCall *call = &work->operation.kernel;
    Context *context = work->operation.context;
    Device *device = context->device;
    Allocation workspace = {
        .device = device, .bytes = GRID_WORKSPACE_BYTES, .label = "the grid's barrier"};
    if (call->cooperative && allocation_create(&workspace, &work->grid_workspace))
        return error_set(error, ERROR_NO_MEMORY, "no device memory is left for its grid barrier");
    Launch launch = {
        .grid = call->grid,
        .block = call->block,
        .dynamic_shared_bytes = call->dynamic_shared_bytes,
        .carve_out = (uint32_t)(function_settings(call->function).carveout + 1),
        .parameters = call->parameters,
        .memory = &device->memory,
        .services = services_of(context),
        .id = ++last_id,
        .start_ns = MAX(work->time_ns, device->compute.free_ns) + machine.gpu.launch_gap_ns,
        .stack_limit = (uint32_t)context->limits.stack_bytes,
        .grid_workspace = work->grid_workspace ? work->grid_workspace->base : 0,
        .max_instructions = machine.settings.max_instructions,
        .check = machine.settings.check,
        .allows_stray_loads = machine.settings.allow_stray_loads,
        .ignores_uninitialised = machine.settings.check_only_races,
    };
    TimingWish wish = machine.settings.sample ? TIME_IF_UNCERTAIN : TIME_ALWAYS;
    if (!channel_plan_launch(call->function->name, call->grid, call->block, &work->planned))
        wish = TIME_NEVER;
    Choices *choices = channel_choices();
    LaunchIdentity identity = {choices->launches++, call->function->name, &work->ranges};
    work->is_before_timing = launch_is_before_timing(choices, &identity);
    if (work->is_before_timing)
        wish = TIME_NEVER;
    if (*choices->checkpoint && launch_is_chosen(choices, &identity))
        work->snapshot = snapshot_begin(call, identity.number, &launch);
    work->simulation = simulation_start(call->function->kernel, &launch, wish, error);
    return work->simulation != NULL;
}

// A kernel that was parked takes its place on the clock only now, after those that overtook it.
static void finish(Work *work) {
    Device *device = work->operation.context->device;
    snapshot_end(work->snapshot, LAUNCH_DONE);
    LaunchRecord record = {0};
    double gap_ns = machine.gpu.launch_gap_ns;
    double duration_ns = simulation_report(work->simulation, &record);
    record.device = device->ordinal;
    duration_ns = digest_launch(work->simulation, &record, duration_ns, work->is_before_timing);
    record.stream = work->stream;
    record.planned = work->planned;
    metric_put(&record.metrics, METRIC_PEAK_MEMORY_BYTES, (double)device->used_bytes);
    if (machine.settings.plan_bytes)
        metric_put(&record.metrics, METRIC_TIMED_BLOCKS,
                   record.metrics.present[METRIC_TIME_NS] ? (double)dim3_volume(record.grid) : 0);
    double ready_ns = work->stall ? MAX(work->time_ns, machine.latest_ns) : work->time_ns;
    double booked_ns = engine_book(&device->compute, NULL, ready_ns, gap_ns + duration_ns);
    record.start_ns = booked_ns + gap_ns;
    work->time_ns = booked_ns + (gap_ns + duration_ns);
    if (work->is_before_timing)
        metric_put(&record.metrics, METRIC_UNTIMED_LAUNCHES, 1);
    channel_send_launch(&record);
    simulation_send_detail(work->simulation, &record);
    bool is_timed = record.metrics.present[METRIC_TIME_NS];
    ranges_add_launch(&work->ranges, &record, machine.settings.mode == MODE_TIMING && !is_timed);
    launch_release(work);
}

static Stall run_until_parked(Work *work) {
    const KernelCall *call = &work->operation.kernel;
    Error error;
    if (!work->simulation && !start(work, &error)) {
        fail(work, error.kind == ERROR_NO_MEMORY ? STATUS_OUT_OF_MEMORY : STATUS_LAUNCH_FAILED,
             error.message);
        return STALL_NONE;
    }
    for (unsigned turns = work->stall ? 1 : SPIN_TURNS;;) {
        switch (simulation_continue(work->simulation)) {
        case SIMULATION_DONE: finish(work); return STALL_NONE;
        case SIMULATION_FAULTED: fail_with_fault(work); return STALL_NONE;
        case SIMULATION_RUNNING:
            channel_send_progress(call->function->name, simulation_blocks_done(work->simulation),
                                  dim3_volume(call->grid));
            break;
        case SIMULATION_WAITING:
            work->steps = simulation_progress(work->simulation);
            work->watches_host = simulation_polls_host(work->simulation);
            if (simulation_is_stuck(work->simulation))
                return STALL_STUCK;
            if (work->watches_host || --turns == 0)
                return STALL_SPINNING;
        }
    }
}

Stall launch_continue(Work *work) {
    uint64_t start_ns = machine.settings.account_cpu ? clock_ns(CLOCK_MONOTONIC) : 0;
    Stall stall = run_until_parked(work);
    if (start_ns)
        channel_send_kernel_wall_time(clock_ns(CLOCK_MONOTONIC) - start_ns);
    snapshot_end(work->snapshot, LAUNCH_PARKED);
    return stall;
}

void launch_give_up(Work *work) {
    simulation_give_up(work->simulation);
    fail_with_fault(work);
}
