// A profile's launches combined by kernel: what reports and comparisons start from.
#pragma once

#include "base/names.h"
#include "gpu/occupancy.h"
#include "profile/demangle.h"
#include "profile/kernel_detail.h"
#include "profile/profile.h"
#include "profile/streams.h"

typedef struct KernelSummary {
    KernelName name;
    SourceLine where;
    uint64_t launches;
    Dim3 grid, block;  // of the first launch
    bool shape_varies; // some launch had another grid or block
    bool read_clock;
    bool measured;               // on a real GPU, so that any metric may be absent
    const char *register_source; // NULL where unknown
    OccupancyLimiter limiter;    // of the first launch
    MetricTotal total;
    // For each metric, the hottest line of the launch that had the most of it.
    struct {
        SourceLine where;
        double amount;
    } hotspots[METRIC_COUNT];
    KernelDetail detail;
} KernelSummary;

// The passes through regions of one name.
typedef struct {
    const char *name;
    uint64_t passes;
    MetricTotal total;
    unsigned origins;
} RegionSummary;

// Launches from before timing began are only counted, in `untimed`: with their work in the sums and
// no time for it, every ratio would be wrong.
typedef struct {
    Arena arena;
    RunInfo info;
    LIST(KernelSummary *) kernels; // the costliest first
    LIST(RegionSummary *) regions; // likewise
    Streams streams;
    uint64_t launches, copies, untimed;
    MetricTotal launch_total, copy_total;
    unsigned origins; // one bit for each Origin among the launches' values
    bool timed;       // otherwise kernels are ranked by summary_work
    NameTable by_mangled_name, by_full_name, by_region_name;
    LIST(KernelSummary *) in_first_seen_order; // what the tables index
} Summary;

// Release the summary whether or not this succeeds.
bool summary_read(Summary *summary, Profile *profile, Error *error);
void summary_release(Summary *summary);

// The same result without reading the samples back: give a zeroed summary each as it is stored.
// Not for a profile whose samples get values later.
bool summary_add(Summary *summary, const Sample *sample, Error *error);
bool summary_finish(Summary *summary, Profile *profile, Error *error);

// Whether `warpgauge import` made the profile.
static inline bool summary_is_imported(const Summary *summary) {
    return run_fact(&summary->info, FACT_IMPORTED_FORMATS);
}

// Both give NULL when there is none. Only the first finds a kernel that has just untimed launches.
const KernelSummary *summary_find_mangled(const Summary *summary, const char *mangled);
const KernelSummary *summary_find(const Summary *summary, const char *full_name);

// What stands in for time where there is none: warp instructions, plus every sector and every
// extra pass that memory accesses needed. A real GPU has only machine instructions to count.
double summary_work(const MetricValues *values);

enum { WORK_METRIC_COUNT = 8 };
extern const Metric work_metrics[WORK_METRIC_COUNT]; // what it adds up

// Time if `timed`, else work.
double summary_cost(const MetricValues *values, bool timed);

// Zero where there is no whole to be a part of.
static inline double share_of(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}
