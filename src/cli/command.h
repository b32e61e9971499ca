// What every command shares: its arguments, its output and its exit status.
#pragma once

#include "report/report.h"

enum {
    EXIT_FINE = 0,
    EXIT_REGRESSION = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_NOT_SIMULATED = 3,
    EXIT_NO_VERDICT = 4,
};

// Long options that have no letter are numbered from OPTION_OWN.
enum { OPTION_FORMAT = 256, OPTION_OWN };

// Parsing, --help, the manual page and completion all come from these rows.
typedef struct {
    int key;          // a letter, which is also the short form, or a number from OPTION_OWN
    const char *name; // the long form, or NULL
    // NULL for a switch; in brackets where the value is optional. Completion reads it: words in
    // lower case are choices, GPU is a card's name, DIR a folder, FILE or PROFILE a file.
    const char *value;
    const char *help;
} Option;

// Every command takes --help and --format; those that print results list the latter.
// clang-format off
#define FORMAT_OPTION(help) {OPTION_FORMAT, "format", "text|json|csv", help}
#define OPTION_HEADING(text) {.help = text}
// clang-format on

// A subcommand, which `execute` finds as its first operand.
typedef struct {
    const char *name, *usage, *help;
} Step;

typedef struct {
    char **operands; // ended by NULL
    int operand_count;
    Format format;
    bool wants_help;
} Arguments;

// Prose is wrapped when it is printed, and '\n' starts a paragraph.
typedef struct {
    const char *name, *summary;
    const char *usage; // what follows the name; a line for each form
    const char *about;
    const Step *steps;     // ended by {0}, or NULL
    const Option *options; // ended by {0}
    const char *notes;     // or NULL
    const char *examples;  // a line for each
    bool runs_program;     // options end at the first operand, since the rest are the program's
    // Takes one of the command's own options, by its key.
    bool (*take_option)(int option, const char *value, Error *error);
    int (*execute)(const Arguments *arguments);
} Command;

extern const Command run_command, show_command, compare_command, gpus_command, import_command,
    select_command, replay_command, correlate_command, report_command, predict_command,
    model_command, manual_command, completion_command, record_command, learn_command,
    diagnose_command, bench_command, bisect_command, publish_command, doctor_command;

// In the order of --help; ended by NULL.
extern const Command *const all_commands[];
const Command *find_command(const char *name, Error *error);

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
