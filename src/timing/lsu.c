// The load-store unit and L1, for accesses that may leave the SM. L1 allocates on a miss and
// fetches only the missing sectors. It writes through, and keeps sectors that were written whole.
#include "timing/sm.h"

enum {
    TAG_TICKS = TICKS_PER_CYCLE / 4, // for each line of an access
    LOCAL_LINE_BITS = 20,            // of one warp's local memory
};

#define EACH_COLUMN UINT64_C(0x0001000100010001)

// An access on its way through the unit.
typedef struct {
    const MachineOp *op;
    uint64_t now;
    uint64_t tick; // at which its next line is looked up
    uint64_t done; // as far as is known
} Passage;

static uint64_t line_number(const Sm *sm, unsigned id, TraceLine line) {
    uint64_t number = trace_line_number(line);
    if (LIKELY(trace_line_space(line) == LINE_DEVICE))
        return number;
    if (trace_line_space(line) == LINE_HOST)
        return HOST_LINES | (number & (HOST_LINES - 1));
    // The odd factor keeps the same line of different warps out of the same sets.
    uint64_t warp = (uint64_t)sm->index * MAX_WARPS + id;
    return LOCAL_LINES | (warp * (bit_of(LOCAL_LINE_BITS) + 1021) + number);
}

ALWAYS_INLINE Request *add_request(Sm *sm, const Passage *passage, RequestKind kind,
                                   uint64_t number, unsigned sectors) {
    uint64_t start = sm->agenda->start;
    sm->needs[sm->need_count++] = (uint16_t)sm->request_count;
    Request *request = &sm->requests[sm->request_count++];
    *request = (Request){.line = number,
                         .leaves = (uint32_t)(passage->tick / TICKS_PER_CYCLE - start),
                         .fills = NO_LINE,
                         .issued = (uint8_t)(passage->now - start),
                         .kind = (uint8_t)kind,
                         .sectors = (uint8_t)sectors};
    return request;
}

// A line whose fill is not yet answered holds NEVER plus the index of the request.
static void read_line(Sm *sm, Passage *passage, uint64_t number, unsigned sectors) {
    CacheLine *place, line = cache_open(&sm->l1, 0, number, &place, NULL);
    unsigned missing = sectors & ~line.valid;
    sm->counters.l1_hit_sectors += count_sectors(sectors & ~missing);
    if (sectors & line.filling) {
        if (line.ready >= NEVER)
            sm->needs[sm->need_count++] = (uint16_t)(line.ready - NEVER);
        else
            passage->done = MAX(passage->done, line.ready);
    }
    if (!missing)
        return;
    sm->counters.l1_miss_sectors += count_sectors(missing);
    line.filling = missing | (line.ready > passage->now ? line.filling : 0);
    line.valid |= missing;
    line.ready = NEVER + sm->request_count;
    *place = line;
    add_request(sm, passage, REQUEST_READ, number, missing)->fills =
        (uint32_t)(place - sm->l1.lines);
}

static void write_line(Sm *sm, const Passage *passage, uint64_t number, TraceLine traced) {
    unsigned sectors = trace_line_sectors(traced);
    unsigned kept = trace_line_whole_sectors(traced);
    if (trace_line_space(traced) == LINE_LOCAL)
        kept = sectors;
    if (kept && !(passage->op->flags & BYPASSES_L1)) {
        CacheLine *place, line = cache_open(&sm->l1, 0, number, &place, NULL);
        line.valid |= kept;
        *place = line;
    }
    add_request(sm, passage, REQUEST_WRITE, number, sectors)->partial =
        (uint8_t)(sectors & ~trace_line_whole_sectors(traced));
}

static void pass_line(Sm *sm, Passage *passage, unsigned id, TraceLine traced) {
    const MachineOp *op = passage->op;
    uint64_t number = line_number(sm, id, traced);
    unsigned sectors = trace_line_sectors(traced);
    if (op->kind == OP_STORE) {
        write_line(sm, passage, number, traced);
    } else if (op->kind == OP_ATOMIC) {
        add_request(sm, passage, REQUEST_ATOMIC, number, sectors)->updates =
            (uint8_t)(op->flags & COMBINES_LANES ? 1 : trace_line_updates(traced));
    } else if (op->flags & BYPASSES_L1) {
        sm->counters.l1_miss_sectors += count_sectors(sectors);
        add_request(sm, passage, REQUEST_READ, number, sectors);
    } else {
        read_line(sm, passage, number, sectors);
    }
}

// L1's banks form four columns, one for each sector of a line. This has 16 bits for each column.
static uint64_t columns_of(unsigned sectors) {
    return (sectors * UINT64_C(0x0000200040008001)) & EACH_COLUMN;
}

// In sectors. A run of words across two lines meets itself in one column, but in no bank. Where
// execution did not count the passes over the banks, sectors in one column are taken to conflict.
static uint64_t data_moved(uint64_t columns, unsigned lines, unsigned passes) {
    if (passes)
        return (uint64_t)passes * (LINE_BYTES / SECTOR_BYTES);
    if (lines <= 2)
        return columns * EACH_COLUMN >> 48;
    uint64_t deepest = 0;
    for (; columns; columns >>= 16)
        deepest = MAX(deepest, columns & UINT16_MAX);
    return deepest * (LINE_BYTES / SECTOR_BYTES);
}

// Two lines take one cycle. More meet in the four banks of tags, and cost three more on average.
static uint64_t tag_ticks(unsigned lines) {
    return (lines <= 2 ? lines : lines + 3) * (uint64_t)TAG_TICKS;
}

// The unit is busy for the longest of taking the addresses, looking up tags and moving data.
static uint64_t pass_lines(Sm *sm, unsigned id, uint64_t now, unsigned count) {
    const SmPlan *plan = sm->plan;
    Warp *warp = warp_at(sm, id);
    const MachineOp *op = warp->op;
    seek_site(warp, op->site);
    const uint8_t *lines = warp->stream->bytes + warp->stream->read + lines_offset(warp);
    if (count > 2)
        prefetch_tags(sm, warp, count);
    uint64_t start = MAX(sm->lsu_free_at, now * TICKS_PER_CYCLE), columns = 0;
    __builtin_prefetch(lines + count * sizeof(TraceLine));
    Passage passage = {.op = op, .now = now, .tick = start};
    for (unsigned i = 0; i < count; i++, passage.tick += TAG_TICKS) {
        TraceLine traced = trace_line_at(lines + i * sizeof traced);
        columns += columns_of(trace_line_sectors(traced));
        pass_line(sm, &passage, id, traced);
    }
    warp->site++;
    warp->lines_before += count;
    unsigned passes = op->kind == OP_ATOMIC ? 0 : trace_line_passes(trace_line_at(lines));
    // A copy that goes past L1 crosses the banks only once, into shared memory.
    bool moves_data = op->kind != OP_COPY || !(op->flags & BYPASSES_L1);
    uint64_t ticks = moves_data ? data_moved(columns, count, passes) * plan->l1_ticks : 0;
    ticks = MAX(ticks, tag_ticks(count));
    bool is_texture = op->kind == OP_TEXTURE;
    if (is_texture) // its unit looks up one line a cycle
        ticks = MAX(ticks, (uint64_t)count * TICKS_PER_CYCLE);
    use_lsu(sm, PIPE_GLOBAL, now,
            MAX(ticks, is_texture ? plan->texture_ticks : plan->access_ticks));
    uint32_t latency = is_texture ? op->latency : plan->gpu->l1_latency;
    return MAX(passage.done, (start + ticks - 1) / TICKS_PER_CYCLE + latency);
}

// Miss entries are taken and freed in order, so the next is free once its last user is done.
void note_misses(Sm *sm) {
    uint32_t entries = sm->plan->gpu->l1_misses_in_flight;
    uint32_t entry = sm->miss_cursor + sm->request_count;
    bool is_full =
        sm->request_count >= entries || sm->need_count > MAX_REQUESTS - 2 * MAX_ACCESS_LINES;
    uint64_t cycle = is_full ? NEVER : sm->miss_done[entry < entries ? entry : entry - entries];
    sm->miss_entry_opens = cycle * TICKS_PER_CYCLE;
    sm->gates[GATE_GLOBAL].opens = MAX(sm->gates[GATE_SHARED].opens, sm->miss_entry_opens);
}

void issue_access(Sm *sm, unsigned id, uint64_t now) {
    Warp *warp = warp_at(sm, id);
    const MachineOp *op = warp->op;
    TraceSite site = record_sites(warp)[op->site];
    uint32_t first_need = sm->need_count;
    uint64_t done = site.lines ? pass_lines(sm, id, now, site.lines) : now + 1;
    if (site.passes) {
        uint64_t shared_done = use_shared(sm, op, now, site.passes);
        done = MAX(done, shared_done);
    }

    // A block keeps its place until L1 has taken its stores.
    if (op->kind == OP_STORE)
        sm->residents[warp->resident].end = MAX(sm->residents[warp->resident].end, done);

    Stamp stamp = stamp_from(sm, op, done, site.lines ? STALL_GLOBAL_MEMORY : STALL_SHARED_MEMORY);
    if (sm->need_count != first_need) {
        note_misses(sm);
        stamp = PENDING + sm->access_count;
        sm->accesses[sm->access_count++] = (Access){.op = op,
                                                    .done = done,
                                                    .first_need = (uint16_t)first_need,
                                                    .need_count = sm->need_count - first_need,
                                                    .warp = (uint8_t)id};
    }
    put_results(sm, warp, op, stamp);
    if (op->kind == OP_COPY) {
        warp->copies_done = MAX(warp->copies_done, done);
        warp->slots[SLOT_COPIES] = MAX(warp->slots[SLOT_COPIES], stamp);
    } else if ((op->kind == OP_STORE || op->kind == OP_ATOMIC) && stamp >= PENDING) {
        warp->slots[SLOT_WRITES] = stamp;
    }
}
