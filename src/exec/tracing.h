// Adding what an access touched to the counters, and to the record of the running block.
#pragma once

#include "exec/access.h"

ALWAYS_INLINE uint8_t *put_line(uint8_t *end, TraceLine line) {
    memcpy(end, &line, sizeof line);
    return end + sizeof line;
}

ALWAYS_INLINE void widen_span(Site *site, TraceLine line) {
    if (trace_line_space(line) != LINE_DEVICE)
        return;
    site->highest = MAX(site->highest, line);
    site->lowest_inverted = MAX(site->lowest_inverted, ~line);
}

// Keeps the lines written up to `end`, as far as the site has room to count them.
ALWAYS_INLINE void keep_lines(Runner *run, const Op *op, const uint8_t *end) {
    TraceSite *site = &run->trace_sites[op->traced];
    size_t lines = MIN((size_t)(end - run->trace_end) / sizeof(TraceLine), 255U - site->lines);
    if (run->keeps_log && lines)
        widen_span(&run->sites[op->site], trace_line_at(run->trace_end));
    site->lines += (uint8_t)lines;
    run->trace_end += lines * sizeof(TraceLine);
    run->budget -= (int32_t)lines;
}

ALWAYS_INLINE void add_passes(Runner *run, const Op *op, uint32_t passes) {
    TraceSite *site = &run->trace_sites[op->traced];
    site->passes = (uint8_t)MIN(site->passes + passes, 255U);
}

ALWAYS_INLINE void count_global(Runner *run, const Op *op, AccessKind kind, uint32_t sectors,
                                uint32_t bytes) {
    count_at(run, op->site, COUNTER_GLOBAL_LOAD_SECTORS + kind, sectors);
    count_at(run, op->site, COUNTER_GLOBAL_LOAD_REQUESTS + kind, 1);
    if (kind == ACCESS_ATOMIC)
        return;
    run->counts.of[COUNTER_GLOBAL_LOAD_BYTES + kind] += bytes;
    uint32_t fewest = (bytes + SECTOR_BYTES - 1) / SECTOR_BYTES;
    if (sectors > fewest)
        run->tallies.sites[op->site].of[TALLY_WASTED_SECTORS] += sectors - fewest;
}

ALWAYS_INLINE TraceLine line_at(const View *view, uint64_t priced) {
    return priced / LINE_BYTES << LINE_NUMBER_SHIFT | (TraceLine)view->space << LINE_SPACE_SHIFT;
}
