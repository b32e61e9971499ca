// Reading one thread's counters: usually in one system call, and one more for a group of events.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/bits.h"
#include "record/guest/guest.h"

void meter_open(Meter *meter) {
    int first = guest_log->first_file;
    long file = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    *meter = (Meter){.scheduler_file = file_moved_up((int)file, first), .switches = UINT64_MAX};
    meter->failure = group_open(&meter->group, guest_log->events, guest_log->event_count, first);
}

void meter_close(Meter *meter) {
    group_close(&meter->group);
    if (meter->scheduler_file >= 0)
        syscall(SYS_close, meter->scheduler_file);
    meter->scheduler_file = -1;
}

static uint64_t clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

// The file says "RUNNING QUEUED SLICES". A kernel that keeps no such account gives zeros.
static void read_queued(Meter *meter) {
    char text[80], *rest;
    long length = syscall(SYS_pread64, meter->scheduler_file, text, sizeof text - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    strtoull(text, &rest, 10);
    meter->queued_ns = strtoull(rest, &rest, 10);
    if (!strtoull(rest, &rest, 10))
        meter->scheduler_file = -1; // not closed, since the number may now be the program's
}

// Gives whether the thread has left its processor since the last time.
static bool read_usage(Meter *meter, uint64_t *gauges) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    gauges[GAUGE_MINOR_FAULTS] = (uint64_t)usage.ru_minflt;
    gauges[GAUGE_MAJOR_FAULTS] = (uint64_t)usage.ru_majflt;
    gauges[GAUGE_WAITS] = (uint64_t)usage.ru_nvcsw;
    gauges[GAUGE_PREEMPTIONS] = (uint64_t)usage.ru_nivcsw;
    uint64_t switches = gauges[GAUGE_WAITS] + gauges[GAUGE_PREEMPTIONS];
    bool has_switched = switches != meter->switches;
    if (has_switched && meter->scheduler_file >= 0)
        read_queued(meter);
    meter->switches = switches;
    gauges[GAUGE_QUEUED_NS] = meter->queued_ns;
    return has_switched;
}

static void read_group(Meter *meter, uint64_t *gauges) {
    GroupReading reading;
    if (!meter->group.count)
        return;
    if (!group_read(&meter->group, &reading)) {
        meter->failure = EBADF; // the program has closed it
        meter->group.count = 0;
        return;
    }
    gauges[GAUGE_UNCOUNTED_NS] = reading.enabled_ns - reading.running_ns;
    memcpy(gauges + GAUGE_FIRST_EVENT, reading.values, reading.count * sizeof *gauges);
}

// While a thread keeps its processor, its CPU time keeps pace with the wall clock, which costs no
// system call. That halves the cost of a pass. A hypervisor can take the processor unseen, so the
// clocks are compared again after a short while.
static void read_times(Meter *meter, uint64_t now_ns, uint64_t *gauges) {
    enum { TRUSTED_NS = 400000 };
    uint64_t since_ns = now_ns - meter->compared_wall_ns;
    if (read_usage(meter, gauges) || since_ns > TRUSTED_NS) {
        meter->compared_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        meter->compared_wall_ns = clock_ns(CLOCK_MONOTONIC);
        since_ns = 0;
    }
    gauges[GAUGE_CPU_NS] = meter->compared_cpu_ns + since_ns;
}

void meter_read_before(Meter *meter, uint64_t *gauges) {
    read_times(meter, clock_ns(CLOCK_MONOTONIC), gauges);
    read_group(meter, gauges);
    gauges[GAUGE_WALL_NS] = clock_ns(CLOCK_MONOTONIC);
}

void meter_read_after(Meter *meter, uint64_t *gauges) {
    gauges[GAUGE_WALL_NS] = clock_ns(CLOCK_MONOTONIC);
    read_group(meter, gauges);
    read_times(meter, gauges[GAUGE_WALL_NS], gauges);
}

// Eight sums that do not wait for each other fill the core, so another hyperthread slows them.
// Profiles are compared by it: never change the loop.
static uint64_t time_reference(void) {
    uint64_t start = clock_ns(CLOCK_MONOTONIC), turns = 1500;
    __asm__ volatile(".p2align 6\n1:\n"
                     ".irp sum, rax, rcx, rdx, rsi, r8, r9, r10, r11\nadd %1, %%\\sum\n.endr\n"
                     "dec %0\njnz 1b"
                     : "+r"(turns)
                     : "r"(start)
                     : "rax", "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11", "cc");
    return clock_ns(CLOCK_MONOTONIC) - start;
}

uint64_t meter_reference(Meter *meter, uint64_t now_ns) {
    enum { EVERY_NS = 400000 };
    if (now_ns - meter->referred_ns > EVERY_NS) {
        uint64_t first = time_reference(), second = time_reference();
        meter->references[1] = meter->references[0];
        meter->references[0] = MIN(first, second); // one may have met an interrupt or a cold cache
        meter->referred_ns = now_ns;
    }
    return MAX(meter->references[0], meter->references[1]);
}
