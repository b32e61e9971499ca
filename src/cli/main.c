#include <errno.h>
#include <string.h>

#include "cli/help.h"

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
