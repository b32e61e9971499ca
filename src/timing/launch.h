// The state of one launch.
#pragma once

#include "timing/intervals.h"
#include "timing/memory.h"
#include "timing/sm.h"

// A place on an SM where a block can start.
typedef struct {
    uint64_t cycle;
    uint32_t sm, place;
} Vacancy;

typedef struct {
    TraceQueue *traces;
    uint64_t blocks_left;
    Server dispatcher;
    uint64_t ticks_per_block;
    Vacancy *vacancies;
    uint32_t vacancy_count, filled;
} Dispatch;

struct Timing {
    Card *card;
    Workspace workspace; // holds this and all that it points to
    SmPlan plan;
    Sm **sms;
    uint32_t sm_count; // those that get any block
    Memory memory;
    Dispatch dispatch;
    Agenda agenda;
    Request **sorted;
    Moments moments;

    // Where timing_advance is.
    enum { PHASE_DISPATCH, PHASE_RUN, PHASE_DONE, PHASE_STUCK } phase;
    uint32_t running;          // the SM
    const TraceStream *wanted; // by that SM, if it stopped inside the quantum
};

// dispatch.c
void open_all_places(Timing *timing);
void collect_vacancies(Timing *timing);
bool fill_vacancies(Timing *timing); // false when execution must start another block first

// intervals.c
size_t moments_bytes(const Gpu *gpu);
void moments_start(Moments *moments, void *memory);
void note_moment(Timing *timing);
void note_last_moment(Timing *timing);

// report.c
uint64_t last_cycle(const Timing *timing);
uint64_t overhead_cycles(const Gpu *gpu);
