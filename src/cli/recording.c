// The profile says that it is incomplete until the very end, so however the launcher dies, what it
// leaves behind tells the truth.
#include "cli/recording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum { IDLE_WAIT_MS = 20, BUSY_WAIT_MS = 1, BATCH = 1024 };
static const double commit_every_s = 0.05;

static bool store_fact(Profile *profile, const char *key, const char *value, Error *error) {
    return *value && !value[strspn(value, "0123456789")]
               ? profile_set_number(profile, key, strtoll(value, NULL, 10), error)
               : profile_set_text(profile, key, value, error);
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
    if (kind == MESSAGE_REGION) {
        Sample region = sample_of_region(&message->region);
        return profile_add_sample(profile, &region, error);
    }
    if (kind != MESSAGE_LAUNCH && kind != MESSAGE_COPY)
        return true;
    Sample sample = kind == MESSAGE_LAUNCH ? sample_of_launch(&message->launch)
                                           : sample_of_copy(&message->copy, recording->timed);
    return profile_add_sample(profile, &sample, error);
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
    double committed_s = 0;
    for (ChildState state = CHILD_RUNNING; state != CHILD_ENDED;) {
        unsigned taken = take_batch(recording);
        if (!recording->store_failed && monotonic_seconds() > committed_s + commit_every_s) {
            recording->store_failed = !profile_commit(recording->profile, &recording->store_error);
            committed_s = monotonic_seconds();
        }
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
    else if (!recording_reached_simulator(recording))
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

bool recording_run(Recording *recording, char **argv, Error *error) {
    Profile *profile = recording->profile;
    if (!profile_set_text(profile, FACT_STATUS, STATUS_INCOMPLETE, error) ||
        !profile_set_text(profile, FACT_REASON, "the run was killed, or is still going", error) ||
        !profile_commit(profile, error) ||
        !child_start(&recording->child, argv, collector_variable(recording->collector), error))
        return false;
    recording->store_failed =
        !recording->publishes_later && !profile_publish(profile, &recording->store_error);
    recording->progress = progress_start();
    follow(recording);
    find_problem(recording);
    recording->store_failed = recording->store_failed ||
                              !project_untimed(recording, &recording->store_error) ||
                              !store_ending(recording, &recording->store_error);
    return true;
}

void recording_release(Recording *recording) {
    text_release(&recording->processes);
}
