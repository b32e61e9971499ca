#include "device/digest.h"

#include <fcntl.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "device/simulation_state.h"

static XXH3_state_t state;

static bool is_wanted(void) {
    static bool has_asked, answer;
    if (!has_asked) {
        has_asked = true;
        answer = channel_choices()->digests;
        XXH3_128bits_reset(&state);
    }
    return answer;
}

static void add(const void *bytes, size_t length) {
    if (length)
        XXH3_128bits_update(&state, bytes, length);
}

// Field by field, since structures have padding and pointers.
#define ADD(...) add((const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))

void digest_log(const TraceLog *log, size_t from) {
    if (is_wanted() && from < log->length)
        add(log->bytes + from, log->length - from);
}

void digest_emptied_l2(uint32_t device) {
    if (is_wanted())
        ADD(UINT64_MAX, device);
}

static void add_text(const char *text) {
    add(text ? text : "", text ? strlen(text) + 1 : 1);
}

// Lines count from the first that was met in their file, so that a kernel may move as a whole.
typedef struct {
    SourceLine firsts[256];
    uint32_t count;
} Files;

static void add_location(Files *files, const PtxLocation *location) {
    for (; location && location->file; location = location->caller) {
        uint32_t i = 0;
        while (i < files->count && strcmp(files->firsts[i].file, location->file))
            i++;
        if (i == files->count && i < COUNT_OF(files->firsts))
            files->firsts[files->count++] = (SourceLine){location->file, location->line};
        ADD(i, location->line - (i < files->count ? files->firsts[i].line : 0));
    }
    ADD(PTX_NONE);
}

static void add_operands(const PtxOperand *operands, uint32_t count) {
    ADD(count);
    for (const PtxOperand *operand = operands; count--; operand++) {
        ADD(operand->kind, operand->type, operand->position, operand->negated, operand->is_address,
            operand->index, operand->value);
        add_text(operand->selector);
    }
}

static void add_block(Files *files, const PtxBlock *block) {
    ADD(block->count, block->next, block->function);
    for (uint32_t i = 0; i < block->count; i++) {
        const PtxInstruction *instruction = &block->instructions[i];
        add_text(instruction->form->spelling);
        ADD(instruction->guard, instruction->guard_negated, instruction->implicit,
            instruction->no_unroll, instruction->call);
        add_operands(instruction->destinations, instruction->destination_count);
        add_operands(instruction->sources, instruction->source_count);
        add_location(files, &instruction->location);
    }
}

static void add_spans(const PtxSpans *spans) {
    ADD(spans->count);
    add(spans->items, spans->count * sizeof *spans->items);
}

// Without source lines, the lines of the PTX are reported, and its functions must move together.
static int64_t ptx_line_of(const PtxProgram *program, const PtxFunction *function) {
    const PtxBlock *entry = &program->blocks.items[function->first_block];
    for (uint32_t i = 0; function->block_count && i < entry->count; i++)
        if (!entry->instructions[i].implicit)
            return ptx_line_number(function->source, entry->instructions[i].text);
    return 0;
}

static void add_functions(const PtxProgram *program, bool has_lines) {
    const PtxFunction *functions = program->functions.items;
    int64_t first_line =
        has_lines || program->functions.count == 1 ? -1 : ptx_line_of(program, functions);
    for (const PtxFunction *each = functions; each < functions + program->functions.count; each++) {
        ADD(each->first_block, each->block_count, each->frame_bytes, each->frame_alignment,
            each->local_bytes, each->reentrant,
            first_line < 0 ? 0 : (uint64_t)(ptx_line_of(program, each) - first_line));
        add_spans(&each->parameters);
        add_spans(&each->results);
    }
    for (uint32_t i = 0; i < program->calls.count; i++) {
        const PtxCall *call = &program->calls.items[i];
        ADD(call->builtin, call->function);
        add_spans(&call->arguments);
        add_spans(&call->results);
    }
}

static void add_code(const Kernel *kernel) {
    const PtxProgram *program = kernel->program;
    ADD(kernel->registers, kernel->spill_bytes, kernel->register_source, program->functions.count,
        program->blocks.count, program->registers.count, program->calls.count,
        program->static_shared_bytes, program->stack_bytes, program->max_threads,
        program->max_registers, program->min_blocks_per_sm, dim3_volume(program->required_block));
    Files files = {0};
    for (uint32_t i = 0; i < program->blocks.count; i++)
        add_block(&files, &program->blocks.items[i]);
    for (uint32_t i = 0; i < program->registers.count; i++)
        ADD(program->registers.items[i].storage);
    add_functions(program, files.count);
}

// What the trace does not show, such as how many lanes were active, and power and sampling use.
static void add_counts(const Simulation *simulation) {
    const Execution *execution = simulation->execution;
    const Kernel *kernel = simulation->kernel;
    const Tallies *tallies = execution_tallies(execution);
    add(execution_counts(execution), sizeof(Counts));
    add(tallies->blocks, kernel->program->blocks.count * sizeof *tallies->blocks);
    add(tallies->sites, code_site_count(kernel->code) * sizeof *tallies->sites);
    ADD(execution_cycles(execution), execution_span(execution));
}

// The file is opened each time, since a guest cannot rely on a descriptor.
static bool take_earlier_duration(double *duration_ns) {
    Choices *choices = channel_choices();
    int file = *choices->durations ? open(choices->durations, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    off_t at = (off_t)(choices->durations_taken++ * sizeof *duration_ns);
    bool found = pread(file, duration_ns, sizeof *duration_ns, at) == sizeof *duration_ns;
    close(file);
    return found;
}

double digest_launch(const Simulation *simulation, LaunchRecord *record, double duration_ns,
                     bool is_untimed) {
    if (!is_wanted())
        return duration_ns;
    Kernel *kernel = simulation->kernel;
    if (!kernel->is_digested)
        add_code(kernel);
    kernel->is_digested = true;
    Dim3 grid = simulation->grid, block = simulation->block;
    ADD(record->device, kernel->number, is_untimed, grid.x, grid.y, grid.z, block.x, block.y,
        block.z, simulation->shared_bytes);
    add(&simulation->occupancy, sizeof(Occupancy));
    add_counts(simulation);
    XXH128_hash_t hash = XXH3_128bits_digest(&state);
    record->digest[0] = hash.low64;
    record->digest[1] = hash.high64;
    if (!is_untimed && take_earlier_duration(&duration_ns))
        metric_put(&record->metrics, METRIC_TIME_NS, duration_ns);
    return duration_ns;
}
