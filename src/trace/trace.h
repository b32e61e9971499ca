// What execution tells timing: for each warp, the basic blocks that it ran and the memory that they
// touched. A warp's stream is a sequence of records, each starting with a 32-bit head.
//
//   A basic block   head: its index in the program
//                   a TraceSite for each of its instructions that ptx_is_traced, in order
//                   the TraceLines of those sites, in the same order
//   An event        head: TRACE_EVENT | kind << 8 | barrier
//                   a 32-bit value
//
// Before timing reads them, device/stitch.c makes them records of machine blocks (lower/code.h).
// A stream only ever holds whole records. Its bytes may move whenever execution runs.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define TRACE_EVENT (UINT32_C(1) << 31)

// Execution decides which arrivals end a barrier's phase, and timing only follows. The 16 named
// barriers come first; the rest stand for mbarrier objects.
enum { TRACE_NAMED_BARRIERS = 16, TRACE_BARRIERS = 64 };

typedef enum {
    TRACE_ARRIVE, // counts one arrival
    TRACE_WAIT,   // waits until `value` phases have ended
    TRACE_SYNC,   // both, in that order
    // The phase ends once the barrier has seen `value` arrivals since the block began. It comes
    // before the last of them. An earlier phase that is still open ends at once.
    TRACE_CLOSE,
    TRACE_SLEEP, // for `value` nanoseconds
    // A division in the block before took the SlowPath `value`. Timing never sees this.
    TRACE_SLOW_PATH,
} TraceEvent;

// Both are zero where no lane took part. A generic access may have both.
typedef struct {
    uint8_t passes; // over the banks of shared memory, or distinct addresses of constant memory
    uint8_t lines;  // how many TraceLines are its own
} TraceSite;

typedef enum {
    LINE_DEVICE,
    LINE_LOCAL, // numbered from the start of the warp's own local memory, lanes interleaved
    LINE_HOST,  // reached over the host link
} TraceLineSpace;

// One 128-byte line that an access touched.
typedef uint64_t TraceLine;

enum {
    LINE_WHOLE_SHIFT = 4,
    LINE_SPACE_SHIFT = 8,
    LINE_UPDATES_SHIFT = 10,
    LINE_NUMBER_SHIFT = 16
};

// Its address over 128.
static inline uint64_t trace_line_number(TraceLine line) {
    return line >> LINE_NUMBER_SHIFT;
}

// A bit for each sector touched.
static inline unsigned trace_line_sectors(TraceLine line) {
    return line & 15;
}

// For a store, a bit for each sector that it wrote completely.
static inline unsigned trace_line_whole_sectors(TraceLine line) {
    return (line >> LINE_WHOLE_SHIFT) & 15;
}

static inline TraceLineSpace trace_line_space(TraceLine line) {
    return (TraceLineSpace)((line >> LINE_SPACE_SHIFT) & 3);
}

// For an atomic, the most lanes that updated any one address in it: 1 to 32.
static inline unsigned trace_line_updates(TraceLine line) {
    return (line >> LINE_UPDATES_SHIFT) & 63;
}

// For the first line of a load or store: the access's passes over L1's banks, or 0 if not counted.
static inline unsigned trace_line_passes(TraceLine line) {
    return trace_line_updates(line);
}

// Records are packed, so nothing in them is aligned.
static inline uint32_t trace_word_at(const uint8_t *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline TraceLine trace_line_at(const uint8_t *bytes) {
    TraceLine line;
    memcpy(&line, bytes, sizeof line);
    return line;
}

typedef struct {
    uint8_t *bytes;
    // Timing advances `read` past a record when it needs the record no more. Making room drops
    // what lies before `read`, so a place inside a record is kept as a distance from it.
    uint32_t read, written, capacity;
    uint32_t held : 31;        // bytes after those written, which wait for the rest of their region
    uint32_t ended : 1;        // the warp has exited: nothing more will be written
    struct Overflow *overflow; // NULL unless timing has fallen far behind
} TraceStream;

typedef struct TraceBlock {
    struct TraceBlock *next, *next_owned;
    TraceStream warps[];
} TraceBlock;

// The blocks of one launch, handed over in the order of their index.
typedef struct {
    uint32_t warps_per_block; // set this, and zero the rest
    TraceBlock *first, *last; // started, and not yet taken
    TraceBlock *spare, *owned;
    struct Spool *spool; // NULL until a stream overflows
    _Atomic bool has_lost_records;
} TraceQueue;

// For execution. Both fail only when memory runs out.
TraceBlock *trace_start_block(TraceQueue *queue);
bool trace_make_room(TraceStream *stream, size_t bytes);

// For timing. Taking gives NULL when execution has not yet started another block. A block is given
// back once all of its streams have ended and been read.
TraceBlock *trace_take_block(TraceQueue *queue);
void trace_give_back(TraceQueue *queue, TraceBlock *block);

// Frees every block, taken or not.
void trace_queue_release(TraceQueue *queue);
