// The machine operations that each instruction becomes, taken alone.
#pragma once

#include "lower/facts.h"

// What an instruction is to a reader that might absorb it.
typedef enum {
    ROLE_NONE,
    ROLE_SUM,
    ROLE_OFFSET, // a sum with an immediate
    ROLE_PRODUCT,
    ROLE_SCALE,  // a shift left by an immediate
    ROLE_EXTEND, // from 32 signed bits to 64
    ROLE_LOGIC,
    ROLE_FLAG,      // a predicate, as 0 or 1
    ROLE_ZERO_TEST, // of an integer
    ROLE_COMPARE,
    ROLE_FLOAT,
    ROLE_FLOAT_SUM,
    ROLE_FLOAT_PRODUCT,
    ROLE_SIGN,
} Role;

// Machine operations, a letter each. A capital waits for the capital before it; a small letter
// does too, but nothing waits for it. The last is a capital, and gives the result.
//   I integer    M integer multiply    A either of those pipes    F single    D double    H half
//   S special function    R special register    U the uniform datapath    N only an issue slot
//   B a branch, which nothing is moved across
//   Y a convergence barrier's start or end, needed only where lanes may part; V frees one
// An empty recipe passes its operand on.
typedef struct {
    const char *steps;
    Role role;
    const char *reciprocal; // steps that come first, and need only the divisor; or NULL
} Recipe;

typedef enum {
    COST_INT,
    COST_INT_ADD,
    COST_INT_MULTIPLY,
    COST_INT_DIVIDE,
    COST_INT_SEQUENCE,
    COST_LOGIC,
    COST_BIT_COUNT,
    COST_FLOAT,
    COST_FLOAT_SIGN,
    COST_FLOAT_DIVIDE,
    COST_FLOAT_ROOT,
    COST_SPECIAL_FUNCTION,
    COST_COMPARE,
    COST_MOVE,
    COST_CONVERT,
    COST_HINT,
    COST_SLEEP,
    COST_BRANCH,
    COST_BARRIER,
    // These have no recipe of letters.
    COST_TENSOR,
    COST_SHUFFLE,
    COST_FENCE,
    COST_ASYNC_COMMIT,
    COST_ASYNC_WAIT,
    COST_ASYNC_COPY,
    COST_LOAD,
    COST_STORE,
    COST_ATOMIC,
    COST_MBARRIER,
    COST_MATRIX_LOAD,
    COST_MATRIX_STORE,
    COST_TEXTURE,
} Cost;

// recipes.c
Cost cost_of(const PtxForm *form);
Recipe choose_recipe(const Gpu *gpu, const PtxInstruction *instruction);
bool has_inner_branch(const PtxForm *form);
uint32_t least_operations(const PtxForm *form);
const char *slow_path_steps(SlowPath path);

// pipes.c
MachineOp step_op(const Gpu *gpu, char letter);
MachineOp tensor_op(const Gpu *gpu, const PtxForm *form, uint32_t *count);
OpKind access_kind(const PtxForm *form);
MachineOp access_op(const Gpu *gpu, const PtxForm *form, uint32_t bytes);
uint32_t access_bytes(const PtxForm *form);
