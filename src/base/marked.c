#include "base/marked.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_has_mark(const char *path, const char *mark) {
    char start[256];
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    ssize_t length = pread(file, start, sizeof start, 0);
    close(file);
    return length > 0 && memmem(start, (size_t)length, mark, strlen(mark));
}

bool may_replace_marked(const char *path, const char *mark, const char *kind, Error *error) {
    struct stat status;
    if (stat(path, &status) || file_has_mark(path, mark) ||
        (S_ISREG(status.st_mode) && !status.st_size))
        return true;
    return error_set(error, ERROR_INVALID,
                     "%s exists and is not a Warpgauge %s, so it will not be overwritten; "
                     "choose another name, or remove it",
                     path, kind);
}
