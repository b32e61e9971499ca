// Showing a place in PTX text.
#include <string.h>

#include "ptx/program.h"

enum { SHOWN_BEFORE = 70, SHOWN_AFTER = 70 };

uint32_t ptx_line_number(const PtxSource *source, const char *at) {
    uint32_t line = 1;
    for (const char *c = source->text; (c = memchr(c, '\n', (size_t)(at - c))); c++)
        line++;
    return line;
}

const PtxSource *ptx_source_holding(const PtxProgram *program, const char *text) {
    for (uint32_t i = 1; i < program->functions.count; i++) {
        const PtxSource *source = program->functions.items[i].source;
        if ((uintptr_t)text - (uintptr_t)source->text < source->length)
            return source;
    }
    return program->functions.items[0].source;
}

void ptx_point_at(Text *out, const PtxSource *source, const char *at, const char *message) {
    const char *newline = memrchr(source->text, '\n', (size_t)(at - source->text));
    const char *start = newline ? newline + 1 : source->text;
    text_format(out, "%s:%u:%zu: %s\n    ", source->name, ptx_line_number(source, at),
                (size_t)(at - start) + 1, message);

    start = at - start > SHOWN_BEFORE ? at - SHOWN_BEFORE : start;
    while (start < at && (*start == ' ' || *start == '\t'))
        start++;
    for (const char *c = start; *c && *c != '\n' && c - at < SHOWN_AFTER; c++)
        text_append(out, *c >= ' ' && *c <= '~' ? c : " ", 1);
    text_format(out, "\n    %*s^", (int)(at - start), "");
}
