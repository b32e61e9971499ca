// A command's description as --help prints it.
#pragma once

#include "cli/command.h"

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
