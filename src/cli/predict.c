// warpgauge predict
#include <strings.h>

#include "cli/studying.h"
#include "gpu/builtin.h"
#include "gpu/description.h"
#include "predict/model_file.h"
#include "report/prediction.h"

enum { OPTION_GPU = OPTION_OWN, OPTION_SET, MOST_REPEATS = 128 };

typedef struct {
    const char *items[MOST_REPEATS];
    uint32_t count;
} Repeated;

static Repeated gpu_names, changes;
static const char *model_path;

static bool take_option(int option, const char *value, Error *error) {
    Repeated *list = option == OPTION_GPU ? &gpu_names : &changes;
    if (option == 'm')
        model_path = value;
    else if (list->count == MOST_REPEATS)
        return error_set(error, ERROR_INVALID, "an option may be given at most %d times",
                         MOST_REPEATS);
    else
        list->items[list->count++] = value;
    return true;
}

typedef struct {
    const Arguments *arguments;
    Profile *profile;
    LIST(Gpu) gpus;
    bool has_verdict;
} Job;

static void add_gpu(Study *study, Job *job, const char *name) {
    Error error;
    if (!gpu_load(LIST_PUSH(&study->arena, job->gpus), name, &error))
        study_pass_on(study, &error);
}

static void choose_gpus(Study *study, Job *job, const RunInfo *info) {
    for (uint32_t i = 0; i < gpu_names.count; i++) {
        bool is_all = !strcasecmp(gpu_names.items[i], "all");
        for (const BuiltinGpu *each = builtin_gpus; is_all && each->name; each++)
            add_gpu(study, job, each->name);
        if (!is_all)
            add_gpu(study, job, gpu_names.items[i]);
    }
    if (!gpu_names.count &&
        !gpu_of_run(study, info, job->arguments->operands[0], LIST_PUSH(&study->arena, job->gpus)))
        study_fail(study, "the profile names no card; give --gpu");
    Error error;
    for (Gpu *gpu = job->gpus.items; gpu < job->gpus.items + job->gpus.count; gpu++) {
        for (uint32_t i = 0; i < changes.count; i++)
            if (!gpu_set(gpu, changes.items[i], &error))
                study_pass_on(study, &error);
        if (!gpu_check(gpu, &error))
            study_pass_on(study, &error);
    }
}

// A model without an estimate cannot see the description, and one of a real card has corrected it.
static void settle_gpus(Study *study, Job *job, const ModelSet *models, const RunInfo *info) {
    const Model *any = models->of[TARGET_TIME] ? models->of[TARGET_TIME] : models->of[TARGET_POWER];
    choose_gpus(study, job, info);
    if (any->inputs.parts && !*models->gpu) {
        if (model_path && !gpu_names.count)
            study_note(study,
                       "%s names no card, so this is for the profile's %s; --gpu gives the one "
                       "that it was trained for",
                       model_path, job->gpus.items[0].name);
        return;
    }
    Gpu own = job->gpus.items[0];
    Error error;
    if (*models->gpu && !gpu_parse(&own, models->gpu, model_path, &error))
        study_pass_on(study, &error);
    if (!*models->gpu)
        snprintf(own.name, sizeof own.name, "the model's card");
    if (changes.count || job->gpus.count > 1 ||
        (gpu_names.count && strcmp(job->gpus.items[0].name, own.name)))
        study_fail(study, "%s is a model of one card, so leave out --gpu and --set", model_path);
    job->gpus.items[0] = own;
}

static void predict(Study *study, void *context) {
    Job *job = context;
    const char *path = job->arguments->operands[0];
    RunInfo info;
    Sample first;
    Error error;
    if (!(job->profile = profile_open(path, &error)) ||
        !profile_read_info(job->profile, &study->arena, &info, &error) ||
        !profile_rewind(job->profile, &error))
        study_pass_on(study, &error);
    bool has_launches = next_launch(study, job->profile, path, true, &first);
    ModelSet models = model_path ? models_read(study, model_path) : shipped_models(study);
    settle_gpus(study, job, &models, &info);
    if (run_problem(&info))
        study_note(study, "%s is incomplete: %s", path, run_problem(&info));
    if (!has_launches)
        study_note(study, "%s has no kernel launches", path);
    ForecastRequest request = {.profile = job->profile,
                               .path = path,
                               .models = &models,
                               .gpus = job->gpus.items,
                               .gpu_count = job->gpus.count,
                               .is_complete = !run_problem(&info)};
    Output output = output_to(stdout, job->arguments->format);
    uint64_t unfit = report_forecasts(study, &output, &request);
    job->has_verdict = request.is_complete && has_launches && (!unfit || request.gpu_count > 1);
}

static int execute(const Arguments *arguments) {
    if (arguments->operand_count != 1)
        return fail_usage(&predict_command, "takes one profile");
    Job job = {.arguments = arguments};
    bool ok = run_study(&(Study){0}, predict, &job);
    profile_close(job.profile);
    return !ok ? EXIT_BAD_INPUT : job.has_verdict ? EXIT_FINE : EXIT_NO_VERDICT;
}

static const Option options[] = {
    {OPTION_GPU, "gpu", "GPU|FILE|all", "the card; may be repeated (default: the profile's)"},
    {OPTION_SET, "set", "KEY=VALUE", "change a key of each card's description; may be repeated"},
    {'m', "model", "FILE", "a model from `warpgauge model`, in place of the shipped ones"},
    FORMAT_OPTION("JSON and CSV have every launch"),
    {0},
};

const Command predict_command = {
    .name = "predict",
    .summary = "predict time and power on any card, from counts",
    .usage = "PROFILE [OPTION]...",
    .about = "Predict each kernel's time, power and energy on any card, with intervals, from one "
             "run in count mode. The shipped models were trained on this simulator's results, not "
             "on real cards.",
    .options = options,
    .notes = "Exit status: 0 predicted, 2 bad input, 4 no verdict (the profile is incomplete or "
             "has no launch, or a launch does not fit on the one card that was asked for).",
    .examples = "warpgauge run --mode count -o app.wgp -- ./app\n"
                "warpgauge predict app.wgp --gpu all\n"
                "warpgauge predict app.wgp --gpu h100 --set dram_gbps=4800\n",
    .take_option = take_option,
    .execute = execute,
};
