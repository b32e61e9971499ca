#include "base/process.h"
#include "base/clock.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { GRACE_S = 2, LOOK_MS = 100 };

static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t interruption;

static void note_interruption(int number) {
    interruption = number;
}

void process_catch_interruptions(void) {
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction action;
        if (!sigaction(endings[i], NULL, &action) && action.sa_handler != SIG_IGN)
            sigaction(endings[i], &(struct sigaction){.sa_handler = note_interruption}, NULL);
    }
}

int process_interruption(void) {
    return interruption;
}

void process_end_if_interrupted(void) {
    if (!interruption)
        return;
    signal(interruption, SIG_DFL);
    raise(interruption);
}

static int process_status(int wait_status) {
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

// ---- In the child ----

// Leaves a keeper between us and the program, which gets a process group of its own. The keeper
// ends that group when the program ends, when it is told to, or when we die, however we die.
// Returns only in the program's process.
static bool leave_keeper(int report) {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    setsid();
    pid_t program = fork();
    if (program <= 0)
        return !program && !setpgid(0, 0) && !prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpgid(program, program);
    close(report);
    int status = SIGKILL;
    while (sigwaitinfo(&awaited, NULL) != SIGTERM)
        if (waitpid(program, &status, WNOHANG) > 0) {
            kill(-program, SIGKILL);
            _exit(process_status(status));
        }
    kill(-program, SIGTERM);
    sigdelset(&awaited, SIGTERM);
    sigtimedwait(&awaited, NULL, &(struct timespec){GRACE_S, 0});
    kill(-program, SIGKILL);
    waitpid(program, &status, 0);
    _exit(process_status(status));
}

static bool redirect(int target, int descriptor) {
    return descriptor < 0 || dup2(descriptor, target) == target;
}

static bool prepare_child(const Invocation *invocation, const int outputs[2], int report) {
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (!redirect(STDIN_FILENO, nothing) || !redirect(STDOUT_FILENO, outputs[0]) ||
        !redirect(STDERR_FILENO, outputs[1]) || (invocation->folder && chdir(invocation->folder)))
        return false;
    for (const char *const *variable = invocation->variables; variable && *variable; variable++)
        if (strchr(*variable, '=') ? putenv((char *)*variable) : unsetenv(*variable))
            return false;
    signal(SIGTERM, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    if (invocation->timeout_s > 0 && !leave_keeper(report))
        return false;
    sigset_t none;
    sigemptyset(&none);
    return !sigprocmask(SIG_SETMASK, &none, NULL);
}

// ---- In the parent ----

static bool cannot_run(const Invocation *invocation, int cause, Error *error) {
    const char *program = invocation->argv[0], *folder = invocation->folder;
    if (folder && access(folder, X_OK))
        return error_set(error, ERROR_SYSTEM, "cannot run '%s' in %s: %s", program, folder,
                         strerror(errno));
    if (cause == ENOENT && !strchr(program, '/'))
        return error_set(error, ERROR_NOT_FOUND, "cannot find '%s' on PATH; is it installed?",
                         program);
    return error_set(error, ERROR_SYSTEM, "cannot run '%s': %s", program, strerror(cause));
}

static pid_t spawn(const Invocation *invocation, const int outputs[2], Error *error) {
    int report[2]; // carries errno if exec fails, and closes if it succeeds
    if (pipe2(report, O_CLOEXEC)) {
        cannot_run(invocation, errno, error);
        return -1;
    }
    signal(SIGCHLD, SIG_DFL); // if it were ignored, there would be no status to wait for
    pid_t parent = getpid(), child = fork();
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        if (getppid() == parent && prepare_child(invocation, outputs, report[1]))
            execvp(invocation->argv[0], (char *const *)invocation->argv);
        _exit(write(report[1], &errno, sizeof errno) < 0 ? 126 : 127);
    }
    int cause = errno;
    close(report[1]);
    bool started = child > 0 && !TEMP_FAILURE_RETRY(read(report[0], &cause, sizeof cause));
    close(report[0]);
    if (started)
        return child;
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    cannot_run(invocation, cause, error);
    return -1;
}

// `pipes` are where standard output and error go, or -1.
static pid_t start(const Invocation *invocation, const int pipes[2], Error *error) {
    int log = -1;
    if (invocation->log &&
        (log = open(invocation->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) < 0) {
        error_set(error, ERROR_SYSTEM, "cannot write %s: %s", invocation->log, strerror(errno));
        return -1;
    }
    int outputs[2] = {pipes[0] < 0 ? log : pipes[0], pipes[1] < 0 ? log : pipes[1]};
    pid_t child = spawn(invocation, outputs, error);
    if (log >= 0)
        close(log);
    return child;
}

pid_t process_start(const Invocation *invocation, Error *error) {
    return start(invocation, (int[]){-1, -1}, error);
}

// Waits a little for output. False if none came. A pipe that has ended is closed.
static bool collect(struct pollfd pipes[2], Text *const texts[2], int milliseconds) {
    if (poll(pipes, 2, milliseconds) <= 0)
        return false;
    for (int i = 0; i < 2; i++) {
        char bytes[1 << 16];
        ssize_t length = pipes[i].revents ? read(pipes[i].fd, bytes, sizeof bytes) : -1;
        if (length > 0)
            text_append(texts[i], bytes, (size_t)length);
        if (!length) {
            close(pipes[i].fd);
            pipes[i].fd = -1;
        }
    }
    return true;
}

static void follow(const Invocation *invocation, pid_t child, struct pollfd pipes[2],
                   Ending *ending) {
    Text *const texts[2] = {invocation->output, invocation->errors};
    double began = monotonic_seconds();
    bool stopping = false;
    int status = 0, patience = 0;
    while (!waitpid(child, &status, WNOHANG)) {
        patience = collect(pipes, texts, patience) ? 1 : MIN(patience + patience / 4 + 1, LOOK_MS);
        bool late = monotonic_seconds() - began > invocation->timeout_s;
        if (invocation->timeout_s > 0 && !stopping && (late || interruption)) {
            stopping = true;
            ending->timed_out = late;
            kill(child, SIGTERM);
        }
    }
    while (collect(pipes, texts, 0)) // not to the end: a daemon that it started may hold a pipe
        continue;
    ending->status = process_status(status);
    ending->seconds = monotonic_seconds() - began;
}

bool process_run(const Invocation *invocation, Ending *ending, Error *error) {
    *ending = (Ending){0};
    Text *output = invocation->output, *errors = invocation->errors;
    int out[2] = {-1, -1}, err[2] = {-1, -1};
    bool shared = output && output == errors, was_interrupted = interruption;
    bool ok =
        ((!output || !pipe2(out, O_CLOEXEC)) && (!errors || shared || !pipe2(err, O_CLOEXEC))) ||
        cannot_run(invocation, errno, error);
    pid_t child = ok ? start(invocation, (int[]){out[1], shared ? out[1] : err[1]}, error) : -1;
    struct pollfd pipes[2] = {{out[0], POLLIN, 0}, {err[0], POLLIN, 0}};
    for (int i = 0; i < 2; i++)
        if (pipes[i].fd >= 0)
            close(i ? err[1] : out[1]);
    if (child > 0)
        follow(invocation, child, pipes, ending);
    for (int i = 0; i < 2; i++)
        if (pipes[i].fd >= 0)
            close(pipes[i].fd);
    if (child < 0)
        return false;
    // What is started after an interruption, and has no time-out, is tidying up.
    if (interruption && (!was_interrupted || invocation->timeout_s > 0))
        return error_set(error, ERROR_SYSTEM, "interrupted");
    return !((output && output->failed) || (errors && errors->failed)) || error_no_memory(error);
}

bool process_check(const Invocation *invocation, Error *error) {
    Text own = {0};
    Invocation listening = *invocation;
    if (!listening.errors)
        listening.errors = &own;
    Ending ending;
    bool ok = process_run(&listening, &ending, error);
    if (ok && ending.timed_out) {
        ok = error_set(error, ERROR_SYSTEM, "%s did not end within %g s", invocation->argv[0],
                       invocation->timeout_s);
    } else if (ok && ending.status) {
        const char *said = last_lines(text_string(listening.errors), 5, 1000);
        int length = (int)strlen(said);
        while (length && isspace((unsigned char)said[length - 1]))
            length--;
        ok = error_set(error, ERROR_SYSTEM, "%s ended with status %d%s%.*s", invocation->argv[0],
                       ending.status, length ? ": " : "", length, said);
    }
    text_release(&own);
    return ok;
}

void append_shell_word(Text *command, const char *word) {
    bool plain = *word;
    for (const char *at = word; *at; at++)
        plain &= isalnum((unsigned char)*at) || strchr("_-+=.,/:@%", *at);
    text_format(command, "%s%s", command->length ? " " : "", plain ? "" : "'");
    for (; *word; word++)
        text_append(command, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    text_format(command, "%s", plain ? "" : "'");
}

const char *last_lines(const char *text, unsigned lines, size_t bytes) {
    const char *end = text + strlen(text), *at = end;
    while (at > text && at[-1] == '\n')
        at--;
    while (at > text && (size_t)(end - at) < bytes && (at[-1] != '\n' || --lines))
        at--;
    while (((unsigned char)*at & 0xc0) == 0x80) // the middle of a UTF-8 character
        at++;
    return at;
}
