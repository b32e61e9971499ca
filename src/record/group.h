// Events of the calling thread that the kernel counts together, and gives in one read.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_GROUP = 24 };

// The parts of a perf_event_attr that say what to count.
typedef struct {
    uint64_t config, config1, config2;
    uint32_t type;
    bool in_user, in_kernel;
} EventCode;

typedef struct {
    int files[MAX_GROUP]; // the leader first
    uint32_t count;
} Group;

typedef struct {
    uint64_t count;
    uint64_t enabled_ns; // how long the thread has been on a processor
    uint64_t running_ns; // less, if the group had to share the hardware
    uint64_t values[MAX_GROUP];
} GroupReading;

// Gives 0 or an errno. The descriptors are moved to `first_file` or above, where there is room.
int group_open(Group *group, const EventCode *events, uint32_t count, int first_file);
bool group_read(const Group *group, GroupReading *reading);
void group_close(Group *group);

// The descriptor, out of the way of the program's own.
int file_moved_up(int file, int first_file);
