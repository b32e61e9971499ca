// An SM's side of the answers to its last quantum's requests: its link to L2, its limit on misses
// in flight, and the scoreboard slots that were pending.
#include "timing/sm.h"

// Gives the cycle at which the transfer starts.
static uint64_t use_link(uint64_t *free_at, uint64_t cycle, uint64_t ticks) {
    uint64_t start = MAX(*free_at, cycle * TICKS_PER_CYCLE);
    *free_at = start + ticks;
    return start / TICKS_PER_CYCLE;
}

// Each request is one packet, and so takes at least a cycle on the way out.
static void complete_request(Sm *sm, uint32_t index, uint64_t quantum_start) {
    Request *request = &sm->requests[index];
    uint64_t *entry = &sm->miss_done[sm->miss_cursor];
    if (++sm->miss_cursor == sm->plan->gpu->l1_misses_in_flight)
        sm->miss_cursor = 0;

    uint64_t data = (uint64_t)count_sectors(request->sectors) * sm->plan->link_ticks;
    uint64_t leaves = MAX(quantum_start + request->leaves, *entry);
    leaves = use_link(&sm->up_free_at, leaves,
                      MAX(request->kind == REQUEST_READ ? 0 : data, TICKS_PER_CYCLE));
    if (request->kind != REQUEST_WRITE)
        leaves = use_link(&sm->down_free_at, leaves, data);
    *entry = request->done = MAX(request->done, leaves + request->latency);
    sm->last_answer = MAX(sm->last_answer, request->done);

    if (request->fills != NO_LINE && sm->l1.lines[request->fills].ready == NEVER + index)
        sm->l1.lines[request->fills].ready = request->done;
}

static void settle(Stamp *slot, Stamp pending, Stamp stamp) {
    if (*slot == pending)
        *slot = stamp;
}

// Copies complete in order.
static void complete_copy(Sm *sm, Warp *warp, const Access *access, Stamp pending, uint64_t done) {
    warp->copies_done = MAX(warp->copies_done, done);
    for (unsigned slot = SLOT_COPIES; slot < SLOT_GROUPS + COPY_GROUPS; slot++)
        settle(&warp->slots[slot], pending,
               stamp_from(sm, access->op, warp->copies_done, STALL_GLOBAL_MEMORY));
    if (access->arrives_at)
        arrive_at_barrier(sm, &sm->residents[warp->resident], access->arrives_at - 1U,
                          warp->copies_done);
}

static void complete_access(Sm *sm, uint32_t index) {
    const Access *access = &sm->accesses[index];
    const MachineOp *op = access->op;
    const Gpu *gpu = sm->plan->gpu;
    Warp *warp = warp_at(sm, access->warp);
    uint64_t done = 0;
    for (unsigned i = 0; i < access->need_count; i++)
        done = MAX(done, sm->requests[sm->needs[access->first_need + i]].done);
    if (op->kind == OP_TEXTURE && op->latency > gpu->l1_latency)
        done += op->latency - gpu->l1_latency;
    done = MAX(done, access->done);

    Stamp pending = PENDING + index, stamp = stamp_from(sm, op, done, STALL_GLOBAL_MEMORY);
    for (uint32_t slot = 0; warp->inherited_pending && slot < sm->plan->code->slot_count; slot++)
        if (slot == SLOT_SUNK || slot >= SLOT_FIRST_FREE)
            settle(&warp->slots[slot], pending, stamp);
    settle(&warp->slots[op->result], pending, stamp);
    for (unsigned i = 0; i < op->more_results; i++)
        settle(&warp->slots[sm->plan->code->more_slots.items[op->more + op->more_waits + i]],
               pending, stamp);
    if (op->kind == OP_COPY) {
        complete_copy(sm, warp, access, pending, done);
    } else if (op->kind == OP_STORE || op->kind == OP_ATOMIC) {
        warp->writes_done = MAX(warp->writes_done, done);
        settle(&warp->slots[SLOT_WRITES], pending, stamp_at(warp->writes_done, STALL_FENCE));
    }
}

void take_answers(Sm *sm, uint64_t quantum_start) {
    for (uint32_t i = 0; i < sm->request_count; i++)
        complete_request(sm, i, quantum_start);
    for (uint32_t i = 0; i < sm->access_count; i++)
        complete_access(sm, i);
    for (uint32_t i = 0; i < sm->access_count; i++)
        warp_at(sm, sm->accesses[i].warp)->inherited_pending = false;
    sm->request_count = sm->need_count = sm->access_count = 0;
    note_misses(sm);
}
