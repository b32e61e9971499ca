#include "cli/help.h"

#include <string.h>

enum { WIDTH = 100, HELP_COLUMN = 28, STEP_COLUMN = 6 };

OptionLabel option_label(const Option *option) {
    char letter[8] = "";
    if (option->key < OPTION_FORMAT)
        snprintf(letter, sizeof letter, "-%c%s", option->key, option->name ? ", " : "");
    const char *value = option->value ? option->value : "";
    bool optional = *value == '[';
    const char *joint = optional ? "[=" : *value ? " " : "";
    OptionLabel label;
    snprintf(label.text, sizeof label.text, "%s%s%s%s%s", letter, option->name ? "--" : "",
             option->name ? option->name : "", joint, value + optional);
    return label;
}

// The line already reaches to `column`.
static void print_wrapped(FILE *file, const char *prose, int column, int indent) {
    int length;
    FOR_EACH_PART (word, length, prose, " \n") {
        bool starts_paragraph = word > prose && word[-1] == '\n';
        bool is_full = word == prose ? column && column >= indent : column + 1 + length > WIDTH;
        if (starts_paragraph || is_full) {
            fputs(starts_paragraph && !indent ? "\n\n" : "\n", file);
            column = 0;
        }
        int gap = column && column >= indent ? 1 : indent - column;
        column += fprintf(file, "%*s%.*s", gap, "", length, word);
    }
    fputc('\n', file);
}

static void print_options(FILE *file, const Option *options) {
    for (const Option *option = options; option->help; option++) {
        if (option == options || !option->key)
            fputc('\n', file);
        if (option->key)
            print_wrapped(file, option->help, fprintf(file, "  %s", option_label(option).text),
                          HELP_COLUMN);
        else
            fprintf(file, "%s:\n", option->help);
    }
}

static void print_examples(FILE *file, const char *examples) {
    int length;
    fputs("\nExamples:\n", file);
    FOR_EACH_PART (example, length, examples, "\n")
        fprintf(file, "  %.*s\n", length, example);
}

void print_overview(FILE *file) {
    fputs("Usage: warpgauge COMMAND [OPTION]...\n"
          "Measure CUDA programs on a simulated GPU.\n\nCommands:\n",
          file);
    for (const Command *const *command = all_commands; *command; command++)
        fprintf(file, "  %-12s%s\n", (*command)->name, (*command)->summary);
    print_examples(file, FIRST_EXAMPLES);
    fputs("\n`warpgauge COMMAND --help` explains a command; `warpgauge --version` gives the "
          "version.\n",
          file);
}

void print_help(FILE *file, const Command *command) {
    int length;
    FOR_EACH_PART (form, length, command->usage, "\n")
        fprintf(file, "%s warpgauge %s %.*s\n",
                form == command->usage ? "Usage:" : "   or:", command->name, length, form);
    print_wrapped(file, command->about, 0, 0);
    for (const Step *step = command->steps; step && step->name; step++) {
        fprintf(file, "%s  %s%s%s\n", step == command->steps ? "\n" : "", step->name,
                *step->usage ? " " : "", step->usage);
        print_wrapped(file, step->help, 0, STEP_COLUMN);
    }
    print_options(file, command->options);
    if (command->notes) {
        fputc('\n', file);
        print_wrapped(file, command->notes, 0, 0);
    }
    print_examples(file, command->examples);
}
