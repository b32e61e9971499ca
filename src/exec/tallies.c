#include "exec/tallies.h"

#include <stdlib.h>

#include "exec/warp.h"

static void swap_tallies(Runner *run) {
    Tallies held = run->tallies;
    run->tallies = run->trial_tallies;
    run->trial_tallies = held;
}

bool tallies_begin_trial(Runner *run) {
    Tallies *trial = &run->trial_tallies;
    if (!trial->blocks) {
        trial->blocks = calloc(run->code->program->blocks.count, sizeof *trial->blocks);
        trial->sites = calloc(run->code->sites.count + 1, sizeof *trial->sites);
    }
    if (!trial->blocks || !trial->sites)
        return fault_no_memory(run);
    swap_tallies(run);
    return true;
}

void tallies_end_trial(Runner *run, bool keep) {
    swap_tallies(run);
    tallies_move(run->code, &run->trial_tallies, keep ? &run->tallies : NULL);
}

void tallies_move(const Code *code, const Tallies *from, const Tallies *to) {
    for (uint32_t b = 0; b < code->program->blocks.count; b++) {
        if (!from->blocks[b].visits)
            continue;
        const CodeBlock *block = &code->blocks[b];
        if (to) {
            to->blocks[b].visits += from->blocks[b].visits;
            to->blocks[b].threads += from->blocks[b].threads;
        }
        from->blocks[b] = (BlockTally){0};
        for (uint32_t site = block->first_site; site < block->sites_end; site++) {
            for (unsigned i = 0; to && i < SITE_TALLIES; i++)
                to->sites[site].of[i] += from->sites[site].of[i];
            from->sites[site] = (SiteTally){0};
        }
    }
}

uint32_t code_site_count(const Code *code) {
    return code->sites.count;
}

const PtxInstruction *code_site_instruction(const Code *code, uint32_t site) {
    return code->sites.items[site]->instruction;
}
