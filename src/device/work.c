#include "device/work.h"

#include <stdlib.h>

#include "device/background.h"
#include "device/execute.h"
#include "device/float_mode.h"
#include "device/ranges.h"

static PointerList ready; // by sequence
static bool has_new_work;
static uint64_t last_sequence, progress;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

Work *work_create(const Operation *operation, Context *context, uint32_t stream) {
    Work *work = malloc(sizeof *work);
    if (!work)
        return NULL;
    *work = (Work){.references = 1, .stream = stream, .unmet = 1};
    if (!ranges_of_this_thread(&work->ranges, operation->kind == OPERATION_KERNEL) ||
        operation_copy(&work->operation, operation)) {
        ranges_release(&work->ranges);
        free(work);
        return NULL;
    }
    if (!operation->context)
        work->operation.context = context;
    return work;
}

Work *work_create_marker(Context *context) {
    return work_create(&(Operation){.kind = OPERATION_NOTHING}, context, 0);
}

void work_fail_for_memory(Work *work) {
    channel_notice(NOTICE_FAULT, "the host ran out of memory for queued work");
    context_fail(work->operation.context, STATUS_OUT_OF_MEMORY);
}

void work_after(Work *work, Work *earlier) {
    if (!earlier)
        return;
    if (earlier->finished) {
        work->time_ns = MAX(work->time_ns, earlier->time_ns);
    } else if (list_push(&earlier->dependents, work)) {
        work->references++;
        work->unmet++;
    } else {
        work_fail_for_memory(work);
    }
}

Work *work_retain(Work *work) {
    if (work)
        work->references++;
    return work;
}

void work_release(Work *work) {
    if (work && --work->references == 0) {
        ranges_release(&work->ranges);
        operation_release(&work->operation);
        free(work);
    }
}

void work_assign(Work **slot, Work *work) {
    work_retain(work);
    work_release(*slot);
    *slot = work;
}

static void meet_one(Work *work) {
    if (--work->unmet)
        return;
    size_t at = ready.count;
    while (at && ((Work *)ready.items[at - 1])->sequence > work->sequence)
        at--;
    has_new_work = true;
    if (list_insert(&ready, at, work))
        return;
    work_fail_for_memory(work);
    work_finish(work);
}

void work_submit(Work *work) {
    work->references++; // until it finishes
    work->sequence = ++last_sequence;
    work->time_ns = MAX(work->time_ns, machine.host_ns);
    meet_one(work);
}

void work_finish(Work *work) {
    work->finished = true;
    machine.latest_ns = MAX(machine.latest_ns, work->time_ns);
    for (size_t i = 0; i < work->dependents.count; i++) {
        Work *dependent = work->dependents.items[i];
        dependent->time_ns = MAX(dependent->time_ns, work->time_ns);
        meet_one(dependent);
        work_release(dependent); // NOLINT(clang-analyzer-unix.Malloc): the list held a reference
    }
    list_release(&work->dependents);
    ranges_release(&work->ranges);
    free(work->staged);
    operation_release(&work->operation);
    work_release(work);
    progress++;
    pthread_cond_broadcast(&changed);
}

// False when all that is ready has to wait.
static bool run_oldest(void) {
    for (size_t i = 0; i < ready.count; i++) {
        Work *work = ready.items[i];
        bool for_host = work->operation.kind == OPERATION_HOST;
        uint64_t steps = work->steps;
        if (!for_host && (work->stall = execute(work))) {
            progress += work->steps != steps;
            continue;
        }
        list_remove(&ready, work);
        if (for_host)
            background_call(work);
        else if (!work->unmet)
            work_finish(work);
        return true;
    }
    return false;
}

void scheduler_run(void) {
    fenv_t mode = float_mode_enter(); // for the clock's arithmetic
    do
        background_await_calls();
    while (run_oldest());
    float_mode_leave(&mode);
    has_new_work = false;
    if (!scheduler_is_idle()) {
        background_resume_later();
        pthread_cond_broadcast(&changed);
    }
}

void scheduler_run_new(void) {
    if (has_new_work)
        scheduler_run();
}

bool scheduler_is_idle(void) {
    return !ready.count && !background_is_calling();
}

const PointerList *scheduler_parked(void) {
    return &ready;
}

void scheduler_sleep(uint64_t nanoseconds) {
    machine_sleep(&changed, nanoseconds);
}

uint64_t scheduler_progress(void) {
    return progress;
}
