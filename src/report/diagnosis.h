// What `learn` and `diagnose` print. docs/diagnosis.md has the shapes.
#pragma once

#include "diagnose/evaluation.h"
#include "report/page.h"
#include "report/report.h"

bool report_norms(const Output *output, const Norms *norms, Error *error);

// With an evaluation, it is what is reported.
typedef struct {
    const Diagnosis *diagnosis;
    const Evaluation *evaluation; // or NULL
} Diagnosed;

bool report_diagnosis(const Output *output, const Diagnosed *diagnosed, Error *error);
bool diagnosis_as_page(FILE *file, const Diagnosed *diagnosed, Error *error);

void diagnosis_as_text(const Output *output, const Diagnosis *diagnosis);
bool evaluation_as_text(const Output *output, const Diagnosed *diagnosed, Error *error);

// "time_ns", "priced_work" or the like; NULL where the method gives no size of change.
const char *assessment_measure(const Norms *norms, const Assessment *assessment);
double assessment_change(const Assessment *assessment);

extern const PageBundle diagnosis_bundle;
