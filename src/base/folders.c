#include "base/folders.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/replacing.h"

bool folder_make(const char *path, Error *error) {
    char *partial = strdup(path);
    if (!partial)
        return error_no_memory(error);
    for (char *slash = partial; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(partial, 0777);
    }
    free(partial);
    struct stat status;
    if (!mkdir(path, 0777))
        return true;
    int cause = errno;
    return (!stat(path, &status) && S_ISDIR(status.st_mode)) ||
           error_set(error, ERROR_SYSTEM, "cannot make the folder %s: %s", path, strerror(cause));
}

bool folder_make_temporary(Text *path, Error *error) {
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    char absolute[PATH_MAX];
    size_t start = path->length;
    bool found = realpath(parent, absolute);
    if (found)
        text_format(path, "%s/warpgauge-XXXXXX", absolute);
    if (path->failed)
        return error_no_memory(error);
    return (found && mkdtemp(path->bytes + start)) ||
           error_set(error, ERROR_SYSTEM, "cannot make a folder in %s: %s; set TMPDIR", parent,
                     strerror(errno));
}

static void remove_at(int parent, const char *name) {
    struct stat status;
    if (!unlinkat(parent, name, 0) || fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) ||
        !S_ISDIR(status.st_mode))
        return;
    fchmodat(parent, name, 0700, 0);
    int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder) {
        if (descriptor >= 0)
            close(descriptor);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_at(descriptor, entry->d_name);
    closedir(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void folder_remove(const char *path) {
    remove_at(AT_FDCWD, path);
}

bool file_read_whole(const char *path, Text *text, Error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    char bytes[1 << 16];
    ssize_t length = -1;
    while (file >= 0 && !text->failed &&
           (length = TEMP_FAILURE_RETRY(read(file, bytes, sizeof bytes))) > 0)
        text_append(text, bytes, (size_t)length);
    int cause = errno;
    if (file >= 0)
        close(file);
    if (length < 0)
        return error_set(error, cause == ENOENT ? ERROR_NOT_FOUND : ERROR_SYSTEM,
                         "cannot read %s: %s", path, strerror(cause));
    return !text->failed || error_no_memory(error);
}

static bool write_text(FILE *file, const void *text, Error *error) {
    (void)error;
    fputs(text, file);
    return true;
}

bool file_write_text(const char *path, const char *text, Error *error) {
    return replace_file(path, write_text, text, error);
}
