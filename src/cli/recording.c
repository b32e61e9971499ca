// The profile says that it is incomplete until the very end, so however the launcher dies, what it
// leaves behind tells the truth.
#include "cli/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/folders.h"

enum { IDLE_WAIT_MS = 20, BUSY_WAIT_MS = 1, BATCH = 1024 };
static const double commit_every_s = 0.05;

static bool store_fact(Profile *profile, const char *key, const char *value, Error *error) {
    return *value && !value[strspn(value, "0123456789")]
               ? profile_set_number(profile, key, strtoll(value, NULL, 10), error)
               : profile_set_text(profile, key, value, error);
}

bool recording_add(Recording *recording, const Sample *sample, Error *error) {
    if (recording->watch)
        recording->watch(recording->watcher, sample);
    recording->samples++;
    return profile_add_sample(recording->profile, sample, error) &&
           (!recording->summary || summary_add(recording->summary, sample, error));
}

// `launch` is NULL for other samples.
static bool store_sample(Recording *recording, Sample sample, const LaunchRecord *launch) {
    const Choices *choices = collector_choices(recording->collector);
    if (choices->stopwatch.kind && sample.metrics.present[METRIC_UNTIMED_LAUNCHES])
        return true; // a benchmark's set-up
    if (choices->digests && launch)
        digest_add(&recording->digest, launch->digest, sizeof launch->digest);
    if (choices->digests)
        digest_add_sample(&recording->digest, &sample);
    return recording_add(recording, &sample, &recording->store_error);
}

static bool store(Recording *recording, MessageKind kind, const Message *message) {
    Profile *profile = recording->profile;
    Error *error = &recording->store_error;
    if (kind == MESSAGE_NOTICE)
        return profile_add_notice(profile, message->notice.kind, message->notice.text, error);
    if (kind == MESSAGE_FACT)
        return store_fact(profile, message->fact.key, message->fact.value, error);
    if (kind == MESSAGE_ROWS)
        return profile_add_rows(profile, message->rows.kernel, message->rows.items,
                                message->rows.count, error);
    if (kind == MESSAGE_ACTIVITY)
        return profile_offer_activity(profile, message->activity.kernel, &message->activity.series,
                                      error);
    if (kind == MESSAGE_REGION)
        return store_sample(recording, sample_of_region(&message->region), NULL);
    if (kind == MESSAGE_COPY)
        return store_sample(recording, sample_of_copy(&message->copy, recording->timed), NULL);
    return kind != MESSAGE_LAUNCH ||
           store_sample(recording, sample_of_launch(&message->launch), &message->launch);
}

static void observe(Recording *recording, MessageKind kind, const Message *message) {
    switch (kind) {
    case MESSAGE_DAMAGED: recording->damaged = true; break;
    case MESSAGE_HELLO:
        text_append(&recording->processes, &message->process, sizeof message->process);
        break;
    case MESSAGE_LAUNCH:
        progress_note_launch(&recording->progress);
        if (recording->following)
            following_note_launch(recording->following, &message->launch);
        break;
    case MESSAGE_QUESTION:
        if (recording->following)
            following_answer(recording->following, message->question);
        break;
    case MESSAGE_PROGRESS:
        progress_note_blocks(&recording->progress, message->progress.kernel,
                             message->progress.blocks_done, message->progress.blocks);
        break;
    case MESSAGE_NOTICE:
        recording->faulted |= message->notice.kind == NOTICE_FAULT;
        recording->refused |= message->notice.kind == NOTICE_UNSUPPORTED;
        if (message->notice.kind != NOTICE_REMARK && !*recording->complaint)
            snprintf(recording->complaint, sizeof recording->complaint, "%.*s",
                     (int)strcspn(message->notice.text, "\n"), message->notice.text);
        break;
    default: break;
    }
}

static unsigned take_batch(Recording *recording) {
    unsigned count = 0;
    Message message;
    for (MessageKind kind;
         count < BATCH && (kind = collector_next(recording->collector, &message)) != MESSAGE_NONE;
         count++) {
        observe(recording, kind, &message);
        recording->store_failed = recording->store_failed || !store(recording, kind, &message);
    }
    return count;
}

static void follow(Recording *recording) {
    double committed_s = 0, deadline_s = monotonic_seconds() + recording->timeout_s;
    for (ChildState state = CHILD_RUNNING; state != CHILD_ENDED;) {
        unsigned taken = take_batch(recording);
        if (!recording->store_failed && monotonic_seconds() > committed_s + commit_every_s) {
            recording->store_failed = !profile_commit(recording->profile, &recording->store_error);
            committed_s = monotonic_seconds();
        }
        if (recording->timeout_s && !recording->timed_out && monotonic_seconds() > deadline_s)
            recording->timed_out = !kill(recording->child.process, SIGKILL);
        progress_draw(&recording->progress);
        state = child_wait(&recording->child, taken == BATCH ? 0
                                              : taken        ? BUSY_WAIT_MS
                                                             : IDLE_WAIT_MS);
        if (state == CHILD_SUSPENDING) {
            progress_erase(&recording->progress);
            child_suspend(&recording->child);
        }
    }
    progress_erase(&recording->progress);
}

static bool is_running(int32_t process) {
    char path[32], line[512] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const char *name_end = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    return name_end && name_end[1] && !strchr("ZX", name_end[2]);
}

// A process that has used the GPU and outlives the program, or 0.
static int32_t find_straggler(const Recording *recording) {
    for (size_t at = 0; at < recording->processes.length; at += sizeof(int32_t)) {
        int32_t process;
        memcpy(&process, recording->processes.bytes + at, sizeof process);
        if (is_running(process))
            return process;
    }
    return 0;
}

// Its id may since have gone to another process.
static bool is_ours(const Recording *recording, int32_t process) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/environ", process);
    const char *variable = collector_variable(recording->collector);
    Text variables = {0};
    Error error;
    bool is_found = file_read_whole(path, &variables, &error) && variables.length &&
                    memmem(variables.bytes, variables.length, variable, strlen(variable));
    text_release(&variables);
    return is_found;
}

// Where the program is a wrapper, its child is what simulates.
static void kill_stragglers(const Recording *recording) {
    for (size_t at = 0; at < recording->processes.length; at += sizeof(int32_t)) {
        int32_t process;
        memcpy(&process, recording->processes.bytes + at, sizeof process);
        if (process > 0 && is_running(process) && is_ours(recording, process))
            kill(process, SIGKILL);
    }
}

// A straggler could write for ever, so stop after more than the channel can have held.
static void take_rest(Recording *recording) {
    enum { MOST_BATCHES = 256 };
    for (int i = 0; i < MOST_BATCHES && take_batch(recording) == BATCH; i++)
        continue;
}

static void find_problem(Recording *recording) {
    const Child *child = &recording->child;
    const Choices *choices = collector_choices(recording->collector);
    char *problem = recording->problem;
    size_t size = sizeof recording->problem;
    take_rest(recording);
    if (recording->timed_out)
        kill_stragglers(recording);
    int32_t straggler = find_straggler(recording);
    take_rest(recording); // from a process that ended just before we looked
    if (child->interruption)
        snprintf(problem, size, "the run was interrupted by SIG%s",
                 sigabbrev_np(child->interruption));
    else if (WIFSIGNALED(child->status))
        snprintf(problem, size, "the program was killed by signal %d (%s)", WTERMSIG(child->status),
                 strsignal(WTERMSIG(child->status)));
    else if (recording->damaged)
        snprintf(problem, size, "the program overwrote records on their way to the profile");
    else if (recording->faulted)
        snprintf(problem, size, "a kernel faulted");
    else if (recording->refused)
        snprintf(problem, size, "the program needed something that Warpgauge lacks");
    else if (!recording_reached_simulator(recording) && !choices->stopwatch.kind)
        snprintf(problem, size, "the program never reached the simulator");
    else if (WEXITSTATUS(child->status))
        snprintf(problem, size, "the program exited with status %d", WEXITSTATUS(child->status));
    else if (straggler)
        snprintf(problem, size, "process %d had used the GPU, and outlived the program", straggler);
    else if (choices->time_from.kind && !choices->is_timing)
        snprintf(problem, size, "timing never began");
}

static bool project_untimed(Recording *recording, Error *error) {
    Following *following = recording->following;
    if (!following)
        return true;
    if (!following_end(following, recording->profile, error))
        return false;
    if (following->problem.kind != ERROR_NONE && !*recording->problem)
        snprintf(recording->problem, sizeof recording->problem, "%.150s",
                 following->problem.message);
    return true;
}

static bool store_ending(Recording *recording, Error *error) {
    Profile *profile = recording->profile;
    const char *problem = *recording->problem ? recording->problem : NULL;
    return profile_store_detail(profile, error) &&
           profile_set_text(profile, FACT_STATUS, problem ? STATUS_INCOMPLETE : STATUS_COMPLETE,
                            error) &&
           profile_set_text(profile, FACT_REASON, problem, error) &&
           profile_set_number(profile, "exit_status", child_exit_status(&recording->child),
                              error) &&
           profile_commit(profile, error);
}

bool recording_begin(Profile *profile, Error *error) {
    return profile_set_text(profile, FACT_STATUS, STATUS_INCOMPLETE, error) &&
           profile_set_text(profile, FACT_REASON, "the run was killed, or is still going", error) &&
           profile_commit(profile, error);
}

// The child inherits the log in place of our own output and errors.
static bool start_logged(Recording *recording, char **argv, Error *error) {
    int log = open(recording->log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    if (log < 0)
        return error_set(error, ERROR_SYSTEM, "cannot write %s: %s", recording->log,
                         strerror(errno));
    int kept[STDERR_FILENO + 1];
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        kept[stream] = fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        dup2(log, stream);
    }
    bool started =
        child_start(&recording->child, argv, collector_variable(recording->collector), error);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        dup2(kept[stream], stream);
        close(kept[stream]);
    }
    close(log);
    return started;
}

bool recording_follow(Recording *recording, char **argv, Error *error) {
    if (recording->log ? !start_logged(recording, argv, error)
                       : !child_start(&recording->child, argv,
                                      collector_variable(recording->collector), error))
        return false;
    recording->store_failed = !recording->publishes_later &&
                              !profile_publish(recording->profile, &recording->store_error);
    recording->progress = progress_start();
    follow(recording);
    find_problem(recording);
    return true;
}

void recording_end(Recording *recording) {
    recording->store_failed = recording->store_failed ||
                              !project_untimed(recording, &recording->store_error) ||
                              !store_ending(recording, &recording->store_error);
}

bool recording_run(Recording *recording, char **argv, Error *error) {
    if (!recording_begin(recording->profile, error) || !recording_follow(recording, argv, error))
        return false;
    recording_end(recording);
    return true;
}

void recording_release(Recording *recording) {
    text_release(&recording->processes);
}
