// Results as text for people, and as JSON or CSV for programs. docs/commands.md has the shapes.
#pragma once

#include <stdio.h>

#include "gpu/gpu.h"
#include "history/compare.h"

typedef enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV, FORMAT_COUNT } Format;

typedef struct {
    FILE *file;
    Format format;
    unsigned columns; // that text should fit in
} Output;

typedef enum { TABLE_LAUNCHES, TABLE_FINDINGS, TABLE_LINES, TABLE_COUNT } CsvTable;

typedef struct {
    // The close of a run: one screen, without the notices that the run has already printed.
    bool brief;
    const char *kernel; // only kernels whose name holds this, with every metric; NULL for all
    CsvTable table;
} ProfileView;

bool view_includes(const ProfileView *view, const KernelSummary *kernel);

// `summary` must be of `profile`, whose launches JSON and CSV go through again.
bool report_profile(const Output *output, Profile *profile, const Summary *summary,
                    const ProfileView *view, Error *error);

bool report_comparison(const Output *output, const Comparison *comparison, Error *error);

bool report_gpu_list(const Output *output, const Gpu *gpus, size_t count, Error *error);
bool report_gpu(const Output *output, const Gpu *gpu, Error *error);
