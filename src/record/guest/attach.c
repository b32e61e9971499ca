// Finding the launcher's log when the library is loaded.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/guest/guest.h"

LogHeader *guest_log;

void *guest_map(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

LogPage *guest_claim_page(void) {
    uint32_t number = guest_log->is_full ? UINT32_MAX : guest_log->next_page++;
    if (number >= LOG_BYTES / LOG_PAGE_BYTES) {
        guest_log->is_full = true;
        return NULL;
    }
    LogPage *page = (LogPage *)guest_log + number;
    page->used = 0; // takes the page fault now
    return page;
}

// Growing the table of descriptors stalls for milliseconds once a process has several threads.
static void make_room_for_files(int file, int first_file) {
    enum { ROOM = 512 };
    int far = fcntl(file, F_DUPFD_CLOEXEC, first_file + ROOM);
    if (far >= 0)
        close(far);
}

// NULL on success.
static const char *map_log(int file) {
    struct stat status;
    if (fstat(file, &status) || status.st_size != LOG_BYTES)
        return "it is not a recording";
    LogHeader *log = mmap(NULL, LOG_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (log == MAP_FAILED)
        return strerror(errno);
    if (log->version != LOG_VERSION) {
        munmap(log, LOG_BYTES);
        return "the program was linked to the library of another Warpgauge; link it again";
    }
    madvise(log, LOG_BYTES, MADV_DONTDUMP);
    make_room_for_files(file, log->first_file);
    guest_log = log;
    return NULL;
}

// Before the program's own constructors, where it is linked to the archive.
__attribute__((constructor(101))) static void attach(void) {
    const char *path = secure_getenv(LOG_VARIABLE);
    if (!path && getenv("PERFPOINT_EVENT_INDEX"))
        fputs("warpgauge: nothing is counted unless the program runs under `warpgauge record`\n",
              stderr);
    if (!path)
        return;
    int before = errno, file = open(path, O_RDWR | O_CLOEXEC);
    const char *problem = file < 0 ? strerror(errno) : map_log(file);
    if (problem)
        fprintf(stderr, "warpgauge: %s is not recorded: cannot use %s: %s\n",
                program_invocation_short_name, path, problem);
    if (file >= 0)
        close(file);
    errno = before;
}
