#include "base/crew.h"

#include <fenv.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bell.h"
#include "base/bits.h"
#include "base/clock.h"

// On a crowded machine a thread may lose its processor while it holds a task. So the work that the
// threads do is set against the caller's waits for them, and a loss is followed by a rest so much
// longer that the whole is never much slower than the caller alone.
enum { WAIT_PER_REVIEW_NS = 1000000, MOST_CREDIT_NS = 20000000, REST_PER_LOSS = 16 };

typedef struct {
    uint64_t waited_ns; // since the last review
    uint64_t worked_ns; // up to that
    uint64_t credit_ns;
    uint64_t rest_until_ns; // 0 unless resting
    bool never_rests;
} Account;

typedef struct {
    Crew *crew;
    pthread_t thread;
    _Atomic uint64_t spun_ns;
} Member;

typedef enum { ERRAND_NONE, ERRAND_OFFERED, ERRAND_BEGUN } ErrandState;

struct Crew {
    _Alignas(HOST_LINE_BYTES) Bell posted;
    _Alignas(HOST_LINE_BYTES) Bell finished, returned;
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
    uint64_t dismissed_cpu_ns;
    pid_t process;
    Account account;
    Member members[MAX_CREW]; // the first stands for the caller
};

static void do_tasks(Crew *crew, uint32_t worker) {
    uint64_t claims = crew->claims;
    while ((uint32_t)claims < claims >> 32) {
        if (!atomic_compare_exchange_weak(&crew->claims, &claims, claims + 1))
            continue;
        crew->task(crew->context, (uint32_t)claims, worker);
        if (!--crew->unfinished)
            bell_ring(&crew->finished, 1);
        claims = crew->claims;
    }
}

static bool take_errand(Crew *crew, ErrandState next) {
    ErrandState state = crew->errand_state;
    return state == ERRAND_OFFERED &&
           atomic_compare_exchange_strong(&crew->errand_state, &state, next);
}

static void *serve_crew(void *argument) {
    Member *member = argument;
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
            bell_ring(&crew->returned, 1);
        }
        do_tasks(crew, (uint32_t)(member - crew->members));
        member->spun_ns += bell_await(&crew->posted, heard, true).spun_ns;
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

void crew_dismiss(Crew *crew) {
    if (!crew_threads(crew))
        return;
    crew->account.worked_ns = crew->dismissed_cpu_ns = crew_cpu_ns(crew);
    crew->is_dismissed = true;
    bell_ring(&crew->posted, INT_MAX);
    for (; crew->threads; crew->threads--) {
        pthread_join(crew->members[crew->threads].thread, NULL);
        crew->members[crew->threads].spun_ns = 0;
    }
    crew->is_dismissed = false;
}

void crew_destroy(Crew *crew) {
    crew_dismiss(crew);
    free(crew);
}

uint32_t crew_size(const Crew *crew) {
    return crew ? crew->size : 1;
}

bool crew_is_resting(Crew *crew) {
    if (!crew)
        return true;
    Account *account = &crew->account;
    if (account->rest_until_ns && clock_ns(CLOCK_MONOTONIC) >= account->rest_until_ns)
        account->rest_until_ns = 0;
    return account->rest_until_ns != 0;
}

void crew_forbid_rest(Crew *crew) {
    if (crew)
        crew->account.never_rests = true;
}

static void review_account(Crew *crew) {
    Account *account = &crew->account;
    uint64_t cpu_ns = crew_cpu_ns(crew), known_ns = account->worked_ns;
    for (uint32_t i = 1; i <= crew->threads; i++)
        known_ns += crew->members[i].spun_ns;
    uint64_t new_work_ns = MAX(cpu_ns, known_ns) - known_ns,
             gain_ns = account->credit_ns + new_work_ns;
    if (gain_ns < account->waited_ns && !account->never_rests)
        account->rest_until_ns = clock_ns(CLOCK_MONOTONIC) +
                                 MIN(REST_PER_LOSS * (account->waited_ns - gain_ns), SECOND_NS);
    account->credit_ns = MIN(gain_ns - MIN(gain_ns, account->waited_ns), MOST_CREDIT_NS);
    account->worked_ns += new_work_ns;
    account->waited_ns = 0;
}

static void await_threads(Crew *crew, Bell *bell, uint32_t heard) {
    Wait wait = bell_await(bell, heard, false);
    crew->account.waited_ns += wait.spun_ns + wait.slept_ns;
    if (crew->account.waited_ns >= WAIT_PER_REVIEW_NS)
        review_account(crew);
}

void crew_run(Crew *crew, uint32_t count, CrewTask *task, void *context) {
    if (crew && count > 1)
        start_threads(crew, count - 1);
    if (count <= 1 || crew_is_resting(crew)) {
        for (uint32_t i = 0; i < count; i++)
            task(context, i, 0);
        return;
    }
    uint32_t heard = crew->finished.rings;
    crew->task = task;
    crew->context = context;
    crew->unfinished = count;
    crew->claims = (uint64_t)count << 32;
    bell_ring(&crew->posted, MIN(count - 1, MAX_CREW));
    do_tasks(crew, 0);
    await_threads(crew, &crew->finished, heard);
}

void crew_offer(Crew *crew, CrewErrand *errand, void *context) {
    if (crew_is_resting(crew) || crew->errand_state != ERRAND_NONE)
        return;
    start_threads(crew, 1);
    crew->errand = errand;
    crew->errand_context = context;
    crew->errand_state = ERRAND_OFFERED;
    bell_ring(&crew->posted, 1);
}

void crew_recall(Crew *crew) {
    while (crew && !take_errand(crew, ERRAND_NONE)) {
        uint32_t heard = crew->returned.rings;
        if (crew->errand_state == ERRAND_NONE)
            return;
        await_threads(crew, &crew->returned, heard);
    }
}

uint32_t crew_threads(const Crew *crew) {
    return crew && crew->threads && getpid() == crew->process ? crew->threads : 0;
}

uint64_t crew_cpu_ns(const Crew *crew) {
    uint64_t sum = crew ? crew->dismissed_cpu_ns : 0;
    clockid_t clock;
    for (uint32_t i = crew_threads(crew); i; i--)
        if (!pthread_getcpuclockid(crew->members[i].thread, &clock))
            sum += clock_ns(clock);
    return sum;
}
