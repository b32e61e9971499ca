// Execution gives all blocks equal turns, but timing may find some much slower than others. Their
// records would pile up for as long as the kernel runs, so they wait in a file instead.
#pragma once

#include "trace/spool.h"
#include "trace/trace.h"

// What comes after a stream's own records: first those in the spool, then those of the tail.
typedef struct Overflow {
    TraceQueue *owner;
    SpoolQueue spooled;
    TraceStream tail;
} Overflow;

// Where the stream's next records go.
static inline TraceStream *trace_tail(TraceStream *stream) {
    return stream->overflow ? &stream->overflow->tail : stream;
}

// Lets each of the block's streams that has more than `most_bytes` unread overflow from now on, and
// moves what has gathered to the file. Without room there or in memory, it does less.
void trace_relieve(TraceQueue *queue, TraceBlock *block, size_t most_bytes);

// Whether timing must wait for execution before it can go on with this stream.
bool trace_is_dry(const TraceStream *stream);

// Brings more records into a stream that overflows and has been read. False when there are none, or
// when they are lost, which the queue then notes. Threads may do this for different streams at
// once.
bool trace_refill(TraceStream *stream);

void trace_end_overflow(TraceStream *stream);
