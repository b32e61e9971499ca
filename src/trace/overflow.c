#include "trace/overflow.h"

#include <stdlib.h>

enum { LEAST_SPOOLED_BYTES = SPOOL_PAGE_BYTES * 3 / 4 };

static uint32_t unread_bytes(const TraceStream *stream) {
    return stream->written - stream->read;
}

static bool has_spooled(const Overflow *overflow) {
    return overflow->spooled.first_page != overflow->spooled.end_page;
}

static void begin_overflow(TraceQueue *queue, TraceStream *stream) {
    if (!queue->spool)
        queue->spool = spool_create();
    Overflow *overflow = queue->spool ? calloc(1, sizeof *overflow) : NULL;
    if (!overflow || !trace_make_room(&overflow->tail, stream->held + 1)) {
        free(overflow);
        return;
    }
    memcpy(overflow->tail.bytes, stream->bytes + stream->written, stream->held);
    overflow->tail.held = stream->held;
    overflow->owner = queue;
    stream->held = 0;
    stream->overflow = overflow;
}

void trace_relieve(TraceQueue *queue, TraceBlock *block, size_t most_bytes) {
    for (TraceStream *stream = block->warps; stream < block->warps + queue->warps_per_block;
         stream++) {
        TraceStream *tail = trace_tail(stream);
        if (!stream->overflow && !stream->ended && unread_bytes(stream) > most_bytes)
            begin_overflow(queue, stream);
        else if (stream->overflow && unread_bytes(tail) >= LEAST_SPOOLED_BYTES &&
                 spool_write(queue->spool, &stream->overflow->spooled, tail->bytes + tail->read,
                             unread_bytes(tail)))
            tail->read = tail->written;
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
