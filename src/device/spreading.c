// Lets a launch run its blocks on all threads.
#include "device/digest.h"
#include "device/simulation_state.h"

enum { BURST_BYTES = 1 << 20 };

void simulation_note_log(Simulation *simulation, const TraceLog *log, size_t from) {
    digest_log(log, from);
    if (simulation->survey)
        survey_read(simulation->survey, log, from);
}

// Other launches may have ended while this one was parked.
void simulation_warm_now(Simulation *simulation, const TraceLog *log) {
    backlog_settle(&simulation->kernel->simulator->backlog);
    warm_from_log(simulation->kernel->warmer, log);
}

static void take_slice(void *context, const TraceLog *slice) {
    Simulation *simulation = context;
    simulation_note_log(simulation, slice, 0);
    if (simulation->phase == PHASE_WARMING)
        simulation_warm_now(simulation, slice);
    if (simulation->phase != PHASE_HOLDING)
        return;
    memcpy(simulation->log.bytes + simulation->log.length, slice->bytes, slice->length);
    simulation->log.length += slice->length;
}

bool simulation_spread(Simulation *simulation) {
    Simulator *simulator = simulation->kernel->simulator;
    TraceLog *log = &simulation->log;
    bool holds = simulation->phase == PHASE_HOLDING;
    if (!simulator->spread || simulation->phase == PHASE_TIMING ||
        crew_is_resting(simulator->crew) || log->length > (holds ? MOST_HELD_BYTES : 0) ||
        !execution_may_spread(simulation->execution, simulation->kernel->setbacks))
        return false;
    // Warming treats the last slice apart; and whether to time is decided at one exact slice.
    SpreadClient client = {take_slice, simulation, &simulation->kernel->setbacks,
                           .log_room = holds ? MOST_HELD_BYTES - log->length : UINT64_MAX,
                           .leaves_last = simulation->phase == PHASE_WARMING};
    if (holds && !trace_log_reserve(log, client.log_room))
        return false;
    return execution_spread(simulation->execution, simulator->spread, client) != 0;
}

typedef struct {
    Simulation *simulation;
    TraceLog *log;
} Burst;

static void add_to_burst(void *context, const TraceLog *slice) {
    const Burst *burst = context;
    simulation_note_log(burst->simulation, slice, 0);
    if (!trace_log_reserve(burst->log, slice->length)) {
        burst->simulation->has_lost_log = true;
        return;
    }
    memcpy(burst->log->bytes + burst->log->length, slice->bytes, slice->length);
    burst->log->length += slice->length;
}

uint32_t simulation_burst(void *context, TraceLog *log) {
    Simulation *simulation = context;
    Kernel *kernel = simulation->kernel;
    SpreadClient client = {add_to_burst, &(Burst){simulation, log}, &kernel->setbacks,
                           .log_room = UINT64_MAX, .enough_bytes = BURST_BYTES};
    if (!kernel->simulator->spread || crew_is_resting(kernel->simulator->crew))
        return 0;
    return (uint32_t)execution_spread(simulation->execution, kernel->simulator->spread, client);
}
