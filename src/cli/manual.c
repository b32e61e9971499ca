// warpgauge manual
#include <string.h>

#include "cli/help.h"

// As roff, with what is between backquotes in bold where `is_prose`.
static void print_escaped(const char *text, int length, bool is_prose) {
    bool is_bold = false;
    if (*text == '.')
        fputs("\\&", stdout);
    for (int i = 0; i < length; i++) {
        if (text[i] == '`' && is_prose)
            fputs((is_bold = !is_bold) ? "\\fB" : "\\fR", stdout);
        else if (text[i] == '\\')
            fputs("\\e", stdout);
        else if (text[i] == '-')
            fputs("\\-", stdout);
        else if (text[i] == '\'')
            fputs("\\(aq", stdout);
        else
            putchar(text[i]);
    }
}

static void print_prose(const char *prose, const char *paragraph_macro) {
    int length;
    FOR_EACH_PART (paragraph, length, prose, "\n") {
        if (paragraph > prose)
            puts(paragraph_macro);
        print_escaped(paragraph, length, true);
        putchar('\n');
    }
}

static void print_item(const char *bold, const char *plain, const char *help) {
    fputs(".TP\n\\fB", stdout);
    print_escaped(bold, (int)strlen(bold), false);
    fputs(*plain ? "\\fR " : "\\fR", stdout);
    print_escaped(plain, (int)strlen(plain), false);
    putchar('\n');
    print_prose(help, ".IP");
}

static void print_examples(const char *examples) {
    int length;
    puts(".EX");
    FOR_EACH_PART (example, length, examples, "\n") {
        print_escaped(example, length, false);
        putchar('\n');
    }
    puts(".EE");
}

static void print_command(const Command *command) {
    int length;
    printf(".SS %s\n", command->name);
    FOR_EACH_PART (form, length, command->usage, "\n") {
        printf("%s\\fBwarpgauge %s\\fR ", form > command->usage ? ".br\n" : "", command->name);
        print_escaped(form, length, false);
        putchar('\n');
    }
    puts(".PP");
    print_prose(command->about, ".PP");
    for (const Step *step = command->steps; step && step->name; step++)
        print_item(step->name, step->usage, step->help);
    for (const Option *option = command->options; option->help; option++) {
        if (option->key)
            print_item(option_label(option).text, "", option->help);
        else
            printf(".PP\n%s:\n", option->help);
    }
    if (command->notes) {
        puts(".PP");
        print_prose(command->notes, ".PP");
    }
    puts(".PP\nExamples:\n.RS");
    print_examples(command->examples);
    puts(".RE");
}

static void print_ending(void) {
    puts(".SH EXIT STATUS");
    print_item("0", "", "fine");
    print_item("1", "", "a regression was found");
    print_item("2", "", "bad usage or input");
    print_item("3", "", "a kernel faulted, or needs something that Warpgauge lacks");
    print_item("4", "", "no verdict, or nothing matched");
    puts(".SH ENVIRONMENT");
    print_item("WARPGAUGE_PTXAS", "",
               "the ptxas that counts registers for code that comes without a cubin, or `none` "
               "(default: the first on PATH)");
    print_item("XDG_CACHE_HOME", "",
               "holds the folder `warpgauge`, with what was compiled for the simulator");
    puts(".SH EXAMPLES");
    print_examples(FIRST_EXAMPLES);
    puts(".SH SEE ALSO");
    print_prose("The full manual is in `share/doc/warpgauge`, under the prefix that holds this "
                "program.",
                ".PP");
}

static int execute(const Arguments *arguments) {
    if (arguments->operand_count || arguments->format != FORMAT_TEXT)
        return fail_usage(&manual_command, "takes no arguments");
    puts(".TH WARPGAUGE 1 \"\" \"Warpgauge " WARPGAUGE_VERSION "\" \"User Commands\"\n"
         ".nh\n.ad l\n"
         ".SH NAME\nwarpgauge \\- measure CUDA programs on a simulated GPU\n"
         ".SH SYNOPSIS\n\\fBwarpgauge\\fR COMMAND [OPTION]...\n"
         ".SH DESCRIPTION");
    print_prose("Warpgauge runs an unmodified CUDA program on a simulated card, and says which "
                "kernel got slower, by how much, and why. Every command takes `--help`.",
                ".PP");
    for (const Command *const *command = all_commands; *command; command++)
        print_item((*command)->name, "", (*command)->summary);
    puts(".SH COMMANDS");
    for (const Command *const *command = all_commands; *command; command++)
        print_command(*command);
    print_ending();
    return EXIT_FINE;
}

const Command manual_command = {
    .name = "manual",
    .summary = "print the manual page",
    .usage = "[--help]",
    .about = "Print the manual page of all commands, as roff.",
    .options = (const Option[]){{0}},
    .examples = "warpgauge manual | man -l -\n",
    .execute = execute,
};
