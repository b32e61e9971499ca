// Groups changes by the commits that brought them.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "site/steps.h"

static uint32_t width_of(const SiteChange *change) {
    return change->from == NO_COMMIT ? 0 : change->to - change->from;
}

static int narrowest_first(const void *a, const void *b) {
    const SiteChange *left = *(SiteChange *const *)a, *right = *(SiteChange *const *)b;
    if (width_of(left) != width_of(right))
        return width_of(left) < width_of(right) ? -1 : 1;
    return (left > right) - (left < right);
}

// Noise blurs where a measured step is, so it may join a narrower range that other steps have
// pinned down. Drift has no sharp ends, and joins drift with which it shares most of its commits.
static bool may_join(const SiteChange *change, const Range *range) {
    if (range->is_drift != (change->kind == KIND_DRIFT))
        return false;
    if (range->from == change->from && range->to == change->to)
        return true;
    if (!change->stretch || change->stretch->origin != ORIGIN_MEASURED || range->from == NO_COMMIT)
        return false;
    if (!range->is_drift)
        return change->from <= range->from && range->to <= change->to;
    int64_t shared = (int64_t)MIN(change->to, range->to) - MAX(change->from, range->from);
    return shared * 2 > MAX(change->to, range->to) - MIN(change->from, range->from);
}

// How badly a change stands out; a failure most of all.
static double weight_of(const SiteChange *change) {
    if (!change->stretch)
        return INFINITY;
    double ratio = fabs(change->after / change->before);
    return ratio > 0 ? fabs(log(ratio)) : INFINITY;
}

static bool is_time(const SiteChange *change) {
    return !change->stretch || !strcmp(change->stretch->name, VALUE_TIME);
}

static int worst_first(const void *a, const void *b) {
    const SiteChange *left = *(SiteChange *const *)a, *right = *(SiteChange *const *)b;
    if (left->state != right->state)
        return left->state < right->state ? -1 : 1;
    if (is_time(left) != is_time(right))
        return is_time(left) ? -1 : 1;
    if (weight_of(left) != weight_of(right))
        return weight_of(left) > weight_of(right) ? -1 : 1;
    return (left > right) - (left < right);
}

static int latest_first(const void *a, const void *b) {
    const Range *left = a, *right = b;
    if (left->to != right->to)
        return left->to > right->to ? -1 : 1;
    if (left->from != right->from)
        return left->from > right->from ? -1 : 1;
    return left->is_drift - right->is_drift;
}

void group_changes(Site *site) {
    uint32_t count = site->changes.count;
    if (!count)
        return;
    SiteChange **changes = ARENA_NEW(&site->scratch, SiteChange *, count);
    for (uint32_t i = 0; i < count; i++)
        changes[i] = &site->changes.items[i];
    qsort((void *)changes, count, sizeof(SiteChange *), narrowest_first);
    for (uint32_t i = 0; i < count; i++) {
        Range *best = NULL;
        for (uint32_t r = 0; r < site->ranges.count; r++) {
            Range *range = &site->ranges.items[r];
            if (may_join(changes[i], range) &&
                (!best || range->changes.count > best->changes.count))
                best = range;
        }
        if (!best) {
            best = LIST_PUSH(&site->arena, site->ranges);
            *best = (Range){.from = changes[i]->from,
                            .to = changes[i]->to,
                            .is_drift = changes[i]->kind == KIND_DRIFT};
        }
        *LIST_PUSH(&site->arena, best->changes) = changes[i];
    }
    for (uint32_t r = 0; r < site->ranges.count; r++)
        qsort((void *)site->ranges.items[r].changes.items, site->ranges.items[r].changes.count,
              sizeof(SiteChange *), worst_first);
    qsort(site->ranges.items, site->ranges.count, sizeof(Range), latest_first);
    site_clear_scratch(site);
}
