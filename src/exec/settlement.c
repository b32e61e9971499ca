#include "exec/settlement.h"

#include <stdlib.h>
#include <string.h>

#include "exec/alu/alu.h"

enum { STRIPE_BYTES = 16 << 10, WRITTEN_LINE_BYTES = 64, LEAST_SET_BITS = 12, MOST_SET_BITS = 22 };

static int compare_starts(const void *left, const void *right) {
    uintptr_t a = ((const Reach *)left)->start_inverted, b = ((const Reach *)right)->start_inverted;
    return (a < b) - (a > b);
}

// Sorted, and joined where they touch.
static uint32_t collect_written(const SiteReach *reaches, uint32_t sites, Reach *written) {
    uint32_t count = 0, joined = 0;
    for (uint32_t site = 0; site < sites; site++)
        if (reaches[site].written.end)
            written[count++] = reaches[site].written;
    qsort(written, count, sizeof *written, compare_starts);
    for (uint32_t i = 0; i < count; i++) {
        if (joined && ~written[i].start_inverted <= written[joined - 1].end)
            written[joined - 1].end = MAX(written[joined - 1].end, written[i].end);
        else
            written[joined++] = written[i];
    }
    return joined;
}

static bool meets_any(Reach reach, const Reach *sorted, uint32_t count) {
    for (uint32_t i = 0; i < count && ~sorted[i].start_inverted < reach.end; i++)
        if (reaches_meet(reach, sorted[i]))
            return true;
    return false;
}

Overlap settlement_overlap(const SiteReach *reaches, uint32_t sites, uint8_t *watches,
                           Reach *written) {
    uint32_t count = collect_written(reaches, sites, written);
    Overlap worst = OVERLAP_NONE;
    for (uint32_t site = 0; site < sites; site++) {
        if (!reaches[site].read.end)
            continue;
        if (meets_any(reaches[site].read, written, count)) {
            Overlap overlap = reaches[site].is_rough       ? OVERLAP_UNKNOWABLE
                              : watches[site] == WATCH_NOT ? OVERLAP_UNLISTED
                                                           : OVERLAP_LISTED;
            worst = MAX(worst, overlap);
            watches[site] = WATCH_ALWAYS;
        } else if (watches[site] == WATCH_ON_TRIAL && count) {
            watches[site] = WATCH_NOT;
        }
    }
    return worst;
}

Excerpt excerpt_of(const Journal *journal, uint32_t first) {
    Excerpt excerpt = {journal, first, journal->count, {0}, {0}, false};
    for (uint32_t at = first; at < journal->count; at++) {
        const Effect *effect = &journal->effects[at];
        if (effect->kind != EFFECT_LOAD) {
            reach_over(&excerpt.written, effect->host, effect->bytes);
            continue;
        }
        Reach read = {~(uintptr_t)effect->host, (uintptr_t)effect->host + effect->bytes};
        excerpt.may_read_own |= reaches_meet(read, excerpt.written);
        reach_over(&excerpt.read, effect->host, effect->bytes);
    }
    return excerpt;
}

bool settlement_is_apart(const Settlement *settlement) {
    for (uint32_t i = 0; i < settlement->count; i++) {
        const Excerpt *later = &settlement->excerpts[i];
        if (later->may_read_own)
            return false;
        for (const Excerpt *earlier = settlement->excerpts; earlier < later; earlier++)
            if (reaches_meet(earlier->written, later->read) ||
                reaches_meet(earlier->written, later->written))
                return false;
    }
    return true;
}

// Cuts an effect down to what a part has of it. None is longer than a stripe.
ALWAYS_INLINE bool cut_to_part(Effect *effect, uint32_t part, uint32_t parts) {
    uintptr_t stripe = (uintptr_t)effect->host / STRIPE_BYTES;
    uint32_t head = STRIPE_BYTES - (uintptr_t)effect->host % STRIPE_BYTES;
    bool has_head = (stripe & (parts - 1)) == part;
    if (LIKELY(effect->bytes <= head) || parts == 1)
        return has_head;
    if (has_head) {
        effect->bytes = (uint16_t)head;
        return true;
    }
    *effect = (Effect){effect->host + head, effect->data + head, (uint16_t)(effect->bytes - head),
                       effect->kind};
    return ((stripe + 1) & (parts - 1)) == part;
}

typedef struct WrittenLine {
    uintptr_t number; // 0 for a free entry
    uint64_t bytes;   // a bit for each
} WrittenLine;

ALWAYS_INLINE WrittenLine *find_line(const WrittenSet *set, uintptr_t number) {
    enum { NEIGHBOURS = 16 }; // lines that stay together
    size_t at = (number / NEIGHBOURS * UINT64_C(0x9e3779b97f4a7c15) >> (64 - set->bits)) ^
                number % NEIGHBOURS;
    while (set->lines[at].number && set->lines[at].number != number)
        at = (at + NEIGHBOURS + 1) & low_bits(set->bits);
    return &set->lines[at];
}

typedef enum { REPLAY_HOLDS, REPLAY_STALE, REPLAY_FULL } Replay;

ALWAYS_INLINE Replay replay_effect(const WrittenSet *set, Effect effect, size_t *room) {
    for (uintptr_t at = (uintptr_t)effect.host, end = at + effect.bytes, bytes; at < end;
         at += bytes) {
        bytes = MIN(end - at, WRITTEN_LINE_BYTES - at % WRITTEN_LINE_BYTES);
        uint64_t touched = low_bits((unsigned)bytes) << at % WRITTEN_LINE_BYTES;
        WrittenLine *line = find_line(set, at / WRITTEN_LINE_BYTES);
        if (effect.kind == EFFECT_LOAD) {
            if (line->bytes & touched)
                return REPLAY_STALE;
            continue;
        }
        if (!line->number && !--*room)
            return REPLAY_FULL;
        *line = (WrittenLine){at / WRITTEN_LINE_BYTES, line->bytes | touched};
    }
    return REPLAY_HOLDS;
}

static Replay replay(const Settlement *settlement, uint32_t part, const WrittenSet *set) {
    size_t room = (size_t)1 << (set->bits - 1);
    memset(set->lines, 0, sizeof *set->lines << set->bits);
    for (uint32_t i = 0; i < settlement->count; i++) {
        const Excerpt *excerpt = &settlement->excerpts[i];
        for (uint32_t at = excerpt->first; at < excerpt->end; at++) {
            Effect effect = excerpt->journal->effects[at];
            Replay outcome = cut_to_part(&effect, part, settlement->parts)
                                 ? replay_effect(set, effect, &room)
                                 : REPLAY_HOLDS;
            if (outcome != REPLAY_HOLDS)
                return outcome;
        }
    }
    return REPLAY_HOLDS;
}

static bool resize(WrittenSet *set, unsigned bits) {
    free(set->lines);
    *set = (WrittenSet){bits <= MOST_SET_BITS ? malloc(sizeof *set->lines << bits) : NULL, bits};
    return set->lines != NULL;
}

bool settlement_holds(const Settlement *settlement, uint32_t part, WrittenSet *set) {
    if (!set->lines && !resize(set, LEAST_SET_BITS))
        return false;
    Replay outcome;
    while ((outcome = replay(settlement, part, set)) == REPLAY_FULL)
        if (!resize(set, set->bits + 1))
            return false;
    return outcome == REPLAY_HOLDS;
}

static void add_words(uint8_t *host, const uint8_t *addends, uint32_t bytes) {
    for (uint32_t at = 0; at < bytes; at += sizeof(uint32_t))
        *(uint32_t *)(host + at) += *(const uint32_t *)(addends + at);
}

static void update(uint8_t *host, const uint8_t *data, uint32_t bytes) {
    Update update;
    uint64_t value = 0;
    memcpy(&update, data, sizeof update);
    memcpy(&value, host, bytes);
    value = alu_atomic(update.form, SPACE_GLOBAL, value, update.operands[0], update.operands[1]);
    memcpy(host, &value, bytes);
}

enum { EFFECTS_AHEAD = 16 };

// Half of the data, and of the lines that it goes to, are in another core's cache.
ALWAYS_INLINE void prefetch_effect(const Journal *journal, uint32_t at, uint32_t part,
                                   uint32_t parts) {
    Effect effect = journal->effects[at];
    if (effect.kind == EFFECT_LOAD || !cut_to_part(&effect, part, parts))
        return;
    for (uint32_t offset = 0; offset < effect.bytes; offset += WRITTEN_LINE_BYTES) {
        __builtin_prefetch(journal->data + effect.data + offset);
        prefetch_to_write((uintptr_t)effect.host + offset);
    }
}

ALWAYS_INLINE void apply_part(const Excerpt *excerpt, uint32_t part, uint32_t parts) {
    const Journal *journal = excerpt->journal;
    for (uint32_t at = excerpt->first; at < excerpt->end; at++) {
        if (at + EFFECTS_AHEAD < excerpt->end)
            prefetch_effect(journal, at + EFFECTS_AHEAD, part, parts);
        Effect effect = journal->effects[at];
        if (effect.kind == EFFECT_LOAD || !cut_to_part(&effect, part, parts))
            continue;
        const uint8_t *data = journal->data + effect.data;
        if (effect.kind == EFFECT_STORE)
            memcpy(effect.host, data, effect.bytes);
        else if (effect.kind == EFFECT_ADD_WORDS)
            add_words(effect.host, data, effect.bytes);
        else
            update(effect.host, data, effect.bytes);
    }
}

void excerpt_apply(const Excerpt *excerpt) {
    apply_part(excerpt, 0, 1);
}

void settlement_apply(const Settlement *settlement, uint32_t part) {
    for (uint32_t i = 0; i < settlement->count; i++)
        apply_part(&settlement->excerpts[i], part, settlement->parts);
}
