// The state shared by the files that turn functions into a program. Each parsing function is named
// after the grammar rule that it reads. Errors leave through the linker's escape.
#pragma once

#include "ptx/graph.h"
#include "ptx/program.h"
#include "ptx/symbols.h"

// Marks an immediate as an offset into dynamic shared memory, whose start is known only at the end.
#define IN_DYNAMIC_SHARED 1

// The scratch space that cooperative groups expect from the system. It lies just below dynamic
// shared memory, in the kernels that ask for it.
enum { RESERVED_SHARED_BYTES = 288 };

typedef struct {
    const PtxModule *module;
    const uint64_t *addresses;
    PtxProgram *program;
    Arena scratch;
    Escape escape;

    NameTable spellings; // to an index into forms
    LIST(const PtxForm *) forms;
    LIST(const Symbol *) function_symbols; // beside the program's functions
    uint32_t *placement; // by symbol, plus one: its function index, or its shared-memory offset
    uint32_t dynamic_shared_alignment, reserved_shared_bytes;
    uint32_t instruction_count;
    bool has_indirect_call;
} Linker;

typedef enum {
    BOUND_REGISTERS,
    BOUND_FRAME,
    BOUND_SHARED,
    BOUND_KERNEL_PARAMETER,
    BOUND_VARIABLE,
} BindingKind;

typedef struct {
    BindingKind kind;
    uint32_t first;  // register, byte offset, or variable of the module
    uint32_t count;  // registers, or bytes
    unsigned bits;   // of each register
    uint32_t family; // for %r<family>, whose members are bound when first used
} Binding;

typedef struct Scope {
    struct Scope *outer;
    NameTable names, families; // to an index into bindings
    NameTable labels;          // to an index into labels
} Scope;

typedef LIST(Token) Tokens;

typedef struct {
    uint32_t instruction;
    Tokens targets; // of a .branchtargets list
} Label;

typedef struct {
    const Scope *scope;
    Token name;
    uint32_t instruction;
} LabelUse;

// A parameter or result that the text keeps in a register.
typedef struct {
    PtxOperand value;
    PtxSpan span;
} Spill;

typedef LIST(PtxInstruction) Instructions;

// The state for one function.
typedef struct {
    Linker *linker;
    Lexer lexer;
    uint32_t unit, function;
    Scope *scope;
    uint32_t frame_top;
    uint32_t carry; // its register, or PTX_NONE
    bool no_unroll; // for the next instruction
    LIST(Binding) bindings;
    LIST(Label) labels;
    LIST(LabelUse) label_uses;
    LIST(Spill) register_results;
    Instructions instructions; // until they are cut into blocks, targets index this list

    PtxLocation location;
    NameTable places; // of .loc directives, to an index into locations
    LIST(PtxLocation) locations;
} Parser;

static inline PtxFunction *parser_function(const Parser *parser) {
    return &parser->linker->program->functions.items[parser->function];
}

static inline PtxOperand register_operand(PtxType type, uint32_t index) {
    return (PtxOperand){.kind = OPERAND_REGISTER, .type = type, .index = index};
}

// link.c
uint32_t linker_need_function(Linker *linker, const Symbol *symbol);
uint32_t linker_place_shared(Parser *parser, const Declaration *declaration);

// function.c
void parse_function(Linker *linker, uint32_t function);

// scope.c
void scope_open(Parser *parser);
Binding scope_declare(Parser *parser, const Declaration *declaration, bool is_parameter);
bool scope_find(Parser *parser, Token name, Binding *binding);
uint32_t new_register(Parser *parser, unsigned bits);
PtxSpan frame_allocate(Parser *parser, uint64_t bytes, uint64_t alignment);

// location.c
void parse_location(Parser *parser);

// instruction.c
void parse_instruction(Parser *parser);
const PtxForm *intern_form(Parser *parser, Token spelling);
void emit_instruction(Parser *parser, const PtxInstruction *instruction);
// An instruction that the text implies, with the guard and place of `cause`. Destinations come
// first.
void emit_implicit(Parser *parser, const PtxInstruction *cause, const char *spelling,
                   const PtxOperand *operands, uint32_t destinations, uint32_t sources);
// Moves a value between a register or immediate and the frame.
void emit_frame_transfer(Parser *parser, const PtxInstruction *cause, Spill spill, bool is_store);

// operands.c
void parse_operands(Parser *parser, PtxInstruction *instruction);
PtxOperand parse_untyped_operand(Parser *parser);
uint32_t parse_predicate_register(Parser *parser);

// call.c
void parse_call(Parser *parser, PtxInstruction *instruction);
void link_address_taken_functions(Linker *linker);
void check_calls(Linker *linker);

// blocks.c
void build_blocks(Parser *parser);
Edges control_flow_edges(Arena *arena, const PtxBlock *blocks, uint32_t first, uint32_t count);

// liveness.c
void analyse_liveness(Linker *linker, PtxFunction *function, uint32_t first_register);
