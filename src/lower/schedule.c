// Orders a region's operations as ptxas does: the longest chain first, which hoists loads and
// interleaves independent work, for as long as registers last.
#include "lower/scheduler.h"

enum {
    WINDOW = 256,           // how far ahead of its place in the base order an operation may move
    RESERVED_REGISTERS = 4, // the stack pointer, two that hardware keeps, and one lost to alignment
    LEAST_HEADROOM = 8,
};

typedef struct {
    Scheduler scheduler;
    BaseOrder base;
    LIST(uint32_t) ready;
    uint32_t oldest, horizon; // ranks: the first that is not placed, and the first out of reach
    uint64_t now;
    int32_t budget;
} ListScheduler;

static uint32_t expected_latency(const Gpu *gpu, const Node *node) {
    return node->op.pipe == PIPE_GLOBAL ? gpu->l2_latency : node->op.latency;
}

// The first round counts each node's followers, and the second lists them.
static void link_edges(Scheduler *scheduler, uint32_t value, EdgeSpan edges, bool reads) {
    for (uint32_t i = 0; i < edges.count; i++) {
        uint32_t earlier = edge_at(scheduler->lowering, edges, i);
        Task *task = &scheduler->tasks[earlier];
        if (!is_operation(node_at(scheduler->lowering, earlier)))
            continue;
        if (scheduler->followers)
            scheduler->followers[task->first_follower + task->follower_count] = (Follower){
                value, reads && earlier != node_at(scheduler->lowering, value)->replaced};
        task->follower_count++;
    }
}

static void link_nodes(Scheduler *scheduler) {
    for (uint32_t value = 0; value < scheduler->lowering->graph.nodes.count; value++) {
        const Node *node = node_at(scheduler->lowering, value);
        if (is_operation(node)) {
            link_edges(scheduler, value, node->inputs, true);
            link_edges(scheduler, value, node->after, false);
        }
    }
}

// Says whether the region has a fence.
static bool prepare(Scheduler *scheduler) {
    Lowering *lowering = scheduler->lowering;
    uint32_t count = lowering->graph.nodes.count, edges = 0;
    scheduler->tasks = ARENA_NEW(&lowering->scratch, Task, count);
    link_nodes(scheduler);
    for (uint32_t value = 0; value < count; value++) {
        Task *task = &scheduler->tasks[value];
        task->first_follower = edges;
        edges += task->follower_count;
        task->follower_count = 0;
    }
    scheduler->followers = ARENA_NEW(&lowering->scratch, Follower, edges + 1);
    link_nodes(scheduler);

    bool has_fence = false;
    for (uint32_t value = count; value--;) {
        const Node *node = node_at(lowering, value);
        Task *task = &scheduler->tasks[value];
        uint32_t latency = expected_latency(lowering->facts.gpu, node);
        has_fence |= node->is_fence;
        task->height = node->leaves_region ? latency : 0;
        for (uint32_t i = 0; i < task->follower_count; i++) {
            const Follower *follower = follower_at(scheduler, value, i);
            uint64_t through =
                scheduler->tasks[follower->node].height + (follower->reads ? latency : 1);
            task->height = MAX(task->height, through);
        }
    }
    return has_fence;
}

static bool is_fence_at(const ListScheduler *list, uint32_t rank) {
    return node_at(list->scheduler.lowering, list->base.nodes[rank])->is_fence;
}

// Brings operations within reach. A fence comes alone.
static void advance_window(ListScheduler *list) {
    const Task *tasks = list->scheduler.tasks;
    const BaseOrder *base = &list->base;
    while (tasks[base->nodes[list->oldest]].placed)
        list->oldest++;
    for (; list->horizon < MIN(base->count, list->oldest + WINDOW); list->horizon++) {
        if (list->horizon > list->oldest &&
            (is_fence_at(list, list->horizon) || is_fence_at(list, list->horizon - 1)))
            break;
        uint32_t value = base->nodes[list->horizon];
        if (!tasks[value].blockers)
            *LIST_PUSH(&list->scheduler.lowering->scratch, list->ready) = value;
    }
}

static bool goes_before(const ListScheduler *list, const Task *first, const Task *second) {
    uint64_t first_start = MAX(first->available, list->now);
    uint64_t second_start = MAX(second->available, list->now);
    if (first_start != second_start)
        return first_start < second_start;
    return first->height != second->height ? first->height > second->height
                                           : first->rank < second->rank;
}

// An index into the ready list. The oldest operation is always ready, and always allowed. The last
// few registers are kept for what is near, so that early loads cannot starve it.
static uint32_t choose(const ListScheduler *list) {
    const Scheduler *scheduler = &list->scheduler;
    const uint32_t *ready = list->ready.items;
    int32_t room =
        MAX(list->budget, list->base.live[list->oldest] + LEAST_HEADROOM) - scheduler->live;
    uint32_t best = NO_VALUE;
    for (uint32_t i = 0; i < list->ready.count; i++) {
        const Task *task = &scheduler->tasks[ready[i]];
        if (best != NO_VALUE && !goes_before(list, task, &scheduler->tasks[ready[best]]))
            continue;
        uint32_t ahead = task->rank - list->oldest;
        int32_t allowed = ahead < 4 * LEAST_HEADROOM ? room : room - LEAST_HEADROOM / 2;
        if (!ahead || register_growth(scheduler, ready[i]) <= MAX(allowed, 0))
            best = i;
    }
    return best;
}

static void place(ListScheduler *list, uint32_t value) {
    Scheduler *scheduler = &list->scheduler;
    Lowering *lowering = scheduler->lowering;
    const Task *task = &scheduler->tasks[value];
    uint32_t latency = expected_latency(lowering->facts.gpu, node_at(lowering, value));
    uint64_t start = MAX(list->now, task->available);
    mark_placed(scheduler, value);
    list->now = start + 1;
    for (uint32_t i = 0; i < task->follower_count; i++) {
        const Follower *follower = follower_at(scheduler, value, i);
        Task *next = &scheduler->tasks[follower->node];
        if (follower->reads)
            next->available = MAX(next->available, start + latency);
        if (!--next->blockers && !next->placed && next->rank < list->horizon)
            *LIST_PUSH(&lowering->scratch, list->ready) = follower->node;
    }
}

// Without a cubin to say what ptxas used, hoisting may take what costs no occupancy, or a little
// more than the region needs.
static uint32_t register_budget(const Lowering *lowering, uint32_t needed) {
    const Gpu *gpu = lowering->facts.gpu;
    uint32_t free = gpu->registers_per_sm / (gpu->max_warps_per_sm * WARP_SIZE);
    if (lowering->registers_known)
        return lowering->register_limit;
    return MIN(lowering->register_limit, MAX(free, (uint32_t)round_up(needed + needed / 16, 8)));
}

Schedule schedule_region(Lowering *lowering) {
    ListScheduler list = {.scheduler.lowering = lowering};
    Scheduler *scheduler = &list.scheduler;
    uint32_t fixed = lowering->facts.blocks[lowering->region->first].carried + RESERVED_REGISTERS;
    bool has_fence = prepare(scheduler);
    list.base = text_order(scheduler);
    Schedule schedule = {.nodes = ARENA_NEW(&lowering->scratch, uint32_t, list.base.count + 1),
                         .needed = fixed + (uint32_t)list.base.peak};
    if (!has_fence && schedule.needed > register_budget(lowering, 0)) {
        BaseOrder frugal = frugal_order(scheduler);
        list.base = frugal.peak < list.base.peak ? frugal : list.base;
    }
    if (!lowering->registers_known)
        schedule.needed = fixed + (uint32_t)list.base.peak;
    list.budget = (int32_t)register_budget(lowering, schedule.needed) - (int32_t)fixed;

    restart(scheduler);
    for (uint32_t rank = 0; rank < list.base.count; rank++)
        scheduler->tasks[list.base.nodes[rank]].rank = rank;
    int32_t peak = 0;
    while (schedule.count < list.base.count) {
        advance_window(&list);
        uint32_t *chosen = &list.ready.items[choose(&list)], value = *chosen;
        *chosen = list.ready.items[--list.ready.count];
        place(&list, value);
        schedule.nodes[schedule.count++] = value;
        peak = MAX(peak, scheduler->live);
    }
    if (lowering->graph.last != NO_VALUE)
        schedule.nodes[schedule.count++] = lowering->graph.last;
    schedule.registers = fixed + (uint32_t)peak;
    return schedule;
}
