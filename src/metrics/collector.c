// The program can scribble on the shared memory, so each message is copied out and then checked.
#include "metrics/collector.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "metrics/wire.h"

struct Collector {
    int file;
    Wire *wire;
    size_t size; // with the plan
    uint64_t read;
    char variable[96];
    _Alignas(double) char message[WIRE_MESSAGE_BYTES];
    DetailRow rows[WIRE_MOST_ROWS];
};

static void make_shared_mutex(pthread_mutex_t *mutex) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

static void start_wire(Wire *wire, const RunSettings *settings) {
    // Tells this run from an earlier one whose launcher had the same process id.
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    wire->token = hash_mix(hash_mix(0, (uint64_t)now.tv_sec), (uint64_t)now.tv_nsec);
    wire->layout = wire_layout();
    wire->settings = *settings;
    snprintf(wire->gpu_description, sizeof wire->gpu_description, "%s", settings->gpu_description);
    make_shared_mutex(&wire->writer);
    make_shared_mutex(&wire->launcher_alive);
    pthread_mutex_lock(&wire->launcher_alive);
}

Collector *collector_create(const RunSettings *settings, Error *error) {
    Collector *collector = calloc(1, sizeof *collector);
    if (!collector) {
        error_no_memory(error);
        return NULL;
    }
    collector->size = sizeof(Wire) + settings->plan_bytes;
    int file = memfd_create("warpgauge", MFD_CLOEXEC);
    void *memory = MAP_FAILED;
    if (file >= 0 && !ftruncate(file, (off_t)collector->size))
        memory = mmap(NULL, collector->size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED) {
        error_set(error, ERROR_SYSTEM, "cannot create shared memory: %s", strerror(errno));
        if (file >= 0)
            close(file);
        free(collector);
        return NULL;
    }
    collector->file = file;
    collector->wire = memory;
    start_wire(collector->wire, settings);
    snprintf(collector->variable, sizeof collector->variable, "%s=%" PRIx64 ":/proc/%d/fd/%d",
             WIRE_VARIABLE, collector->wire->token, getpid(), file);
    return collector;
}

void collector_destroy(Collector *collector) {
    if (!collector)
        return;
    collector->wire->closed = true;
    pthread_mutex_unlock(&collector->wire->launcher_alive);
    munmap(collector->wire, collector->size);
    close(collector->file);
    free(collector);
}

const char *collector_variable(const Collector *collector) {
    return collector->variable;
}

Plan *collector_plan(const Collector *collector) {
    return wire_plan(collector->wire);
}

Choices *collector_choices(const Collector *collector) {
    return &collector->wire->choices;
}

uint64_t collector_cpu_ns(const Collector *collector) {
    return collector->wire->cpu_ns;
}

uint64_t collector_kernel_wall_ns(const Collector *collector) {
    return collector->wire->kernel_wall_ns;
}

typedef struct {
    const char *at, *end;
} Cursor;

static bool take_body(Cursor *cursor, void *body, size_t size) {
    if (size > (size_t)(cursor->end - cursor->at))
        return false;
    memcpy(body, cursor->at, size);
    cursor->at += size;
    return true;
}

static bool take_string(Cursor *cursor, const char **string) {
    const char *nul = memchr(cursor->at, '\0', (size_t)(cursor->end - cursor->at));
    if (!nul)
        return false;
    *string = cursor->at;
    cursor->at = nul + 1;
    return true;
}

static bool take_file(Cursor *cursor, SourceLine *where) {
    if (!take_string(cursor, &where->file))
        return false;
    if (!*where->file)
        where->file = NULL;
    return true;
}

static bool take_launch(Cursor *cursor, LaunchRecord *launch) {
    if (!take_body(cursor, launch, sizeof *launch) || launch->hotspot_count > MAX_HOTSPOTS ||
        launch->register_source > REGISTERS_FROM_PTXAS || !take_string(cursor, &launch->kernel) ||
        !take_file(cursor, &launch->where))
        return false;
    for (uint32_t i = 0; i < launch->hotspot_count; i++)
        if (launch->hotspots[i].metric >= METRIC_COUNT ||
            !take_file(cursor, &launch->hotspots[i].where))
            return false;
    return true;
}

static bool take_row(Cursor *cursor, DetailRow *row) {
    WireRow fixed;
    if (!take_body(cursor, &fixed, sizeof fixed) || fixed.kind > ROW_OPCODE ||
        fixed.depth > MAX_INLINE_DEPTH || (!fixed.depth && fixed.kind != ROW_OPCODE))
        return false;
    *row = (DetailRow){.kind = fixed.kind, .depth = fixed.depth, .values = fixed.values};
    bool ok = take_string(cursor, &row->text);
    for (uint32_t i = 0; ok && i < row->depth; i++) {
        row->frames[i].line = fixed.lines[i];
        ok = take_string(cursor, &row->frames[i].file);
    }
    return ok;
}

static bool take_rows(Cursor *cursor, DetailRow *rows, Message *message) {
    uint32_t count;
    if (!take_body(cursor, &count, sizeof count) || count > WIRE_MOST_ROWS)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (!take_row(cursor, &rows[i]))
            return false;
    message->rows.items = rows;
    message->rows.count = count;
    return take_string(cursor, &message->rows.kernel);
}

// NULL when the message is too short.
static const void *take_array(Cursor *cursor, uint64_t count, size_t item_size) {
    const char *items = cursor->at;
    if (count > (size_t)(cursor->end - cursor->at) / item_size)
        return NULL;
    cursor->at += count * item_size;
    return items;
}

static bool take_activity(Cursor *cursor, Message *message) {
    ActivitySeries *series = &message->activity.series;
    if (!take_body(cursor, series, sizeof *series))
        return false;
    uint64_t count = series->count;
    series->intervals = take_array(cursor, count, sizeof(ActivityInterval));
    series->issued_by_sm = take_array(cursor, count * series->sms, sizeof(float));
    series->bytes_by_channel = take_array(cursor, count * series->channels, sizeof(float));
    return series->intervals && series->issued_by_sm && series->bytes_by_channel &&
           take_string(cursor, &message->activity.kernel);
}

static MessageKind decode(WireKind kind, Cursor *cursor, DetailRow *rows, Message *message) {
    WireProgress progress;
    uint32_t notice_kind;
    switch (kind) {
    case WIRE_HELLO:
        if (!take_body(cursor, &message->process, sizeof message->process))
            break;
        return MESSAGE_HELLO;
    case WIRE_LAUNCH:
        if (!take_launch(cursor, &message->launch))
            break;
        return MESSAGE_LAUNCH;
    case WIRE_COPY:
        if (!take_body(cursor, &message->copy, sizeof message->copy) ||
            message->copy.kind > COPY_FILL)
            break;
        return MESSAGE_COPY;
    case WIRE_REGION:
        if (!take_body(cursor, &message->region, sizeof message->region) ||
            !take_string(cursor, &message->region.name))
            break;
        return MESSAGE_REGION;
    case WIRE_FACT:
        if (!take_string(cursor, &message->fact.key) || !take_string(cursor, &message->fact.value))
            break;
        return MESSAGE_FACT;
    case WIRE_PROGRESS:
        if (!take_body(cursor, &progress, sizeof progress) ||
            !take_string(cursor, &message->progress.kernel))
            break;
        message->progress.blocks_done = progress.blocks_done;
        message->progress.blocks = progress.blocks;
        return MESSAGE_PROGRESS;
    case WIRE_NOTICE:
        if (!take_body(cursor, &notice_kind, sizeof notice_kind) ||
            notice_kind > NOTICE_UNSUPPORTED || !take_string(cursor, &message->notice.text))
            break;
        message->notice.kind = notice_kind;
        return MESSAGE_NOTICE;
    case WIRE_ROWS: return take_rows(cursor, rows, message) ? MESSAGE_ROWS : MESSAGE_DAMAGED;
    case WIRE_ACTIVITY: return take_activity(cursor, message) ? MESSAGE_ACTIVITY : MESSAGE_DAMAGED;
    case WIRE_QUESTION:
        if (!take_string(cursor, &message->question))
            break;
        return MESSAGE_QUESTION;
    }
    return MESSAGE_DAMAGED;
}

MessageKind collector_next(Collector *collector, Message *message) {
    Wire *wire = collector->wire;
    uint64_t written = wire->written, waiting = written - collector->read;
    if (!waiting)
        return MESSAGE_NONE;
    WireHeader header;
    wire_get(wire, collector->read, &header, sizeof header);
    MessageKind kind = MESSAGE_DAMAGED;
    if (waiting <= WIRE_RING_BYTES && header.size <= WIRE_MESSAGE_BYTES &&
        sizeof header + header.size <= waiting) {
        wire_get(wire, collector->read + sizeof header, collector->message, header.size);
        Cursor cursor = {collector->message, collector->message + header.size};
        kind = decode(header.kind, &cursor, collector->rows, message);
    }
    collector->read =
        kind == MESSAGE_DAMAGED ? written : collector->read + sizeof header + header.size;
    wire->read = collector->read;
    return kind;
}
