// A card and its kernels, as a simulation sees them.
#pragma once

#include "device/backlog.h"
#include "device/reuse.h"
#include "device/simulation.h"
#include "device/survey_plan.h"
#include "exec/spread.h"
#include "online/sampler.h"
#include "timing/timing.h"

struct Simulator {
    Gpu gpu;
    CodeOptions options;
    Crew *crew;
    Spread *spread; // NULL on one thread
    Card *card;     // NULL in count mode
    bool skips_blocks, empties_l2;
    Backlog backlog;
    ReuseHistory *history; // NULL until a launch
    uint64_t kernels;      // how many have been built
    uint64_t aftermath;    // a hash of what the last launch was
};

struct Kernel {
    Simulator *simulator;
    PtxProgram *program;
    Code *code;
    Lowered *lowered;
    OpTally *tallies;                // of the lowered operations; NULL until a launch is timed
    struct Attribution *attribution; // NULL until it is launched
    uint32_t registers, spill_bytes; // of each thread
    RegisterSource register_source;
    uint64_t number;
    bool blocks_interact; // one may wait for another, so none can be left unexecuted
    bool has_strayed;     // and the user has been told
    unsigned setbacks;    // in running its blocks on several threads
    bool is_digested;
    SurveyPlan *survey_plan; // NULL until it is launched
    Warmer *warmer;          // NULL until it is needed
    Sampler sampler;
};

// NULL when memory runs out.
Warmer *kernel_warmer(Kernel *kernel);
