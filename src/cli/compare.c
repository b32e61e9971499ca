// warpgauge compare
#include <string.h>

#include "cli/command.h"

enum { OPTION_THRESHOLD = OPTION_OWN };

static double threshold_percent = 1;

static bool take_option(int option, const char *value, Error *error) {
    return option != OPTION_THRESHOLD || parse_threshold(value, &threshold_percent, error);
}

static bool summarize(const char *path, Summary *summary, Error *error) {
    Profile *profile = profile_open(path, error);
    bool ok = profile && summary_read(summary, profile, error);
    profile_close(profile);
    return ok;
}

// CSV has no place for these.
static void say_reservations(const Comparison *comparison) {
    for (uint32_t i = 0; i < comparison->warnings.count; i++)
        say("warning: %s", comparison->warnings.items[i]);
    for (uint32_t i = 0; i < comparison->obstacles.count; i++)
        say("no verdict: %s", comparison->obstacles.items[i]);
}

static int execute(const Arguments *arguments) {
    static const int statuses[] = {[VERDICT_FINE] = EXIT_FINE,
                                   [VERDICT_REGRESSION] = EXIT_REGRESSION,
                                   [VERDICT_NONE] = EXIT_NO_VERDICT};
    if (arguments->operand_count != 2)
        return fail_usage(&compare_command, "takes two profiles, the old and the new");
    Output output = output_to(stdout, arguments->format);
    Summary before = {0}, after = {0};
    Comparison comparison = {0};
    Error error;
    bool ok = summarize(arguments->operands[0], &before, &error) &&
              summarize(arguments->operands[1], &after, &error) &&
              comparison_make(&comparison, &before, &after, threshold_percent / 100, &error) &&
              report_comparison(&output, &comparison, &error);
    if (ok && arguments->format == FORMAT_CSV)
        say_reservations(&comparison);
    int status = ok ? statuses[comparison.verdict] : fail_with(&error);
    comparison_release(&comparison);
    summary_release(&before);
    summary_release(&after);
    return status;
}

static const Option options[] = {
    {OPTION_THRESHOLD, "threshold", "PERCENT", "a larger slowdown is a regression (default 1)"},
    FORMAT_OPTION("of the comparison"),
    {0},
};

const Command compare_command = {
    .name = "compare",
    .summary = "say what changed between two profiles, and why",
    .usage = "OLD NEW [OPTION]...",
    .about = "Say which kernels changed between two profiles, by how much, and why.",
    .options = options,
    .notes = "Exit status: 0 fine, 1 regression, 2 bad input, 4 no verdict (a profile is "
             "incomplete, the runs had different GPUs, modes or models, or no kernel is in both).",
    .examples = "warpgauge compare main.wgp branch.wgp\n"
                "warpgauge compare main.wgp branch.wgp --threshold 5 --format json\n",
    .take_option = take_option,
    .execute = execute,
};
