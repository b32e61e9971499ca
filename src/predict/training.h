// Samples from pairs of files: a profile of ours, and the same program's measured times or power.
#pragma once

#include "gpu/gpu.h"
#include "import/import.h"
#include "predict/sheet.h"

typedef struct {
    const Gpu
        *gpu; // nearest to the card that was measured; NULL for the one that each run simulated
    bool is_plain; // Mangrove's features alone
    ImportOptions import;
} TrainingOptions;

typedef struct {
    Sheet sheet;
    const char *gpu;   // its description, if all pairs were of one card; else empty
    bool is_simulated; // no target came from a real card
} Training;

// The second of each pair is a profile, or any file that `import` reads. Launches of one kernel
// that did the same work become one sample, with their median.
Training training_from_pairs(Study *study, char *const *paths, uint32_t pairs,
                             const TrainingOptions *options);
