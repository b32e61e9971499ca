// Finds the changes in each line, and what became of them.
#include <math.h>
#include <string.h>

#include "site/steps.h"

#define EXACT_THRESHOLD 0.01
#define LEAST_MEASURED_THRESHOLD 0.02

const Benchmark *declaration_named(const Site *site, const char *name) {
    const Suite *suite = site->options.suite;
    for (uint32_t i = 0; suite && i < suite->benchmarks.count; i++)
        if (after_benchmark_name(name, suite->benchmarks.items[i].name))
            return &suite->benchmarks.items[i];
    return NULL;
}

const Benchmark *declaration_of(const Site *site, const SiteCase *of) {
    return declaration_named(site, site->benchmarks.items[of->benchmark].name);
}

static double threshold_of(const Site *site, const SiteCase *of, const Stretch *stretch) {
    const Suite *suite = site->options.suite;
    const Benchmark *declared = declaration_of(site, of);
    double threshold = declared ? benchmark_threshold(declared, stretch->name)
                       : suite  ? suite->threshold
                                : EXACT_THRESHOLD;
    if (stretch->is_aside || isinf(threshold))
        return INFINITY;
    if (site->options.threshold >= 0)
        return site->options.threshold;
    return stretch->origin == ORIGIN_MEASURED ? fmax(threshold, LEAST_MEASURED_THRESHOLD)
                                              : threshold;
}

static SiteState state_of(const Stretch *stretch, const Shift *shift) {
    if (shift->kind == SHIFT_UNCONFIRMED)
        return STATE_UNSURE;
    if (stretch->better == BETTER_NEITHER)
        return STATE_CHANGED;
    bool has_risen = shift->after > shift->before;
    return has_risen == (stretch->better == BETTER_LOWER) ? STATE_REGRESSED : STATE_IMPROVED;
}

static void keep_levels(Site *site, Stretch *stretch, Levels levels, const uint32_t *commits) {
    for (uint32_t i = 0; i < levels.count; i++) {
        Level level = {commits[levels.items[i].first], commits[levels.items[i].end - 1] + 1,
                       levels.items[i].value};
        if (i && level.value == levels.items[i - 1].value)
            stretch->levels.items[stretch->levels.count - 1].end = level.end;
        else
            *LIST_PUSH(&site->arena, stretch->levels) = level;
    }
}

// Stretches overlap where old commits were measured again, and then show the same step.
static SiteChange *place_for(Site *site, uint32_t first_of_line, const SiteChange *change) {
    for (uint32_t i = first_of_line; i < site->changes.count; i++) {
        SiteChange *earlier = &site->changes.items[i];
        if (earlier->stretch == change->stretch)
            break;
        if (earlier->from == change->from && earlier->to == change->to &&
            earlier->state == change->state)
            return earlier;
    }
    return LIST_PUSH(&site->arena, site->changes);
}

static void search_stretch(Site *site, const SiteCase *of, Stretch *stretch,
                           uint32_t first_of_line) {
    Arena *scratch = &site->scratch;
    double *values = ARENA_NEW(scratch, double, stretch->points.count);
    double *margins = ARENA_NEW(scratch, double, stretch->points.count);
    uint32_t *commits = ARENA_NEW(scratch, uint32_t, stretch->points.count), count = 0;
    for (uint32_t i = 0; i < stretch->points.count; i++) {
        Point point = stretch->points.items[i];
        if (is_judged(site, stretch, point.commit)) {
            values[count] = point.value;
            margins[count] = point.margin;
            commits[count++] = point.commit;
        }
    }
    Shifts shifts = (stretch->origin == ORIGIN_MEASURED ? shifts_in_noisy : shifts_in_exact)(
        scratch, (Signal){values, margins, count}, threshold_of(site, of, stretch));
    keep_levels(site, stretch, shifts.levels, commits);
    stretch->noise = shifts.noise;
    static const SiteChangeKind kinds[] = {[SHIFT_STEP] = KIND_STEP,
                                           [SHIFT_DRIFT] = KIND_DRIFT,
                                           [SHIFT_UNCONFIRMED] = KIND_UNCONFIRMED};
    for (uint32_t i = 0; i < shifts.list.count; i++) {
        const Shift *shift = &shifts.list.items[i];
        SiteChange change = {.kind = kinds[shift->kind],
                             .state = state_of(stretch, shift),
                             .of = of,
                             .stretch = stretch,
                             .target = site->settings.items[stretch->setting].target,
                             .from = commits[shift->from],
                             .to = commits[shift->to],
                             .at = commits[shift->at],
                             .recovered_at = NO_COMMIT,
                             .before = shift->before,
                             .after = shift->after};
        *place_for(site, first_of_line, &change) = change;
    }
    site_clear_scratch(site);
}

// Follows the line from the change to its end. Levels of two stretches cannot be compared, so each
// new stretch is scaled to start where the last one ended.
static void follow(const Site *site, const Line *line, SiteChange *change) {
    double sign = change->stretch->better == BETTER_HIGHER ? -1 : 1;
    // It has recovered once it is within the threshold, and most of the way back.
    double bar = fmin(threshold_of(site, change->of, change->stretch),
                      change->stretch->noise ? fabs(change_size(change)) / 2 : INFINITY);
    double latest = change->after;
    uint32_t reached = change->at;
    for (const Stretch *each = change->stretch; each < line->stretches + line->count; each++) {
        double scale = each == change->stretch ? 1 : NAN;
        for (uint32_t i = 0; i < each->levels.count; i++) {
            const Level *level = &each->levels.items[i];
            if (level->end <= reached)
                continue;
            scale = isnan(scale) ? (level->value ? latest / level->value : 1) : scale;
            latest = level->value * scale;
            if (change->state == STATE_REGRESSED && level->first > change->at &&
                sign * relative_change(change->before, latest) <= bar) {
                change->state = STATE_RECOVERED;
                change->recovered_at = level->first;
            }
            reached = level->end - 1;
        }
    }
    bool is_alone = change->kind == KIND_UNCONFIRMED;
    change->now = relative_change(change->before, is_alone ? change->after : latest);
}

void find_changes(Site *site) {
    for (uint32_t b = 0; b < site->benchmarks.count; b++)
        for (uint32_t c = 0; c < site->benchmarks.items[b].cases.count; c++) {
            const SiteCase *of = site->benchmarks.items[b].cases.items[c];
            for (uint32_t l = 0; l < of->lines.count; l++) {
                const Line *line = &of->lines.items[l];
                uint32_t first = site->changes.count;
                for (uint32_t s = 0; s < line->count; s++)
                    search_stretch(site, of, &line->stretches[s], first);
                for (uint32_t i = first; i < site->changes.count; i++)
                    follow(site, line, &site->changes.items[i]);
            }
        }
}
