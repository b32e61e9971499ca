// The decoders that the opcode table names. Each gets an op whose step has its operands resolved,
// checks what the table could not, and sets the handler. The guard predicate is not its concern.
#pragma once

#include "exec/code.h"

typedef struct Decoder Decoder;

// An op that is left without a handler does nothing, and is dropped.
typedef void DecodeFunction(Decoder *decoder, Op *op, Step *step);

#define ALU(...)
#define OP(id, mnemonic, modifiers, types, operands, since, cost, traits, decoder)                 \
    DecodeFunction decoder;
#define REFUSED(...)
#include "ptx/opcodes.def"

DecodeFunction decode_alu;

// Runs before a division, and tells the trace where a GPU would leave its usual path.
Op slow_path_probe(Op division);

// Gives up on the kernel, pointing at the instruction.
_Noreturn void decode_fail(Decoder *decoder, ErrorKind kind, const char *format, ...)
    PRINTF_LIKE(3, 4);

// Zeroed memory that lasts as long as the code, for Step.detail.
void *decode_allocate(Decoder *decoder, size_t bytes);

const Code *decode_code(const Decoder *decoder);

// Whether any instruction reads one of the step's destinations.
bool decode_is_result_used(const Decoder *decoder, const Step *step);

// These run any form of their instructions. Faster handlers leave the rare cases to them.
Handler run_alu_by_lane, run_any_load, run_any_store, run_any_atomic, run_any_collective;
