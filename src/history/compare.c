#include "history/compare.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "history/renames.h"
#include "metrics/facts.h"

double costs_change(Costs costs) {
    if (costs.before > 0)
        return (costs.after - costs.before) / costs.before;
    return costs.after > costs.before ? INFINITY : 0;
}

PRINTF_LIKE(2, 3) static const char *sentence(Arena *arena, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return arena_string(arena, text, strlen(text));
}

static void add_obstacle(Comparison *comparison, const char *text) {
    *LIST_PUSH(&comparison->arena, comparison->obstacles) = text;
}

static void add_warning(Comparison *comparison, const char *text) {
    *LIST_PUSH(&comparison->arena, comparison->warnings) = text;
}

static double per_launch(const KernelSummary *kernel, double total) {
    return kernel ? total / (double)kernel->launches : 0;
}

// Fewer launches that each do more work: each is slower, but that says nothing about the code.
static bool was_batched(const KernelChange *change, double threshold) {
    const KernelSummary *before = change->before, *after = change->after;
    // A trace from a real GPU shows the size of a launch only by its grid.
    Metric size = before->measured ? METRIC_BLOCKS : METRIC_THREAD_INSTRUCTIONS;
    Costs instructions = {per_launch(before, metric_get(&before->total.values, size)),
                          per_launch(after, metric_get(&after->total.values, size))};
    Costs totals = {instructions.before * (double)before->launches,
                    instructions.after * (double)after->launches};
    return after->launches < before->launches && costs_change(instructions) > threshold &&
           fabs(costs_change(totals)) < costs_change(instructions);
}

static ChangeKind judge(const KernelChange *change, double threshold) {
    if (!change->before || !change->after)
        return change->after ? CHANGE_ADDED : CHANGE_REMOVED;
    double total = costs_change(change->total), each = costs_change(change->per_launch);
    if (total > threshold || (each > threshold && !was_batched(change, threshold)))
        return CHANGE_REGRESSED;
    return total < -threshold || each < -threshold ? CHANGE_IMPROVED : CHANGE_NONE;
}

static void explain(Comparison *comparison, KernelChange *change) {
    const KernelSummary *before = change->before, *after = change->after;
    double each = costs_change(change->per_launch);
    change->is_renamed = strcmp(before->name.brief, after->name.brief) != 0;
    change->lines = line_changes_make(&comparison->arena, before, after, comparison->timed);
    if (fabs(each) <= comparison->threshold)
        return;
    change->cause_count = causes_rank(before, after, comparison->timed, change->causes);
    line_changes_blame(&comparison->arena, &change->lines, before, after, each > 0, change->causes,
                       change->cause_count);
}

static void add_change(Comparison *comparison, const KernelSummary *before,
                       const KernelSummary *after) {
    KernelChange change = {.before = before, .after = after};
    change.total = (Costs){before ? summary_cost(&before->total.values, comparison->timed) : 0,
                           after ? summary_cost(&after->total.values, comparison->timed) : 0};
    change.per_launch =
        (Costs){per_launch(before, change.total.before), per_launch(after, change.total.after)};
    change.kind = judge(&change, comparison->threshold);
    if (before && after)
        explain(comparison, &change);
    comparison->count_of[change.kind]++;
    *LIST_PUSH(&comparison->arena, comparison->kernels) = change;
}

enum { AMBIGUOUS = NAME_MISSING - 1 };

// The kernels of `summary` that `other` lacks, by brief name.
static NameTable index_unmatched(Arena *arena, const Summary *summary, const Summary *other) {
    NameTable table = {0};
    for (uint32_t i = 0; i < summary->kernels.count; i++) {
        KernelName name = summary->kernels.items[i]->name;
        size_t length = strlen(name.brief);
        if (!summary_find(other, name.full))
            names_put(&table, arena, name.brief, length,
                      names_find(&table, name.brief, length) == NAME_MISSING ? i : AMBIGUOUS);
    }
    return table;
}

// By full name; failing that, a kernel whose parameters changed is known by its brief name.
static const KernelSummary *partner_of(const KernelSummary *kernel, const NameTable *own_unmatched,
                                       const Summary *other, const NameTable *other_unmatched) {
    const KernelSummary *same = summary_find(other, kernel->name.full);
    const char *brief = kernel->name.brief;
    if (same || names_find(own_unmatched, brief, strlen(brief)) == AMBIGUOUS)
        return same;
    uint32_t index = names_find(other_unmatched, brief, strlen(brief));
    return index < AMBIGUOUS ? other->kernels.items[index] : NULL;
}

static int most_notable_first(const void *a, const void *b) {
    const KernelChange *left = a, *right = b;
    if (left->kind != right->kind)
        return (int)left->kind - (int)right->kind;
    double difference = fabs(right->total.after - right->total.before) -
                        fabs(left->total.after - left->total.before);
    if (difference)
        return difference > 0 ? 1 : -1;
    return strcmp(change_kernel(left)->name.full, change_kernel(right)->name.full);
}

static void match_by_code(Comparison *comparison, Kernels *removed, const Kernels *added) {
    const KernelSummary **former = renames_find(&comparison->arena, removed, added);
    for (uint32_t i = 0; i < added->count; i++) {
        add_change(comparison, former[i], added->items[i]);
        for (uint32_t old = 0; former[i] && old < removed->count; old++)
            if (removed->items[old] == former[i])
                removed->items[old] = NULL;
    }
    for (uint32_t i = 0; i < removed->count; i++)
        if (removed->items[i])
            add_change(comparison, removed->items[i], NULL);
}

static void match_kernels(Comparison *comparison) {
    const Summary *before = comparison->before, *after = comparison->after;
    NameTable only_old = index_unmatched(&comparison->arena, before, after);
    NameTable only_new = index_unmatched(&comparison->arena, after, before);
    Kernels added = {0}, removed = {0};
    for (uint32_t i = 0; i < after->kernels.count; i++) {
        const KernelSummary *kernel = after->kernels.items[i];
        const KernelSummary *partner = partner_of(kernel, &only_new, before, &only_old);
        if (partner)
            add_change(comparison, partner, kernel);
        else
            *LIST_PUSH(&comparison->arena, added) = kernel;
    }
    for (uint32_t i = 0; i < before->kernels.count; i++)
        if (!partner_of(before->kernels.items[i], &only_old, after, &only_new))
            *LIST_PUSH(&comparison->arena, removed) = before->kernels.items[i];
    match_by_code(comparison, &removed, &added);
    if (comparison->kernels.count)
        qsort(comparison->kernels.items, comparison->kernels.count, sizeof(KernelChange),
              most_notable_first);
}

static bool facts_differ(const Comparison *comparison, const char *key, const char **before,
                         const char **after) {
    *before = run_fact(&comparison->before->info, key);
    *after = run_fact(&comparison->after->info, key);
    return *before && *after && strcmp(*before, *after);
}

// Descriptions are stored one key a line, in a fixed order, so the first unequal lines say it all.
static const char *describe_difference(Arena *arena, const char *before, const char *after) {
    size_t start = 0;
    for (size_t i = 0; before[i] == after[i]; i++)
        if (before[i] == '\n')
            start = i + 1;
    before += start;
    after += start;
    return sentence(arena, "the GPU descriptions differ (%.*s, then %.*s)",
                    (int)strcspn(before, "\n"), before, (int)strcspn(after, "\n"), after);
}

static void check_imported(Comparison *comparison) {
    const Summary *before = comparison->before, *after = comparison->after;
    const char *old_formats, *new_formats;
    if (summary_is_imported(before) != summary_is_imported(after)) {
        add_obstacle(comparison, "one profile is simulated and the other measured");
    } else if (!before->timed || !after->timed) {
        add_obstacle(comparison, "measured profiles are compared by time, and one has none");
    } else {
        add_warning(comparison, "measured times vary from run to run; set --threshold above that");
        if (facts_differ(comparison, FACT_IMPORTED_FORMATS, &old_formats, &new_formats))
            add_warning(comparison,
                        sentence(&comparison->arena,
                                 "the sources differ (%s, then %s), and so may their timing",
                                 old_formats, new_formats));
    }
}

// Only a timed simulation has an L2 to be warm or cold.
static void check_caches(Comparison *comparison) {
    const Summary *before = comparison->before, *after = comparison->after;
    if (summary_is_imported(before) || summary_is_imported(after) || !before->timed ||
        !after->timed)
        return;
    const char *old_cache = run_fact(&before->info, FACT_CACHE);
    const char *new_cache = run_fact(&after->info, FACT_CACHE);
    old_cache = old_cache ? old_cache : "warm";
    new_cache = new_cache ? new_cache : "warm";
    if (strcmp(old_cache, new_cache))
        add_obstacle(comparison, sentence(&comparison->arena,
                                          "the caches differ (--cache %.20s, then --cache %.20s)",
                                          old_cache, new_cache));
}

static void check_conditions(Comparison *comparison) {
    Arena *arena = &comparison->arena;
    const char *before = run_problem(&comparison->before->info);
    const char *after = run_problem(&comparison->after->info);
    if (before)
        add_obstacle(comparison, sentence(arena, "the old profile is incomplete: %s", before));
    if (after)
        add_obstacle(comparison, sentence(arena, "the new profile is incomplete: %s", after));
    if (summary_is_imported(comparison->before) || summary_is_imported(comparison->after))
        check_imported(comparison);
    if (facts_differ(comparison, FACT_GPU, &before, &after))
        add_obstacle(comparison, sentence(arena, "the GPUs differ (%s, then %s)", before, after));
    else if (facts_differ(comparison, FACT_GPU_DESCRIPTION, &before, &after))
        add_obstacle(comparison, describe_difference(arena, before, after));
    if (facts_differ(comparison, FACT_MODE, &before, &after))
        add_obstacle(comparison, sentence(arena, "the modes differ (%s, then %s)", before, after));
    check_caches(comparison);
    if (facts_differ(comparison, FACT_MODEL_VERSION, &before, &after))
        add_obstacle(comparison,
                     sentence(arena, "the models differ (Warpgauge %s, then %s)", before, after));
    if (facts_differ(comparison, FACT_TOOLCHAIN, &before, &after))
        add_warning(comparison,
                    sentence(arena, "the compilers differ (%s, then %s)", before, after));
    const uint32_t *count_of = comparison->count_of;
    if (count_of[CHANGE_ADDED] + count_of[CHANGE_REMOVED] == comparison->kernels.count)
        add_obstacle(comparison, "no kernel is in both profiles");
}

static void check_start_of_timing(Comparison *comparison) {
    const Summary *before = comparison->before, *after = comparison->after;
    const char *old_start = run_fact(&before->info, FACT_TIME_FROM);
    const char *new_start = run_fact(&after->info, FACT_TIME_FROM);
    if (!before->untimed && !after->untimed)
        return;
    if (!old_start || !new_start || strcmp(old_start, new_start))
        add_obstacle(comparison, sentence(&comparison->arena,
                                          "timing began at different points (%.400s, then %.400s)",
                                          old_start ? old_start : "the start",
                                          new_start ? new_start : "the start"));
    else
        add_warning(comparison,
                    sentence(&comparison->arena,
                             "launches before %.400s have no time, and are not judged (%" PRIu64
                             ", then %" PRIu64 ")",
                             new_start, before->untimed, after->untimed));
}

static void check_replayed_output(Comparison *comparison, const Summary *summary, const char *age) {
    const char *launch = run_fact(&summary->info, FACT_DIFFERENCE_LAUNCH);
    if (launch)
        add_warning(comparison, sentence(&comparison->arena,
                                         "in the %s profile, the output of launch %s differs from "
                                         "its checkpoint",
                                         age, launch));
}

static void check_register_sources(Comparison *comparison) {
    const KernelChange *first = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < comparison->kernels.count; i++) {
        const KernelChange *change = &comparison->kernels.items[i];
        const char *before = change->before ? change->before->register_source : NULL;
        const char *after = change->after ? change->after->register_source : NULL;
        if (before && after && strcmp(before, after) && !count++)
            first = change;
    }
    if (first)
        add_warning(comparison,
                    sentence(&comparison->arena,
                             "register counts of %.200s%s have different sources (%s, then %s), "
                             "which alone can change occupancy; build both for the same -arch",
                             first->after->name.brief, count > 1 ? " and others" : "",
                             first->before->register_source, first->after->register_source));
}

static double uncertainty_of(const MetricTotal *total) {
    return total ? metric_get(&total->values, METRIC_TIME_UNCERTAINTY_NS) : 0;
}

// As a fraction. Equal projections were made from the same timed launches, and so err alike.
static double doubt_about(Costs costs, const MetricTotal *before, const MetricTotal *after) {
    if (costs.before == costs.after || costs.before <= 0)
        return 0;
    return hypot(uncertainty_of(before), uncertainty_of(after)) / costs.before;
}

// Projected times give a verdict only where it would hold anywhere within their uncertainty.
static bool is_unsure(Comparison *comparison) {
    double threshold = comparison->threshold, change = costs_change(comparison->total);
    double doubt = doubt_about(comparison->total, &comparison->before->launch_total,
                               &comparison->after->launch_total);
    const char *subject = fabs(change - threshold) < doubt ? "the total" : NULL;
    if (!subject && change > threshold)
        return false;
    for (uint32_t i = 0; i < comparison->kernels.count; i++) {
        const KernelChange *kernel = &comparison->kernels.items[i];
        if (!kernel->before || !kernel->after)
            continue;
        double its_doubt =
            doubt_about(kernel->total, &kernel->before->total, &kernel->after->total);
        double its_change = MAX(costs_change(kernel->total), costs_change(kernel->per_launch));
        if (fabs(its_change - threshold) >= its_doubt && kernel->kind == CHANGE_REGRESSED)
            return false;
        if (fabs(its_change - threshold) < its_doubt && !subject) {
            subject = kernel->after->name.brief;
            change = its_change;
            doubt = its_doubt;
        }
    }
    if (subject)
        add_obstacle(
            comparison,
            sentence(&comparison->arena,
                     "the projected time of %.200s changed by %+.1f%% give or take %.1f%%; "
                     "raise --threshold, or time the runs in full",
                     subject, 100 * change, 100 * doubt));
    return subject != NULL;
}

static void compare(Comparison *comparison) {
    const Summary *before = comparison->before, *after = comparison->after;
    comparison->timed = (before->timed || !before->launches) && (after->timed || !after->launches);
    comparison->total = (Costs){summary_cost(&before->launch_total.values, comparison->timed),
                                summary_cost(&after->launch_total.values, comparison->timed)};
    match_kernels(comparison);
    check_conditions(comparison);
    check_start_of_timing(comparison);
    check_replayed_output(comparison, before, "old");
    check_replayed_output(comparison, after, "new");
    check_register_sources(comparison);
    if (comparison->obstacles.count || is_unsure(comparison))
        comparison->verdict = VERDICT_NONE;
    else if (comparison->count_of[CHANGE_REGRESSED] ||
             costs_change(comparison->total) > comparison->threshold)
        comparison->verdict = VERDICT_REGRESSION;
}

bool comparison_make(Comparison *comparison, const Summary *before, const Summary *after,
                     double threshold, Error *error) {
    Escape escape = {.error = error};
    *comparison = (Comparison){
        .arena.escape = &escape, .before = before, .after = after, .threshold = threshold};
    volatile bool ok = false;
    if (!setjmp(escape.target)) {
        compare(comparison);
        ok = true;
    }
    comparison->arena.escape = NULL;
    return ok;
}

void comparison_release(Comparison *comparison) {
    arena_release(&comparison->arena);
    *comparison = (Comparison){0};
}
