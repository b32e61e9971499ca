// warpgauge completion
#include "cli/candidates.h"
#include "cli/command.h"

enum { BASH, ZSH, FISH, NEXT, STEP_COUNT };

static const char *const scripts[] = {
#include "shell_scripts.inc"
};

static int execute(const Arguments *arguments) {
    static const char *const names[STEP_COUNT] = {"bash", "zsh", "fish", "next"};
    unsigned step = BASH;
    Error error;
    if (arguments->operand_count &&
        !parse_choice("completion", arguments->operands[0], names, STEP_COUNT, &step, &error))
        return fail_with(&error);
    if (step == NEXT ? arguments->operand_count < 2 : arguments->operand_count != 1)
        return fail_usage(&completion_command, "takes one shell, or `next` and some words");
    if (step == NEXT)
        print_candidates(arguments->operands + 1, arguments->operand_count - 1);
    else
        fputs(scripts[step], stdout);
    return EXIT_FINE;
}

static const Step steps[] = {
    {"bash", "", "the script for bash"},
    {"zsh", "", "the script for zsh"},
    {"fish", "", "the script for fish"},
    {"next", "-- WORD...", "what the last word may become; the scripts call this"},
    {0},
};

const Command completion_command = {
    .name = "completion",
    .summary = "print a shell's completion script",
    .usage = "bash|zsh|fish",
    .about =
        "Print the script with which a shell completes commands, options, choices, GPUs and the "
        "keys of --set. Installing Warpgauge installs these too.",
    .steps = steps,
    .options = (const Option[]){{0}},
    .examples = "source <(warpgauge completion bash)     # in ~/.bashrc; likewise for zsh\n"
                "warpgauge completion fish | source\n",
    .execute = execute,
};
