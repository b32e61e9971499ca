// Each worktree has a lease: a file in .git/warpgauge that names its host and folder, and that its
// process keeps locked. A lease that can be locked has lost its process.
#include "base/worktree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/folders.h"
#include "base/git.h"

#define LEASE_PREFIX "warpgauge-"

enum { LONGEST_LEASE_S = 14 * 24 * 3600 };

static bool git_do(const char *repository, const char *const *arguments, Error *error) {
    Arena arena = {0};
    bool ok = git_ask(repository, arguments, &arena, error);
    arena_release(&arena);
    return ok;
}

// git cannot add or remove two worktrees at once. Closing the result gives up the turn.
static int take_turn(const char *repository, Text *leases, Error *error) {
    Arena arena = {0};
    const char *common =
        git_ask(repository, WORDS("rev-parse", "--path-format=absolute", "--git-common-dir"),
                &arena, error);
    int turn = -1;
    if (common) {
        text_format(leases, "%s/warpgauge", common);
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/turn", text_string(leases));
        if (folder_make(text_string(leases), error) &&
            (turn = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)) < 0)
            error_set(error, ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    }
    if (turn >= 0)
        TEMP_FAILURE_RETRY(flock(turn, LOCK_EX));
    arena_release(&arena);
    return turn;
}

// git names its record of a worktree after the checkout's folder, so that has the lease's name.
static void forget(const char *leases, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/../worktrees/%s", leases, name);
    folder_remove(path);
    snprintf(path, sizeof path, "%s/../worktrees", leases);
    rmdir(path);
    snprintf(path, sizeof path, "%s/%s", leases, name);
    unlink(path);
}

static void sweep_lease(const char *leases, const char *name, const char *host) {
    char path[PATH_MAX], text[PATH_MAX + HOST_NAME_MAX + 2] = "";
    snprintf(path, sizeof path, "%s/%s", leases, name);
    int lease = open(path, O_RDWR | O_CLOEXEC);
    if (lease < 0)
        return;
    if (!flock(lease, LOCK_EX | LOCK_NB) && read(lease, text, sizeof text - 1) >= 0) {
        char *folder = text;
        strsep(&folder, "\n");
        const char *last = folder ? strrchr(folder, '/') : NULL;
        // Another host's lock may be out of sight, so its lease is left until it is old.
        struct stat status;
        bool is_old = !fstat(lease, &status) && time(NULL) - status.st_mtime > LONGEST_LEASE_S;
        if (!last || !strcmp(text, host) || is_old) {
            if (last && !strcmp(last + 1, name))
                folder_remove(folder);
            forget(leases, name);
        }
    }
    close(lease);
}

static void sweep(const char *leases, const char *host) {
    DIR *folder = opendir(leases);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (!strncmp(entry->d_name, LEASE_PREFIX, strlen(LEASE_PREFIX)))
            sweep_lease(leases, entry->d_name, host);
    if (folder)
        closedir(folder);
}

static bool make_shared_folder(const char *leases, Text *path, Error *error) {
    text_format(path, "%s/runs", leases);
    if (!folder_make(text_string(path), error))
        return false;
    text_format(path, "/" LEASE_PREFIX "XXXXXX");
    return (!path->failed && mkdtemp(path->bytes)) ||
           error_set(error, ERROR_SYSTEM, "cannot make a folder in %s: %s", leases,
                     strerror(errno));
}

static bool take_lease(Worktree *worktree, bool is_shared, const char *host, Error *error) {
    if (is_shared ? !make_shared_folder(text_string(&worktree->lease), &worktree->scratch, error)
                  : !folder_make_temporary(&worktree->scratch, error))
        return false;
    const char *name = strrchr(worktree->scratch.bytes, '/');
    text_format(&worktree->path, "%s%s", worktree->scratch.bytes, name);
    text_format(&worktree->lease, "%s", name);
    if (worktree->path.failed || worktree->lease.failed)
        return error_no_memory(error);
    worktree->lock = open(worktree->lease.bytes, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (worktree->lock >= 0)
        flock(worktree->lock, LOCK_EX);
    return (worktree->lock >= 0 &&
            dprintf(worktree->lock, "%s\n%s", host, worktree->scratch.bytes) > 0) ||
           error_set(error, ERROR_SYSTEM, "cannot write %s: %s", worktree->lease.bytes,
                     strerror(errno));
}

// Not `submodule update --init`, which would write to the user's configuration.
static bool check_out(const char *path, Error *error) {
    char modules[PATH_MAX];
    snprintf(modules, sizeof modules, "%s/.gitmodules", path);
    return git_do(path, WORDS("reset", "--quiet", "--hard", "--no-recurse-submodules"), error) &&
           (access(modules, F_OK) ||
            git_do(path, WORDS("-c", "submodule.active=.", "submodule", "update", "--recursive"),
                   error));
}

bool worktree_open(Worktree *worktree, const char *repository, const char *commit, Error *error) {
    *worktree = (Worktree){.lock = -1};
    text_format(&worktree->repository, "%s", repository);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    int turn = take_turn(repository, &worktree->lease, error);
    if (turn >= 0)
        sweep(text_string(&worktree->lease), host);
    // Locked, so that `git worktree prune` on another host does not take it for deleted.
    bool ok = turn >= 0 && take_lease(worktree, !commit, host, error) &&
              (!commit || git_do(repository,
                                 WORDS("worktree", "add", "--quiet", "--detach", "--no-checkout",
                                       "--lock", "--", worktree->path.bytes, commit),
                                 error));
    if (turn >= 0)
        close(turn);
    ok = ok && (!commit || check_out(worktree->path.bytes, error));
    if (!ok)
        worktree_close(worktree);
    return ok;
}

void worktree_close(Worktree *worktree) {
    if (worktree->path.bytes) {
        folder_remove(worktree->scratch.bytes);
        Text leases = {0};
        Error error;
        int turn = take_turn(text_string(&worktree->repository), &leases, &error);
        if (turn >= 0) {
            forget(text_string(&leases), strrchr(worktree->scratch.bytes, '/') + 1);
            close(turn);
        }
        text_release(&leases);
    }
    worktree_abandon(worktree);
}

void worktree_abandon(Worktree *worktree) {
    if (worktree->path.bytes && worktree->lock >= 0)
        close(worktree->lock);
    text_release(&worktree->path);
    text_release(&worktree->scratch);
    text_release(&worktree->repository);
    text_release(&worktree->lease);
    *worktree = (Worktree){0};
}
