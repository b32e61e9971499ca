// Joins settings into targets, and the stretches of each case into lines.
#include <stdlib.h>
#include <string.h>

#include "site/steps.h"

static int compare_numbers(uint32_t a, uint32_t b) {
    return (a > b) - (a < b);
}

static int least_first(const void *a, const void *b) {
    return compare_numbers(*(const uint32_t *)a, *(const uint32_t *)b);
}

static int by_span(const void *a, const void *b) {
    const Setting *left = *(Setting *const *)a, *right = *(Setting *const *)b;
    int order = compare_numbers(left->commits.items[0], right->commits.items[0]);
    order = order ? order : strcmp(left->family, right->family);
    order = order ? order : compare_numbers(left->commits.count, right->commits.count);
    return order ? order : (left > right) - (left < right);
}

// Environments that follow one another are upgrades; those that overlap are a matrix.
static bool continues(const Target *target, const Setting *setting) {
    const char *old = run_fact(&target->latest->info, FACT_ENVIRONMENT);
    const char *new = run_fact(&setting->info, FACT_ENVIRONMENT);
    bool follows = target->last_commit <= setting->commits.items[0] &&
                   target->latest->commits.items[0] < setting->commits.items[0];
    return !strcmp(target->latest->family, setting->family) &&
           (follows || !strcmp(old ? old : "", new ? new : ""));
}

static bool is_shared(const Site *site, const Target *target, const char *word) {
    for (const Target *other = site->targets.items;
         other < site->targets.items + site->targets.count; other++) {
        const char *environment = run_fact(&other->latest->info, FACT_ENVIRONMENT);
        if (other != target && !strcmp(other->latest->family, target->latest->family) &&
            strstr(environment ? environment : "", word))
            return true;
    }
    return false;
}

// The first word of its environment that sets it apart, such as py3.9; NULL if it needs none.
static const char *distinction_of(Site *site, const Target *target) {
    const char *environment = run_fact(&target->latest->info, FACT_ENVIRONMENT);
    if (!environment || !is_shared(site, target, ""))
        return NULL;
    char *rest = arena_string(&site->scratch, environment, strlen(environment));
    for (const char *word; (word = strsep(&rest, "-,"));)
        if (!is_shared(site, target, word))
            return word + strspn(word, " ");
    return environment;
}

static const char *label_of(Site *site, const Target *target) {
    const RunInfo *info = &target->latest->info;
    RunInfo shown = {0};
    for (uint32_t i = 0; i < info->facts.count; i++) {
        Fact fact = info->facts.items[i];
        if (!strcmp(fact.key, FACT_ENVIRONMENT))
            fact.value = distinction_of(site, target);
        if (fact.value)
            *LIST_PUSH(&site->scratch, shown.facts) = fact;
    }
    setting_label(&shown, &site->text);
    return site_keep_text(site);
}

static void find_targets(Site *site, const uint32_t *places) {
    Setting **settings = ARENA_NEW(&site->scratch, Setting *, site->settings.count);
    for (uint32_t i = 0; i < site->settings.count; i++) {
        Setting *setting = settings[i] = &site->settings.items[i];
        for (uint32_t c = 0; c < setting->commits.count; c++)
            setting->commits.items[c] = places[setting->commits.items[c]];
        qsort(setting->commits.items, setting->commits.count, sizeof(uint32_t), least_first);
    }
    qsort((void *)settings, site->settings.count, sizeof(Setting *), by_span);
    for (uint32_t i = 0; i < site->settings.count; i++) {
        Setting *setting = settings[i];
        while (setting->target < site->targets.count &&
               !continues(&site->targets.items[setting->target], setting))
            setting->target++;
        if (setting->target == site->targets.count)
            (void)LIST_PUSH(&site->arena, site->targets);
        Target *target = &site->targets.items[setting->target];
        target->latest = setting;
        target->last_commit =
            MAX(target->last_commit, setting->commits.items[setting->commits.count - 1]);
    }
    for (uint32_t i = 0; i < site->targets.count; i++)
        site->targets.items[i].label = label_of(site, &site->targets.items[i]);
}

// A stretch has a commit at most once, so its points sort by dealing them out to `slots`.
static void sort_points(const Site *site, Stretch *stretch, const uint32_t *places, Point *slots) {
    uint32_t least = NO_COMMIT, most = 0, off_line = 0;
    for (uint32_t i = 0; i < stretch->points.count; i++) {
        Point point = stretch->points.items[i];
        point.commit = places[point.commit];
        slots[point.commit] = point;
        least = MIN(least, point.commit);
        most = MAX(most, point.commit);
        off_line += site->commits.items[point.commit].is_off_line;
    }
    stretch->points.count = 0;
    for (uint32_t commit = least; commit <= most; commit++)
        if (slots[commit].commit == commit) {
            stretch->points.items[stretch->points.count++] = slots[commit];
            slots[commit].commit = NO_COMMIT;
        }
    stretch->judges_off_line = off_line * 2 > stretch->points.count;
}

static int compare_lines(const Stretch *left, const Stretch *right, const Setting *settings) {
    int order = compare_numbers(settings[left->setting].target, settings[right->setting].target);
    order = order ? order : strcmp(left->name, right->name);
    return order ? order : strcmp(left->unit, right->unit);
}

static int by_line(const void *a, const void *b, void *settings) {
    const Stretch *left = a, *right = b;
    int order = compare_lines(left, right, settings);
    order =
        order ? order : compare_numbers(left->points.items->commit, right->points.items->commit);
    return order ? order : compare_numbers(left->points.count, right->points.count);
}

static int by_commit(const void *a, const void *b) {
    const Outcome *left = a, *right = b;
    int order = compare_numbers(left->commit, right->commit);
    return order ? order : compare_numbers(left->setting, right->setting);
}

static void sort_outcomes(Outcome *outcomes, uint32_t count, const uint32_t *places) {
    for (uint32_t i = 0; i < count; i++)
        outcomes[i].commit = places[outcomes[i].commit];
    if (count)
        qsort(outcomes, count, sizeof *outcomes, by_commit);
}

static void arrange_case(Site *site, SiteCase *of, const uint32_t *places, Point *slots) {
    sort_outcomes(of->failures.items, of->failures.count, places);
    sort_outcomes(of->profiles.items, of->profiles.count, places);
    Stretch *stretches = of->stretches.items;
    Setting *settings = site->settings.items;
    for (uint32_t i = 0; i < of->stretches.count; i++)
        sort_points(site, &stretches[i], places, slots);
    if (of->stretches.count)
        qsort_r(stretches, of->stretches.count, sizeof *stretches, by_line, settings);
    for (uint32_t i = 0; i < of->stretches.count; i++) {
        if (!i || compare_lines(&stretches[i - 1], &stretches[i], settings))
            *LIST_PUSH(&site->arena, of->lines) =
                (Line){&stretches[i], 0, settings[stretches[i].setting].target};
        of->lines.items[of->lines.count - 1].count++;
    }
}

void arrange_lines(Site *site, const uint32_t *places) {
    find_targets(site, places);
    Point *slots = ARENA_NEW(&site->scratch, Point, site->commits.count);
    for (uint32_t i = 0; i < site->commits.count; i++)
        slots[i].commit = NO_COMMIT;
    for (uint32_t b = 0; b < site->benchmarks.count; b++)
        for (uint32_t c = 0; c < site->benchmarks.items[b].cases.count; c++)
            arrange_case(site, site->benchmarks.items[b].cases.items[c], places, slots);
    site_clear_scratch(site);
}
