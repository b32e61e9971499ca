#include "exec/block.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "exec/check.h"
#include "exec/groups.h"
#include "exec/lanes.h"
#include "exec/turn.h"

enum {
    // For each warp, in instructions and lines touched. It bounds the trace that awaits timing.
    SLICE_BUDGET = 1024,
    // Fast loads may read a whole vector that starts at the last word.
    PADDING_BYTES = 64,
    SLAB_BYTES = 2 << 20,
    LARGE_LOCAL_BYTES = 128 << 10, // of a warp
};

static size_t padded(size_t bytes) {
    return round_up(bytes, PADDING_BYTES) + PADDING_BYTES;
}

static size_t local_bytes(const Runner *run) {
    return (size_t)run->grid->stack_bytes * WARP_SIZE;
}

static size_t warp_bytes(const Runner *run) {
    return run->code->frame_bytes + round_up(local_bytes(run), PADDING_BYTES);
}

static size_t state_bytes(const Runner *run) {
    return sizeof(Block) + run->grid->warps_per_block * sizeof(Warp);
}

size_t block_storage_bytes(const Runner *run) {
    return padded(run->grid->shared_bytes) + run->grid->warps_per_block * warp_bytes(run) +
           2 * PADDING_BYTES;
}

// A page that is read before it is written faults twice, and then interrupts every other thread.
static void touch_pages(volatile uint8_t *bytes, size_t count) {
    for (size_t at = 0; at < count; at += 4096)
        bytes[at] = 0;
}

// From slabs that double in size. A thread's heap grows by a system call for each small request.
static Block *allocate_block(Runner *run) {
    size_t bytes = padded(state_bytes(run)) + block_storage_bytes(run);
    if (!run->slab_room) {
        size_t count = MAX(MIN(run->blocks_made, SLAB_BYTES / bytes), 1);
        if (!(run->slab = arena_allocate(run->arena, count, bytes)))
            return NULL;
        run->slab_room = count;
    }
    run->blocks_made++;
    Block *block = (Block *)(run->slab + --run->slab_room * bytes);
    block->storage = (uint8_t *)block + padded(state_bytes(run));
    return block;
}

Block *block_create(Runner *run) {
    const Grid *grid = run->grid;
    Block *block = allocate_block(run);
    if (!block)
        return NULL;
    if (run->journal && !local_bytes(run))
        touch_pages(block->storage, block_storage_bytes(run));
    bool is_whole = !grid->launch.check || check_create(run, block);
    for (uint32_t i = 0; is_whole && i < grid->warps_per_block; i++) {
        Warp *warp = &block->warps[i];
        block->shared = block->storage + -(uintptr_t)block->storage % PADDING_BYTES;
        warp->index = i;
        warp->frame = block->shared + padded(grid->shared_bytes) + i * warp_bytes(run);
        warp->local = warp->frame + run->code->frame_bytes;
        if (run->code->has_stack)
            is_whole = (warp->stacks = calloc(1, sizeof *warp->stacks)) != NULL;
    }
    if (is_whole)
        return block;
    block_destroy(run, block);
    return NULL;
}

void block_destroy(const Runner *run, Block *block) {
    for (uint32_t i = 0; i < run->grid->warps_per_block && block->warps[i].stacks; i++) {
        FOR_EACH_LANE (lane)
            text_release(&block->warps[i].stacks->returns[lane]);
        free(block->warps[i].stacks);
    }
    free(block->shadow);
}

void block_save(const Runner *run, const Block *block, Text *saved) {
    text_append(saved, block, state_bytes(run));
    text_append(saved, block->storage, block_storage_bytes(run));
    for (uint32_t i = 0; run->code->has_stack && i < run->grid->warps_per_block; i++) {
        const CallStacks *stacks = block->warps[i].stacks;
        text_append(saved, stacks->top, sizeof stacks->top);
        FOR_EACH_LANE (lane) {
            const Text *returns = &stacks->returns[lane];
            text_append(saved, &returns->length, sizeof returns->length);
            text_append(saved, text_string(returns), returns->length);
        }
    }
}

static const char *restore(void *to, const char *saved, size_t bytes) {
    if (bytes)
        memcpy(to, saved, bytes);
    return saved + bytes;
}

void block_restore(const Runner *run, Block *block, const char *saved) {
    saved = restore(block, saved, state_bytes(run));
    saved = restore(block->storage, saved, block_storage_bytes(run));
    for (uint32_t i = 0; run->code->has_stack && i < run->grid->warps_per_block; i++) {
        CallStacks *stacks = block->warps[i].stacks;
        saved = restore(stacks->top, saved, sizeof stacks->top);
        FOR_EACH_LANE (lane) {
            Text *returns = &stacks->returns[lane]; // it never shrinks, so it has the room
            saved = restore(&returns->length, saved, sizeof returns->length);
            saved = restore(returns->bytes, saved, returns->length);
        }
    }
}

uint64_t block_clock(const Runner *run, const Block *block) {
    uint64_t clock = 0;
    for (uint32_t i = 0; i < run->grid->warps_per_block; i++)
        clock = MAX(clock, block->warps[i].clock);
    return clock;
}

// Large frames are mostly left untouched, so their pages go back to the system instead.
static void clear_local_memory(uint8_t *local, size_t bytes) {
    size_t page = bytes < LARGE_LOCAL_BYTES ? 0 : (size_t)sysconf(_SC_PAGESIZE);
    size_t head = page ? -(uintptr_t)local % page : 0;
    size_t pages = page ? (bytes - head) / page * page : 0;
    if (!pages || madvise(local + head, pages, MADV_DONTNEED)) {
        memset(local, 0, bytes);
        return;
    }
    memset(local, 0, head);
    memset(local + head + pages, 0, bytes - head - pages);
}

// Whatever a thread can read before writing it starts at zero, so that runs repeat.
static void start_warp(const Runner *run, Warp *warp, uint32_t threads, uint64_t clock) {
    const Code *code = run->code;
    warp->live = (LaneMask)low_bits(MIN(threads, WARP_SIZE));
    warp->groups[0] = (Group){.rank = rank_of(0, 0), .lanes = warp->live};
    warp->group_count = 1;
    warp->clock = clock;
    warp->spinning = false;
    warp->quiet_turns = warp->poll_count = 0;
    warp->idle_loop = PTX_NONE;
    warp->polled = warp->has_last_poll = warp->partial_barriers = warp->long_turns = 0;
    for (uint32_t i = 0; i < code->uninitialised.count; i++) {
        const Operand *reg = &code->uninitialised.items[i];
        memset(warp->frame + reg->slot, 0, storage_bytes(reg->storage));
    }
    if (local_bytes(run))
        clear_local_memory(warp->local, local_bytes(run));
    if (!code->has_stack)
        return;
    memset(warp->frame + code->frame_pointer, 0, storage_bytes(CLASS_64));
    FOR_EACH_LANE (lane) {
        warp->stacks->top[lane] = code->program->functions.items[0].frame_bytes;
        warp->stacks->returns[lane].length = 0;
    }
}

void block_start(const Runner *run, Block *block, Dim3 position, uint64_t clock) {
    const Grid *grid = run->grid;
    uint32_t threads = (uint32_t)dim3_volume(grid->launch.block);
    block->position = position;
    block->live = block->runnable = (uint32_t)low_bits(grid->warps_per_block);
    block->open_barriers = block->mbarrier_count = block->stale_polls = 0;
    memset(block->barriers, 0, sizeof block->barriers);
    memset(block->shared, 0, grid->shared_bytes);
    for (uint32_t i = 0; i < grid->warps_per_block; i++)
        start_warp(run, &block->warps[i], threads - i * WARP_SIZE, clock);
    if (block->shadow)
        check_start(run, block);
}

static Step step_at(const Runner *run, const Group *group) {
    const PtxBlock *block = &run->code->program->blocks.items[group->block];
    bool is_at_end = group->state == GROUP_AT_BARRIER;
    uint32_t chosen = is_at_end ? block->count - 1 : 0;
    for (uint32_t i = block->count; group->state == GROUP_YIELDED && i--;)
        chosen = block->instructions[i].form->traits & POLLS ? i : chosen;
    return (Step){.instruction = &block->instructions[chosen]};
}

// Makes the group's warp the runner's.
static const Group *find_group(Runner *run, Block *block, GroupState state) {
    FOR_EACH_BIT (index, block->live) {
        run->warp = &block->warps[index];
        for (uint32_t i = 0; i < run->warp->group_count; i++)
            if (run->warp->groups[i].state == state)
                return &run->warp->groups[i];
    }
    return NULL;
}

void block_blame(Runner *run, Block *block, FaultKind kind, const char *message) {
    const Group *group = find_group(run, block, GROUP_YIELDED);
    for (GroupState state = GROUP_READY; !group; state++)
        group = find_group(run, block, state);
    Step step = step_at(run, group);
    run->block = block;
    fault(run, &step, lowest_bit(group->lanes), kind, "%s", message);
}

// Names one thread that waits elsewhere than `group`, if there is one.
static void describe_absent(const Runner *run, const Block *block, const Group *group, Text *out) {
    FOR_EACH_BIT (index, block->live) {
        const Warp *warp = &block->warps[index];
        for (uint32_t i = 0; i < warp->group_count; i++) {
            const Group *other = &warp->groups[i];
            bool is_partner = group->state == GROUP_AT_BARRIER || warp == run->warp;
            if (!is_partner || (other->block == group->block && other->state == group->state))
                continue;
            Dim3 thread = thread_position(run, warp->index, lowest_bit(other->lanes));
            Step step = step_at(run, other);
            text_format(out, "; thread (%u,%u,%u) waits elsewhere, at ", thread.x, thread.y,
                        thread.z);
            describe_location(run, &step, out);
            return;
        }
    }
}

static void report_deadlock(Runner *run, Block *block) {
    Text text = {0};
    const Group *group = find_group(run, block, GROUP_GATHERING);
    if (group) {
        text_format(&text, "deadlock: a warp-level barrier can never complete, because its mask "
                           "names lanes that will not reach it");
    } else {
        group = find_group(run, block, GROUP_AT_BARRIER);
        const Barrier *barrier = &block->barriers[group->barrier];
        text_format(&text, "deadlock: barrier %u can never complete, with %u of %u warps arrived",
                    group->barrier, barrier->count,
                    barrier->expected ? barrier->expected : count_bits(block->live));
    }
    describe_absent(run, block, group, &text);
    Step step = step_at(run, group);
    fault(run, &step, lowest_bit(group->lanes), FAULT_DEADLOCK, "%s", text_string(&text));
    text_release(&text);
}

SliceResult block_run_slice(Runner *run, Block *block) {
    run->block = block;
    FOR_EACH_BIT (index, block->live)
        block->warps[index].budget = SLICE_BUDGET;
    block->writes++; // other blocks have run since its spins last looked

    uint64_t stores = run->counts.of[COUNTER_GLOBAL_STORE_REQUESTS];
    bool changed = false, spun = false;
    for (bool ran = true; ran;) {
        ran = false;
        FOR_EACH_BIT (index, block->runnable) {
            Warp *warp = &block->warps[index];
            if (warp->budget <= 0 || (warp->spinning && warp->writes_seen == block->writes))
                continue;
            TurnResult result = run_turn(run, warp);
            if (result == TURN_FAULTED)
                return SLICE_FAULTED;
            ran = true;
            changed |= result != TURN_IDLED;
            spun |= result != TURN_MOVED;
        }
    }
    if (!block->live)
        return SLICE_ENDED;
    if (stores != run->counts.of[COUNTER_GLOBAL_STORE_REQUESTS])
        block->stale_polls = 0;
    spun |= block->stale_polls > 1;
    if (block->runnable)
        return !changed ? SLICE_IDLED : spun ? SLICE_SPUN : SLICE_MOVED;
    report_deadlock(run, block);
    return SLICE_FAULTED;
}
