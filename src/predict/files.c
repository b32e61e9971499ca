#include "predict/files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

Bytes file_read(Study *study, const char *path, size_t most) {
    struct stat status;
    if (stat(path, &status))
        study_fail(study, "cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        study_fail(study, "cannot read %s: it is not an ordinary file", path);
    size_t length = MIN((size_t)status.st_size, most);
    uint8_t *bytes = ARENA_NEW(&study->arena, uint8_t, length + 1);
    FILE *file = fopen(path, "rbe");
    if (!file)
        study_fail(study, "cannot read %s: %s", path, strerror(errno));
    bool is_whole = fread(bytes, 1, length, file) == length;
    fclose(file);
    if (!is_whole)
        study_fail(study, "cannot read all of %s", path);
    return (Bytes){bytes, length};
}

void study_write_file(Study *study, const char *path, Bytes bytes) {
    struct stat status;
    if (!stat(path, &status) && !S_ISREG(status.st_mode))
        study_fail(study, "cannot write %s: it is not an ordinary file", path);
    const char *draft = study_text(study, "%s.%ld.part", path, (long)getpid());
    FILE *file = fopen(draft, "wbxe");
    if (!file)
        study_fail(study, "cannot write %s: %s", path, strerror(errno));
    bool ok = fwrite(bytes.at, 1, bytes.length, file) == bytes.length;
    ok &= !fclose(file);
    if (ok && !rename(draft, path))
        return;
    int cause = errno;
    unlink(draft);
    study_fail(study, "cannot write %s: %s", path, strerror(cause));
}

void file_refuse_pickle(Study *study, const char *path, Bytes start) {
    enum { PROTOCOL_OPCODE = 0x80, FIRST_PROTOCOL = 2, LAST_PROTOCOL = 5 };
    if (start.length > 1 && start.at[0] == PROTOCOL_OPCODE && start.at[1] >= FIRST_PROTOCOL &&
        start.at[1] <= LAST_PROTOCOL)
        study_fail(study,
                   "%s is a Python pickle, which can run code and is never read; make it "
                   "again with `warpgauge model`, from Mangrove's databases",
                   path);
}
