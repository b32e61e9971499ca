// A job: one revision built once, and some of its points measured and stored one by one. It is
// `warpgauge bench job ...`, whose command line says all that it needs.
#pragma once

#include "suite/session.h"

// Its results will bear `date`. `points` are places in the session's list.
Job job_describe(Session *session, const Revision *revision, const uint32_t *points, uint32_t count,
                 int64_t date);

enum { JOB_LEAST_OPERANDS = 8 };

// `operands` follow the word `job`, and end with NULL. The first is the session's folder.
bool job_run(Session *session, char *const *operands, Error *error);
