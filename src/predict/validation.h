// Choosing parameters, and finding a model's error on samples that it has not seen.
#pragma once

#include "predict/folds.h"
#include "predict/grid.h"

typedef enum {
    LOSS_PERCENT,   // Mangrove's: the mean absolute percentage error
    LOSS_LOGARITHM, // which does not favour guessing low, and which one outlier cannot decide
} Loss;

typedef struct {
    Parameters parameters;
    double loss; // the mean over the folds
} Choice;

Choice search_grid(Study *study, const Samples *samples, const Folds *folds, const Grid *grid,
                   Loss loss);

// For each sample in a fold, the answer of a model of the other folds. Its parameters are chosen
// within those, by holding out whole groups again. The answers are indexed by sample.
double *predict_held_out(Study *study, const Samples *samples, const Folds *folds,
                         const Grid *grid);

// The same with the default folds, for all samples. Gives up where groups are too few.
double *predict_nested(Study *study, const Samples *samples, const Grid *grid);

// The best parameters for these rows when whole groups are held out.
Parameters choose_parameters(Study *study, const Samples *samples, Rows rows, const Grid *grid);

Accuracy accuracy_of(Study *study, const Samples *samples, Rows rows, const double *predicted);
