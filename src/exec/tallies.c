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
    const Tallies *kept = &run->tallies, *trial = &run->trial_tallies;
    for (uint32_t b = 0; b < run->code->program->blocks.count; b++) {
        if (!trial->blocks[b].visits)
            continue;
        const CodeBlock *block = &run->code->blocks[b];
        if (keep) {
            kept->blocks[b].visits += trial->blocks[b].visits;
            kept->blocks[b].threads += trial->blocks[b].threads;
        }
        trial->blocks[b] = (BlockTally){0};
        for (uint32_t site = block->first_site; site < block->sites_end; site++) {
            for (unsigned i = 0; keep && i < SITE_TALLIES; i++)
                kept->sites[site].of[i] += trial->sites[site].of[i];
            trial->sites[site] = (SiteTally){0};
        }
    }
}

uint32_t code_site_count(const Code *code) {
    return code->sites.count;
}

const PtxInstruction *code_site_instruction(const Code *code, uint32_t site) {
    return code->sites.items[site]->instruction;
}
