// The steps of `model` that fit or use models. Each adds to a list of results.
#pragma once

#include "predict/grid.h"

typedef struct {
    LIST(Sheet) shown; // the first is the main one
    Sheet saved;       // in full, for a file
} Results;

typedef struct {
    uint32_t trials, folds, pinned;
} Protocol;

// Mangrove's search. Its model is that of the best trial, and the scores are saved.
Model step_cv(Study *study, const Samples *samples, const Grid *grid, Protocol protocol,
              Results *results);

// The predictions for held-out samples are saved. Results of several targets are joined.
Model step_train(Study *study, const Samples *samples, const Grid *grid, Results *results);

void step_loo(Study *study, const Samples *samples, const Model *model, Results *results);
void step_ablation(Study *study, const Samples *samples, const Model *model, Results *results);
void step_predict(Study *study, const Samples *samples, const Model *model, Results *results);
void step_timemodel(Study *study, const Samples *samples, const Model *model, uint32_t repeats,
                    Results *results);

// `scores` is what step_cv saved.
void step_paramstats(Study *study, const Sheet *scores, Results *results);
