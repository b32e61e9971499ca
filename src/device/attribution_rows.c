#include "device/attribution_rows.h"

#include <string.h>

#include "base/names.h"

typedef struct {
    double of[DETAIL_COUNT - DETAIL_FIRST_TIMED];
} TimedTotal;

typedef struct {
    Arena *arena;
    Attribution *totals;
    const PtxProgram *program;
    TimedTotal *timed; // for each instruction; NULL where none was timed
    DetailRows rows;
    NameTable by_place, by_opcode;
    PtxLocation *fallbacks; // for each function: where instructions without a line are charged
    uint32_t site;          // the next
} Builder;

// Takes the instruction's site, if it has one.
static const SiteTotal *take_site(Builder *builder, const PtxInstruction *instruction) {
    const Code *code = builder->totals->kernel->code;
    bool has_one = builder->site < code_site_count(code) &&
                   code_site_instruction(code, builder->site) == instruction;
    return has_one ? &builder->totals->sites[builder->site++] : NULL;
}

static void charge_divergence(Builder *builder) {
    const PtxProgram *program = builder->program;
    BlockFlow *flows = builder->totals->blocks;
    for (uint32_t b = 0; b < program->blocks.count; b++) {
        flows[b].splits = flows[b].loss = 0;
        for (uint32_t i = 0; i < program->blocks.items[b].count; i++) {
            const SiteTotal *site = take_site(builder, &program->blocks.items[b].instructions[i]);
            flows[b].splits += site ? site->of[COUNTER_DIVERGENT_BRANCHES] : 0;
        }
    }
    builder->site = 0;
    divergence_charge(builder->arena, program, flows);
}

// From machine operations to the instructions that they came from.
static void charge_operations(Builder *builder, double weight) {
    _Static_assert(DETAIL_LAST_STALL - DETAIL_FIRST_STALL + 1 == STALL_COUNT, "one for each");
    const Kernel *kernel = builder->totals->kernel;
    const uint32_t *first = builder->totals->first_instruction;
    uint32_t count = first[builder->program->blocks.count];
    builder->timed = ARENA_NEW(builder->arena, TimedTotal, count);
    for (uint32_t op = 0; op < lowered_op_count(kernel->lowered); op++) {
        const OpTally *tally = &kernel->tallies[op];
        OpOrigin origin = lowered_origin(kernel->lowered, op);
        // That of an empty block goes to the next instruction.
        uint32_t index = first[origin.block] + (origin.index == PTX_NONE ? 0 : origin.index);
        double *sums = builder->timed[MIN(index, count - 1)].of;
        sums[DETAIL_ISSUED_INSTRUCTIONS - DETAIL_FIRST_TIMED] += weight * (double)tally->issued;
        sums[DETAIL_CAUSED_WAITS - DETAIL_FIRST_TIMED] += weight * (double)tally->caused;
        for (unsigned stall = 0; stall < STALL_COUNT; stall++)
            sums[DETAIL_FIRST_STALL - DETAIL_FIRST_TIMED + stall] +=
                weight * (double)tally->stalls[stall];
    }
}

static PtxLocation first_location(const PtxProgram *program, const PtxFunction *function) {
    for (uint32_t b = 0; b < function->block_count; b++) {
        const PtxBlock *block = &program->blocks.items[function->first_block + b];
        for (uint32_t i = 0; i < block->count; i++)
            if (block->instructions[i].location.file)
                return block->instructions[i].location;
    }
    return (PtxLocation){0};
}

static PtxLocation location_of(const Builder *builder, const PtxBlock *block,
                               const PtxInstruction *instruction) {
    return instruction->location.file ? instruction->location : builder->fallbacks[block->function];
}

// The math library's functions have no lines, and are charged to the line that calls them most.
static void find_fallbacks(Builder *builder) {
    const PtxProgram *program = builder->program;
    uint32_t count = program->functions.count;
    double *most_calls = ARENA_NEW(builder->arena, double, count);
    builder->fallbacks = ARENA_NEW(builder->arena, PtxLocation, count);
    for (uint32_t f = 0; f < count; f++) {
        PtxLocation own = first_location(program, &program->functions.items[f]);
        builder->fallbacks[f] = own.file ? own : builder->fallbacks[0];
        most_calls[f] = own.file ? -1 : 0;
    }
    for (uint32_t b = 0; b < program->blocks.count; b++) {
        const PtxBlock *block = &program->blocks.items[b];
        const PtxInstruction *end = ptx_block_end(block);
        if (!end || end->form->opcode != PTX_CALL)
            continue;
        uint32_t callee = program->calls.items[end->call].function;
        double calls = builder->totals->blocks[b].visits;
        if (callee != PTX_NONE && most_calls[callee] >= 0 && calls > most_calls[callee]) {
            most_calls[callee] = calls;
            builder->fallbacks[callee] = location_of(builder, block, end);
        }
    }
}

static void count_precision(const PtxForm *form, double runs, DetailValues *values) {
    PtxOpcode opcode = form->opcode;
    bool is_double = form->types[0] == TYPE_F64, is_single = form->types[0] == TYPE_F32;
    if (form->traits & (READS | WRITES)) {
        bool is_data = form->space != SPACE_PARAM && form->space != SPACE_LOCAL;
        values->of[DETAIL_FP64_ACCESSES] = is_double && is_data ? runs : 0;
    } else if (opcode == PTX_CVT) {
        bool from_double = form->types[1] == TYPE_F64, from_single = form->types[1] == TYPE_F32;
        values->of[DETAIL_FP64_INSTRUCTIONS] = is_double || from_double ? runs : 0;
        values->of[DETAIL_FP64_CONVERSIONS] =
            (is_double && from_single) || (is_single && from_double) ? runs : 0;
    } else if (form->traits & PURE && opcode != PTX_MOV && opcode != PTX_SELP &&
               opcode != PTX_SLCT && opcode != PTX_COPYSIGN) {
        values->of[DETAIL_FP64_INSTRUCTIONS] = is_double ? runs : 0;
        values->of[DETAIL_FP32_INSTRUCTIONS] = is_single ? runs : 0;
    }
}

static void count_site(const PtxForm *form, const SiteTotal *site, DetailValues *values) {
    static const struct {
        Counter counter;
        DetailMetric metric;
    } shares[] = {
#define SAME(id) {COUNTER_##id, DETAIL_##id}
        SAME(GLOBAL_LOAD_SECTORS),   SAME(GLOBAL_STORE_SECTORS), SAME(GLOBAL_ATOMIC_SECTORS),
        SAME(LOCAL_LOAD_SECTORS),    SAME(LOCAL_STORE_SECTORS),  SAME(GLOBAL_ATOMIC_CONFLICTS),
        SAME(SHARED_BANK_CONFLICTS), SAME(DIVERGENT_BRANCHES),   SAME(GLOBAL_LOAD_REQUESTS),
        SAME(GLOBAL_STORE_REQUESTS), SAME(SHARED_REQUESTS),      SAME(GLOBAL_ATOMIC_REQUESTS),
#undef SAME
    };
    _Static_assert(COUNT_OF(shares) == SITE_COUNTERS, "each of a site's counters has its detail");
    for (size_t i = 0; i < COUNT_OF(shares); i++)
        values->of[shares[i].metric] = site->of[shares[i].counter];
    bool stores = site->of[COUNTER_GLOBAL_STORE_REQUESTS] > 0;
    values->of[stores ? DETAIL_WASTED_STORE_SECTORS : DETAIL_WASTED_LOAD_SECTORS] =
        site->of[TALLY_WASTED_SECTORS];
    if (form->opcode == PTX_ATOM || form->opcode == PTX_RED)
        values->of[DETAIL_SHARED_ATOMIC_CONFLICTS] = site->of[COUNTER_SHARED_BANK_CONFLICTS];
}

static DetailValues values_of(const Builder *builder, uint32_t b, uint32_t index,
                              const SiteTotal *site) {
    const Attribution *totals = builder->totals;
    const PtxBlock *block = &builder->program->blocks.items[b];
    const PtxInstruction *instruction = &block->instructions[index];
    const BlockFlow *flow = &totals->blocks[b];
    DetailValues values = {0};
    if (!instruction->implicit) {
        values.of[DETAIL_WARP_INSTRUCTIONS] = flow->visits;
        values.of[DETAIL_THREAD_INSTRUCTIONS] = flow->threads;
        count_precision(instruction->form, flow->visits, &values);
    }
    if (index + 1 == block->count)
        values.of[DETAIL_DIVERGENCE_LOSS] = flow->loss;
    if (site)
        count_site(instruction->form, site, &values);
    SpillTraffic spills = spill_traffic(totals->kernel, b);
    if (index == spills.index) {
        values.of[DETAIL_LOCAL_LOAD_SECTORS] += flow->visits * spills.loaded;
        values.of[DETAIL_LOCAL_STORE_SECTORS] += flow->visits * spills.stored;
        values.of[DETAIL_SPILL_SECTORS] = flow->visits * (spills.loaded + spills.stored);
    }
    if (builder->timed)
        memcpy(&values.of[DETAIL_FIRST_TIMED],
               &builder->timed[totals->first_instruction[b] + index], sizeof(TimedTotal));
    return values;
}

// A module's text may be many megabytes, so lines are counted from the last that was asked for.
static uint32_t line_number(PtxCursor *cursor, const PtxSource *source, const char *at) {
    if (cursor->source != source)
        *cursor = (PtxCursor){source, at, ptx_line_number(source, at)};
    for (; cursor->at < at; cursor->at++)
        cursor->line += *cursor->at == '\n';
    for (; cursor->at > at; cursor->at--)
        cursor->line -= cursor->at[-1] == '\n';
    return cursor->line;
}

static DetailRow ptx_row(Builder *builder, const PtxInstruction *instruction) {
    enum { MOST_TEXT_BYTES = 200 };
    const PtxSource *source = ptx_source_holding(builder->program, instruction->text);
    const char *start = instruction->text;
    while (start > source->text && start[-1] != '\n' &&
           instruction->text - start < MOST_TEXT_BYTES / 2)
        start--;
    start += strspn(start, " \t");
    size_t length = 0;
    while (length < MOST_TEXT_BYTES && !strchr("\r\n", start[length]))
        length++;
    uint32_t line = line_number(&builder->totals->cursor, source, instruction->text);
    return (DetailRow){.kind = ROW_PTX_LINE,
                       .depth = 1,
                       .frames = {{source->name, line}},
                       .text = arena_string(builder->arena, start, length)};
}

// A chain that is too deep loses its middle.
static DetailRow source_row(const PtxLocation *location) {
    DetailRow row = {.kind = ROW_SOURCE_LINE};
    for (; location; location = location->caller) {
        row.depth += row.depth < MAX_INLINE_DEPTH;
        row.frames[row.depth - 1] = (SourceLine){location->file, location->line};
    }
    return row;
}

// NULL after adding the key to the table, for a row that the caller then pushes.
static DetailRow *find_row(Builder *builder, NameTable *table, const void *key, size_t length) {
    uint32_t index = names_find(table, key, length);
    if (index != NAME_MISSING)
        return &builder->rows.items[index];
    names_put(table, builder->arena, arena_string(builder->arena, key, length), length,
              builder->rows.count);
    return NULL;
}

static DetailRow *push_row(Builder *builder, DetailRow row) {
    DetailRow *pushed = LIST_PUSH(builder->arena, builder->rows);
    *pushed = row;
    return pushed;
}

static DetailRow *line_row(Builder *builder, const PtxBlock *block,
                           const PtxInstruction *instruction) {
    if (!builder->fallbacks[0].file)
        return push_row(builder, ptx_row(builder, instruction));
    PtxLocation at = location_of(builder, block, instruction);
    const uintptr_t key[] = {(uintptr_t)at.file, at.line, (uintptr_t)at.caller};
    DetailRow *row = find_row(builder, &builder->by_place, key, sizeof key);
    return row ? row : push_row(builder, source_row(&at));
}

static DetailRow *opcode_row(Builder *builder, const char *spelling) {
    DetailRow *row = find_row(builder, &builder->by_opcode, spelling, strlen(spelling));
    return row ? row : push_row(builder, (DetailRow){.kind = ROW_OPCODE, .text = spelling});
}

static bool is_nothing(const DetailValues *values) {
    for (DetailMetric metric = 0; metric < DETAIL_COUNT; metric++)
        if (values->of[metric])
            return false;
    return true;
}

DetailRows attribution_rows(Arena *arena, Attribution *attribution, double timing_weight) {
    const PtxProgram *program = attribution->kernel->program;
    Builder builder = {.arena = arena, .totals = attribution, .program = program};
    if (attribution->kernel->tallies)
        charge_operations(&builder, timing_weight);
    charge_divergence(&builder);
    find_fallbacks(&builder);
    for (uint32_t b = 0; b < program->blocks.count; b++) {
        const PtxBlock *block = &program->blocks.items[b];
        for (uint32_t i = 0; i < block->count; i++) {
            const PtxInstruction *instruction = &block->instructions[i];
            DetailValues values = values_of(&builder, b, i, take_site(&builder, instruction));
            if (is_nothing(&values))
                continue;
            detail_add(&line_row(&builder, block, instruction)->values, &values);
            detail_add(&opcode_row(&builder, instruction->form->spelling)->values, &values);
        }
    }
    return builder.rows;
}
