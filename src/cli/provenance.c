#include "cli/provenance.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"

static const char *find_commit(char *commit, size_t size) {
    char *argv[] = {"git", "rev-parse", "--verify", "--quiet", "HEAD", NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t git;
    bool started = !posix_spawnp(&git, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    ssize_t length = read(ends[0], commit, size - 1);
    close(ends[0]);
    if (started)
        waitpid(git, NULL, 0);
    commit[MAX(length, 0)] = '\0';
    commit[strspn(commit, "0123456789abcdef")] = '\0';
    return *commit ? commit : NULL;
}

// ptxas signs each cubin with "Cuda compilation tools, release 13.0, V13.0.88".
static bool find_signature(const char *bytes, size_t length, char *toolchain, size_t size) {
    static const char signature[] = "Cuda compilation tools, release ";
    const char *found = memmem(bytes, length, signature, strlen(signature));
    char version[16];
    if (!found || sscanf(found + strlen(signature), "%*8[0-9.], V%15[0-9.]", version) < 1)
        return false;
    snprintf(toolchain, size, "nvcc %s", version);
    return true;
}

static const char *find_toolchain(const char *program, char *toolchain, size_t size) {
    enum { CHUNK = 64 << 10, OVERLAP = 64, MOST_SEARCHED = 64 << 20 };
    struct stat status;
    if (!strchr(program, '/') || stat(program, &status) || !S_ISREG(status.st_mode))
        return NULL;
    int file = open(program, O_RDONLY | O_CLOEXEC);
    char bytes[CHUNK + 2 * OVERLAP + 1];
    bool found = false;
    ssize_t length;
    for (off_t at = 0;
         !found && at < MOST_SEARCHED && (length = pread(file, bytes, sizeof bytes - 1, at)) > 0;
         at += CHUNK) {
        bytes[length] = '\0';
        found = find_signature(bytes, MIN((size_t)length, CHUNK + OVERLAP), toolchain, size);
    }
    if (file >= 0)
        close(file);
    return found ? toolchain : NULL;
}

bool provenance_store(Profile *profile, char **argv, Error *error) {
    Text command = {0};
    for (char **word = argv; *word; word++)
        append_shell_word(&command, *word);
    char commit[80], version[32];
    const char *toolchain = find_toolchain(argv[0], version, sizeof version);
    struct stat program;
    if (toolchain && !stat(argv[0], &program))
        profile_note_build_time(profile, program.st_mtime);
    bool ok = (!command.failed || error_no_memory(error)) &&
              profile_set_text(profile, FACT_COMMAND, text_string(&command), error) &&
              profile_set_text(profile, FACT_COMMIT, find_commit(commit, sizeof commit), error) &&
              profile_set_text(profile, FACT_TOOLCHAIN, toolchain, error);
    text_release(&command);
    return ok;
}
