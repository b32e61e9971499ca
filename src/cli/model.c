// warpgauge model
#include <sys/stat.h>

#include "base/suggest.h"
#include "cli/model_steps.h"
#include "cli/studying.h"
#include "learn/workers.h"
#include "report/prediction.h"

static const char help[] =
    "Usage: warpgauge model STEP [OPTION]...\n"
    "Train models of a card's time and power. Errors are found on whole applications that a model\n"
    "has not seen.\n"
    "\n"
    "In one step, from profiles of `run --mode count` and what a real card measured (a profile, "
    "or\n"
    "any file that `import` reads); or from one table of samples:\n"
    "  train PROFILE MEASURED [PROFILE MEASURED]... [-o MODEL] [-r PREDICTIONS]\n"
    "  train SAMPLES [-o MODEL] [-r PREDICTIONS]\n"
    "    --gpu NAME|FILE     the description nearest to the card (default: the profile's)\n"
    "    --plain             Mangrove's twelve features alone, with no physical estimate\n"
    "    --time-unit UNIT    of measured times that name none\n"
    "    --trees N           (default: 128)\n"
    "    --least-leaf N      samples in each leaf; more make a smaller model (default: 1)\n"
    "    --samples FILE      also write the joined table\n"
    "    --source TEXT       what `predict` says that it is a model of\n"
    "\n"
    "GPU Mangrove's steps, with its flags and its SQLite databases:\n"
    "  convert -i FLUXMETRICS -o FEATURES\n"
    "  process --fdb FEATURES --mdb MEASUREMENTS -o SAMPLES [-g lconf|lseq] [-a median|mean]\n"
    "  filter -i SAMPLES -o SAMPLES [-t MOST_PER_KERNEL]\n"
    "  cv -i SAMPLES [-o MODEL] [-r SCORES] [-t TRIALS] [-s FOLDS] [-k PINNED] [-p GRID.yml]\n"
    "  loo|ablation|predict -i SAMPLES -m MODEL [-o RESULTS]\n"
    "  timemodel -i SAMPLES -m MODEL [-n REPEATS]\n"
    "  paramstats -i SCORES [-o RESULTS]\n"
    "\n"
    "  --seed N                  (default: 0)\n"
    "  --threads N               results do not depend on it (default: all processors)\n"
    "  --force                   replace files that exist\n"
    "  --format text|json|csv\n"
    "Any table may be CSV. One is written as CSV if its name ends in .csv, and otherwise as "
    "SQLite.\n"
    "\n"
    "Examples:\n"
    "  warpgauge model train app.wgp times.csv --gpu rtx3090 -o card.wgm\n"
    "  warpgauge predict other.wgp --model card.wgm\n";

const char *const flag_names[FLAG_COUNT] = {
    "-i",          "-o",       "-m",      "-r",        "-p",           "--fdb",
    "--mdb",       "-g",       "-a",      "-t",        "-s",           "-k",
    "-n",          "--gpu",    "--plain", "--trees",   "--least-leaf", "--samples",
    "--time-unit", "--source", "--seed",  "--threads", "--force"};

static ModelJob job;

static bool take_option(int option, const char *value, Error *error) {
    (void)error;
    for (Flag flag = 0; flag < FLAG_COUNT; flag++)
        if (option == OPTION_OWN + (int)flag || option == flag_names[flag][1])
            job.given[flag] = value ? value : "";
    return true;
}

static const ModelStep *find_step(Study *study, const char *name) {
    Suggestion suggestion = {.typed = name};
    for (const ModelStep *step = model_steps; step->name; step++) {
        if (!strcmp(step->name, name))
            return step;
        suggestion_offer(&suggestion, step->name);
    }
    Error error;
    error_set(&error, ERROR_INVALID, "model has no step '%s'%s", name,
              suggestion.nearest ? "" : "; `warpgauge model --help` lists them");
    suggestion_add_to(&suggestion, &error);
    study_pass_on(study, &error);
}

static void check_usage(Study *study, const ModelStep *step) {
    static const char hint[] = "`warpgauge model --help` has each step's flags";
    for (Flag flag = 0; flag < FLAG_SEED; flag++) {
        if (!job.given[flag] && step->needs >> flag & 1)
            study_fail(study, "model %s needs %s; %s", step->name, flag_names[flag], hint);
        if (job.given[flag] && !((step->needs | step->allows) >> flag & 1))
            study_fail(study, "model %s takes no %s; %s", step->name, flag_names[flag], hint);
    }
    if (job.file_count && step->needs)
        study_fail(study, "model %s takes no '%s'; %s", step->name, job.files[0], hint);
}

// Before the work, which may be long.
static void check_outputs(Study *study) {
    static const Flag outputs[] = {FLAG_OUTPUT, FLAG_RESULTS, FLAG_SAMPLES};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        const char *path = job.given[outputs[i]];
        struct stat status;
        if (path && !job.given[FLAG_FORCE] && !stat(path, &status) && status.st_size)
            study_fail(study, "%s exists; --force replaces it", path);
        for (size_t other = 0; path && other < i; other++)
            if (job.given[outputs[other]] && !strcmp(job.given[outputs[other]], path))
                study_fail(study, "%s and %s both name %s", flag_names[outputs[other]],
                           flag_names[outputs[i]], path);
    }
}

static void run_step(Study *study, void *context) {
    const Arguments *arguments = context;
    const ModelStep *step = find_step(study, arguments->operands[0]);
    job.files = arguments->operands + 1;
    job.file_count = (uint32_t)arguments->operand_count - 1;
    check_usage(study, step);
    check_outputs(study);
    study->random.state = flag_number(study, &job, FLAG_SEED, 0, 0, UINT32_MAX);
    study->threads = flag_number(study, &job, FLAG_THREADS, workers_available(), 1, MAX_WORKERS);
    step->run(study, &job);
    Output output = output_to(stdout, arguments->format);
    report_sheets(study, &output, job.results.shown.items, job.results.shown.count);
}

static int execute(const Arguments *arguments) {
    if (!arguments->operand_count)
        return fail_usage(&model_command, "takes a step, such as train");
    Arguments own = *arguments;
    return run_study(&(Study){0}, run_step, &own) ? EXIT_FINE : EXIT_BAD_INPUT;
}

static const struct option options[] = {
    {"input", required_argument, NULL, 'i'},
    {"output", required_argument, NULL, 'o'},
    {"model", required_argument, NULL, 'm'},
    {"fdb", required_argument, NULL, OPTION_OWN + FLAG_FEATURES},
    {"mdb", required_argument, NULL, OPTION_OWN + FLAG_MEASUREMENTS},
    {"gpu", required_argument, NULL, OPTION_OWN + FLAG_GPU},
    {"plain", no_argument, NULL, OPTION_OWN + FLAG_PLAIN},
    {"trees", required_argument, NULL, OPTION_OWN + FLAG_TREES},
    {"least-leaf", required_argument, NULL, OPTION_OWN + FLAG_LEAF},
    {"samples", required_argument, NULL, OPTION_OWN + FLAG_SAMPLES},
    {"time-unit", required_argument, NULL, OPTION_OWN + FLAG_TIME_UNIT},
    {"source", required_argument, NULL, OPTION_OWN + FLAG_SOURCE},
    {"seed", required_argument, NULL, OPTION_OWN + FLAG_SEED},
    {"threads", required_argument, NULL, OPTION_OWN + FLAG_THREADS},
    {"force", no_argument, NULL, OPTION_OWN + FLAG_FORCE},
    COMMON_OPTIONS};

const Command model_command = {.name = "model",
                               .summary = "train and check models of a card's time and power",
                               .help = help,
                               .short_options = ":hi:o:m:r:p:g:a:t:s:k:n:",
                               .options = options,
                               .take_option = take_option,
                               .execute = execute};
