// A thread's stack of open regions, and its part of the log.
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bits.h"
#include "record/guest/guest.h"

static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    Thread *thread;
    volatile bool is_busy;
    int saved_errno;
} own;

static pthread_key_t ending;

static void end_thread(void *state) {
    Thread *thread = state;
    own.thread = NULL;
    if (thread->entry)
        meter_close(&thread->meter);
    munmap(thread, sizeof *thread);
}

// The passes that are open belong to the parent. The child will end them too, to no effect.
static void forget_parent(void) {
    Thread *thread = own.thread;
    if (!thread || !thread->entry)
        return;
    meter_close(&thread->meter);
    thread->entry = NULL;
    thread->page = NULL;
    memset(thread->buckets, 0, sizeof thread->buckets);
    for (uint32_t i = 0; i < thread->depth; i++)
        thread->frames[i].region = NULL;
}

static void prepare_process(void) {
    pthread_key_create(&ending, end_thread);
    pthread_atfork(NULL, NULL, forget_parent);
}

Thread *thread_enter(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!guest_log || own.is_busy)
        return NULL;
    own.is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    own.saved_errno = errno;
    if (!own.thread) {
        pthread_once(&once, prepare_process);
        own.thread = guest_map(sizeof *own.thread);
        pthread_setspecific(ending, own.thread);
    }
    if (!own.thread) {
        guest_log->is_full = true;
        thread_leave();
    }
    return own.thread;
}

void thread_leave(void) {
    errno = own.saved_errno;
    atomic_signal_fence(memory_order_seq_cst);
    own.is_busy = false;
}

static uint32_t gauge_count(void) {
    return GAUGE_FIRST_EVENT + guest_log->event_count;
}

static bool is_measuring(const Thread *thread) {
    return thread->depth && thread->entry;
}

void thread_pause(Thread *thread, uint64_t *gauges) {
    if (is_measuring(thread))
        meter_read_after(&thread->meter, gauges);
}

void thread_resume(Thread *thread, const uint64_t *gauges) {
    uint64_t now[GAUGE_FIRST_EVENT + MAX_GROUP] = {0};
    if (!is_measuring(thread))
        return;
    meter_read_before(&thread->meter, now);
    // The clocks run on, so that passes keep their places on a timeline.
    for (uint32_t i = 0; i < thread->depth; i++)
        for (uint32_t gauge = GAUGE_MINOR_FAULTS; gauge < gauge_count(); gauge++)
            thread->frames[i].gauges[gauge] += now[gauge] - gauges[gauge];
}

// Zeroed room, which the launcher sees after `publish`. NULL once the log is full.
static void *new_entry(Thread *thread, EntryKind kind, size_t size) {
    size = round_up(size, sizeof(uint64_t));
    if (!thread->page || thread->page->used + size > sizeof thread->page->entries) {
        uint64_t gauges[GAUGE_FIRST_EVENT + MAX_GROUP] = {0};
        thread_pause(thread, gauges);
        thread->page = guest_claim_page();
        thread_resume(thread, gauges);
        if (!thread->page)
            return NULL;
    }
    EntryHead *head = (EntryHead *)(thread->page->entries + thread->page->used);
    *head = (EntryHead){kind, (uint16_t)size};
    return head;
}

static void publish(Thread *thread, const EntryHead *head) {
    atomic_store_explicit(&thread->page->used, thread->page->used + head->size,
                          memory_order_release);
}

static bool introduce(Thread *thread) {
    if (thread->entry)
        return true;
    ThreadEntry *entry = new_entry(thread, ENTRY_THREAD, sizeof *entry);
    if (!entry)
        return false;
    meter_open(&thread->meter);
    entry->process = getpid();
    entry->thread = gettid();
    entry->counter_failure = thread->meter.failure;
    publish(thread, &entry->head);
    thread->entry = entry;
    return true;
}

static RegionEntry *region_named(Thread *thread, const char *name) {
    size_t length = strnlen(name, LONGEST_REGION_NAME);
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * 31 + (uint8_t)name[i];
    uint32_t *bucket = &thread->buckets[hash % REGION_BUCKETS];
    RegionEntry *region;
    for (uint32_t offset = *bucket; offset; offset = region->next) {
        region = (RegionEntry *)((char *)guest_log + offset);
        if (!strncmp(region->name, name, length) && !region->name[length])
            return region;
    }
    region = new_entry(thread, ENTRY_REGION, sizeof *region + length + 1);
    if (!region)
        return NULL;
    region->thread = offset_in_log(thread->entry);
    region->next = *bucket;
    memcpy(region->name, name, length);
    publish(thread, &region->head);
    *bucket = offset_in_log(region);
    return region;
}

Frame *thread_begin(Thread *thread, const char *name, const void *function) {
    RegionEntry *region = introduce(thread) ? region_named(thread, name) : NULL;
    bool has_room = thread->depth < MAX_NESTING;
    if (region && (!has_room || region->begun >= guest_log->max_passes)) {
        region->unmeasured++;
        region = NULL;
    }
    if (!has_room) {
        thread->too_deep += !function;
        return NULL;
    }
    Frame *frame = &thread->frames[thread->depth++];
    *frame = (Frame){.region = region, .function = function, .work = NAN};
    if (region) {
        region->begun++;
        meter_read_before(&thread->meter, frame->gauges);
    }
    return frame;
}

static void write_pass(Thread *thread, const Frame *frame, uint32_t depth, const uint64_t *gauges) {
    PassEntry *pass = new_entry(thread, ENTRY_PASS, pass_entry_size(guest_log->event_count));
    if (!pass)
        return;
    pass->depth = (uint16_t)depth;
    pass->has_events = !thread->meter.failure;
    pass->has_queued = thread->meter.scheduler_file >= 0;
    pass->region = offset_in_log(frame->region);
    pass->caller = depth ? offset_in_log(thread->frames[depth - 1].region) : 0;
    pass->start_ns = frame->gauges[GAUGE_WALL_NS];
    pass->work = frame->work;
    pass->reference_ns = meter_reference(&thread->meter, gauges[GAUGE_WALL_NS]);
    for (uint32_t gauge = 0; gauge < gauge_count(); gauge++)
        pass->changes[gauge] = gauges[gauge] - frame->gauges[gauge];
    publish(thread, &pass->head);
}

void thread_end(Thread *thread, Frame *open) {
    if (!open) {
        if (introduce(thread))
            thread->entry->stray_ends++;
        return;
    }
    uint64_t gauges[GAUGE_FIRST_EVENT + MAX_GROUP] = {0};
    if (open->region)
        meter_read_after(&thread->meter, gauges);
    Frame frame = *open;
    uint32_t depth = (uint32_t)(open - thread->frames);
    memmove(open, open + 1, (--thread->depth - depth) * sizeof frame);
    if (!frame.region)
        return;
    write_pass(thread, &frame, depth, gauges);
    frame.region->ended++;
    thread->entry->counter_failure = thread->meter.failure;
}
