#include "trace/overflow.h"

#include <stdlib.h>

enum { LEAST_SPOOLED_BYTES = SPOOL_PAGE_BYTES / 2 };

static uint32_t unread_bytes(const TraceStream *stream) {
    return stream->written - stream->read;
}

static bool has_spooled(const Overflow *overflow) {
    return overflow->spooled.first_page != overflow->spooled.end_page;
}

// A tail is mostly empty, so it keeps no more room than the bytes that are held back need.
static bool take_held(TraceStream *tail, const TraceStream *from) {
    uint8_t *bytes = malloc(from->held + 1);
    if (!bytes)
        return false;
    memcpy(bytes, from->bytes + from->written, from->held);
    TraceStream fresh = {
        .bytes = bytes, .capacity = from->held, .held = from->held, .ended = from->ended};
    free(tail->bytes);
    *tail = fresh;
    return true;
}

static void begin_overflow(TraceQueue *queue, TraceStream *stream) {
    if (!queue->spool)
        queue->spool = spool_create();
    Overflow *overflow = queue->spool ? calloc(1, sizeof *overflow) : NULL;
    if (!overflow || !take_held(&overflow->tail, stream)) {
        free(overflow);
        return;
    }
    overflow->owner = queue;
    stream->held = 0;
    stream->overflow = overflow;
}

static void spool_tail(Overflow *overflow) {
    TraceStream *tail = &overflow->tail;
    if (unread_bytes(tail) < LEAST_SPOOLED_BYTES ||
        !spool_write(overflow->owner->spool, &overflow->spooled, tail->bytes + tail->read,
                     unread_bytes(tail)))
        return;
    tail->read = tail->written;
    take_held(tail, tail);
}

void trace_relieve(TraceQueue *queue, TraceBlock *block, size_t most_bytes) {
    for (uint32_t i = 0; i < queue->warps_per_block; i++) {
        TraceStream *stream = &block->warps[i];
        if (stream->overflow)
            spool_tail(stream->overflow);
        else if (!stream->ended && unread_bytes(stream) > most_bytes)
            begin_overflow(queue, stream);
    }
}

bool trace_is_dry(const TraceStream *stream) {
    const Overflow *overflow = stream->overflow;
    return !unread_bytes(stream) && !stream->ended &&
           (!overflow || (!has_spooled(overflow) && trace_is_dry(&overflow->tail)));
}

static bool append(TraceStream *stream, const uint8_t *bytes, uint32_t length) {
    if (!trace_make_room(stream, length))
        return false;
    memcpy(stream->bytes + stream->written, bytes, length);
    stream->written += length;
    return true;
}

// Each write to the spool was of whole records.
static bool take_more(TraceStream *stream, Overflow *overflow) {
    TraceStream *tail = &overflow->tail;
    if (!has_spooled(overflow)) {
        if (!append(stream, tail->bytes + tail->read, unread_bytes(tail)))
            return false;
        tail->read = tail->written;
        stream->ended = tail->ended;
        return true;
    }
    SpoolPage page;
    do {
        if (!spool_read(overflow->owner->spool, &overflow->spooled, &page) ||
            !append(stream, page.bytes, page.length))
            return false;
    } while (!page.ends_write);
    return true;
}

bool trace_refill(TraceStream *stream) {
    TraceQueue *queue = stream->overflow->owner;
    stream->read = stream->written = 0;
    if (queue->has_lost_records || !take_more(stream, stream->overflow)) {
        queue->has_lost_records = true;
        stream->written = 0;
    }
    return stream->written != 0;
}

void trace_end_overflow(TraceStream *stream) {
    Overflow *overflow = stream->overflow;
    spool_end_queue(overflow->owner->spool, &overflow->spooled);
    free(overflow->tail.bytes);
    free(overflow);
    stream->overflow = NULL;
}
