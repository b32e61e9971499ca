#include "replay/kernels.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "device/backing.h"
#include "ptx/windows.h"

// Far beyond what a program's own allocations reach.
#define FRESH_CONSTANTS (DEVICE_RANGE_BASE + CONSTANT_RANGE_BYTES / 2)
#define FRESH_GLOBALS (DEVICE_RANGE_BASE + DEVICE_RANGE_BYTES / 8)

enum { VARIABLE_GAP_BYTES = 4096 };

static void append_module_key(Text *key, const SavedLaunch *launch) {
    text_append(key, &launch->sources.count, sizeof launch->sources.count);
    for (uint32_t i = 0; i < launch->sources.count; i++) {
        const Blob *text = &launch->sources.items[i].text;
        text_append(key, &text->bytes, sizeof text->bytes);
        text_append(key, text->pages, blob_page_count(text) * sizeof *text->pages);
    }
    for (uint32_t i = 0; i < launch->variables.count; i++)
        text_append(key, &launch->variables.items[i].address, sizeof(uint64_t));
}

// The key's index in the table, which is the table's old count where the key is new.
static uint32_t enter_key(Arena *arena, NameTable *table, const Text *key) {
    if (key->failed)
        give_up("the host is out of memory");
    uint32_t index = names_find(table, key->bytes, key->length);
    if (index == NAME_MISSING) {
        index = table->count;
        names_put(table, arena, arena_string(arena, key->bytes, key->length), key->length, index);
    }
    return index;
}

// Static variables of several objects may share a name, so the one in the same place comes first.
static uint32_t find_variable(const SavedLaunch *launch, const char *name, uint32_t likely) {
    uint32_t count = launch->variables.count;
    for (uint32_t i = 0; i < count; i++)
        if (!strcmp(launch->variables.items[(likely + i) % count].name, name))
            return (likely + i) % count;
    return PTX_NOT_FOUND;
}

static PlacedModule open_saved(Replay *replay, const SavedLaunch *launch) {
    Arena *arena = &replay->arena;
    Error error;
    PtxSource *sources = ARENA_NEW(arena, PtxSource, launch->sources.count + 1);
    for (uint32_t i = 0; i < launch->sources.count; i++) {
        const SavedSource *saved = &launch->sources.items[i];
        char *text = ARENA_NEW(arena, char, saved->text.bytes + 1);
        if (!checkpoint_read_blob(replay->checkpoint, &saved->text, text, &error))
            give_up_with(&error);
        sources[i] =
            (PtxSource){arena_string(arena, saved->name, strlen(saved->name)), text, strlen(text)};
    }
    PlacedModule module = {.ptx = ptx_module_open(sources, launch->sources.count, &error)};
    if (!module.ptx)
        give_up("the code of launch %" PRIu64 ": %s", launch->number, error.message);
    module.addresses = ARENA_NEW(arena, uint64_t, ptx_variable_count(module.ptx) + 1);
    for (uint32_t i = 0; i < ptx_variable_count(module.ptx); i++) {
        uint32_t saved = find_variable(launch, ptx_variable(module.ptx, i)->name, i);
        if (saved == PTX_NOT_FOUND)
            give_up("launch %" PRIu64 " was saved without the variable %s", launch->number,
                    ptx_variable(module.ptx, i)->name);
        module.addresses[i] = launch->variables.items[saved].address;
    }
    return module;
}

static uint8_t *initial_value(const PlacedModule *module, uint32_t index) {
    Error error;
    uint8_t *bytes = backing_create(ptx_variable(module->ptx, index)->bytes);
    if (!bytes)
        give_up("the host has no memory for the variable %s",
                ptx_variable(module->ptx, index)->name);
    if (!ptx_variable_initialize(module->ptx, index, module->addresses, bytes, &error))
        give_up_with(&error);
    return bytes;
}

static bool is_declared_alike(const PlacedModule *edited, uint32_t index, const PlacedModule *saved,
                              uint32_t saved_index) {
    const PtxVariable *own = ptx_variable(edited->ptx, index);
    const PtxVariable *other = ptx_variable(saved->ptx, saved_index);
    if (own->bytes != other->bytes || own->space != other->space ||
        edited->addresses[index] % MAX(own->alignment, 1))
        return false;
    uint8_t *value = initial_value(edited, index), *other_value = initial_value(saved, saved_index);
    bool is_alike = !memcmp(value, other_value, own->bytes);
    backing_destroy(value, own->bytes);
    backing_destroy(other_value, own->bytes);
    return is_alike;
}

typedef struct {
    uint64_t constant, global;
} FreshAddresses;

static void make_fresh(PlacedModule *module, uint32_t index, FreshAddresses *fresh) {
    const PtxVariable *variable = ptx_variable(module->ptx, index);
    uint64_t *next = variable->space == SPACE_CONST ? &fresh->constant : &fresh->global;
    module->is_fresh[index] = true;
    module->addresses[index] = round_up(*next, MAX(variable->alignment, VARIABLE_GAP_BYTES));
    *next = module->addresses[index] + variable->bytes + VARIABLE_GAP_BYTES;
}

// The compiler's own, such as the text of a printf, are numbered, and shift with any edit.
static void remark_on_change(const char *name) {
    if (*name != '$' && strncmp(name, "__", 2))
        channel_notice(
            NOTICE_REMARK,
            "the edit changes the size or initial value of the variable %s, so it starts "
            "from that value and not from what was saved",
            name);
}

// A variable takes over the saved one of its name, unless the edit declares it differently. Moving
// one changes the initial value of any that points at it, hence the rounds.
static PlacedModule place_edited(Arena *arena, PtxModule *ptx, const PlacedModule *saved) {
    uint32_t count = ptx_variable_count(ptx), saved_count = ptx_variable_count(saved->ptx);
    PlacedModule module = {ptx, ARENA_NEW(arena, uint64_t, count + 1),
                           ARENA_NEW(arena, bool, count + 1)};
    uint32_t *twin = ARENA_NEW(arena, uint32_t, count + 1);
    FreshAddresses fresh = {FRESH_CONSTANTS, FRESH_GLOBALS};
    for (uint32_t i = 0; i < count; i++) {
        while (twin[i] < saved_count &&
               strcmp(ptx_variable(saved->ptx, twin[i])->name, ptx_variable(ptx, i)->name))
            twin[i]++;
        if (twin[i] < saved_count)
            module.addresses[i] = saved->addresses[twin[i]];
        else
            make_fresh(&module, i, &fresh);
    }
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (uint32_t i = 0; i < count; i++)
            if (!module.is_fresh[i] && !is_declared_alike(&module, i, saved, twin[i])) {
                make_fresh(&module, i, &fresh);
                remark_on_change(ptx_variable(ptx, i)->name);
                has_moved = true;
            }
    }
    return module;
}

static Kernel *build(Replay *replay, const PlacedModule *module, uint32_t index,
                     CubinResources cubin) {
    Error error;
    Kernel *kernel = kernel_build(replay->simulator, module->ptx, index, module->addresses,
                                  cubin.registers ? &cubin : NULL, &error);
    if (!kernel)
        give_up("cannot run kernel %s: %s", kernel_words(ptx_kernel_name(module->ptx, index)).text,
                error.message);
    return kernel;
}

static void check_parameters(const Kernels *kernels, const Kernel *saved, const Kernel *edited) {
    const PtxFunction *before = kernel_program(saved)->functions.items;
    const PtxFunction *after = kernel_program(edited)->functions.items;
    uint32_t count = before->parameters.count;
    if (count != after->parameters.count ||
        (count &&
         memcmp(before->parameters.items, after->parameters.items, count * sizeof(PtxSpan))))
        give_up(
            "%s in %s does not take the saved arguments of %s; their number and sizes must stay",
            kernel_words(after->name).text, kernels->edits.path, kernel_words(before->name).text);
}

static void apply_edit(Kernels *kernels, const char *name, ReplayKernel *built) {
    uint32_t index = 0;
    const EditedModule *edited = edits_find(&kernels->edits, name, &index);
    if (!edited)
        return;
    CubinResources cubin = {0};
    image_kernel_resources(edited->image, ptx_kernel_name(edited->ptx, index), &cubin);
    PlacedModule module = place_edited(&kernels->replay->arena, edited->ptx, &built->module);
    Kernel *kernel = build(kernels->replay, &module, index, cubin);
    check_parameters(kernels, built->kernel, kernel);
    kernel_destroy(built->kernel);
    *built = (ReplayKernel){kernel, module, true};
}

static ReplayKernel *add_kernel(Kernels *kernels, const SavedLaunch *launch, PlacedModule module) {
    uint32_t index = ptx_find_kernel(module.ptx, launch->kernel);
    if (index == PTX_NOT_FOUND)
        give_up("launch %" PRIu64 " was saved without its kernel", launch->number);
    ReplayKernel *built = ARENA_NEW(&kernels->replay->arena, ReplayKernel, 1);
    built->module = module;
    built->kernel =
        build(kernels->replay, &module, index,
              (CubinResources){.registers = launch->registers, .stack_bytes = launch->stack_bytes});
    apply_edit(kernels, launch->kernel, built);
    return built;
}

const ReplayKernel *kernels_get(Kernels *kernels, const SavedLaunch *launch) {
    Arena *arena = &kernels->replay->arena;
    Text key = {0};
    append_module_key(&key, launch);
    uint32_t module = enter_key(arena, &kernels->module_index, &key);
    text_append(&key, launch->kernel, strlen(launch->kernel));
    uint32_t kernel = enter_key(arena, &kernels->kernel_index, &key);
    text_release(&key);
    if (module == kernels->modules.count) {
        PlacedModule opened = open_saved(kernels->replay, launch);
        *LIST_PUSH(arena, kernels->modules) = opened;
    }
    if (kernel == kernels->built.count) {
        ReplayKernel *built = add_kernel(kernels, launch, kernels->modules.items[module]);
        *LIST_PUSH(arena, kernels->built) = built;
    }
    return kernels->built.items[kernel];
}

void kernels_release(Kernels *kernels) {
    for (uint32_t i = 0; i < kernels->built.count; i++)
        kernel_destroy(kernels->built.items[i]->kernel);
    for (uint32_t i = 0; i < kernels->modules.count; i++)
        ptx_module_close(kernels->modules.items[i].ptx);
    edits_release(&kernels->edits);
}
