#include "base/crew.h"

#include <fenv.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/bits.h"

// A few times what sleeping and waking cost, so that neither choice can lose much.
enum { SPIN_NS = 50000, SPINS_PER_LOOK = 32 };
enum { SECOND_NS = 1000000000 };

// A count that threads wait to see change.
typedef struct {
    _Alignas(HOST_LINE_BYTES) _Atomic uint32_t rings;
    _Atomic uint32_t sleepers;
} Bell;

typedef struct {
    Crew *crew;
    pthread_t thread;
} Member;

typedef enum { ERRAND_NONE, ERRAND_OFFERED, ERRAND_BEGUN } ErrandState;

struct Crew {
    Bell posted, finished, returned;
    // The number of tasks above the next to claim. A claim holds the run open, and so makes it safe
    // to read `task` and `context`.
    _Alignas(HOST_LINE_BYTES) _Atomic uint64_t claims;
    _Atomic uint32_t unfinished;
    CrewTask *task;
    void *context;
    _Atomic ErrandState errand_state;
    CrewErrand *errand;
    void *errand_context;
    atomic_bool is_dismissed;
    uint32_t size, threads, most_threads;
    pid_t process;
    Member members[MAX_CREW]; // the first stands for the caller
};

static uint64_t read_clock(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static bool spin_for_ring(const Bell *bell, uint32_t heard) {
    uint64_t deadline = read_clock(CLOCK_MONOTONIC) + SPIN_NS;
    do {
        for (unsigned i = 0; i < SPINS_PER_LOOK; i++, relax())
            if (bell->rings != heard)
                return true;
    } while (read_clock(CLOCK_MONOTONIC) < deadline);
    return false;
}

static void await_ring(Bell *bell, uint32_t heard) {
    if (bell->rings != heard || spin_for_ring(bell, heard))
        return;
    bell->sleepers++;
    while (bell->rings == heard)
        syscall(SYS_futex, &bell->rings, FUTEX_WAIT_PRIVATE, heard, NULL, NULL, 0);
    bell->sleepers--;
}

static void ring(Bell *bell, uint32_t most_woken) {
    bell->rings++;
    if (bell->sleepers)
        syscall(SYS_futex, &bell->rings, FUTEX_WAKE_PRIVATE, most_woken, NULL, NULL, 0);
}

static void do_tasks(Crew *crew, uint32_t worker) {
    uint64_t claims = crew->claims;
    while ((uint32_t)claims < claims >> 32) {
        if (!atomic_compare_exchange_weak(&crew->claims, &claims, claims + 1))
            continue;
        crew->task(crew->context, (uint32_t)claims, worker);
        if (!--crew->unfinished)
            ring(&crew->finished, 1);
        claims = crew->claims;
    }
}

static bool take_errand(Crew *crew, ErrandState next) {
    ErrandState state = crew->errand_state;
    return state == ERRAND_OFFERED &&
           atomic_compare_exchange_strong(&crew->errand_state, &state, next);
}

static void *serve_crew(void *argument) {
    const Member *member = argument;
    Crew *crew = member->crew;
    fesetenv(FE_DFL_ENV);
    pthread_setname_np(pthread_self(), "warpgauge");
    for (;;) {
        uint32_t heard = crew->posted.rings;
        if (crew->is_dismissed)
            return NULL;
        if (take_errand(crew, ERRAND_BEGUN)) {
            crew->errand(crew->errand_context);
            crew->errand_state = ERRAND_NONE;
            ring(&crew->returned, 1);
        }
        do_tasks(crew, (uint32_t)(member - crew->members));
        await_ring(&crew->posted, heard);
    }
}

// New threads inherit the mask, so the program's signals never land on them.
static void start_threads(Crew *crew, uint32_t wanted) {
    if (crew->threads >= MIN(wanted, crew->most_threads))
        return;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (crew->threads < MIN(wanted, crew->most_threads)) {
        Member *member = &crew->members[crew->threads + 1];
        member->crew = crew;
        if (getpid() != crew->process || pthread_create(&member->thread, NULL, serve_crew, member))
            crew->most_threads = crew->threads;
        else
            crew->threads++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

Crew *crew_create(uint32_t size) {
    Crew *crew = size > 1 ? aligned_alloc(_Alignof(Crew), sizeof *crew) : NULL;
    if (!crew)
        return NULL;
    memset(crew, 0, sizeof *crew);
    crew->size = MIN(size, MAX_CREW);
    crew->most_threads = crew->size - 1;
    crew->process = getpid();
    return crew;
}

void crew_destroy(Crew *crew) {
    if (!crew)
        return;
    crew->is_dismissed = true;
    ring(&crew->posted, INT_MAX);
    for (uint32_t i = crew_threads(crew); i; i--)
        pthread_join(crew->members[i].thread, NULL);
    free(crew);
}

uint32_t crew_size(const Crew *crew) {
    return crew ? crew->size : 1;
}

void crew_run(Crew *crew, uint32_t count, CrewTask *task, void *context) {
    if (!crew || count <= 1) {
        for (uint32_t i = 0; i < count; i++)
            task(context, i, 0);
        return;
    }
    start_threads(crew, count - 1);
    uint32_t heard = crew->finished.rings;
    crew->task = task;
    crew->context = context;
    crew->unfinished = count;
    crew->claims = (uint64_t)count << 32;
    ring(&crew->posted, MIN(count - 1, MAX_CREW));
    do_tasks(crew, 0);
    await_ring(&crew->finished, heard);
}

void crew_offer(Crew *crew, CrewErrand *errand, void *context) {
    if (!crew || crew->errand_state != ERRAND_NONE)
        return;
    start_threads(crew, 1);
    crew->errand = errand;
    crew->errand_context = context;
    crew->errand_state = ERRAND_OFFERED;
    ring(&crew->posted, 1);
}

void crew_recall(Crew *crew) {
    while (crew && !take_errand(crew, ERRAND_NONE)) {
        uint32_t heard = crew->returned.rings;
        if (crew->errand_state == ERRAND_NONE)
            return;
        await_ring(&crew->returned, heard);
    }
}

uint32_t crew_threads(const Crew *crew) {
    return crew && crew->threads && getpid() == crew->process ? crew->threads : 0;
}

uint64_t crew_cpu_ns(const Crew *crew) {
    uint64_t sum = 0;
    clockid_t clock;
    for (uint32_t i = crew_threads(crew); i; i--)
        if (!pthread_getcpuclockid(crew->members[i].thread, &clock))
            sum += read_clock(clock);
    return sum;
}
