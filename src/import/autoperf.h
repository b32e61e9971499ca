// AutoPerf's measurements. A run is a folder of event_N_perf_data.csv files, one for each event.
#pragma once

#include "profile/profile.h"

#define AUTOPERF_FORMAT "autoperf"

typedef LIST(const char *) RunPaths;

// Whether the path is one run: such a folder, or one of its files.
bool autoperf_is_run(const char *path);

// Appends the path if it is a run, or else the runs in it, in order of their numbers. Appends
// nothing for any other path. The arena needs no escape.
bool autoperf_list_runs(const char *path, Arena *arena, RunPaths *runs, Error *error);

// Fills a new profile. Each folder becomes a process, and all the single files together one more.
bool autoperf_import(const char *const *runs, uint32_t count, Profile *profile, Error *error);

// One run as a temporary profile.
Profile *autoperf_open(const char *path, Error *error);
