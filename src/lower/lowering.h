// What the passes of lowering share. Each block becomes a graph of nodes, one for each machine
// operation, which is then pruned, scheduled and emitted.
#pragma once

#include "lower/code.h"

// A value is the index of the node that computes it. Constants need no node and no waiting.
#define NO_VALUE UINT32_MAX

// What is true of a register throughout the program.
typedef struct {
    bool constant; // an immediate, a parameter or a launch dimension: an operand of its readers
    bool uniform;  // computed from such and the block's index alone, so that no thread need hold it
    bool loaded;   // somewhere, from global memory
    bool late;     // in the blocks lowered so far, it may come from such a load
    bool reached;  // the next two are set
    uint8_t known_bits, low_value; // how many of its lowest bits are always the same, and those
} RegisterFacts;

typedef struct {
    uint32_t carried;    // registers that are live on the way in
    bool joins_next;     // only predicated branches lie between it and the next
    bool precedes_loads; // of blocks so joined, which ptxas would hoist into it
} BlockFacts;

// What an instruction is to a reader that might absorb it.
typedef enum {
    ROLE_NONE,
    ROLE_SUM,
    ROLE_OFFSET, // a sum with an immediate
    ROLE_PRODUCT,
    ROLE_SCALE,  // a shift left by an immediate
    ROLE_EXTEND, // from 32 signed bits to 64
    ROLE_LOGIC,
    ROLE_COMPARE,
    ROLE_FLOAT,
    ROLE_FLOAT_SUM,
    ROLE_FLOAT_PRODUCT,
    ROLE_SIGN,
} Role;

// Machine operations, a letter each. A capital waits for the capital before it; a small letter
// does too, but nothing waits for it. The last is a capital, and gives the result.
//   I integer    M integer multiply    A either of those pipes    F single    D double    H half
//   S special function    R special register    B a branch past a slow path    N only an issue slot
// An empty recipe passes its operand on.
typedef struct {
    const char *steps;
    Role role;
} Recipe;

typedef struct {
    uint32_t items[PTX_MAX_OPERANDS * 2 + 4];
    uint32_t count;
} Values;

typedef struct {
    uint32_t first, count; // in the graph's `edges`
} EdgeSpan;

typedef struct {
    MachineOp op;
    EdgeSpan inputs;
    EdgeSpan after;      // nodes that it must follow, without waiting for their results
    uint32_t origin;     // its instruction
    uint32_t live_in;    // not an operation, but this register as the block found it; or PTX_NONE
    uint32_t part_of;    // a later node, with which it lives or dies; or NO_VALUE
    uint16_t extra_wait; // a slot with a fixed meaning
    uint8_t width;       // registers that its result takes, or that a live-in frees
    bool either_pipe, has_effect;

    // For fusion: the instruction that it completes.
    Role role;
    EdgeSpan operands;
    bool read_once;

    bool alive, leaves_block;
    uint32_t readers;
} Node;

// A persistent register that the block wrote, and its last value there.
typedef struct {
    uint32_t reg, value;
} LiveOut;

typedef struct {
    uint32_t node, base;
    int64_t offset;
    uint32_t bytes; // 0: it may touch anything
} MemoryAccess;

typedef enum { MEMORY_GLOBAL, MEMORY_SHARED, MEMORY_LOCAL, MEMORY_KINDS } MemoryKind;

typedef struct {
    LIST(Node) nodes; // each after all that it depends on
    LIST(uint32_t) edges;
    LIST(LiveOut) live_outs;
    LIST(MemoryAccess) stores[MEMORY_KINDS];
    LIST(uint32_t) loads[MEMORY_KINDS]; // since the last store
    uint32_t last;                      // the node that must come last, or NO_VALUE
} BlockGraph;

// A register in the block at hand.
typedef struct {
    uint32_t block; // plus one; the rest is stale in any other
    uint32_t value, live_in;
    uint32_t writer; // the instruction that gave it that value
    bool written;
} RegisterState;

// How an access to shared memory joins its neighbours in one vector access.
typedef struct {
    uint32_t leader; // the instruction that performs it
    uint32_t bytes;  // of the whole; 0 where it stands alone
    uint32_t node;   // of a leader, once it has one
} Merge;

typedef struct {
    const PtxProgram *program;
    const Gpu *gpu;
    Lowered *code;
    Arena lasting, scratch; // for the program, and for one block
    RegisterFacts *facts;
    RegisterState *states;
    BlockFacts *block_facts;
    uint32_t register_limit; // that ptxas had, or used
    bool registers_known;

    uint32_t block, instruction;
    BlockGraph graph;
    Merge *merges; // for each instruction of the block
} Lowering;

typedef struct {
    uint32_t *nodes;
    uint32_t count;
    uint32_t registers; // the most that are live at once
} Schedule;

// facts.c
void find_register_facts(Lowering *lowering);
unsigned register_width(const Lowering *lowering, uint32_t reg);
bool is_aligned(const Lowering *lowering, const PtxOperand *address, unsigned bytes);

// graph.c
uint32_t read_register(Lowering *lowering, uint32_t reg);
void write_register(Lowering *lowering, uint32_t reg, uint32_t value);
void add_value(Values *values, uint32_t value);
EdgeSpan keep_values(Lowering *lowering, const Values *values);
uint32_t add_node(Lowering *lowering, MachineOp op, const Values *inputs);
void add_order(Lowering *lowering, uint32_t earlier, uint32_t later);
void finish_graph(Lowering *lowering);

// ordering.c: `kinds` has a bit for each MemoryKind.
void order_load(Lowering *lowering, unsigned kinds, MemoryAccess load);
void order_store(Lowering *lowering, unsigned kinds, MemoryAccess store);

// recipes.c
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

Cost cost_of(const PtxForm *form);
Recipe choose_recipe(const Gpu *gpu, const PtxInstruction *instruction);

// pipes.c
MachineOp step_op(const Gpu *gpu, char letter);
MachineOp tensor_op(const Gpu *gpu, const PtxForm *form, uint32_t *count);

// fuse.c
void fuse_operands(Lowering *lowering, Recipe *recipe, Values *operands);
uint32_t fold_offset(const Lowering *lowering, uint32_t address);

// merge.c
void find_merges(Lowering *lowering);

// accesses.c
uint32_t access_bytes(const PtxForm *form);
uint32_t translate_access(Lowering *lowering, uint32_t index, uint16_t site, Values *operands);

// translate.c
void translate_block(Lowering *lowering);

// branches.c
uint32_t jump_target(const PtxBlock *block); // PTX_NONE unless it ends in bra
void find_predication(Lowering *lowering);
bool is_predicated_away(const Lowering *lowering);
void price_exits(const Lowering *lowering, MachineBlock *block);

// schedule.c
Schedule schedule_block(Lowering *lowering);

// emit.c
void emit_block(Lowering *lowering, const Schedule *schedule);

static inline const PtxBlock *current_block(const Lowering *lowering) {
    return &lowering->program->blocks.items[lowering->block];
}

static inline Node *node_at(const Lowering *lowering, uint32_t value) {
    return &lowering->graph.nodes.items[value];
}

static inline uint32_t edge_at(const Lowering *lowering, EdgeSpan span, uint32_t index) {
    return lowering->graph.edges.items[span.first + index];
}
