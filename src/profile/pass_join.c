#include "profile/pass_join.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_series(const Pass *a, const Pass *b) {
    if (a->process != b->process)
        return ORDER(a->process, b->process);
    int names = a->region == b->region ? 0 : strcmp(a->region, b->region);
    return names ? names : ORDER(a->thread, b->thread);
}

static int compare_starts(const void *left, const void *right) {
    const Pass *a = left, *b = right;
    return a->start_ns != b->start_ns ? ORDER(a->start_ns, b->start_ns) : ORDER(a->depth, b->depth);
}

static int compare_keys(const void *left, const void *right) {
    int series = compare_series(left, right);
    return series ? series : compare_starts(left, right);
}

void passes_sort_by_key(Passes *passes) {
    if (passes->passes.count)
        qsort(passes->passes.items, passes->passes.count, sizeof(Pass), compare_keys);
}

void passes_sort_by_start(Passes *passes) {
    if (passes->passes.count)
        qsort(passes->passes.items, passes->passes.count, sizeof(Pass), compare_starts);
}

static void fill_in(Pass *pass, const Pass *partner, uint32_t counters, int anchor) {
    double *counts = (double *)pass->counts; // it is in the caller's arena
    bool scales = anchor >= 0 && counts[anchor] > 0 && partner->counts[anchor] > 0;
    double scale = scales ? counts[anchor] / partner->counts[anchor] : 1;
    for (uint32_t i = 0; i < counters; i++)
        if (isnan(counts[i]))
            counts[i] = partner->counts[i] * scale;
}

uint64_t passes_join(Passes *into, const Passes *later, int anchor) {
    uint64_t pairs = 0;
    for (uint32_t i = 0, j = 0; i < into->passes.count && j < later->passes.count;) {
        Pass *pass = &into->passes.items[i];
        const Pass *partner = &later->passes.items[j];
        int order = compare_series(pass, partner);
        if (!order &&
            (pass->work == partner->work || (isnan(pass->work) && isnan(partner->work)))) {
            fill_in(pass, partner, into->counters.count, anchor);
            pairs++;
        }
        i += order <= 0;
        j += order >= 0;
    }
    return (uint64_t)into->passes.count + later->passes.count - 2 * pairs;
}
