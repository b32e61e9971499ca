// What to change, and how much it may gain. docs/findings.md has the rules.
#pragma once

#include "profile/summary.h"

typedef enum {
    FINDING_UNCOALESCED,
    FINDING_BANK_CONFLICTS,
    FINDING_DIVERGENCE,
    FINDING_PARTIAL_WARPS,
    FINDING_SPILLS,
    FINDING_LOCAL_ARRAY,
    FINDING_LOW_OCCUPANCY,
    FINDING_SMALL_GRID,
    FINDING_LONG_TAIL,
    FINDING_ATOMIC_CONTENTION,
    FINDING_CHANNEL_CAMPING,
    FINDING_DOUBLE_PRECISION,
    FINDING_LAUNCH_BOUND,
    FINDING_KIND_COUNT
} FindingKind;

typedef struct {
    const char *name;  // for programs: "bank_conflicts"
    const char *title; // for people: "shared-memory bank conflicts"
} FindingInfo;

extern const FindingInfo finding_info[FINDING_KIND_COUNT];

typedef struct {
    FindingKind kind;
    const KernelSummary *kernel; // for a stream, the one that it launched most
    SourceLine where;            // no file where unknown
    const DetailLine *caller;    // the line that `where` was inlined into, or NULL
    const char *text;            // of that line; NULL where unknown
    double stake; // an estimate of what a cure could save, in the units of summary_cost
    double share; // the same, as a part of the kernel's cost or of the stream's time
    const char *evidence, *cure; // whole sentences
} Finding;

typedef struct {
    Arena arena;
    LIST(Finding) list; // the most at stake first
} Findings;

// The summary must outlive the findings. Release them whether or not this succeeds.
bool findings_make(Findings *findings, const Summary *summary, Error *error);
void findings_release(Findings *findings);
