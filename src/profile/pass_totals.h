// A profile's passes, combined by region.
#pragma once

#include "profile/counters.h"

// Sums over all threads. A pass within another of its own region is counted, but is already in that
// one's figures. Where some passes lack a figure the others stand for them; where all do it is NaN.
typedef struct {
    const char *name;
    const char *caller; // of its first pass
    uint32_t threads;
    uint64_t passes;
    double time_ns;
    double
        active_ns; // CPU time and sleep: without the wait for a processor, which is the machine's
    double work;   // NaN unless every pass has some
    double *counts;
    LIST(const Pass *) outermost; // in order
} RegionTotal;

typedef struct {
    Arena arena;
    RunInfo info;
    Passes passes;
    LIST(RegionTotal) regions; // the costliest first
} PassTotals;

// Release the totals whether or not this succeeds.
bool pass_totals_read(PassTotals *totals, Profile *profile, Error *error);
void pass_totals_release(PassTotals *totals);

// Adds a benchmark case for each region, which `compare` and `bench` judge.
bool profile_add_region_cases(Profile *profile, const Passes *passes, Error *error);
