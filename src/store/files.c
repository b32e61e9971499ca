#include "store/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot(const char *verb, const char *path, Error *error) {
    return error_set(error, ERROR_SYSTEM, "cannot %s %.1000s: %s", verb, path, strerror(errno));
}

Path path_join(const char *folder, const char *name) {
    Path path;
    if (snprintf(path.text, sizeof path.text, "%s/%s", folder, name) >= (int)sizeof path.text)
        memset(path.text, 'x', sizeof path.text - 1);
    return path;
}

static bool make_parent(const char *file, Error *error) {
    Path path;
    snprintf(path.text, sizeof path.text, "%s", file);
    return folder_make(dirname(path.text), error);
}

bool file_put(const char *path, const void *bytes, size_t length, Error *error) {
    FILE *file = fopen(path, "wbe");
    if (!file && errno == ENOENT) {
        if (!make_parent(path, error))
            return false;
        file = fopen(path, "wbe");
    }
    if (!file)
        return cannot("write", path, error);
    bool whole = !length || fwrite(bytes, length, 1, file) == 1;
    return (!fclose(file) && whole) || cannot("write", path, error);
}

bool file_copy(const char *from, const char *to, Error *error) {
    Text bytes = {0};
    bool ok =
        file_read_whole(from, &bytes, error) && file_put(to, bytes.bytes, bytes.length, error);
    text_release(&bytes);
    return ok;
}

bool file_move(const char *from, const char *to, Error *error) {
    return !rename(from, to) ||
           (make_parent(to, error) && (!rename(from, to) || cannot("write", to, error)));
}

bool file_sync(const char *path, bool whole_system, Error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    // EINVAL: this file system has no such promise to give.
    bool ok = file >= 0 && (!(whole_system ? syncfs(file) : fsync(file)) || errno == EINVAL);
    if (!ok)
        cannot("write", path, error);
    if (file >= 0)
        close(file);
    return ok;
}

bool folder_make_unique(const char *parent, Path *made, Error *error) {
    Path path = path_join(parent, "warpgauge.XXXXXX");
    if (!folder_make(parent, error))
        return false;
    if (!mkdtemp(path.text))
        return cannot("write in", parent, error);
    *made = path;
    return true;
}

bool folder_walk(const char *path, FileVisitor *visit, void *context, Error *error) {
    FTS *tree = fts_open((char *const[]){(char *)path, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!tree)
        return cannot("read", path, error);
    bool ok = true;
    for (FTSENT *entry; ok && (entry = fts_read(tree));) {
        const char *name = entry->fts_path + strlen(path);
        errno = entry->fts_errno;
        if (entry->fts_info == FTS_F && entry->fts_level)
            ok = visit(name + strspn(name, "/"), (uint64_t)entry->fts_statp->st_size, context,
                       error);
        else if (errno && errno != ENOENT)
            ok = cannot("read", entry->fts_path, error);
    }
    fts_close(tree);
    return ok;
}
