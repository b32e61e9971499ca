// The entry of the log that a turn is writing.
#pragma once

#include "exec/events.h"

enum { FLUSH_BYTES = 16 << 10 };

// A site's lines are cut to 255 after they are written, and a local access can write 256.
static inline size_t turn_trace_bytes(const Code *code) {
    size_t site = sizeof(TraceSite) + 2 * (UINT8_MAX + 1) * sizeof(TraceLine);
    size_t exit_events = 3 * TRACE_NAMED_BARRIERS * TRACE_EVENT_BYTES;
    return sizeof(LogEntry) + FLUSH_BYTES + sizeof(uint32_t) + code->most_traced * site +
           exit_events;
}

ALWAYS_INLINE bool open_entry(Runner *run, size_t extra_bytes) {
    TraceLog *log = run->log;
    size_t room = turn_trace_bytes(run->code) + extra_bytes;
    if (UNLIKELY(log->capacity - log->length < room) && !trace_log_reserve(log, room))
        return fault_no_memory(run);
    run->trace_start = run->trace_end = log->bytes + log->length + sizeof(LogEntry);
    return true;
}

ALWAYS_INLINE void close_entry(Runner *run, LogKind kind) {
    uint32_t length = (uint32_t)(run->trace_end - run->trace_start);
    if (run->keeps_log && (length || kind == LOG_LAST_RECORDS))
        trace_log_commit(run->log, (LogEntry){kind, run->warp->index, run->block->place, length});
}
