// What the passes that make code share. Each region becomes a graph of nodes, one for each machine
// operation, which is then pruned, scheduled and emitted.
#pragma once

#include "lower/recipes.h"

// A value is the index of the node that computes it. Constants need no node and no waiting.
#define NO_VALUE UINT32_MAX

// Equal names stand for equal contents, and adding an immediate adds it to the name. So two
// addresses with one base have names that are close, and any others are far apart.
typedef uint64_t Name;

#define NAME_OF_ZERO UINT64_C(0x5bd1e9955bd1e995)

enum { MAX_CONSTANTS = 4 };

typedef struct {
    uint32_t items[PTX_MAX_OPERANDS * 2 + 4];
    uint32_t count;
    Name constants[MAX_CONSTANTS]; // other than zero, which has a register
    uint32_t constant_count;
} Values;

typedef struct {
    uint32_t first, count; // in the graph's `edges`
} EdgeSpan;

typedef struct {
    MachineOp op;
    OpOrigin origin;
    EdgeSpan inputs;
    EdgeSpan after;      // nodes that it must follow, without waiting for their results
    uint32_t live_in;    // not an operation, but this register as the region found it; or PTX_NONE
    uint32_t part_of;    // a later node, with which it lives or dies; or NO_VALUE
    uint32_t replaced;   // the input that a predicated load overwrites, or NO_VALUE
    uint16_t extra_wait; // a slot with a fixed meaning
    uint8_t width;       // registers that its result takes, or that a live-in frees
    bool either_pipe, has_effect;
    bool is_fence; // nothing is scheduled across it
    bool needs_own_register;

    // For fusion: the instruction that it completes.
    Role role;
    EdgeSpan operands;
    Name constant; // among them, or 0
    bool read_once;

    bool alive, leaves_region;
    uint32_t readers;
} Node;

// A register that the region wrote and that outlives it, and its last value there.
typedef struct {
    uint32_t reg, value;
} LiveOut;

typedef struct {
    uint32_t node;
    uint32_t bytes; // 0: it may touch anything
    Name address;
} MemoryAccess;

typedef enum { MEMORY_GLOBAL, MEMORY_SHARED, MEMORY_LOCAL, MEMORY_KINDS } MemoryKind;

typedef struct {
    Name name; // 0 in a free entry
    uint32_t value;
} KnownValue;

typedef struct {
    LIST(Node) nodes; // each after all the operations that it depends on
    LIST(uint32_t) edges;
    LIST(LiveOut) live_outs;
    LIST(MemoryAccess) stores[MEMORY_KINDS];
    LIST(uint32_t) loads[MEMORY_KINDS]; // since the last store
    KnownValue *known;                  // a hash table
    uint32_t known_count, known_capacity;
    uint32_t last; // the node that must come last, or NO_VALUE
    uint32_t sites, sites_with_lines;
    uint32_t read_in, only_read; // registers carried in that it reads; and that it does not write
} RegionGraph;

// A register in the graph at hand.
typedef struct {
    uint32_t graph; // its number; the rest is stale in any other
    uint32_t value, live_in;
    Name name;
    OpOrigin writer;
    bool written;
} RegisterState;

// How an access to shared memory joins its neighbours in one vector access.
typedef struct {
    uint32_t leader; // the instruction that performs it: the first of loads, the last of stores
    uint32_t bytes;  // of the whole; 0 where it stands alone
    uint32_t node;   // of a leader, once it has one
    uint32_t data[3], data_count; // of a leader: what the earlier stores left to it
} Merge;

// The most registers that any region needs.
typedef struct {
    uint32_t registers;
    uint32_t idle; // of those, the ones that it only carries
} Pressure;

typedef struct {
    Facts facts;
    Lowered *code;
    Arena lasting, scratch; // for the program, and for one region
    RegisterState *states;
    uint32_t register_limit; // that ptxas had, or used
    bool registers_known;
    uint32_t first_temporary; // slot
    Pressure peak;
    uint32_t spilled_words; // 0 until the peak is known

    BlockPlace *region;
    RegionGraph graph;
    uint32_t graph_count;
    Name last_name;

    // The block at hand.
    OpOrigin origin;
    uint32_t first_node;
    bool is_conditional; // it runs under a predicate,
    uint32_t condition;  // which is this value
    Merge *merges;       // for each of its instructions
} Lowering;

typedef struct {
    uint32_t *nodes;
    uint32_t count;
    uint32_t registers; // the most that are live at once
    uint32_t needed;    // the same, if nothing were hoisted
} Schedule;

// graph.c
void start_graph(Lowering *lowering);
uint32_t read_register(Lowering *lowering, uint32_t reg);
void write_register(Lowering *lowering, uint32_t reg, uint32_t value, Name name);
void add_value(Values *values, uint32_t value);
void add_constant(Values *values, Name name);
EdgeSpan keep_values(Lowering *lowering, const Values *values);
uint32_t add_node(Lowering *lowering, MachineOp op, const Values *inputs);
void add_input(Lowering *lowering, uint32_t value, uint32_t reader);
void add_order(Lowering *lowering, uint32_t earlier, uint32_t later);
void finish_graph(Lowering *lowering);

// numbering.c
Name register_name(Lowering *lowering, uint32_t reg);
Name operand_name(Lowering *lowering, const PtxOperand *operand);
Name result_name(Lowering *lowering, const PtxInstruction *instruction);
Name fresh_name(Lowering *lowering);
uint32_t find_known(const Lowering *lowering, Name name);
void make_known(Lowering *lowering, Name name, uint32_t value);

// ordering.c: `kinds` has a bit for each MemoryKind.
void order_load(Lowering *lowering, unsigned kinds, MemoryAccess load);
void order_store(Lowering *lowering, unsigned kinds, MemoryAccess store);

// fuse.c
void fuse_operands(Lowering *lowering, Recipe *recipe, Values *operands);
uint32_t fold_offset(const Lowering *lowering, uint32_t address);

// merge.c
void find_merges(Lowering *lowering);

// arithmetic.c
uint32_t expand(Lowering *lowering, const char *steps, const Values *operands, bool may_diverge);
uint32_t move_to_register(Lowering *lowering);
void load_constants(Lowering *lowering, Values *operands, uint32_t allowed);
// `instruction` has had constant registers replaced by their immediates.
uint32_t translate_arithmetic(Lowering *lowering, const PtxInstruction *instruction,
                              Values *operands, bool is_guarded);

// accesses.c
bool is_uniform_load(const Lowering *lowering, const PtxInstruction *instruction);
uint32_t translate_access(Lowering *lowering, Values *operands);

// translate.c
void translate_instruction(Lowering *lowering, uint32_t block, uint32_t index);

// branches.c
void translate_region(Lowering *lowering, uint32_t copies);
void price_exits(const Lowering *lowering, MachineBlock *block);

// schedule.c
Schedule schedule_region(Lowering *lowering);

// spills.c
void note_pressure(Lowering *lowering, const Schedule *schedule);
void insert_spills(Lowering *lowering, Schedule *schedule);

// emit.c
void emit_region(Lowering *lowering, const Schedule *schedule, MachineBlock *block);

static inline const PtxInstruction *current_instruction(const Lowering *lowering) {
    return &block_at(&lowering->facts, lowering->origin.block)
                ->instructions[lowering->origin.index];
}

static inline Node *node_at(const Lowering *lowering, uint32_t value) {
    return &lowering->graph.nodes.items[value];
}

static inline uint32_t edge_at(const Lowering *lowering, EdgeSpan span, uint32_t index) {
    return lowering->graph.edges.items[span.first + index];
}

static inline bool is_operation(const Node *node) {
    return node->alive && node->live_in == PTX_NONE;
}
