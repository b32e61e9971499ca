// Names for values, by which a region computes each only once.
#include "lower/lowering.h"

Name fresh_name(Lowering *lowering) {
    return lowering->last_name = hash_mix(lowering->last_name, NAME_OF_ZERO);
}

Name operand_name(Lowering *lowering, const PtxOperand *operand) {
    Name offset = operand->is_address ? operand->value : 0;
    switch (operand->kind) {
    case OPERAND_REGISTER: return register_name(lowering, operand->index) + offset;
    case OPERAND_SPECIAL:
        return operand->index < SPECIAL_CLOCK ? hash_mix(NAME_OF_ZERO, operand->index)
                                              : fresh_name(lowering);
    case OPERAND_FRAME: return hash_mix(NAME_OF_ZERO, UINT64_MAX) + operand->value;
    default: return NAME_OF_ZERO + operand->value;
    }
}

static Name hash_text(Name name, const char *text) {
    for (; text && *text; text++)
        name = hash_mix(name, (uint8_t)*text);
    return name;
}

Name result_name(Lowering *lowering, const PtxInstruction *instruction) {
    const PtxForm *form = instruction->form;
    const PtxOperand *sources = instruction->sources;
    if (!(form->traits & PURE) || !instruction->source_count)
        return fresh_name(lowering);
    bool is_copy =
        form->opcode == PTX_MOV || (form->opcode == PTX_CVTA && form->space == SPACE_GLOBAL);
    if (is_copy && instruction->source_count == 1 && instruction->destination_count == 1 &&
        !sources[0].negated)
        return operand_name(lowering, sources);
    if (form->opcode == PTX_ADD && sources[1].kind == OPERAND_IMMEDIATE && !ptx_has(form, MOD_SAT))
        return operand_name(lowering, sources) +
               (Name)sign_extend(sources[1].value, ptx_bits(form->types[0]));
    Name name = hash_text(instruction->destination_count, form->spelling);
    for (uint32_t i = 0; i < instruction->source_count; i++)
        name = hash_text(
            hash_mix(hash_mix(name, sources[i].negated), operand_name(lowering, &sources[i])),
            sources[i].selector);
    return name;
}

static KnownValue *entry_for(const RegionGraph *graph, Name name) {
    for (uint64_t at = hash_mix(name, 0);; at++) {
        KnownValue *entry = &graph->known[at & (graph->known_capacity - 1)];
        if (!entry->name || entry->name == name)
            return entry;
    }
}

uint32_t find_known(const Lowering *lowering, Name name) {
    const KnownValue *entry = lowering->graph.known ? entry_for(&lowering->graph, name) : NULL;
    return entry && entry->name ? entry->value : NO_VALUE;
}

void make_known(Lowering *lowering, Name name, uint32_t value) {
    enum { FIRST_CAPACITY = 64 };
    RegionGraph *graph = &lowering->graph;
    if (++graph->known_count > graph->known_capacity / 2) {
        const KnownValue *old = graph->known;
        uint32_t old_capacity = graph->known_capacity;
        graph->known_capacity = MAX(4 * old_capacity, FIRST_CAPACITY);
        graph->known = ARENA_NEW(&lowering->scratch, KnownValue, graph->known_capacity);
        for (uint32_t i = 0; i < old_capacity; i++)
            if (old[i].name)
                *entry_for(graph, old[i].name) = old[i];
    }
    *entry_for(graph, name) = (KnownValue){name, value};
}
