// Which blocks ptxas schedules as one. It turns a branch around a few instructions into predicates,
// so that a warp issues them whether or not any lane takes part.
#include "lower/recipes.h"

// The most machine operations that ptxas 13 predicates. It is readier to where lanes may part, and
// where a global load can then be issued early and nothing is stored.
enum { UNIFORM_ARM = 6, DIVERGENT_ARM = 8, UNIFORM_ARMS = 10, DIVERGENT_ARMS = 14, WITH_LOAD = 24 };
enum { MAX_ARM_BLOCKS = 16, MAX_REGION_INSTRUCTIONS = 1 << 14 };

// Mostly absorbed by a reader, or only a new name.
static bool is_mostly_free(const PtxInstruction *instruction) {
    const PtxForm *form = instruction->form;
    switch (form->opcode) {
    case PTX_CVT: return !ptx_is_float(form->types[0]) && !ptx_is_float(form->types[1]);
    case PTX_AND:
    case PTX_OR:
    case PTX_NOT: return form->types[0] == TYPE_PRED;
    case PTX_LD: return !ptx_is_traced(instruction);
    case PTX_MOV:
    case PTX_CVTA:
    case PTX_MUL_WIDE:
    case PTX_SHL:
    case PTX_FNEG:
    case PTX_FABS:
    case PTX_BRA: return true;
    default: return false;
    }
}

uint32_t estimate_operations(const PtxBlock *block) {
    uint32_t operations = 0;
    FOR_EACH_INSTRUCTION (instruction, block)
        operations += is_mostly_free(instruction) ? 0 : least_operations(instruction->form);
    return operations;
}

// Whether a warp may wait in it for others, or its record be followed by an event.
static bool may_wait(const PtxBlock *block) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        const PtxForm *form = instruction->form;
        if ((form->traits & POLLS) || cost_of(form) == COST_MBARRIER ||
            cost_of(form) == COST_SLEEP || ((form->traits & ENDS_BLOCK) && form->opcode != PTX_BRA))
            return true;
    }
    return false;
}

static bool may_be_predicated(const PtxBlock *block, bool *has_load, bool *has_store) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        const PtxForm *form = instruction->form;
        if ((form->traits & (COLLECTIVE | ALIGNED)) || has_inner_branch(form))
            return false;
        *has_store |= (form->traits & WRITES) != 0;
        *has_load |=
            (form->traits & READS) && (form->space == SPACE_GLOBAL || form->space == SPACE_GENERIC);
    }
    return !may_wait(block);
}

static bool is_entered_only_from(const Facts *facts, uint32_t index, uint32_t first) {
    return facts->blocks[index].first_entry >= first && facts->blocks[index].last_entry < index;
}

static bool is_short_choice(const Facts *facts, uint32_t index) {
    const PtxBlock *head = block_at(facts, index);
    uint32_t join = facts->blocks[index].join, target = jump_target(head), operations = 0;
    if (target <= index || target > join || head->next != index + 1 ||
        join - index > MAX_ARM_BLOCKS || may_wait(head))
        return false;
    bool has_load = false, has_store = false, has_two_arms = false;
    for (uint32_t arm = index + 1; arm < join; arm++) {
        const PtxBlock *block = block_at(facts, arm);
        uint32_t to = jump_target(block);
        if (!is_entered_only_from(facts, arm, index) ||
            !may_be_predicated(block, &has_load, &has_store) ||
            (to != PTX_NONE && (to <= arm || to > join)) ||
            (block->next != PTX_NONE && (block->next <= arm || block->next > join)))
            return false;
        has_two_arms |= block->next != arm + 1 && arm + 1 < join && block->count > 1;
        operations += estimate_operations(block);
    }
    if (has_load && !has_store)
        return operations <= WITH_LOAD;
    if (has_divergent_operand(facts, ptx_block_end(head)))
        return operations <= (has_two_arms ? DIVERGENT_ARMS : DIVERGENT_ARM);
    return operations <= (has_two_arms ? UNIFORM_ARMS : UNIFORM_ARM);
}

static void predicate_choices(Facts *facts) {
    for (uint32_t index = 0; index < facts->program->blocks.count; index++) {
        uint32_t join = facts->blocks[index].join;
        if (facts->blocks[index].is_predicated || join == PTX_NONE ||
            !is_short_choice(facts, index))
            continue;
        for (uint32_t part = index; part < join; part++) {
            facts->blocks[part].is_predicated = true;
            facts->blocks[part].joins_next = part + 1 < join;
        }
    }
}

// Whether every lane that runs `index` runs the next block too, and no other.
static bool runs_into_next(const Facts *facts, uint32_t index, uint32_t first) {
    const PtxBlock *block = block_at(facts, index);
    if (index + 1 == facts->program->blocks.count || may_wait(block) ||
        facts->blocks[index + 1].first_entry == PTX_NONE ||
        !is_entered_only_from(facts, index + 1, first))
        return false;
    if (facts->blocks[index].is_predicated)
        return true;
    if (only_jumps(facts->program, index) && index != first)
        return false;
    if (!ptx_block_end(block))
        return block->next == index + 1;
    return block->next == PTX_NONE
               ? jump_target(block) == index + 1
               : block->next == index + 1 && only_jumps(facts->program, index + 1);
}

uint32_t region_exit(const Facts *facts, const BlockPlace *region) {
    bool ends_in_second_way = region->last != region->first &&
                              only_jumps(facts->program, region->last) &&
                              !facts->blocks[region->last - 1].is_predicated;
    return region->last - ends_in_second_way;
}

static void count_sites(const PtxBlock *block, BlockPlace *place) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (!ptx_is_traced(instruction))
            continue;
        place->sites++;
        if (access_kind(instruction->form) != OP_SHARED)
            place->sites_with_lines = place->sites;
    }
}

void find_regions(Facts *facts, BlockPlace *places) {
    predicate_choices(facts);
    for (uint32_t first = 0, last; first < facts->program->blocks.count; first = last + 1) {
        uint32_t size = block_at(facts, first)->count, sites = 0;
        for (last = first; facts->blocks[last].joins_next || runs_into_next(facts, last, first);
             last++) {
            size += block_at(facts, last + 1)->count;
            if (size > MAX_REGION_INSTRUCTIONS)
                break;
        }
        for (uint32_t index = first; index <= last; index++) {
            places[index] = (BlockPlace){first, last, (uint16_t)sites, .copies = 1};
            count_sites(block_at(facts, index), &places[index]);
            sites += places[index].sites;
        }
        places[first].is_empty = first == last && only_jumps(facts->program, first) &&
                                 facts->blocks[first].last_entry < first &&
                                 block_at(facts, facts->blocks[first].last_entry)->next == first;
    }
}
