// Running another program to its end. Arguments are passed as they are: no shell is involved.
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

// As in `.argv = WORDS("git", "status")`.
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// Only `argv` is required. The program's standard input is empty.
typedef struct {
    const char *const *argv;      // ended by NULL; the first is looked for on PATH
    const char *folder;           // where it runs
    const char *const *variables; // "NAME=VALUE" sets and "NAME" removes; ended by NULL
    // Standard output and error are appended to these, which may be the same. What has no Text is
    // appended to the file `log`, or without one goes where our own does.
    Text *output, *errors;
    const char *log;
    double timeout_s; // 0 for none
} Invocation;

typedef struct {
    int status; // as a shell gives it: 128 plus the signal, for a program that was killed
    bool timed_out;
    double seconds;
} Ending;

// False only if the program could not be started, or we were interrupted. It dies with us, even if
// we are killed. With a time-out, so does everything else in its process group.
bool process_run(const Invocation *invocation, Ending *ending, Error *error);

// The same, but any status other than 0 is an error, which quotes the end of standard error.
bool process_check(const Invocation *invocation, Error *error);

// For several programs at once; the caller waits for the process. Nothing is captured or timed.
// -1 on failure.
pid_t process_start(const Invocation *invocation, Error *error);

// From here on SIGINT, SIGTERM and SIGHUP only set the flag below, and stop a program that has a
// time-out, so that the caller can tidy up and then call process_end_if_interrupted.
void process_catch_interruptions(void);
int process_interruption(void); // the signal, or 0
void process_end_if_interrupted(void);

// Appends a word quoted so that a shell would read it back, after a space unless it is the first.
void append_shell_word(Text *command, const char *word);

// The last `lines` lines of a text, but no more than `bytes`.
const char *last_lines(const char *text, unsigned lines, size_t bytes);
