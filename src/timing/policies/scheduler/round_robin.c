// Takes the ready warps in turn.
#include "timing/scheduler.h"

unsigned schedule_round_robin(const SchedulerView *view) {
    return next_in_turn(view->ready, view->last);
}
