// Instructions that have a trace site, as operations of the load-store unit.
#include "lower/lowering.h"

static unsigned memory_kinds(const PtxForm *form) {
    if (cost_of(form) == COST_MBARRIER)
        return 1U << MEMORY_SHARED;
    switch (form->space) {
    case SPACE_GLOBAL: return 1U << MEMORY_GLOBAL;
    case SPACE_SHARED: return 1U << MEMORY_SHARED;
    case SPACE_LOCAL: return 1U << MEMORY_LOCAL;
    case SPACE_GENERIC: return (unsigned)low_bits(MEMORY_KINDS);
    default: return 0;
    }
}

// Where every lane provably adds to one integer, ptxas has the warp sum its lanes first.
static bool combines_lanes(const PtxForm *form, uint32_t address) {
    return address == NO_VALUE && form->operation == MOD_ADD && !ptx_is_float(form->types[0]);
}

static void order_access(Lowering *lowering, const PtxForm *form, MemoryAccess access) {
    bool is_read_only = ptx_has(form, MOD_NC) || form->opcode == PTX_LDU ||
                        (cost_of(form) == COST_TEXTURE && form->opcode != PTX_SULD);
    if ((form->traits & POLLS) || ptx_has(form, MOD_VOLATILE))
        access.bytes = 0;
    if (form->traits & (WRITES | POLLS))
        order_store(lowering, memory_kinds(form), access);
    else if (!is_read_only)
        order_load(lowering, memory_kinds(form), access);
}

// Where the whole warp reads one constant, the uniform datapath loads it.
bool is_uniform_load(const Lowering *lowering, const PtxInstruction *instruction) {
    const Facts *facts = &lowering->facts;
    return facts->gpu->compute_capability >= 75 &&
           !facts->blocks[lowering->origin.block].diverged_until &&
           !has_divergent_operand(facts, instruction);
}

// Stores leave their data to the last of a vector. False for the access that does the work.
static bool joins_vector(Lowering *lowering, Values *operands) {
    Merge *merge = &lowering->merges[lowering->origin.index];
    Merge *leader = merge->bytes ? &lowering->merges[merge->leader] : merge;
    for (uint32_t i = 0; i < merge->data_count; i++)
        add_value(operands, merge->data[i]);
    if (leader > merge && operands->count)
        leader->data[leader->data_count++] = operands->items[0];
    return leader != merge;
}

// `operands` holds all but the addresses.
uint32_t translate_access(Lowering *lowering, Values *operands) {
    const PtxInstruction *instruction = current_instruction(lowering);
    const PtxForm *form = instruction->form;
    Merge *merge = &lowering->merges[lowering->origin.index];
    uint16_t site = (uint16_t)lowering->graph.sites++;
    if (form->opcode == PTX_ST || cost_of(form) == COST_ATOMIC)
        load_constants(lowering, operands, 0);
    if (joins_vector(lowering, operands))
        return lowering->merges[merge->leader].node;

    MemoryAccess access = {0};
    uint32_t base = NO_VALUE;
    for (uint32_t i = instruction->source_count; i--;) {
        const PtxOperand *source = &instruction->sources[i];
        if (!source->is_address)
            continue;
        bool in_register = source->kind == OPERAND_REGISTER;
        base =
            fold_offset(lowering, in_register ? read_register(lowering, source->index) : NO_VALUE);
        add_value(operands, base);
        access.address = operand_name(lowering, source);
        if (cost_of(form) == COST_LOAD || form->opcode == PTX_ST)
            access.bytes = access_bytes(form);
    }
    if (form->space == SPACE_CONST && is_uniform_load(lowering, instruction))
        return expand(lowering, "U", operands, false);

    MachineOp op = access_op(lowering->facts.gpu, form, merge->bytes ? merge->bytes : access.bytes);
    op.site = site;
    if (op.kind != OP_SHARED)
        lowering->graph.sites_with_lines = lowering->graph.sites;
    if (op.kind == OP_ATOMIC && combines_lanes(form, base))
        op.flags |= COMBINES_LANES;
    if (merge->bytes) { // it may be any of the vector's parts
        access.address -= merge->bytes - access.bytes;
        access.bytes = 2 * merge->bytes - access.bytes;
    }
    if (ptx_has(form, MOD_RELEASE) || ptx_has(form, MOD_ACQ_REL))
        access.bytes = 0;
    merge->node = access.node = add_node(lowering, op, operands);
    Node *node = node_at(lowering, access.node);
    node->has_effect = true; // execution counted its sectors, so the caches must see them
    if (op.kind != OP_SHARED && (ptx_has(form, MOD_RELEASE) || ptx_has(form, MOD_ACQ_REL)))
        node->extra_wait = SLOT_WRITES;
    order_access(lowering, form, access);
    return access.node;
}
