// What the survey knows of a kernel before it runs: the price of each basic block and each access.
#pragma once

#include "lower/lower.h"
#include "metrics/flux.h"

enum { WORK_KINDS = METRIC_WORK_SHARED - METRIC_WORK_ISSUES + 1 };

// What a warp takes when it has the SM to itself.
typedef struct {
    double cycles, trips;
} Path;

typedef struct {
    Path path;
    uint32_t first_site, sites;
} SurveyedBlock;

typedef struct {
    FluxTotals flux;         // for each thread
    double work[WORK_KINDS]; // for each warp, in the order of their metrics
} BlockPrice;

typedef struct {
    uint8_t pass_cycles, least_passes; // over shared memory; no cycles if it joined a vector
    uint8_t least_l1_passes;
    bool reads, writes, bypasses_l1, combines_lanes;
} SurveyedSite;

typedef struct {
    Arena arena;
    SurveyedBlock *blocks;
    BlockPrice *prices;
    SurveyedSite *sites;
} SurveyPlan;

// NULL when memory runs out.
SurveyPlan *survey_plan_create(const PtxProgram *program, const Lowered *lowered, const Gpu *gpu);
void survey_plan_destroy(SurveyPlan *plan);
