// What `show`, `report` and `import` do with CPU regions in place of kernels. Each gives the exit
// status.
#pragma once

#include "cli/command.h"

// Whether any is a profile from `record`, or from AutoPerf's files.
bool operands_have_passes(const Arguments *arguments);

int show_passes(const Arguments *arguments, const ProfileView *view);

// Either path may be NULL, or "-" for standard output.
int report_on_passes(const Arguments *arguments, const char *page_path, const char *trace_path,
                     double threshold);

// Whether any is a run of AutoPerf's, a folder of them, or one of their files.
bool operands_are_autoperf(const Arguments *arguments);

int import_autoperf(const Arguments *arguments, const char *output_path);
