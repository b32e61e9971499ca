// One kernel under examination: how busy its units were, and what relieving them would gain.
// Private to this layer.
#pragma once

#include "findings/findings.h"
#include "gpu/gpu.h"

typedef enum {
    // Each SM has these.
    UNIT_ISSUE,
    UNIT_FP32,
    UNIT_INT,
    UNIT_FP64,
    UNIT_FP16,
    UNIT_SFU,
    UNIT_TENSOR,
    UNIT_LOAD_STORE,
    // The card has these.
    UNIT_L2,
    UNIT_SLICE,   // the busiest of L2
    UNIT_ATOMICS, // the busiest slice, on atomics alone
    UNIT_DRAM,
    UNIT_CHANNEL, // whichever is the busiest at each moment
    UNIT_HOST_LINK,
    UNIT_COUNT
} Unit;

typedef struct {
    Findings *findings;
    const Summary *summary;
    const KernelSummary *kernel;
    const Gpu *gpu; // NULL where the profile has no description

    // Without detail there is one line, with no place, that has all that the metrics tell.
    const DetailLine *const *lines;
    uint32_t line_count;
    DetailValues sums;

    bool knows_load;         // otherwise only counts can say what matters
    double working;          // the part of its time that is not launch overhead
    double busy[UNIT_COUNT]; // parts of the working time; an SM's units, while it had work
    double busiest;
    double busiest_on_card; // the same over all SMs, with work or not
} Case;

// The arena of the findings must have an escape.
Case case_open(Findings *findings, const Summary *summary, const KernelSummary *kernel,
               const Gpu *gpu);

static inline double case_total(const Case *it, Metric metric) {
    return metric_get(&it->kernel->total.values, metric);
}

static inline bool case_has(const Case *it, Metric metric) {
    return it->kernel->total.values.present[metric];
}

// The part of all warp-cycles.
static inline double case_stalled(const Case *it, Metric stall) {
    return share_of(case_total(it, stall), case_total(it, METRIC_WARP_CYCLES));
}

// What a cure would take away.
typedef struct {
    double load[UNIT_COUNT]; // the part of each unit's
    double waits;            // the part of all warp-cycles
    double work;             // in the units of summary_work
} Relief;

// The part of the kernel's cost that this would save.
double case_gain(const Case *it, const Relief *relief);

enum { MOST_OFFENDERS = 4 };

// The lines that have some defect.
typedef struct {
    double amount;     // of the defect, on all of them
    DetailValues sums; // of all of them
    const DetailLine *worst;
    SourceLine places[MOST_OFFENDERS]; // the worst first
    uint32_t place_count;              // which may be more than are named
} Offenders;

// `measure` says how much of the defect a line has. Without detail, `hotspot` gives the place.
Offenders case_offenders(const Case *it, double (*measure)(const DetailValues *), Metric hotspot);

// Adds a finding unless too little is at stake. Without offenders it is of the whole kernel.
void case_report(const Case *it, FindingKind kind, double share, const Offenders *offenders,
                 const char *evidence, const char *cure);

// Its first line of source, or else of PTX.
SourceLine kernel_place(const KernelSummary *kernel);

// It lasts as long as the findings.
const char *findings_say(Findings *findings, const char *format, ...) PRINTF_LIKE(2, 3);

// accesses.c
void find_uncoalesced(const Case *it);
void find_bank_conflicts(const Case *it);
void find_local_traffic(const Case *it);
void find_atomic_contention(const Case *it);
void find_channel_camping(const Case *it);

// arithmetic.c
void find_divergence(const Case *it);
void find_partial_warps(const Case *it);
void find_double_precision(const Case *it);

// parallelism.c
void find_low_occupancy(const Case *it);
void find_small_grid(const Case *it);
void find_long_tail(const Case *it);
