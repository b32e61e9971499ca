// A count that threads wait to see change. They spin for a moment, and then sleep.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A zeroed bell is ready.
typedef struct {
    _Atomic uint32_t rings, sleepers;
} Bell;

void bell_ring(Bell *bell, uint32_t most_woken);

typedef struct {
    uint64_t spun_ns, slept_ns;
} Wait;

// Returns once `rings` differs from `heard`. One who `gives_way` lets any other thread that is
// ready have the processor even while spinning, and may then be long in coming back.
Wait bell_await(Bell *bell, uint32_t heard, bool gives_way);
