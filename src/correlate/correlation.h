// How far a simulated run is from a measured run of the same program.
#pragma once

#include "correlate/pairing.h"
#include "profile/summary.h"
#include "sample/launches.h"
#include "sample/warnings.h"

// One metric on both sides: its mean over the paired launches that have it on both.
typedef struct {
    double simulated, measured;
    uint32_t launches; // 0 where there is nothing to compare
} Reading;

// As a fraction of the measured value. NaN where only that is 0.
double reading_error(Reading reading);

// Of a set of readings, each weighted equally. Errors are fractions, and NaN where there is none.
typedef struct {
    uint32_t count;
    uint32_t unscored;               // of them, those whose error is NaN
    double mean_error, median_error; // absolute
    double bias;                     // the mean signed error
    double total_error;              // of the sum over their launches
    double rank_correlation;
    uint32_t worst; // its index, or NO_INDEX
} Agreement;

typedef struct {
    const KernelName *name[SIDE_COUNT];
    uint32_t launches;
    Reading *readings; // for each of the correlation's metrics
} KernelReadings;

typedef struct {
    Metric metric;
    Agreement kernels;
} MetricAgreement;

typedef struct {
    uint32_t id[SIDE_COUNT];
    const KernelName *name;
    const Shape *shape;
    Reading time;
} WorstLaunch;

typedef struct {
    Side side;
    const KernelName *name;
    UnpairedReason reason;
    uint32_t launches;
    const Shape *shape; // of the first
} Unmatched;

enum { MOST_WORST_LAUNCHES = 5 };

typedef struct {
    Arena arena;
    const Summary *summary[SIDE_COUNT];
    Launches run[SIDE_COUNT];
    Pairing pairing;
    LIST(MetricAgreement) metrics; // in the order of metrics.def, so time is first if `timed`
    bool timed;
    LIST(KernelReadings) kernels; // the largest error of the first metric first
    Agreement launch_times;       // in which errors of one kernel's launches cannot cancel
    LIST(WorstLaunch) worst;      // by time; at most one for each kernel and shape
    LIST(Unmatched) unmatched;
    Warnings warnings;
    Warnings obstacles; // why there is no verdict
} Correlation;

// The summaries are of the profiles, and must outlive the correlation. Profiles that are plainly
// the wrong way round are exchanged, with a warning. Release it whether or not this succeeds.
bool correlation_make(Correlation *correlation, Profile *const profiles[SIDE_COUNT],
                      const Summary summaries[SIDE_COUNT], Error *error);
void correlation_release(Correlation *correlation);
