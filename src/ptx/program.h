// A program: one kernel and every function that it can call, parsed, checked and linked.
// Names are resolved to addresses, and the code is cut into basic blocks.
#pragma once

#include "base/arena.h"
#include "base/dim3.h"
#include "base/text.h"
#include "ptx/module.h"

#define PTX_NONE UINT32_MAX

typedef enum {
#define SPECIAL(id, ...) SPECIAL_##id,
#include "ptx/specials.def"
    SPECIAL_COUNT
} PtxSpecial;

typedef enum {
    OPERAND_SINK,      // `_`
    OPERAND_REGISTER,  // index; in an address, plus value
    OPERAND_IMMEDIATE, // value: the bits in the operand's type, or an address
    OPERAND_SPECIAL,   // index is a PtxSpecial
    OPERAND_FRAME,     // the local address `value` bytes into the function's frame
    OPERAND_BLOCK,     // index: a branch target
} PtxOperandKind;

typedef struct {
    PtxOperandKind kind : 8;
    PtxType type : 8;      // as which the instruction reads or writes it
    unsigned position : 8; // which operand of the text it is, or is part of, from 0
    bool negated : 1;      // `!p`, or `-a` in vmad
    bool is_address : 1;   // written in brackets
    uint32_t index;
    uint64_t value;
    const char *selector; // "b0" or "h10" in a video instruction, else NULL
} PtxOperand;

typedef struct PtxLocation {
    const char *file; // NULL without -lineinfo
    uint32_t line;
    const struct PtxLocation *caller; // the line that it was inlined into, or NULL
} PtxLocation;

// Vectors are flattened into one operand for each element, and a .b128 into two of 64 bits.
typedef struct {
    const PtxForm *form;
    PtxOperand *destinations, *sources;
    uint32_t destination_count, source_count;
    uint32_t guard; // a predicate register, or PTX_NONE
    bool guard_negated;
    bool implicit;        // added by the parser, so neither counted nor priced
    bool no_unroll;       // it follows .pragma "nounroll"
    uint32_t call;        // for PTX_CALL, an index into the program's calls
    const char *text;     // where it starts in its source
    PtxLocation location; // in the user's own source, even when inlined from a toolkit header
} PtxInstruction;

typedef enum { CLASS_PREDICATE, CLASS_32, CLASS_64, CLASS_COUNT } PtxRegisterClass;

// Registers of 8 and 16 bits are in CLASS_32, with anything at all in their upper bits.
typedef struct {
    PtxRegisterClass storage;
    uint32_t definitions, uses;
    bool persistent;    // live across the end of a block; otherwise a temporary
    bool uninitialised; // may be read before it is written
    // For a persistent one: the blocks between which it may be live, and a slot in its class
    // that no other register needs in those blocks.
    uint32_t first_block, last_block, slot;
} PtxRegister;

// Blocks are ordered so that running the lowest first brings diverged lanes together again:
// each comes after its predecessors, except by a loop's back edge, and loops are contiguous.
typedef struct {
    PtxInstruction *instructions; // only the last may be ENDS_BLOCK, only the first COLLECTIVE
    uint32_t count;
    uint32_t next; // where lanes go that do not jump; PTX_NONE when there are none
    uint32_t function;
} PtxBlock;

typedef struct {
    uint32_t offset, bytes;
} PtxSpan;

typedef LIST(PtxSpan) PtxSpans;

// Functions that the system provides.
typedef enum {
    BUILTIN_NONE,
    BUILTIN_VPRINTF,
    BUILTIN_ASSERT_FAIL,
    BUILTIN_MALLOC,
    BUILTIN_ALIGNED_MALLOC,
    BUILTIN_FREE,
    BUILTIN_SET_CONDITION,
} PtxBuiltin;

// Arguments and results always pass through the frames of caller and callee, in local memory.
typedef struct {
    const char *name;
    const PtxSource *source;
    uint64_t address; // what a pointer to it holds
    uint32_t first_block, block_count;
    uint32_t frame_bytes, frame_alignment;
    uint32_t local_bytes;         // the part of the frame that the text declares as .local
    PtxSpans parameters, results; // in its frame; a kernel's are in parameter memory
    uint32_t first_slot[CLASS_COUNT], slot_count[CLASS_COUNT]; // of its persistent registers
    bool reentrant; // it can be called while it is running
} PtxFunction;

typedef struct {
    PtxBuiltin builtin;
    uint32_t function;           // PTX_NONE for a builtin, or a pointer in the first source
    PtxSpans arguments, results; // in the caller's frame
} PtxCall;

typedef struct {
    Arena arena;
    LIST(PtxFunction) functions; // the kernel is the first
    LIST(PtxBlock) blocks;       // its entry is the first
    LIST(PtxRegister) registers;
    LIST(PtxCall) calls;
    uint32_t slot_count[CLASS_COUNT];

    uint32_t parameter_bytes;
    uint32_t static_shared_bytes, dynamic_shared_offset;
    uint32_t reserved_shared_bytes; // for cooperative groups, just below the dynamic part
    uint32_t stack_bytes; // frames along the deepest chain of calls that repeats no function
    bool unbounded_stack; // recursion or alloca may need more
    bool reads_clock;
    const PtxInstruction *newest; // the one that needs the highest compute capability

    // From the kernel's directives; 0 where there is none.
    uint32_t max_threads, max_registers, min_blocks_per_sm;
    Dim3 required_block;
} PtxProgram;

// `addresses` holds the device address of each of the module's variables. The module must outlive
// the program. Errors show the line of PTX, with a caret.
PtxProgram *ptx_link(const PtxModule *module, uint32_t kernel, const uint64_t *addresses,
                     Error *error);
void ptx_program_release(PtxProgram *program);

// Appends "name:line:column: message", the line itself and a caret under `at`.
void ptx_point_at(Text *out, const PtxSource *source, const char *at, const char *message);
uint32_t ptx_line_number(const PtxSource *source, const char *at);
// The source that an instruction's text lies in.
const PtxSource *ptx_source_holding(const PtxProgram *program, const char *text);

// The control instruction that ends the block, or NULL.
static inline const PtxInstruction *ptx_block_end(const PtxBlock *block) {
    const PtxInstruction *last = block->count ? &block->instructions[block->count - 1] : NULL;
    return last && (last->form->traits & ENDS_BLOCK) ? last : NULL;
}

// Whether what it costs depends on its addresses, so that the trace describes each execution.
// Parameters, and constants at a fixed address, are operands of machine instructions.
static inline bool ptx_is_traced(const PtxInstruction *instruction) {
    const PtxForm *form = instruction->form;
    if (instruction->implicit || !(form->traits & (READS | WRITES)) || form->space == SPACE_PARAM)
        return false;
    return form->space != SPACE_CONST || instruction->sources[0].kind != OPERAND_IMMEDIATE;
}

// The subroutines that a correctly rounded division calls for unusual operands.
typedef enum {
    SLOW_PATH_SPECIAL, // single precision: a zero, an infinity or a NaN
    SLOW_PATH_SCALED,  // single precision: an operand or the result is near the denormals
    SLOW_PATH_DOUBLE,
    SLOW_PATH_COUNT
} SlowPath;

static inline bool ptx_has_slow_path(const PtxForm *form) {
    return form->opcode == PTX_FDIV && form->rounding != MOD_NONE;
}

// The first source that is (part of) operand `position` of the text, and how many there are.
static inline uint32_t ptx_sources_at(const PtxInstruction *instruction, unsigned position,
                                      uint32_t *first) {
    uint32_t count = 0;
    *first = 0;
    for (uint32_t i = 0; i < instruction->source_count; i++)
        if (instruction->sources[i].position == position && !count++)
            *first = i;
    return count;
}
