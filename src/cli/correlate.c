// warpgauge correlate
#include "cli/command.h"
#include "report/correlation.h"

// CSV has no place for these.
static void say_what_csv_lacks(const Correlation *correlation) {
    uint32_t pairs = correlation->pairing.pairs;
    if (correlation->unmatched.count)
        say("%u of the simulated launches and %u of the measured ones have no partner",
            correlation->run[SIMULATED].sequence.count - pairs,
            correlation->run[MEASURED].sequence.count - pairs);
    for (uint32_t i = 0; i < correlation->warnings.count; i++)
        say("warning: %s", correlation->warnings.items[i]);
    for (uint32_t i = 0; i < correlation->obstacles.count; i++)
        say("no verdict: %s", correlation->obstacles.items[i]);
}

static int execute(const Arguments *arguments) {
    if (arguments->operand_count != SIDE_COUNT)
        return fail_usage(&correlate_command, "takes two profiles, the simulated and the measured");
    Output output = output_to(stdout, arguments->format);
    Profile *profiles[SIDE_COUNT] = {NULL};
    Summary summaries[SIDE_COUNT] = {0};
    Correlation correlation = {0};
    Error error;
    bool ok = true;
    for (Side side = 0; ok && side < SIDE_COUNT; side++) {
        profiles[side] = profile_open(arguments->operands[side], &error);
        ok = profiles[side] && summary_read(&summaries[side], profiles[side], &error);
    }
    ok = ok && correlation_make(&correlation, profiles, summaries, &error) &&
         report_correlation(&output, &correlation, &error);
    if (ok && arguments->format == FORMAT_CSV)
        say_what_csv_lacks(&correlation);
    int status = !ok                           ? fail_with(&error)
                 : correlation.obstacles.count ? EXIT_NO_VERDICT
                                               : EXIT_FINE;
    correlation_release(&correlation);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        summary_release(&summaries[side]);
        profile_close(profiles[side]);
    }
    return status;
}

static const Option options[] = {
    FORMAT_OPTION("JSON and CSV have every metric of every kernel"),
    {0},
};

const Command correlate_command = {
    .name = "correlate",
    .summary = "give a simulation's error against a real GPU",
    .usage = "SIMULATED MEASURED [OPTION]...",
    .about = "Say how far a simulated run is from a real GPU's run of the same program: the error "
             "of each kernel and each counter, rank correlation, and the worst cases.",
    .options = options,
    .notes = "Exit status: 0 compared, 2 bad input, 4 no verdict (a profile is incomplete, or the "
             "two have no launch or no metric in common).",
    .examples = "ncu --csv --page raw --set full --clock-control none ./app > card.csv\n"
                "warpgauge import card.csv -o card.wgp\n"
                "warpgauge run --gpu a100 --cache cold -o model.wgp -- ./app\n"
                "warpgauge correlate model.wgp card.wgp\n",
    .execute = execute,
};
