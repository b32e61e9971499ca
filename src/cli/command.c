#include "cli/command.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>

#include "base/decimal.h"
#include "base/suggest.h"
#include "base/text.h"
#include "report/words.h"

bool parse_choice(const char *option, const char *value, const char *const *names, unsigned count,
                  unsigned *choice, Error *error) {
    for (*choice = 0; *choice < count; ++*choice)
        if (!strcasecmp(value, names[*choice]))
            return true;
    Suggestion suggestion = {.typed = value};
    Text list = {0};
    for (unsigned i = 0; i < count; i++) {
        suggestion_offer(&suggestion, names[i]);
        text_format(&list, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", names[i]);
    }
    error_set(error, ERROR_INVALID, "%s takes %s, not '%s'", option, text_string(&list), value);
    text_release(&list);
    return suggestion_add_to(&suggestion, error);
}

bool parse_whole(const char *option, const char *value, uint64_t least, uint64_t most,
                 uint64_t *number, Error *error) {
    double parsed;
    if (!decimal_parse(value, &parsed) || parsed != floor(parsed) || parsed < (double)least ||
        parsed > (double)most)
        return error_set(error, ERROR_INVALID,
                         "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                         option, least, most, value);
    *number = (uint64_t)parsed;
    return true;
}

bool parse_percent(const char *value, double *percent) {
    char number[64];
    size_t length = strlen(value);
    if (length && value[length - 1] == '%')
        length--;
    snprintf(number, sizeof number, "%.*s", (int)length, value);
    return length < sizeof number && decimal_parse(number, percent) && *percent >= 0;
}

bool parse_threshold(const char *value, double *percent, Error *error) {
    return parse_percent(value, percent) ||
           error_set(error, ERROR_INVALID,
                     "--threshold takes a percentage of 0 or more, such as 2.5, not '%s'", value);
}

enum { MOST_OPTIONS = 64 };

// A command's options as getopt_long wants them.
typedef struct {
    char letters[3 * MOST_OPTIONS + 3];
    struct option names[MOST_OPTIONS + 1];
    size_t name_count;
} Syntax;

static void syntax_add(Syntax *syntax, const Option *option) {
    int argument = !option->value          ? no_argument
                   : *option->value == '[' ? optional_argument
                                           : required_argument;
    if (option->name)
        syntax->names[syntax->name_count++] =
            (struct option){option->name, argument, NULL, option->key};
    size_t length = strlen(syntax->letters);
    if (option->key && option->key < OPTION_FORMAT)
        snprintf(syntax->letters + length, sizeof syntax->letters - length, "%c%.*s", option->key,
                 argument, "::");
}

static Syntax syntax_of(const Command *command) {
    Syntax syntax = {0};
    snprintf(syntax.letters, sizeof syntax.letters, "%s:", command->runs_program ? "+" : "");
    syntax_add(&syntax, &(Option){.key = 'h', .name = "help"});
    syntax_add(&syntax, &(Option)FORMAT_OPTION(NULL));
    const Option *options = command->options;
    for (size_t i = 0; i < MOST_OPTIONS - 2 && options[i].help; i++)
        if (options[i].key != OPTION_FORMAT)
            syntax_add(&syntax, &options[i]);
    return syntax;
}

static bool reject_option(const Command *command, const Syntax *syntax, const char *word,
                          Error *error) {
    if (strncmp(word, "--", 2) || (optopt && optopt < OPTION_FORMAT && optopt != 'h'))
        return error_set(error, ERROR_INVALID,
                         "%s has no option '-%c'; `warpgauge %s --help` lists them", command->name,
                         optopt, command->name);
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    if (optopt)
        return error_set(error, ERROR_INVALID, "--%s takes no value", name);
    Suggestion suggestion = {.typed = name};
    for (const struct option *option = syntax->names; option->name; option++)
        suggestion_offer(&suggestion, option->name);
    if (suggestion.nearest)
        return error_set(error, ERROR_INVALID, "%s has no option '--%s'; did you mean '--%s'?",
                         command->name, name, suggestion.nearest);
    return error_set(error, ERROR_INVALID,
                     "%s has no option '--%s'; `warpgauge %s --help` lists them", command->name,
                     name, command->name);
}

bool parse_arguments(const Command *command, int argc, char **argv, Arguments *arguments,
                     Error *error) {
    static const char *const formats[FORMAT_COUNT] = {
        [FORMAT_TEXT] = "text", [FORMAT_JSON] = "json", [FORMAT_CSV] = "csv"};
    unsigned format = FORMAT_TEXT;
    Syntax syntax = syntax_of(command);
    *arguments = (Arguments){0};
    for (int option; (option = getopt_long(argc, argv, syntax.letters, syntax.names, NULL)) >= 0;) {
        bool ok = true;
        switch (option) {
        case 'h': arguments->wants_help = true; return true;
        case '?': return reject_option(command, &syntax, argv[optind - 1], error);
        case ':': return error_set(error, ERROR_INVALID, "%s needs a value", argv[optind - 1]);
        case OPTION_FORMAT:
            ok = parse_choice("--format", optarg, formats, FORMAT_COUNT, &format, error);
            break;
        default: ok = command->take_option(option, optarg, error);
        }
        if (!ok)
            return false;
    }
    arguments->format = format;
    arguments->operands = argv + optind;
    arguments->operand_count = argc - optind;
    return true;
}

Output output_to(FILE *file, Format format) {
    enum { COLUMNS_OF_A_LOG = 100 };
    struct winsize size;
    bool known = !ioctl(fileno(file), TIOCGWINSZ, &size) && size.ws_col;
    return (Output){file, format, known ? size.ws_col : COLUMNS_OF_A_LOG};
}

void say(const char *format, ...) {
    Text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&message, format, arguments);
    va_end(arguments);
    fputs("warpgauge: ", stderr);
    print_safely(stderr, message.failed ? "out of memory" : text_string(&message), "\n\t");
    fputc('\n', stderr);
    text_release(&message);
}

int fail_with(const Error *error) {
    say("%s", error->message);
    return EXIT_BAD_INPUT;
}

int fail_usage(const Command *command, const char *problem) {
    say("%s %s; `warpgauge %s --help` has examples", command->name, problem, command->name);
    return EXIT_BAD_INPUT;
}
