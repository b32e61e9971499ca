#include "base/bell.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/clock.h"

// A few times what sleeping and waking cost, so that neither choice can lose much.
enum { SPIN_NS = 50000, SPINS_PER_LOOK = 32 };

void bell_ring(Bell *bell, uint32_t most_woken) {
    bell->rings++;
    if (bell->sleepers)
        syscall(SYS_futex, &bell->rings, FUTEX_WAKE_PRIVATE, most_woken, NULL, NULL, 0);
}

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

Wait bell_await(Bell *bell, uint32_t heard, bool gives_way) {
    if (bell->rings != heard)
        return (Wait){0};
    uint64_t start = clock_ns(CLOCK_MONOTONIC), waited = 0;
    for (; bell->rings == heard && waited < SPIN_NS; waited = clock_ns(CLOCK_MONOTONIC) - start) {
        for (unsigned i = 0; i < SPINS_PER_LOOK && bell->rings == heard; i++)
            relax();
        if (gives_way && bell->rings == heard)
            sched_yield();
    }
    if (bell->rings == heard) {
        bell->sleepers++;
        while (bell->rings == heard)
            syscall(SYS_futex, &bell->rings, FUTEX_WAIT_PRIVATE, heard, NULL, NULL, 0);
        bell->sleepers--;
        waited = clock_ns(CLOCK_MONOTONIC) - start;
    }
    return (Wait){MIN(waited, SPIN_NS), waited - MIN(waited, SPIN_NS)};
}
