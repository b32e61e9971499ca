// Stays with one warp until it stalls, then takes the first of the oldest block.
#include "timing/scheduler.h"

unsigned schedule_greedy_then_oldest(const SchedulerView *view) {
    if (view->ready & view->last)
        return lowest_bit(view->last);
    const uint64_t *block = view->blocks;
    while (!(view->ready & *block))
        block++;
    return lowest_bit(view->ready & *block);
}
