// What every command shares: its arguments, its output and its exit status.
#pragma once

#include <getopt.h>

#include "report/report.h"

enum {
    EXIT_FINE = 0,
    EXIT_REGRESSION = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_NOT_SIMULATED = 3,
    EXIT_NO_VERDICT = 4,
};

// Every command has these two; its own long options are numbered from OPTION_OWN.
enum { OPTION_FORMAT = 256, OPTION_OWN };
// clang-format off
#define COMMON_OPTIONS \
    {"help", no_argument, NULL, 'h'}, {"format", required_argument, NULL, OPTION_FORMAT}, {0}
// clang-format on

typedef struct {
    char **operands; // ended by NULL
    int operand_count;
    Format format;
    bool wants_help;
} Arguments;

typedef struct {
    const char *name, *summary, *help;
    const char *short_options; // for getopt_long
    const struct option *options;
    // Takes one of the command's own options.
    bool (*take_option)(int option, const char *value, Error *error);
    int (*execute)(const Arguments *arguments);
} Command;

extern const Command run_command, show_command, compare_command, gpus_command, import_command,
    select_command, replay_command, correlate_command, report_command, predict_command,
    model_command;

// `argv` starts at the command's name.
bool parse_arguments(const Command *command, int argc, char **argv, Arguments *arguments,
                     Error *error);

bool parse_choice(const char *option, const char *value, const char *const *names, unsigned count,
                  unsigned *choice, Error *error);
bool parse_whole(const char *option, const char *value, uint64_t least, uint64_t most,
                 uint64_t *number, Error *error);

// A number of 0 or more, with or without '%'.
bool parse_percent(const char *value, double *percent);

// The value of --threshold.
bool parse_threshold(const char *value, double *percent, Error *error);

Output output_to(FILE *file, Format format);

// Prints a line on stderr, under our name.
void say(const char *format, ...) PRINTF_LIKE(1, 2);

// Both print their message and give EXIT_BAD_INPUT.
int fail_with(const Error *error);
int fail_usage(const Command *command, const char *problem);
