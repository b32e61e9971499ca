#include "device/hollow.h"

// ptxas gives an empty kernel 4 registers, and one that calls printf 24.
enum { EMPTY_REGISTERS = 4, PRINTING_REGISTERS = 32 };

// Work takes an argument or a variable, or leaves something behind.
static bool does_work(const PtxInstruction *instruction) {
    const PtxForm *form = instruction->form;
    if (form->traits & READS)
        return !instruction->source_count || instruction->sources[0].kind != OPERAND_FRAME;
    return (form->traits & WRITES) && form->space != SPACE_LOCAL && form->space != SPACE_PARAM;
}

bool hollow_check(const PtxProgram *program, unsigned ptx_target, const CubinResources *cubin,
                  Error *error) {
    if (ptx_target == cubin->architecture ||
        cubin->registers <= (program->calls.count ? PRINTING_REGISTERS : EMPTY_REGISTERS))
        return true;
    for (uint32_t b = 0; b < program->blocks.count; b++)
        for (uint32_t i = 0; i < program->blocks.items[b].count; i++) {
            const PtxInstruction *instruction = &program->blocks.items[b].instructions[i];
            if (instruction->guard != PTX_NONE || does_work(instruction))
                return true;
        }
    return error_set(error, ERROR_UNSUPPORTED,
                     "its PTX, for compute_%u, leaves out the work that its machine code for sm_%u "
                     "does. Simulate another card, or rebuild it with -gencode "
                     "arch=compute_%u,code=compute_%u",
                     ptx_target, cubin->architecture, cubin->architecture, cubin->architecture);
}
