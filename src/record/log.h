// The memory that the launcher shares with every process of a recorded program. Threads claim pages
// of it and append entries, with no lock or system call, and what they wrote survives a crash.
// Entries refer to each other by their offset in the log.
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "record/group.h"

#define LOG_VARIABLE "WARPGAUGE_RECORD" // a path to it

enum {
    LOG_VERSION = 2, // a program may have been linked to the archive of another Warpgauge
    LOG_PAGE_BYTES = 4096,
    LOG_BYTES = 1 << 30, // only what is written takes memory
    LONGEST_REGION_NAME = 3000,
    MAX_NESTING = 4096,
};

typedef struct {
    uint32_t version;
    uint32_t event_count;
    EventCode events[MAX_GROUP];
    uint64_t max_passes; // of one region on one thread
    int32_t first_file;  // descriptors from here on are unlikely to be the program's
    _Atomic uint32_t next_page;
    _Atomic bool is_full, saw_instrumented_code, saw_stripped_code;
    // The chosen functions: for each, a byte that is set once it has been found, its pattern and a
    // NUL. They may run on into further pages.
    uint32_t pattern_count;
    char patterns[];
} LogHeader;

typedef struct {
    _Atomic uint64_t used; // bytes of whole entries
    char entries[LOG_PAGE_BYTES - sizeof(uint64_t)];
} LogPage;

typedef enum { ENTRY_THREAD = 1, ENTRY_REGION, ENTRY_PASS } EntryKind;

typedef struct {
    uint16_t kind, size; // a multiple of 8
} EntryHead;

typedef struct {
    EntryHead head;
    int32_t process, thread; // the kernel's numbers
    int32_t counter_failure; // an errno
    uint64_t stray_ends;
} ThreadEntry;

// A region, as one thread has used it.
typedef struct {
    EntryHead head;
    uint32_t thread;
    uint32_t next;                     // in the thread's hash table
    uint64_t begun, ended, unmeasured; // the last are not among the first two
    char name[];
} RegionEntry;

// What is read at both ends of a pass. The group's events follow.
typedef enum {
    GAUGE_WALL_NS,
    GAUGE_CPU_NS,
    GAUGE_QUEUED_NS, // ready to run, but without a processor
    GAUGE_MINOR_FAULTS,
    GAUGE_MAJOR_FAULTS,
    GAUGE_WAITS,
    GAUGE_PREEMPTIONS,
    GAUGE_UNCOUNTED_NS, // the group was off the hardware
    GAUGE_FIRST_EVENT
} Gauge;

typedef struct {
    EntryHead head;
    uint16_t depth;
    bool has_events, has_queued;
    uint32_t region, caller; // the caller may be 0
    uint64_t start_ns, reference_ns;
    double work; // NaN where none was given
    uint64_t changes[];
} PassEntry;

static inline size_t pass_entry_size(uint32_t event_count) {
    return sizeof(PassEntry) + (GAUGE_FIRST_EVENT + event_count) * sizeof(uint64_t);
}
