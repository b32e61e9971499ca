// What `learn` makes of good runs, and its file. docs/diagnosis.md explains the methods.
#pragma once

#include "diagnose/expectation.h"
#include "learn/autoencoder.h"

typedef enum {
    DETECT_BY_AUTOENCODER, // laws of size, and a network for what they leave
    DETECT_BY_LAWS,
    DETECT_BY_ZSCORE,
    DETECT_AS_PUBLISHED,
    DETECTOR_COUNT
} Detector;

extern const char *const detector_names[DETECTOR_COUNT];

// With fewer runs, stretches of each are held out in their place.
enum { FEWEST_SAMPLES = 3, FEWEST_RUNS = 4, MOST_CLUSTERS = 64 };

// Samples by their error: bin i starts at 10 ^ (LEAST_ERROR_POWER + i / BINS_PER_DECADE), and the
// outer bins hold all that lies beyond them.
enum { LEAST_ERROR_POWER = -4, BINS_PER_DECADE = 4, ERROR_BINS = 40 };
typedef struct {
    double samples[ERROR_BINS];
} ErrorCounts;

void error_counts_add(ErrorCounts *counts, double error);

// Of the logarithm of a counter over its expected value, in runs that were held out.
typedef struct {
    double run, sample;         // root mean squares
    double quick, quick_spread; // the mean and deviation of ledger_quickest; 0 where there was none
} Scatter;

// One subject's.
typedef struct {
    const char *name, *brief;
    uint32_t runs, samples;
    uint32_t samples_of_a_run; // where every run had as many; else 0
    bool is_learnt;            // else there were too few samples, and the rest is empty
    uint32_t cluster;
    ErrorCounts errors;
    double multiplier; // so many deviations raise an alarm
    Expectation expectation;
    Scatter *scatter, *leftover; // for each counter; before and after the network
    double *centres, *scales;    // the z-score's instead
} Norm;

// Two networks, each taught on half of the runs and calibrated on the other half. The published
// method has one, and a limit on its error.
typedef struct {
    uint32_t *inputs; // counters
    uint32_t input_count;
    Autoencoder networks[2];
    uint32_t network_count; // 0 where there was too little to learn from
    double limit;
} NormCluster;

typedef struct {
    Arena arena;
    Detector detector;
    double false_alarm_rate; // of runs
    uint32_t runs;
    Setting setting;
    LIST(Norm) subjects;
    LIST(NormCluster) clusters;
    LIST(const char *) notes; // what more data would improve; not stored
} Norms;

typedef struct {
    Detector detector;
    double false_alarm_rate;
    uint32_t clusters; // 0 chooses
    uint64_t seed;
    bool has_one_input; // and the runs to be judged have it too
} Teaching;

// The runs must outlive the norms. Release them whether or not this or norms_read succeeds.
bool norms_learn(Norms *norms, const Runs *runs, const Teaching *teaching, Error *error);
void norms_release(Norms *norms);

// The least rise that a run like those held out would be sure to show, as a fraction; NaN where the
// method has no such figure.
double norm_sensitivity(const Norms *norms, const Norm *norm, uint32_t counter);

bool norms_read(Norms *norms, const char *path, Error *error);

// Both refuse a path that holds anything but norms or an empty file.
bool norms_may_replace(const char *path, Error *error);
bool norms_write(const Norms *norms, const char *path, Error *error);
