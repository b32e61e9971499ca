// The executor that runs a round as one Slurm job array. Each job is a script in the round's
// folder.
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#include "base/folders.h"
#include "base/guarded.h"
#include "base/process.h"
#include "suite/executor.h"
#include "suite/strings.h"

enum {
    USUAL_ARRAY_SIZE = 1001,
    FIRST_PAUSE_MS = 200,
    LONGEST_PAUSE_MS = 10000,
    MOST_SILENT_S = 600, // of a controller that does not answer, as while it restarts
    MOST_CANCELLING_S = 60,
};

// These would hide our jobs from squeue, or spare them from scancel.
static const char *const unfiltered[] = {"SQUEUE_ACCOUNT",
                                         "SQUEUE_LICENSES",
                                         "SQUEUE_PARTITION",
                                         "SQUEUE_QOS",
                                         "SQUEUE_STATES",
                                         "SQUEUE_USERS",
                                         "SCANCEL_ACCOUNT",
                                         "SCANCEL_PARTITION",
                                         "SCANCEL_QOS",
                                         "SCANCEL_STATE",
                                         "SCANCEL_INTERACTIVE",
                                         "SBATCH_WAIT",
                                         NULL};

typedef struct {
    const Round *round;
    Arena arena;
    uint32_t tasks;
    // An option of all three commands. By its name the array can be cancelled even if sbatch was
    // interrupted before it gave an id.
    const char *name;
    const char *cluster; // another, where sbatch chose one; else NULL
    Strings sbatch;
} Array;

static uint32_t most_tasks(void) {
    Text configuration = {0};
    Error error;
    Invocation scontrol = {.argv = WORDS("scontrol", "show", "config"), .output = &configuration};
    const char *line = process_check(&scontrol, &error)
                           ? strstr(text_string(&configuration), "\nMaxArraySize")
                           : NULL;
    const char *equals = line ? strchr(line, '=') : NULL;
    unsigned long size = equals ? strtoul(equals + 1, NULL, 10) : USUAL_ARRAY_SIZE;
    text_release(&configuration);
    return (uint32_t)MAX(MIN(size, UINT32_MAX), 1);
}

static void write_script(Array *array, const char *name, const char *text) {
    const char *path = arena_format(&array->arena, "%s/%s", array->round->folder, name);
    FILE *file = fopen(path, "we");
    bool is_written = file && fputs(text, file) >= 0;
    if (!file || fclose(file) || !is_written)
        escape_with(array->arena.escape, ERROR_SYSTEM, "cannot write %s: %s", path,
                    strerror(errno));
}

// Where there are more jobs than an array may have tasks, each task takes several in turn.
static void write_scripts(Array *array) {
    const Round *round = array->round;
    Arena *arena = &array->arena;
    for (uint32_t i = 0; i < round->count; i++) {
        Text command = {0};
        append_shell_word(&command, "exec");
        for (const char *const *word = round->jobs[i].argv; *word; word++)
            append_shell_word(&command, *word);
        write_script(array, arena_format(arena, "job-%u.sh", i),
                     arena_format(arena, "%s\n", text_kept(arena, &command)));
    }
    write_script(array, "array.sh",
                 arena_format(arena,
                              "#!/bin/sh\n"
                              "job=$SLURM_ARRAY_TASK_ID\n"
                              "while [ \"$job\" -lt %u ]; do\n"
                              "    /bin/sh \"./job-$job.sh\"\n"
                              "    job=$((job + %u))\n"
                              "done\n",
                              round->count, array->tasks));
}

// Our options come after the user's, and win. Slurm's own requeuing may hold a job for ever.
static void prepare(void *context) {
    Array *array = context;
    const Round *round = array->round;
    Arena *arena = &array->arena;
    uint64_t token;
    if (getrandom(&token, sizeof token, 0) < 0)
        escape_with(arena->escape, ERROR_SYSTEM, "cannot name the jobs: %s", strerror(errno));
    const char *name = arena_format(arena, "warpgauge-%016" PRIx64, token);
    array->name = arena_format(arena, "--name=%s", name);
    array->tasks = MIN(round->count, most_tasks());
    write_scripts(array);
    strings_add(arena, &array->sbatch, "sbatch");
    if (round->options)
        strings_add_all(arena, &array->sbatch, round->options);
    const char *limit = round->at_once ? arena_format(arena, "%%%u", round->at_once) : "";
    strings_add_all(arena, &array->sbatch,
                    WORDS("--parsable", "--no-requeue", arena_format(arena, "--job-name=%s", name),
                          arena_format(arena, "--array=0-%u%s", array->tasks - 1, limit),
                          arena_format(arena, "--chdir=%s", round->folder), "--output=task-%a.log",
                          "--error=task-%a.log",
                          arena_format(arena, "%s/array.sh", round->folder)));
}

// sbatch prints "ID" or "ID;CLUSTER".
static bool submit(Array *array, Text *cluster, Error *error) {
    Text said = {0};
    Invocation sbatch = {.argv = array->sbatch.items, .variables = unfiltered, .output = &said};
    bool ok = process_check(&sbatch, error);
    const char *id = last_lines(text_string(&said), 1, 200), *other = strchr(id, ';');
    if (ok && other)
        text_format(cluster, "--clusters=%.*s", (int)strcspn(other + 1, "\n"), other + 1);
    array->cluster = cluster->bytes;
    if (ok)
        fprintf(stderr, "warpgauge: Slurm's job array %.*s has %u %s\n", (int)strcspn(id, ";\n"),
                id, array->tasks, array->tasks == 1 ? "task" : "tasks");
    text_release(&said);
    return ok;
}

typedef struct {
    uint32_t left, waiting;
    char reason[80]; // why the first of those waits
} Queue;

static bool read_queue(const Array *array, Queue *queue, Error *error) {
    Text lines = {0};
    Invocation squeue = {.argv = WORDS("squeue", "--noheader", "--all", "--array", array->name,
                                       "--format=task %t %r", array->cluster),
                         .variables = unfiltered,
                         .output = &lines};
    bool ok = process_check(&squeue, error);
    *queue = (Queue){0};
    for (const char *line = text_string(&lines); (line = strstr(line, "task ")); line++) {
        const char *reason = after_prefix(line, "task PD ");
        queue->left++;
        if (reason && !queue->waiting++)
            snprintf(queue->reason, sizeof queue->reason, "%.*s", (int)strcspn(reason, "\n"),
                     reason);
    }
    text_release(&lines);
    return ok;
}

// A signal ends it early.
static void pause_for(unsigned milliseconds) {
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000L}, NULL);
}

static void tell_progress(const Array *array, const Queue *queue, const Queue *before) {
    bool is_stuck =
        queue->left == queue->waiting && *queue->reason && strcmp(queue->reason, "None");
    if (is_stuck && strcmp(queue->reason, before->reason))
        fprintf(stderr, "warpgauge: Slurm's tasks are waiting: %s\n", queue->reason);
    else if (queue->left && queue->left < before->left)
        fprintf(stderr, "warpgauge: %u of %u tasks have ended\n", array->tasks - queue->left,
                array->tasks);
}

// It asks less and less often, since a controller is shared.
static bool await_tasks(const Array *array, Error *error) {
    Queue before = {.left = array->tasks}, queue;
    time_t heard = time(NULL);
    for (unsigned pause_ms = FIRST_PAUSE_MS; before.left;
         pause_ms = MIN(pause_ms + pause_ms / 8, LONGEST_PAUSE_MS)) {
        pause_for(pause_ms);
        if (process_interruption())
            return error_set(error, ERROR_SYSTEM, "interrupted");
        if (read_queue(array, &queue, error)) {
            tell_progress(array, &queue, &before);
            before = queue;
            heard = time(NULL);
        } else if (error->kind == ERROR_NOT_FOUND || time(NULL) > heard + MOST_SILENT_S) {
            return false;
        }
    }
    return true;
}

static void cancel(const Array *array) {
    Error error;
    Invocation scancel = {.argv = WORDS("scancel", array->name, array->cluster),
                          .variables = unfiltered};
    if (!process_check(&scancel, &error)) {
        fprintf(stderr, "warpgauge: %s; to end the jobs, run: scancel %s\n", error.message,
                array->name);
        return;
    }
    time_t deadline = time(NULL) + MOST_CANCELLING_S;
    for (Queue queue; read_queue(array, &queue, &error) && queue.left && time(NULL) < deadline;)
        pause_for(FIRST_PAUSE_MS);
}

// As a local job's output would have been seen.
static void show_logs(const Array *array) {
    Text path = {0}, log = {0};
    for (uint32_t task = 0; task < array->tasks; task++) {
        Error error;
        text_clear(&path);
        text_clear(&log);
        text_format(&path, "%s/task-%u.log", array->round->folder, task);
        if (file_read_whole(text_string(&path), &log, &error))
            fputs(text_string(&log), stderr);
    }
    text_release(&path);
    text_release(&log);
}

bool execute_on_slurm(const Round *round, Error *error) {
    if (!round->count)
        return true;
    Array array = {.round = round};
    Text cluster = {0};
    bool is_ready = run_guarded(&array.arena, prepare, &array, error);
    if (is_ready && process_interruption())
        is_ready = error_set(error, ERROR_SYSTEM, "interrupted");
    bool is_submitted = is_ready && submit(&array, &cluster, error);
    bool ok = is_submitted && await_tasks(&array, error);
    if (!ok && (is_submitted || (is_ready && process_interruption())))
        cancel(&array);
    if (ok)
        show_logs(&array);
    text_release(&cluster);
    arena_release(&array.arena);
    return ok;
}
