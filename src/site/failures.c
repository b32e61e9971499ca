// Finds the cases that fail at their benchmark's latest commit, and where they began to.
#include "site/steps.h"

// A machine or benchmark that has been silent for so long is retired, and not failing.
enum { RETIRED_SECONDS = 30 * 24 * 60 * 60 };

// Commits are counted from 1 here, and 0 stands for none.

static uint32_t last_success(const Site *site, const SiteCase *of, uint32_t target) {
    uint32_t last = 0;
    for (uint32_t s = 0; s < of->stretches.count; s++) {
        const Stretch *stretch = &of->stretches.items[s];
        if (site->settings.items[stretch->setting].target == target && stretch->levels.count)
            last = MAX(last, stretch->levels.items[stretch->levels.count - 1].end);
    }
    return last;
}

static bool counts(const Site *site, const Outcome *failure, uint32_t target) {
    return site->settings.items[failure->setting].target == target &&
           !site->commits.items[failure->commit].is_off_line;
}

static const Outcome *last_failure(const Site *site, const SiteCase *of, uint32_t target) {
    for (uint32_t i = of->failures.count; i--;)
        if (counts(site, &of->failures.items[i], target))
            return &of->failures.items[i];
    return NULL;
}

static void add_failure(Site *site, const SiteCase *of, uint32_t target, uint32_t good) {
    const Outcome *first = of->failures.items, *last = last_failure(site, of, target);
    while (first->commit < good || !counts(site, first, target))
        first++;
    const char *reason = last->status == CASE_TIMED_OUT ? "timed out" : NULL;
    *LIST_PUSH(&site->arena, site->changes) =
        (SiteChange){.kind = KIND_FAILURE,
                     .state = STATE_REGRESSED,
                     .of = of,
                     .target = target,
                     .from = good ? good - 1 : NO_COMMIT,
                     .to = first->commit,
                     .at = first->commit,
                     .recovered_at = NO_COMMIT,
                     .reason = last->reason ? last->reason : reason};
}

static void search_benchmark(Site *site, const SiteBenchmark *benchmark, uint32_t target,
                             int64_t today) {
    uint32_t good = 0, bad = 0;
    for (uint32_t c = 0; c < benchmark->cases.count; c++) {
        const Outcome *failure = last_failure(site, benchmark->cases.items[c], target);
        good = MAX(good, last_success(site, benchmark->cases.items[c], target));
        bad = MAX(bad, failure ? failure->commit + 1 : 0);
    }
    // A program that failed as a whole reports its cases under other names once it works again.
    uint32_t latest = good ? MAX(good, bad) : site->targets.items[target].last_commit + 1;
    if (site->commits.items[latest - 1].date < today - RETIRED_SECONDS)
        return;
    for (uint32_t c = 0; c < benchmark->cases.count; c++) {
        const SiteCase *of = benchmark->cases.items[c];
        const Outcome *failure = last_failure(site, of, target);
        uint32_t own = last_success(site, of, target);
        if (failure && failure->commit + 1 == latest && own < latest)
            add_failure(site, of, target, !own && good < latest ? good : own);
    }
}

void find_failures(Site *site) {
    int64_t today = 0;
    for (uint32_t i = 0; i < site->commits.count; i++)
        today = site->commits.items[i].is_off_line ? today : site->commits.items[i].date;
    for (uint32_t b = 0; b < site->benchmarks.count; b++)
        for (uint32_t target = 0; target < site->targets.count; target++)
            search_benchmark(site, &site->benchmarks.items[b], target, today);
}
