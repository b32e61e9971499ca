#include "device/backlog.h"

enum { MAX_BACKLOG_BYTES = 128 << 20 };

void warm_from_log(Warmer *warmer, const TraceLog *log) {
    for (size_t at = 0; at < log->length;) {
        LogEntry entry;
        const uint8_t *contents = trace_log_next(log, &at, &entry);
        if (entry.kind == LOG_RECORDS || entry.kind == LOG_LAST_RECORDS)
            warmer_add(warmer, entry.place, contents, entry.length);
    }
    warmer_flush(warmer);
}

TraceLog backlog_borrow(Backlog *backlog) {
    TraceLog log = {.bytes = backlog->spare.bytes, .capacity = backlog->spare.capacity};
    backlog->spare = (TraceLog){0};
    return log;
}

void backlog_take_back(Backlog *backlog, TraceLog *log) {
    if (log->capacity > backlog->spare.capacity) {
        TraceLog smaller = backlog->spare;
        backlog->spare = *log;
        *log = smaller;
    }
    trace_log_release(log);
}

static void drop(Backlog *backlog, uint32_t index) {
    backlog->bytes -= backlog->launches[index].log.length;
    backlog_take_back(backlog, &backlog->launches[index].log);
    memmove(&backlog->launches[index], &backlog->launches[index + 1],
            (--backlog->count - index) * sizeof *backlog->launches);
}

static void settle_oldest(Backlog *backlog) {
    warm_from_log(backlog->launches[0].warmer, &backlog->launches[0].log);
    drop(backlog, 0);
}

void backlog_add(Backlog *backlog, Warmer *warmer, TraceLog *log) {
    for (uint32_t i = 0; i < backlog->count; i++) {
        const TraceLog *earlier = &backlog->launches[i].log;
        if (backlog->launches[i].warmer == warmer && earlier->length == log->length &&
            !memcmp(earlier->bytes, log->bytes, log->length)) {
            drop(backlog, i);
            break;
        }
    }
    while (backlog->count &&
           (backlog->count == MAX_BACKLOG || backlog->bytes + log->length > MAX_BACKLOG_BYTES))
        settle_oldest(backlog);
    backlog->launches[backlog->count].warmer = warmer;
    backlog->launches[backlog->count++].log = *log;
    backlog->bytes += log->length;
    *log = (TraceLog){0};
}

void backlog_settle(Backlog *backlog) {
    while (backlog->count)
        settle_oldest(backlog);
}

void backlog_release(Backlog *backlog) {
    while (backlog->count)
        drop(backlog, backlog->count - 1);
    trace_log_release(&backlog->spare);
}
