// Everything that a model may be given about a launch in a profile: the estimate's quantities, then
// Mangrove's features.
#pragma once

#include "predict/estimate.h"
#include "predict/mangrove.h"
#include "profile/profile.h"

enum { LAUNCH_INPUTS = QUANTITY_COUNT + MANGROVE_FEATURES };

const char *launch_input_name(uint32_t input);

// As estimate_launch.
bool launch_inputs(const Gpu *gpu, const Sample *launch, double inputs[LAUNCH_INPUTS]);

// False at the end. Gives up on a launch that has no survey, if `needs_survey`.
bool next_launch(Study *study, Profile *profile, const char *path, bool needs_survey,
                 Sample *launch);

// The card that a run simulated; false for an imported profile.
bool gpu_of_run(Study *study, const RunInfo *info, const char *path, Gpu *gpu);
