// What a processor's own state did to a recorded run: its clock's speed, and others on its cores.
// The runs are copies from run_with_counters, and are changed.
#pragma once

#include "diagnose/runs.h"

// Gives the usual reference_ns of a core that is not shared, or 0, and allows for it in each run.
double machine_learn(Arena *arena, Run *runs, uint32_t count);

// Scales CPU times to the usual clock, and marks the passes that shared their core.
void machine_allow_for(Run *run, double quiet_ns);
