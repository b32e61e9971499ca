#include "device/stitch.h"

#include "lower/code.h"

enum { HEAD_BYTES = sizeof(uint32_t), EVENT_BYTES = 2 * HEAD_BYTES };
enum { ALL_SECTORS = 15 };

#define SLOW_PATH_HEAD (TRACE_EVENT | (uint32_t)TRACE_SLOW_PATH << 8)

typedef struct {
    const Lowered *code;
    TraceStream *stream;
    const uint8_t *end; // of the records
} Stitcher;

// Gives room for `bytes` after what is written, or NULL.
ALWAYS_INLINE uint8_t *reserve(TraceStream *stream, size_t bytes) {
    if (stream->capacity - stream->written < bytes && !trace_make_room(stream, bytes))
        return NULL;
    return stream->bytes + stream->written;
}

ALWAYS_INLINE bool append(TraceStream *stream, const void *bytes, size_t length) {
    if (!length)
        return true;
    uint8_t *room = reserve(stream, length);
    if (!room)
        return false;
    memcpy(room, bytes, length);
    stream->written += (uint32_t)length;
    return true;
}

ALWAYS_INLINE const uint8_t *record_end(const BlockPlace *place, const uint8_t *record) {
    const TraceSite *sites = (const TraceSite *)(record + HEAD_BYTES);
    size_t lines = 0;
    for (unsigned i = 0; i < place->sites_with_lines; i++)
        lines += sites[i].lines;
    return (const uint8_t *)(sites + place->sites) + lines * sizeof(TraceLine);
}

// The end of one pass through the region whose record is at `at`; NULL if more may follow.
ALWAYS_INLINE const uint8_t *pass_end(const Stitcher *stitcher, const uint8_t *at) {
    const BlockPlace *places = stitcher->code->places;
    uint32_t block = trace_word_at(at), last = places[block].last;
    for (at = record_end(&places[block], at); at < stitcher->end;) {
        uint32_t head = trace_word_at(at);
        if (head == SLOW_PATH_HEAD) {
            at += EVENT_BYTES;
            continue;
        }
        if (head <= block || head > last)
            return at;
        block = head;
        at = record_end(&places[block], at);
    }
    return block == last || stitcher->stream->ended ? at : NULL;
}

static uint8_t *put_spills(const BlockPlace *region, TraceSite *sites, uint8_t *lines) {
    BlockSpills spills = region->spills;
    for (uint32_t i = 0; i < spills.stores + spills.loads; i++, lines += sizeof(TraceLine)) {
        uint64_t word = region->first_spill + (i < spills.stores ? i : i - spills.stores);
        TraceLine line = word << LINE_NUMBER_SHIFT | LINE_LOCAL << LINE_SPACE_SHIFT |
                         ALL_SECTORS << LINE_WHOLE_SHIFT | ALL_SECTORS;
        sites[i].lines = 1;
        memcpy(lines, &line, sizeof line);
    }
    return lines;
}

// Timing takes the slow paths after the region, not in its midst; they cost the same.
static bool put_slow_paths(const Stitcher *stitcher, const uint8_t *at, const uint8_t *end) {
    const Lowered *code = stitcher->code;
    while (at < end) {
        uint32_t head = trace_word_at(at);
        if (head != SLOW_PATH_HEAD) {
            at = record_end(&code->places[head], at);
            continue;
        }
        if (!append(stitcher->stream, &code->slow_paths[trace_word_at(at + HEAD_BYTES)],
                    HEAD_BYTES))
            return false;
        at += EVENT_BYTES;
    }
    return true;
}

// Makes one record of `passes` through a region. Blocks that were skipped leave their sites zero.
static bool put_region(const Stitcher *stitcher, const BlockPlace *region, uint32_t passes,
                       const uint8_t *start, const uint8_t *end) {
    const Lowered *code = stitcher->code;
    uint32_t number = passes > 1 ? region->unrolled : region->first;
    size_t site_count = code->blocks[number].sites, pass_sites = code->blocks[region->first].sites;
    size_t spills = region->spills.loads + region->spills.stores;
    uint8_t *record =
        reserve(stitcher->stream, HEAD_BYTES + site_count * sizeof(TraceSite) +
                                      (size_t)(end - start) + spills * sizeof(TraceLine));
    if (!record)
        return false;
    memcpy(record, &number, HEAD_BYTES);
    TraceSite *sites = memset(record + HEAD_BYTES, 0, site_count * sizeof *sites), *pass = sites;
    uint8_t *lines = (uint8_t *)(sites + site_count);
    bool has_slow_paths = false;
    for (const uint8_t *at = start; at < end;) {
        uint32_t head = trace_word_at(at);
        if (head == SLOW_PATH_HEAD) {
            has_slow_paths = true;
            at += EVENT_BYTES;
            continue;
        }
        const BlockPlace *place = &code->places[head];
        const uint8_t *own_lines = at + HEAD_BYTES + place->sites * sizeof *sites;
        pass += head == region->first && at != start ? pass_sites : 0;
        if (place->sites)
            memcpy(pass + place->first_site, at + HEAD_BYTES, place->sites * sizeof *sites);
        at = record_end(place, at);
        for (; own_lines < at; own_lines += sizeof(TraceLine), lines += sizeof(TraceLine))
            memcpy(lines, own_lines, sizeof(TraceLine));
    }
    if (spills)
        lines = put_spills(region, sites + site_count - spills, lines);
    stitcher->stream->written += (uint32_t)(lines - record);
    return !has_slow_paths || put_slow_paths(stitcher, start, end);
}

// Where the machine block that starts at `at` ends, or NULL if that is not yet known. A loop's last
// few turns, too few to fill its unrolled body, go one at a time.
static const uint8_t *machine_block_end(const Stitcher *stitcher, const BlockPlace *region,
                                        const uint8_t *at, uint32_t *passes) {
    const uint8_t *first_end = pass_end(stitcher, at), *end = first_end;
    *passes = 1;
    for (uint32_t found = 1; end && found < region->copies; found++) {
        if (end == stitcher->end)
            return stitcher->stream->ended ? first_end : NULL;
        if (trace_word_at(end) != region->first)
            return first_end;
        end = pass_end(stitcher, end);
    }
    *passes = region->copies;
    return end;
}

// Passes over what timing can read as it is.
ALWAYS_INLINE const uint8_t *plain_end(const Stitcher *stitcher, const uint8_t *at) {
    while (at < stitcher->end) {
        uint32_t head = trace_word_at(at);
        if (head & TRACE_EVENT && head != SLOW_PATH_HEAD)
            at += EVENT_BYTES;
        else if (head != SLOW_PATH_HEAD && stitcher->code->places[head].is_plain)
            at = record_end(&stitcher->code->places[head], at);
        else
            break;
    }
    return at;
}

static bool stitch(const Stitcher *stitcher, const uint8_t *at) {
    TraceStream *stream = stitcher->stream;
    const BlockPlace *places = stitcher->code->places;
    for (;;) {
        const uint8_t *start = plain_end(stitcher, at);
        if (!append(stream, at, (size_t)(start - at)))
            return false;
        if (start == stitcher->end)
            return true;
        if (trace_word_at(start) == SLOW_PATH_HEAD) { // parted from its block
            at = start + EVENT_BYTES;
            if (!put_slow_paths(stitcher, start, at))
                return false;
            continue;
        }
        const BlockPlace *region = &places[places[trace_word_at(start)].first];
        uint32_t passes;
        at = machine_block_end(stitcher, region, start, &passes);
        if (!at) {
            size_t length = (size_t)(stitcher->end - start);
            if (!append(stream, start, length))
                return false;
            stream->held = (uint32_t)length;
            stream->written -= stream->held;
            return true;
        }
        if (!region->is_empty && !put_region(stitcher, region, passes, start, at))
            return false;
    }
}

bool stitch_records(const Lowered *code, Text *joined, TraceStream *stream, const uint8_t *records,
                    size_t length) {
    if (code->is_plain)
        return append(stream, records, length);
    if (stream->held) {
        text_clear(joined);
        text_append(joined, stream->bytes + stream->written, stream->held);
        text_append(joined, records, length);
        if (joined->failed)
            return false;
        records = (const uint8_t *)joined->bytes;
        length = joined->length;
        stream->held = 0;
    }
    return stitch(&(Stitcher){code, stream, records + length}, records);
}

uint64_t count_stitched_ops(const Lowered *code, const TraceStream *stream, uint32_t from) {
    uint64_t ops = 0;
    for (size_t at = from; at < stream->written;) {
        uint32_t head = trace_word_at(stream->bytes + at);
        if (head & TRACE_EVENT) {
            at += EVENT_BYTES;
            continue;
        }
        const MachineBlock *block = &code->blocks[head];
        const TraceSite *sites = (const TraceSite *)(stream->bytes + at + HEAD_BYTES);
        at += HEAD_BYTES + block->sites * sizeof *sites;
        for (unsigned i = 0; i < block->sites_with_lines; i++)
            at += sites[i].lines * sizeof(TraceLine);
        const MachineOp *op = &code->ops.items[block->first_op];
        for (ops++; !(op->flags & ENDS_MACHINE_BLOCK); op++)
            ops++;
    }
    return ops;
}
