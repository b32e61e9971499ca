// Simplifications:
// - A request joins the queue of each unit on its way at the moment of its issue, and the slowest
//   decides. Units then see requests in order of time, so running ahead opens no false gaps.
// - L2 allocates on a write without fetching, and writes back on eviction or when a set has too
//   many dirty lines.
// - Where L2 is split, an SM asks its own partition, which keeps copies of the lines whose home is
//   another. Crossing costs time but no bandwidth, and a write leaves others' copies in place.
#include "timing/memory.h"

enum { EPOCH_SHIFT = 40, PREFETCH_DISTANCE = 8 };

// L2 runs with the SMs, but DRAM has a clock of its own. dram_latency is the mean over partitions.
static uint32_t near_dram_latency(const Gpu *gpu) {
    double crossing = gpu->l2_far_cycles * (1 - 1.0 / gpu->l2_partitions);
    double scale = gpu->dram_latency_mhz >= 1 ? gpu->clock_mhz / gpu->dram_latency_mhz : 1;
    double beyond_l2 = MAX(gpu->dram_latency - gpu->l2_latency - crossing, 0) * scale;
    return gpu->l2_latency + (uint32_t)MIN(beyond_l2 + 0.5, 1e9);
}

void memory_start(Memory *memory, Card *card, Slice *slices, Channel *channels) {
    const Gpu *gpu = &card->gpu;
    double ghz = gpu->clock_mhz / 1000, inlet = gpu->l2_inlet_bytes_per_clock;
    *memory = (Memory){
        .gpu = gpu,
        .l2 = card->l2,
        .mapping = mapping_of(gpu),
        .epoch = ++card->launches << EPOCH_SHIFT,
        .slices = slices,
        .dram = dram_start(gpu, channels),
        .slice_ticks = ticks_of(SECTOR_BYTES / gpu->l2_slice_bytes_per_clock),
        .inlet_ticks = inlet > 0 ? ticks_of(SECTOR_BYTES / MAX(inlet, 0.001)) : 0,
        .host_ticks = ticks_of(SECTOR_BYTES * ghz / gpu->host_link_gbps),
        .atomic_ticks = ticks_of(gpu->atomic_cycles),
        .near_dram_latency = near_dram_latency(gpu),
        .host_latency = (uint32_t)MAX(gpu->host_latency_ns * ghz, gpu->l2_latency),
    };
    unsigned together = gpu->l2_fetch_bytes / SECTOR_BYTES;
    for (unsigned sectors = 0; sectors < COUNT_OF(memory->fetched_with); sectors++)
        FOR_EACH_BIT (sector, sectors)
            memory->fetched_with[sectors] |= low_bits(together) << (sector - sector % together);
}

// Atomics go straight to the line's home.
void memory_route(const Memory *memory, uint32_t sm, Request *requests, size_t count) {
    const Mapping mapping = memory->mapping;
    unsigned near = partition_of(&mapping, sm);
    for (Request *request = requests; request < requests + count; request++) {
        uint32_t channel = channel_of(&mapping, request->line);
        uint32_t set = (uint32_t)cache_set_of(&memory->l2, request->line);
        unsigned home = partition_of(&mapping, channel);
        unsigned first = request->kind == REQUEST_ATOMIC ? home : near;
        request->first_set = set + first;
        request->home_set = set + home;
        request->slice = (uint16_t)slice_of(&mapping, request->line, first);
        request->channel = (uint16_t)channel;
        request->is_far = home != near;
    }
}

// A request to read takes as much of the inlet as one sector of data.
ALWAYS_INLINE uint64_t use_slice(Memory *memory, const Request *request, uint64_t now) {
    Slice *slice = &memory->slices[request->slice];
    unsigned sectors = count_sectors(request->sectors);
    uint64_t ticks = sectors * memory->slice_ticks, tick = now * TICKS_PER_CYCLE;
    if (request->kind == REQUEST_ATOMIC) {
        ticks = MAX(ticks, MAX(sectors, request->updates) * memory->atomic_ticks);
        slice->atomic_ticks += ticks;
    }
    memory->read_sectors += request->kind == REQUEST_WRITE ? 0 : sectors;
    memory->write_sectors += request->kind == REQUEST_READ ? 0 : sectors;
    uint64_t start = serve(&slice->inlet, tick,
                           (request->kind == REQUEST_READ ? 1 : sectors) * memory->inlet_ticks);
    if (request->kind != REQUEST_WRITE || !memory->inlet_ticks)
        start = serve(&slice->port, start, ticks);
    return start / TICKS_PER_CYCLE;
}

// 0 unless some of the line's sectors are still on their way.
static uint64_t fill_time(const Memory *memory, const CacheLine *line, uint64_t now) {
    uint64_t cycle = line->ready - memory->epoch;
    return cycle < (UINT64_C(1) << EPOCH_SHIFT) && cycle > now ? cycle : 0;
}

static void begin_fill(const Memory *memory, CacheLine *line, unsigned sectors, uint64_t now,
                       uint64_t arrival) {
    line->filling = sectors | (fill_time(memory, line, now) ? line->filling : 0);
    line->ready = memory->epoch + arrival;
}

// The place is not free until the old line has left.
static void write_back(Memory *memory, Request *request, uint64_t now, CacheLine line) {
    memory->evicted_sectors += count_sectors(line.dirty);
    memory->merged_sectors += count_sectors(line.partial);
    uint64_t leaves = dram_write(&memory->dram, channel_of(&memory->mapping, line.number), now,
                                 count_sectors(line.dirty), line.partial != 0);
    request->done = MAX(request->done, leaves + memory->gpu->l2_latency);
}

ALWAYS_INLINE void read_at_home(Memory *memory, Request *request, CacheLine *line, unsigned sectors,
                                uint64_t now, uint32_t crossing) {
    unsigned absent = ~(unsigned)line->valid | line->partial, missing = sectors & absent;
    if (!missing) {
        if (sectors & line->filling)
            request->done = MAX(request->done, fill_time(memory, line, now) + crossing);
        return;
    }
    unsigned fetched = memory->fetched_with[missing] & absent;
    memory->miss_sectors += count_sectors(missing);
    memory->fetched_sectors += count_sectors(fetched);
    uint64_t arrival =
        dram_read(&memory->dram, request->channel, row_of(&memory->mapping, request->line),
                  request->line, now, count_sectors(fetched)) +
        memory->near_dram_latency;
    begin_fill(memory, line, fetched, now, arrival);
    line->valid |= fetched;
    line->partial &= ~fetched;
    request->latency = memory->near_dram_latency + crossing;
    request->done = MAX(request->done, arrival + crossing);
}

// Takes the sectors to or from the line's home, which is `crossing` cycles further than the SM's
// own partition. A second write to a partial sector is taken to complete it.
ALWAYS_INLINE void visit_home(Memory *memory, Request *request, unsigned sectors, uint64_t now,
                              uint32_t crossing) {
    CacheLine evicted = {0}, *place;
    CacheLine line =
        cache_open_set(&memory->l2, request->home_set, request->line, &place, &evicted);
    memory->new_lines += !line.valid;
    request->latency += crossing;
    request->done += crossing;
    if (request->kind != REQUEST_WRITE)
        read_at_home(memory, request, &line, sectors, now, crossing);
    else if (memory->dram.merge_ticks)
        line.partial = (line.partial & ~sectors) | (request->partial & ~line.valid);
    bool becomes_dirty = request->kind != REQUEST_READ && !line.dirty;
    line.valid |= sectors;
    line.dirty |= request->kind == REQUEST_READ ? 0 : sectors;
    *place = line;
    if (evicted.dirty)
        write_back(memory, request, now, evicted);
    CacheLine *surplus =
        becomes_dirty ? cache_note_dirty(&memory->l2, request->home_set, place) : NULL;
    if (surplus) {
        write_back(memory, request, now, *surplus);
        surplus->dirty = surplus->partial = 0;
    }
}

// A copy is never dirty: writes go through it.
static void visit_copy(Memory *memory, Request *request, uint64_t now) {
    CacheLine evicted = {0}, *place;
    CacheLine copy =
        cache_open_set(&memory->l2, request->first_set, request->line, &place, &evicted);
    memory->new_lines += !copy.valid;
    bool is_read = request->kind == REQUEST_READ;
    unsigned onward = is_read ? request->sectors & ~copy.valid : request->sectors;
    if (onward)
        visit_home(memory, request, onward, now, memory->gpu->l2_far_cycles);
    if (is_read && (request->sectors & copy.filling))
        request->done = MAX(request->done, fill_time(memory, &copy, now));
    if (is_read && onward)
        begin_fill(memory, &copy, onward, now, request->done);
    copy.valid |= request->sectors;
    *place = copy;
    if (evicted.dirty)
        write_back(memory, request, now, evicted);
}

static void answer_from_l2(Memory *memory, Request *request, uint64_t now) {
    request->latency = memory->gpu->l2_latency;
    request->done = use_slice(memory, request, now) + request->latency;
    if (request->first_set == request->home_set)
        visit_home(memory, request, request->sectors, now,
                   request->is_far ? memory->gpu->l2_far_cycles : 0);
    else
        visit_copy(memory, request, now);
}

static void answer_from_host(Memory *memory, Request *request, uint64_t now) {
    uint64_t ticks = count_sectors(request->sectors) * memory->host_ticks, start = 0;
    if (request->kind != REQUEST_READ)
        start = serve(&memory->to_host, now * TICKS_PER_CYCLE, ticks);
    if (request->kind != REQUEST_WRITE) {
        uint64_t back = serve(&memory->from_host, now * TICKS_PER_CYCLE, ticks);
        start = MAX(start, back);
    }
    request->latency = memory->host_latency;
    request->done = start / TICKS_PER_CYCLE + request->latency;
}

ALWAYS_INLINE void prefetch_lines(const Memory *memory, const Request *request) {
    cache_prefetch_line(&memory->l2, request->first_set, request->line);
    if (memory->mapping.partitions > 1)
        cache_prefetch_line(&memory->l2, request->home_set, request->line);
    cache_prefetch_surplus(&memory->l2, request->kind == REQUEST_READ ? 0 : request->home_set);
}

void memory_answer(Memory *memory, uint64_t start, Request *const *requests, size_t count) {
    dram_note_time(&memory->dram, start);
    for (size_t i = 0; i < count; i++) {
        if (i + 3 * PREFETCH_DISTANCE < count)
            __builtin_prefetch(requests[i + 3 * PREFETCH_DISTANCE]);
        if (i + 2 * PREFETCH_DISTANCE < count)
            __builtin_prefetch(&memory->l2.sets[requests[i + 2 * PREFETCH_DISTANCE]->home_set]);
        if (i + PREFETCH_DISTANCE < count)
            prefetch_lines(memory, requests[i + PREFETCH_DISTANCE]);
        Request *request = requests[i];
        if (request->line & HOST_LINES)
            answer_from_host(memory, request, start + request->issued);
        else
            answer_from_l2(memory, request, start + request->issued);
    }
}

uint64_t memory_idle_at(const Memory *memory) {
    uint64_t ticks = MAX(memory->to_host.free_at, memory->from_host.free_at);
    for (const Slice *slice = memory->slices; slice < memory->slices + memory->gpu->l2_slices;
         slice++)
        ticks = MAX(ticks, MAX(slice->port.free_at, slice->inlet.free_at));
    const Channel *channels = memory->dram.channels;
    for (uint32_t i = 0; i < memory->dram.channel_count; i++)
        ticks = MAX(ticks, channels[i].bus.free_at);
    return divide_up(ticks, TICKS_PER_CYCLE);
}
