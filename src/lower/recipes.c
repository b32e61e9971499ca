// The machine operations that ptxas makes of each arithmetic instruction, chosen by the opcode
// table's cost column. Long sequences follow the usual path, without denormals or overflow.
#include "lower/recipes.h"

#include <string.h>

static const uint8_t costs[PTX_OPCODE_COUNT] = {
#define ALU(id, mnemonic, modifiers, types, operands, since, cost, ...) [PTX_##id] = COST_##cost,
#define OP(id, mnemonic, modifiers, types, operands, since, cost, ...) [PTX_##id] = COST_##cost,
#define REFUSED(prefix, feature)
#include "ptx/opcodes.def"
};

Cost cost_of(const PtxForm *form) {
    return costs[form->opcode];
}

static Recipe plain(const char *steps) {
    return (Recipe){.steps = steps, ROLE_NONE};
}

static bool is_long(const PtxForm *form) {
    return ptx_bits(form->types[0]) == 64;
}

static bool second_is_immediate(const PtxInstruction *instruction) {
    return instruction->source_count > 1 && instruction->sources[1].kind == OPERAND_IMMEDIATE;
}

static bool second_is_power_of_two(const PtxInstruction *instruction) {
    return second_is_immediate(instruction) && count_bits(instruction->sources[1].value) == 1;
}

static Recipe integer(const PtxInstruction *instruction) {
    const PtxForm *form = instruction->form;
    if (form->opcode == PTX_SHL && second_is_immediate(instruction))
        return (Recipe){.steps = is_long(form) ? "aI" : "A", ROLE_SCALE};
    if (form->opcode == PTX_SELP && !is_long(form) && second_is_immediate(instruction) &&
        instruction->sources[0].kind == OPERAND_IMMEDIATE &&
        instruction->sources[0].value + instruction->sources[1].value == 1)
        return (Recipe){.steps = "I", ROLE_FLAG};
    if (form->opcode == PTX_ABS && is_long(form))
        return plain("IiAiI");
    if (form->opcode == PTX_MIN || form->opcode == PTX_MAX)
        return plain(is_long(form) ? "IIiI" : "I");
    return plain(is_long(form) ? "iI" : "I");
}

static Recipe sum(const PtxInstruction *instruction) {
    if (ptx_has(instruction->form, MOD_SAT))
        return plain("IiII");
    return (Recipe){.steps = is_long(instruction->form) ? "IA" : "A",
                    second_is_immediate(instruction) ? ROLE_OFFSET : ROLE_SUM};
}

static Recipe product(const PtxInstruction *instruction) {
    const PtxForm *form = instruction->form;
    bool is_high = ptx_has(form, MOD_HI);
    if (is_long(form))
        return plain(is_high ? "MmMiMAM" : second_is_immediate(instruction) ? "mMA" : "mMMA");
    bool has_addend = form->opcode != PTX_MUL && form->opcode != PTX_MUL_WIDE;
    return (Recipe){.steps = "M", has_addend || is_high ? ROLE_NONE : ROLE_PRODUCT};
}

// A float reciprocal is refined, and the quotient corrected twice. nvcc has already made
// multiplications of divisions by constants; ptxas does not.
static Recipe quotient(const PtxInstruction *instruction) {
    const PtxForm *form = instruction->form;
    bool is_signed = ptx_is_signed(form->types[0]);
    if (!is_signed && second_is_power_of_two(instruction))
        return plain("I");
    if (is_long(form))
        return plain("NiSSISMmMmIaMiMmMIaMmMmIaMiMmMIaMmMiMIaMmMmIiIiaIiIiIiaIiIiIiaiInI");
    if (is_signed)
        return (Recipe){.steps = "iiIMMIaiIiaaI", .reciprocal = "IiSSISaaMM"};
    return (Recipe){.steps = "MAMIaiIiI", .reciprocal = "iaSSISaMM"};
}

static Recipe logic(const PtxForm *form) {
    if (form->opcode == PTX_NOT && form->types[0] == TYPE_PRED)
        return plain("");
    return (Recipe){.steps = is_long(form) ? "iI" : "I", ROLE_LOGIC};
}

static const char *float_step(PtxType type) {
    return type == TYPE_F64 ? "D" : type == TYPE_F32 ? "F" : "H";
}

// An explicit rounding mode forbids contraction.
static Recipe float_arithmetic(const PtxForm *form) {
    Role role = ROLE_FLOAT;
    if (form->rounding == MOD_NONE)
        role = form->opcode == PTX_FMUL ? ROLE_FLOAT_PRODUCT : ROLE_FLOAT_SUM;
    return (Recipe){.steps = float_step(form->types[0]), role};
}

static Recipe float_quotient(const PtxForm *form) {
    if (is_long(form))
        return plain("vyaSiDDDDDDDDFIyB");
    if (ptx_has(form, MOD_APPROX) && ptx_has(form, MOD_FTZ))
        return plain("SF");
    if (form->rounding == MOD_NONE)
        return plain(ptx_has(form, MOD_APPROX) ? "IfFSF" : "iIfffFSF");
    return plain("vyiSFFFFFyB");
}

// Unless it may flush them, the unit's operand is scaled out of the denormals and back.
static Recipe approximation(const PtxForm *form) {
    if (form->opcode == PTX_SIN || form->opcode == PTX_COS)
        return plain("FS");
    if (form->types[0] == TYPE_F16X2 || form->types[0] == TYPE_BF16X2)
        return plain("sSI");
    bool is_scaled =
        form->types[0] == TYPE_F32 && form->opcode != PTX_TANH && !ptx_has(form, MOD_FTZ);
    if (is_scaled && form->opcode == PTX_RCP)
        return plain("aiIiIFSF");
    return plain(is_scaled ? "IFSF" : "S");
}

static Recipe float_root(const PtxForm *form) {
    if (is_long(form) && !(ptx_has(form, MOD_APPROX) && ptx_has(form, MOD_FTZ)))
        return plain(form->opcode == PTX_SQRT ? "vyaaSiiDDDDDDiaDDyB" : "vySiiDDDDDyB");
    if (ptx_has(form, MOD_APPROX))
        return approximation(form);
    return plain(form->opcode == PTX_SQRT ? "vyiiSfFFFyB" : "vyiiiSFFFyB");
}

static Recipe comparison(const PtxInstruction *instruction) {
    const PtxForm *form = instruction->form;
    PtxType type = form->opcode == PTX_SET ? form->types[1] : form->types[0];
    if (type == TYPE_F64 && (form->opcode == PTX_FMIN || form->opcode == PTX_FMAX))
        return (Recipe){.steps = "aaDiiaI", ROLE_FLOAT};
    if (ptx_is_float(type) && type != TYPE_F32)
        return (Recipe){.steps = float_step(type), ROLE_FLOAT};
    if (form->opcode == PTX_SETP && ptx_bits(type) < 64 && second_is_immediate(instruction) &&
        !instruction->sources[1].value &&
        (form->comparison == MOD_EQ || form->comparison == MOD_NE))
        return (Recipe){.steps = "I", ROLE_ZERO_TEST};
    if (form->opcode == PTX_SETP || form->opcode == PTX_FSETP)
        return (Recipe){.steps = ptx_bits(type) == 64 ? "II" : "I", ROLE_COMPARE};
    return (Recipe){.steps = form->opcode == PTX_SET ? "II" : "I", ROLE_FLOAT};
}

// Whole registers are only renamed; smaller parts are packed by a permutation.
static Recipe move(const PtxInstruction *instruction) {
    const PtxForm *form = instruction->form;
    if (!instruction->source_count)
        return plain("");
    const PtxOperand *source = &instruction->sources[0];
    if (source->kind == OPERAND_SPECIAL)
        return plain("R");
    if (form->opcode == PTX_CVTA)
        return plain(form->space == SPACE_GLOBAL || ptx_has(form, MOD_TO) ? "" : "IA");
    return plain(instruction->source_count > 1 && ptx_bits(source->type) < 32 ? "I" : "");
}

static Recipe integer_conversion(const PtxForm *form) {
    unsigned to = ptx_bits(form->types[0]), from = ptx_bits(form->types[1]);
    if (ptx_has(form, MOD_SAT) || (from < 32 && to > from))
        return plain("I");
    return to > from && ptx_is_signed(form->types[1]) ? (Recipe){.steps = "I", ROLE_EXTEND}
                                                      : plain("");
}

static Recipe conversion(const Gpu *gpu, const PtxForm *form) {
    PtxType to = form->types[0], from = form->types[1];
    if (form->opcode != PTX_CVT)
        return plain("I");
    if (!ptx_is_float(to) && !ptx_is_float(from))
        return integer_conversion(form);
    if (to == TYPE_F64 || from == TYPE_F64)
        return plain(gpu->fp64_lanes < gpu->sfu_lanes ? "D" : "S");
    if (to == from && form->rounding == MOD_NONE)
        return plain(float_step(to));
    if (to == TYPE_F32 && (from == TYPE_F16 || from == TYPE_BF16))
        return plain(from == TYPE_F16 ? "H" : "A");
    if (to == TYPE_F32 && !ptx_is_float(from) && ptx_bits(from) == 32)
        return plain(gpu->compute_capability >= 86 ? "I" : "S");
    bool packs = from == TYPE_F32 && (to == TYPE_F16 || to == TYPE_BF16);
    return plain(packs && gpu->compute_capability >= 80 ? "I" : "S");
}

Recipe choose_recipe(const Gpu *gpu, const PtxInstruction *instruction) {
    const PtxForm *form = instruction->form;
    switch (cost_of(form)) {
    case COST_INT: return integer(instruction);
    case COST_INT_ADD: return sum(instruction);
    case COST_INT_MULTIPLY: return product(instruction);
    case COST_INT_DIVIDE: return quotient(instruction);
    case COST_INT_SEQUENCE:
        if (form->opcode == PTX_MUL24 || form->opcode == PTX_MAD24)
            return plain(second_is_immediate(instruction) ? "IM" : "iIM");
        return plain(is_long(form) ? "iIiI" : "II");
    case COST_LOGIC: return logic(form);
    case COST_BIT_COUNT: return plain(is_long(form) ? "sSI" : form->opcode == PTX_CLZ ? "SA" : "S");
    case COST_FLOAT: return float_arithmetic(form);
    case COST_FLOAT_SIGN: return (Recipe){.steps = float_step(form->types[0]), ROLE_SIGN};
    case COST_FLOAT_DIVIDE: return float_quotient(form);
    case COST_FLOAT_ROOT: return float_root(form);
    case COST_SPECIAL_FUNCTION: return approximation(form);
    case COST_COMPARE: return comparison(instruction);
    case COST_MOVE: return move(instruction);
    case COST_CONVERT: return conversion(gpu, form);
    default: return plain("N"); // the trace prices the waits of barriers, branches and sleep
    }
}

bool has_inner_branch(const PtxForm *form) {
    switch (cost_of(form)) {
    case COST_INT_DIVIDE: return is_long(form);
    case COST_FLOAT_DIVIDE: return form->rounding != MOD_NONE;
    case COST_FLOAT_ROOT: return strchr(float_root(form).steps, 'B') != NULL;
    default: return false;
    }
}

// Roughly, before its operands are looked at.
uint32_t least_operations(const PtxForm *form) {
    enum { INTEGER_DIVISION = 18 };
    switch (cost_of(form)) {
    case COST_INT_DIVIDE: return INTEGER_DIVISION;
    case COST_FLOAT_DIVIDE: return (uint32_t)strlen(float_quotient(form).steps);
    case COST_FLOAT_ROOT: return (uint32_t)strlen(float_root(form).steps);
    case COST_SPECIAL_FUNCTION: return (uint32_t)strlen(approximation(form).steps);
    default: return 1;
    }
}

// From the call to the return. The first sorts out the operands and leaves early.
const char *slow_path_steps(SlowPath path) {
    static const char *const steps[SLOW_PATH_COUNT] = {
        [SLOW_PATH_SPECIAL] = "aBIninIaiaIiIIaNIiINIBSnaaaB",
        [SLOW_PATH_SCALED] = "aBIninIaiaIiIIaNIiININIiiININIINIiaFfaIAifSmiaFFFFFFIIAIIBAnnaaaB",
        [SLOW_PATH_DOUBLE] = "aBiIiiaIiianIiDiDSiiDDiiDDDiiDDiIDIIBDNDNINIiaBnaaaaB",
    };
    return steps[path];
}
