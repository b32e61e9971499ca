#include "metrics/stopwatch.h"

#include "metrics/channel.h"

static _Atomic int64_t held_bytes;

void stopwatch_note_memory(int64_t change) {
    Stopwatch *stopwatch = &channel_choices()->stopwatch;
    uint64_t held = (uint64_t)(atomic_fetch_add(&held_bytes, change) + change),
             peak = stopwatch->peak_bytes;
    while (stopwatch->running > 0 && held > peak &&
           !atomic_compare_exchange_weak(&stopwatch->peak_bytes, &peak, held))
        continue;
}

void stopwatch_press(StopwatchKind kind, bool start) {
    Stopwatch *stopwatch = &channel_choices()->stopwatch;
    if (stopwatch->kind != kind || (!start && stopwatch->running <= 0))
        return;
    stopwatch->starts += start;
    stopwatch->running += start ? 1 : -1;
    stopwatch_note_memory(0);
}

bool stopwatch_says_set_up(void) {
    const Stopwatch *stopwatch = &channel_choices()->stopwatch;
    return stopwatch->kind != STOPWATCH_NONE && stopwatch->running <= 0;
}
