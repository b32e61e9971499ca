// Marks the regressions that came with an acceptance in the suite file, as `bench check` would.
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/git.h"
#include "site/steps.h"

static const Acceptances *acceptances_at(Site *site, Acceptances **known, uint32_t commit) {
    if (known[commit])
        return known[commit];
    const Suite *suite = site->options.suite;
    Arena *arena = &site->scratch;
    Error absent;
    const char *object =
        arena_format(arena, "%s:.%s", site->commits.items[commit].hash, strrchr(suite->path, '/'));
    const char *text =
        git_ask(suite->folder, WORDS("cat-file", "blob", "--", object), arena, &absent);
    known[commit] = ARENA_NEW(arena, Acceptances, 1);
    if (text)
        *known[commit] = acceptances_read(arena, text);
    return known[commit];
}

static uint32_t copies_of(const Acceptance *one, const Acceptance *items, uint32_t count) {
    uint32_t copies = 0;
    for (uint32_t i = 0; i < count; i++)
        copies += same_text(items[i].cases, one->cases) && items[i].change == one->change &&
                  same_text(items[i].reason, one->reason);
    return copies;
}

// In a suite's labels, the keys that a grid changes belong to the GPU and not to the case.
static bool names_change(Site *site, const char *pattern, const SiteChange *change) {
    const SiteCase *of = change->of;
    const Benchmark *declared = declaration_of(site, of);
    uint32_t keys = declared ? MIN(declared->gpu_keys.count, of->parameters.count) : 0;
    Case bare = {.benchmark = site->benchmarks.items[of->benchmark].name,
                 .parameters = of->parameters.items,
                 .parameter_count = of->parameters.count - keys};
    case_label(&bare, &site->text);
    const char *name = site_keep_text(site);
    const char *gpu = run_fact(&site->targets.items[change->target].latest->info, FACT_GPU);
    text_format(&site->text, "%s on %s", name, gpu ? gpu : "");
    for (uint32_t i = bare.parameter_count; i < of->parameters.count; i++)
        text_format(&site->text, " %s=%s", of->parameters.items[i].name,
                    of->parameters.items[i].value);
    const char *names[] = {site_keep_text(site), name, bare.benchmark,
                           declared ? declared->name : name};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(pattern, names[i]) || !fnmatch(pattern, names[i], 0))
            return true;
    return false;
}

static void apply(Site *site, Acceptances **known, SiteChange *change) {
    const Acceptances *now = acceptances_at(site, known, change->to);
    const char *reason = NULL;
    double factor = 1;
    for (uint32_t i = 0; i < now->count; i++) {
        const Acceptance *one = &now->items[i];
        const Acceptances *old = acceptances_at(site, known, change->from);
        if (copies_of(one, now->items, i + 1) > copies_of(one, old->items, old->count) &&
            names_change(site, one->cases, change)) {
            factor *= 1 + one->change;
            reason = one->reason;
        }
    }
    if (reason && 1 + (change->stretch ? fabs(change_size(change)) : INFINITY) <= factor) {
        change->state = STATE_ACCEPTED;
        change->reason = arena_copy(&site->arena, reason);
    }
}

void find_acceptances(Site *site) {
    if (!site->options.suite || !site->branch)
        return;
    Acceptances **known = ARENA_NEW(&site->scratch, Acceptances *, site->commits.count);
    for (uint32_t i = 0; i < site->changes.count; i++) {
        SiteChange *change = &site->changes.items[i];
        if (change->state == STATE_REGRESSED && change->from != NO_COMMIT)
            apply(site, known, change);
    }
    site_clear_scratch(site);
}
