// Execution writes a record for each block of the program, and timing reads one for each machine
// block: a region whose branches became predicates, several turns of an unrolled loop, or a
// division's slow path. Stitching makes the second kind from the first.
#pragma once

#include "lower/lower.h"
#include "trace/trace.h"

// Appends whole records to the stream. Those of a region that may go on are held back, unless the
// stream has ended, so the result is the same however they are divided. `joined` is working space.
// False when memory runs out.
bool stitch_records(const Lowered *code, Text *joined, TraceStream *stream, const uint8_t *records,
                    size_t length);

// The machine operations in the stream's records from byte `from` on.
uint64_t count_stitched_ops(const Lowered *code, const TraceStream *stream, uint32_t from);
