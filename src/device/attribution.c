#include "device/attribution.h"

#include <stdlib.h>
#include <string.h>

#include "device/attribution_rows.h"
#include "device/float_mode.h"

enum {
    // A process that is killed has sent all but this part of a kernel's work.
    UNSENT_ONE_IN = 8,
    // Sending takes as long as running each instruction a few dozen times.
    RUNS_WORTH_A_SENDING = 4096,
};

static Attribution *all;

static uint32_t instruction_count(const Attribution *attribution) {
    return attribution->first_instruction[attribution->kernel->program->blocks.count];
}

SpillTraffic spill_traffic(const Kernel *kernel, uint32_t block) {
    enum { SECTORS_EACH = WARP_SIZE * 4 / SECTOR_BYTES };
    BlockSpills spills =
        kernel->spill_bytes ? lowered_spills(kernel->lowered, block) : (BlockSpills){0};
    return (SpillTraffic){SECTORS_EACH * spills.loads, SECTORS_EACH * spills.stores, spills.index};
}

static bool allocate(Attribution *attribution) {
    Arena *arena = &attribution->arena;
    const Kernel *kernel = attribution->kernel;
    uint32_t blocks = kernel->program->blocks.count;
    uint32_t *first = attribution->first_instruction = ARENA_NEW(arena, uint32_t, blocks + 1);
    attribution->operations = ARENA_NEW(arena, Operations, blocks);
    attribution->blocks = ARENA_NEW(arena, BlockFlow, blocks);
    attribution->sites = ARENA_NEW(arena, SiteTotal, code_site_count(kernel->code) + 1);
    if (!first || !attribution->operations || !attribution->blocks || !attribution->sites)
        return false;
    for (uint32_t b = 0; b < blocks; b++) {
        first[b + 1] = first[b] + kernel->program->blocks.items[b].count;
        attribution->operations[b] = operations_in(&kernel->program->blocks.items[b]);
    }
    return true;
}

Attribution *attribution_create(const Kernel *kernel) {
    Attribution *attribution = malloc(sizeof *attribution);
    if (!attribution)
        return NULL;
    *attribution = (Attribution){.kernel = kernel, .next = all, .link = &all};
    if (all)
        all->link = &attribution->next;
    all = attribution;
    if (allocate(attribution))
        return attribution;
    attribution_destroy(attribution);
    return NULL;
}

static bool send_rows(Attribution *attribution, double timing_weight, Arena *scratch) {
    if (setjmp(scratch->escape->target))
        return false;
    DetailRows rows = attribution_rows(scratch, attribution, timing_weight);
    channel_send_rows(attribution->kernel->program->functions.items[0].name, rows.items,
                      rows.count);
    return true;
}

// Without the memory for it, the totals wait for the next time.
static void send_totals(Attribution *attribution, double timing_weight) {
    if (!attribution->unsent)
        return;
    const Kernel *kernel = attribution->kernel;
    Error error;
    Escape escape = {.error = &error};
    Arena scratch = {.escape = &escape};
    fenv_t mode = float_mode_enter();
    if (send_rows(attribution, timing_weight, &scratch)) {
        memset(attribution->blocks, 0, kernel->program->blocks.count * sizeof(BlockFlow));
        memset(attribution->sites, 0, code_site_count(kernel->code) * sizeof(SiteTotal));
        if (kernel->tallies)
            memset(kernel->tallies, 0, lowered_op_count(kernel->lowered) * sizeof(OpTally));
        attribution->sent += attribution->unsent;
        attribution->unsent = 0;
    }
    float_mode_leave(&mode);
    arena_release(&scratch);
}

void attribution_destroy(Attribution *attribution) {
    if (!attribution)
        return;
    send_totals(attribution, 1);
    *attribution->link = attribution->next;
    if (attribution->next)
        attribution->next->link = attribution->link;
    arena_release(&attribution->arena);
    free(attribution);
}

static void add_counts(Attribution *attribution, const Execution *execution, double weight) {
    const Tallies *tallies = execution_tallies(execution);
    for (uint32_t b = 0; b < attribution->kernel->program->blocks.count; b++) {
        attribution->blocks[b].visits += weight * (double)tallies->blocks[b].visits;
        attribution->blocks[b].threads += weight * (double)tallies->blocks[b].threads;
    }
    for (uint32_t site = 0, sites = code_site_count(attribution->kernel->code); site < sites;
         site++)
        for (unsigned i = 0; i < SITE_TALLIES; i++)
            if (tallies->sites[site].of[i])
                attribution->sites[site].of[i] += weight * (double)tallies->sites[site].of[i];
    attribution->unsent +=
        weight * (double)execution_counts(execution)->of[COUNTER_WARP_INSTRUCTIONS];
}

void attribution_add(Attribution *attribution, const Execution *execution, double count_weight,
                     double timing_weight) {
    add_counts(attribution, execution, count_weight);
    if (timing_weight != 1 ||
        attribution->unsent * UNSENT_ONE_IN >= attribution->sent + attribution->unsent ||
        attribution->unsent >= (double)RUNS_WORTH_A_SENDING * instruction_count(attribution))
        send_totals(attribution, timing_weight);
}

void kernels_send_detail(void) {
    for (Attribution *attribution = all; attribution; attribution = attribution->next)
        send_totals(attribution, 1);
}
