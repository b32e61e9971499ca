#include <errno.h>
#include <string.h>

#include "base/suggest.h"
#include "cli/help.h"

static const Command *const commands[] = {
    &run_command,    &show_command,    &compare_command, &report_command,    &gpus_command,
    &import_command, &select_command,  &replay_command,  &correlate_command, &predict_command,
    &model_command,  &record_command,  &learn_command,   &diagnose_command,  &bench_command,
    &store_command,  &history_command, &publish_command, &bisect_command,    &doctor_command};

static void print_overview(FILE *file) {
    fputs("Usage: warpgauge COMMAND [OPTION]...\n"
          "Measure CUDA programs on a simulated GPU.\n\nCommands:\n",
          file);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (commands[i])
            fprintf(file, "  %-11s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExamples:\n"
          "  nvcc -arch=sm_80 -lineinfo app.cu -o app\n"
          "  warpgauge run --gpu a100 -o new.wgp -- ./app\n"
          "  warpgauge compare old.wgp new.wgp\n"
          "\n`warpgauge COMMAND --help` explains a command; `warpgauge --version` gives the "
          "version.\n",
          file);
}

static const Command *find_command(const char *name, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (!commands[i])
            continue;
        if (!strcmp(commands[i]->name, name))
            return commands[i];
        suggestion_offer(&suggestion, commands[i]->name);
    }
    error_set(error, ERROR_INVALID, "unknown command '%s'%s", name,
              suggestion.nearest ? "" : "; `warpgauge --help` lists the commands");
    suggestion_add_to(&suggestion, error);
    return NULL;
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_BAD_INPUT;
    }
    if (!strcmp(argv[1], "--version")) {
        puts("warpgauge " WARPGAUGE_VERSION);
        return EXIT_FINE;
    }
    bool help = !strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");
    if (help && argc == 2) {
        print_overview(stdout);
        return EXIT_FINE;
    }
    Error error;
    Arguments arguments = {.wants_help = true};
    const Command *command = find_command(argv[help ? 2 : 1], &error);
    if (!command || (!help && !parse_arguments(command, argc - 1, argv + 1, &arguments, &error)))
        return fail_with(&error);
    if (!arguments.wants_help)
        return command->execute(&arguments);
    print_help(stdout, command);
    return EXIT_FINE;
}

int main(int argc, char **argv) {
    // Whole lines, so that ours and the simulated program's do not mix.
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    int status = dispatch(argc, argv);
    if (!fflush(stdout) && !ferror(stdout))
        return status;
    say("cannot write the output: %s", strerror(errno));
    return EXIT_BAD_INPUT;
}
