// warpgauge show
#include "base/suggest.h"
#include "cli/command.h"

enum { OPTION_KERNEL = OPTION_OWN, OPTION_TABLE };

static ProfileView view;

static bool take_option(int option, const char *value, Error *error) {
    static const char *const tables[TABLE_COUNT] = {"launches", "findings", "lines"};
    if (option == OPTION_KERNEL)
        view.kernel = value;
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

static int execute(const Arguments *arguments) {
    if (arguments->operand_count != 1)
        return fail_usage(&show_command, "takes one profile");
    if (view.table != TABLE_LAUNCHES && arguments->format != FORMAT_CSV)
        return fail_usage(&show_command, "takes --table only with --format csv");
    Error error;
    Profile *profile = profile_open(arguments->operands[0], &error);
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
    {0},
};

const Command show_command = {
    .name = "show",
    .summary = "print a profile's kernels, and what limits each",
    .usage = "PROFILE [OPTION]...",
    .about = "Print each kernel's results, what limits it, and what to change.",
    .options = options,
    .examples = "warpgauge show app.wgp\n"
                "warpgauge show app.wgp --kernel transpose\n"
                "warpgauge show app.wgp --format json | jq .total.time_ns\n",
    .take_option = take_option,
    .execute = execute,
};
