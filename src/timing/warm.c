#include "timing/warm.h"

#include <stdlib.h>

#include "timing/card.h"
#include "timing/mapping.h"

// Lines gather so that their tags can be fetched from the host's memory together, and so that one
// that is used again and again is looked up once.
enum { BATCH_LINES = 1024, RECENT_LINES = 4096, PREFETCH_DISTANCE = 8 };
// A gathered line has a bit from here on for each partition whose SMs used it.
enum { VISITORS_SHIFT = LINE_SPACE_SHIFT };

struct Warmer {
    Card *card;
    Mapping mapping;
    uint32_t *first_site; // of each block, and one more
    bool *writes;         // for each site
    uint32_t count;
    TraceLine lines[BATCH_LINES + UINT8_MAX]; // their whole sectors stand for written ones
    uint16_t recent[RECENT_LINES];            // by hash: where in `lines` one may be
};

Warmer *warmer_create(Card *card, const PtxProgram *program) {
    size_t instructions = 0, blocks = program->blocks.count;
    for (size_t b = 0; b < blocks; b++)
        instructions += program->blocks.items[b].count;
    Warmer *warmer = calloc(1, sizeof *warmer + (blocks + 1) * sizeof(uint32_t) + instructions);
    if (!warmer)
        return NULL;
    warmer->card = card;
    warmer->mapping = mapping_of(&card->gpu);
    warmer->first_site = (uint32_t *)(warmer + 1);
    warmer->writes = (bool *)(warmer->first_site + blocks + 1);
    uint32_t sites = 0;
    for (size_t b = 0; b < blocks; b++) {
        const PtxBlock *block = &program->blocks.items[b];
        for (uint32_t i = 0; i < block->count; i++) {
            const PtxForm *form = block->instructions[i].form;
            if (ptx_is_traced(&block->instructions[i]))
                warmer->writes[sites++] = form->traits & WRITES && form->opcode != PTX_CP_ASYNC;
        }
        warmer->first_site[b + 1] = sites;
    }
    return warmer;
}

void warmer_destroy(Warmer *warmer) {
    free(warmer);
}

static void warm_line(const Cache *l2, const Mapping *mapping, TraceLine traced) {
    uint64_t number = trace_line_number(traced);
    unsigned home = partition_of(mapping, channel_of(mapping, number));
    size_t set = cache_set_of(l2, number);
    FOR_EACH_BIT (partition,
                  (traced >> VISITORS_SHIFT & low_bits(MAX_L2_PARTITIONS)) | 1U << home) {
        CacheLine *place, line = cache_open_set(l2, set + partition, number, &place, NULL);
        unsigned written = partition == home ? trace_line_whole_sectors(traced) : 0;
        bool becomes_dirty = written && !line.dirty;
        line.valid |= trace_line_sectors(traced);
        line.partial &= ~trace_line_sectors(traced);
        line.dirty |= written;
        *place = line;
        CacheLine *surplus = becomes_dirty ? cache_note_dirty(l2, set + home, place) : NULL;
        if (surplus)
            surplus->dirty = surplus->partial = 0;
    }
}

void warmer_flush(Warmer *warmer) {
    const Cache *l2 = &warmer->card->l2;
    const TraceLine *lines = warmer->lines;
    for (uint32_t i = 0, count = warmer->count; i < count; i++) {
        if (i + 2 * PREFETCH_DISTANCE < count)
            __builtin_prefetch(
                &l2->sets[cache_set_of(l2, trace_line_number(lines[i + 2 * PREFETCH_DISTANCE]))]);
        for (unsigned p = 0; p < l2->partitions && i + PREFETCH_DISTANCE < count; p++) {
            uint64_t number = trace_line_number(lines[i + PREFETCH_DISTANCE]);
            cache_prefetch_line(l2, cache_set_of(l2, number) + p, number);
        }
        warm_line(l2, &warmer->mapping, lines[i]);
    }
    warmer->count = 0;
}

static const uint8_t *add_lines(Warmer *warmer, const uint8_t *at, unsigned count, bool writes,
                                TraceLine visitor) {
    for (; count; count--, at += sizeof(TraceLine)) {
        TraceLine line = trace_line_at(at);
        if (trace_line_space(line) != LINE_DEVICE)
            continue;
        uint64_t number = trace_line_number(line);
        uint16_t *index = &warmer->recent[hash_pick(line_hash(number), RECENT_LINES)];
        if (*index >= warmer->count || trace_line_number(warmer->lines[*index]) != number) {
            *index = (uint16_t)warmer->count++;
            warmer->lines[*index] = number << LINE_NUMBER_SHIFT;
        }
        warmer->lines[*index] |=
            visitor | trace_line_sectors(line) * (writes ? 1 + (1 << LINE_WHOLE_SHIFT) : 1);
    }
    if (warmer->count >= BATCH_LINES)
        warmer_flush(warmer);
    return at;
}

void warmer_add(Warmer *warmer, uint32_t place, const uint8_t *records, size_t length) {
    unsigned partition = partition_of(&warmer->mapping, place % warmer->card->gpu.sms);
    TraceLine visitor = (TraceLine)1 << (VISITORS_SHIFT + partition);
    for (const uint8_t *at = records, *end = records + length; at < end;) {
        uint32_t head = trace_word_at(at);
        at += sizeof head;
        if (head & TRACE_EVENT) {
            at += sizeof(uint32_t);
            continue;
        }
        const TraceSite *sites = (const TraceSite *)at;
        uint32_t first = warmer->first_site[head], count = warmer->first_site[head + 1] - first;
        at += count * sizeof *sites;
        for (uint32_t i = 0; i < count; i++)
            if (sites[i].lines)
                at = add_lines(warmer, at, sites[i].lines, warmer->writes[first + i], visitor);
    }
}
