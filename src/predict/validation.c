#include "predict/validation.h"

#include <math.h>

#include "learn/ranks.h"

enum { OUTER_FOLDS = 10, INNER_FOLDS = 3 };

// The first trees of a large forest are a small one, and two rules may try as many features. So
// Mangrove's 24 candidates need four forests.
static bool share_a_forest(const Samples *samples, Parameters a, Parameters b) {
    uint32_t features = samples->inputs.features;
    return a.criterion == b.criterion && a.least_leaf == b.least_leaf &&
           tried_features(a.rule, features) == tried_features(b.rule, features);
}

// The parameters of the forest that serves the candidate; no trees if an earlier one's does.
static Parameters forest_for(const Samples *samples, const Grid *grid, uint32_t candidate) {
    Parameters forest = grid->items[candidate];
    for (uint32_t i = 0; i < grid->count; i++) {
        if (!share_a_forest(samples, forest, grid->items[i]))
            continue;
        if (i < candidate)
            return (Parameters){0};
        forest.trees = MAX(forest.trees, grid->items[i].trees);
    }
    return forest;
}

static double loss_on(const Model *model, const Samples *samples, Rows rows, Loss loss) {
    double sum = 0;
    for (uint32_t i = 0; i < rows.count; i++) {
        double ratio = model_predict(model, matrix_row(&samples->values, rows.at[i])) /
                       samples->targets[rows.at[i]];
        sum += fabs(loss == LOSS_PERCENT ? 100 * (ratio - 1) : log(ratio));
    }
    return sum / rows.count;
}

// The model and the fold's rows last until the next call.
static Model fit_without(Study *study, const Samples *samples, const Folds *folds, uint32_t fold,
                         Parameters parameters, Rows *tested) {
    arena_release(&study->scratch);
    *tested = folds_select(&study->scratch, folds, fold, true);
    return model_fit(study, &study->scratch, samples,
                     folds_select(&study->scratch, folds, fold, false), parameters);
}

Choice search_grid(Study *study, const Samples *samples, const Folds *folds, const Grid *grid,
                   Loss loss) {
    double *losses = ARENA_NEW(&study->arena, double, grid->count);
    for (uint32_t first = 0; first < grid->count; first++) {
        Parameters forest = forest_for(samples, grid, first);
        for (uint32_t fold = 0; forest.trees && fold < folds->count; fold++) {
            Rows tested;
            Model model = fit_without(study, samples, folds, fold, forest, &tested);
            for (uint32_t i = first; i < grid->count; i++) {
                model.parameters = grid->items[i];
                if (share_a_forest(samples, forest, grid->items[i]))
                    losses[i] += loss_on(&model, samples, tested, loss) / folds->count;
            }
        }
    }
    uint32_t best = 0;
    for (uint32_t i = 1; i < grid->count; i++)
        best = losses[i] < losses[best] ? i : best;
    return (Choice){grid->items[best], losses[best]};
}

// Where all candidates have as many trees, a few are enough to rank them.
Parameters choose_parameters(Study *study, const Samples *samples, Rows rows, const Grid *grid) {
    enum { TREES_TO_RANK = 24 };
    Folds folds = folds_by_group(study, samples, rows, INNER_FOLDS);
    if (grid->count == 1 || folds.count < 2)
        return grid->items[0];
    Grid thinned = {0};
    for (uint32_t i = 0; i < grid->count; i++) {
        if (grid->items[i].trees != grid->items[0].trees)
            return search_grid(study, samples, &folds, grid, LOSS_LOGARITHM).parameters;
        *LIST_PUSH(&study->arena, thinned) = grid->items[i];
        thinned.items[i].trees = MIN(grid->items[i].trees, TREES_TO_RANK);
    }
    Parameters best = search_grid(study, samples, &folds, &thinned, LOSS_LOGARITHM).parameters;
    best.trees = grid->items[0].trees;
    return best;
}

double *predict_held_out(Study *study, const Samples *samples, const Folds *folds,
                         const Grid *grid) {
    double *predicted = ARENA_NEW(&study->arena, double, samples->all.count);
    for (uint32_t fold = 0; fold < folds->count; fold++) {
        Parameters parameters =
            grid->count == 1
                ? grid->items[0]
                : choose_parameters(study, samples, folds_select(&study->arena, folds, fold, false),
                                    grid);
        Rows tested;
        Model model = fit_without(study, samples, folds, fold, parameters, &tested);
        for (uint32_t i = 0; i < tested.count; i++)
            predicted[tested.at[i]] =
                model_predict(&model, matrix_row(&samples->values, tested.at[i]));
    }
    return predicted;
}

double *predict_nested(Study *study, const Samples *samples, const Grid *grid) {
    if (samples->group_count < LEAST_GROUPS)
        study_fail(study,
                   "%s has a usable %s for only %u of the %d different kernels that it takes "
                   "to find a model's error; add more programs",
                   samples->sheet->origin, target_names[samples->target], samples->group_count,
                   LEAST_GROUPS);
    Folds folds = folds_by_group(study, samples, samples->all, OUTER_FOLDS);
    return predict_held_out(study, samples, &folds, grid);
}

Accuracy accuracy_of(Study *study, const Samples *samples, Rows rows, const double *predicted) {
    double *errors = ARENA_NEW(&study->arena, double, rows.count), sum = 0;
    double *ratios = ARENA_NEW(&study->arena, double, rows.count);
    for (uint32_t i = 0; i < rows.count; i++) {
        ratios[i] = samples->targets[rows.at[i]] / predicted[rows.at[i]];
        sum += errors[i] = fabs(1 / ratios[i] - 1);
    }
    median_of(ratios, rows.count); // sorts them
    // Conformal ranks: a further sample falls beyond each with a chance of (outside + 1) / (n + 1).
    uint32_t outside = (uint32_t)((rows.count + UINT64_C(1)) * (100 - INTERVAL_PERCENT) / 200);
    outside -= outside > 0;
    return (Accuracy){.mean_error = sum / rows.count,
                      .median_error = median_of(errors, rows.count),
                      .low = fmin(ratios[outside], 1),
                      .high = fmax(ratios[rows.count - 1 - outside], 1)};
}
