#include "findings/listing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double work_of(const DetailValues *values) {
    double work = 0;
    for (DetailMetric metric = 0; metric < DETAIL_FIRST_TIMED; metric++)
        for (size_t i = 0; i < WORK_METRIC_COUNT; i++)
            if (detail_total(metric) == work_metrics[i])
                work += values->of[metric];
    return work;
}

static double warp_cycles_of(const DetailValues *values) {
    double cycles = values->of[DETAIL_ISSUED_INSTRUCTIONS];
    for (DetailMetric stall = DETAIL_FIRST_STALL; stall <= DETAIL_LAST_STALL; stall++)
        cycles += values->of[stall];
    return cycles;
}

static double memory_waits_of(const DetailValues *values) {
    return values->of[DETAIL_STALL_GLOBAL_MEMORY] + values->of[DETAIL_STALL_SHARED_MEMORY];
}

// What the line gains when waits for memory move from the user of a value to its access.
static double memory_waits_moved(const DetailValues *total, const DetailValues *values) {
    double part = MIN(share_of(total->of[DETAIL_CAUSED_WAITS], memory_waits_of(total)), 1);
    return values->of[DETAIL_CAUSED_WAITS] - part * memory_waits_of(values);
}

static double shared_passes_of(const DetailValues *values) {
    return values->of[DETAIL_SHARED_REQUESTS] + values->of[DETAIL_SHARED_BANK_CONFLICTS];
}

static double sectors_of(const DetailValues *values) {
    const double *of = values->of;
    return of[DETAIL_GLOBAL_LOAD_SECTORS] + of[DETAIL_GLOBAL_STORE_SECTORS] +
           of[DETAIL_GLOBAL_ATOMIC_SECTORS] + of[DETAIL_GLOBAL_ATOMIC_CONFLICTS] +
           of[DETAIL_LOCAL_LOAD_SECTORS] + of[DETAIL_LOCAL_STORE_SECTORS];
}

// Every access waits in one queue. Those waits move to the lines that fill it: to shared memory's
// as far as they keep the unit busy, and otherwise by sectors.
static double queue_waits_moved(const KernelDetail *detail, const DetailValues *values) {
    const DetailValues *total = &detail->total;
    double passes = shared_passes_of(total), sectors = sectors_of(total);
    if (!passes && !sectors)
        return 0;
    double shared = !passes ? 0 : !sectors ? 1 : fmin(fmax(detail->shared_busy, 0), 1);
    double part = shared * share_of(shared_passes_of(values), passes) +
                  (1 - shared) * share_of(sectors_of(values), sectors);
    return part * total->of[DETAIL_STALL_MEMORY_QUEUE] - values->of[DETAIL_STALL_MEMORY_QUEUE];
}

double listing_share(const KernelDetail *detail, const DetailValues *values) {
    const DetailValues *total = &detail->total;
    if (!detail->is_timed)
        return share_of(work_of(values), work_of(total));
    return share_of(warp_cycles_of(values) + memory_waits_moved(total, values) +
                        queue_waits_moved(detail, values),
                    warp_cycles_of(total));
}

const char *listing_text(const KernelDetail *detail, SourceLine where) {
    const LineText *found = where.file && detail->texts.count
                                ? bsearch(&where, detail->texts.items, detail->texts.count,
                                          sizeof *found, source_line_order)
                                : NULL;
    return found ? found->text : NULL;
}

static int own_file_first(const void *a, const void *b, void *file) {
    bool left = !strcmp(((const ListingLine *)a)->where.file, file);
    bool right = !strcmp(((const ListingLine *)b)->where.file, file);
    return left != right ? right - left : source_line_order(a, b);
}

static bool calls_itself(const DetailLine *line, const DetailLine *caller) {
    for (; line != caller; line = line->caller)
        if (!source_line_compare(line->where, caller->where))
            return true;
    return false;
}

static ListingLine *find_line(const Listing *listing, SourceLine where) {
    return bsearch(&where, listing->items, listing->count, sizeof(ListingLine), source_line_order);
}

// One for each place that has a text or a cost, in order.
static Listing list_places(Arena *arena, const KernelDetail *detail) {
    uint32_t count = detail->lines.count + detail->texts.count;
    SourceLine *places = ARENA_NEW(arena, SourceLine, count);
    for (uint32_t i = 0; i < detail->lines.count; i++)
        places[i] = detail->lines.items[i]->where;
    for (uint32_t i = 0; i < detail->texts.count; i++)
        places[detail->lines.count + i] = detail->texts.items[i].where;
    qsort(places, count, sizeof *places, source_line_order);
    Listing listing = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (i && !source_line_order(&places[i - 1], &places[i]))
            continue;
        *LIST_PUSH(arena, listing) =
            (ListingLine){.where = places[i],
                          .text = listing_text(detail, places[i]),
                          .starts_passage = !i || places[i - 1].line + 1 != places[i].line ||
                                            strcmp(places[i - 1].file, places[i].file)};
    }
    return listing;
}

Listing listing_make(Arena *arena, const KernelSummary *kernel) {
    const KernelDetail *detail = &kernel->detail;
    if (!detail->lines.count)
        return (Listing){0};
    Listing listing = list_places(arena, detail);
    for (uint32_t i = 0; i < detail->lines.count; i++) {
        const DetailLine *line = detail->lines.items[i];
        ListingLine *listed = find_line(&listing, line->where);
        double share = listing_share(detail, &line->values);
        detail_add(&listed->values, &line->values);
        listed->share += share;
        for (const DetailLine *caller = line->caller; caller; caller = caller->caller)
            if (!calls_itself(line, caller))
                find_line(&listing, caller->where)->inlined_share += share;
    }
    if (kernel->where.file)
        qsort_r(listing.items, listing.count, sizeof(ListingLine), own_file_first,
                (void *)kernel->where.file);
    return listing;
}

bool listing_try(Listing *listing, Arena *arena, const KernelSummary *kernel, Error *error) {
    Escape escape = {.error = error};
    arena->escape = &escape;
    volatile bool ok = false;
    if (!setjmp(escape.target)) {
        *listing = listing_make(arena, kernel);
        ok = true;
    }
    arena->escape = NULL;
    return ok;
}
