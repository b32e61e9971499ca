#include "cli/studying.h"

bool run_study(Study *study, StudyStep *step, void *context) {
    Error error;
    bool ok = study_try(study, step, context, &error);
    fflush(stdout);
    for (uint32_t i = 0; i < study->notes.count; i++)
        say("%s", study->notes.items[i]);
    if (!ok)
        fail_with(&error);
    study_release(study);
    return ok;
}
