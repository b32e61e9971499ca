// Keeps a benchmark's past with it: what was imported under its tool's own name, and what was
// measured under a name that the suite has since changed.
#include <inttypes.h>
#include <string.h>

#include "site/steps.h"

typedef const char *PresentName(Site *site, const NameTable *places, const char *name);

// "old" and "old/case" become "new" and "new/case".
static const char *name_since_renaming(Site *site, const NameTable *places, const char *name) {
    (void)places;
    const Suite *suite = site->options.suite;
    for (uint32_t i = 0; i < suite->benchmarks.count; i++) {
        const Benchmark *each = &suite->benchmarks.items[i];
        for (uint32_t old = 0; old < each->former_names.count; old++) {
            const char *rest = after_benchmark_name(name, each->former_names.items[old]);
            if (rest)
                return arena_format(&site->arena, "%s%s", each->name, rest);
        }
    }
    return NULL;
}

// "case" becomes "benchmark/case", where just one of the suite's benchmarks has given that.
static const char *name_within_suite(Site *site, const NameTable *places, const char *name) {
    const Suite *suite = site->options.suite;
    const char *found = NULL;
    for (uint32_t i = 0; i < suite->benchmarks.count; i++) {
        const char *whole =
            arena_format(&site->scratch, "%s/%s", suite->benchmarks.items[i].name, name);
        if (names_find(places, whole, strlen(whole)) == NAME_MISSING)
            continue;
        if (found) {
            *LIST_PUSH(&site->arena, site->warnings) =
                arena_format(&site->arena, "%s may be the past of %s or of %s, and so stays apart",
                             name, found, whole);
            return NULL;
        }
        found = whole;
    }
    return arena_copy(&site->arena, found);
}

// Where both have a result of one commit, that of `from` counts.
static void absorb_case(Site *site, SiteCase *into, const SiteCase *from) {
    Arena *arena = &site->arena;
    for (uint32_t i = 0; i < from->failures.count; i++)
        *LIST_PUSH(arena, into->failures) = from->failures.items[i];
    for (uint32_t i = 0; i < from->profiles.count; i++)
        *LIST_PUSH(arena, into->profiles) = from->profiles.items[i];
    for (uint32_t i = 0; i < from->stretches.count; i++) {
        const Stretch *added = &from->stretches.items[i];
        Stretch *alike = stretch_find(into, added);
        if (!alike)
            *LIST_PUSH(arena, into->stretches) = *added;
        for (uint32_t p = 0; alike && p < added->points.count; p++)
            *LIST_PUSH(arena, alike->points) = added->points.items[p];
    }
}

static void absorb_benchmark(Site *site, SiteBenchmark *present, SiteBenchmark *past) {
    NameTable places = {0};
    for (uint32_t i = 0; i < present->cases.count; i++) {
        const char *key = present->cases.items[i]->key;
        names_put(&places, &site->scratch, key, strlen(key), i);
    }
    for (uint32_t i = 0; i < past->cases.count; i++) {
        SiteCase *old = past->cases.items[i];
        uint32_t place = names_find(&places, old->key, strlen(old->key));
        if (place == NAME_MISSING) {
            *LIST_PUSH(&site->arena, present->cases) = old;
        } else {
            absorb_case(site, old, present->cases.items[place]);
            present->cases.items[place] = old;
        }
    }
    past->cases.count = 0;
}

// Drops the benchmarks that were left without cases.
static void renumber(Site *site) {
    uint32_t kept = 0;
    for (uint32_t b = 0; b < site->benchmarks.count; b++) {
        SiteBenchmark benchmark = site->benchmarks.items[b];
        for (uint32_t c = 0; c < benchmark.cases.count; c++) {
            benchmark.cases.items[c]->benchmark = kept;
            benchmark.cases.items[c]->number = c;
        }
        if (benchmark.cases.count)
            site->benchmarks.items[kept++] = benchmark;
    }
    site->benchmarks.count = kept;
}

static void rename_all(Site *site, PresentName *present_name) {
    SiteBenchmark *benchmarks = site->benchmarks.items;
    NameTable places = {0};
    for (uint32_t b = 0; b < site->benchmarks.count; b++)
        names_put(&places, &site->scratch, benchmarks[b].name, strlen(benchmarks[b].name), b);
    for (uint32_t b = 0; b < site->benchmarks.count; b++) {
        SiteBenchmark *past = &benchmarks[b];
        const char *name =
            declaration_named(site, past->name) ? NULL : present_name(site, &places, past->name);
        if (!name)
            continue;
        for (uint32_t c = 0; c < past->cases.count; c++) {
            SiteCase *of = past->cases.items[c];
            of->label = arena_format(&site->arena, "%s%s", name, of->label + strlen(past->name));
        }
        past->name = name;
        uint32_t place = names_find(&places, name, strlen(name));
        if (place == NAME_MISSING)
            names_put(&places, &site->scratch, name, strlen(name), b);
        else
            absorb_benchmark(site, &benchmarks[place], past);
    }
    renumber(site);
    site_clear_scratch(site);
}

// As the example that a new suite file starts with: it never ran, and the suite no longer has it.
static void drop_false_starts(Site *site) {
    for (uint32_t b = 0; b < site->benchmarks.count; b++) {
        SiteBenchmark *benchmark = &site->benchmarks.items[b];
        bool counts = declaration_named(site, benchmark->name);
        for (uint32_t c = 0; c < benchmark->cases.count; c++)
            counts |= benchmark->cases.items[c]->stretches.count > 0;
        if (!counts)
            benchmark->cases.count = 0;
    }
    renumber(site);
}

void name_benchmarks(Site *site) {
    if (site->options.suite) {
        rename_all(site, name_since_renaming);
        rename_all(site, name_within_suite);
        drop_false_starts(site);
    }
    // Names may hold anything, so they stay out of paths.
    for (uint32_t b = 0; b < site->benchmarks.count; b++)
        site->benchmarks.items[b].file =
            arena_format(&site->arena, HISTORY_FOLDER "/%016" PRIx64 ".js",
                         hash_text(1, site->benchmarks.items[b].name));
}
