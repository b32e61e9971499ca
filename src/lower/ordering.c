// Which accesses may pass each other. Like ptxas, this tells two apart only by their kind of
// memory, or by their offsets from one base.
#include "lower/lowering.h"

enum { MAX_STORES_PASSED = 32 };

static bool may_overlap(MemoryAccess a, MemoryAccess b) {
    int64_t apart = (int64_t)(b.address - a.address);
    if (!a.bytes || !b.bytes || apart < INT32_MIN || apart > INT32_MAX)
        return true;
    return apart < a.bytes && -apart < b.bytes;
}

void order_load(Lowering *lowering, unsigned kinds, MemoryAccess load) {
    RegionGraph *graph = &lowering->graph;
    FOR_EACH_BIT (kind, kinds) {
        const MemoryAccess *stores = graph->stores[kind].items;
        uint32_t left = graph->stores[kind].count;
        for (unsigned passed = 0; left && passed < MAX_STORES_PASSED; passed++, left--)
            if (may_overlap(stores[left - 1], load))
                break;
        if (left)
            add_order(lowering, stores[left - 1].node, load.node);
        *LIST_PUSH(&lowering->scratch, graph->loads[kind]) = load.node;
    }
}

void order_store(Lowering *lowering, unsigned kinds, MemoryAccess store) {
    RegionGraph *graph = &lowering->graph;
    node_at(lowering, store.node)->has_effect = true;
    FOR_EACH_BIT (kind, kinds) {
        uint32_t count = graph->stores[kind].count;
        if (count)
            add_order(lowering, graph->stores[kind].items[count - 1].node, store.node);
        for (uint32_t i = 0; i < graph->loads[kind].count; i++)
            add_order(lowering, graph->loads[kind].items[i], store.node);
        graph->loads[kind].count = 0;
        *LIST_PUSH(&lowering->scratch, graph->stores[kind]) = store;
    }
}
