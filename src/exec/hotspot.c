#include "exec/hotspot.h"

#include <stdlib.h>

typedef struct {
    PtxLocation where;
    uint64_t count;
} Share;

static int compare_places(const void *left, const void *right) {
    const PtxLocation *a = &((const Share *)left)->where, *b = &((const Share *)right)->where;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return a->file == b->file ? 0 : strcmp(a->file, b->file);
}

PtxLocation find_hotspot(const Runner *run, Counter counter) {
    const Code *code = run->code;
    Share best = {0};
    Share *shares = run->counts.of[counter] ? malloc(code->sites.count * sizeof *shares) : NULL;
    if (!shares)
        return best.where;
    size_t count = 0;
    for (uint32_t i = 0; i < code->sites.count; i++) {
        Share share = {code->sites.items[i]->instruction->location,
                       run->tallies.sites[i].of[counter]};
        if (share.count && share.where.file)
            shares[count++] = share;
    }
    qsort(shares, count, sizeof *shares, compare_places);
    for (size_t i = 0; i < count; i++) {
        if (i && !compare_places(&shares[i - 1], &shares[i]))
            shares[i].count += shares[i - 1].count;
        if (shares[i].count > best.count)
            best = shares[i];
    }
    free(shares);
    return best.where;
}
