// What drafted slices did to device memory. A draft reads memory as it stands and changes none of
// it: its writes wait here, and are applied once it is known that no draft should have seen them.
#pragma once

#include "exec/op.h"

typedef enum { EFFECT_LOAD, EFFECT_STORE, EFFECT_ADD_WORDS, EFFECT_UPDATE } EffectKind;

// On consecutive bytes. Host addresses tell overlap even where memory is mapped twice.
typedef struct {
    uint8_t *host;
    uint32_t data; // where the journal has the bytes, the words to add, or the Update
    uint16_t bytes, kind;
} Effect;

// An atomic whose result is unused.
typedef struct {
    const PtxForm *form;
    uint64_t operands[2];
} Update;

// The bytes between which an instruction has read, or written. A zeroed one is empty.
typedef struct {
    uintptr_t start_inverted, end;
} Reach;

typedef struct {
    Reach read, written;
    bool is_rough; // it read without saying exactly where
} SiteReach;

// Loads are listed only where they come near what is written.
typedef enum { WATCH_ON_TRIAL, WATCH_ALWAYS, WATCH_NOT } Watch;

enum {
    JOURNAL_EFFECTS = 1 << 19,
    JOURNAL_BYTES = 16 << 20,
    MOST_ACCESS_DATA = 1024, // the arrays have room for one more access than the above
};

// Its arrays never move, since an instruction may hold pointers into `data` over several accesses.
typedef struct Journal {
    Effect *effects;
    uint8_t *data;
    uint32_t count, length;
    bool overflowed;        // what it holds is then worthless
    SiteReach *reaches;     // by site
    const uint8_t *watches; // a Watch for each site
} Journal;

// Takes a line from whichever core has it. A store to it would hold up all later ones meanwhile.
static inline void prefetch_to_write(uintptr_t address) {
#ifdef __x86_64__
    __asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch((const void *)address, 1);
#endif
}

// For a buffer that is filled in order, and that another core read last. Without this, saxpy gained
// 1.2x on two cores instead of 1.4x.
static inline void reclaim_ahead(const void *written, unsigned lines) {
    for (unsigned i = 0; i < lines; i++)
        prefetch_to_write((uintptr_t)written + 1024 + 64 * i);
}

static inline void reach_over(Reach *reach, const uint8_t *start, uint64_t bytes) {
    reach->start_inverted = MAX(reach->start_inverted, ~(uintptr_t)start);
    reach->end = MAX(reach->end, (uintptr_t)start + bytes);
}

static inline bool reaches_meet(Reach a, Reach b) {
    return ~a.start_inverted < b.end && ~b.start_inverted < a.end;
}

// Notes how far an access goes, and says whether its effects must be listed too.
static inline bool journal_reach(Journal *journal, uint32_t site, EffectKind kind,
                                 const uint8_t *start, uint64_t bytes) {
    SiteReach *reach = &journal->reaches[site];
    reach_over(kind == EFFECT_LOAD ? &reach->read : &reach->written, start, bytes);
    return kind != EFFECT_LOAD || journal->watches[site] != WATCH_NOT;
}

// Makes room for a warp's effects and `bytes` of data, and gives the place of those.
static inline uint32_t journal_open(Journal *journal, uint32_t bytes) {
    if (UNLIKELY(journal->count > JOURNAL_EFFECTS || journal->length > JOURNAL_BYTES)) {
        journal->overflowed = true;
        journal->count = journal->length = 0;
    }
    reclaim_ahead(journal->effects + journal->count, 1);
    reclaim_ahead(journal->data + journal->length, bytes / 64);
    journal->length += bytes;
    return journal->length - bytes;
}

static inline void journal_list(Journal *journal, EffectKind kind, uint8_t *host, uint32_t bytes,
                                uint32_t data) {
    Effect *effect = &journal->effects[journal->count++];
    effect->host = host;
    effect->data = data;
    effect->bytes = (uint16_t)bytes;
    effect->kind = (uint16_t)kind;
}

// Notes an access to consecutive bytes. Gives the place for what it writes.
static inline uint8_t *journal_run(Journal *journal, uint32_t site, EffectKind kind, uint8_t *host,
                                   uint32_t bytes) {
    if (!journal_reach(journal, site, kind, host, bytes))
        return NULL;
    uint32_t data = journal_open(journal, kind == EFFECT_LOAD ? 0 : bytes);
    journal_list(journal, kind, host, bytes, data);
    return journal->data + data;
}
