// How many registers an order of a region's operations needs, and an order that needs few.
#include "lower/scheduler.h"

void restart(Scheduler *scheduler) {
    const RegionGraph *graph = &scheduler->lowering->graph;
    scheduler->live = 0;
    for (uint32_t value = 0; value < graph->nodes.count; value++) {
        Task *task = &scheduler->tasks[value];
        task->readers_left = graph->nodes.items[value].readers;
        task->placed = !is_operation(&graph->nodes.items[value]) || value == graph->last;
        task->blockers = 0;
    }
    for (uint32_t value = 0; value < graph->nodes.count; value++)
        for (uint32_t i = 0; i < scheduler->tasks[value].follower_count; i++)
            scheduler->tasks[follower_at(scheduler, value, i)->node].blockers++;
}

int32_t register_growth(const Scheduler *scheduler, uint32_t value) {
    const Node *node = node_at(scheduler->lowering, value);
    int32_t growth = node->readers || node->leaves_region ? node->width : 0;
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        uint32_t input = edge_at(scheduler->lowering, node->inputs, i);
        const Node *source = node_at(scheduler->lowering, input);
        if (scheduler->tasks[input].readers_left == 1 && !source->leaves_region)
            growth -= source->width;
    }
    return growth;
}

void mark_placed(Scheduler *scheduler, uint32_t value) {
    const Node *node = node_at(scheduler->lowering, value);
    scheduler->tasks[value].placed = true;
    scheduler->live += register_growth(scheduler, value);
    for (uint32_t i = 0; i < node->inputs.count; i++)
        scheduler->tasks[edge_at(scheduler->lowering, node->inputs, i)].readers_left--;
}

static BaseOrder start_order(Scheduler *scheduler) {
    Lowering *lowering = scheduler->lowering;
    restart(scheduler);
    return (BaseOrder){.nodes =
                           ARENA_NEW(&lowering->scratch, uint32_t, lowering->graph.nodes.count),
                       .live = ARENA_NEW(&lowering->scratch, int32_t, lowering->graph.nodes.count)};
}

static void append(Scheduler *scheduler, BaseOrder *order, uint32_t value) {
    mark_placed(scheduler, value);
    order->live[order->count] = scheduler->live;
    order->nodes[order->count++] = value;
    order->peak = MAX(order->peak, scheduler->live);
}

BaseOrder text_order(Scheduler *scheduler) {
    BaseOrder order = start_order(scheduler);
    for (uint32_t value = 0; value < scheduler->lowering->graph.nodes.count; value++)
        if (!scheduler->tasks[value].placed)
            append(scheduler, &order, value);
    return order;
}

// Places a node, and then all that it lets go without taking another register.
static void append_and_drain(Scheduler *scheduler, BaseOrder *order, uint32_t value) {
    uint32_t next = order->count;
    for (append(scheduler, order, value); next < order->count; next++) {
        uint32_t done = order->nodes[next];
        for (uint32_t i = 0; i < scheduler->tasks[done].follower_count; i++) {
            uint32_t follower = follower_at(scheduler, done, i)->node;
            Task *task = &scheduler->tasks[follower];
            if (!--task->blockers && !task->placed && register_growth(scheduler, follower) <= 0)
                append(scheduler, order, follower);
        }
    }
}

static uint32_t first_unplaced(const Scheduler *scheduler, EdgeSpan edges, uint32_t first) {
    for (uint32_t i = 0; i < edges.count; i++) {
        uint32_t earlier = edge_at(scheduler->lowering, edges, i);
        if (!scheduler->tasks[earlier].placed)
            first = MIN(first, earlier);
    }
    return first;
}

static void pursue(Scheduler *scheduler, BaseOrder *order, uint32_t goal, uint32_t *stack) {
    uint32_t depth = 0;
    for (stack[depth++] = goal; depth;) {
        uint32_t value = stack[depth - 1];
        const Node *node = node_at(scheduler->lowering, value);
        if (scheduler->tasks[value].placed) {
            depth--;
        } else if (scheduler->tasks[value].blockers) {
            stack[depth++] = first_unplaced(scheduler, node->after,
                                            first_unplaced(scheduler, node->inputs, NO_VALUE));
        } else {
            append_and_drain(scheduler, order, value);
        }
    }
}

// Frees the oldest loaded value first. A stencil whose outputs share rows then takes each row
// once, instead of holding it until the text comes to its last reader.
BaseOrder frugal_order(Scheduler *scheduler) {
    Lowering *lowering = scheduler->lowering;
    BaseOrder order = start_order(scheduler);
    uint32_t *stack = ARENA_NEW(&lowering->scratch, uint32_t, lowering->graph.nodes.count);
    uint32_t oldest = 0;
    for (uint32_t goal = 0; goal < lowering->graph.nodes.count; goal++) {
        for (pursue(scheduler, &order, goal, stack); oldest < order.count; oldest++) {
            uint32_t value = order.nodes[oldest];
            bool is_loaded = node_at(lowering, value)->op.pipe >= PIPE_SHARED;
            for (uint32_t i = 0; is_loaded && i < scheduler->tasks[value].follower_count; i++)
                if (follower_at(scheduler, value, i)->reads)
                    pursue(scheduler, &order, follower_at(scheduler, value, i)->node, stack);
        }
    }
    return order;
}
