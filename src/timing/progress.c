// What a projection needs from a launch that is under way.
#include "timing/launch.h"

TimingProgress timing_progress(const Timing *timing) {
    const Memory *memory = &timing->memory;
    double filled = (double)(memory->fetched_sectors + memory->write_sectors);
    TimingProgress progress = {
        .cycles = (double)timing->start,
        .fill_cycles = filled * (double)memory->dram.sector_ticks / TICKS_PER_CYCLE /
                       memory->gpu->dram_channels,
        .l2_fills = (double)memory->new_lines / memory->l2.set_count / memory->l2.ways,
    };
    for (uint32_t i = 0; i < timing->sm_count; i++)
        progress.issued += (double)timing->sms[i]->counters.issued;
    return progress;
}

uint64_t timing_cycles(const Timing *timing) {
    return timing->start;
}

void timing_omit_blocks(Timing *timing, uint64_t count) {
    timing->dispatch.blocks_left -= count;
}
