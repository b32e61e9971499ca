// Pairs of instructions that are one machine operation. The reader takes over the operands of the
// instruction that it absorbs, which dies if no other reader is left.
#include "lower/lowering.h"

enum { MAX_FUSED_OPERANDS = 3 };

typedef struct {
    Role reader, absorbed;
    bool needs_only_reader;
    struct {
        const char *steps; // NULL for the reader's own
        Role role;
    } result;
} Fusion;

static const Fusion fusions[] = {
    {ROLE_FLOAT_SUM, ROLE_FLOAT_PRODUCT, false, {NULL, ROLE_FLOAT}}, // FFMA
    {ROLE_SUM, ROLE_PRODUCT, false, {"M", ROLE_NONE}},               // IMAD, IMAD.WIDE
    {ROLE_OFFSET, ROLE_PRODUCT, true, {"M", ROLE_NONE}},
    {ROLE_SUM, ROLE_SCALE, false, {NULL, ROLE_NONE}}, // LEA
    {ROLE_OFFSET, ROLE_SCALE, true, {NULL, ROLE_NONE}},
    {ROLE_SUM, ROLE_EXTEND, false, {NULL, ROLE_NONE}},
    {ROLE_SCALE, ROLE_EXTEND, false, {"M", ROLE_PRODUCT}},
    {ROLE_SUM, ROLE_SUM, true, {NULL, ROLE_NONE}}, // IADD3
    {ROLE_SUM, ROLE_OFFSET, true, {NULL, ROLE_NONE}},
    {ROLE_OFFSET, ROLE_SUM, true, {NULL, ROLE_NONE}},
    {ROLE_OFFSET, ROLE_OFFSET, false, {NULL, ROLE_OFFSET}},
    {ROLE_LOGIC, ROLE_LOGIC, true, {NULL, ROLE_NONE}},   // LOP3
    {ROLE_LOGIC, ROLE_COMPARE, true, {NULL, ROLE_NONE}}, // a comparison combines a predicate
    {ROLE_LOGIC, ROLE_ZERO_TEST, true, {NULL, ROLE_NONE}},
    {ROLE_ZERO_TEST, ROLE_LOGIC, true, {NULL, ROLE_NONE}}, // LOP3 sets a predicate
};

// Two offsets become one. Otherwise only a product is worth a second constant, which takes a move.
static bool absorb(const Lowering *lowering, Role reader, Values *operands, uint32_t index) {
    const Node *node = node_at(lowering, operands->items[index]);
    EdgeSpan taken = node->operands;
    bool adds_constant = node->constant && (reader != ROLE_OFFSET || node->role != ROLE_OFFSET);
    uint32_t constants = operands->constant_count + adds_constant;
    bool is_product = node->role == ROLE_FLOAT_PRODUCT || node->role == ROLE_SIGN ||
                      (node->role == ROLE_PRODUCT && reader == ROLE_SUM);
    if (operands->count - 1 + taken.count + constants > MAX_FUSED_OPERANDS ||
        (constants > 1 && !is_product))
        return false;
    if (adds_constant)
        add_constant(operands, node->constant);
    operands->items[index] = operands->items[--operands->count];
    for (uint32_t i = 0; i < taken.count; i++)
        add_value(operands, edge_at(lowering, taken, i));
    return true;
}

// Negation and absolute value are modifiers of a floating-point operand.
static void absorb_signs(const Lowering *lowering, Values *operands) {
    for (uint32_t i = operands->count; i--;)
        if (node_at(lowering, operands->items[i])->role == ROLE_SIGN)
            absorb(lowering, ROLE_FLOAT, operands, i);
}

void fuse_operands(Lowering *lowering, Recipe *recipe, Values *operands) {
    if (recipe->role >= ROLE_COMPARE)
        absorb_signs(lowering, operands);
    for (const Fusion *fusion = fusions; fusion < fusions + COUNT_OF(fusions); fusion++) {
        for (uint32_t i = 0; fusion->reader == recipe->role && i < operands->count; i++) {
            const Node *node = node_at(lowering, operands->items[i]);
            if (node->role != fusion->absorbed || (fusion->needs_only_reader && !node->read_once) ||
                !absorb(lowering, recipe->role, operands, i))
                continue;
            recipe->role = fusion->result.role;
            if (fusion->result.steps)
                recipe->steps = fusion->result.steps;
            return;
        }
    }
}

// An access adds an immediate to its address itself.
uint32_t fold_offset(const Lowering *lowering, uint32_t address) {
    if (address == NO_VALUE || node_at(lowering, address)->role != ROLE_OFFSET)
        return address;
    EdgeSpan operands = node_at(lowering, address)->operands;
    return operands.count ? edge_at(lowering, operands, 0) : NO_VALUE;
}
