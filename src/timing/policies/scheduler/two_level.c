// Takes the warps of a small group in turn, and goes on to the next group when they have all
// stalled, so that groups reach their long loads at different times.
#include "timing/scheduler.h"

enum { GROUP_WARPS = 4 }; // of one scheduler

unsigned schedule_two_level(const SchedulerView *view) {
    unsigned slots = GROUP_WARPS * view->schedulers;
    uint64_t group = view->last ? low_bits(slots) << (lowest_bit(view->last) / slots * slots) : 0;
    return next_in_turn(view->ready & group ? view->ready & group : view->ready, view->last);
}
