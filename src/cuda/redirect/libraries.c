#include "cuda/redirect/libraries.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NEWEST_VERSION = 20 };

static char folder[PATH_MAX]; // ends with a slash

bool libraries_locate(void) {
    Dl_info self;
    if (!dladdr(folder, &self) || !realpath(self.dli_fname, folder))
        return false;
    *basename(folder) = '\0';
    return true;
}

char *libraries_path(const char *soname) {
    char *path;
    return asprintf(&path, "%s%s", folder, soname) < 0 ? NULL : path;
}

static const char *find_version(const char *stem, int length, long version) {
    static char path[PATH_MAX];
    int written = snprintf(path, sizeof path, "%s%.*s.so.%ld", folder, length, stem, version);
    return written < (int)sizeof path && access(path, F_OK) == 0 ? path : NULL;
}

const char *libraries_replacement(const char *name) {
    const char *suffix = strstr(name, ".so");
    if (!suffix || (strncmp(name, "libcu", 5) != 0 && strncmp(name, "libnvidia-ml.", 13) != 0))
        return NULL;
    int length = (int)(suffix - name);
    // The driver's own files are named for its release, as in libcuda.so.580.65.06.
    const char *ours = find_version(name, length, 1);
    // Others may have more numbers after their version, as in libcudart.so.13.0.96.
    if (!ours && suffix[3] == '.')
        return find_version(name, length, strtol(suffix + 4, NULL, 10));
    // Runtimes differ in their structures, so one without a version is loaded and then patched.
    if (strcmp(name, "libcudart.so") == 0)
        return NULL;
    for (long version = NEWEST_VERSION; !ours && !suffix[3] && version > 1; version--)
        ours = find_version(name, length, version);
    return ours;
}
