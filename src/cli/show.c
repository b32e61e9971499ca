// warpgauge show
#include "base/suggest.h"
#include "cli/command.h"
#include "cli/finding_cases.h"
#include "cli/passes.h"
#include "report/cases.h"

enum { OPTION_KERNEL = OPTION_OWN, OPTION_TABLE, OPTION_STORE, OPTION_SETTING };

static ProfileView view;
static const char *store_location, *setting;

static bool take_option(int option, const char *value, Error *error) {
    static const char *const tables[TABLE_COUNT] = {"launches", "findings", "lines"};
    if (option == OPTION_KERNEL)
        view.kernel = value;
    if (option == OPTION_STORE)
        store_location = value;
    if (option == OPTION_SETTING)
        setting = value;
    if (option != OPTION_TABLE)
        return true;
    for (view.table = 0; view.table < TABLE_COUNT; view.table++)
        if (!strcmp(value, tables[view.table]))
            return true;
    return error_set(error, ERROR_INVALID, "--table takes launches, findings or lines, not '%s'",
                     value);
}

static bool check_match(const Summary *summary, Error *error) {
    Suggestion suggestion = {.typed = view.kernel};
    for (uint32_t i = 0; i < summary->kernels.count; i++) {
        if (view_includes(&view, summary->kernels.items[i]))
            return true;
        suggestion_offer(&suggestion, summary->kernels.items[i]->name.brief);
    }
    error_set(error, ERROR_NOT_FOUND, "no kernel has '%s' in its name", view.kernel);
    return suggestion_add_to(&suggestion, error);
}

static int show(Profile *profile, const Summary *summary, Format format) {
    Error error;
    if (view.kernel && !check_match(summary, &error)) {
        say("%s", error.message);
        return EXIT_NO_VERDICT;
    }
    const char *problem = run_problem(&summary->info);
    if (problem && format != FORMAT_TEXT)
        say("this profile is incomplete: %s", problem);
    Output output = output_to(stdout, format);
    return report_profile(&output, profile, summary, &view, &error) ? EXIT_FINE : fail_with(&error);
}

static int show_cases(const Arguments *arguments) {
    if (view.kernel || view.table != TABLE_LAUNCHES)
        return fail_usage(&show_command,
                          "takes --kernel and --table only for a profile of kernels");
    Output output = output_to(stdout, arguments->format);
    CaseSet set = {0};
    Error error;
    Store *store = store_location ? store_open(store_location, &error) : NULL;
    bool ok = (store || !store_location) &&
              cases_find(arguments->operands[0], store, setting, NULL, &set, &error) &&
              report_cases(&output, &set, &error);
    case_set_release(&set);
    store_close(store);
    return ok ? EXIT_FINE : fail_with(&error);
}

static int execute(const Arguments *arguments) {
    if (arguments->operand_count != 1)
        return fail_usage(&show_command, "takes one profile");
    if (view.table != TABLE_LAUNCHES && arguments->format != FORMAT_CSV)
        return fail_usage(&show_command, "takes --table only with --format csv");
    if (setting && !store_location)
        return fail_usage(&show_command, "takes --setting only with --store");
    if (!store_location && operands_have_passes(arguments))
        return show_passes(arguments, &view);
    const char *path = arguments->operands[0];
    bool wants_kernels = view.kernel || view.table != TABLE_LAUNCHES;
    if (store_location || (names_cases(path) && !(wants_kernels && names_launches(path))))
        return show_cases(arguments);
    Error error;
    Profile *profile = profile_open(path, &error);
    if (!profile)
        return fail_with(&error);
    Summary summary;
    int status = summary_read(&summary, profile, &error)
                     ? show(profile, &summary, arguments->format)
                     : fail_with(&error);
    summary_release(&summary);
    profile_close(profile);
    return status;
}

static const Option options[] = {
    {OPTION_KERNEL, "kernel", "TEXT",
     "only kernels whose name holds TEXT, with their annotated source and all their metrics"},
    FORMAT_OPTION("JSON and CSV list every launch"),
    {OPTION_TABLE, "table", "launches|findings|lines",
     "which of these CSV holds (default launches)"},
    OPTION_HEADING("For benchmark results"),
    {OPTION_STORE, "store", "STORE", "PROFILE is a commit, a release or pulls/NAME in this store"},
    {OPTION_SETTING, "setting", "TEXT",
     "the machine, environment or GPU to take, where it has several"},
    {0},
};

const Command show_command = {
    .name = "show",
    .summary = "print a profile's kernels, and what limits each",
    .usage = "PROFILE [OPTION]...",
    .about = "Print each kernel's results, what limits it, and what to change. Of benchmark "
             "results, print each case.",
    .options = options,
    .examples = "warpgauge show app.wgp\n"
                "warpgauge show app.wgp --kernel transpose\n"
                "warpgauge show app.wgp --format json | jq .total.time_ns\n",
    .take_option = take_option,
    .execute = execute,
};
