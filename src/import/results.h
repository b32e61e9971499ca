// Other benchmark tools' result files, read as cases. docs/results.md describes the formats.
#pragma once

#include <signal.h>

#include "profile/cases.h"

typedef enum {
    RESULTS_ASV,
    RESULTS_GOOGLE_BENCHMARK,
    RESULTS_NVBENCH,
    RESULTS_PYTEST_BENCHMARK,
    RESULTS_HYPERFINE,
    RESULTS_NPBENCH,
    RESULTS_CUPY_PERFORMANCE,
    RESULTS_CUPYX_PROFILER,
    RESULTS_PROFILE, // one of ours that has cases
    RESULTS_FORMAT_COUNT
} ResultsFormat;

typedef struct {
    const char *name;  // as JSON and the profile's facts spell it
    const char *label; // for people
} ResultsFormatInfo;

extern const ResultsFormatInfo results_formats[RESULTS_FORMAT_COUNT];

// Reads one file, whose format is detected, into an empty set with the facts that the file gives.
// The set must be released whether or not this succeeds.
bool results_read(const char *path, CaseSet *set, Error *error);

typedef struct {
    // Gets each run, and may change it or move it away, leaving it zeroed.
    bool (*take)(const char *path, ResultsFormat format, CaseSet *set, void *context, Error *error);
    // Gets the message for each file of a folder that was left out. It may be NULL.
    void (*leave_out)(const char *message, void *context);
    void *context;
    const volatile sig_atomic_t *interrupted; // may be NULL
} ResultsVisitor;

// Reads a file, or all result files under a folder, such as asv's.
bool results_visit(const char *path, const ResultsVisitor *visitor, Error *error);

// Whether the path is a folder, or a regular file that starts like one of these formats.
bool results_recognize(const char *path);

// Seconds since 1970 of an ISO 8601 date, with or without a time and a zone. 0 for any other text.
int64_t results_parse_date(const char *text);
