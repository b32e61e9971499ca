// Reads the store a commit at a time, and keeps of each result only what a site shows.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "site/steps.h"

enum { LONGEST_REASON = 2000 };

typedef struct {
    Site *site;
    NameTable settings, benchmarks, cases, texts;
    LIST(SiteCase *) all_cases;
    LIST(const char *) all_texts;
} Gatherer;

static const char *shared_text(Gatherer *gatherer, const char *text, size_t longest) {
    if (!text)
        return NULL;
    Arena *arena = &gatherer->site->arena;
    size_t length = strnlen(text, longest);
    uint32_t place = names_find(&gatherer->texts, text, length);
    if (place != NAME_MISSING)
        return gatherer->all_texts.items[place];
    const char *copy = arena_string(arena, text, length);
    names_put(&gatherer->texts, arena, copy, length, gatherer->all_texts.count);
    return *LIST_PUSH(arena, gatherer->all_texts) = copy;
}

static const char *family_of(Site *site, const RunInfo *info) {
    static const char *const facts[] = {FACT_MACHINE, FACT_GPU, FACT_GPU_CHANGES, FACT_MODE,
                                        FACT_CACHE};
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        const char *value = run_fact(info, facts[i]);
        text_format(&site->text, "%s\n", value ? value : "");
    }
    return site_keep_text(site);
}

static uint32_t setting_of(Gatherer *gatherer, const RunInfo *info) {
    Site *site = gatherer->site;
    setting_key(info, &site->text);
    uint32_t place = names_find(&gatherer->settings, text_string(&site->text), site->text.length);
    if (place != NAME_MISSING) {
        text_clear(&site->text);
        return place;
    }
    const char *key = site_keep_text(site);
    names_put(&gatherer->settings, &site->arena, key, strlen(key), site->settings.count);
    Setting *setting = LIST_PUSH(&site->arena, site->settings);
    setting->family = family_of(site, info);
    for (uint32_t i = 0; i < info->facts.count; i++) {
        Fact fact = info->facts.items[i];
        *LIST_PUSH(&site->arena, setting->info.facts) =
            (Fact){arena_copy(&site->arena, fact.key), arena_copy(&site->arena, fact.value), false};
    }
    return site->settings.count - 1;
}

static uint32_t benchmark_of(Gatherer *gatherer, const char *name) {
    Site *site = gatherer->site;
    uint32_t place = names_find(&gatherer->benchmarks, name, strlen(name));
    if (place != NAME_MISSING)
        return place;
    SiteBenchmark *benchmark = LIST_PUSH(&site->arena, site->benchmarks);
    benchmark->name = arena_copy(&site->arena, name);
    names_put(&gatherer->benchmarks, &site->arena, benchmark->name, strlen(name),
              site->benchmarks.count - 1);
    return site->benchmarks.count - 1;
}

static SiteCase *case_of(Gatherer *gatherer, const Case *source) {
    Site *site = gatherer->site;
    Arena *arena = &site->arena;
    size_t length = strlen(source->key);
    uint32_t place = names_find(&gatherer->cases, source->key, length);
    if (place != NAME_MISSING)
        return gatherer->all_cases.items[place];
    SiteCase *made = ARENA_NEW(arena, SiteCase, 1);
    const char *key = arena_copy(arena, source->key);
    names_put(&gatherer->cases, arena, key, length, gatherer->all_cases.count);
    made->key = key + strlen(source->benchmark);
    *LIST_PUSH(arena, gatherer->all_cases) = made;
    case_label(source, &site->text);
    made->label = site_keep_text(site);
    for (uint32_t i = 0; i < source->parameter_count; i++)
        *LIST_PUSH(arena, made->parameters) =
            (Parameter){shared_text(gatherer, source->parameters[i].name, SIZE_MAX),
                        shared_text(gatherer, source->parameters[i].value, SIZE_MAX)};
    made->benchmark = benchmark_of(gatherer, source->benchmark);
    SiteBenchmark *benchmark = &site->benchmarks.items[made->benchmark];
    made->number = benchmark->cases.count;
    return *LIST_PUSH(arena, benchmark->cases) = made;
}

// Sampling projects a result at one commit and times all of it at another.
static bool are_alike(Origin a, Origin b) {
    return (a == ORIGIN_PROJECTED ? ORIGIN_SIMULATED : a) ==
           (b == ORIGIN_PROJECTED ? ORIGIN_SIMULATED : b);
}

Stretch *stretch_find(SiteCase *of, const Stretch *like) {
    for (uint32_t i = 0; i < of->stretches.count; i++) {
        Stretch *each = &of->stretches.items[i];
        if (each->setting == like->setting && !strcmp(each->name, like->name) &&
            same_text(each->version, like->version) && !strcmp(each->unit, like->unit) &&
            are_alike(each->origin, like->origin)) {
            each->origin = like->origin == ORIGIN_PROJECTED ? like->origin : each->origin;
            return each;
        }
    }
    return NULL;
}

static Stretch *stretch_of(Gatherer *gatherer, SiteCase *of, uint32_t setting, const char *version,
                           const CaseValue *value) {
    Stretch like = {.name = value->name,
                    .unit = value->unit,
                    .version = version,
                    .setting = setting,
                    .origin = value->origin,
                    .better = value->better,
                    .is_aside = value->is_aside};
    Stretch *found = stretch_find(of, &like);
    if (found)
        return found;
    like.name = shared_text(gatherer, like.name, SIZE_MAX);
    like.unit = shared_text(gatherer, like.unit, SIZE_MAX);
    like.version = shared_text(gatherer, like.version, SIZE_MAX);
    found = LIST_PUSH(&gatherer->site->arena, of->stretches);
    *found = like;
    return found;
}

static void take_case(Gatherer *gatherer, const Case *source, uint32_t commit, uint32_t setting) {
    if (source->status == CASE_SKIPPED)
        return;
    Site *site = gatherer->site;
    SiteCase *of = case_of(gatherer, source);
    Outcome outcome = {commit, setting, source->status, NULL, NULL};
    if (source->status != CASE_OK) {
        outcome.reason = shared_text(gatherer, source->reason, LONGEST_REASON);
        *LIST_PUSH(&site->arena, of->failures) = outcome;
        return;
    }
    if (source->profile) {
        outcome.profile = shared_text(gatherer, source->profile, SIZE_MAX);
        *LIST_PUSH(&site->arena, of->profiles) = outcome;
    }
    for (uint32_t i = 0; i < source->value_count; i++) {
        const CaseValue *value = &source->values[i];
        Stretch *stretch = stretch_of(gatherer, of, setting, source->version, value);
        double margin = value->has_interval ? fabs(value->high / 2 - value->low / 2) : 0;
        *LIST_PUSH(&site->arena, stretch->points) =
            (Point){value->value, margin < 1e38 ? (float)margin : 0, commit};
    }
    site->value_count += source->value_count;
}

static void take_fact(Site *site, const CaseSet *set, const char *key, const char **kept) {
    if (!*kept)
        *kept = arena_copy(&site->arena, run_fact(&set->info, key));
}

static void take_set(Gatherer *gatherer, const CaseSet *set) {
    Site *site = gatherer->site;
    uint32_t place = site->commits.count - 1;
    Commit *commit = &site->commits.items[place];
    take_fact(site, set, FACT_COMMIT_SUBJECT, &commit->subject);
    take_fact(site, set, FACT_COMMIT_PARENTS, &commit->parents);
    take_fact(site, set, FACT_RELEASE, &commit->release);
    commit->date = MAX(commit->date, case_set_date(set, FACT_COMMIT_DATE));
    commit->run_date = MAX(commit->run_date, case_set_date(set, FACT_RUN_DATE));
    if (!set->cases.count)
        return;
    uint32_t setting = setting_of(gatherer, &set->info);
    *LIST_PUSH(&site->arena, site->settings.items[setting].commits) = place;
    for (uint32_t i = 0; i < set->cases.count; i++)
        take_case(gatherer, &set->cases.items[i], place, setting);
}

// Into site->runs.
static void read_runs(Site *site, StorePlace place, const char *commit) {
    stored_runs_release(&site->runs);
    site->runs = (StoredRuns){.keeps_versions = true};
    site_require(site, store_read(site->options.store, place, &commit, commit != NULL, &site->runs,
                                  site_error(site)));
    for (uint32_t i = 0; i < site->runs.damaged.count; i++)
        *LIST_PUSH(&site->arena, site->warnings) =
            arena_copy(&site->arena, site->runs.damaged.items[i]);
}

static const char *report_of(Site *site, StorePlace place, const char *commit) {
    store_page_folder(place, commit, &site->text);
    text_format(&site->text, "/" INDEX_FILE);
    return site_keep_text(site);
}

static int by_commit(const void *a, const void *b) {
    const StoreEntry *left = a, *right = b;
    int order = strcmp(left->commit, right->commit);
    return order ? order : strcmp(left->name, right->name);
}

void gather_history(Site *site) {
    StoreListing listing;
    site_require(
        site, store_list(site->options.store, &listing, site_error(site)) &&
                  store_fetch(site->options.store, listing.items, listing.count, site_error(site)));
    StoreEntry *entries = ARENA_NEW(&site->arena, StoreEntry, listing.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < listing.count; i++)
        if (listing.items[i].place.shelf != SHELF_PULLS)
            entries[count++] = listing.items[i];
    qsort(entries, count, sizeof *entries, by_commit);
    Gatherer gatherer = {.site = site};
    for (uint32_t i = 0; i < count; i++) {
        const StoreEntry *entry = &entries[i];
        site->stamp = hash_text(site->stamp, entry->name);
        if (!i || strcmp(entry->commit, entry[-1].commit)) {
            *LIST_PUSH(&site->arena, site->commits) =
                (Commit){.hash = arena_copy(&site->arena, entry->commit), .depth = NO_COMMIT};
            read_runs(site, (StorePlace){SHELF_COMMITS, NULL}, entry->commit);
            for (uint32_t s = 0; s < site->runs.sets.count; s++)
                take_set(&gatherer, &site->runs.sets.items[s]);
        }
        Commit *commit = &site->commits.items[site->commits.count - 1];
        if (entry->place.shelf == SHELF_RELEASES) {
            commit->release = arena_copy(&site->arena, entry->place.label);
            commit->release_report = report_of(site, entry->place, entry->commit);
        }
    }
}

// The commit that was checked last, and its latest verdict.
static Pull pull_of(Site *site, StorePlace place) {
    read_runs(site, place, NULL);
    Pull pull = {.date = -1};
    const CaseSet *sets = site->runs.sets.items, *end = sets + site->runs.sets.count;
    const char *commit = NULL;
    for (const CaseSet *set = sets; set < end; set++)
        if (case_set_date(set, FACT_RUN_DATE) > pull.date && run_fact(&set->info, FACT_COMMIT)) {
            pull.date = case_set_date(set, FACT_RUN_DATE);
            commit = run_fact(&set->info, FACT_COMMIT);
        }
    if (!commit)
        return pull;
    pull.label = arena_copy(&site->arena, place.label);
    pull.commit = arena_copy(&site->arena, commit);
    pull.report = report_of(site, place, commit);
    for (const CaseSet *set = sets; set < end; set++)
        if (same_text(run_fact(&set->info, FACT_COMMIT), commit)) {
            take_fact(site, set, FACT_COMMIT_SUBJECT, &pull.subject);
            take_fact(site, set, "verdict", &pull.verdict);
        }
    return pull;
}

static int latest_first(const void *a, const void *b) {
    const Pull *left = a, *right = b;
    return left->date != right->date ? (left->date < right->date) * 2 - 1
                                     : strverscmp(right->label, left->label);
}

void gather_pulls(Site *site) {
    StoreListing listing;
    site_require(site, store_list(site->options.store, &listing, site_error(site)));
    const char *last = NULL;
    for (uint32_t i = 0; i < listing.count; i++) {
        StorePlace place = listing.items[i].place;
        if (place.shelf != SHELF_PULLS || same_text(place.label, last))
            continue;
        last = place.label;
        Pull pull = pull_of(site, place);
        if (pull.commit)
            *LIST_PUSH(&site->arena, site->pulls) = pull;
    }
    if (site->pulls.count)
        qsort(site->pulls.items, site->pulls.count, sizeof(Pull), latest_first);
}
