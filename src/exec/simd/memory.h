// Loads, stores and reductions whose lanes all point into one place, within its bounds.
// Anything else, every fault included, goes to the general handlers.
#pragma once

#include "exec/simd/moves.h"
#include "exec/simd/shortcuts.h"

// All lanes read one word, as of a tile's row or a table. False for any other load.
ALWAYS_INLINE bool broadcast_word(Runner *run, const Op *op, PtxSpace space, bool is_long) {
    const uint64_t *longs = longs_at(run, op->a);
    const uint32_t *words = words_at(run, op->a);
    if (!(is_long ? are_longs_a_run(longs, 0) : are_words_a_run(words, 0)))
        return false;
    uint64_t address = is_long ? longs[0] + op->offset : (uint32_t)(words[0] + op->offset);
    Pattern pattern;
    pattern.request.kind = ACCESS_LOAD;
    if (!find_view(run, op, space, address, &pattern))
        return false;
    const View *view = pattern.view;
    uint64_t offset = address - view->base;
    if (offset + 4 > view->bytes || address % 4)
        return false;
    uint32_t value = *(const uint32_t *)(view->host + offset);
    if (is_drafted(run, space))
        journal_run(run->journal, op->site, EFFECT_LOAD, view->host + offset, 4);
    uint32_t *results = open_result(run, op, op->d);
    FOR_EACH_INDEPENDENT_LANE (lane)
        results[lane] = value;
    close_result(run, op->d, results, sizeof *results);
    if (space == SPACE_GLOBAL) {
        price_run(run, op, ACCESS_LOAD, view, (uint32_t)offset, 4);
        run->counts.of[COUNTER_GLOBAL_LOAD_BYTES] += 4 * (count_bits(run->active) - 1);
    } else if (op->traced != UNTRACED) {
        count_at(run, op->site, COUNTER_SHARED_REQUESTS, space == SPACE_SHARED);
        run->trace_sites[op->traced].passes = 1;
    }
    return true;
}

// Later warps or blocks mostly go on where this one ends. The host's own prefetcher loses track of
// a tile's many rows.
ALWAYS_INLINE void prefetch_later_run(const uint8_t *run) {
    enum { RUN_BYTES = WARP_SIZE * 4, RUNS_AHEAD = 4 };
    for (unsigned at = 0; at < RUN_BYTES; at += RUN_BYTES / 2)
        __builtin_prefetch(run + RUNS_AHEAD * RUN_BYTES + at);
}

ALWAYS_INLINE const Op *load_words(Runner *run, const Op *op, PtxSpace space, bool is_long) {
    if (broadcast_word(run, op, space, is_long))
        return op + 1;
    Pattern pattern;
    if (UNLIKELY(!locate(run, op, ACCESS_LOAD, space, is_long, 4, &pattern)))
        return run_any_load(run, op);
    const uint8_t *host = pattern.view->host;
    if (is_drafted(run, space))
        journal_pattern(run, op, &pattern);
    if (space == SPACE_GLOBAL && pattern.is_run)
        prefetch_later_run(host + pattern.first);
    uint32_t *results = open_result(run, op, op->d);
    if (pattern.is_run)
        copy_words(results, host + pattern.first);
    else if (space == SPACE_SHARED)
        gather_shared_words(host, pattern.request.offsets, results);
    else
        gather(MOVE_32, host, pattern.request.offsets, results);
    close_result(run, op->d, results, sizeof *results);
    price(run, op, &pattern);
    return op + 1;
}

ALWAYS_INLINE const Op *store_words(Runner *run, const Op *op, PtxSpace space, bool is_long) {
    Pattern pattern;
    if (UNLIKELY(!locate(run, op, ACCESS_STORE, space, is_long, 4, &pattern)))
        return run_any_store(run, op);
    uint8_t *host = pattern.view->host;
    const uint32_t *values = words_at(run, op->b);
    if (is_drafted(run, space))
        copy_words(journal_pattern(run, op, &pattern), values);
    else if (pattern.is_run)
        copy_words(host + pattern.first, values);
    else
        scatter(MOVE_32, host, pattern.request.offsets, run->active, values);
    run->wrote = true;
    price(run, op, &pattern);
    return op + 1;
}

static __attribute__((noinline)) const Op *load_any_global_words(Runner *run, const Op *op) {
    return load_words(run, op, SPACE_GLOBAL, true);
}

static const Op *load_global_words(Runner *run, const Op *op) {
    return load_for_stragglers(run, op) ? op + 1 : load_any_global_words(run, op);
}

static __attribute__((noinline)) const Op *load_any_shared_words(Runner *run, const Op *op) {
    return load_words(run, op, SPACE_SHARED, false);
}

static const Op *load_shared_words(Runner *run, const Op *op) {
    return load_from_one_row(run, op) ? op + 1 : load_any_shared_words(run, op);
}

static const Op *load_constant_words(Runner *run, const Op *op) {
    return load_words(run, op, SPACE_CONST, true);
}

static const Op *store_global_words(Runner *run, const Op *op) {
    return store_words(run, op, SPACE_GLOBAL, true);
}

static const Op *store_shared_words(Runner *run, const Op *op) {
    return store_words(run, op, SPACE_SHARED, false);
}

// For any space and width: checks, prices, and gives the memory that the offsets are ready for.
// NULL where the general handlers must do it.
ALWAYS_INLINE uint8_t *prepare_access(Runner *run, const Op *op, AccessKind kind,
                                      Pattern *pattern) {
    const Step *step = op->step;
    uint32_t bytes = moved_bytes[op->variant] * step->form->vector;
    bool is_located = step->sources[0].storage == CLASS_64
                          ? locate(run, op, kind, step->space, true, bytes, pattern)
                          : locate(run, op, kind, step->space, false, bytes, pattern);
    if (!is_located || (kind == ACCESS_ATOMIC && pattern->space == SPACE_LOCAL))
        return NULL;
    price(run, op, pattern);
    uint8_t *host = pattern->view->host;
    uint8_t *diverted = is_drafted(run, pattern->space) ? journal_pattern(run, op, pattern) : NULL;
    if (diverted && kind != ACCESS_LOAD) {
        host = diverted;
        pattern->first = 0;
        FOR_EACH_INDEPENDENT_LANE (lane)
            pattern->request.offsets[lane] = lane * bytes;
        if (kind == ACCESS_ATOMIC)
            memset(host, 0, WARP_SIZE * sizeof(uint32_t));
    }
    if (kind != ACCESS_LOAD || step->form->vector > 1 || !pattern->is_run)
        spell_out(run, pattern);
    return host;
}

// Four words for every lane are a transposition.
ALWAYS_INLINE bool moves_quads(const Runner *run, const Op *op) {
    return run->active == ALL_LANES && op->variant == MOVE_32 && op->step->form->vector == 4;
}

static const Op *load_elements(Runner *run, const Op *op) {
    Pattern pattern;
    uint8_t *host = prepare_access(run, op, ACCESS_LOAD, &pattern);
    if (UNLIKELY(!host))
        return run_any_load(run, op);
    if (pattern.is_run && pattern.space == SPACE_GLOBAL)
        prefetch_later_run(host + pattern.first + WARP_SIZE * pattern.request.bytes);
    if (moves_quads(run, op)) {
        gather_quads(run, op->step->destinations, host, pattern.request.offsets);
        return op + 1;
    }
    if (pattern.is_run && op->step->form->vector == 1) {
        gather(op->variant, host + pattern.first, NULL, slot_at(run, op->d));
        return op + 1;
    }
    for (uint32_t i = 0; i < op->step->form->vector; i++) {
        const Operand *destination = &op->step->destinations[i];
        void *results = open_result(run, op, destination->slot);
        gather(op->variant, host + i * moved_bytes[op->variant], pattern.request.offsets, results);
        close_result(run, destination->slot, results, destination->storage == CLASS_64 ? 8 : 4);
    }
    return op + 1;
}

static const Op *store_elements(Runner *run, const Op *op) {
    Pattern pattern;
    uint8_t *host = prepare_access(run, op, ACCESS_STORE, &pattern);
    if (UNLIKELY(!host))
        return run_any_store(run, op);
    run->wrote = true;
    if (moves_quads(run, op)) {
        scatter_quads(run, op->step->sources + 1, host, pattern.request.offsets);
        return op + 1;
    }
    for (uint32_t i = 0; i < op->step->form->vector; i++)
        scatter(op->variant, host + i * moved_bytes[op->variant], pattern.request.offsets,
                run->active, slot_at(run, op->step->sources[1 + i].slot));
    return op + 1;
}

// A structure among the kernel's parameters, as PyTorch passes its strides. All lanes mostly read
// the same member.
static const Op *load_parameter(Runner *run, const Op *op) {
    const Step *step = op->step;
    const uint64_t *addresses = longs_at(run, op->a);
    uint64_t at = addresses[0] + op->offset, room = run->code->program->parameter_bytes;
    uint32_t element_bytes = moved_bytes[op->variant], bytes = element_bytes * step->form->vector;
    if (!are_longs_a_run(addresses, 0) || at > room || bytes > room - at || at & (bytes - 1))
        return run_any_load(run, op);
    const uint8_t *host = (const uint8_t *)run->grid->launch.parameters + at;
    for (uint32_t i = 0; i < step->form->vector; i++) {
        const Operand *destination = &step->destinations[i];
        void *results = open_result(run, op, destination->slot);
        spread_value(op->variant, host + i * element_bytes, results);
        close_result(run, destination->slot, results, destination->storage == CLASS_64 ? 8 : 4);
    }
    return op + 1;
}

// An integer atomic add whose result nothing uses, as in a histogram.
static const Op *add_to_words(Runner *run, const Op *op) {
    Pattern pattern;
    uint8_t *host = prepare_access(run, op, ACCESS_ATOMIC, &pattern);
    if (UNLIKELY(!host))
        return run_any_atomic(run, op);
    const uint32_t *values = words_at(run, op->b);
    const uint32_t *offsets = pattern.request.offsets;
    if (run->active == ALL_LANES) {
#pragma GCC unroll 8
        FOR_EACH_LANE (lane)
            *(uint32_t *)(host + offsets[lane]) += values[lane];
    } else {
        FOR_EACH_BIT (lane, run->active)
            *(uint32_t *)(host + offsets[lane]) += values[lane];
    }
    run->wrote = true;
    return op + 1;
}

// False when the data's registers differ in width, or need a conversion that is too rare to have.
static bool choose_move_kind(const Step *step, const Operand *data, Move *move) {
    PtxType type = step->form->types[0];
    bool is_long = data->storage == CLASS_64;
    for (uint32_t i = 0; i < step->form->vector; i++)
        if (data[i].storage != data->storage)
            return false;
    switch (ptx_bits(type)) {
    case 8: *move = MOVE_U8 + ptx_is_signed(type); return !is_long;
    case 16: *move = MOVE_U16 + ptx_is_signed(type); return !is_long;
    case 32: *move = is_long ? MOVE_U32 + ptx_is_signed(type) : MOVE_32; return true;
    case 64: *move = MOVE_64; return true;
    default: return false;
    }
}

static Handler *choose_access(Op *op, bool is_result_used) {
    const Step *step = op->step;
    const PtxForm *form = step->form;
    bool reads = form->traits & READS, writes = form->traits & WRITES;
    Move move;
    if (!choose_move_kind(step, writes ? &step->sources[1] : step->destinations, &move))
        return NULL;
    op->variant = move;
    if (step->space == SPACE_PARAM)
        return writes || form->traits & POLLS || step->sources[0].storage != CLASS_64
                   ? NULL
                   : load_parameter;
    if (reads && writes)
        return !is_result_used && form->operation == MOD_ADD && move == MOVE_32 &&
                       !ptx_is_float(form->types[0])
                   ? add_to_words
                   : NULL;
    if (form->traits & POLLS)
        return NULL;
    bool is_word = move == MOVE_32 && form->vector == 1;
    bool has_long_address = step->sources[0].storage == CLASS_64;
    if (is_word && step->space == SPACE_GLOBAL && has_long_address)
        return writes ? store_global_words : load_global_words;
    if (is_word && step->space == SPACE_SHARED && !has_long_address)
        return writes ? store_shared_words : load_shared_words;
    if (is_word && step->space == SPACE_CONST && has_long_address)
        return load_constant_words;
    return writes ? store_elements : load_elements;
}
