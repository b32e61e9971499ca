// Turns a program into ops, choosing each instruction's handler once.
#include <stdlib.h>

#include "exec/decoder.h"
#include "exec/simd/simd.h"
#include "exec/specials.h"

static DecodeFunction *const decoders[PTX_OPCODE_COUNT] = {
#define ALU(id, ...) [PTX_##id] = decode_alu,
#define OP(id, mnemonic, modifiers, types, operands, since, cost, traits, decoder)                 \
    [PTX_##id] = (decoder),
#define REFUSED(...)
#include "ptx/opcodes.def"
};

void decode_fail(Decoder *decoder, ErrorKind kind, const char *format, ...) {
    Error *error = decoder->escape.error;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, kind, format, arguments);
    va_end(arguments);
    Text text = {0};
    ptx_point_at(&text, decoder->function->source, decoder->instruction->text, error->message);
    if (!text.failed)
        error_set(error, kind, "%s", text_string(&text));
    text_release(&text);
    longjmp(decoder->escape.target, 1);
}

void *decode_allocate(Decoder *decoder, size_t bytes) {
    return arena_allocate(&decoder->code->arena, 1, bytes);
}

const Code *decode_code(const Decoder *decoder) {
    return decoder->code;
}

bool decode_is_result_used(const Decoder *decoder, const Step *step) {
    for (uint32_t i = 0; i < step->instruction->destination_count; i++) {
        const PtxOperand *result = &step->instruction->destinations[i];
        if (result->kind == OPERAND_REGISTER &&
            decoder->program->registers.items[result->index].uses)
            return true;
    }
    return false;
}

Op *emit_op(Decoder *decoder, Op op) {
    Op *emitted = LIST_PUSH(&decoder->scratch, decoder->ops);
    *emitted = op;
    return emitted;
}

// Runs the next op for the lanes whose guard holds. `offset` inverts the predicate.
static const Op *run_guard(Runner *run, const Op *op) {
    LaneMask active = run->active, idle = run->idle;
    LaneMask chosen = active & (*mask_at(run, op->a) ^ (LaneMask)op->offset);
    if (chosen == active)
        return op + 1;
    if (!chosen)
        return op + 2;
    run->active = chosen;
    run->idle = idle | (active & ~chosen);
    const Op *next = op[1].handler(run, op + 1);
    run->active = active;
    run->idle = idle;
    return next;
}

static LaneMask guard_inversion(const PtxInstruction *instruction) {
    return instruction->guard_negated ? ALL_LANES : 0;
}

static Slot always(Decoder *decoder) {
    return constant_slot(decoder, (PoolConstant){.value = 1, .storage = CLASS_PREDICATE});
}

static Slot guard_slot(Decoder *decoder) {
    uint32_t guard = decoder->instruction->guard;
    return guard == PTX_NONE ? always(decoder) : register_slot(decoder, guard);
}

// Temporaries are dead in idle lanes, unless a guard is what made those lanes idle.
static void emit_guarded(Decoder *decoder, Op op, bool writes_frame) {
    const PtxInstruction *instruction = decoder->instruction;
    bool is_guarded = instruction->guard != PTX_NONE;
    if (is_guarded)
        emit_op(decoder, (Op){.handler = run_guard,
                              .a = guard_slot(decoder),
                              .offset = guard_inversion(instruction)});
    op.protect = is_guarded || writes_frame ? ALL_LANES : 0;
    emit_op(decoder, op);
}

static void copy_constant(Decoder *decoder, const PtxOperand *destination, Slot constant) {
    if (borrow_constant(decoder, destination, constant))
        return;
    Operand target = resolve_destination(decoder, destination);
    Op op = {.handler = decoder->code->simd->copy[target.storage], .d = target.slot, .a = constant};
    emit_guarded(decoder, op, target.slot >= 0);
}

static PtxRegisterClass destination_storage(const Decoder *decoder, const PtxOperand *destination) {
    return destination->kind == OPERAND_REGISTER
               ? decoder->program->registers.items[destination->index].storage
               : storage_for(destination->type);
}

// A kernel's parameters are constants of the launch.
static bool fold_parameter(Decoder *decoder) {
    const PtxInstruction *instruction = decoder->instruction;
    if (instruction->form->opcode != PTX_LD || instruction->form->space != SPACE_PARAM ||
        decoder->function != decoder->program->functions.items ||
        instruction->sources[0].kind != OPERAND_IMMEDIATE)
        return false;
    uint64_t at = instruction->sources[0].value, room = decoder->program->parameter_bytes;
    uint32_t bytes = ptx_bits(instruction->destinations[0].type) / 8;
    if (at > room || (uint64_t)bytes * instruction->destination_count > room - at)
        return false;
    for (uint32_t i = 0; i < instruction->destination_count; i++) {
        const PtxOperand *destination = &instruction->destinations[i];
        PoolConstant parameter = {at + i * bytes, CONSTANT_PARAMETER,
                                  destination_storage(decoder, destination), destination->type, 0};
        copy_constant(decoder, destination, constant_slot(decoder, parameter));
    }
    return true;
}

static bool is_plain_move(const PtxInstruction *instruction) {
    const PtxForm *form = instruction->form;
    if (form->opcode == PTX_CVTA)
        return form->space == SPACE_GLOBAL || form->space == SPACE_CONST;
    return form->opcode == PTX_MOV && instruction->source_count == 1 &&
           instruction->destination_count == 1 && !instruction->sources[0].negated;
}

// Moves of constants and of thread indices are a quarter of a short kernel.
static bool fold_move(Decoder *decoder, const Step *step) {
    const PtxInstruction *instruction = decoder->instruction;
    if (!is_plain_move(instruction))
        return false;
    const PtxOperand *source = instruction->sources;
    bool is_special = source->kind == OPERAND_SPECIAL;
    if (source->kind == OPERAND_IMMEDIATE || (is_special && special_is_constant(source->index)) ||
        (source->kind == OPERAND_REGISTER && decoder->temporaries[source->index].borrowed)) {
        copy_constant(decoder, instruction->destinations,
                      resolve_source(decoder, source, step).slot);
        return true;
    }
    unsigned thread_axis = source->index - SPECIAL_TID_X;
    unsigned block_axis = source->index - SPECIAL_CTAID_X;
    if (!is_special || storage_for(source->type) != CLASS_32 || MIN(thread_axis, block_axis) > 2)
        return false;
    const SimdPath *simd = decoder->code->simd;
    Op op = {.handler = thread_axis <= 2 ? simd->thread_id : simd->block_id,
             .d = resolve_destination(decoder, instruction->destinations).slot,
             .variant = MIN(thread_axis, block_axis)};
    emit_guarded(decoder, op, op.d >= 0);
    return true;
}

static PtxSpace space_of(const Decoder *decoder, const PtxInstruction *instruction) {
    const PtxForm *form = instruction->form;
    if (form->space != SPACE_PARAM || !(form->traits & (READS | WRITES)))
        return form->space;
    bool is_kernels = decoder->function == decoder->program->functions.items &&
                      form->opcode == PTX_LD && instruction->sources[0].kind != OPERAND_FRAME;
    return is_kernels ? SPACE_PARAM : SPACE_LOCAL;
}

static uint32_t add_site(Decoder *decoder, const Step *step) {
    *LIST_PUSH(&decoder->code->arena, decoder->code->sites) = step;
    return decoder->code->sites.count - 1;
}

// Says whether any destination is in the frame.
static bool resolve_operands(Decoder *decoder, Step *step, Op *op) {
    const PtxInstruction *instruction = step->instruction;
    Arena *arena = &decoder->code->arena;
    step->sources = ARENA_NEW(arena, Operand, MAX(instruction->source_count, 3));
    step->destinations = ARENA_NEW(arena, Operand, MAX(instruction->destination_count, 1));
    for (uint32_t i = 0; i < instruction->source_count; i++)
        step->sources[i] = resolve_source(decoder, &instruction->sources[i], step);
    bool writes_frame = false;
    for (uint32_t i = 0; i < instruction->destination_count; i++) {
        step->destinations[i] = resolve_destination(decoder, &instruction->destinations[i]);
        writes_frame |= step->destinations[i].slot >= 0;
    }
    op->d = step->destinations[0].slot;
    op->a = step->sources[0].slot;
    op->b = instruction->source_count > 1 ? step->sources[1].slot : op->a;
    op->c = instruction->source_count > 2 ? step->sources[2].slot : op->a;
    op->offset = step->sources[0].offset;
    return writes_frame;
}

static void note_end(Decoder *decoder, CodeBlock *block, const Op *op) {
    const PtxInstruction *instruction = decoder->instruction;
    block->end = op->variant;
    block->end_step = op->step;
    block->end_site = add_site(decoder, op->step);
    block->condition = guard_slot(decoder);
    block->inversion = guard_inversion(instruction);
    block->syncs = block->end == END_BARRIER && instruction->guard == PTX_NONE &&
                   instruction->source_count == 1 && !instruction->destination_count &&
                   instruction->sources[0].kind == OPERAND_IMMEDIATE &&
                   !instruction->sources[0].value;
    if (instruction->form->opcode == PTX_BRA)
        block->target = instruction->sources[0].index;
}

static void decode_instruction(Decoder *decoder, CodeBlock *block) {
    const PtxInstruction *instruction = decoder->instruction;
    const PtxForm *form = instruction->form;
    Step *step = ARENA_NEW(&decoder->code->arena, Step, 1);
    *step = (Step){instruction, form, .space = space_of(decoder, instruction)};
    block->instructions += !instruction->implicit;
    if (fold_parameter(decoder) || fold_move(decoder, step))
        return;

    Op op = {.step = step, .traced = ptx_is_traced(instruction) ? block->traced++ : UNTRACED};
    bool writes_frame = resolve_operands(decoder, step, &op);
    if (form->traits & (READS | WRITES))
        op.site = add_site(decoder, step);
    if (ptx_has_slow_path(form))
        emit_guarded(decoder, slow_path_probe(op), false);
    decoders[form->opcode](decoder, &op, step);
    if (op.handler)
        emit_guarded(decoder, op, writes_frame);

    block->gathers |= (form->traits & (COLLECTIVE | ALIGNED)) != 0;
    block->aligned |= (form->traits & ALIGNED) != 0;
    if (form->traits & COLLECTIVE) {
        block->collective = step;
        block->collective_guard = guard_slot(decoder);
    }
    if (form->traits & ENDS_BLOCK)
        note_end(decoder, block, &op);
}

static void decode_block(Decoder *decoder, uint32_t index) {
    Code *code = decoder->code;
    const PtxBlock *source = decoder->block = &decoder->program->blocks.items[index];
    CodeBlock *block = &code->blocks[index];
    decoder->function = &decoder->program->functions.items[source->function];
    decoder->instruction = source->instructions;
    decoder->ops.count = 0;
    block->condition = always(decoder);
    block->target = block->next = source->next;
    block->first_site = code->sites.count;

    uint32_t collective_ops = 0;
    find_last_uses(decoder, source);
    for (uint32_t i = 0; i < source->count; i++) {
        decoder->instruction = &source->instructions[i];
        decode_instruction(decoder, block);
        release_slots(decoder, i);
        if (i == 0)
            collective_ops = decoder->ops.count;
    }
    Op *ops = ARENA_NEW(&code->arena, Op, decoder->ops.count + 1);
    for (uint32_t i = 0; i < decoder->ops.count; i++)
        ops[i] = decoder->ops.items[i];
    block->sites_end = code->sites.count;
    block->ops = ops;
    block->ops_end = ops + decoder->ops.count;
    code->simd->link_indirections(ops, block->ops_end);
    block->after_collective = ops + collective_ops;
    code->most_traced = MAX(code->most_traced, block->traced);
}

static void note_edge(Code *code, uint32_t from, uint32_t to) {
    if (to <= from)
        code->blocks[to].loop_end = from;
}

static void find_loop_ends(Code *code) {
    for (uint32_t from = 0; from < code->program->blocks.count; from++) {
        const PtxBlock *block = &code->program->blocks.items[from];
        const PtxInstruction *end = ptx_block_end(block);
        note_edge(code, from, block->next);
        for (uint32_t i = 0; end && i < end->source_count; i++)
            if (end->sources[i].kind == OPERAND_BLOCK)
                note_edge(code, from, end->sources[i].index);
    }
}

static bool uses_stack(const PtxProgram *program) {
    for (uint32_t b = 0; b < program->blocks.count; b++) {
        const PtxBlock *block = &program->blocks.items[b];
        for (uint32_t i = 0; i < block->count; i++)
            if (decoders[block->instructions[i].form->opcode] == decode_stack)
                return true;
    }
    return program->functions.count > 1;
}

static bool decode_program(Decoder *decoder) {
    if (setjmp(decoder->escape.target))
        return false;
    Code *code = decoder->code;
    const PtxProgram *program = decoder->program;
    code->arena.escape = decoder->scratch.escape = &decoder->escape;
    code->blocks = ARENA_NEW(&code->arena, CodeBlock, program->blocks.count);
    code->has_stack = uses_stack(program);
    decoder->temporaries = ARENA_NEW(&decoder->scratch, Temporary, program->registers.count);
    lay_out_frame(decoder);
    for (uint32_t i = 0; i < program->blocks.count; i++)
        decode_block(decoder, i);
    find_loop_ends(code);
    code->arena.escape = NULL;
    return true;
}

static const SimdPath *choose_path(bool portable) {
#ifdef __x86_64__
    if (!portable && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
        return &simd_avx2;
#endif
    (void)portable;
    return &simd_portable;
}

Code *code_build(const PtxProgram *program, CodeOptions options, Error *error) {
    Code *code = calloc(1, sizeof *code);
    if (!code) {
        error_no_memory(error);
        return NULL;
    }
    code->program = program;
    code->simd = choose_path(options.portable);
    code->checked = options.checked;
    Decoder decoder = {.escape.error = error, .code = code, .program = program};
    bool decoded = decode_program(&decoder);
    arena_release(&decoder.scratch);
    if (decoded)
        return code;
    code_destroy(code);
    return NULL;
}

void code_destroy(Code *code) {
    if (code)
        arena_release(&code->arena);
    free(code);
}
