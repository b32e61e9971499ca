#include "base/replacing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

static bool cannot_write(const char *path, Error *error) {
    return error_set(error, ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
}

static bool fill_draft(int descriptor, const char *path, FileWriter *writer, const void *context,
                       Error *error) {
    mode_t mask = umask(0);
    umask(mask);
    fchmod(descriptor, 0666 & ~mask);
    FILE *file = fdopen(descriptor, "w");
    if (!file) {
        close(descriptor);
        return cannot_write(path, error);
    }
    bool ok = writer(file, context, error), whole = !ferror(file);
    whole &= !fclose(file);
    return ok && (whole || cannot_write(path, error));
}

bool replace_file(const char *path, FileWriter *writer, const void *context, Error *error) {
    char *resolved = realpath(path, NULL);
    const char *destination = resolved ? resolved : path;
    Text draft = {0};
    text_format(&draft, "%s.XXXXXX", destination);
    int descriptor = draft.failed ? -1 : mkstemp(draft.bytes);
    bool ok = descriptor < 0 ? cannot_write(path, error)
                             : fill_draft(descriptor, path, writer, context, error) &&
                                   (!rename(draft.bytes, destination) || cannot_write(path, error));
    if (!ok && descriptor >= 0)
        unlink(draft.bytes);
    text_release(&draft);
    free(resolved);
    return ok;
}
