// warpgauge diagnose
#include <string.h>

#include "base/marked.h"
#include "base/replacing.h"
#include "cli/baseline.h"
#include "cli/teaching.h"
#include "report/diagnosis.h"
#include "report/pages.h"

enum {
    OPTION_THRESHOLD = OPTION_AFTER_TEACHING,
    OPTION_REPORT,
    OPTION_GOOD,
    OPTION_BAD,
    OPTION_AGAINST,
    OPTION_BUILD,
    OPTION_INPUT,
    OPTION_RUNS,
    OPTION_GPU,
    OPTION_MODE,
    OPTION_RECORD,
    OPTION_FUNCTION,
    OPTION_CHANGED,
};

static double threshold_percent = 1;
static const char *page_path;
static Repeated good, bad;
static Baseline baseline;
static bool needs_against, simulates; // by the options that were given

static bool repeat(Repeated *values, const char *value, Error *error) {
    if (values->count == MOST_REPEATED)
        return error_set(error, ERROR_INVALID, "an option is repeated more than %d times",
                         MOST_REPEATED);
    values->items[values->count++] = value;
    return true;
}

static bool pass_on(const char *option, const char *value, Error *error) {
    return repeat(&baseline.passed_on, option, error) && repeat(&baseline.passed_on, value, error);
}

static bool take_option(int option, const char *value, Error *error) {
    enum { MOST_RUNS = 10000 };
    uint64_t runs = 0;
    needs_against |= option > OPTION_AGAINST || option < OPTION_AFTER_TEACHING;
    simulates |= option == OPTION_GPU || option == OPTION_MODE;
    baseline.records |= option >= OPTION_RECORD;
    switch (option) {
    case OPTION_THRESHOLD: return parse_threshold(value, &threshold_percent, error);
    case OPTION_REPORT: page_path = value; return true;
    case OPTION_GOOD: return repeat(&good, value, error);
    case OPTION_BAD: return repeat(&bad, value, error);
    case OPTION_AGAINST: baseline.revision = value; return true;
    case OPTION_BUILD: baseline.build = value; return true;
    case OPTION_INPUT: return repeat(&baseline.inputs, value, error);
    case OPTION_GPU: return pass_on("--gpu", value, error);
    case OPTION_MODE: return pass_on("--mode", value, error);
    case OPTION_RECORD: return true;
    case OPTION_FUNCTION: return pass_on("--function", value, error);
    case OPTION_CHANGED: baseline.of_changed_functions = true; return true;
    case OPTION_RUNS:
        if (!parse_whole("--runs", value, 1, MOST_RUNS, &runs, error))
            return false;
        baseline.runs = (uint32_t)runs;
        return true;
    default: return take_teaching_option(option, value, error);
    }
}

static const char *usage_problem(const Arguments *arguments) {
    bool evaluates = good.count || bad.count;
    if (baseline.revision && evaluates)
        return "takes either --against, or --good and --bad";
    if (baseline.revision && simulates && baseline.records)
        return "either simulates a GPU or records CPU regions, and was given options for both";
    if (baseline.revision)
        return arguments->operand_count ? NULL : "--against needs the program to run, after --";
    if (needs_against)
        return "takes options of building, measuring and learning only with --against";
    if (evaluates && arguments->operand_count != 1)
        return "takes only the model with --good and --bad; give each a folder, or repeat it";
    return evaluates || arguments->operand_count > 1 ? NULL
                                                     : "takes a model, and the profiles to judge";
}

// Against a revision each input has a model of its own; otherwise only the first items are used.
typedef struct {
    Runs taught[MOST_REPEATED], judged[MOST_REPEATED];
    Norms norms[MOST_REPEATED];
    Diagnosis diagnosis;
    Evaluation evaluation;
} Work;

static bool read_all(Runs *runs, const char *const *paths, uint32_t count, Error *error) {
    for (uint32_t i = 0; i < count; i++)
        if (!read_runs(runs, paths[i], error))
            return false;
    return true;
}

static bool judge_by_revision(Work *work, const Arguments *arguments, Error *error) {
    baseline.program = arguments->operands;
    teaching.has_one_input = true;
    bool ok = baseline_measure(&baseline, work->taught, work->judged, error);
    for (uint32_t i = 0; ok && i < MAX(baseline.inputs.count, 1); i++)
        ok = norms_learn(&work->norms[i], &work->taught[i], &teaching, error) &&
             diagnosis_extend(&work->diagnosis, &work->norms[i], &work->judged[i], error);
    return ok;
}

static bool judge_by_model(Work *work, const Arguments *arguments, Error *error) {
    if (!norms_read(work->norms, arguments->operands[0], error) ||
        !read_all(work->judged, good.items, good.count, error))
        return false;
    work->evaluation.good_runs = work->judged->runs.count;
    return read_all(work->judged, bad.items, bad.count, error) &&
           read_all(work->judged, (const char *const *)arguments->operands + 1,
                    (uint32_t)arguments->operand_count - 1, error) &&
           diagnosis_extend(&work->diagnosis, work->norms, work->judged, error);
}

// CSV has no place for these.
static void say_reservations(const Diagnosis *diagnosis) {
    for (uint32_t r = 0; r < diagnosis->runs.count; r++) {
        const JudgedRun *run = &diagnosis->runs.items[r];
        for (uint32_t i = 0; i < run->warnings.count; i++)
            say("warning: %s: %s", run->run.name, run->warnings.items[i]);
        if (run->obstacle)
            say("no verdict: %s: %s", run->run.name, run->obstacle);
    }
}

static bool write_page(FILE *file, const void *diagnosed, Error *error) {
    return diagnosis_as_page(file, diagnosed, error);
}

static int status_of(const Diagnosed *diagnosed) {
    static const int statuses[] = {[OUTCOME_FINE] = EXIT_FINE,
                                   [OUTCOME_REGRESSION] = EXIT_REGRESSION,
                                   [OUTCOME_NONE] = EXIT_NO_VERDICT};
    if (diagnosed->evaluation)
        return diagnosed->evaluation->without_verdict ? EXIT_NO_VERDICT : EXIT_FINE;
    return statuses[diagnosed->diagnosis->outcome];
}

static int execute(const Arguments *arguments) {
    const char *problem = usage_problem(arguments);
    if (problem)
        return fail_usage(&diagnose_command, problem);
    Output output = output_to(stdout, arguments->format);
    Work work = {.diagnosis.threshold = threshold_percent / 100};
    Diagnosed diagnosed = {&work.diagnosis, good.count || bad.count ? &work.evaluation : NULL};
    Error error;
    bool ok = (!page_path || may_replace_marked(page_path, PAGE_MARK, "page", &error)) &&
              (baseline.revision ? judge_by_revision : judge_by_model)(&work, arguments, &error) &&
              (!diagnosed.evaluation || evaluation_make(&work.evaluation, &work.diagnosis,
                                                        work.evaluation.good_runs, &error)) &&
              (!page_path || replace_file(page_path, write_page, &diagnosed, &error)) &&
              report_diagnosis(&output, &diagnosed, &error);
    if (ok && arguments->format == FORMAT_CSV)
        say_reservations(&work.diagnosis);
    int status = ok ? status_of(&diagnosed) : fail_with(&error);
    diagnosis_release(&work.diagnosis);
    for (int i = 0; i < MOST_REPEATED; i++) {
        norms_release(&work.norms[i]);
        runs_release(&work.taught[i]);
        runs_release(&work.judged[i]);
    }
    return status;
}

static const Option options[] = {
    {OPTION_THRESHOLD, "threshold", "PERCENT", "a smaller slowdown is no regression (default 1)"},
    {OPTION_REPORT, "report", "FILE", "also write an HTML page, with the distributions of error"},
    FORMAT_OPTION("of the diagnosis"),
    OPTION_HEADING("Evaluating a model, on runs whose truth is known"),
    {OPTION_GOOD, "good", "PROFILE", "a good run, or a folder of them; may be repeated"},
    {OPTION_BAD, "bad", "PROFILE", "the same for runs with a regression"},
    OPTION_HEADING("Measuring and learning in the same step"),
    {OPTION_AGAINST, "against", "REVISION", "the git revision that is good"},
    {OPTION_BUILD, "build", "COMMAND", "builds a checkout (default: make, if it has a makefile)"},
    {OPTION_INPUT, "input", "TEXT",
     "takes the place of {} in the arguments, or follows them; "
     "repeat it for each input"},
    {OPTION_RUNS, "runs", "N", "of the revision, on each input (default 3, or 20 when recording)"},
    {OPTION_GPU, "gpu", "GPU", "the card to simulate (default a100)"},
    {OPTION_MODE, "mode", "timing|count", "of the simulation (default timing)"},
    {OPTION_RECORD, "record", NULL, "record the regions of a CPU program instead"},
    {OPTION_FUNCTION, "function", "NAME", "record this function; may be repeated"},
    {OPTION_CHANGED, "changed", NULL, "record the functions that changed since the revision"},
    TEACHING_OPTIONS,
    {0},
};

const Command diagnose_command = {
    .name = "diagnose",
    .summary = "find what got worse than in good runs, and why",
    .usage = "MODEL PROFILE... [OPTION]...\n"
             "MODEL --good PROFILE --bad PROFILE [OPTION]...\n"
             "--against REVISION [OPTION]... -- PROGRAM [ARGUMENT]...",
    .about = "Judge runs by a model from `warpgauge learn`, whatever their input: say which "
             "kernels or regions got worse, by how much, and which counters are to blame.",
    .options = options,
    .notes = "Exit status: 0 fine, 1 regression, 2 bad input, 4 no verdict (a profile is "
             "incomplete, is from another GPU or mode, or has nothing that the model knows). An "
             "evaluation gives 0 whatever it finds.",
    .examples = "warpgauge diagnose app.model new.wgp\n"
                "warpgauge diagnose app.model --good good/ --bad bad/ --report roc.html\n"
                "warpgauge diagnose --against main --input 1000 --input 50000 -- ./app\n",
    .take_option = take_option,
    .execute = execute,
};
