#include "predict/launch_inputs.h"

#include "gpu/description.h"

const char *launch_input_name(uint32_t input) {
    return input < QUANTITY_COUNT ? quantity_names[input]
                                  : mangrove_feature_names[input - QUANTITY_COUNT];
}

bool launch_inputs(const Gpu *gpu, const Sample *launch, double inputs[LAUNCH_INPUTS]) {
    FluxTotals totals;
    for (unsigned i = 0; i < FLUX_TOTALS; i++)
        totals.of[i] = metric_get(&launch->metrics, METRIC_FLUX_INSTRUCTIONS + i);
    mangrove_features((double)dim3_volume(launch->block), (double)dim3_volume(launch->grid), totals,
                      inputs + QUANTITY_COUNT);
    return estimate_launch(gpu, launch, inputs);
}

bool next_launch(Study *study, Profile *profile, const char *path, bool needs_survey,
                 Sample *launch) {
    Error error;
    while (profile_next_sample(profile, launch, &error)) {
        if (launch->subject.kind != SAMPLE_LAUNCH)
            continue;
        if (needs_survey && !is_surveyed(launch))
            study_fail(study,
                       "%s lacks the counts that prediction starts from, as it was imported "
                       "or is from an earlier version; make it with `warpgauge run --mode "
                       "count -o PROFILE -- PROGRAM`",
                       path);
        return true;
    }
    if (error.kind != ERROR_NONE)
        study_pass_on(study, &error);
    return false;
}

bool gpu_of_run(Study *study, const RunInfo *info, const char *path, Gpu *gpu) {
    const char *description = run_fact(info, FACT_GPU_DESCRIPTION);
    Error error;
    if (description && !gpu_parse(gpu, description, path, &error))
        study_pass_on(study, &error);
    return description;
}
