// A command's description as --help prints it.
#pragma once

#include "cli/command.h"

#define FIRST_EXAMPLES                                                                             \
    "nvcc -arch=sm_80 -lineinfo app.cu -o app\n"                                                   \
    "warpgauge run --gpu a100 -o new.wgp -- ./app\n"                                               \
    "warpgauge compare old.wgp new.wgp\n"

void print_overview(FILE *file);
void print_help(FILE *file, const Command *command);

// Such as "-o, --output PROFILE".
typedef struct {
    char text[128];
} OptionLabel;
OptionLabel option_label(const Option *option);

// Steps through lines, words or alternatives: `length` is that of the one at `part`.
#define FOR_EACH_PART(part, length, text, separators)                                              \
    for (const char *part = (text);                                                                \
         (length = (int)strcspn(part += strspn(part, separators), separators)); part += length)
