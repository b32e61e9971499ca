// What an access costs: the lines and sectors that it touches, or its passes over the banks.
#pragma once

#include "exec/simd/lanewise.h"
#include "exec/tracing.h"

enum { BANK_BYTES = 4, BANK_ROW_BYTES = SHARED_BANKS * BANK_BYTES };

// A load or store of `bytes` consecutive bytes.
ALWAYS_INLINE void price_run(Runner *run, const Op *op, AccessKind kind, const View *view,
                             uint32_t offset, uint32_t bytes) {
    uint64_t priced = view->priced_base + offset;
    unsigned start = priced % LINE_BYTES, stop = start + bytes;
    uint64_t touched = low_bits(divide_up(stop, SECTOR_BYTES)) & ~low_bits(start / SECTOR_BYTES);
    uint64_t whole = low_bits(stop / SECTOR_BYTES) & ~low_bits(divide_up(start, SECTOR_BYTES));
    count_global(run, op, kind, count_bits(touched), bytes);
    uint8_t *end = run->trace_end;
    for (TraceLine line = line_at(view, priced); touched; touched >>= 4, whole >>= 4) {
        end = put_line(end, line | (touched & 15) |
                                (kind == ACCESS_STORE ? (whole & 15) << LINE_WHOLE_SHIFT : 0));
        line += UINT64_C(1) << LINE_NUMBER_SHIFT;
    }
    keep_lines(run, op, end);
}

static unsigned whole_sectors(const uint32_t places[WARP_SIZE], LaneMask lanes, uint32_t bytes) {
    uint32_t covered[4] = {0};
    FOR_EACH_BIT (lane, lanes)
        covered[places[lane] / SECTOR_BYTES % 4] |= (uint32_t)low_bits(bytes) << places[lane] % 32;
    unsigned whole = 0;
    for (unsigned sector = 0; sector < 4; sector++)
        whole |= (unsigned)(covered[sector] == UINT32_MAX) << sector;
    return whole;
}

// The most lanes that update one address. Adds those that must wait for another to `waiting`.
static unsigned most_updates(const uint32_t places[WARP_SIZE], LaneMask lanes, uint32_t *waiting) {
    unsigned most = 0;
    while (lanes) {
        LaneMask same = lanes & lanes_equal_to(places, places[lowest_bit(lanes)]);
        most = MAX(most, count_bits(same));
        *waiting += count_bits(same) - 1;
        lanes &= ~same;
    }
    return most;
}

// In each pass every bank serves one word, to all the lanes that want it.
static uint32_t count_passes(const uint32_t offsets[WARP_SIZE], LaneMask lanes) {
    uint32_t banks = 0, lowest = UINT32_MAX, highest = 0, passes = 0;
    FOR_EACH_INDEPENDENT_LANE (lane) {
        banks |= 1U << offsets[lane] / BANK_BYTES % SHARED_BANKS & (uint32_t)lane_fill(lanes, lane);
        lowest = MIN(lowest, offsets[lane] / BANK_ROW_BYTES);
        highest = MAX(highest, offsets[lane] / BANK_ROW_BYTES);
    }
    if (count_bits(banks) == count_bits(lanes))
        return lanes != 0;
    if (highest - lowest < 32) {
        _Alignas(32) uint32_t rows[SHARED_BANKS] = {0}; // a bit for each that a bank must serve
        FOR_EACH_BIT (lane, lanes)
            rows[offsets[lane] / BANK_BYTES % SHARED_BANKS] |=
                1U << (offsets[lane] / BANK_ROW_BYTES - lowest);
        FOR_EACH_BIT (bank, banks)
            passes = MAX(passes, count_bits(rows[bank]));
        return passes;
    }
    for (; lanes; passes++) {
        uint32_t served[SHARED_BANKS];
        FOR_EACH_BIT (lane, lanes)
            served[offsets[lane] / BANK_BYTES % SHARED_BANKS] = offsets[lane] / BANK_BYTES;
        FOR_EACH_BIT (lane, lanes) {
            uint32_t word = offsets[lane] / BANK_BYTES;
            lanes ^= (LaneMask)(served[word % SHARED_BANKS] == word) << lane;
        }
    }
    return passes;
}

static bool neighbours_agree(const Request *request, unsigned distance) {
    FOR_EACH_BIT (lane, request->lanes)
        if (request->lanes & lane_bit(lane ^ distance) &&
            request->offsets[lane] != request->offsets[lane ^ distance])
            return false;
    return true;
}

// Wide accesses go in phases of as many lanes as make one row of the banks. A load's phases are
// twice as large when neighbouring lanes want the same data.
static unsigned phase_lanes(const Request *request) {
    unsigned width = WARP_SIZE;
    while (width * request->bytes > BANK_ROW_BYTES)
        width /= 2;
    if (width < WARP_SIZE && request->kind == ACCESS_LOAD &&
        (neighbours_agree(request, 1) || neighbours_agree(request, 2)))
        width *= 2;
    return width;
}

// L1 has the banks of shared memory. For words in very few lines, or one for each lane, timing can
// tell the cost from the sectors.
static void note_l1_passes(uint8_t *first, const uint8_t *end, const Request *request) {
    size_t lines = (size_t)(end - first) / sizeof(TraceLine);
    if ((lines <= 2 && request->bytes <= BANK_BYTES) || lines == count_bits(request->lanes) ||
        request->kind == ACCESS_ATOMIC)
        return;
    unsigned width = phase_lanes(request);
    TraceLine passes = 0;
    for (unsigned lane = 0; lane < WARP_SIZE; lane += width)
        passes +=
            count_passes(request->offsets, request->lanes & (LaneMask)low_bits(width) << lane);
    put_line(first, trace_line_at(first) | passes << LINE_UPDATES_SHIFT);
}

// Lanes that share a line, in the order of each line's first lane.
typedef struct {
    LaneMask members[WARP_SIZE];
    unsigned count;
} LineGroups;

// For scattered lanes, in a time that does not grow with the square of their number. False, with
// nothing added, where two lines have one hash.
static bool group_by_hash(const uint32_t lines[WARP_SIZE], LaneMask lanes, LineGroups *groups) {
    uint8_t leaders[1 << 13]; // only what is written here is read
    _Alignas(32) uint32_t hashes[WARP_SIZE];
    LaneMask members[WARP_SIZE], leading = 0;
    FOR_EACH_INDEPENDENT_LANE (lane)
        hashes[lane] = lines[lane] * 0x9e3779b1U >> 19;
    for (LaneMask left = lanes; left;) {
        unsigned lane = WARP_SIZE - 1 - (unsigned)__builtin_clz(left);
        leaders[hashes[lane]] = (uint8_t)lane;
        members[lane] = 0;
        left ^= lane_bit(lane);
    }
    FOR_EACH_BIT (lane, lanes) {
        unsigned leader = leaders[hashes[lane]];
        if (UNLIKELY(lines[leader] != lines[lane]))
            return false;
        members[leader] |= lane_bit(lane);
        leading |= lane_bit(leader);
    }
    FOR_EACH_BIT (leader, leading)
        groups->members[groups->count++] = members[leader];
    return true;
}

ALWAYS_INLINE void group_by_line(const uint32_t lines[WARP_SIZE], LaneMask left,
                                 LineGroups *groups) {
    enum { FIRST_LINES = 2, FEW_LANES = 6 };
    for (groups->count = 0; left;) {
        LaneMask lanes = left & lanes_equal_to(lines, lines[lowest_bit(left)]);
        groups->members[groups->count++] = lanes;
        left &= ~lanes;
        if (groups->count == FIRST_LINES && count_bits(left) > FEW_LANES * count_bits(lanes) &&
            group_by_hash(lines, left, groups))
            return;
    }
}

// Then no two lanes have one address.
static bool are_ascending(const uint32_t places[WARP_SIZE]) {
    _Alignas(32) uint32_t falls[WARP_SIZE] = {0};
    for (unsigned lane = 1; lane < WARP_SIZE; lane++)
        falls[lane] = places[lane] <= places[lane - 1];
    return are_zero(falls, sizeof falls / 32);
}

static void price_global(Runner *run, const Op *op, const Request *request, const View *view) {
    _Alignas(32) uint32_t places[WARP_SIZE], lines[WARP_SIZE];
    _Alignas(32) int32_t odd_fills[WARP_SIZE], upper_fills[WARP_SIZE];
    uint32_t skew = view->priced_base % LINE_BYTES;
    FOR_EACH_INDEPENDENT_LANE (lane) {
        places[lane] = request->offsets[lane] + skew;
        lines[lane] = places[lane] / LINE_BYTES;
        odd_fills[lane] = -(int32_t)(places[lane] / SECTOR_BYTES % 2);
        upper_fills[lane] = -(int32_t)(places[lane] / SECTOR_BYTES / 2 % 2);
    }
    LaneMask odd = lanes_filled(odd_fills), upper = lanes_filled(upper_fills);
    const LaneMask in_sector[] = {~upper & ~odd, ~upper & odd, upper & ~odd, upper & odd};
    LineGroups groups;
    group_by_line(lines, request->lanes, &groups);

    TraceLine first_line = line_at(view, view->priced_base);
    uint8_t *end = run->trace_end;
    uint32_t sectors = 0, waiting = 0;
    bool are_apart = request->kind == ACCESS_ATOMIC && are_ascending(places);
    for (unsigned i = 0; i < groups.count; i++) {
        LaneMask lanes = groups.members[i];
        TraceLine line = 0, number = lines[lowest_bit(lanes)];
        for (unsigned sector = 0; sector < 4; sector++)
            line |= (TraceLine)((lanes & in_sector[sector]) != 0) << sector;
        sectors += count_bits(line);
        if (request->kind == ACCESS_STORE && count_bits(lanes) * request->bytes >= SECTOR_BYTES)
            line |= whole_sectors(places, lanes, request->bytes) << LINE_WHOLE_SHIFT;
        if (request->kind == ACCESS_ATOMIC)
            line |= (are_apart ? 1 : most_updates(places, lanes, &waiting)) << LINE_UPDATES_SHIFT;
        end = put_line(end, line + first_line + (number << LINE_NUMBER_SHIFT));
    }
    note_l1_passes(run->trace_end, end, request);
    keep_lines(run, op, end);
    count_global(run, op, request->kind, sectors, count_bits(request->lanes) * request->bytes);
    if (waiting)
        count_at(run, op->site, COUNTER_GLOBAL_ATOMIC_CONFLICTS, waiting);
}

// Updates of one word cannot share a pass either.
static uint32_t count_update_passes(const uint32_t offsets[WARP_SIZE], LaneMask lanes) {
    _Alignas(32) uint8_t banks[WARP_SIZE], updates[WARP_SIZE] = {0};
    FOR_EACH_INDEPENDENT_LANE (lane)
        banks[lane] =
            (uint8_t)(offsets[lane] / BANK_BYTES % SHARED_BANKS | ~lane_fill(lanes, lane));
        // Comparing with every bank at once is quicker than counting in memory.
#pragma GCC unroll 32
    FOR_EACH_LANE (lane)
#pragma GCC unroll 1
        for (uint8_t bank = 0; bank < (uint8_t)SHARED_BANKS; bank++)
            updates[bank] += banks[lane] == bank;
    uint8_t most = 0;
    for (unsigned bank = 0; bank < SHARED_BANKS; bank++)
        most = MAX(most, updates[bank]);
    return most;
}

// Moving all lanes by whole words only turns the banks, so an instruction's cost seldom changes.
static bool has_same_shape(BankShape *shape, const Request *request) {
    _Alignas(32) uint32_t changes[WARP_SIZE];
    uint32_t origin = request->offsets[0] / BANK_BYTES * BANK_BYTES;
    FOR_EACH_INDEPENDENT_LANE (lane) {
        uint32_t distance = request->offsets[lane] - origin;
        changes[lane] = shape->distances[lane] ^ distance;
        shape->distances[lane] = distance;
    }
    uint32_t manner = request->bytes << 2 | request->kind;
    bool is_same = are_zero(changes, sizeof changes / 32) && shape->lanes == request->lanes &&
                   shape->manner == manner;
    shape->lanes = request->lanes;
    shape->manner = manner;
    return is_same;
}

static void price_shared(Runner *run, const Op *op, const Request *request) {
    BankShape *shape = &run->bank_shapes[op->site % BANK_SHAPES];
    if (!has_same_shape(shape, request)) {
        unsigned width = phase_lanes(request);
        shape->passes = shape->phases = 0;
        for (unsigned first = 0; first < WARP_SIZE; first += width) {
            LaneMask lanes = request->lanes & (LaneMask)low_bits(width) << first;
            shape->phases += lanes != 0;
            shape->passes += request->kind == ACCESS_ATOMIC
                                 ? count_update_passes(request->offsets, lanes)
                                 : count_passes(request->offsets, lanes);
        }
    }
    count_at(run, op->site, COUNTER_SHARED_REQUESTS, 1);
    count_at(run, op->site, COUNTER_SHARED_BANK_CONFLICTS, shape->passes - shape->phases);
    add_passes(run, op, shape->passes);
}

// A card interleaves local memory, so that one word of every lane makes a line.
static void price_local(Runner *run, const Op *op, const Request *request) {
    _Alignas(32) uint32_t words[WARP_SIZE];
    FOR_EACH_INDEPENDENT_LANE (lane)
        words[lane] = request->offsets[lane] / 4;
    bool is_store = request->kind != ACCESS_LOAD;
    uint8_t *end = run->trace_end;
    uint32_t sectors = 0;
    for (LaneMask left = request->lanes; left;) {
        uint64_t word = words[lowest_bit(left)];
        LaneMask lanes = left & lanes_equal_to(words, (uint32_t)word);
        left &= ~lanes;
        TraceLine line = LINE_LOCAL << LINE_SPACE_SHIFT;
        for (unsigned sector = 0; sector < 4; sector++) {
            uint8_t members = (uint8_t)(lanes >> 8 * sector);
            bool is_whole = is_store && members == 0xff && request->bytes >= 4;
            line |= (TraceLine)((members != 0) | is_whole << LINE_WHOLE_SHIFT) << sector;
        }
        for (uint32_t i = 0; i < divide_up(request->bytes, 4); i++) {
            end = put_line(end, line | (word + i) << LINE_NUMBER_SHIFT);
            sectors += count_bits(trace_line_sectors(line));
        }
    }
    keep_lines(run, op, end);
    count_at(run, op->site, COUNTER_LOCAL_LOAD_SECTORS + is_store, sectors);
}

static void price_constant(Runner *run, const Op *op, const Request *request) {
    uint32_t addresses = 0;
    for (LaneMask left = request->lanes; left; addresses++)
        left &= ~lanes_equal_to(request->offsets, request->offsets[lowest_bit(left)]);
    add_passes(run, op, addresses);
}
