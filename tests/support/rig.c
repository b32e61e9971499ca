#include "support/rig.h"

#include <stdio.h>
#include <stdlib.h>

#include "device/kernel.h"
#include "gpu/description.h"
#include "ptx/windows.h"
#include "support/unit.h"

enum { PAGE_BYTES = 4096, MAX_SPIN_TURNS = 10000, HEAP_LIMIT = 1 << 20 };

struct Rig {
    Gpu gpu;
    bool check;
    Crew *crew;
    Simulator *simulator;
    AddressSpace memory;
    uint64_t next_constant, next_priced;
    RigResult result;
};

static void require(bool succeeded, const Error *error) {
    if (!succeeded)
        fail_msg("%s", error->message);
}

Rig *rig_open(RigOptions options) {
    Rig *rig = calloc(1, sizeof *rig);
    Error error;
    require(gpu_load(&rig->gpu, options.gpu ? options.gpu : "a100", &error), &error);
    for (size_t i = 0; i < COUNT_OF(options.settings) && options.settings[i]; i++)
        require(gpu_set(&rig->gpu, options.settings[i], &error), &error);
    require(gpu_check(&rig->gpu, &error), &error);
    RunSettings settings = {.mode = options.timed ? MODE_TIMING : MODE_COUNT,
                            .portable = options.portable,
                            .check = options.check || options.general};
    rig->crew = crew_create(options.threads);
    crew_forbid_rest(rig->crew);
    rig->simulator = simulator_create(&rig->gpu, &settings, rig->crew, &error);
    require(rig->simulator, &error);
    rig->check = options.check;
    rig->next_constant = DEVICE_RANGE_BASE;
    rig->next_priced = DEVICE_RANGE_BASE + CONSTANT_RANGE_BYTES;
    return rig;
}

void rig_close(Rig *rig) {
    for (size_t i = 0; i < rig->memory.count; i++) {
        if (rig->memory.regions[i].owner != rig)
            continue;
        free(rig->memory.regions[i].host);
        free(rig->memory.regions[i].written);
    }
    address_space_release(&rig->memory);
    simulator_destroy(rig->simulator);
    crew_destroy(rig->crew);
    free(rig);
}

const Gpu *rig_gpu(const Rig *rig) {
    return &rig->gpu;
}

BatchCounts rig_batches(const Rig *rig) {
    return spread_batches(rig->simulator->spread);
}

AddressSpace *rig_memory(Rig *rig) {
    return &rig->memory;
}

// A region without a base gets the address of its bytes.
static Region add_region(Rig *rig, Region region) {
    void *host = NULL;
    assert_int_equal(posix_memalign(&host, PAGE_BYTES, region.bytes), 0);
    region.host = memset(host, 0, region.bytes);
    region.base = region.base ? region.base : (uintptr_t)host;
    region.priced_base = rig->next_priced;
    region.owner = rig;
    rig->next_priced += round_up(region.bytes, PAGE_BYTES);
    Error error;
    require(address_space_add(&rig->memory, &region, &error), &error);
    return region;
}

void *rig_allocate(Rig *rig, size_t bytes) {
    return add_region(rig, (Region){.bytes = bytes}).host;
}

void *rig_allocate_mapped(Rig *rig, size_t bytes) {
    return add_region(rig, (Region){.bytes = bytes, .in_host_memory = true, .host_visible = true})
        .host;
}

static void print(void *context, const char *text, size_t length) {
    char *printed = ((Rig *)context)->result.printed;
    size_t used = strlen(printed);
    snprintf(printed + used, sizeof((Rig *)context)->result.printed - used, "%.*s", (int)length,
             text);
}

static uint64_t allocate(void *context, uint64_t bytes, uint64_t alignment) {
    Rig *rig = context;
    if (!bytes || bytes > HEAP_LIMIT || alignment > PAGE_BYTES)
        return 0;
    Region region = {.base = rig->next_priced, .bytes = bytes, .label = "heap block"};
    region.written = rig->check ? calloc(1, bytes / 8 + 1) : NULL;
    return add_region(rig, region).base;
}

static bool release(void *context, uint64_t address) {
    Rig *rig = context;
    const Region *region = address_space_find(&rig->memory, address);
    if (!region || region->base != address || !region->label)
        return false;
    free(region->host);
    free(region->written);
    address_space_remove(&rig->memory, address);
    return true;
}

static bool set_condition(void *rig, uint64_t handle, uint32_t value) {
    (void)rig, (void)handle, (void)value;
    return false; // there are no graphs here
}

static bool place_variables(Rig *rig, const PtxModule *module, uint64_t *addresses, Error *error) {
    for (uint32_t i = 0; i < ptx_variable_count(module); i++) {
        const PtxVariable *variable = ptx_variable(module, i);
        if (variable->bytes > HEAP_LIMIT)
            return error_set(error, ERROR_NO_MEMORY, "%s is too large for the rig", variable->name);
        Region region = {.base = rig->next_priced, .bytes = MAX(variable->bytes, 1)};
        if (variable->space == SPACE_CONST) {
            region.base = rig->next_constant;
            region.read_only = true;
            rig->next_constant += round_up(region.bytes, PAGE_BYTES);
        }
        addresses[i] = add_region(rig, region).base;
    }
    for (uint32_t i = 0; i < ptx_variable_count(module); i++)
        if (!ptx_variable_initialize(module, i, addresses,
                                     address_space_find(&rig->memory, addresses[i])->host, error))
            return false;
    return true;
}

static Dim3 at_least_one(Dim3 extent) {
    return (Dim3){MAX(extent.x, 1), MAX(extent.y, 1), MAX(extent.z, 1)};
}

static SimulationStatus run_to_the_end(Simulation *simulation, bool stops_for_host,
                                       RigResult *result) {
    for (unsigned spins = 0;;) {
        SimulationStatus status = simulation_continue(simulation);
        if (status == SIMULATION_DONE || status == SIMULATION_FAULTED)
            return status;
        if (status == SIMULATION_WAITING &&
            (simulation_is_stuck(simulation) ||
             (stops_for_host && simulation_polls_host(simulation)) || ++spins == MAX_SPIN_TURNS)) {
            result->polled_host = simulation_polls_host(simulation);
            simulation_give_up(simulation);
            return SIMULATION_FAULTED;
        }
    }
}

static void simulate(Rig *rig, Kernel *kernel, const RigLaunch *given) {
    Launch launch = {
        .grid = at_least_one(given->grid),
        .block = at_least_one(given->block),
        .dynamic_shared_bytes = given->dynamic_shared_bytes,
        .parameters = given->parameters ? given->parameters : given->pointers,
        .memory = &rig->memory,
        .services = {rig, print, allocate, release, given->find_texture, set_condition},
        .stack_limit = 1024,
        .max_instructions = given->max_instructions ? given->max_instructions : 100000000,
        .check = rig->check,
        .allows_stray_loads = given->allows_stray_loads,
    };
    uint32_t threads = (uint32_t)dim3_volume(launch.block);
    if (!kernel_occupancy(kernel, threads, launch.dynamic_shared_bytes).blocks_per_sm) {
        rig->result = (RigResult){.refusal = ERROR_INVALID, .message = "no block fits on an SM"};
        return;
    }
    Error error;
    Simulation *simulation = simulation_start(kernel, &launch, given->wish, &error);
    require(simulation, &error);
    RigResult *result = &rig->result;
    result->ran = run_to_the_end(simulation, given->stops_for_host, result) == SIMULATION_DONE;
    if (result->ran) {
        LaunchRecord record = {0};
        simulation_report(simulation, &record);
        result->metrics = record.metrics;
        result->hotspot_count = record.hotspot_count;
        for (uint32_t i = 0; i < record.hotspot_count; i++)
            result->hotspots[i] =
                (Hotspot){record.hotspots[i].metric, {NULL, record.hotspots[i].where.line}};
    } else {
        result->fault = simulation_fault(simulation)->kind;
        memcpy(result->message, simulation_fault(simulation)->message, sizeof result->message);
    }
    simulation_destroy(simulation);
}

const RigResult *rig_try(Rig *rig, const char *ptx, RigLaunch launch) {
    Text text = {0};
    if (!strstr(ptx, ".version"))
        text_format(&text, ".version 9.0 .target sm_90 .address_size 64 ");
    text_format(&text, "%s", ptx);
    rig->result = (RigResult){0};

    Error error;
    PtxSource source = {"test.ptx", text.bytes, text.length};
    PtxModule *module = ptx_module_open(&source, 1, &error);
    uint64_t *addresses = module ? calloc(ptx_variable_count(module) + 1, sizeof *addresses) : NULL;
    if (module && !ptx_kernel_count(module))
        error_set(&error, ERROR_NOT_FOUND, "the text has no kernel");
    Kernel *kernel =
        module && ptx_kernel_count(module) && place_variables(rig, module, addresses, &error)
            ? kernel_build(rig->simulator, module, 0, addresses, NULL, &error)
            : NULL;
    if (kernel) {
        simulate(rig, kernel, &launch);
    } else {
        rig->result.refusal = error.kind;
        memcpy(rig->result.message, error.message, sizeof error.message);
    }
    kernel_destroy(kernel);
    free(addresses);
    if (module)
        ptx_module_close(module);
    text_release(&text);
    return &rig->result;
}

const RigResult *rig_run(Rig *rig, const char *ptx, RigLaunch launch) {
    const RigResult *result = rig_try(rig, ptx, launch);
    if (!result->ran)
        fail_msg("%s", result->message);
    return result;
}
