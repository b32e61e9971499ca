// The causes of simulated steps, and their differential reports, from the profiles on either side.
#include <string.h>

#include "base/folders.h"
#include "base/replacing.h"
#include "report/formats.h"
#include "report/pages.h"
#include "report/words.h"
#include "site/steps.h"

// A report takes some 200 kB, so only the latest steps get one.
enum { MOST_PAIRS = 300, MOST_CAUSES = 3 };

typedef struct {
    const char *ids[MOST_REPORTED];
    const char *report;
    LIST(SiteChange *) changes;
} Pair;

typedef struct {
    Site *site;
    const Pair *pair;
    const char *folder;
    OpenProfile profiles[MOST_REPORTED];
    Comparison comparison;
} Study;

static const char *profile_at(const SiteChange *change, uint32_t commit) {
    for (uint32_t i = 0; i < change->of->profiles.count; i++) {
        const Outcome *each = &change->of->profiles.items[i];
        if (each->commit == commit && each->setting == change->stretch->setting)
            return each->profile;
    }
    return NULL;
}

// One kernel's time has no causes in another kernel.
static bool bears_on(const Comparison *comparison, const KernelChange *kernel,
                     const SiteChange *change) {
    const char *name = after_prefix(change->stretch->name, VALUE_OF_KERNEL);
    return !name ||
           (kernel->after && !strcmp(name, distinct_name(comparison->after, kernel->after)));
}

// The kernels that moved the way that the value did.
static void take_causes(Site *site, const Comparison *comparison, SiteChange *change) {
    Arena *arena = &site->arena;
    ChangeKind wanted = change->after > change->before ? CHANGE_REGRESSED : CHANGE_IMPROVED;
    for (uint32_t k = 0; k < comparison->kernels.count; k++) {
        const KernelChange *kernel = &comparison->kernels.items[k];
        bool is_new_or_gone =
            kernel->kind == (wanted == CHANGE_REGRESSED ? CHANGE_ADDED : CHANGE_REMOVED);
        if ((kernel->kind != wanted && !is_new_or_gone) || !bears_on(comparison, kernel, change))
            continue;
        const char *name = arena_copy(arena, change_kernel(kernel)->name.brief);
        double old = kernel->before ? (double)kernel->before->launches : 0;
        double new = kernel->after ? (double)kernel->after->launches : 0;
        if (old != new)
            *LIST_PUSH(arena, change->causes) =
                (SiteCause){name,
                            "launches",
                            "launches",
                            arena_copy(arena, words_count(old).text),
                            arena_copy(arena, words_count(new).text),
                            ""};
        for (const Cause *cause = kernel->causes; cause < kernel->causes + kernel->cause_count;
             cause++)
            *LIST_PUSH(arena, change->causes) =
                (SiteCause){name,
                            arena_copy(arena, cause->label),
                            metric_info[cause->metric].name,
                            arena_copy(arena, words_metric(cause->metric, cause->old_value).text),
                            arena_copy(arena, words_metric(cause->metric, cause->new_value).text),
                            arena_copy(arena, words_place(cause->where).text)};
    }
    change->causes.count = MIN(change->causes.count, MOST_CAUSES);
}

static bool print_report(FILE *file, const void *context, Error *error) {
    const Study *study = context;
    return report_as_page(
        file, &(Reported){study->profiles, MOST_REPORTED, .comparison = &study->comparison}, error);
}

static bool open_profiles(Study *study, Error *error) {
    Site *site = study->site;
    const SiteChange *change = study->pair->changes.items[0];
    for (int i = 0; i < MOST_REPORTED; i++) {
        OpenProfile *open = &study->profiles[i];
        const char *path = store_attachment(site->options.store, study->pair->ids[i], error);
        open->path = arena_format(&site->arena, "%.8s",
                                  site->commits.items[i ? change->to : change->from].hash);
        open->profile = path ? profile_open(path, error) : NULL;
        if (!open->profile || !summary_read(&open->summary, open->profile, error))
            return false;
    }
    double threshold = site->options.threshold >= 0 ? site->options.threshold : 0.01;
    return comparison_make(&study->comparison, &study->profiles[0].summary,
                           &study->profiles[1].summary, threshold, error);
}

static void study_pair(Site *site, const void *context) {
    Study *study = *(Study *const *)context;
    const Pair *pair = study->pair;
    Error problem;
    if (!open_profiles(study, &problem)) {
        *LIST_PUSH(&site->arena, site->warnings) =
            arena_format(&site->arena, "a change of %s has no causes: %s",
                         pair->changes.items[0]->of->label, problem.message);
        return;
    }
    if (!study->comparison.kernels.count)
        return;
    if (study->folder) {
        const char *folder = arena_format(&site->arena, "%s/" REPORT_FOLDER, study->folder);
        const char *path = arena_format(&site->arena, "%s/%s", study->folder, pair->report);
        site_require(site, folder_make(folder, site_error(site)) &&
                               replace_file(path, print_report, study, site_error(site)));
    }
    for (uint32_t i = 0; i < pair->changes.count; i++) {
        SiteChange *change = pair->changes.items[i];
        change->report = study->folder ? pair->report : NULL;
        if (strcmp(change->stretch->name, VALUE_PEAK_MEMORY) &&
            change->stretch->better == BETTER_LOWER)
            take_causes(site, &study->comparison, change);
    }
}

typedef struct {
    LIST(Pair) list;
    NameTable places;
} Pairs;

static void add_to_pairs(Site *site, Pairs *pairs, SiteChange *change) {
    const char *old = change->stretch ? profile_at(change, change->from) : NULL;
    const char *new = old ? profile_at(change, change->to) : NULL;
    if (!new)
        return;
    const char *report = arena_format(&site->arena, REPORT_FOLDER "/%016llx.html",
                                      (unsigned long long)hash_text(hash_text(1, old), new));
    uint32_t place = names_find(&pairs->places, report, strlen(report));
    if (place == NAME_MISSING && pairs->list.count < MOST_PAIRS) {
        place = pairs->list.count;
        names_put(&pairs->places, &site->arena, report, strlen(report), place);
        *LIST_PUSH(&site->arena, pairs->list) = (Pair){.ids = {old, new}, .report = report};
    }
    if (place != NAME_MISSING)
        *LIST_PUSH(&site->arena, pairs->list.items[place].changes) = change;
}

static void find_pairs(Site *site, const void *context) {
    Pairs *pairs = *(Pairs *const *)context;
    for (uint32_t r = 0; r < site->ranges.count; r++)
        for (uint32_t i = 0; i < site->ranges.items[r].changes.count; i++)
            add_to_pairs(site, pairs, site->ranges.items[r].changes.items[i]);
    uint32_t count = pairs->list.count * MOST_REPORTED;
    const char **ids = ARENA_NEW(&site->arena, const char *, count);
    for (uint32_t i = 0; i < count; i++)
        ids[i] = pairs->list.items[i / MOST_REPORTED].ids[i % MOST_REPORTED];
    site_require(
        site, !count || store_fetch_attachments(site->options.store, ids, count, site_error(site)));
}

bool site_explain(Site *site, const char *folder, Error *error) {
    Pairs pairs = {0};
    bool ok = site_guarded(site, find_pairs, &(Pairs *){&pairs}, error);
    for (uint32_t p = 0; ok && p < pairs.list.count; p++) {
        Study study = {.site = site, .pair = &pairs.list.items[p], .folder = folder};
        ok = site_guarded(site, study_pair, &(Study *){&study}, error);
        comparison_release(&study.comparison);
        for (int i = 0; i < MOST_REPORTED; i++) {
            summary_release(&study.profiles[i].summary);
            profile_close(study.profiles[i].profile);
        }
    }
    return ok;
}
