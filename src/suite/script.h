// A command line of the suite file. It reads as a shell would read it, and {NAME} in it stands for
// a value. A value never becomes shell code: it is put into a word, or passed in a variable.
#pragma once

#include "profile/cases.h"
#include "suite/strings.h"

typedef LIST(Parameter) Parameters;

typedef struct {
    Strings words;       // with the values in place
    const char *code;    // for a shell, with references to the variables in place
    bool needs_shell;    // it has pipes, variables, patterns, several lines or the like
    bool is_compound;    // it is several commands
    Strings used;        // the names that it mentions
    const char *unknown; // the first {NAME} outside quotes that has no value
    bool is_unclosed;    // a quote
} Script;

Script script_read(Arena *arena, const char *text, const Parameters *values);

// The program itself where that will do, and otherwise a shell that stops at the first failure.
const char *const *script_argv(Arena *arena, const Script *script);

// Runs `launcher` with the script's words, as a shell expands them, for its further arguments. The
// script must not be compound.
const char *const *script_argv_after(Arena *arena, const Script *script, const Strings *launcher);

// One word with its values in place. The names that it mentions are added to `used`.
const char *word_filled(Arena *arena, const char *word, const Parameters *values, Strings *used);

// Adds WARPGAUGE_VALUE_NAME=VALUE for each, which `code` needs in its environment.
void script_add_variables(Arena *arena, const Parameters *values, Strings *variables);

// A list, split at commas and blanks outside quotes, up to any comment. False for an open quote.
bool list_read(Arena *arena, const char *text, bool at_commas, Strings *items);

// The length of the name of a parameter that `text` starts with.
size_t name_length(const char *text);
