#include "predict/steps.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "learn/ranks.h"
#include "predict/validation.h"

#define PARAMETERS "max_features criterion n_estimators"
#define ERRORS "median_error_percent mean_error_percent"

// Starts the sheet, unless an earlier target has.
static Sheet *shown(Study *study, Results *results, const char *name, const char *titles) {
    for (uint32_t i = 0; i < results->shown.count; i++)
        if (!strcmp(results->shown.items[i].name, name))
            return &results->shown.items[i];
    Sheet *sheet = LIST_PUSH(&study->arena, results->shown);
    *sheet = sheet_start(study, name, titles);
    return sheet;
}

static void add_errors(Study *study, Sheet *sheet, Accuracy accuracy) {
    sheet_add_number(study, sheet, 100 * accuracy.median_error);
    sheet_add_number(study, sheet, 100 * accuracy.mean_error);
}

static Accuracy show_error(Study *study, const Samples *samples, const char *held_out,
                           const double *predicted, Results *results) {
    Accuracy accuracy = accuracy_of(study, samples, samples->all, predicted);
    Sheet *sheet = shown(study, results, "errors",
                         "target held_out samples " ERRORS " interval_low interval_high");
    sheet_add_text(study, sheet, target_names[samples->target]);
    sheet_add_text(study, sheet, held_out);
    sheet_add_number(study, sheet, samples->all.count);
    add_errors(study, sheet, accuracy);
    sheet_add_number(study, sheet, accuracy.low);
    sheet_add_number(study, sheet, accuracy.high);
    return accuracy;
}

static void add_parameters(Study *study, Sheet *sheet, Parameters parameters) {
    sheet_add_text(study, sheet, feature_rule_names[parameters.rule]);
    sheet_add_text(study, sheet, criterion_names[parameters.criterion]);
    sheet_add_number(study, sheet, parameters.trees);
}

static void show_model(Study *study, const Model *model, Results *results) {
    const char *target = target_names[model->target];
    Sheet *sheet = shown(study, results, "parameters", "target " PARAMETERS " trust");
    sheet_add_text(study, sheet, target);
    add_parameters(study, sheet, model->parameters);
    sheet_add_number(study, sheet, model->parameters.trust);
    for (uint32_t i = 0; i < model->inputs.parts; i++) {
        sheet = shown(study, results, "estimate", "part weight");
        sheet_add_text(study, sheet, model->inputs.names[model->inputs.features + i]);
        sheet_add_number(study, sheet, model->estimate.weights[i]);
    }
    uint32_t count = model->inputs.features;
    double *left = ARENA_NEW(&study->arena, double, count);
    memcpy(left, model->forest.importance, count * sizeof *left);
    sheet = shown(study, results, "importance", "target feature importance_percent");
    for (uint32_t i = 0; i < count; i++) {
        uint32_t most = index_of_largest(left, count);
        sheet_add_text(study, sheet, target);
        sheet_add_text(study, sheet, model->inputs.names[most]);
        sheet_add_number(study, sheet, 100 * left[most]);
        left[most] = -1;
    }
}

// Starts a row of predictions, and the sheet if need be. The caller adds the `more` cells.
static void add_prediction(Study *study, const Samples *samples, uint32_t sample, double predicted,
                           const char *more, Sheet *sheet) {
    static const char *const names[] = {"bench", "app", "dataset", "name"};
    if (!sheet->name)
        *sheet = sheet_start(
            study, "predictions",
            study_text(study, "bench app dataset name target true predicted ratio %s", more));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        uint32_t column = sheet_find(samples->sheet, names[i]);
        const SheetCell *row = sheet_row(samples->sheet, samples->source_rows[sample]);
        sheet_add_text(study, sheet, column == NO_COLUMN ? NULL : cell_text(study, row[column]));
    }
    sheet_add_text(study, sheet, target_names[samples->target]);
    sheet_add_number(study, sheet, samples->targets[sample]);
    sheet_add_number(study, sheet, predicted);
    sheet_add_number(study, sheet, predicted / samples->targets[sample]);
}

Model step_cv(Study *study, const Samples *samples, const Grid *grid, Protocol protocol,
              Results *results) {
    Sheet *scores = &results->saved;
    double *rescored = ARENA_NEW(&study->arena, double, protocol.trials);
    Choice best = {.loss = INFINITY};
    *scores = sheet_start(study, "scores", "trial " PARAMETERS " search_mape mape");
    for (uint32_t trial = 0; trial < protocol.trials; trial++) {
        Folds folds = folds_of_mangrove(study, samples, protocol.folds, protocol.pinned);
        Choice found = search_grid(study, samples, &folds, grid, LOSS_PERCENT);
        Grid winner = grid_of_one(study, found.parameters);
        Choice again = search_grid(study, samples, &folds, &winner, LOSS_PERCENT);
        best = !trial || again.loss < best.loss ? again : best;
        sheet_add_number(study, scores, trial);
        add_parameters(study, scores, found.parameters);
        sheet_add_number(study, scores, found.loss);
        sheet_add_number(study, scores, rescored[trial] = again.loss);
    }
    Model model = model_fit(study, &study->arena, samples, samples->all, best.parameters);
    model.accuracy = show_error(study, samples, samples->group_word,
                                predict_nested(study, samples, grid), results);
    Sheet *sheet = shown(study, results, "mangrove_protocol", "trials median_mape best_mape");
    sheet_add_number(study, sheet, protocol.trials);
    sheet_add_number(study, sheet, median_of(rescored, protocol.trials));
    sheet_add_number(study, sheet, best.loss);
    study_note(study, "Mangrove's protocol trains and tests on the same kernels, so its error is "
                      "lower than a new program's will be");
    show_model(study, &model, results);
    return model;
}

Model step_train(Study *study, const Samples *samples, const Grid *grid, Results *results) {
    const double *predicted = predict_nested(study, samples, grid);
    Model model = model_fit(study, &study->arena, samples, samples->all,
                            choose_parameters(study, samples, samples->all, grid));
    model.accuracy = show_error(study, samples, samples->group_word, predicted, results);
    show_model(study, &model, results);
    for (uint32_t i = 0; i < samples->all.count; i++)
        add_prediction(study, samples, i, predicted[i], "", &results->saved);
    return model;
}

void step_loo(Study *study, const Samples *samples, const Model *model, Results *results) {
    if (samples->group_count < 2)
        study_fail(study, "%s has one kernel, so none can be left out", samples->sheet->origin);
    Grid grid = grid_of_one(study, model->parameters);
    Folds groups = folds_by_group(study, samples, samples->all, UINT32_MAX);
    Folds singles = folds_by_sample(study, samples->all);
    const double *unseen = predict_held_out(study, samples, &groups, &grid);
    const double *seen = predict_held_out(study, samples, &singles, &grid);
    show_error(study, samples, samples->group_word, unseen, results);
    show_error(study, samples, "samples", seen, results);
    for (uint32_t i = 0; i < samples->all.count; i++) {
        add_prediction(study, samples, i, seen[i], "predicted_without_app", &results->saved);
        sheet_add_number(study, &results->saved, unseen[i]);
    }
}

void step_ablation(Study *study, const Samples *samples, const Model *model, Results *results) {
    enum { FIRST_POWER = 2, LAST_POWER = 9, MOST_FOLDS = 10 };
    Grid grid = grid_of_one(study, model->parameters);
    Sheet *sheet = shown(study, results, "ablation", "below held_out samples " ERRORS);
    Rows rows = {ARENA_NEW(&study->arena, uint32_t, samples->all.count), 0};
    Accuracy accuracy = {.mean_error = NAN, .median_error = NAN};
    for (int power = FIRST_POWER; power <= LAST_POWER; power++) {
        uint32_t before = rows.count;
        rows.count = 0;
        for (uint32_t i = 0; i < samples->all.count; i++)
            if (samples->targets[i] < pow(10, power))
                rows.at[rows.count++] = i;
        Folds folds = folds_by_group(study, samples, rows, MOST_FOLDS);
        if (folds.count > 1 && rows.count > before)
            accuracy =
                accuracy_of(study, samples, rows, predict_held_out(study, samples, &folds, &grid));
        sheet_add_number(study, sheet, pow(10, power));
        sheet_add_text(study, sheet, samples->group_word);
        sheet_add_number(study, sheet, rows.count);
        add_errors(study, sheet, accuracy);
    }
    results->saved = *sheet;
}

void step_predict(Study *study, const Samples *samples, const Model *model, Results *results) {
    double *predicted = ARENA_NEW(&study->arena, double, samples->all.count);
    Sheet *sheet = &results->saved;
    uint32_t strangers = 0;
    for (uint32_t i = 0; i < samples->all.count; i++) {
        const double *inputs = matrix_row(&samples->values, i);
        const char *stranger = model_stranger(model, inputs);
        predicted[i] = model_predict(model, inputs);
        add_prediction(study, samples, i, predicted[i], "low high outside", sheet);
        sheet_add_number(study, sheet, predicted[i] * model->accuracy.low);
        sheet_add_number(study, sheet, predicted[i] * model->accuracy.high);
        sheet_add_text(study, sheet, stranger);
        strangers += stranger != NULL;
    }
    *LIST_PUSH(&study->arena, results->shown) = *sheet;
    show_error(study, samples, "unknown", predicted, results);
    study_note_count(
        study, samples->sheet->origin, strangers, samples->all.count,
        "samples are outside what the model was trained on; 'outside' names a feature");
}

// Of this thread, so that a busy machine does not count.
static double cpu_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void step_timemodel(Study *study, const Samples *samples, const Model *model, uint32_t repeats,
                    Results *results) {
    enum { CALLS = 10 };
    double least = INFINITY, most = 0, sum = 0, depths = 0, nodes = 0;
    for (uint32_t i = 0; i < repeats; i++) {
        uint32_t row = (uint32_t)random_below(&study->random, samples->all.count);
        double start = cpu_ms();
        for (unsigned call = 0; call < CALLS; call++)
            model_predict(model, matrix_row(&samples->values, row));
        double each = (cpu_ms() - start) / CALLS;
        least = fmin(least, each);
        most = fmax(most, each);
        sum += each;
    }
    uint32_t trees = model->parameters.trees;
    for (uint32_t i = 0; i < trees; i++) {
        depths += tree_depth(&study->scratch, &model->forest.trees[i]);
        nodes += model->forest.trees[i].count;
    }
    Sheet *sheet =
        shown(study, results, "latency", "min_ms max_ms mean_ms trees mean_depth mean_nodes");
    const double figures[] = {least, most, sum / repeats, trees, depths / trees, nodes / trees};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        sheet_add_number(study, sheet, figures[i]);
}

void step_paramstats(Study *study, const Sheet *scores, Results *results) {
    static const char titles[] = "trial " PARAMETERS " mape";
    Columns columns = sheet_require(study, scores, titles);
    Columns parameters = sheet_require(study, scores, PARAMETERS);
    uint32_t rows = sheet_rows(scores), *wins = ARENA_NEW(&study->arena, uint32_t, rows);
    uint32_t *example = ARENA_NEW(&study->arena, uint32_t, rows);
    NameTable winners = {0};
    Sheet *sheet = shown(study, results, "trials", titles);
    for (uint32_t row = 0; row < rows; row++) {
        for (uint32_t i = 0; i < columns.count; i++)
            sheet_add(study, sheet, sheet_row(scores, row)[columns.at[i]]);
        uint32_t winner = sheet_group(study, &winners, scores, row, parameters, true);
        wins[winner]++;
        example[winner] = row;
    }
    results->saved = *sheet;
    sheet = shown(study, results, "winners", PARAMETERS " wins");
    for (uint32_t winner = 0; winner < winners.count; winner++) {
        for (uint32_t i = 0; i < parameters.count; i++)
            sheet_add(study, sheet, sheet_row(scores, example[winner])[parameters.at[i]]);
        sheet_add_number(study, sheet, wins[winner]);
    }
}
