// Blocks start in the order of their index, each in the place that has been free for longest.
#include <stdlib.h>

#include "timing/launch.h"

// The first wave goes round the SMs.
void open_all_places(Timing *timing) {
    Dispatch *dispatch = &timing->dispatch;
    for (uint32_t place = 0; place < timing->plan.blocks_per_sm; place++)
        for (uint32_t sm = 0; sm < timing->sm_count; sm++)
            dispatch->vacancies[dispatch->vacancy_count++] = (Vacancy){0, sm, place};
}

static int compare_vacancies(const void *left, const void *right) {
    const Vacancy *a = left, *b = right;
    if (a->cycle != b->cycle)
        return a->cycle < b->cycle ? -1 : 1;
    return a->place != b->place ? (int)a->place - (int)b->place : (int)a->sm - (int)b->sm;
}

void collect_vacancies(Timing *timing) {
    Dispatch *dispatch = &timing->dispatch;
    dispatch->vacancy_count = dispatch->filled = 0;
    for (uint32_t i = 0; i < timing->sm_count; i++) {
        FOR_EACH_BIT (place, timing->notices[i].finished) {
            const Resident *resident = &timing->sms[i]->residents[place];
            trace_give_back(dispatch->traces, resident->trace);
            dispatch->vacancies[dispatch->vacancy_count++] = (Vacancy){
                resident->end + timing->plan.gpu->block_launch_cycles, i, (uint32_t)place};
        }
        timing->notices[i].finished = 0;
    }
    if (dispatch->blocks_left && dispatch->vacancy_count > 1)
        qsort(dispatch->vacancies, dispatch->vacancy_count, sizeof(Vacancy), compare_vacancies);
}

bool fill_vacancies(Timing *timing) {
    Dispatch *dispatch = &timing->dispatch;
    for (; dispatch->blocks_left && dispatch->filled < dispatch->vacancy_count;
         dispatch->filled++, dispatch->blocks_left--) {
        TraceBlock *trace = trace_take_block(dispatch->traces);
        if (!trace)
            return false;
        Vacancy vacancy = dispatch->vacancies[dispatch->filled];
        uint64_t earliest = MAX(vacancy.cycle, timing->start) * TICKS_PER_CYCLE;
        SmNotice *notice = &timing->notices[vacancy.sm];
        Resident *resident = &timing->sms[vacancy.sm]->residents[vacancy.place];
        resident->trace = trace;
        resident->start =
            serve(&dispatch->dispatcher, earliest, dispatch->ticks_per_block) / TICKS_PER_CYCLE;
        notice->starting |= bit_of(vacancy.place);
        notice->wake = MIN(notice->wake, resident->start);
    }
    return true;
}
