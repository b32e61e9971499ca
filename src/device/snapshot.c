#include "device/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "checkpoint/writer.h"
#include "device/backing.h"
#include "device/bundle.h"

struct Snapshot {
    AddressSpace *memory; // the device's; NULL once the snapshot has ended
    DeviceServices services;
    AddressSpace seen; // each region's owner is a SavedRegion
    Arena arena;
    SavedLaunch launch;
    Error error; // after the first, nothing more is saved
};

// It lasts from launch to launch, so that each page is written once.
static CheckpointWriter writer;

static bool is_saving(const Snapshot *snapshot) {
    return snapshot->memory && snapshot->error.kind == ERROR_NONE;
}

static void save_blob(Snapshot *snapshot, const void *bytes, uint64_t size, Blob *blob) {
    if (is_saving(snapshot))
        checkpoint_write_blob(&writer, bytes, size, &snapshot->arena, blob, &snapshot->error);
}

static void *allocate_or_fail(Snapshot *snapshot, size_t count, size_t item_size) {
    void *items = arena_allocate(&snapshot->arena, count + 1, item_size);
    if (!items)
        error_no_memory(&snapshot->error);
    return items;
}

// A list's next item, or NULL. An escape would have to leave through the running kernel.
static void *grow(Snapshot *snapshot, void *items_field, uint32_t *count, size_t item_size) {
    void *items;
    memcpy(&items, items_field, sizeof items);
    if (count_bits(*count) <= 1) {
        void *larger = allocate_or_fail(snapshot, 2 * (size_t)*count, item_size);
        if (!larger)
            return NULL;
        items = *count ? memcpy(larger, items, *count * item_size) : larger;
        memcpy(items_field, &items, sizeof items);
    }
    return (char *)items + (*count)++ * item_size;
}

#define GROW(snapshot, list) grow(snapshot, &(list).items, &(list).count, sizeof *(list).items)

static bool is_second_view(const Snapshot *snapshot, const Region *region) {
    MemoryKind kind = ((const Allocation *)region->owner)->kind;
    for (size_t i = 0; kind == MEMORY_MAPPED && i < snapshot->seen.count; i++)
        if (snapshot->seen.regions[i].host == region->host)
            return true;
    return false;
}

static void note_region(Snapshot *snapshot, const Region *region, bool is_new) {
    if (!is_saving(snapshot) || address_space_find(&snapshot->seen, region->base))
        return;
    // A stale argument may point at memory that the program registered, and then gave back.
    if (region->in_host_memory && !host_is_mapped(region->host, region->bytes))
        return;
    if (is_second_view(snapshot, region)) {
        error_set(&snapshot->error, ERROR_UNSUPPORTED,
                  "it uses physical memory that is mapped at two addresses");
        return;
    }
    SavedRegion *saved = allocate_or_fail(snapshot, 0, sizeof *saved);
    Region entry = {.base = region->base, .bytes = region->bytes, .host = region->host};
    entry.owner = saved;
    if (!saved || !address_space_add(&snapshot->seen, &entry, &snapshot->error))
        return;
    *saved = (SavedRegion){.base = region->base,
                           .bytes = region->bytes,
                           .priced_base = region->priced_base,
                           .label = region->label,
                           .in_host_memory = region->in_host_memory,
                           .host_visible = region->host_visible,
                           .read_only = region->read_only,
                           .on_heap = ((const Allocation *)region->owner)->kind == MEMORY_HEAP,
                           .has_before = !is_new};
    if (!is_new)
        save_blob(snapshot, region->host, region->bytes, &saved->before);
}

static void observe(void *snapshot, const Region *region) {
    note_region(snapshot, region, false);
}

// Finding a region is what has it observed.
static void include(Snapshot *snapshot, uint64_t address) {
    if (is_saving(snapshot))
        address_space_find(snapshot->memory, address);
}

static void print(void *context, const char *text, size_t length) {
    const DeviceServices *services = &((Snapshot *)context)->services;
    services->print(services->context, text, length);
}

static uint64_t allocate(void *context, uint64_t bytes, uint64_t alignment) {
    Snapshot *snapshot = context;
    uint64_t address = snapshot->services.allocate(snapshot->services.context, bytes, alignment);
    SavedMalloc *call = is_saving(snapshot) ? GROW(snapshot, snapshot->launch.mallocs) : NULL;
    if (call)
        *call = (SavedMalloc){bytes, address};
    if (call && address) {
        snapshot->memory->observe = NULL;
        note_region(snapshot, address_space_find(snapshot->memory, address), true);
        snapshot->memory->observe = observe;
    }
    return address;
}

static bool release(void *context, uint64_t address) {
    Snapshot *snapshot = context;
    include(snapshot, address);
    return snapshot->services.release(snapshot->services.context, address);
}

static const TextureView *find_texture(void *context, uint64_t handle) {
    Snapshot *snapshot = context;
    const TextureView *view = snapshot->services.find_texture(snapshot->services.context, handle);
    if (!view || !is_saving(snapshot))
        return view;
    for (uint32_t i = 0; i < snapshot->launch.textures.count; i++)
        if (snapshot->launch.textures.items[i].handle == handle)
            return view;
    SavedTexture *saved = GROW(snapshot, snapshot->launch.textures);
    if (saved)
        *saved = (SavedTexture){handle, *view};
    return view;
}

static bool set_condition(void *context, uint64_t handle, uint32_t value) {
    const DeviceServices *services = &((Snapshot *)context)->services;
    return services->set_condition(services->context, handle, value);
}

static void save_code(Snapshot *snapshot, const Function *function) {
    SavedLaunch *launch = &snapshot->launch;
    const Library *library = function->module->library;
    CubinResources cubin;
    if (function_resources(function, &cubin)) {
        launch->registers = cubin.registers;
        launch->stack_bytes = cubin.stack_bytes;
    }
    size_t count;
    const PtxSource *sources = library->image ? image_sources(library->image, &count)
                                              : bundle_sources(library->bundle, &count);
    for (size_t i = 0; i < count; i++) {
        SavedSource *saved = GROW(snapshot, launch->sources);
        if (!saved)
            return;
        saved->name = sources[i].name;
        save_blob(snapshot, sources[i].text, sources[i].length, &saved->text);
    }
    for (uint32_t i = 0; i < ptx_variable_count(library->ptx); i++) {
        SavedVariable *saved = GROW(snapshot, launch->variables);
        if (!saved)
            return;
        *saved =
            (SavedVariable){ptx_variable(library->ptx, i)->name, function->module->addresses[i]};
        include(snapshot, saved->address);
    }
}

// What the arguments point at is kept even if it is not touched, for the sake of an edited kernel.
static void save_arguments(Snapshot *snapshot, const KernelCall *call) {
    uint32_t size = kernel_program(call->function->kernel)->parameter_bytes;
    save_blob(snapshot, call->parameters, size, &snapshot->launch.parameters);
    for (uint64_t at = 0, word; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, call->parameters + at, sizeof word);
        include(snapshot, word);
    }
}

static void report_unsaved(uint64_t number, const char *mangled, const char *cause) {
    enum { MOST_REPORTED = 10 };
    if (channel_choices()->unsaved++ >= MOST_REPORTED)
        return;
    char *name = demangle_kernel(mangled);
    channel_notice(NOTICE_REMARK, "launch %" PRIu64 ", of %.400s, cannot be saved: %s", number,
                   name ? name : mangled, cause);
    free(name);
}

Snapshot *snapshot_begin(const KernelCall *call, uint64_t number, Launch *launch) {
    Choices *choices = channel_choices();
    const Context *context = call->function->module->context;
    Snapshot *snapshot = calloc(1, sizeof *snapshot);
    writer.end = &choices->checkpoint_bytes;
    writer.file = snapshot ? open(choices->checkpoint, O_WRONLY | O_CLOEXEC) : -1;
    if (writer.file < 0) {
        report_unsaved(number, call->function->name, strerror(errno));
        free(snapshot);
        return NULL;
    }
    snapshot->launch =
        (SavedLaunch){.number = number,
                      .kernel = call->function->name,
                      .grid = launch->grid,
                      .block = launch->block,
                      .dynamic_shared_bytes = launch->dynamic_shared_bytes,
                      .carve_out = launch->carve_out,
                      .stack_limit = launch->stack_limit,
                      .id = launch->id,
                      .grid_workspace = launch->grid_workspace,
                      .heap_room = context->limits.heap_bytes - context->heap_used_bytes,
                      .start_ns = launch->start_ns};
    snapshot->services = launch->services;
    launch->services =
        (DeviceServices){snapshot, print, allocate, release, find_texture, set_condition};
    snapshot->memory = launch->memory;
    snapshot->memory->observe = observe;
    snapshot->memory->observer = snapshot;
    save_code(snapshot, call->function);
    save_arguments(snapshot, call);
    include(snapshot, launch->grid_workspace);
    return snapshot;
}

static void save_results(Snapshot *snapshot) {
    SavedLaunch *launch = &snapshot->launch;
    for (size_t i = 0; is_saving(snapshot) && i < snapshot->seen.count; i++) {
        SavedRegion region = *(SavedRegion *)snapshot->seen.regions[i].owner;
        const Region *now = address_space_find(snapshot->memory, region.base);
        region.has_after = now && !launch->faulted && region.base != launch->grid_workspace;
        if (region.has_after)
            save_blob(snapshot, now->host, region.bytes, &region.after);
        SavedRegion *saved =
            region.has_before || region.has_after ? GROW(snapshot, launch->regions) : NULL;
        if (saved)
            *saved = region;
    }
    if (is_saving(snapshot))
        checkpoint_write_launch(&writer, launch, &snapshot->error);
}

void snapshot_end(Snapshot *snapshot, LaunchOutcome outcome) {
    if (!snapshot || !snapshot->memory)
        return;
    snapshot->memory->observe = NULL;
    snapshot->launch.faulted = outcome == LAUNCH_FAULTED;
    if (outcome == LAUNCH_PARKED)
        error_set(&snapshot->error, ERROR_UNSUPPORTED,
                  "it waits for the host or for other work, which a replay would not have");
    save_results(snapshot);
    if (is_saving(snapshot))
        channel_choices()->saved++;
    else
        report_unsaved(snapshot->launch.number, snapshot->launch.kernel, snapshot->error.message);
    snapshot->memory = NULL;
    close(writer.file);
}

void snapshot_destroy(Snapshot *snapshot) {
    if (!snapshot)
        return;
    address_space_release(&snapshot->seen);
    arena_release(&snapshot->arena);
    free(snapshot);
}
