// warpgauge model
#include <sys/stat.h>

#include "base/crew.h"
#include "base/processors.h"
#include "base/suggest.h"
#include "cli/model_steps.h"
#include "cli/studying.h"
#include "report/prediction.h"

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
    study->threads =
        flag_number(study, &job, FLAG_THREADS, MIN(processors_available(), MAX_CREW), 1, MAX_CREW);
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

static const Step steps[] = {
    {"train", "{PROFILE MEASURED}... | SAMPLES [-o MODEL] [-r PREDICTIONS]",
     "train on profiles of `run --mode count` and what a real card measured (a profile, or any "
     "file that `import` reads), or on one table of samples"},
    {"convert", "-i FLUXMETRICS -o FEATURES", "make features from CUDA Flux's counts"},
    {"process", "--fdb FEATURES --mdb MEASUREMENTS -o SAMPLES [-g lconf|lseq] [-a median|mean]",
     "join features and measurements"},
    {"filter", "-i SAMPLES -o SAMPLES [-t MOST_PER_KERNEL]",
     "thin out kernels that have many samples"},
    {"cv", "-i SAMPLES [-o MODEL] [-r SCORES] [-t TRIALS] [-s FOLDS] [-k PINNED] [-p GRID.yml]",
     "choose parameters by nested cross-validation, and train"},
    {"loo", "-i SAMPLES -m MODEL [-o RESULTS]", "leave one out at a time"},
    {"ablation", "-i SAMPLES -m MODEL [-o RESULTS]", "say what each feature is worth"},
    {"predict", "-i SAMPLES -m MODEL [-o RESULTS]", "predict each sample"},
    {"timemodel", "-i SAMPLES -m MODEL [-n REPEATS]", "time the model's predictions"},
    {"paramstats", "-i SCORES [-o RESULTS]", "sum up the scores of `cv` by parameter"},
    {0},
};

static const Option options[] = {
    {'i', "input", "FILE", "what the step reads"},
    {'o', "output", "FILE", "what it writes"},
    {'m', "model", "FILE", "the model to check or to use"},
    {'r', NULL, "FILE", "also write the predictions or scores"},
    {OPTION_OWN + FLAG_SOURCE, "source", "TEXT", "what `predict` says that it is a model of"},
    {OPTION_OWN + FLAG_SEED, "seed", "N", "for the random draws (default 0)"},
    {OPTION_OWN + FLAG_THREADS, "threads", "N",
     "results do not depend on it (default: all processors)"},
    {OPTION_OWN + FLAG_FORCE, "force", NULL, "replace files that exist"},
    FORMAT_OPTION("of the results"),
    OPTION_HEADING("For train"),
    {OPTION_OWN + FLAG_GPU, "gpu", "GPU|FILE",
     "the description nearest to the card (default: the profile's)"},
    {OPTION_OWN + FLAG_PLAIN, "plain", NULL,
     "Mangrove's twelve features alone, with no physical estimate"},
    {OPTION_OWN + FLAG_TIME_UNIT, "time-unit", "ns|us|ms|s", "of measured times that name none"},
    {OPTION_OWN + FLAG_TREES, "trees", "N", "in the forest (default 128)"},
    {OPTION_OWN + FLAG_LEAF, "least-leaf", "N",
     "samples in each leaf; more make a smaller model (default 1)"},
    {OPTION_OWN + FLAG_SAMPLES, "samples", "FILE", "also write the joined table"},
    OPTION_HEADING("For Mangrove's steps"),
    {OPTION_OWN + FLAG_FEATURES, "fdb", "FILE", "the features"},
    {OPTION_OWN + FLAG_MEASUREMENTS, "mdb", "FILE", "the measurements"},
    {'g', NULL, "lconf|lseq", "join by a launch's configuration (default), or by its place"},
    {'a', NULL, "median|mean", "of repeated measurements (default median)"},
    {'t', NULL, "N", "filter: most samples of a kernel (default 100); cv: trials (default 5)"},
    {'s', NULL, "N", "folds (default 3)"},
    {'k', NULL, "N", "the longest samples, which are always trained on (default 5)"},
    {'p', NULL, "FILE", "the grid of parameters, in YAML"},
    {'n', NULL, "N", "repeats (default 100)"},
    {0},
};

const Command model_command = {
    .name = "model",
    .summary = "train and check models of a card's time and power",
    .usage = "STEP [OPTION]...",
    .about = "Train models of a card's time and power. Errors are found on whole applications that "
             "a model has not seen. `train` does it all; the other steps are GPU Mangrove's, with "
             "its flags and its SQLite databases.",
    .options = options,
    .notes = "Any table may be CSV. One is written as CSV if its name ends in .csv, and otherwise "
             "as SQLite.",
    .examples = "warpgauge model train app.wgp times.csv --gpu rtx3090 -o card.wgm\n"
                "warpgauge predict other.wgp --model card.wgm\n",
    .steps = steps,
    .take_option = take_option,
    .execute = execute,
};
