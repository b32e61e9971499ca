#include "timing/dram.h"

enum { LOAD_MEMORY_CYCLES = 1024, DRAWS = 1 << 16 };

Dram dram_start(const Gpu *gpu, Channel *channels) {
    double ghz = gpu->clock_mhz / 1000;
    double bytes_per_clock = gpu->dram_gbps * gpu->dram_efficiency / ghz / gpu->dram_channels;
    return (Dram){
        .channels = channels,
        .channel_count = gpu->dram_channels,
        .sector_ticks = ticks_of(SECTOR_BYTES / bytes_per_clock),
        .burst_ticks = ticks_of(MIN(gpu->dram_burst_bytes, LINE_BYTES) / bytes_per_clock),
        .row_miss_ticks = ticks_of(gpu->dram_row_miss_bytes / bytes_per_clock),
        .batch_ticks = ticks_of(gpu->dram_write_batch_bytes / bytes_per_clock),
        .turnaround_ticks = ticks_of(gpu->dram_turnaround_ns * ghz),
        .merge_ticks = gpu->dram_merge_ns > 0 ? ticks_of(gpu->dram_merge_ns * ghz) : 0,
        .refresh_cycles = gpu->dram_refresh_ns * ghz,
        .refresh_share = gpu->dram_refresh_ns / gpu->dram_refresh_interval_ns,
    };
}

// A pause of share s, at load x, leaves a backlog for a further s x / (1 - x) of the time.
void dram_note_time(Dram *dram, uint64_t cycle) {
    double busy = (double)dram->new_ticks / TICKS_PER_CYCLE / dram->channel_count;
    dram->load = (dram->load * LOAD_MEMORY_CYCLES + busy) /
                 (double)(LOAD_MEMORY_CYCLES + cycle - dram->load_cycle);
    dram->load_cycle = cycle;
    dram->new_ticks = 0;
    double backlog = dram->refresh_share * dram->load, idle = 1 - dram->load;
    dram->delayed_draws = backlog < idle ? (uint32_t)(backlog / idle * DRAWS) : DRAWS;
    dram->delay_per_draw = (uint64_t)(dram->refresh_cycles * DRAWS / MAX(dram->delayed_draws, 1));
}

// Writes gather, and then hold the channel for a whole batch, turning it round if it was reading.
// There is room for one when the batch before its own has begun.
uint64_t dram_write(Dram *dram, uint32_t channel_index, uint64_t now, unsigned sectors,
                    bool is_partial) {
    Channel *channel = &dram->channels[channel_index];
    uint64_t room = channel->batch_start / TICKS_PER_CYCLE;
    channel->gathered += MAX(sectors * dram->sector_ticks, dram->burst_ticks);
    channel->gathered += is_partial ? dram->merge_ticks : 0;
    if (channel->gathered >= dram->batch_ticks) {
        uint64_t ticks = channel->gathered + (channel->open_line ? dram->turnaround_ticks : 0);
        channel->batch_start = serve(&channel->bus, now * TICKS_PER_CYCLE, ticks);
        channel->gathered = channel->open_line = 0;
        dram->new_ticks += ticks;
    }
    return room;
}
