// warpgauge compare
#include <string.h>

#include "cli/command.h"
#include "cli/finding_cases.h"
#include "history/value_change.h"
#include "report/cases.h"
#include "store/past.h"

enum {
    OPTION_THRESHOLD = OPTION_OWN,
    OPTION_STORE,
    OPTION_SETTING,
    OPTION_ACROSS,
    OPTION_UNSURE,
    OPTION_KERNELS
};

static const int statuses[] = {[VERDICT_FINE] = EXIT_FINE,
                               [VERDICT_REGRESSION] = EXIT_REGRESSION,
                               [VERDICT_NONE] = EXIT_NO_VERDICT};

static double threshold_percent = 1, unsure_percent;
static const char *store_location, *setting;
static bool across_settings, by_kernel;

static bool take_option(int option, const char *value, Error *error) {
    switch (option) {
    case OPTION_STORE: store_location = value; return true;
    case OPTION_SETTING: setting = value; return true;
    case OPTION_ACROSS: across_settings = true; return true;
    case OPTION_KERNELS: by_kernel = true; return true;
    case OPTION_UNSURE: return parse_unsure(value, &unsure_percent, error);
    default: return parse_threshold(value, &threshold_percent, error);
    }
}

static bool summarize(const char *path, Summary *summary, Error *error) {
    Profile *profile = profile_open(path, error);
    bool ok = profile && summary_read(summary, profile, error);
    profile_close(profile);
    return ok;
}

// CSV has no place for these.
static void say_each(const char *start, const char *const *texts, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        say("%s: %s", start, texts[i]);
}

static int compare_kernels(const Arguments *arguments) {
    Output output = output_to(stdout, arguments->format);
    Summary before = {0}, after = {0};
    Comparison comparison = {0};
    Error error;
    bool ok = summarize(arguments->operands[0], &before, &error) &&
              summarize(arguments->operands[1], &after, &error) &&
              comparison_make(&comparison, &before, &after, threshold_percent / 100, &error) &&
              report_comparison(&output, &comparison, &error);
    if (ok && arguments->format == FORMAT_CSV) {
        say_each("warning", comparison.warnings.items, comparison.warnings.count);
        say_each("no verdict", comparison.obstacles.items, comparison.obstacles.count);
    }
    int status = ok ? statuses[comparison.verdict] : fail_with(&error);
    comparison_release(&comparison);
    summary_release(&before);
    summary_release(&after);
    return status;
}

static int compare_cases(const Arguments *arguments) {
    Output output = output_to(stdout, arguments->format);
    CaseSet before = {0}, after = {0};
    StoredRuns past = {0};
    CaseComparison comparison = {0};
    Error error;
    Store *store = store_location ? store_open(store_location, &error) : NULL;
    bool ok = (store || !store_location) &&
              cases_find(arguments->operands[1], store, setting, NULL, &after, &error) &&
              cases_find(arguments->operands[0], store, setting, &after, &before, &error) &&
              (!store || store_read_past(store, &before, LONGEST_PAST, &past, &error));
    say_damaged(&past);
    JudgeOptions judging = {.threshold = threshold_percent / 100,
                            .history = past.sets.items,
                            .history_count = past.sets.count,
                            .unsure_share = unsure_percent / 100,
                            .across_settings = across_settings};
    ok = ok && case_comparison_make(&comparison, &before, &after, &judging, &error) &&
         report_case_comparison(&output, &comparison, &error);
    if (ok && arguments->format == FORMAT_CSV) {
        say_each("warning", comparison.warnings.items, comparison.warnings.count);
        say_each("no verdict", comparison.obstacles.items, comparison.obstacles.count);
    }
    fflush(stdout);
    if (ok && comparison.count_of[JUDGED_REGRESSED] && names_launches(arguments->operands[0]) &&
        names_launches(arguments->operands[1]))
        say("--kernels gives the causes");
    int status = ok ? statuses[comparison.verdict] : fail_with(&error);
    case_comparison_release(&comparison);
    stored_runs_release(&past);
    case_set_release(&before);
    case_set_release(&after);
    store_close(store);
    return status;
}

static int execute(const Arguments *arguments) {
    if (arguments->operand_count != 2)
        return fail_usage(&compare_command, "takes two profiles, the old and the new");
    if (setting && !store_location)
        return fail_usage(&compare_command, "takes --setting only with --store");
    if (by_kernel && (store_location || across_settings))
        return fail_usage(&compare_command, "takes --kernels only for two profiles of one setting");
    bool of_cases = store_location || across_settings || names_cases(arguments->operands[0]) ||
                    names_cases(arguments->operands[1]);
    return of_cases && !by_kernel ? compare_cases(arguments) : compare_kernels(arguments);
}

static const Option options[] = {
    {OPTION_THRESHOLD, "threshold", "PERCENT", "a larger slowdown is a regression (default 1)"},
    FORMAT_OPTION("of the comparison"),
    OPTION_HEADING("For benchmark results"),
    {OPTION_STORE, "store", "STORE",
     "learn each benchmark's noise from this history; OLD and NEW may then be its commits, its "
     "releases or pulls/NAME"},
    {OPTION_SETTING, "setting", "TEXT",
     "the machine, environment or GPU to take, where it has several"},
    {OPTION_ACROSS, "across-settings", NULL, "judge even if those differ, with a warning"},
    {OPTION_UNSURE, "allow-unsure", "PERCENT",
     "so many of the cases may be unsure, and the verdict still fine (default 0)"},
    {OPTION_KERNELS, "kernels", NULL,
     "of two runs of a stock suite, compare the kernels and not the cases"},
    {0},
};

const Command compare_command = {
    .name = "compare",
    .summary = "say what changed between two profiles, and why",
    .usage = "OLD NEW [OPTION]...",
    .about = "Say which kernels changed between two profiles, by how much, and why. Benchmark "
             "results are compared case by case, in profiles or in any file that `import` reads.",
    .options = options,
    .notes = "Exit status: 0 fine, 1 regression, 2 bad input, 4 no verdict (a profile is "
             "incomplete, the runs had different GPUs, modes or models, no kernel is in both, or a "
             "change is within its noise).",
    .examples = "warpgauge compare main.wgp branch.wgp\n"
                "warpgauge compare main.wgp branch.wgp --threshold 5 --format json\n"
                "warpgauge compare v1.2 nvbench.json --store gs://bucket/project\n",
    .take_option = take_option,
    .execute = execute,
};
