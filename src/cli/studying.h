// What `model` and `predict` share.
#pragma once

#include "cli/command.h"
#include "predict/study.h"

// Runs the step, prints its notes and any error, and releases the study. False after an error.
bool run_study(Study *study, StudyStep *step, void *context);
