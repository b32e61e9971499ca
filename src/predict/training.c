#include "predict/training.h"

#include <math.h>
#include <string.h>

#include "correlate/pairing.h"
#include "gpu/description.h"
#include "learn/ranks.h"
#include "predict/launch_inputs.h"
#include "predict/samples.h"
#include "sample/launches.h"

// Launches that look alike to a model.
typedef struct {
    const char *kernel;
    double inputs[LAUNCH_INPUTS];
    LIST(double) targets[TARGET_COUNT];
} Likeness;

typedef struct {
    const TrainingOptions *options;
    Training *training;
    char *const *paths;
    Profile *profiles[SIDE_COUNT];
    Text description;
    Gpu gpu;
    RunInfo info[SIDE_COUNT];
    Launches runs[SIDE_COUNT];
} Pair;

static void insist(Study *study, bool ok, const Error *error) {
    if (!ok)
        study_pass_on(study, error);
}

static void open_profiles(Study *study, Pair *pair) {
    Error error;
    insist(study, (pair->profiles[SIMULATED] = profile_open(pair->paths[SIMULATED], &error)),
           &error);
    Profile **measured = &pair->profiles[MEASURED];
    if (!(*measured = profile_open(pair->paths[MEASURED], &error))) {
        ImportedFile file = {.name = pair->paths[MEASURED]};
        insist(study,
               (*measured = profile_create(NULL, &error)) &&
                   import_files(&file, 1, &pair->options->import, *measured, &error) &&
                   profile_commit(*measured, &error),
               &error);
    }
    for (Side side = 0; side < SIDE_COUNT; side++) {
        RunInfo *info = &pair->info[side];
        insist(
            study,
            profile_read_info(pair->profiles[side], &study->arena, info, &error) &&
                launches_read(&pair->runs[side], &study->arena, pair->profiles[side], 0, &error) &&
                profile_rewind(pair->profiles[side], &error),
            &error);
        if (run_problem(info))
            study_note(study, "%s is incomplete: %s", pair->paths[side], run_problem(info));
        for (uint32_t i = 0; run_fact(info, FACT_IMPORTED_FORMATS) && i < info->notices.count; i++)
            study_note(study, "%s", info->notices.items[i].text);
    }
}

static void choose_gpu(Study *study, Pair *pair) {
    Training *training = pair->training;
    bool is_simulated = gpu_of_run(study, &pair->info[MEASURED], pair->paths[MEASURED], &pair->gpu);
    if (pair->options->gpu)
        pair->gpu = *pair->options->gpu;
    else if (!is_simulated &&
             !gpu_of_run(study, &pair->info[SIMULATED], pair->paths[SIMULATED], &pair->gpu))
        study_fail(study,
                   "%s was imported; the first of each pair is a profile from `warpgauge run "
                   "--mode count`, and the second has the measurements",
                   pair->paths[SIMULATED]);
    if (!is_simulated && !pair->options->gpu && !pair->options->is_plain)
        study_note(study,
                   "the estimate starts from the %s that the profile names; --gpu gives a "
                   "description nearer to the measured card",
                   pair->gpu.name);
    gpu_write(&pair->gpu, &pair->description);
    const char *text = text_string(&pair->description);
    if (!training->gpu)
        training->gpu = study_text(study, "%s", text);
    else if (strcmp(training->gpu, text))
        training->gpu = "";
    training->is_simulated &= is_simulated;
}

// By launch, then target; NaN where there is none.
static double *read_targets(Study *study, Pair *pair) {
    uint32_t count = pair->runs[MEASURED].sequence.count;
    double *targets = ARENA_NEW(&study->arena, double, (size_t)count *TARGET_COUNT);
    Sample launch;
    for (uint32_t id = 0; id < count && next_launch(study, pair->profiles[MEASURED],
                                                    pair->paths[MEASURED], false, &launch);
         id++) {
        const MetricValues *values = &launch.metrics;
        double *own = targets + (size_t)id * TARGET_COUNT;
        own[TARGET_TIME] =
            values->present[METRIC_TIME_NS] ? values->value[METRIC_TIME_NS] / 1000 : NAN;
        own[TARGET_POWER] = values->present[METRIC_POWER_W] ? values->value[METRIC_POWER_W] : NAN;
    }
    return targets;
}

static bool is_wanted(const TrainingOptions *options, uint32_t input) {
    return options->is_plain == (input >= QUANTITY_COUNT);
}

static void add_sample(Study *study, const Pair *pair, Likeness *likeness) {
    Sheet *sheet = &pair->training->sheet;
    const char *command = run_fact(&pair->info[SIMULATED], FACT_COMMAND);
    // A script's name counts, as its interpreter is the same for all; a program's sizes do not.
    size_t length = command ? strcspn(command, " ") : 0;
    const char *script = command ? strstr(command, ".py") : NULL;
    length = script ? (size_t)(script - command) + strlen(".py") : length;
    sheet_add_text(study, sheet, "");
    sheet_add_text(study, sheet, arena_string(&study->arena, command ? command : "", length));
    sheet_add_text(study, sheet, pair->paths[MEASURED]);
    sheet_add_text(study, sheet, likeness->kernel);
    for (uint32_t i = 0; i < LAUNCH_INPUTS; i++)
        if (is_wanted(pair->options, i))
            sheet_add_number(study, sheet, likeness->inputs[i]);
    for (Target target = 0; target < TARGET_COUNT; target++)
        sheet_add_number(
            study, sheet,
            median_of(likeness->targets[target].items, likeness->targets[target].count));
}

static void add_samples(Study *study, Pair *pair, const Pairing *pairing) {
    const Sequence *run = &pair->runs[SIMULATED].sequence;
    const double *targets = read_targets(study, pair);
    LIST(Likeness) found = {0};
    NameTable by_inputs = {0};
    uint32_t unfit = 0, not_positive = 0;
    Sample launch;
    for (uint32_t id = 0; id < run->count && next_launch(study, pair->profiles[SIMULATED],
                                                         pair->paths[SIMULATED], true, &launch);
         id++) {
        uint32_t partner = pairing->partner[SIMULATED][id];
        Likeness likeness = {.kernel =
                                 run->kernels.items[sequence_shape(run, id)->kernel].name.base};
        if (partner == NO_INDEX || !launch_inputs(&pair->gpu, &launch, likeness.inputs)) {
            unfit += partner != NO_INDEX;
            continue;
        }
        size_t key_bytes = offsetof(Likeness, targets);
        uint32_t index = names_find(&by_inputs, (const char *)&likeness, key_bytes);
        if (index == NAME_MISSING) {
            names_put(&by_inputs, &study->arena,
                      memcpy(ARENA_NEW(&study->arena, char, key_bytes), &likeness, key_bytes),
                      key_bytes, index = found.count);
            *LIST_PUSH(&study->arena, found) = likeness;
        }
        for (Target target = 0; target < TARGET_COUNT; target++) {
            double value = targets[(size_t)partner * TARGET_COUNT + target];
            if (value > 0)
                *LIST_PUSH(&study->arena, found.items[index].targets[target]) = value;
            not_positive += value <= 0;
        }
    }
    for (uint32_t i = 0; i < found.count; i++)
        add_sample(study, pair, &found.items[i]);
    const char *path = pair->paths[MEASURED];
    study_note_count(study, path, unfit, pairing->pairs,
                     study_text(study, "launches are left out: their blocks do not fit on the %s",
                                pair->gpu.name));
    study_note_count(study, path, not_positive, pairing->pairs,
                     "launches have a time or power that is not positive, which is left out");
    study_note_count(study, path, pairing->pairs - unfit - found.count, pairing->pairs,
                     "launches are duplicates of another's work, and share its sample as a median");
}

static void read_pair(Study *study, void *context) {
    Pair *pair = context;
    open_profiles(study, pair);
    choose_gpu(study, pair);
    const Sequence *runs[SIDE_COUNT] = {&pair->runs[SIMULATED].sequence,
                                        &pair->runs[MEASURED].sequence};
    Pairing pairing = pairing_of(&study->arena, runs);
    if (!pairing.pairs)
        study_fail(study,
                   "the join is empty: none of the %u launches in %s has the kernel, grid "
                   "and block of one of the %u in %s",
                   runs[MEASURED]->count, pair->paths[MEASURED], runs[SIMULATED]->count,
                   pair->paths[SIMULATED]);
    for (Side side = 0; side < SIDE_COUNT; side++)
        study_note_count(study, pair->paths[side], runs[side]->count - pairing.pairs,
                         runs[side]->count,
                         study_text(study, "launches are left out: they have no partner in %s",
                                    pair->paths[!side]));
    add_samples(study, pair, &pairing);
}

Training training_from_pairs(Study *study, char *const *paths, uint32_t pairs,
                             const TrainingOptions *options) {
    Training training = {.sheet = sheet_start(study, "samples", "bench app dataset name"),
                         .is_simulated = true};
    training.sheet.origin = "the joined table";
    for (uint32_t i = 0; i < LAUNCH_INPUTS; i++)
        if (is_wanted(options, i))
            sheet_add_column(study, &training.sheet, launch_input_name(i));
    for (Target target = 0; target < TARGET_COUNT; target++)
        sheet_add_column(study, &training.sheet, target_names[target]);
    for (uint32_t i = 0; i < pairs; i++) {
        Pair pair = {
            .options = options, .training = &training, .paths = paths + (size_t)i * SIDE_COUNT};
        Error error;
        bool ok = study_try(study, read_pair, &pair, &error);
        text_release(&pair.description);
        for (Side side = 0; side < SIDE_COUNT; side++)
            profile_close(pair.profiles[side]);
        insist(study, ok, &error);
    }
    return training;
}
