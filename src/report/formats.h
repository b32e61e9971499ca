// The writers of profiles and comparisons, between which report.c chooses.
#pragma once

#include "report/json.h"
#include "report/report.h"

bool profile_as_text(const Output *output, const Summary *summary, const ProfileView *view,
                     Error *error);
bool profile_as_json(FILE *file, Profile *profile, const Summary *summary, const ProfileView *view,
                     Error *error);
bool profile_as_csv(FILE *file, Profile *profile, const Summary *summary, const ProfileView *view,
                    Error *error);

bool regions_as_text(const Output *output, const Summary *summary, const ProfileView *view,
                     Error *error);
json_object *json_regions(const Summary *summary);
json_object *json_facts(const RunInfo *info);
json_object *json_notices(const RunInfo *info);
json_object *json_origins(unsigned origins);

void comparison_as_text(const Output *output, const Comparison *comparison);
bool comparison_as_json(FILE *file, const Comparison *comparison, Error *error);
void comparison_as_csv(FILE *file, const Comparison *comparison);

// Its name without parameters, unless that is also another kernel's.
const char *distinct_name(const Summary *summary, const KernelSummary *kernel);
