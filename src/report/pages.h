// Profiles as files for other programs to display. docs/reports.md describes both.
#pragma once

#include "report/report.h"

typedef struct {
    const char *path;
    Profile *profile;
    Summary summary;
} OpenProfile;

enum { MOST_REPORTED = 2 };

// One profile, or the old and the new with their comparison.
typedef struct {
    const OpenProfile *profiles;
    uint32_t count;
    const Comparison *comparison;
    const struct ReportedCases *cases; // of a stock suite, or NULL
} Reported;

// Either kind of file has its mark within its first MARKED_BYTES.
#define PAGE_MARK "<meta name=\"generator\" content=\"Warpgauge"
#define TRACE_MARK "\"generator\": \"Warpgauge"
enum { MARKED_BYTES = 256 };

bool report_as_page(FILE *file, const Reported *reported, Error *error);

// In Chrome's trace event format, which Perfetto opens.
bool report_as_trace(FILE *file, const Reported *reported, Error *error);

// All that comes before the events, each of which then starts with a comma.
void trace_begin(FILE *file);
