// Benchmark results: the cases of one run, whoever measured them. docs/results.md has the tables.
#pragma once

#include "base/names.h"
#include "base/text.h"
#include "profile/profile.h"

// Facts of a run, beside those of profile.h. Dates are whole seconds since 1970.
#define FACT_COMMIT_DATE "commit_date"
#define FACT_COMMIT_SUBJECT "commit_subject"
#define FACT_COMMIT_PARENTS "commit_parents" // separated by spaces
#define FACT_RELEASE "release"               // the commit's tag
#define FACT_RUN_DATE "run_date"             // of two results for one case, the later counts
#define FACT_MACHINE "machine"               // leave it out where the host cannot matter
#define FACT_HARDWARE "hardware"             // the machine's processor, where known
#define FACT_ENVIRONMENT "environment"       // the interpreter and dependencies

typedef enum { CASE_OK, CASE_FAILED, CASE_TIMED_OUT, CASE_SKIPPED, CASE_STATUS_COUNT } CaseStatus;
enum { BETTER_COUNT = BETTER_NEITHER + 1 };

// As profiles and reports spell them.
extern const char *const case_status_names[CASE_STATUS_COUNT];
extern const char *const better_names[BETTER_COUNT];

// Names of values that several sources share. A simulated metric keeps its name in metrics.def.
#define VALUE_TIME "time_ns" // the case's main time: the GPU's, where it has one
#define VALUE_HOST_TIME "host_time_ns"
#define VALUE_ENERGY "energy_j"
#define VALUE_PEAK_MEMORY "peak_memory_bytes"

typedef struct {
    const char *name, *value; // as the source spelt them
} Parameter;

typedef struct {
    const char *name;
    const char *unit; // a base unit (ns, bytes, J, W, bytes/s, 1/s), else the source's word, or ""
    MetricDirection better;
    Origin origin;
    bool is_aside;     // shown, and never judged
    bool has_interval; // where the true value lies: the projection's, or 99% for a measurement
    double value, low, high;
    double spread;         // the standard deviation of the repetitions; 0 where unknown
    const double *samples; // the repetitions, if the source kept them
    uint32_t sample_count;
} CaseValue;

typedef struct {
    const char *benchmark;
    const char *version; // changes with the benchmark's own code; NULL where unknown
    const Parameter *parameters;
    const CaseValue *values;
    uint32_t parameter_count, value_count;
    CaseStatus status;
    const char *reason;  // why it is not CASE_OK, or NULL
    const char *profile; // the id of its full profile in the store, or NULL
    // Set by case_set_add: equal for the same benchmark and parameters, whatever their order and
    // spelling ('a' and a, 1e3 and 1000, True and true). Unique in its set, and not for people.
    const char *key;
} Case;

// A zeroed CaseSet is empty. It owns all that its cases and facts point to, and may be moved.
typedef struct {
    Arena arena;
    RunInfo info; // read facts with run_fact
    LIST(Case) cases;
    NameTable places; // by key
    Text scratch;
} CaseSet;

void case_set_release(CaseSet *set);

// A NULL value removes the fact.
bool case_set_text(CaseSet *set, const char *key, const char *value, Error *error);
bool case_set_number(CaseSet *set, const char *key, int64_t value, Error *error);
int64_t case_set_date(const CaseSet *set, const char *key); // 0 where it is missing
bool case_set_remark(CaseSet *set, const char *text, Error *error);

// Copies the case, with its values converted to base units; those that are not finite are dropped.
// Earlier cases may move. A case that repeats another's name and parameters gets a key of its own.
bool case_set_add(CaseSet *set, const Case *added, Error *error);

// Copies the facts and cases of `later`, which replace those of the same key. For shards and
// reruns.
bool case_set_merge(CaseSet *set, const CaseSet *later, Error *error);

// Both give NULL where there is none.
const Case *case_set_find(const CaseSet *set, const char *key);
const CaseValue *case_value(const Case *of, const char *name);

// Appends "name(a=1, b=x)", for people.
void case_label(const Case *of, Text *label);

// Appends the spelling of a parameter's value by which it is matched.
void parameter_normalize(const char *value, Text *normal);

// The base unit of a word such as "ms", "seconds" or "GiB/s", and how many of those one is. A word
// that is not known is its own base unit.
const char *base_unit(const char *unit, double *factor);

// ---- The setting: the facts that must agree for results to be compared ----

// The first that differs (machine, hardware, environment, gpu, gpu_description, mode, cache,
// model_version), or NULL. A fact that only one run has differs.
const char *setting_difference(const RunInfo *a, const RunInfo *b);

// Appends text that is equal exactly where there is no difference.
void setting_key(const RunInfo *info, Text *key);

// Appends a few words for people, such as "a100" or "atom, py3.7".
void setting_label(const RunInfo *info, Text *label);

// ---- In profiles ----

// Writes the facts, remarks and cases to a profile that has no cases yet. Its status is complete
// unless the set has another.
bool profile_add_cases(Profile *profile, const CaseSet *set, Error *error);

bool profile_has_cases(Profile *profile);

// Into an empty set, which must be released whether or not this succeeds.
bool profile_read_cases(Profile *profile, CaseSet *set, Error *error);

// The same for a whole file.
bool case_set_save(const CaseSet *set, const char *path, Error *error);
bool case_set_load(CaseSet *set, const char *path, Error *error);
