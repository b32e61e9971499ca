#include "cli/child.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/environment.h"

bool append_installed_path(Text *path, const char *name, Error *error) {
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        return error_set(error, ERROR_SYSTEM, "cannot find my own file: %s; is /proc mounted?",
                         strerror(errno));
    text_format(path, "%s/lib/warpgauge/%s", dirname(dirname(self)), name);
    return !path->failed || error_no_memory(error);
}

// The redirect brings in our other libraries, which lie beside it; see docs/loading.md.
static bool make_audit_variable(Text *variable, Error *error) {
    text_format(variable, "LD_AUDIT=");
    size_t start = variable->length;
    if (!append_installed_path(variable, "libwarpgauge-redirect.so", error))
        return false;
    const char *path = variable->bytes + start, *others = getenv("LD_AUDIT");
    if (access(path, R_OK))
        return error_set(error, ERROR_NOT_FOUND,
                         "cannot read %s: %s; bin/ and lib/warpgauge/ must stay side by side", path,
                         strerror(errno));
    if (strchr(path, ':'))
        return error_set(error, ERROR_INVALID,
                         "the dynamic linker cannot load %s; move Warpgauge to a path without ':'",
                         path);
    if (others && *others && !strstr(others, "libwarpgauge-redirect.so"))
        text_format(variable, ":%s", others);
    return !variable->failed || error_no_memory(error);
}

// A signal that our parent had us ignore, as nohup does, stays ignored.
static void choose_signals(sigset_t *awaited) {
    static const int relayed[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGUSR1, SIGUSR2};
    sigemptyset(awaited);
    sigaddset(awaited, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(relayed); i++) {
        struct sigaction action;
        if (!sigaction(relayed[i], NULL, &action) && action.sa_handler != SIG_IGN)
            sigaddset(awaited, relayed[i]);
    }
}

// As the launcher found them, which is how each of its children gets them.
static struct {
    bool is_known;
    sigset_t mask;
    sighandler_t on_child, on_pipe, on_size;
} inherited;

static void take_signals(Child *child) {
    choose_signals(&child->awaited);
    if (inherited.is_known)
        return;
    inherited.is_known = true;
    sigprocmask(SIG_BLOCK, &child->awaited, &inherited.mask);
    inherited.on_child = signal(SIGCHLD, SIG_DFL);
    // A closed stderr or a size limit must not cost the profile its ending.
    inherited.on_pipe = signal(SIGPIPE, SIG_IGN);
    inherited.on_size = signal(SIGXFSZ, SIG_IGN);
}

static bool cannot_run(const char *program, int cause, Error *error) {
    if (cause == ENOENT && !strchr(program, '/') && !access(program, X_OK))
        return error_set(error, ERROR_NOT_FOUND, "cannot find '%s' on PATH; did you mean './%s'?",
                         program, program);
    return error_set(error, ERROR_SYSTEM, "cannot run '%s': %s", program, strerror(cause));
}

static bool spawn(Child *child, char **argv, char *audit, const char *variable, Error *error) {
    int report[2]; // carries errno if exec fails, and closes if it succeeds
    if (pipe2(report, O_CLOEXEC))
        return cannot_run(argv[0], errno, error);
    take_signals(child);
    pid_t launcher = getpid();
    child->process = fork();
    if (!child->process) {
        signal(SIGCHLD, inherited.on_child);
        signal(SIGPIPE, inherited.on_pipe);
        signal(SIGXFSZ, inherited.on_size);
        sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() == launcher && !putenv(audit) && !putenv((char *)variable))
            execvp(argv[0], argv);
        _exit(write(report[1], &errno, sizeof errno) < 0 ? 126 : 127);
    }
    int cause = errno;
    close(report[1]);
    bool started = child->process > 0 && !read(report[0], &cause, sizeof cause);
    close(report[0]);
    if (!started && child->process > 0)
        waitpid(child->process, NULL, 0);
    return started || cannot_run(argv[0], cause, error);
}

bool child_start(Child *child, char **argv, const char *variable, Error *error) {
    *child = (Child){0};
    Text audit = {0};
    bool ok = make_audit_variable(&audit, error) && environment_prepare(error) &&
              spawn(child, argv, audit.bytes, variable, error);
    text_release(&audit);
    return ok;
}

bool child_start_natively(Child *child, char **argv, char *variable, Error *error) {
    *child = (Child){0};
    return spawn(child, argv, variable, variable, error);
}

ChildState child_wait(Child *child, unsigned milliseconds) {
    struct timespec patience = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    siginfo_t info;
    int number = sigtimedwait(&child->awaited, &info, &patience);
    if (number < 0)
        return CHILD_RUNNING;
    if (number == SIGCHLD)
        return wait4(child->process, &child->status, WNOHANG, &child->usage) > 0 ? CHILD_ENDED
                                                                                 : CHILD_RUNNING;
    // What the terminal sends goes to the whole foreground group, so the child already has it.
    if ((info.si_code != SI_KERNEL || number == SIGHUP) && info.si_pid != child->process)
        kill(child->process, number);
    if (number == SIGTSTP)
        return CHILD_SUSPENDING;
    if (!child->interruption && number != SIGUSR1 && number != SIGUSR2)
        child->interruption = number;
    return CHILD_RUNNING;
}

void child_suspend(const Child *child) {
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, NULL);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    kill(child->process, SIGCONT);
}

int child_exit_status(const Child *child) {
    return WIFSIGNALED(child->status) ? 128 + WTERMSIG(child->status) : WEXITSTATUS(child->status);
}
