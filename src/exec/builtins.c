// The functions that a kernel gets from the system: printf, assert, malloc, free, and setting a
// graph's condition.
#include <inttypes.h>

#include "exec/control.h"
#include "exec/lanes.h"

enum { HEAP_ALIGNMENT = 16, MAX_QUOTED_BYTES = 400 };

typedef struct {
    Runner *run;
    const Step *step;
    const PtxCall *call;
    unsigned lane;
} Caller;

static uint64_t argument(const Caller *caller, uint32_t index) {
    PtxSpan span = caller->call->arguments.items[index];
    uint64_t value = 0;
    memcpy(&value, local_frame(caller->run, caller->lane) + span.offset, MIN(span.bytes, 8));
    return value;
}

static void give_result(const Caller *caller, uint64_t value) {
    if (!caller->call->results.count)
        return;
    PtxSpan span = caller->call->results.items[0];
    memcpy(local_frame(caller->run, caller->lane) + span.offset, &value, MIN(span.bytes, 8));
}

static bool print(const Caller *caller) {
    const DeviceServices *services = &caller->run->grid->launch.services;
    Text text = {0};
    int32_t result = 0;
    bool formatted = format_device_text(caller->run, caller->step, caller->lane,
                                        argument(caller, 0), argument(caller, 1), &text, &result);
    if (formatted && text.failed)
        formatted = fault_no_memory(caller->run);
    if (formatted)
        services->print(services->context, text_string(&text), text.length);
    give_result(caller, (uint32_t)result);
    text_release(&text);
    return formatted;
}

// The words are those of CUDA's own message, which programs and their tests look for.
static bool fail_assertion(const Caller *caller) {
    Runner *run = caller->run;
    Dim3 block = run->block->position;
    Dim3 thread = thread_position(run, run->warp->index, caller->lane);
    Text text = {0};
    read_device_string(run, caller->lane, argument(caller, 1), MAX_QUOTED_BYTES, &text);
    text_format(&text, ":%u: ", (uint32_t)argument(caller, 2));
    read_device_string(run, caller->lane, argument(caller, 3), MAX_QUOTED_BYTES, &text);
    text_format(&text, ": block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `", block.x, block.y,
                block.z, thread.x, thread.y, thread.z);
    read_device_string(run, caller->lane, argument(caller, 0), MAX_QUOTED_BYTES, &text);
    fault(run, caller->step, caller->lane, FAULT_ASSERT, "%s` failed.", text_string(&text));
    text_release(&text);
    return false;
}

static bool call_for_lane(const Caller *caller) {
    const DeviceServices *services = &caller->run->grid->launch.services;
    uint64_t first = argument(caller, 0), alignment = HEAP_ALIGNMENT;
    switch (caller->call->builtin) {
    case BUILTIN_VPRINTF: return print(caller);
    case BUILTIN_ASSERT_FAIL: return fail_assertion(caller);
    case BUILTIN_FREE:
        return !first || services->release(services->context, first) ||
               fault(caller->run, caller->step, caller->lane, FAULT_ILLEGAL_ADDRESS,
                     "free(0x%" PRIx64 "): a kernel's malloc did not return this, or it has been "
                     "freed already",
                     first);
    case BUILTIN_SET_CONDITION:
        return services->set_condition(services->context, first, (uint32_t)argument(caller, 1)) ||
               fault(caller->run, caller->step, caller->lane, FAULT_ILLEGAL_ADDRESS,
                     "cudaGraphSetConditional: the handle is no condition of this context");
    case BUILTIN_ALIGNED_MALLOC: alignment = MAX(alignment, argument(caller, 1)); break;
    default: break;
    }
    bool is_possible = !(alignment & (alignment - 1));
    give_result(caller, is_possible ? services->allocate(services->context, first, alignment) : 0);
    return true;
}

bool call_builtin(Runner *run, const Step *step, const PtxCall *call, LaneMask lanes) {
    if (run->journal)
        return false; // it cannot be taken back
    run->wrote = true;
    FOR_EACH_BIT (lane, lanes)
        if (!call_for_lane(&(Caller){run, step, call, lane}))
            return false;
    forget_stale_views(run);
    return true;
}
