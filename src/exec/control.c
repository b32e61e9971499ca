#include "exec/control.h"

#include "exec/decoders.h"
#include "exec/events.h"
#include "exec/lanes.h"

enum { MAX_SLEEP_NS = 1000000 };

static BlockEnd end_of(PtxOpcode opcode) {
    switch (opcode) {
    case PTX_BRA: return END_BRANCH;
    case PTX_BRX: return END_TABLE;
    case PTX_CALL: return END_CALL;
    case PTX_RET: return END_RETURN;
    case PTX_EXIT: return END_EXIT;
    case PTX_TRAP:
    case PTX_BRKPT: return END_TRAP;
    default: return END_BARRIER;
    }
}

// The op is dropped; its variant tells the decoder how the block ends.
void decode_control(Decoder *decoder, Op *op, Step *step) {
    const PtxForm *form = step->form;
    uint32_t sources = step->instruction->source_count;
    op->variant = end_of(form->opcode);
    if (op->variant != END_BARRIER)
        return;
    bool reduces = ptx_has(form, MOD_RED);
    if (reduces && (step->sources[sources - 1].storage != CLASS_PREDICATE ||
                    (form->operation == MOD_POPC) != (form->types[0] == TYPE_U32)))
        decode_fail(decoder, ERROR_INVALID,
                    "a barrier reduces a predicate, by popc to .u32 or by and or or to .pred");
    if (ptx_has(form, MOD_ARRIVE) && sources < 2)
        decode_fail(decoder, ERROR_INVALID, "%s needs a thread count", form->spelling);
    step->detail = sources - reduces > 1 ? &step->sources[1] : NULL;
}

static const Op *run_sleep(Runner *run, const Op *op) {
    uint32_t longest = 0;
    FOR_EACH_BIT (lane, run->active)
        longest = MAX(longest, MIN(words_at(run, op->a)[lane], MAX_SLEEP_NS));
    run->warp->clock += (uint64_t)(longest * run->grid->gpu->clock_mhz / 1000);
    emit_late_event(run, TRACE_SLEEP, 0, longest);
    return op + 1;
}

void decode_sleep(Decoder *decoder, Op *op, Step *step) {
    (void)decoder;
    (void)step;
    op->handler = run_sleep;
}

static bool branch_by_table(Runner *run, const CodeBlock *block, Group group) {
    const Step *step = block->end_step;
    const uint32_t *choices = words_at(run, step->sources[0].slot);
    uint32_t targets = step->instruction->source_count - 1;
    bool splits = false;
    FOR_EACH_BIT (lane, group.lanes) {
        if (choices[lane] >= targets)
            return fault(run, step, lane, FAULT_INVALID_PC,
                         "a jump chose entry %u of a table of %u targets", choices[lane], targets);
        Group part = group;
        part.lanes = lane_bit(lane);
        group_move(run->code, &part, step->instruction->sources[1 + choices[lane]].index);
        groups_add(run->warp, part);
        splits |= choices[lane] != choices[lowest_bit(group.lanes)];
    }
    count_at(run, block->end_site, COUNTER_DIVERGENT_BRANCHES, splits);
    return true;
}

bool end_block(Runner *run, Group group) {
    const CodeBlock *block = &run->code->blocks[group.block];
    LaneMask passing = group.lanes & ~(*mask_at(run, block->condition) ^ block->inversion);
    if (passing) {
        Group rest = group;
        rest.lanes = passing;
        group_move(run->code, &rest, block->next);
        groups_add(run->warp, rest);
        group.lanes &= ~passing;
        if (!group.lanes)
            return true;
    }
    switch (block->end) {
    case END_BARRIER: return barrier_arrive(run, group);
    case END_TABLE: return branch_by_table(run, block, group);
    case END_CALL: return call_function(run, group);
    case END_TRAP:
        return fault(run, block->end_step, lowest_bit(group.lanes), FAULT_TRAP,
                     "the kernel stopped itself with %s", block->end_step->form->spelling);
    default: break;
    }
    if (block->end == END_RETURN && group_depth(&group))
        return return_from_function(run, group);
    run->warp->live &= ~group.lanes;
    run->wrote = true;
    if (!run->warp->live)
        run->block->live &= ~lane_bit(run->warp->index);
    if (run->warp->partial_barriers | run->block->open_barriers)
        barrier_note_exit(run);
    return true;
}
