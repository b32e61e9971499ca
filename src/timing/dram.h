// DRAM's channels. Each is one queue, with an open row in each bank.
//
// Refresh is not scheduled, or a change of a few cycles could move a short kernel's time by a whole
// refresh. dram_latency and dram_efficiency hold its cost when idle and when saturated. In between,
// the backlog that a refresh leaves takes longer to clear as the load grows, and a matching share
// of the rows, picked by their address, waits for part of one.
#pragma once

#include "timing/cache.h"
#include "timing/server.h"

enum { DRAM_BANKS = 16 };

typedef struct {
    Server bus;
    uint64_t open_line;             // the last that it read, plus one; 0 after writing
    uint64_t gathered, batch_start; // ticks: of writes that wait, and when the last batch began
    uint16_t open_rows[DRAM_BANKS]; // part of their hashes
} Channel;

typedef struct {
    Channel *channels;
    uint32_t channel_count;
    uint64_t sector_ticks, burst_ticks, row_miss_ticks, batch_ticks, turnaround_ticks;
    uint64_t merge_ticks; // 0 where DRAM can write part of a sector

    double refresh_cycles, refresh_share;
    double load; // the share of recent time in which the channels were busy
    uint64_t load_cycle, new_ticks;
    uint32_t delayed_draws;  // of 2^16
    uint64_t delay_per_draw; // in 2^-16 cycles
} Dram;

// The caller provides zeroed channels.
Dram dram_start(const Gpu *gpu, Channel *channels);

// Brings the load up to date, before the requests of a quantum.
void dram_note_time(Dram *dram, uint64_t cycle);

// Gives the cycle at which there is room for this write.
uint64_t dram_write(Dram *dram, uint32_t channel_index, uint64_t now, unsigned sectors,
                    bool is_partial);

// Gives the cycle from which the read takes an idle card's latency. The rest of a line just read
// needs no new burst.
ALWAYS_INLINE uint64_t dram_read(Dram *dram, uint32_t channel_index, uint64_t row, uint64_t line,
                                 uint64_t now, unsigned sectors) {
    Channel *channel = &dram->channels[channel_index];
    uint64_t hash = line_hash(hash_mix(row, 0)), ticks = sectors * dram->sector_ticks;
    uint16_t *open_row = &channel->open_rows[hash_pick(hash, DRAM_BANKS)], print = hash >> 16;
    ticks = MAX(ticks, channel->open_line != line + 1 ? dram->burst_ticks : 0);
    ticks = MAX(ticks, *open_row != print ? dram->row_miss_ticks : 0);
    channel->open_line = line + 1;
    *open_row = print;
    dram->new_ticks += ticks;
    uint64_t draw = (uint16_t)(hash >> 32);
    uint64_t delay = draw < dram->delayed_draws ? draw * dram->delay_per_draw >> 16 : 0;
    return serve(&channel->bus, now * TICKS_PER_CYCLE, ticks) / TICKS_PER_CYCLE + delay;
}
