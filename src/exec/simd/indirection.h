// A few lanes that walk lists of indices, as in sparse matrices and graphs, would wait for each of
// the host's cache misses in turn. So a load of indices prefetches what later ones will point to.
// This changes no result.
#pragma once

#include "exec/simd/integer.h"
#include "exec/simd/memory.h"

enum { INDICES_AHEAD_BYTES = 24, MOST_WALKERS = 12, MOST_OPS_APART = 4 };

// The op's b is the table's address, c the site that reads it, and variant the size of its items.
static const Op *load_indices(Runner *run, const Op *op) {
    const View *list = &run->sites[op->site].view, *table = &run->sites[op->c].view;
    const uint64_t *addresses = longs_at(run, op->a), *tables = longs_at(run, op->b);
    FOR_EACH_BIT (lane, count_bits(run->active) <= MOST_WALKERS ? run->active : 0) {
        uint64_t at = addresses[lane] + op->offset + INDICES_AHEAD_BYTES - list->base;
        uint32_t index;
        if (at >= list->bytes || list->bytes - at < sizeof index)
            continue;
        memcpy(&index, list->host + at, sizeof index);
        uint64_t item = tables[lane] + (uint64_t)index * op->variant - table->base;
        if (item < table->bytes)
            __builtin_prefetch(table->host + item);
    }
    return load_global_words(run, op);
}

// The first of the next few ops that has one of two handlers, and reads what `op` gives; or NULL.
static const Op *next_use(const Op *op, const Op *end, Handler *one, Handler *other) {
    for (const Op *use = op ? op + 1 : end; use < end && use - op <= MOST_OPS_APART; use++)
        if ((use->handler == one || use->handler == other) && (use->a == op->d || use->b == op->d))
            return use;
    return NULL;
}

static void link_indirections(Op *ops, const Op *end) {
    for (Op *op = ops; op < end; op++) {
        if (op->handler != load_global_words)
            continue;
        const Op *scale = next_use(op, end, multiply_wide_s32, multiply_wide_u32);
        const Op *sum = next_use(scale, end, add_64, add_64);
        const Op *load = next_use(sum, end, load_global_words, load_elements);
        if (!load || scale->step->instruction->sources[1].kind != OPERAND_IMMEDIATE ||
            load->step->space != SPACE_GLOBAL)
            continue;
        op->handler = load_indices;
        op->b = sum->a == scale->d ? sum->b : sum->a;
        op->c = (Slot)load->site;
        op->variant = (uint16_t)scale->step->instruction->sources[1].value;
    }
}
