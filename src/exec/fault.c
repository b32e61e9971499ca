// Says where a kernel went wrong.
#include <stdio.h>

#include "exec/warp.h"

void describe_location(const Runner *run, const Step *step, Text *out) {
    const PtxInstruction *instruction = step->instruction;
    if (instruction->location.file) {
        text_format(out, "%s:%u", instruction->location.file, instruction->location.line);
        return;
    }
    const PtxSource *source = ptx_source_holding(run->code->program, instruction->text);
    text_format(out, "line %u of the PTX (build with -lineinfo for the source line)",
                ptx_line_number(source, instruction->text));
}

const Op *fault(Runner *run, const Step *step, unsigned lane, FaultKind kind, const char *format,
                ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);

    Dim3 block = run->block->position, thread = thread_position(run, run->warp->index, lane);
    text_format(&text, "\n  in block (%u,%u,%u), thread (%u,%u,%u), at ", block.x, block.y, block.z,
                thread.x, thread.y, thread.z);
    describe_location(run, step, &text);
    const char *statement = step->instruction->text;
    text_format(&text, "\n  %.*s", (int)MIN(strcspn(statement, ";\n"), 160), statement);

    run->fault.kind = kind;
    snprintf(run->fault.message, sizeof run->fault.message, "%s", text_string(&text));
    text_release(&text);
    return NULL;
}

bool fault_no_memory(Runner *run) {
    run->fault = (Fault){FAULT_HOST_MEMORY, "the host ran out of memory while simulating it"};
    return false;
}
