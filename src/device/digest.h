// A running hash of all that timing sees in this process: each kernel's code, each launch's shape,
// and the trace of what it executed. Two runs with equal hashes have equal times, whatever their
// data, names and paths. These do nothing unless the run asks for digests; see docs/suites.md.
#pragma once

#include "device/simulation.h"
#include "trace/log.h"

void digest_log(const TraceLog *log, size_t from);
void digest_emptied_l2(uint32_t device);

// Gives the record of a finished launch the hash so far, and returns its duration. In a rehearsal
// that is the earlier run's, so that events and clocks read as they would with timing.
double digest_launch(const Simulation *simulation, LaunchRecord *record, double duration_ns,
                     bool is_untimed);
