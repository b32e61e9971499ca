// Reads a launch's log as execution writes it, for the metrics from flux_instructions on: what the
// launch would ask of any card. It is the same in every mode.
#pragma once

#include "device/kernel.h"

typedef struct Survey Survey;

// NULL when memory runs out. Release it with free.
Survey *survey_start(Kernel *kernel, uint64_t blocks, Occupancy occupancy);

// The entries from the byte `from` on.
void survey_read(Survey *survey, const TraceLog *log, size_t from);

// `weight` makes up for blocks that were not executed.
void survey_report(const Survey *survey, const Execution *execution, double weight,
                   LaunchRecord *record);
