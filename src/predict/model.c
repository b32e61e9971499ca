#include "predict/model.h"

#include <math.h>
#include <string.h>

#include "predict/estimate.h"

const char *const feature_rule_names[TRY_COUNT] = {"all", "log2", "sqrt"};
const char *const criterion_names[SPLIT_CRITERION_COUNT] = {"squared_error", "absolute_error"};

uint32_t tried_features(FeatureRule rule, uint32_t features) {
    double count = rule == TRY_LOG2 ? log2(features) : rule == TRY_SQRT ? sqrt(features) : features;
    return (uint32_t)fmax(count, 1);
}

static Matrix columns_of(Arena *arena, const Samples *samples, Rows rows, uint32_t first,
                         uint32_t count) {
    Matrix matrix = matrix_of_zeros(arena, rows.count, count);
    for (uint32_t i = 0; i < rows.count; i++)
        memcpy(matrix_row(&matrix, i), matrix_row(&samples->values, rows.at[i]) + first,
               count * sizeof(double));
    return matrix;
}

// Each application has the same say, however many samples it has.
static Blend fit_estimate(Arena *arena, const Samples *samples, Rows rows, const double *targets) {
    uint32_t *sizes = ARENA_NEW(arena, uint32_t, samples->group_count);
    double *say = ARENA_NEW(arena, double, rows.count);
    for (uint32_t i = 0; i < rows.count; i++)
        sizes[samples->groups[rows.at[i]]]++;
    for (uint32_t i = 0; i < rows.count; i++)
        say[i] = 1.0 / sizes[samples->groups[rows.at[i]]];
    Matrix parts =
        columns_of(arena, samples, rows, samples->inputs.features, samples->inputs.parts);
    return blend_fit(arena, &parts, targets, say,
                     samples->target == TARGET_TIME ? OVERLAP_NORM : 1);
}

static void find_ranges(Arena *arena, const Matrix *features, Model *model) {
    model->least = ARENA_NEW(arena, double, features->columns);
    model->most = ARENA_NEW(arena, double, features->columns);
    for (uint32_t row = 0; row < features->rows; row++)
        for (uint32_t i = 0; i < features->columns; i++) {
            double value = matrix_row(features, row)[i];
            model->least[i] = row ? fmin(model->least[i], value) : value;
            model->most[i] = row ? fmax(model->most[i], value) : value;
        }
}

static double estimate_of(const Model *model, const double *inputs) {
    return model->inputs.parts ? blend_value(&model->estimate, inputs + model->inputs.features) : 1;
}

static bool is_logarithmic(const Model *model) {
    return model->inputs.parts || model->target == TARGET_TIME;
}

Model model_fit(Study *study, Arena *arena, const Samples *samples, Rows rows,
                Parameters parameters) {
    Model model = {.target = samples->target,
                   .inputs = samples->inputs,
                   .parameters = parameters,
                   .samples = rows.count,
                   .groups = samples->group_count};
    Matrix features = columns_of(arena, samples, rows, 0, model.inputs.features);
    double *targets = ARENA_NEW(arena, double, rows.count);
    for (uint32_t i = 0; i < rows.count; i++)
        targets[i] = samples->targets[rows.at[i]];
    if (model.inputs.parts)
        model.estimate = fit_estimate(arena, samples, rows, targets);
    for (uint32_t i = 0; is_logarithmic(&model) && i < rows.count; i++)
        targets[i] =
            log(targets[i] / estimate_of(&model, matrix_row(&samples->values, rows.at[i])));
    ForestSettings settings = {parameters.trees, tried_features(parameters.rule, features.columns),
                               parameters.least_leaf, parameters.criterion};
    model.forest = forest_grow(arena, &features, targets, settings, random_bits(&study->random),
                               study->threads);
    find_ranges(arena, &features, &model);
    return model;
}

double model_predict(const Model *model, const double *inputs) {
    double answer = forest_predict(&model->forest, model->parameters.trees, inputs);
    return is_logarithmic(model)
               ? estimate_of(model, inputs) * exp(model->parameters.trust * answer)
               : answer;
}

// A tenth beyond a bound is no cause for worry, nor is a little of a share that was always 0.
static double slack_at(double bound) {
    return 0.1 * fabs(bound) + 0.05;
}

const char *model_stranger(const Model *model, const double *inputs) {
    for (uint32_t i = 0; i < model->inputs.features; i++)
        if (inputs[i] < model->least[i] - slack_at(model->least[i]) ||
            inputs[i] > model->most[i] + slack_at(model->most[i]))
            return model->inputs.names[i];
    return NULL;
}
