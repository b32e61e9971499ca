#include "suite/campaign.h"

#include <inttypes.h>
#include <time.h>

#include "base/folders.h"
#include "suite/job.h"
#include "suite/results.h"
#include "suite/revisions.h"

enum { MOST_ROUNDS = 3, JOBS_ON_A_CLUSTER = 256, MOST_POINTS_IN_A_JOB = 4000 };

// What one revision still lacks.
typedef struct {
    Revision *revision;
    LIST(uint32_t) points;
    int64_t date; // later than any earlier result, whatever the clocks say, so it marks ours
} Task;

typedef LIST(Task) Tasks;

static bool is_due(const Request *request, const Result *result, bool retries) {
    return result->is_wanted && !result->is_fresh &&
           (!result->store || request->again || (retries && result_failure(result)) ||
            (request->retry_failed && result_has_failed_case(result)));
}

static void plan(Session *session, Revision *revision, bool retries, Tasks *tasks) {
    Task task = {.revision = revision, .date = time(NULL)};
    const char *stale = NULL;
    for (uint32_t i = 0; i < session->points.count; i++) {
        const Result *result = &revision->results[i];
        if (!is_due(&session->request, result, retries))
            continue;
        *LIST_PUSH(session->arena, task.points) = i;
        task.date = MAX(task.date, result->newest + 1);
        stale = stale || result->store ? stale : result->stale;
    }
    if (stale)
        session->request.say("%s is measured again, since %s", revision_name(session, revision),
                             stale);
    if (task.points.count)
        *LIST_PUSH(session->arena, *tasks) = task;
}

// Builds in one folder would collide, and measurements on one machine would disturb each other.
static unsigned choose_width(Session *session, const Tasks *tasks) {
    const Request *request = &session->request;
    if (request->in_place)
        return 1;
    if (request->executor != execute_locally)
        return request->jobs;
    for (const Task *task = tasks->items; task < tasks->items + tasks->count; task++)
        for (uint32_t i = 0; request->jobs > 1 && i < task->points.count; i++)
            if (!session->points.items[task->points.items[i]].card) {
                request->say("running one job at a time, since not all benchmarks are simulated");
                return 1;
            }
    return MAX(request->jobs, 1);
}

// Each job builds, so a revision is split only as far as it takes to fill the executor.
static bool run_round(Session *session, const Tasks *tasks, Error *error) {
    Arena *arena = session->arena;
    unsigned width = choose_width(session, tasks);
    uint64_t parts = divide_up(width ? width : JOBS_ON_A_CLUSTER, tasks->count);
    LIST(Job) jobs = {0};
    for (const Task *task = tasks->items; task < tasks->items + tasks->count; task++) {
        uint32_t count = task->points.count;
        uint32_t size = (uint32_t)MIN(divide_up(count, parts), MOST_POINTS_IN_A_JOB);
        for (uint32_t first = 0; first < count; first += size) {
            Job job = job_describe(session, task->revision, task->points.items + first,
                                   MIN(size, count - first), task->date);
            *LIST_PUSH(arena, jobs) = job;
        }
    }
    const char *folder = arena_format(arena, "%s/round-%u", session->folder, ++session->rounds);
    const char *const *options = session->suite.slurm.items;
    Round round = {jobs.items, jobs.count, width, folder, options ? options : WORDS(NULL)};
    return folder_make(folder, error) && session->request.executor(&round, error);
}

// Leaves the tasks with what was lost, and counts that.
static bool collect(Session *session, Tasks *tasks, uint32_t *lost, Error *error) {
    Revisions revisions = {0};
    for (uint32_t i = 0; i < tasks->count; i++)
        *LIST_PUSH(session->arena, revisions) = tasks->items[i].revision;
    if (session->store)
        store_refresh(session->store);
    store_refresh(session->own_store);
    if (!results_find(session, &revisions, error))
        return false;
    *lost = tasks->count = 0;
    for (uint32_t i = 0; i < revisions.count; i++) {
        Task task = tasks->items[i];
        uint32_t kept = 0;
        for (uint32_t p = 0; p < task.points.count; p++) {
            Result *result = &task.revision->results[task.points.items[p]];
            result->is_fresh = case_set_date(&result->set, FACT_RUN_DATE) >= task.date;
            if (!result->is_fresh)
                task.points.items[kept++] = task.points.items[p];
        }
        *lost += task.points.count = kept;
        if (kept)
            tasks->items[tasks->count++] = task;
    }
    return true;
}

static bool give_up(Session *session, const Task *task, uint32_t lost, Error *error) {
    const char *hint = ". If the store cannot be written, pass --read-only";
    if (session->request.executor != execute_locally) {
        hint = arena_format(session->arena, "; the jobs' logs are in %s", session->folder);
        worktree_abandon(&session->lease);
    }
    return error_set(error, ERROR_SYSTEM,
                     "%" PRIu32 " of the results did not arrive in %d attempts, among them %s at "
                     "%s; the rest are kept%s",
                     lost, MOST_ROUNDS, session->points.items[*task->points.items].label,
                     revision_name(session, task->revision), hint);
}

bool campaign_run(Session *session, const Revisions *revisions, bool retries, Error *error) {
    if (!results_find(session, revisions, error))
        return false;
    Tasks tasks = {0};
    for (uint32_t i = 0; i < revisions->count; i++)
        plan(session, revisions->items[i], retries, &tasks);
    for (uint32_t i = 0; i < tasks.count; i++) // before anything is built
        if (!session_store_for(session, tasks.items[i].revision, error))
            return false;
    for (unsigned round = 1; tasks.count; round++) {
        uint32_t lost;
        if (!run_round(session, &tasks, error) || !collect(session, &tasks, &lost, error))
            return false;
        if (lost && round == MOST_ROUNDS)
            return give_up(session, tasks.items, lost, error);
        if (lost)
            session->request.say("trying again for the %" PRIu32 " that did not arrive", lost);
    }
    bool ok = true;
    for (uint32_t i = 0; ok && i < revisions->count; i++)
        ok = results_shelve(session, revisions->items[i], error);
    return ok;
}
