// A suite file: how a project is built, what is measured, and where results go.
// docs/continuous-benchmarking.md describes its keys.
#pragma once

#include "suite/script.h"

#define SUITE_FILE "warpgauge.ini"
#define SUITE_OWN_FOLDER ".warpgauge"

#define VALUE_OF_KERNEL "kernel " // starts the name of one kernel's time

typedef enum { ON_SIMULATOR, ON_RECORD, ON_NATIVE, ON_COUNT } RunsOn;

// One dimension of a grid.
typedef struct {
    const char *name;
    Strings values;
} Axis;

typedef LIST(Axis) Axes;

typedef struct {
    const char *value; // the name of the value that it is for; NULL for all
    double fraction;   // infinite for "off"
} Threshold;

typedef struct {
    const char *name, *run;
    const char *results; // the file that a native benchmark writes, unless it is {results}
    const char *version;
    Strings former_names;
    RunsOn on;
    Strings gpus;
    Strings options; // for `run` or `record`, with those that other keys stand for
    Axes parameters, gpu_keys;
    LIST(Threshold) thresholds; // a later one overrides an earlier
    double timeout_s;
    bool reuses; // the timing of an earlier commit whose launches are the same
    unsigned line;
} Benchmark;

// An intended change.
typedef struct {
    const char *cases; // a label, a benchmark's name or a shell pattern
    const char *reason;
    double change; // the largest that is accepted, as a fraction; infinite takes in failures
} Acceptance;

typedef LIST(Acceptance) Acceptances;

// What the file does not say is NULL, unless a default is named.
typedef struct {
    Arena arena;
    const char *path, *folder; // absolute; commands run in that folder of each checkout
    const char *text;
    const char *name;     // the folder's
    const char *store;    // .warpgauge/store; a folder's path is absolute
    const char *releases; // a pattern of tags: v*
    const char *base, *commit_url, *machine;
    const char *build;
    const char *python; // python3
    Strings wheel, benchmark_files, slurm;
    double build_timeout_s;
    double threshold;    // a fraction, for the whole suite: 0.01
    double unsure_share; // of the cases, which may be unsure in a check that passes
    LIST(Benchmark) benchmarks;
    Acceptances acceptances;
} Suite;

// Without a path it looks for SUITE_FILE from the current folder upwards, and ERROR_NOT_FOUND means
// that there is none. Release the suite whether or not these succeed.
bool suite_load(Suite *suite, const char *path, Error *error);
bool suite_parse(Suite *suite, const char *text, const char *absolute_path, Error *error);
void suite_release(Suite *suite);

// The acceptances of another version of the file, whose other sections are not looked at. They are
// left out if it is damaged.
Acceptances acceptances_read(Arena *arena, const char *text);

// Makes the path of a store absolute, unless it is a remote one.
const char *store_resolved(Arena *arena, const char *store, const char *folder);

// Adds an axis, or replaces the one of its name.
void axes_put(Arena *arena, Axes *axes, Axis axis);

// Checks the key and its values against the description's rules, and respells the key.
bool axis_check_gpu_key(Axis *axis, Error *error);

// What follows a benchmark's name in that of one of its cases: "" or "/CASE". Otherwise NULL.
const char *after_benchmark_name(const char *whole, const char *name);

double benchmark_threshold(const Benchmark *benchmark, const char *value);

// The value of an option such as --mode among the benchmark's, or NULL. A switch gives "".
const char *benchmark_option(const Benchmark *benchmark, const char *name);

// Writes a commented suite file, with a guess at the build command. It replaces nothing.
bool suite_write_starter(const char *path, Error *error);
