// Gives every operand a slot. Registers that outlive their block are in the warp's frame. The rest
// share a few slots of the pool, which therefore stay in the host's cache.
#include "exec/decoder.h"
#include "exec/simd/simd.h"
#include "exec/specials.h"

enum { SLOT_ALIGNMENT = 64, MAX_STORAGE_BYTES = 1 << 28 };

void lay_out_frame(Decoder *decoder) {
    Code *code = decoder->code;
    const PtxProgram *program = decoder->program;
    uint64_t bytes = code->has_stack ? storage_bytes(CLASS_64) : 0;
    code->frame_pointer = 0;
    for (int storage = CLASS_64; storage >= CLASS_PREDICATE; storage--) {
        code->first_slot[storage] = (Slot)bytes;
        bytes += (uint64_t)program->slot_count[storage] * storage_bytes(storage);
    }
    if (bytes > MAX_STORAGE_BYTES)
        escape_with(&decoder->escape, ERROR_UNSUPPORTED, "too many registers are live at once");
    code->frame_bytes = (uint32_t)round_up(bytes, SLOT_ALIGNMENT);

    for (uint32_t i = 0; i < program->registers.count; i++) {
        const PtxRegister *reg = &program->registers.items[i];
        if (reg->uninitialised)
            *LIST_PUSH(&code->arena, code->uninitialised) =
                (Operand){.slot = register_slot(decoder, i), .storage = reg->storage};
    }
}

static Slot grow_pool(Decoder *decoder, PtxRegisterClass storage) {
    Code *code = decoder->code;
    code->pool_bytes += (uint32_t)round_up(storage_bytes(storage), SLOT_ALIGNMENT);
    if (code->pool_bytes > MAX_STORAGE_BYTES)
        decode_fail(decoder, ERROR_UNSUPPORTED, "too many constants and registers");
    return -(Slot)code->pool_bytes;
}

Slot constant_slot(Decoder *decoder, PoolConstant constant) {
    Code *code = decoder->code;
    uint64_t key[] = {constant.value, constant.kind | constant.storage << 8 | constant.type << 16};
    uint32_t known = names_find(&decoder->constants, (const char *)key, sizeof key);
    if (known != NAME_MISSING)
        return code->constants.items[known].slot;
    char *kept = memcpy(arena_allocate(&decoder->scratch, 1, sizeof key), key, sizeof key);
    names_put(&decoder->constants, &decoder->scratch, kept, sizeof key, code->constants.count);
    constant.slot = grow_pool(decoder, constant.storage);
    *LIST_PUSH(&code->arena, code->constants) = constant;
    return constant.slot;
}

static Slot take_slot(Decoder *decoder, PtxRegisterClass storage) {
    if (!decoder->free_slots[storage].count)
        return grow_pool(decoder, storage);
    return decoder->free_slots[storage].items[--decoder->free_slots[storage].count];
}

static Slot hold_slot(Decoder *decoder, PtxRegisterClass storage) {
    Slot slot = take_slot(decoder, storage);
    *LIST_PUSH(&decoder->scratch, decoder->held) = (Operand){.slot = slot, .storage = storage};
    return slot;
}

Slot register_slot(Decoder *decoder, uint32_t index) {
    const PtxRegister *reg = &decoder->program->registers.items[index];
    Temporary *temporary = &decoder->temporaries[index];
    if (reg->persistent && !temporary->borrowed) {
        temporary->is_in_frame = true;
        return persistent_slot(decoder->code, reg->storage, reg->slot);
    }
    if (!temporary->slot)
        temporary->slot = take_slot(decoder, reg->storage);
    return temporary->slot;
}

typedef void RegisterVisitor(Decoder *decoder, uint32_t index, uint32_t position);

static void visit_registers(Decoder *decoder, const PtxInstruction *instruction, uint32_t position,
                            RegisterVisitor *visit) {
    if (instruction->guard != PTX_NONE)
        visit(decoder, instruction->guard, position);
    for (uint32_t i = 0; i < instruction->source_count; i++)
        if (instruction->sources[i].kind == OPERAND_REGISTER)
            visit(decoder, instruction->sources[i].index, position);
    for (uint32_t i = 0; i < instruction->destination_count; i++)
        if (instruction->destinations[i].kind == OPERAND_REGISTER)
            visit(decoder, instruction->destinations[i].index, position);
}

static void note_use(Decoder *decoder, uint32_t index, uint32_t position) {
    decoder->temporaries[index].last_use = position;
}

void find_last_uses(Decoder *decoder, const PtxBlock *block) {
    for (uint32_t i = 0; i < block->count; i++)
        visit_registers(decoder, &block->instructions[i], i, note_use);
}

static void release_if_dead(Decoder *decoder, uint32_t index, uint32_t position) {
    Temporary *temporary = &decoder->temporaries[index];
    const PtxRegister *reg = &decoder->program->registers.items[index];
    if (!temporary->slot || temporary->last_use != position || reg->persistent)
        return;
    if (!temporary->borrowed)
        *LIST_PUSH(&decoder->scratch, decoder->free_slots[reg->storage]) = temporary->slot;
    *temporary = (Temporary){0};
}

void release_slots(Decoder *decoder, uint32_t position) {
    visit_registers(decoder, decoder->instruction, position, release_if_dead);
    while (decoder->held.count) {
        Operand held = decoder->held.items[--decoder->held.count];
        *LIST_PUSH(&decoder->scratch, decoder->free_slots[held.storage]) = held.slot;
    }
}

bool borrow_constant(Decoder *decoder, const PtxOperand *destination, Slot constant) {
    if (destination->kind != OPERAND_REGISTER || decoder->instruction->guard != PTX_NONE)
        return false;
    const PtxRegister *reg = &decoder->program->registers.items[destination->index];
    if (reg->definitions != 1 || reg->uninitialised ||
        decoder->temporaries[destination->index].is_in_frame)
        return false;
    decoder->temporaries[destination->index].slot = constant;
    decoder->temporaries[destination->index].borrowed = true;
    return true;
}

static const Op *run_frame_address(Runner *run, const Op *op) {
    const uint64_t *frames = longs_at(run, run->code->frame_pointer);
    FOR_EACH_LANE (lane) {
        if (op->variant == CLASS_64)
            longs_at(run, op->d)[lane] = frames[lane] + op->offset;
        else
            words_at(run, op->d)[lane] = (uint32_t)(frames[lane] + op->offset);
    }
    return op + 1;
}

static void resolve_constant(Decoder *decoder, const PtxOperand *source, Operand *operand) {
    operand->offset = source->is_address ? source->value : 0;
    operand->slot = constant_slot(decoder, (PoolConstant){.value = source->value - operand->offset,
                                                          .storage = operand->storage});
}

static void resolve_frame_address(Decoder *decoder, const PtxOperand *source, Operand *operand) {
    if (decoder->function == decoder->program->functions.items) {
        resolve_constant(decoder, source, operand); // the kernel's frame is at zero
    } else if (source->is_address) {
        operand->slot = decoder->code->frame_pointer;
        operand->offset = source->value;
    } else {
        operand->slot = hold_slot(decoder, operand->storage);
        emit_op(decoder, (Op){.handler = run_frame_address,
                              .d = operand->slot,
                              .variant = operand->storage,
                              .offset = source->value});
    }
}

static void resolve_special(Decoder *decoder, const PtxOperand *source, const Step *step,
                            Operand *operand) {
    PtxSpecial special = source->index;
    operand->offset = source->value;
    if (special_is_constant(special)) {
        operand->slot = constant_slot(
            decoder, (PoolConstant){.value = special, CONSTANT_SPECIAL, operand->storage});
        return;
    }
    if (step->form->traits & COLLECTIVE)
        decode_fail(decoder, ERROR_INVALID, "move the special register into a register first");
    const PtxInstruction *first = decoder->block->instructions;
    operand->slot = hold_slot(decoder, operand->storage);
    emit_op(decoder, (Op){.handler = run_special,
                          .d = operand->slot,
                          .site = (uint32_t)(decoder->block->count - (step->instruction - first)),
                          .variant = operand->storage,
                          .offset = special});
}

Operand resolve_source(Decoder *decoder, const PtxOperand *source, const Step *step) {
    Operand operand = {.storage = storage_for(source->type),
                       .type = source->type,
                       .negated = source->negated && source->type == TYPE_PRED};
    switch (source->kind) {
    case OPERAND_REGISTER:
        operand.storage = decoder->program->registers.items[source->index].storage;
        operand.slot = register_slot(decoder, source->index);
        operand.offset = source->value;
        break;
    case OPERAND_IMMEDIATE: resolve_constant(decoder, source, &operand); break;
    case OPERAND_FRAME: resolve_frame_address(decoder, source, &operand); break;
    case OPERAND_SPECIAL: resolve_special(decoder, source, step, &operand); break;
    default: break;
    }
    return operand;
}

Operand resolve_destination(Decoder *decoder, const PtxOperand *destination) {
    Operand operand = {.storage = storage_for(destination->type), .type = destination->type};
    if (destination->kind == OPERAND_REGISTER) {
        operand.storage = decoder->program->registers.items[destination->index].storage;
        operand.slot = register_slot(decoder, destination->index);
    } else {
        operand.slot = hold_slot(decoder, operand.storage);
    }
    return operand;
}
