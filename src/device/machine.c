#include "device/machine.h"

#include <ctype.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/clock.h"
#include "device/simulation.h"
#include "device/work.h"
#include "gpu/description.h"

enum {
    CPU_REPORT_NS = 50000000,
    EXIT_PATIENCE_NS = 100000000,
    OUTPUT_BYTES = 1 << 20,
};

Machine machine;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool started, forked, exiting;
static unsigned own_threads;
static uint64_t unreported_cpu_ns, reported_crew_ns;
static Text output;

static pthread_key_t visitor_key;
static atomic_uint visitors; // living threads that have entered

static _Thread_local bool called_out, is_visitor;
static _Thread_local uint64_t cpu_at_entry_ns;

uint64_t wall_clock_ns(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

static struct timespec time_after(clockid_t clock, uint64_t nanoseconds) {
    uint64_t then = clock_ns(clock) + nanoseconds;
    return (struct timespec){(time_t)(then / SECOND_NS), (long)(then % SECOND_NS)};
}

static void start_counting_cpu(void) {
    if (machine.settings.account_cpu)
        cpu_at_entry_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void count_cpu(void) {
    if (!machine.settings.account_cpu)
        return;
    uint64_t now = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    unreported_cpu_ns += now - cpu_at_entry_ns;
    cpu_at_entry_ns = now;
    if (unreported_cpu_ns >= CPU_REPORT_NS || exiting) {
        uint64_t crew_ns = MAX(crew_cpu_ns(machine.crew), reported_crew_ns);
        channel_send_cpu_time(unreported_cpu_ns + crew_ns - reported_crew_ns);
        reported_crew_ns = crew_ns;
        unreported_cpu_ns = 0;
    }
}

static void note_fork(void) {
    forked = true;
}

// A process whose main thread calls pthread_exit lasts as long as any thread, so the crew must not
// outlive the program's. Whoever holds the lock now has come since, and will see to it.
static void note_departure(void *unused) {
    (void)unused;
    is_visitor = false;
    if (--visitors || forked || pthread_mutex_trylock(&lock))
        return;
    crew_dismiss(machine.crew);
    pthread_mutex_unlock(&lock);
}

static void note_visitor(void) {
    is_visitor = !pthread_setspecific(visitor_key, &machine);
    visitors += is_visitor;
}

// CUDA_VISIBLE_DEVICES lists ordinals, and ends at the first that names no device. Our cards are
// all alike, so only the length of the list matters.
static uint32_t count_visible(uint32_t installed) {
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    if (!list)
        return installed;
    DeviceSet visible = 0;
    for (char *end; isdigit((unsigned char)*list); list = end + (*end == ',')) {
        unsigned long ordinal = strtoul(list, &end, 10);
        if (ordinal >= installed)
            break;
        visible |= UINT64_C(1) << ordinal;
    }
    return count_bits(visible);
}

static Status describe_machine(void) {
    machine.settings = channel_settings();
    start_counting_cpu();
    channel_open();
    Error error;
    const char *description = machine.settings.gpu_description;
    if (description ? !gpu_parse(&machine.gpu, description, "the GPU description", &error)
                    : !gpu_load(&machine.gpu, "a100", &error)) {
        channel_notice(NOTICE_UNSUPPORTED, "%s", error.message);
        return STATUS_NO_DEVICE;
    }
    machine.device_count = count_visible(MIN(MAX(machine.settings.devices, 1), MAX_DEVICES));
    if (!machine.device_count) {
        channel_notice(NOTICE_REMARK, "CUDA_VISIBLE_DEVICES hides every simulated GPU from the "
                                      "program; unset it, or set it to 0");
        return STATUS_NO_DEVICE;
    }
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    machine.launches_block = blocking && strcmp(blocking, "1") == 0;
    for (uint32_t i = 0; i < machine.device_count; i++)
        machine.devices[i].ordinal = i;
    if (pthread_atfork(NULL, NULL, note_fork) || pthread_key_create(&visitor_key, note_departure))
        return STATUS_OUT_OF_MEMORY;
    machine.crew = crew_create(machine.settings.threads);
    count_cpu();
    started = true;
    return STATUS_OK;
}

Status machine_start(void) {
    if (forked)
        return STATUS_NOT_INITIALIZED;
    if (started)
        return STATUS_OK;
    pthread_mutex_lock(&lock);
    Status status = started ? STATUS_OK : describe_machine();
    pthread_mutex_unlock(&lock);
    return status;
}

Status machine_enter(void) {
    if (!started || forked)
        return STATUS_NOT_INITIALIZED;
    if (called_out)
        return STATUS_NOT_PERMITTED;
    if (!is_visitor)
        note_visitor();
    start_counting_cpu();
    pthread_mutex_lock(&lock);
    return STATUS_OK;
}

void machine_leave(void) {
    count_cpu();
    pthread_mutex_unlock(&lock);
}

void machine_sleep(pthread_cond_t *condition, uint64_t nanoseconds) {
    count_cpu();
    if (nanoseconds) {
        struct timespec deadline = time_after(CLOCK_MONOTONIC, nanoseconds);
        pthread_cond_clockwait(condition, &lock, CLOCK_MONOTONIC, &deadline);
    } else {
        pthread_cond_wait(condition, &lock);
    }
}

void machine_call_out(void (*function)(void *), void *data) {
    machine_leave();
    called_out = true;
    function(data);
    called_out = false;
    start_counting_cpu();
    pthread_mutex_lock(&lock);
}

static void *take_turns(void *turn) {
    if (machine_enter())
        return NULL;
    while (!exiting)
        ((void (*)(void))turn)();
    own_threads--;
    machine_leave();
    return NULL;
}

bool machine_spawn(void (*turn)(void)) {
    // The new thread inherits this mask, so the program's signals never land on it.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool spawned = pthread_create(&thread, NULL, take_turns, (void *)turn) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (spawned) {
        pthread_detach(thread);
        own_threads++;
    }
    return spawned;
}

unsigned machine_program_threads(void) {
    struct stat tasks; // a folder has two links, and one more for each folder in it
    unsigned ours = own_threads + crew_threads(machine.crew);
    if (stat("/proc/self/task", &tasks) || tasks.st_nlink < 3 + ours)
        return UINT_MAX;
    return (unsigned)tasks.st_nlink - 2 - ours;
}

void machine_print(const char *text, size_t length) {
    text_append(&output, text, length);
    if (output.length >= OUTPUT_BYTES)
        machine_flush_output();
}

void machine_flush_output(void) {
    if (output.length) {
        (void)fwrite(output.bytes, 1, output.length, stdout);
        (void)fflush(stdout);
    }
    if (output.failed)
        channel_notice(NOTICE_FAULT, "the host ran out of memory for a kernel's printf output");
    text_release(&output);
}

Status machine_refuse(const char *feature) {
    channel_notice(NOTICE_UNSUPPORTED, "the program needs %s, which Warpgauge does not simulate",
                   feature);
    return STATUS_NOT_SUPPORTED;
}

// Nothing is torn down, since other libraries' destructors may still call us. Another thread may be
// deep in a kernel, and must not hold up the exit.
__attribute__((destructor)) static void finish_at_exit(void) {
    exiting = true;
    struct timespec deadline = time_after(CLOCK_REALTIME, EXIT_PATIENCE_NS);
    if (!started || forked || pthread_mutex_timedlock(&lock, &deadline))
        return;
    start_counting_cpu();
    machine_flush_output();
    kernels_send_detail();
    if (scheduler_parked()->count)
        channel_notice(NOTICE_REMARK, "the program ended while GPU work was still waiting; that "
                                      "work and all after it is not in the profile");
    machine_leave();
}
