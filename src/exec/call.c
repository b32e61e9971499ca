// Calls and returns. Each lane has its own stack, so lanes may recurse to different depths.
#include <inttypes.h>

#include "exec/control.h"
#include "exec/decoders.h"
#include "exec/lanes.h"

// The least that a call takes, as a return address would on a card. It bounds the depth.
enum { LEAST_FRAME_BYTES = 16 };

typedef struct {
    uint32_t block; // that made the call
    uint32_t frame, top;
} Return;

static uint64_t *frame_pointers(const Runner *run) {
    return longs_at(run, run->code->frame_pointer);
}

static uint8_t *local_memory(const Runner *run, unsigned lane) {
    return run->warp->local + (size_t)lane * run->grid->stack_bytes;
}

uint8_t *local_frame(const Runner *run, unsigned lane) {
    return local_memory(run, lane) + (run->code->has_stack ? frame_pointers(run)[lane] : 0);
}

static bool grow_stack(Runner *run, const Step *step, unsigned lane, uint64_t bytes,
                       uint64_t alignment, uint64_t *start) {
    uint32_t *top = &run->warp->stacks->top[lane];
    *start = round_up(*top, alignment);
    if (bytes > run->grid->stack_bytes || *start + bytes > run->grid->stack_bytes)
        return fault(run, step, lane, FAULT_STACK_OVERFLOW,
                     "stack overflow: the thread needs more than its %u bytes; raise the limit "
                     "with cudaDeviceSetLimit(cudaLimitStackSize, ...)",
                     run->grid->launch.stack_limit);
    *top = (uint32_t)(*start + bytes);
    return true;
}

static void copy_spans(uint8_t *to, const PtxSpans *to_spans, const uint8_t *from,
                       const PtxSpans *from_spans) {
    for (uint32_t i = 0; i < MIN(to_spans->count, from_spans->count); i++) {
        PtxSpan target = to_spans->items[i], source = from_spans->items[i];
        memmove(to + target.offset, from + source.offset, MIN(target.bytes, source.bytes));
    }
}

static void pop(Text *stack, void *bytes, size_t length) {
    stack->length -= length;
    memcpy(bytes, stack->bytes + stack->length, length);
}

static Operand saved_register(const Runner *run, const PtxFunction *function, int storage,
                              uint32_t index) {
    static const PtxType types[] = {TYPE_PRED, TYPE_B32, TYPE_B64};
    return (Operand){persistent_slot(run->code, storage, function->first_slot[storage] + index),
                     storage, types[storage], false, 0};
}

// A function has one set of registers, so one that is entered again saves those of the outer call.
static void save_registers(const Runner *run, const PtxFunction *function, unsigned lane) {
    for (int storage = 0; storage < CLASS_COUNT; storage++) {
        for (uint32_t i = 0; i < function->slot_count[storage]; i++) {
            Operand saved = saved_register(run, function, storage, i);
            uint64_t value = read_lane(run, &saved, lane);
            text_append(&run->warp->stacks->returns[lane], &value, sizeof value);
        }
    }
}

static void restore_registers(const Runner *run, const PtxFunction *function, unsigned lane) {
    for (int storage = CLASS_COUNT; storage--;) {
        for (uint32_t i = function->slot_count[storage]; i--;) {
            Operand saved = saved_register(run, function, storage, i);
            uint64_t value;
            pop(&run->warp->stacks->returns[lane], &value, sizeof value);
            write_lane(run, &saved, lane, value);
        }
    }
}

static const PtxFunction *find_callee(Runner *run, const Step *step, const PtxCall *call,
                                      unsigned lane) {
    const PtxProgram *program = run->code->program;
    if (call->function != PTX_NONE)
        return &program->functions.items[call->function];
    uint64_t address = read_lane(run, step->sources, lane);
    for (uint32_t i = 1; i < program->functions.count; i++)
        if (program->functions.items[i].address == address)
            return &program->functions.items[i];
    fault(run, step, lane, FAULT_INVALID_PC,
          "a call through the pointer 0x%" PRIx64
          ", which is no device function of this module; one from another file needs -rdc=true",
          address);
    return NULL;
}

static void resume(Runner *run, unsigned lane, uint32_t depth, uint32_t block) {
    groups_add(run->warp, (Group){rank_of(depth, block), lane_bit(lane), block, GROUP_READY, 0});
}

bool call_function(Runner *run, Group group) {
    const CodeBlock *block = &run->code->blocks[group.block];
    const Step *step = block->end_step;
    const PtxCall *call = &run->code->program->calls.items[step->instruction->call];
    if (call->builtin) {
        group_move(run->code, &group, block->next);
        groups_add(run->warp, group);
        return call_builtin(run, step, call, group.lanes);
    }
    FOR_EACH_BIT (lane, group.lanes) {
        const PtxFunction *callee = find_callee(run, step, call, lane);
        if (!callee)
            return false;
        Return back = {group.block, (uint32_t)frame_pointers(run)[lane],
                       run->warp->stacks->top[lane]};
        uint64_t frame;
        if (!grow_stack(run, step, lane, MAX(callee->frame_bytes, LEAST_FRAME_BYTES),
                        callee->frame_alignment, &frame))
            return false;
        Text *stack = &run->warp->stacks->returns[lane];
        if (callee->reentrant)
            save_registers(run, callee, lane);
        text_append(stack, &back, sizeof back);
        if (stack->failed)
            return fault_no_memory(run);
        copy_spans(local_memory(run, lane) + frame, &callee->parameters, local_frame(run, lane),
                   &call->arguments);
        frame_pointers(run)[lane] = frame;
        resume(run, lane, group_depth(&group) + 1, callee->first_block);
    }
    return true;
}

bool return_from_function(Runner *run, Group group) {
    const PtxProgram *program = run->code->program;
    const PtxFunction *callee =
        &program->functions.items[program->blocks.items[group.block].function];
    FOR_EACH_BIT (lane, group.lanes) {
        Return back;
        pop(&run->warp->stacks->returns[lane], &back, sizeof back);
        if (callee->reentrant)
            restore_registers(run, callee, lane);
        const CodeBlock *caller = &run->code->blocks[back.block];
        const PtxCall *call = &program->calls.items[caller->end_step->instruction->call];
        copy_spans(local_memory(run, lane) + back.frame, &call->results, local_frame(run, lane),
                   &callee->results);
        frame_pointers(run)[lane] = back.frame;
        run->warp->stacks->top[lane] = back.top;
        resume(run, lane, group_depth(&group) - 1, caller->next);
    }
    return true;
}

static const Op *run_stack(Runner *run, const Op *op) {
    const Step *step = op->step;
    FOR_EACH_BIT (lane, run->active) {
        uint32_t *top = &run->warp->stacks->top[lane];
        uint64_t value = *top;
        if (step->form->opcode == PTX_STACKRESTORE) {
            value = read_lane(run, step->sources, lane);
            if (value > *top || value < frame_pointers(run)[lane])
                return fault(run, step, lane, FAULT_ILLEGAL_INSTRUCTION,
                             "stackrestore needs a value from this call's stacksave");
            *top = (uint32_t)value;
            continue;
        }
        if (step->form->opcode == PTX_ALLOCA &&
            !grow_stack(run, step, lane, read_lane(run, step->sources, lane), op->offset, &value))
            return NULL;
        write_lane(run, step->destinations, lane, value);
    }
    return op + 1;
}

void decode_stack(Decoder *decoder, Op *op, Step *step) {
    const PtxInstruction *instruction = step->instruction;
    op->offset = LEAST_FRAME_BYTES;
    if (instruction->source_count > 1 && instruction->sources[1].kind != OPERAND_IMMEDIATE)
        decode_fail(decoder, ERROR_INVALID, "the alignment of alloca must be a constant");
    if (instruction->source_count > 1)
        op->offset = MAX(op->offset, (uint32_t)instruction->sources[1].value);
    op->handler = run_stack;
}
