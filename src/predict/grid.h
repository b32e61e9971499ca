// The parameters among which a search chooses.
#pragma once

#include "predict/model.h"

typedef LIST(Parameters) Grid;

// Mangrove's 24. A file in its YAML form may replace the values of any key; the path may be NULL.
Grid grid_of_mangrove(Study *study, const char *path);

// A few that matter, for `train`.
Grid grid_for_training(Study *study, const Inputs *inputs, uint32_t trees, uint32_t least_leaf);

Grid grid_of_one(Study *study, Parameters parameters);
