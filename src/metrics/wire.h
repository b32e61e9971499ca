// The memory that the launcher shares with every simulated process: the run's settings, and a ring
// of messages. Private to channel.c and collector.c.
//
// Shared memory, because a guest cannot rely on a descriptor: programs close and reuse them. A
// mapping survives fork, raises no signal, costs no system call for each launch, and keeps what was
// written when the writer is killed. A process finds it through WIRE_VARIABLE.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "metrics/channel.h"
#include "metrics/plan.h"

// "TOKEN:PATH", where PATH opens the memory and the hexadecimal TOKEN identifies the run.
#define WIRE_VARIABLE "WARPGAUGE_CHANNEL"

enum {
    WIRE_VERSION = 1,
    WIRE_RING_BYTES = 2 << 20,
    WIRE_DESCRIPTION_BYTES = 16 << 10,
    WIRE_NAME_BYTES = 128 << 10, // longer kernel names and notices are cut
    WIRE_PATH_BYTES = 4 << 10,
    WIRE_DETAIL_BYTES = 88 << 10, // a body of rows ends once it is longer
    WIRE_MOST_ROWS = 256,
    WIRE_MESSAGE_BYTES = 256 << 10,
};

// A message is a header, a body, and the body's strings, each with its NUL. Pointers in a body
// mean nothing to the reader, and an empty file name stands for none.
typedef enum {
    WIRE_HELLO,    // int32_t process id
    WIRE_LAUNCH,   // LaunchRecord; kernel, file, the file of each hotspot
    WIRE_COPY,     // CopyRecord
    WIRE_PROGRESS, // WireProgress; kernel
    WIRE_NOTICE,   // uint32_t NoticeKind; text
    WIRE_QUESTION, // no body; a kernel whose name the plan lacks
    WIRE_REGION,   // RegionRecord; name
    WIRE_FACT,     // no body; key, value
    WIRE_ROWS,     // uint32_t count; for each a WireRow, its text and its files; kernel
    WIRE_ACTIVITY, // ActivitySeries and its three arrays; kernel
} WireKind;

typedef struct {
    uint32_t kind;
    uint32_t size; // of what follows
} WireHeader;

typedef struct {
    uint64_t blocks_done, blocks;
} WireProgress;

typedef struct {
    uint32_t kind, depth;
    uint32_t lines[MAX_INLINE_DEPTH];
    DetailValues values;
} WireRow;

typedef struct {
    uint64_t token, layout; // these two stay first in every version
    RunSettings settings;
    Choices choices;
    char gpu_description[WIRE_DESCRIPTION_BYTES];

    // Both are robust: the kernel releases them when their owner dies.
    pthread_mutex_t launcher_alive; // held by the launcher throughout
    pthread_mutex_t writer;
    atomic_bool closed;

    _Atomic uint64_t cpu_ns, kernel_wall_ns;
    // Bytes since the start. `written` moves only past whole messages.
    _Atomic uint64_t written, read;
    char ring[WIRE_RING_BYTES];
} Wire;

// It follows the Wire, where the settings give it a size.
static inline Plan *wire_plan(Wire *wire) {
    return (Plan *)(wire + 1);
}

// Differs between builds that would misread each other's messages.
uint64_t wire_layout(void);

void wire_put(Wire *wire, uint64_t position, const void *bytes, size_t size);
void wire_get(const Wire *wire, uint64_t position, void *bytes, size_t size);
