// Recorded CPU regions as text, JSON, CSV, a page or a trace. docs/recording.md has the shapes.
#pragma once

#include "history/judge.h"
#include "profile/pass_totals.h"
#include "report/json.h"
#include "report/pages.h"

// The view's `kernel` chooses regions.
bool report_passes(const Output *output, const PassTotals *totals, const ProfileView *view,
                   Error *error);

// All but the passes themselves.
json_object *json_pass_totals(const PassTotals *totals, const ProfileView *view);

// A pass's time, work and counters, without those that are unknown.
json_object *json_pass_metrics(const Passes *passes, const Pass *pass);

// One run, or the old and the new with their comparison.
typedef struct {
    PassTotals runs[MOST_REPORTED];
    uint32_t count;
    const CaseComparison *comparison;
} ReportedPasses;

bool report_passes_as_page(FILE *file, const ReportedPasses *reported, Error *error);
bool report_passes_as_trace(FILE *file, const ReportedPasses *reported, Error *error);
