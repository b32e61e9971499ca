// The calls that programs make.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "record/guest/guest.h"
#include "record/include/perfpoint.h"
#include "record/include/warpgauge.h"

// The innermost annotated region, if any. Chosen functions may be open within it.
static Frame *innermost(Thread *thread) {
    uint32_t depth = thread->depth;
    while (depth && thread->frames[depth - 1].function)
        depth--;
    return depth ? &thread->frames[depth - 1] : NULL;
}

EXPORTED void warpgauge_begin(const char *name) {
    Thread *thread = thread_enter();
    if (!thread)
        return;
    thread_begin(thread, name && *name ? name : "unnamed", NULL);
    thread_leave();
}

EXPORTED void warpgauge_work(double amount) {
    Thread *thread = thread_enter();
    if (!thread)
        return;
    if (thread->depth && !thread->too_deep && amount >= 0 && amount < 1e90) {
        Frame *frame = &thread->frames[thread->depth - 1];
        frame->work = isnan(frame->work) ? amount : frame->work + amount;
    }
    thread_leave();
}

EXPORTED void warpgauge_end(void) {
    Thread *thread = thread_enter();
    if (!thread)
        return;
    if (thread->too_deep)
        thread->too_deep--;
    else
        thread_end(thread, innermost(thread));
    thread_leave();
}

EXPORTED void perfpoint_START(int mark) {
    if (!guest_log)
        return;
    char name[24];
    snprintf(name, sizeof name, "mark %d", mark);
    warpgauge_begin(name);
}

EXPORTED void perfpoint_END(void) {
    warpgauge_end();
}
