// Runs the SMs through a quantum, on as many threads as its work repays. Each SM goes as far as its
// trace allows, whatever the others do, so timing stops in the same state on any number of threads.
#include "timing/launch.h"

// In issues and requests. Less would not repay waking a thread, and moving SMs to its cache.
enum { LEAST_SHARED_WORK = 2048, LEAST_WORK_OF_THREAD = 512 };

size_t desk_tallies_bytes(const Lowered *code) {
    return round_up(code->ops.count * sizeof(OpTally), HOST_LINE_BYTES);
}

static void open_desk(const Timing *timing, Desk *desk, OpTally *tallies) {
    desk->is_open = true;
    desk->tallies = tallies;
    desk->agenda.length = timing->length;
    memset(desk->agenda.due, 0, (timing->length + 1) * sizeof *desk->agenda.due);
}

void open_first_desk(Timing *timing) {
    open_desk(timing, timing->desks, timing->launch.tallies);
    for (uint32_t i = 1; i < timing->desk_count; i++)
        timing->desks[i].is_open = false;
}

static Desk *desk_of(const Timing *timing, uint32_t worker) {
    Desk *desk = &timing->desks[worker];
    if (!desk->is_open) {
        size_t bytes = desk_tallies_bytes(timing->plan.code);
        open_desk(timing, desk, memset(timing->spare_tallies + (worker - 1) * bytes, 0, bytes));
    }
    return desk;
}

void timing_gather_tallies(Timing *timing) {
    for (Desk *desk = timing->desks + 1; desk < timing->desks + timing->desk_count; desk++) {
        for (size_t op = 0; desk->is_open && op < timing->plan.code->ops.count; op++) {
            OpTally *sum = &timing->launch.tallies[op];
            sum->issued += desk->tallies[op].issued;
            sum->caused += desk->tallies[op].caused;
            for (unsigned stall = 0; stall < STALL_COUNT; stall++)
                sum->stalls[stall] += desk->tallies[op].stalls[stall];
        }
        desk->is_open = false;
    }
}

// Skips the time in which no SM has work.
bool open_quantum(Timing *timing) {
    uint64_t wake = NEVER, work = 0;
    for (uint32_t i = 0; i < timing->sm_count; i++)
        wake = MIN(wake, timing->notices[i].wake);
    timing->start = MAX(timing->start, wake);
    timing->runnable_count = 0;
    timing->runs_backwards = !timing->runs_backwards;
    for (uint32_t i = 0; i < timing->sm_count; i++) {
        const SmNotice *notice = &timing->notices[i];
        if (notice->wake >= timing->start + timing->length)
            continue;
        timing->runnable[timing->runnable_count++] = i;
        work += notice->work + count_bits(notice->starting) * timing->plan.warps_per_block;
    }
    timing->usual_work = MAX(work, (work + timing->usual_work) / 2);
    return wake != NEVER;
}

static void run_sm(const Timing *timing, Desk *desk, uint32_t index) {
    Sm *sm = timing->sms[index];
    SmNotice *notice = &timing->notices[index];
    sm->tallies = desk->tallies;
    if (!notice->wanted) {
        sm->agenda = &desk->agenda;
        sm->agenda->start = timing->start;
        sm_begin_quantum(sm, notice->starting);
        notice->starting = notice->work = 0;
    }
    uint64_t issued = sm->counters.issued;
    notice->wanted = sm_run(sm);
    notice->work += (uint32_t)(sm->counters.issued - issued);
    if (!notice->wanted) {
        notice->wake = sm_end_quantum(sm);
        memory_route(&timing->memory, index, sm->requests, sm->request_count);
        notice->request_count = (uint16_t)sm->request_count;
        notice->work += sm->request_count;
        notice->finished = sm->finished;
        sm->finished = 0;
    } else if (sm->agenda == &desk->agenda) {
        sm->agenda = memcpy(sm->put_aside, &desk->agenda, sizeof(Agenda));
        memset(desk->agenda.due, 0, sizeof desk->agenda.due);
    }
}

// Quanta go through a share in opposite directions, so that each starts with what is still cached.
static void run_turn_of(const Timing *timing, Desk *desk, uint32_t first, uint32_t end,
                        uint32_t turn) {
    const uint32_t *index =
        &timing->runnable[timing->runs_backwards ? first + end - 1 - turn : turn];
    if (turn + 1 < end) {
        uint32_t next = index[timing->runs_backwards ? -1 : 1];
        prefetch_sm(timing->sms[next], timing->notices[next].requests,
                    timing->notices[next].answer_count);
    }
    run_sm(timing, desk, *index);
}

// A worker's own share comes first, and then what is left of the others'.
static void run_shares(void *context, uint32_t task, uint32_t worker) {
    (void)task;
    const Timing *timing = context;
    for (uint32_t i = 0; i < timing->desk_count; i++) {
        Desk *owner = &timing->desks[(worker + i) % timing->desk_count];
        for (uint32_t next; owner->next < owner->end && (next = owner->next++) < owner->end;)
            run_turn_of(timing, desk_of(timing, worker), owner->first, owner->end, next);
    }
}

static void share_out(Timing *timing, uint32_t threads) {
    uint32_t count = timing->runnable_count;
    for (uint32_t i = 0; i < timing->desk_count; i++) {
        timing->desks[i].next = timing->desks[i].first = count * MIN(i, threads) / threads;
        timing->desks[i].end = count * MIN(i + 1, threads) / threads;
    }
    crew_run(timing->launch.crew, threads, run_shares, timing);
}

bool run_sms(Timing *timing) {
    uint32_t count = timing->runnable_count;
    uint64_t threads =
        MIN(MIN(timing->desk_count, count), timing->usual_work / LEAST_WORK_OF_THREAD);
    if (threads > 1 && timing->usual_work >= LEAST_SHARED_WORK)
        share_out(timing, (uint32_t)threads);
    else
        for (uint32_t i = 0; i < count; i++)
            run_turn_of(timing, timing->desks, 0, count, i);
    timing->runnable_count = timing->fed_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (timing->notices[timing->runnable[i]].wanted)
            timing->runnable[timing->runnable_count++] = timing->runnable[i];
    return !timing->runnable_count;
}
