#include <fenv.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/crew.h"
#include "base/processors.h"
#include "support/unit.h"

enum { TASKS = 40, RUNS = 300 };

typedef struct {
    uint32_t done[TASKS];
    atomic_bool busy[MAX_CREW], clashed;
    uint32_t size;
} Ledger;

static void note_task(void *context, uint32_t index, uint32_t worker) {
    Ledger *ledger = context;
    if (worker >= ledger->size || atomic_exchange(&ledger->busy[worker], true))
        ledger->clashed = true;
    ledger->done[index]++;
    ledger->busy[worker] = false;
}

static void every_task_runs_once(void **state) {
    (void)state;
    for (uint32_t size = 1; size <= 8; size++) {
        Crew *crew = crew_create(size);
        assert_int_equal(crew_size(crew), size);
        assert_int_equal(crew_threads(crew), 0);
        for (uint32_t run = 0; run < RUNS; run++) {
            Ledger ledger = {.size = size};
            crew_run(crew, run % TASKS, note_task, &ledger);
            assert_false(ledger.clashed);
            for (uint32_t i = 0; i < TASKS; i++)
                assert_int_equal(ledger.done[i], i < run % TASKS);
        }
        assert_int_equal(crew_threads(crew), size - 1);
        crew_destroy(crew);
    }
}

typedef struct {
    atomic_bool has_looked;
    int rounding, blocks_interrupt;
} Sighting;

// The caller holds its task until a thread has taken the other.
static void look_around(void *context, uint32_t index, uint32_t worker) {
    (void)index;
    Sighting *sighting = context;
    while (!worker && !sighting->has_looked)
        sched_yield();
    if (!worker)
        return;
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    sighting->rounding = fegetround();
    sighting->blocks_interrupt = sigismember(&mask, SIGINT);
    sighting->has_looked = true;
}

static void threads_are_guests(void **state) {
    (void)state;
    Crew *crew = crew_create(2);
    Sighting sighting = {0};
    fesetround(FE_UPWARD);
    crew_run(crew, 2, look_around, &sighting);
    assert_int_equal(fegetround(), FE_UPWARD);
    fesetround(FE_TONEAREST);
    assert_int_equal(sighting.rounding, FE_TONEAREST);
    assert_int_equal(sighting.blocks_interrupt, 1);
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    assert_false(sigismember(&mask, SIGINT));
    assert_true(crew_cpu_ns(crew) > 0);
    crew_destroy(crew);
}

typedef struct {
    atomic_bool has_begun, may_end;
    uint32_t runs;
} Errand;

static void run_errand(void *context) {
    Errand *errand = context;
    errand->has_begun = true;
    while (!errand->may_end)
        sched_yield();
    errand->runs++;
}

static void an_errand_runs_beside_tasks_or_not_at_all(void **state) {
    (void)state;
    Crew *crew = crew_create(2);
    Errand errand = {0}, ignored = {0};
    crew_offer(crew, run_errand, &errand);
    while (!errand.has_begun)
        sched_yield();
    crew_offer(crew, run_errand, &ignored);
    Ledger ledger = {.size = 1}; // the other is busy
    crew_run(crew, TASKS, note_task, &ledger);
    assert_false(ledger.clashed);
    errand.may_end = true;
    crew_recall(crew);
    assert_int_equal(errand.runs, 1);
    for (unsigned run = 0; run < RUNS; run++) {
        Errand brief = {.may_end = true};
        crew_offer(crew, run_errand, &brief);
        crew_recall(crew);
        assert_int_equal(brief.runs, brief.has_begun);
    }
    crew_destroy(crew);
    assert_false(ignored.has_begun);
}

static void a_forked_child_works_alone(void **state) {
    (void)state;
    Crew *crew = crew_create(4);
    Ledger ledger = {.size = 4};
    crew_run(crew, 2, note_task, &ledger);
    pid_t child = fork();
    if (!child) {
        crew_run(crew, TASKS, note_task, &ledger);
        bool is_right = ledger.done[0] == 2 && ledger.done[TASKS - 1] == 1 && !crew_threads(crew);
        crew_destroy(crew);
        _exit(is_right ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    crew_destroy(crew);
}

static void dismissed_threads_come_back_when_needed(void **state) {
    (void)state;
    Crew *crew = crew_create(2);
    crew_forbid_rest(crew);
    for (unsigned run = 0; run < 3; run++) {
        crew_run(crew, 2, look_around, &(Sighting){0});
        uint64_t cpu_ns = crew_cpu_ns(crew);
        crew_dismiss(crew);
        assert_int_equal(crew_threads(crew), 0);
        assert_true(cpu_ns && crew_cpu_ns(crew) >= cpu_ns);
    }
    crew_destroy(crew);
}

static void put_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static uint32_t quota_for(const char *membership) {
    put_file("cgroup", membership);
    return processors_in_quota("cgroup", ".");
}

static void quotas_limit_processors(void **state) {
    (void)state;
    static const char *const tree[][2] = {
        {"a", NULL},
        {"a/b", NULL},
        {"cpu", NULL},
        {"cpu.max", "max 100000\n"},
        {"a/cpu.max", "250000 100000\n"},
        {"a/b/cpu.max", "800000 100000\n"},
        {"cpu/cpu.cfs_quota_us", "200000\n"},
        {"cpu/cpu.cfs_period_us", "50000\n"},
        {"cgroup", ""},
    };
    char root[] = "/tmp/warpgauge-quota-XXXXXX";
    assert_non_null(mkdtemp(root));
    assert_int_equal(chdir(root), 0);
    for (size_t i = 0; i < COUNT_OF(tree); i++) {
        if (tree[i][1])
            put_file(tree[i][0], tree[i][1]);
        else
            assert_int_equal(mkdir(tree[i][0], 0700), 0);
    }
    assert_int_equal(quota_for("0::/\n"), UINT32_MAX);
    assert_int_equal(quota_for("0::/a/b\n"), 3);
    assert_int_equal(quota_for("3:cpuset:/a\nnonsense\n"), UINT32_MAX);
    assert_int_equal(quota_for("2:cpuacct,cpu:/docker/unseen\n0::/\n"), 4);
    assert_int_equal(processors_in_quota("missing", "."), UINT32_MAX);
    assert_true(processors_available() >= 1);
    for (size_t i = COUNT_OF(tree); i--;)
        assert_int_equal(remove(tree[i][0]), 0);
    assert_int_equal(rmdir(root), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_runs_once),
        cmocka_unit_test(threads_are_guests),
        cmocka_unit_test(an_errand_runs_beside_tasks_or_not_at_all),
        cmocka_unit_test(a_forked_child_works_alone),
        cmocka_unit_test(dismissed_threads_come_back_when_needed),
        cmocka_unit_test(quotas_limit_processors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
