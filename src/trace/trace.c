#include "trace/trace.h"

#include <stdlib.h>

#include "base/bits.h"
#include "trace/overflow.h"

TraceBlock *trace_start_block(TraceQueue *queue) {
    TraceBlock *block = queue->spare;
    if (block) {
        queue->spare = block->next;
        for (uint32_t i = 0; i < queue->warps_per_block; i++)
            __builtin_prefetch(block->warps[i].bytes, 1);
    } else {
        block = calloc(1, sizeof *block + queue->warps_per_block * sizeof(TraceStream));
        if (!block)
            return NULL;
        block->next_owned = queue->owned;
        queue->owned = block;
    }
    block->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = block;
    queue->last = block;
    return block;
}

bool trace_make_room(TraceStream *stream, size_t bytes) {
    if (stream->capacity - stream->written >= bytes)
        return true;
    uint32_t unread = stream->written - stream->read;
    if (stream->read) {
        memmove(stream->bytes, stream->bytes + stream->read, unread);
        stream->read = 0;
        stream->written = unread;
    }
    // Slack in proportion to what was moved keeps the cost of moving constant for each byte.
    size_t wanted = bytes + unread + unread / 2;
    if (stream->capacity >= wanted)
        return true;
    wanted = round_up(MAX(wanted, (size_t)stream->capacity + stream->capacity / 2), 64);
    uint8_t *grown = wanted <= UINT32_MAX ? realloc(stream->bytes, wanted) : NULL;
    if (!grown)
        return false;
    stream->bytes = grown;
    stream->capacity = (uint32_t)wanted;
    return true;
}

TraceBlock *trace_take_block(TraceQueue *queue) {
    TraceBlock *block = queue->first;
    if (block)
        queue->first = block->next;
    return block;
}

void trace_give_back(TraceQueue *queue, TraceBlock *block) {
    for (uint32_t i = 0; i < queue->warps_per_block; i++) {
        TraceStream *stream = &block->warps[i];
        if (stream->overflow)
            trace_end_overflow(stream);
        *stream = (TraceStream){.bytes = stream->bytes, .capacity = stream->capacity};
    }
    block->next = queue->spare;
    queue->spare = block;
}

void trace_queue_release(TraceQueue *queue) {
    while (queue->owned) {
        TraceBlock *block = queue->owned;
        queue->owned = block->next_owned;
        for (uint32_t i = 0; i < queue->warps_per_block; i++) {
            if (block->warps[i].overflow)
                trace_end_overflow(&block->warps[i]);
            free(block->warps[i].bytes);
        }
        free(block);
    }
    queue->first = queue->last = queue->spare = NULL;
    spool_destroy(queue->spool);
    queue->spool = NULL;
}
