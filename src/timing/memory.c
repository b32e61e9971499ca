// Simplifications:
// - A request joins the queue of each unit on its way at the moment of its issue, and the slowest
//   decides. Units then see requests in order of time, so running ahead opens no false gaps.
// - L2 is equally far from every SM. It allocates on a write without fetching, and writes back on
//   eviction only.
// - DRAM has no banks or refresh; dram_efficiency and dram_burst_bytes stand for them.
#include "timing/memory.h"

#include "lower/code.h"

enum { EPOCH_SHIFT = 40, PREFETCH_DISTANCE = 8 };

static uint64_t ticks_of(double cycles) {
    return (uint64_t)MAX(cycles * TICKS_PER_CYCLE + 0.5, 1);
}

// L2 runs with the SMs, but DRAM has a clock of its own.
static uint32_t dram_latency(const Gpu *gpu) {
    double scale = gpu->dram_latency_mhz >= 1 ? gpu->clock_mhz / gpu->dram_latency_mhz : 1;
    return gpu->l2_latency +
           (uint32_t)MIN((gpu->dram_latency - gpu->l2_latency) * scale + 0.5, 1e9);
}

void memory_start(Memory *memory, Card *card, Slice *slices, Channel *channels) {
    const Gpu *gpu = &card->gpu;
    double ghz = gpu->clock_mhz / 1000;
    double channel_bytes_per_clock =
        gpu->dram_gbps * gpu->dram_efficiency / ghz / gpu->dram_channels;
    *memory = (Memory){
        .gpu = gpu,
        .l2 = card->l2,
        .epoch = ++card->launches << EPOCH_SHIFT,
        .slices = slices,
        .channels = channels,
        .slice_ticks = ticks_of(SECTOR_BYTES / gpu->l2_slice_bytes_per_clock),
        .channel_ticks = ticks_of(SECTOR_BYTES / channel_bytes_per_clock),
        .host_ticks = ticks_of(SECTOR_BYTES * ghz / gpu->host_link_gbps),
        .atomic_ticks = ticks_of(gpu->atomic_cycles),
        .burst_ticks = ticks_of(MIN(gpu->dram_burst_bytes, LINE_BYTES) / channel_bytes_per_clock),
        .batch_ticks = ticks_of(gpu->dram_write_batch_bytes / channel_bytes_per_clock),
        .turnaround_ticks = ticks_of(gpu->dram_turnaround_ns * ghz),
        .dram_latency = dram_latency(gpu),
        .host_latency = (uint32_t)MAX(gpu->host_latency_ns * ghz, gpu->l2_latency),
    };
}

static Channel *channel_of(const Memory *memory, uint64_t line) {
    return &memory->channels[hash_pick(line_hash(line), memory->gpu->dram_channels)];
}

// Gives the cycle at which the transfer starts. The rest of a line just read needs no new burst.
static uint64_t read_dram(Memory *memory, uint64_t line, uint64_t now, unsigned sectors) {
    Channel *channel = channel_of(memory, line);
    uint64_t ticks = sectors * memory->channel_ticks;
    if (channel->open_line != line + 1)
        ticks = MAX(ticks, memory->burst_ticks);
    channel->open_line = line + 1;
    return serve(&channel->bus, now * TICKS_PER_CYCLE, ticks) / TICKS_PER_CYCLE;
}

// Writes gather, and then hold the channel for a whole batch, turning it round if it was reading.
// Gives the cycle at which there is room for this one: when the batch before its own has begun.
static uint64_t write_dram(Memory *memory, uint64_t line, uint64_t now, unsigned sectors) {
    Channel *channel = channel_of(memory, line);
    uint64_t room = channel->batch_start / TICKS_PER_CYCLE;
    memory->evicted_sectors += sectors;
    channel->gathered += MAX(sectors * memory->channel_ticks, memory->burst_ticks);
    if (channel->gathered >= memory->batch_ticks) {
        uint64_t ticks = channel->gathered + (channel->open_line ? memory->turnaround_ticks : 0);
        channel->batch_start = serve(&channel->bus, now * TICKS_PER_CYCLE, ticks);
        channel->gathered = channel->open_line = 0;
    }
    return room;
}

static uint64_t use_slice(Memory *memory, const Request *request, uint64_t now) {
    Slice *slice = &memory->slices[hash_pick(line_hash(request->line), memory->gpu->l2_slices)];
    unsigned sectors = count_sectors(request->sectors);
    uint64_t ticks = sectors * memory->slice_ticks;
    if (request->kind == REQUEST_ATOMIC) {
        ticks = MAX(ticks, MAX(sectors, request->updates) * memory->atomic_ticks);
        slice->atomic_ticks += ticks;
    }
    memory->read_sectors += request->kind == REQUEST_WRITE ? 0 : sectors;
    memory->write_sectors += request->kind == REQUEST_READ ? 0 : sectors;
    return serve(&slice->port, now * TICKS_PER_CYCLE, ticks) / TICKS_PER_CYCLE;
}

static void fetch_sectors(Memory *memory, Request *request, CacheLine *line, uint64_t now) {
    bool is_filling = line->ready - memory->epoch < (UINT64_C(1) << EPOCH_SHIFT) &&
                      line->ready - memory->epoch > now;
    unsigned missing = request->sectors & ~line->valid;
    if (!missing) {
        if (is_filling && (request->sectors & line->filling))
            request->done = MAX(request->done, line->ready - memory->epoch);
        return;
    }
    unsigned count = count_sectors(missing);
    memory->miss_sectors += count;
    request->latency = memory->dram_latency;
    uint64_t arrival = read_dram(memory, request->line, now, count) + request->latency;
    request->done = MAX(request->done, arrival);
    line->filling = missing | (is_filling ? line->filling : 0);
    line->ready = memory->epoch + arrival;
}

static void answer_from_l2(Memory *memory, Request *request, uint64_t now) {
    request->latency = memory->gpu->l2_latency;
    request->done = use_slice(memory, request, now) + request->latency;
    unsigned evicted = 0;
    CacheLine *place, line = cache_open(&memory->l2, request->line, &place, &evicted);
    memory->new_lines += !line.valid;
    if (request->kind != REQUEST_WRITE)
        fetch_sectors(memory, request, &line, now);
    line.valid |= request->sectors;
    line.dirty |= request->kind == REQUEST_READ ? 0 : request->sectors;
    *place = line;
    if (!evicted)
        return;
    // Lines of one set share a channel, and the place is not free until the old line has left.
    uint64_t leaves = write_dram(memory, request->line, now, count_sectors(evicted));
    request->done = MAX(request->done, leaves + memory->gpu->l2_latency);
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

void memory_answer(Memory *memory, uint64_t start, Request *const *requests, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i + 3 * PREFETCH_DISTANCE < count)
            __builtin_prefetch(requests[i + 3 * PREFETCH_DISTANCE]);
        if (i + 2 * PREFETCH_DISTANCE < count)
            cache_prefetch_set(&memory->l2, requests[i + 2 * PREFETCH_DISTANCE]->line);
        if (i + PREFETCH_DISTANCE < count)
            cache_prefetch_line(&memory->l2, requests[i + PREFETCH_DISTANCE]->line);
        Request *request = requests[i];
        if (request->line & HOST_LINES)
            answer_from_host(memory, request, start + request->issued);
        else
            answer_from_l2(memory, request, start + request->issued);
    }
}

uint64_t memory_idle_at(const Memory *memory) {
    uint64_t ticks = MAX(memory->to_host.free_at, memory->from_host.free_at);
    for (uint32_t i = 0; i < memory->gpu->l2_slices; i++)
        ticks = MAX(ticks, memory->slices[i].port.free_at);
    for (uint32_t i = 0; i < memory->gpu->dram_channels; i++)
        ticks = MAX(ticks, memory->channels[i].bus.free_at + memory->channels[i].gathered);
    return divide_up(ticks, TICKS_PER_CYCLE);
}
