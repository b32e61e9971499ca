#include "cli/model_steps.h"

#include <stdlib.h>
#include <strings.h>

#include "gpu/description.h"
#include "predict/model_file.h"
#include "predict/training.h"
#include "report/prediction.h"

enum { MOST_REPEATS = 1000000 };

uint32_t flag_number(Study *study, const ModelJob *job, Flag flag, uint32_t otherwise,
                     uint32_t least, uint32_t most) {
    uint64_t number = otherwise;
    Error error;
    if (job->given[flag] &&
        !parse_whole(flag_names[flag], job->given[flag], least, most, &number, &error))
        study_pass_on(study, &error);
    return (uint32_t)number;
}

// The first is the default.
static unsigned flag_choice(Study *study, const ModelJob *job, Flag flag, const char *first,
                            const char *second) {
    unsigned choice = 0;
    Error error;
    if (job->given[flag] && !parse_choice(flag_names[flag], job->given[flag],
                                          (const char *[]){first, second}, 2, &choice, &error))
        study_pass_on(study, &error);
    return choice;
}

static Sheet read_table(Study *study, const char *path, const char *table) {
    return sheet_read(study, path, (const char *[]){table, NULL});
}

// As CSV if the name says so, and otherwise as a SQLite database.
static void save(Study *study, const Sheet *sheet, const char *path) {
    const char *ending = path ? strrchr(path, '.') : NULL;
    if (!ending || strcasecmp(ending, ".csv")) {
        if (path)
            sheet_write(study, sheet, path);
        return;
    }
    char *text = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&text, &length);
    if (file)
        report_sheets(study, &(Output){.file = file, .format = FORMAT_CSV}, sheet, 1);
    if (!file || fclose(file))
        study_fail(study, "out of memory");
    const char *kept = arena_string(&study->arena, text, length);
    free(text);
    study_write_file(study, path, (Bytes){(const uint8_t *)kept, length});
}

static void save_and_tell(Study *study, ModelJob *job, Sheet sheet) {
    save(study, &sheet, job->given[FLAG_OUTPUT]);
    Sheet *told = LIST_PUSH(&study->arena, job->results.shown);
    *told = sheet_start(study, "written", "file table rows");
    sheet_add_text(study, told, job->given[FLAG_OUTPUT]);
    sheet_add_text(study, told, sheet.name);
    sheet_add_number(study, told, sheet_rows(&sheet));
}

static void convert(Study *study, ModelJob *job) {
    Sheet metrics = read_table(study, job->given[FLAG_INPUT], "fluxmetrics");
    save_and_tell(study, job, mangrove_convert(study, &metrics));
}

// A database with both tables is read as its name says.
static void process(Study *study, ModelJob *job) {
    const char *path = job->given[FLAG_MEASUREMENTS];
    bool is_power = strcasestr(basename(path), "power");
    Grouping grouping = flag_choice(study, job, FLAG_GROUPING, "lconf", "lseq");
    Aggregation aggregation = flag_choice(study, job, FLAG_AGGREGATION, "median", "mean");
    Sheet features = read_table(study, job->given[FLAG_FEATURES], "fluxfeatures");
    Sheet measured = sheet_read(study, path,
                                (const char *[]){is_power ? "kernelpower" : "kerneltime",
                                                 is_power ? "kerneltime" : "kernelpower", NULL});
    save_and_tell(study, job, mangrove_process(study, &features, &measured, grouping, aggregation));
}

static void filter(Study *study, ModelJob *job) {
    uint32_t most = flag_number(study, job, FLAG_T, 100, 1, UINT32_MAX);
    Sheet samples = read_table(study, job->given[FLAG_INPUT], "samples");
    save_and_tell(study, job, mangrove_filter(study, &samples, most));
}

static void save_models(Study *study, const ModelJob *job, ModelSet models) {
    models.version = WARPGAUGE_VERSION;
    models.source = job->given[FLAG_SOURCE] ? job->given[FLAG_SOURCE] : models.source;
    if (job->given[FLAG_OUTPUT])
        models_write(study, &models, job->given[FLAG_OUTPUT]);
    save(study, &job->results.saved, job->given[FLAG_RESULTS]);
}

static const char *source_of_table(Study *study, const char *path) {
    return study_text(study, "the samples in %s", basename(path));
}

static void cv(Study *study, ModelJob *job) {
    Protocol protocol = {flag_number(study, job, FLAG_T, 5, 1, MOST_REPEATS),
                         flag_number(study, job, FLAG_FOLDS, 3, 2, MOST_REPEATS),
                         flag_number(study, job, FLAG_PINNED, 5, 0, MOST_REPEATS)};
    Grid grid = grid_of_mangrove(study, job->given[FLAG_GRID]);
    Sheet sheet = read_table(study, job->given[FLAG_INPUT], "samples");
    Samples samples = samples_from_sheet(study, &sheet, sheet_only_target(study, &sheet), NULL);
    Model model = step_cv(study, &samples, &grid, protocol, &job->results);
    ModelSet models = {.source = source_of_table(study, sheet.origin), .gpu = ""};
    models.of[model.target] = &model;
    save_models(study, job, models);
}

static Sheet gather_samples(Study *study, const ModelJob *job, ModelSet *models) {
    if (job->file_count == 1) {
        static const Flag for_pairs[] = {FLAG_GPU, FLAG_PLAIN, FLAG_TIME_UNIT};
        for (size_t i = 0; i < COUNT_OF(for_pairs); i++)
            if (job->given[for_pairs[i]])
                study_fail(study, "%s is for a profile with its measurements, not for one table",
                           flag_names[for_pairs[i]]);
        *models = (ModelSet){.source = source_of_table(study, job->files[0]), .gpu = ""};
        return read_table(study, job->files[0], "samples");
    }
    if (!job->file_count || job->file_count % 2)
        study_fail(
            study,
            "model train takes pairs of a profile and its measurements, or one table of samples");
    Gpu gpu;
    Error error;
    if (job->given[FLAG_GPU] && !gpu_load(&gpu, job->given[FLAG_GPU], &error))
        study_pass_on(study, &error);
    TrainingOptions options = {.gpu = job->given[FLAG_GPU] ? &gpu : NULL,
                               .is_plain = job->given[FLAG_PLAIN],
                               .import.time_unit = job->given[FLAG_TIME_UNIT]};
    Training training = training_from_pairs(study, job->files, job->file_count / 2, &options);
    *models = (ModelSet){.source = training.is_simulated ? "simulated runs" : "measured runs",
                         .gpu = training.gpu};
    return training.sheet;
}

static void train(Study *study, ModelJob *job) {
    uint32_t trees = flag_number(study, job, FLAG_TREES, 128, 1, MAX_TREES);
    uint32_t least_leaf = flag_number(study, job, FLAG_LEAF, 1, 1, MAX_TREES);
    ModelSet models;
    Model trained[TARGET_COUNT];
    Sheet sheet = gather_samples(study, job, &models);
    save(study, &sheet, job->given[FLAG_SAMPLES]);
    for (Target target = 0; target < TARGET_COUNT; target++) {
        uint32_t column = sheet_find(&sheet, target_names[target]);
        if (column == NO_COLUMN || !sheet_has_any_number(&sheet, column))
            continue;
        Samples samples = samples_from_sheet(study, &sheet, target, NULL);
        Grid grid = grid_for_training(study, &samples.inputs, trees, least_leaf);
        trained[target] = step_train(study, &samples, &grid, &job->results);
        models.of[target] = &trained[target];
    }
    if (!models.of[TARGET_TIME] && !models.of[TARGET_POWER])
        study_fail(study,
                   "%s has a time or a power for 0 of its %u samples; a table needs a column "
                   "'time' or 'power', and a profile needs its measurements after it",
                   sheet.origin, sheet_rows(&sheet));
    save_models(study, job, models);
}

// Gives the model of the samples' target; that of time, where both have both.
static const Model *read_model_and_samples(Study *study, const ModelJob *job, Samples *samples) {
    ModelSet models = models_read(study, job->given[FLAG_MODEL]);
    Sheet *sheet = ARENA_NEW(&study->arena, Sheet, 1);
    *sheet = read_table(study, job->given[FLAG_INPUT], "samples");
    for (Target target = 0; target < TARGET_COUNT; target++) {
        uint32_t column = sheet_find(sheet, target_names[target]);
        if (!models.of[target] || column == NO_COLUMN)
            continue;
        *samples = samples_from_sheet(study, sheet, target, &models.of[target]->inputs);
        return models.of[target];
    }
    const char *wanted = target_names[models.of[TARGET_TIME] ? TARGET_TIME : TARGET_POWER];
    study_fail(study, "%s is a model of %s, and %s has no column '%s'", job->given[FLAG_MODEL],
               wanted, sheet->origin, wanted);
}

static void apply(Study *study, ModelJob *job,
                  void step(Study *, const Samples *, const Model *, Results *)) {
    Samples samples;
    const Model *model = read_model_and_samples(study, job, &samples);
    step(study, &samples, model, &job->results);
    save(study, &job->results.saved, job->given[FLAG_OUTPUT]);
}

static void loo(Study *study, ModelJob *job) {
    apply(study, job, step_loo);
}

static void ablation(Study *study, ModelJob *job) {
    apply(study, job, step_ablation);
}

static void predict(Study *study, ModelJob *job) {
    apply(study, job, step_predict);
}

static void timemodel(Study *study, ModelJob *job) {
    uint32_t repeats = flag_number(study, job, FLAG_REPEATS, 100, 1, MOST_REPEATS);
    Samples samples;
    const Model *model = read_model_and_samples(study, job, &samples);
    step_timemodel(study, &samples, model, repeats, &job->results);
}

static void paramstats(Study *study, ModelJob *job) {
    Sheet scores = read_table(study, job->given[FLAG_INPUT], "scores");
    step_paramstats(study, &scores, &job->results);
    save(study, &job->results.saved, job->given[FLAG_OUTPUT]);
}

#define WITH(flag) (1U << FLAG_##flag)

const ModelStep model_steps[] = {
    {"train", train, 0,
     WITH(OUTPUT) | WITH(RESULTS) | WITH(GPU) | WITH(PLAIN) | WITH(TREES) | WITH(LEAF) |
         WITH(SAMPLES) | WITH(TIME_UNIT) | WITH(SOURCE)},
    {"convert", convert, WITH(INPUT) | WITH(OUTPUT), 0},
    {"process", process, WITH(FEATURES) | WITH(MEASUREMENTS) | WITH(OUTPUT),
     WITH(GROUPING) | WITH(AGGREGATION)},
    {"filter", filter, WITH(INPUT) | WITH(OUTPUT), WITH(T)},
    {"cv", cv, WITH(INPUT),
     WITH(OUTPUT) | WITH(RESULTS) | WITH(T) | WITH(FOLDS) | WITH(PINNED) | WITH(GRID) |
         WITH(SOURCE)},
    {"loo", loo, WITH(INPUT) | WITH(MODEL), WITH(OUTPUT)},
    {"ablation", ablation, WITH(INPUT) | WITH(MODEL), WITH(OUTPUT)},
    {"predict", predict, WITH(INPUT) | WITH(MODEL), WITH(OUTPUT)},
    {"timemodel", timemodel, WITH(INPUT) | WITH(MODEL), WITH(REPEATS)},
    {"paramstats", paramstats, WITH(INPUT), WITH(OUTPUT)},
    {0},
};
