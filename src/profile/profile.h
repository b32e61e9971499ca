// A profile on disk: one run's facts, notices and samples. docs/profiles.md describes the format.
// Samples are streamed both ways, so memory does not grow with their number.
#pragma once

#include <time.h>

#include "base/arena.h"
#include "metrics/detail.h"
#include "profile/sample.h"

typedef struct Profile Profile;

// Facts that code reads back. docs/profiles.md lists the rest.
#define FACT_STATUS "status"
#define FACT_REASON "reason" // why the status is not STATUS_COMPLETE
#define FACT_COMMAND "command"
#define FACT_GPU "gpu"
#define FACT_GPU_CHANGES "gpu_changes" // what --set changed
#define FACT_GPU_DESCRIPTION "gpu_description"
#define FACT_MODE "mode"
#define FACT_CACHE "cache" // "warm" where a simulated profile lacks it
#define FACT_SAMPLING "sampling"
#define FACT_TIME_FROM "time_from"
#define FACT_MODEL_VERSION "model_version"
#define FACT_COMMIT "commit"
#define FACT_TOOLCHAIN "toolchain"
#define FACT_IMPORTED_FILES "imported_files"
#define FACT_IMPORTED_FORMATS "imported_formats"

#define SAMPLING_BY_SELECTION "selection"

#define STATUS_COMPLETE "complete"
#define STATUS_INCOMPLETE "incomplete"

// ---- Writing ----

// Starts a profile that will replace `path` when it is published. It refuses a path that holds
// anything but a profile or an empty file. Without a path the profile lasts until it is closed.
Profile *profile_create(const char *path, Error *error);

// Commits, and puts the profile at its path. Writing may go on afterwards.
bool profile_publish(Profile *profile, Error *error);

// A NULL value removes the fact.
bool profile_set_text(Profile *profile, const char *key, const char *value, Error *error);
bool profile_set_number(Profile *profile, const char *key, int64_t value, Error *error);
bool profile_add_notice(Profile *profile, NoticeKind kind, const char *text, Error *error);
bool profile_add_sample(Profile *profile, const Sample *sample, Error *error);

// Gives more values to the sample at this place, counted from 0. It must have none of this origin.
bool profile_add_values(Profile *profile, uint64_t place, const MetricValues *values, Origin origin,
                        Error *error);

// Detail is gathered in memory, for each kernel by its mangled name: rows add up, and the series of
// the longest launch is kept.
bool profile_add_rows(Profile *profile, const char *kernel, const DetailRow *rows, size_t count,
                      Error *error);
bool profile_offer_activity(Profile *profile, const char *kernel, const ActivitySeries *series,
                            Error *error);

// A source file that is newer than this gets a remark.
void profile_note_build_time(Profile *profile, time_t built);

// Writes what was gathered, once, with the text of its source lines as the files now have it.
bool profile_store_detail(Profile *profile, Error *error);

// What was written before a commit survives the death of the writer.
bool profile_commit(Profile *profile, Error *error);

// Drops whatever was not committed, and the whole profile if it was never published.
void profile_close(Profile *profile);

// ---- Reading ----

Profile *profile_open(const char *path, Error *error);

typedef struct {
    const char *key, *value;
    bool is_number;
} Fact;

typedef struct {
    NoticeKind kind;
    const char *text;
} Notice;

extern const char *const notice_kind_names[NOTICE_UNSUPPORTED + 1];

typedef struct {
    LIST(Fact) facts;
    LIST(Notice) notices;
} RunInfo;

bool profile_read_info(Profile *profile, Arena *arena, RunInfo *info, Error *error);

// NULL when the profile does not say.
const char *run_fact(const RunInfo *info, const char *key);

// Why the run cannot be trusted to be whole, or NULL when it can.
const char *run_problem(const RunInfo *info);

// Starts reading samples in order. Those of kinds and metrics unknown to this version are skipped.
bool profile_rewind(Profile *profile, Error *error);

// The same, but faster: samples get only the wanted metrics. `wanted` has an entry for each Metric.
bool profile_rewind_for(Profile *profile, const bool *wanted, Error *error);

// Of all kinds.
bool profile_count_samples(Profile *profile, uint64_t *count, Error *error);

// False at the end, with the error's kind ERROR_NONE, or on failure. The sample's strings last
// until the next rewind.
bool profile_next_sample(Profile *profile, Sample *sample, Error *error);
