#include "history/renames.h"

#include <math.h>
#include <stdlib.h>

#include "history/likeness.h"

// Both lists are costliest first, and only so many of each are tried against each other.
enum { MOST_TRIED = 200 };

typedef struct {
    uint32_t removed, added;
    double score;
} Candidate;

static int likeliest_first(const void *a, const void *b) {
    const Candidate *left = a, *right = b;
    if (left->score != right->score)
        return left->score < right->score ? 1 : -1;
    return left->added != right->added ? (int)left->added - (int)right->added
                                       : (int)left->removed - (int)right->removed;
}

static Fingerprint *fingerprints_of(Arena *arena, const Kernels *kernels, uint32_t count) {
    Fingerprint *prints = ARENA_NEW(arena, Fingerprint, count);
    for (uint32_t i = 0; i < count; i++)
        prints[i] = kernel_fingerprint(arena, kernels->items[i]);
    return prints;
}

// Tells apart the instances of one template, whose source is the same.
static double likeness_of_launches(const KernelSummary *a, const KernelSummary *b) {
    double work_a = summary_work(&a->total.values), work_b = summary_work(&b->total.values);
    return (a->launches == b->launches) + !memcmp(&a->grid, &b->grid, sizeof(Dim3)) +
           !memcmp(&a->block, &b->block, sizeof(Dim3)) +
           share_of(fmin(work_a, work_b), fmax(work_a, work_b));
}

// Unrelated kernels have more in common as PTX than as source. Short ones share their signature and
// index too, so it takes more to match one that is launched in another shape.
static double least_likeness(const KernelSummary *removed, const KernelSummary *added) {
    bool has_source = !added->detail.is_ptx && added->detail.texts.count;
    bool same_shape = !memcmp(&removed->grid, &added->grid, sizeof(Dim3)) &&
                      !memcmp(&removed->block, &added->block, sizeof(Dim3));
    return has_source && same_shape ? 0.7 : 0.85;
}

const KernelSummary **renames_find(Arena *arena, const Kernels *removed, const Kernels *added) {
    const KernelSummary **former = ARENA_NEW(arena, const KernelSummary *, added->count + 1);
    uint32_t old_count = MIN(removed->count, MOST_TRIED), new_count = MIN(added->count, MOST_TRIED);
    if (!old_count || !new_count)
        return former;
    const Fingerprint *old_prints = fingerprints_of(arena, removed, old_count);
    const Fingerprint *new_prints = fingerprints_of(arena, added, new_count);
    LIST(Candidate) candidates = {0};
    for (uint32_t i = 0; i < old_count; i++)
        for (uint32_t j = 0; j < new_count; j++) {
            double code = fingerprint_likeness(&old_prints[i], &new_prints[j]);
            if (code >= least_likeness(removed->items[i], added->items[j]))
                *LIST_PUSH(arena, candidates) = (Candidate){
                    i, j, code + 0.02 * likeness_of_launches(removed->items[i], added->items[j])};
        }
    if (candidates.count)
        qsort(candidates.items, candidates.count, sizeof(Candidate), likeliest_first);
    bool is_taken[MOST_TRIED] = {false};
    for (uint32_t i = 0; i < candidates.count; i++) {
        Candidate each = candidates.items[i];
        if (is_taken[each.removed] || former[each.added])
            continue;
        is_taken[each.removed] = true;
        former[each.added] = removed->items[each.removed];
    }
    return former;
}
