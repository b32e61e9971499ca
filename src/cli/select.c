// warpgauge select

#include "base/decimal.h"
#include "cli/command.h"
#include "report/selection.h"
#include "sample/selection_file.h"
#include "sample/warnings.h"

enum {
    OPTION_ERROR = OPTION_OWN,
    OPTION_SPEEDUP,
    OPTION_METHOD,
    OPTION_SEED,
    OPTION_PREFIX,
    OPTION_SELECTION,
};

enum { DEFAULT_PREFIX = 20000 };
static const double default_error = 0.035, default_pka_error = 0.05;
static const uint64_t largest_seed = (UINT64_C(1) << 53) - 1; // what JSON can hold

static struct {
    SelectionGoal goal;
    uint64_t prefix;
    const char *output, *selection;
    bool chooses; // some option says how to choose
} request = {.goal.seed = 1};

static bool take_option(int option, const char *value, Error *error) {
    SelectionGoal *goal = &request.goal;
    request.chooses |= option != OPTION_SELECTION;
    switch (option) {
    case 'o': request.output = value; return true;
    case OPTION_SELECTION: request.selection = value; return true;
    case OPTION_SEED: return parse_whole("--seed", value, 0, largest_seed, &goal->seed, error);
    case OPTION_PREFIX:
        return parse_whole("--prefix", value, 1, MOST_LAUNCHES, &request.prefix, error);
    case OPTION_METHOD:
        return parse_choice("--method", value, method_names, METHOD_COUNT, &goal->method, error);
    case OPTION_SPEEDUP:
        return (decimal_parse(value, &goal->speedup) && goal->speedup >= 1) ||
               error_set(error, ERROR_INVALID, "--speedup takes a number from 1 up, not '%s'",
                         value);
    default:
        if (!parse_percent(value, &goal->error) || goal->error < 1e-6 || goal->error >= 100)
            return error_set(error, ERROR_INVALID,
                             "--error takes a percentage above 0 and below 100, such as 3.5, "
                             "not '%s'",
                             value);
        goal->error /= 100;
        return true;
    }
}

static const char *conflict_of_options(void) {
    bool is_pka = request.goal.method == METHOD_PKA;
    if (request.selection && request.chooses)
        return "--selection applies a saved selection, and takes no option but --format";
    if (request.goal.speedup > 0 && request.goal.error > 0)
        return "takes --error or --speedup, but not both";
    if (request.goal.speedup > 0 && is_pka)
        return "--method pka takes no --speedup";
    return request.prefix && !is_pka ? "--prefix is for --method pka" : NULL;
}

typedef struct {
    Arena arena;
    const char *path;
    Profile *profile;
    Launches launches;
    Selection selection;
    Projection projection;
    PkaDetails pka;
    Warnings warnings;
    SelectionReport report;
} Job;

static bool read_profile(Job *job, Error *error) {
    RunInfo info;
    uint32_t counter_rows = 0;
    if (request.goal.method == METHOD_PKA)
        counter_rows = request.prefix ? (uint32_t)request.prefix : DEFAULT_PREFIX;
    job->profile = profile_open(job->path, error);
    if (!job->profile || !profile_read_info(job->profile, &job->arena, &info, error) ||
        !launches_read(&job->launches, &job->arena, job->profile, counter_rows, error))
        return false;
    if (run_problem(&info))
        warnings_add(&job->warnings, &job->arena, "this profile is incomplete: %s",
                     run_problem(&info));
    if (run_fact(&info, FACT_SAMPLING))
        warnings_add(&job->warnings, &job->arena,
                     "this profile's times are partly projected, and the interval leaves out "
                     "their uncertainty");
    if (launches_check_costs(&job->launches, error))
        return true;
    error_prefix(error, "%s: ", job->path);
    return false;
}

static bool choose(Job *job, Error *error) {
    SelectionGoal *goal = &request.goal;
    if (goal->error == 0)
        goal->error = goal->method == METHOD_PKA ? default_pka_error : default_error;
    if ((request.output && !selection_may_replace(request.output, error)) ||
        !read_profile(job, error))
        return false;
    job->selection = selection_make(&job->arena, &job->launches, goal, &job->pka);
    job->projection = projection_make(&job->arena, &job->selection, &job->launches, NULL);
    job->report.filters = ncu_filters(&job->arena, &job->selection);
    if (goal->method == METHOD_PKA) {
        job->report.pka = &job->pka;
        warn_of_pka(&job->warnings, &job->arena, &job->pka, goal->error);
    }
    return !request.output || selection_write(&job->selection, request.output, error);
}

static bool apply(Job *job, Error *error) {
    if (!selection_read(&job->selection, &job->arena, request.selection, error) ||
        !read_profile(job, error))
        return false;
    Match match = match_profile(&job->arena, &job->selection, &job->launches.sequence);
    job->projection = projection_make(&job->arena, &job->selection, &job->launches, &match);
    warn_of_differences(&job->warnings, &job->arena, &job->projection);
    return true;
}

static int select_and_report(Job *job, Format format, Error *error) {
    if (!(request.selection ? apply(job, error) : choose(job, error)))
        return fail_with(error);
    job->report.projection = &job->projection;
    job->report.warnings = job->warnings.items;
    job->report.warning_count = job->warnings.count;
    Output output = output_to(stdout, format);
    if (!report_selection(&output, &job->arena, &job->report, error))
        return fail_with(error);
    fflush(stdout);
    for (uint32_t i = 0; i < job->warnings.count; i++)
        say("%s", job->warnings.items[i]);
    if (!projection_failed(&job->projection, error))
        return EXIT_FINE;
    say("no projection: %s", error->message);
    return EXIT_NO_VERDICT;
}

static int run_guarded(Job *job, Format format, Error *error) {
    Escape escape = {.error = error};
    job->arena.escape = &escape;
    volatile int status = EXIT_BAD_INPUT;
    if (setjmp(escape.target))
        fail_with(error);
    else
        status = select_and_report(job, format, error);
    job->arena.escape = NULL;
    return status;
}

static int execute(const Arguments *arguments) {
    if (arguments->operand_count != 1)
        return fail_usage(&select_command, "takes one profile");
    if (conflict_of_options())
        return fail_usage(&select_command, conflict_of_options());
    Error error;
    Job job = {.path = arguments->operands[0]};
    int status = run_guarded(&job, arguments->format, &error);
    profile_close(job.profile);
    arena_release(&job.arena);
    return status;
}

static const Option options[] = {
    {OPTION_ERROR, "error", "PERCENT", "the bound on the total's error (default 3.5; for pka, 5)"},
    {OPTION_SPEEDUP, "speedup", "FACTOR", "aim at this speed-up instead, whatever the error"},
    {OPTION_METHOD, "method", "strata|pka|random", "how to choose (default strata)"},
    {OPTION_SEED, "seed", "N", "for the random draws (default 1)"},
    {OPTION_PREFIX, "prefix", "N",
     "pka: cluster at most N launches, and classify the rest (default 20000)"},
    {'o', "output", "SELECTION", "keep the selection, for --selection here or in `run`"},
    {OPTION_SELECTION, "selection", "SELECTION",
     "choose nothing, but apply this selection to the profile"},
    FORMAT_OPTION("JSON and CSV list every chosen launch"),
    {0},
};

const Command select_command = {
    .name = "select",
    .summary = "choose a few launches that stand for all",
    .usage = "PROFILE [OPTION]...",
    .about = "Choose a few launches that stand for all, and project the total time from them.",
    .options = options,
    .examples = "warpgauge select trace.wgp --error 2\n"
                "warpgauge run --mode count -o counts.wgp -- ./app\n"
                "warpgauge select counts.wgp -o app.sel\n"
                "warpgauge run --selection app.sel --gpu h100 -- ./app\n"
                "warpgauge select other-gpu.wgp --selection app.sel\n",
    .take_option = take_option,
    .execute = execute,
};
