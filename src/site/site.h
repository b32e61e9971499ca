// A project's history of benchmark results, the changes in it, and the static site that shows both.
// docs/publishing.md describes them.
#pragma once

#include "learn/shifts.h"
#include "report/report.h"
#include "store/store.h"
#include "suite/suite.h"

#define NO_COMMIT UINT32_MAX

typedef struct {
    Store *store;
    const Suite *suite;     // or NULL
    const char *repository; // a folder inside it; without one, dates give the order
    const char *branch;     // NULL for the suite's base, or else HEAD
    const char *name, *url, *commit_url;
    double threshold; // a fraction; negative leaves it to the suite and the defaults
} SiteOptions;

// Once they are in order, commits are named by their place in Site.commits.
typedef struct {
    const char *hash, *subject, *parents;
    const char *release, *release_report;
    int64_t date, run_date;
    uint32_t depth;   // among the branch's first parents, measured or not; else NO_COMMIT
    bool is_off_line; // it belongs to another branch
} Commit;

// Facts that must agree for results to be compared.
typedef struct {
    RunInfo info;
    const char *family; // those facts that never succeed one another, such as the GPU's name
    uint32_t target;
    LIST(uint32_t) commits;
} Setting;

// What users choose between: a GPU or a machine, through the upgrades that it has seen.
typedef struct {
    const char *label;
    const Setting *latest;
    uint32_t last_commit;
} Target;

typedef struct {
    double value;
    float margin;
    uint32_t commit;
} Point;

// Values that may be compared with each other: nothing but the commit differs.
typedef struct {
    const char *name, *unit, *version;
    uint32_t setting;
    Origin origin;
    MetricDirection better;
    bool is_aside;
    LIST(Point) points;
    bool judges_off_line; // as where only releases were measured
    Levels levels;        // by commit: each ends one past its last
    double noise;
} Stretch;

// One value of one case on one target.
typedef struct {
    Stretch *stretches; // by their first commits
    uint32_t count, target;
} Line;

// A case at one commit, where there is more to say than its values.
typedef struct {
    uint32_t commit, setting;
    CaseStatus status;
    const char *reason, *profile;
} Outcome;

typedef struct {
    const char *label;
    const char *key;            // a Case's, without the benchmark's name
    uint32_t benchmark, number; // the latter within the benchmark
    LIST(Parameter) parameters;
    LIST(Stretch) stretches;
    LIST(Line) lines;
    LIST(Outcome) failures, profiles;
} SiteCase;

typedef struct {
    const char *name;
    const char *file; // of its history, within the site
    LIST(SiteCase *) cases;
} SiteBenchmark;

typedef enum { KIND_STEP, KIND_DRIFT, KIND_UNCONFIRMED, KIND_FAILURE, KIND_COUNT } SiteChangeKind;

// In the order in which a range lists them.
typedef enum {
    STATE_REGRESSED,
    STATE_UNSURE,
    STATE_ACCEPTED,
    STATE_RECOVERED,
    STATE_IMPROVED,
    STATE_CHANGED, // neither direction is better
    STATE_COUNT
} SiteState;

extern const char *const site_kind_names[KIND_COUNT], *const site_state_names[STATE_COUNT];

typedef struct {
    const char *kernel, *label, *metric;
    const char *before, *after, *place; // for people; the last may be empty
} SiteCause;

typedef struct {
    SiteChangeKind kind;
    SiteState state;
    const SiteCase *of;
    const Stretch *stretch; // NULL for a failure
    uint32_t target;
    uint32_t from, to; // it came after the first, which a failure may lack, and by the second
    uint32_t at;       // the likeliest
    uint32_t recovered_at;
    double before, after;
    double now;         // the change from `before` to the latest level, as a fraction
    const char *reason; // of a failure or an acceptance
    const char *report; // within the site, or NULL
    LIST(SiteCause) causes;
} SiteChange;

// The changes that one range of commits brought.
typedef struct {
    uint32_t from, to;
    bool is_drift;
    LIST(SiteChange *) changes; // by state, then the largest first
} Range;

typedef struct {
    const char *label, *commit, *subject, *verdict, *report;
    int64_t date;
} Pull;

typedef struct {
    Arena arena;
    SiteOptions options;
    const char *branch; // NULL where dates gave the order
    uint64_t stamp;     // the same in all files of one publication
    uint64_t value_count;
    LIST(Commit) commits;
    LIST(Setting) settings;
    LIST(Target) targets;
    LIST(SiteBenchmark) benchmarks;
    LIST(SiteChange) changes;
    LIST(Range) ranges; // the latest first
    LIST(Pull) pulls;   // likewise
    LIST(const char *) warnings;
    // What a step holds for a while. It is here so that an escape loses nothing.
    Arena scratch;
    StoredRuns runs;
    Text text;
} Site;

// Reads the store and finds the changes. Release the site whether or not this succeeds.
bool site_read(Site *site, const SiteOptions *options, Error *error);
void site_release(Site *site);

// Finds the causes of steps and, unless `folder` is NULL, writes their reports there.
bool site_explain(Site *site, const char *folder, Error *error);

// False if the site would replace files in the folder that are not ours.
bool site_may_write(const char *folder, Error *error);

// `copies_reports` brings the reports of pull requests and releases from the store's pages.
bool site_write(Site *site, const char *folder, bool copies_reports, Error *error);

bool site_list_changes(const Output *output, const Site *site, Error *error);
