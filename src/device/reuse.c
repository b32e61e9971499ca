#include "device/reuse.h"

#include <stdlib.h>

#include "base/bits.h"
#include "gpu/gpu.h"

enum { SECTORS = LINE_BYTES / SECTOR_BYTES, NEVER_TOUCHED = UINT8_MAX, LAUNCH_BITS = 28 };

typedef struct {
    uint64_t number;
    uint8_t depths[SECTORS]; // the deepest that the line has been since each was touched
    uint32_t launch : LAUNCH_BITS, dirtied : SECTORS;
} Entry;

struct ReuseHistory {
    uint32_t launches;
    uint8_t counts[REUSE_SETS];
    Entry stacks[REUSE_SETS][REUSE_DEPTH]; // the latest first
};

ReuseHistory *reuse_history_create(void) {
    return calloc(1, sizeof(ReuseHistory));
}

void reuse_history_clear(ReuseHistory *history) {
    memset(history->counts, 0, sizeof history->counts);
}

void reuse_start(Reuse *reuse, ReuseHistory *history) {
    *reuse = (Reuse){.history = history, .launch = history->launches++ % low_bits(LAUNCH_BITS) + 1};
    for (unsigned set = 0; set < REUSE_SETS; set++)
        reuse->earlier_lines += history->counts[set];
}

static Entry *bring_to_top(ReuseHistory *history, TraceLine line) {
    unsigned set = reuse_hash(line) / (UINT64_MAX / REUSE_SAMPLING / REUSE_SETS + 1), depth = 0;
    Entry *stack = history->stacks[set];
    Entry entry = {.number = trace_line_number(line)};
    while (depth < history->counts[set] && stack[depth].number != entry.number)
        depth++;
    bool is_known = depth < history->counts[set];
    if (is_known)
        entry = stack[depth];
    else if (depth < REUSE_DEPTH)
        history->counts[set]++;
    for (unsigned sector = 0; sector < SECTORS; sector++)
        entry.depths[sector] = is_known ? MAX(entry.depths[sector], depth) : NEVER_TOUCHED;
    memmove(stack + 1, stack, MIN(depth, REUSE_DEPTH - 1) * sizeof *stack);
    stack[0] = entry;
    return stack;
}

void reuse_touch(Reuse *reuse, TraceLine line, bool reads, bool writes) {
    Entry *entry = bring_to_top(reuse->history, line);
    if (entry->launch != reuse->launch) {
        entry->launch = reuse->launch;
        entry->dirtied = 0;
        reuse->lines++;
    }
    FOR_EACH_BIT (sector, trace_line_sectors(line)) {
        unsigned depth = entry->depths[sector];
        entry->depths[sector] = 0;
        if (depth == NEVER_TOUCHED) {
            reuse->fresh[!reads]++;
        } else if (depth) {
            reuse->reused[!reads]++;
            reuse->by_depth[depth]++;
        }
    }
    if (writes) {
        reuse->dirtied += count_bits(trace_line_sectors(line) & ~entry->dirtied);
        entry->dirtied |= trace_line_sectors(line);
    }
}

static double distance_within(const Reuse *reuse, uint64_t tenths) {
    uint64_t all = reuse->reused[0] + reuse->reused[1], seen = 0, depth = 0;
    while (10 * seen < tenths * all)
        seen += reuse->by_depth[depth++];
    return (double)(depth * REUSE_SETS * REUSE_SAMPLING * LINE_BYTES);
}

void reuse_report(const Reuse *reuse, MetricValues *values) {
    const double sector = REUSE_SAMPLING * SECTOR_BYTES, line = REUSE_SAMPLING * LINE_BYTES;
    for (unsigned written = 0; written < 2; written++) {
        metric_put(values, METRIC_FRESH_READ_BYTES + written,
                   sector * (double)reuse->fresh[written]);
        metric_put(values, METRIC_REUSED_READ_BYTES + written,
                   sector * (double)reuse->reused[written]);
    }
    metric_put(values, METRIC_REUSE_NEAR_BYTES, distance_within(reuse, 1));
    metric_put(values, METRIC_REUSE_MEDIAN_BYTES, distance_within(reuse, 5));
    metric_put(values, METRIC_REUSE_FAR_BYTES, distance_within(reuse, 9));
    metric_put(values, METRIC_FOOTPRINT_BYTES, line * (double)reuse->lines);
    metric_put(values, METRIC_DIRTIED_BYTES, sector * (double)reuse->dirtied);
    metric_put(values, METRIC_EARLIER_BYTES, line * (double)reuse->earlier_lines);
}
