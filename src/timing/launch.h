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

// What the next steps need to know of an SM. These lie side by side, so that the one thread that
// goes over them all need not fetch each SM from the thread that ran it.
typedef struct {
    uint64_t wake;               // the next cycle at which it has work, or NEVER
    uint64_t starting, finished; // places
    const TraceStream *wanted;   // if it stopped inside the quantum
    Request *requests;
    uint16_t request_count;
    uint16_t answer_count; // the same, but only written between quanta
    uint32_t work;         // in its last quantum: issues and requests
} SmNotice;

// What one thread needs to run SMs.
typedef struct {
    // Its share of the runnable SMs. It mostly gets the same, and so finds them in its cache.
    _Alignas(HOST_LINE_BYTES) _Atomic uint32_t next;
    uint32_t first, end;
    bool is_open; // the rest is set
    _Alignas(HOST_LINE_BYTES) OpTally *tallies;
    Agenda agenda;
} Desk;

struct Timing {
    _Alignas(HOST_LINE_BYTES) SmPlan plan;
    Card *card;
    Workspace workspace; // holds this and all that it points to
    TimedLaunch launch;
    Sm **sms;
    SmNotice *notices;
    uint32_t sm_count; // those that get any block
    Desk *desks;       // for each worker
    uint32_t desk_count;
    char *spare_tallies; // for each desk but the first
    Memory memory;
    Dispatch dispatch;
    Request **sorted;
    Moments moments;

    // Where timing_advance is.
    enum { PHASE_DISPATCH, PHASE_RUN, PHASE_DONE, PHASE_STUCK } phase;
    uint64_t start; // of the quantum
    uint32_t length;
    uint32_t *runnable; // the SMs that have yet to finish it
    uint32_t runnable_count;
    uint32_t fed_count; // the first of those, which are known to have what they wanted
    bool runs_backwards;
    uint64_t last_cycle; // when DONE
    uint64_t usual_work; // of a quantum, lately
};

// quantum.c
size_t desk_tallies_bytes(const Lowered *code);
void open_first_desk(Timing *timing);
bool open_quantum(Timing *timing); // false when no SM will ever have work
bool run_sms(Timing *timing);      // false when some must have more of their traces first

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
uint64_t find_last_cycle(const Timing *timing);
uint64_t overhead_cycles(const Gpu *gpu);
