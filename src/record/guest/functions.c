// The hooks that -finstrument-functions calls at both ends of every function. Most calls are of
// functions that were not chosen, and return after a search of two short lists.
#include "record/guest/guest.h"
#include "record/guest/modules.h"

EXPORTED void __cyg_profile_func_enter(void *function, void *call_site);
EXPORTED void __cyg_profile_func_exit(void *function, void *call_site);

// Threads that meet a file at the same time each read it, which needs no lock.
static const Module *_Atomic modules;

static const Module *add_module(uintptr_t address) {
    Thread *thread = thread_enter();
    if (!thread)
        return NULL;
    uint64_t gauges[GAUGE_FIRST_EVENT + MAX_GROUP] = {0};
    thread_pause(thread, gauges);
    guest_log->saw_instrumented_code = true;
    Module *module = guest_log->is_full ? NULL : module_read(address);
    if (module) {
        module->next = modules;
        while (!atomic_compare_exchange_weak(&modules, &module->next, module))
            continue;
    } else {
        guest_log->is_full = true;
    }
    thread_resume(thread, gauges);
    thread_leave();
    return module;
}

// NULL unless it was chosen.
static const char *name_of(const void *function) {
    if (!guest_log || !guest_log->pattern_count)
        return NULL;
    uintptr_t address = (uintptr_t)function;
    const Module *module = modules;
    while (module && (address < module->start || address >= module->end))
        module = module->next;
    if (!module)
        module = add_module(address);
    for (uint32_t low = 0, high = module ? module->count : 0; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (module->functions[middle].address == address)
            return module->functions[middle].name;
        if (module->functions[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static Frame *frame_of(Thread *thread, const void *function) {
    for (uint32_t depth = thread->depth; depth--;)
        if (thread->frames[depth].function == function)
            return &thread->frames[depth];
    return NULL;
}

// Functions can be left without their hook: by longjmp, or by an exception in code from Clang.
// Their passes never end.
static void drop_functions_from(Thread *thread, Frame *first) {
    Frame *kept = first;
    for (const Frame *frame = first; frame < thread->frames + thread->depth; frame++)
        if (!frame->function)
            *kept++ = *frame;
    thread->depth = (uint32_t)(kept - thread->frames);
}

void __cyg_profile_func_enter(void *function, void *call_site) {
    (void)call_site;
    const char *name = name_of(function);
    Thread *thread = name ? thread_enter() : NULL;
    if (!thread)
        return;
    uintptr_t stack = (uintptr_t)__builtin_frame_address(0);
    uintptr_t hook_site = (uintptr_t)__builtin_return_address(0);
    Frame *open = frame_of(thread, function);
    // A recursive call is deeper in the stack, or else was inlined and has a hook of its own.
    if (open && (stack < open->stack || (stack == open->stack && hook_site != open->hook_site))) {
        open->recursion++;
    } else {
        if (open)
            drop_functions_from(thread, open);
        if ((open = thread_begin(thread, name, function))) {
            open->stack = stack;
            open->hook_site = hook_site;
        }
    }
    thread_leave();
}

void __cyg_profile_func_exit(void *function, void *call_site) {
    (void)call_site;
    Thread *thread = name_of(function) ? thread_enter() : NULL;
    if (!thread)
        return;
    Frame *open = frame_of(thread, function);
    if (open && open->recursion) {
        open->recursion--;
    } else if (open) {
        drop_functions_from(thread, open + 1);
        thread_end(thread, open);
    }
    thread_leave();
}
