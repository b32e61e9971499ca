// Findings, and a kernel's lines, opcodes and intervals, in each format.
#pragma once

#include "findings/findings.h"
#include "findings/listing.h"
#include "report/json.h"
#include "report/report.h"

bool findings_as_text(const Output *output, const Summary *summary, const ProfileView *view,
                      Error *error);
bool findings_as_csv(FILE *file, const Summary *summary, const ProfileView *view, Error *error);

// Gives the document its "findings".
bool findings_into_json(json_object *document, const Summary *summary, const ProfileView *view,
                        Error *error);

bool detail_as_text(const Output *output, const KernelSummary *kernel, Error *error);
bool lines_as_csv(FILE *file, const Summary *summary, const ProfileView *view, Error *error);

// Gives a kernel's object its "lines", "opcodes" and "activity".
bool detail_into_json(json_object *object, const KernelSummary *kernel, Error *error);

// Prints "file:line  text" on one line, in at most `width` columns.
void print_source_line(FILE *file, SourceLine where, const char *text, unsigned width);
