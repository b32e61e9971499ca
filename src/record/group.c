// This also runs in the user's threads. It makes system calls directly, since the C library's read
// and close would let a thread be cancelled.
#include "record/group.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int file_moved_up(int file, int first_file) {
    int moved = file >= 0 && file < first_file ? fcntl(file, F_DUPFD_CLOEXEC, first_file) : -1;
    if (moved < 0)
        return file;
    syscall(SYS_close, file);
    return moved;
}

static int open_event(const EventCode *event, int leader) {
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = event->type,
        .config = event->config,
        .config1 = event->config1,
        .config2 = event->config2,
        .disabled = leader < 0,
        .exclude_user = !event->in_user,
        .exclude_kernel = !event->in_kernel,
        .exclude_hv = !event->in_kernel,
        .read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
    };
    return (int)syscall(SYS_perf_event_open, &attributes, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

int group_open(Group *group, const EventCode *events, uint32_t count, int first_file) {
    group->count = 0;
    while (group->count < count) {
        int file = open_event(&events[group->count], group->count ? group->files[0] : -1);
        if (file < 0)
            break;
        group->files[group->count++] = file_moved_up(file, first_file);
    }
    if (group->count == count && (!count || !ioctl(group->files[0], PERF_EVENT_IOC_ENABLE, 0)))
        return 0;
    int cause = errno;
    group_close(group);
    return cause;
}

bool group_read(const Group *group, GroupReading *reading) {
    size_t size = offsetof(GroupReading, values) + group->count * sizeof(uint64_t);
    return syscall(SYS_read, group->files[0], reading, size) == (long)size &&
           reading->count == group->count;
}

void group_close(Group *group) {
    while (group->count)
        syscall(SYS_close, group->files[--group->count]);
}
