#include "suite/results.h"

#include <stdlib.h>
#include <string.h>

#include "base/folders.h"
#include "suite/revisions.h"

const char *result_failure(const Result *result) {
    return result->store ? run_fact(&result->set.info, FACT_FAILURE) : NULL;
}

bool result_has_failed_case(const Result *result) {
    for (uint32_t i = 0; i < result->set.cases.count; i++) {
        CaseStatus status = result->set.cases.items[i].status;
        if (status == CASE_FAILED || status == CASE_TIMED_OUT)
            return true;
    }
    return false;
}

const char *result_profile_id(const Result *result) {
    for (uint32_t i = 0; i < result->set.cases.count; i++)
        if (result->set.cases.items[i].profile)
            return result->set.cases.items[i].profile;
    return NULL;
}

const char *result_profile(const Result *result, Error *error) {
    const char *id = result_profile_id(result);
    if (!id)
        error_set(error, ERROR_NOT_FOUND, "no profile was stored");
    return id ? store_attachment(result->store, id, error) : NULL;
}

// ---- Finding ----

static const char *why_stale(const Session *session, const Point *point, const RunInfo *info) {
    if (!same_text(run_fact(info, FACT_DEFINITION), point->definition))
        return "the suite has changed";
    if (run_fact(info, FACT_FAILURE) && !same_text(run_fact(info, FACT_LIMITS), point->limits))
        return "the time-outs have changed";
    if (!point->card)
        return same_text(run_fact(info, FACT_MACHINE), session->machine)
                   ? NULL
                   : "its results are from another machine";
    if (!same_text(run_fact(info, FACT_MODEL_VERSION), WARPGAUGE_VERSION))
        return "its results are from another version of Warpgauge's model";
    if (!same_text(run_fact(info, FACT_GPU_DESCRIPTION), point->card->description))
        return "the GPU's description has changed";
    return NULL;
}

static bool same_place(StorePlace a, StorePlace b) {
    return a.shelf == b.shelf && same_text(a.label, b.label);
}

// What a pull request measured is never taken for the project's own.
static bool belongs_to(const StoreEntry *entry, const Revision *revision) {
    return !strcmp(entry->commit, revision->commit.hash) &&
           (entry->place.shelf == SHELF_PULLS ? same_place(entry->place, revision->place)
                                              : !revision->has_changes);
}

// Takes over the set if it is the best yet.
static void offer(Session *session, Revision *revision, Store *store, const StoreEntry *entry,
                  CaseSet *set) {
    const char *id = run_fact(&set->info, FACT_POINT);
    uint32_t index = id ? names_find(&session->point_places, id, strlen(id)) : NAME_MISSING;
    if (index == NAME_MISSING || !set->cases.count)
        return;
    Result *result = &revision->results[index];
    int64_t date = case_set_date(set, FACT_RUN_DATE);
    int64_t held = case_set_date(&result->set, FACT_RUN_DATE);
    result->newest = MAX(result->newest, date);
    const char *stale = why_stale(session, &session->points.items[index], &set->info);
    bool is_at_home = same_place(entry->place, revision->place);
    if (stale) {
        result->stale = stale;
    } else if (!result->store || date > held ||
               (date == held && is_at_home && !result->is_at_home)) {
        if (result->store)
            *LIST_PUSH(session->arena, session->replaced) = result->set;
        result->set = *set;
        *set = (CaseSet){0};
        result->store = store;
        result->is_at_home = is_at_home;
    }
}

static bool load(Session *session, Revision *revision, Store *store, const StoreEntry *entry,
                 Error *error) {
    CaseSet set = {0};
    bool ok = store_load(store, entry, &set, error);
    if (ok) {
        offer(session, revision, store, entry, &set);
    } else if (error->kind == ERROR_INVALID || error->kind == ERROR_UNSUPPORTED) {
        if (!strings_have(&session->warnings, error->message)) {
            strings_add(session->arena, &session->warnings,
                        arena_format(session->arena, "%s", error->message));
            session->request.say("warning: %s", error->message);
        }
        ok = true;
    }
    case_set_release(&set);
    return ok;
}

static bool find_in(Session *session, Store *store, const Revisions *revisions, Error *error) {
    StoreListing listing;
    if (!store_list(store, &listing, error))
        return false;
    LIST(StoreEntry) entries = {0};
    Revisions owners = {0};
    for (uint32_t i = 0; i < listing.count; i++)
        for (uint32_t r = 0; r < revisions->count; r++)
            if (belongs_to(&listing.items[i], revisions->items[r])) {
                *LIST_PUSH(session->arena, entries) = listing.items[i];
                *LIST_PUSH(session->arena, owners) = revisions->items[r];
            }
    bool ok = !entries.count || store_fetch(store, entries.items, entries.count, error);
    for (uint32_t i = 0; ok && i < entries.count; i++)
        ok = load(session, owners.items[i], store, &entries.items[i], error);
    return ok;
}

bool results_find(Session *session, const Revisions *revisions, Error *error) {
    for (uint32_t i = 0; i < revisions->count; i++)
        revisions->items[i]->was_read = true;
    return (!session->store || find_in(session, session->store, revisions, error)) &&
           find_in(session, session->own_store, revisions, error);
}

static Revision *find_read(const Session *session, const char *hash) {
    for (uint32_t i = 0; i < session->revisions.count; i++) {
        Revision *revision = session->revisions.items[i];
        if (revision->was_read && revision->place.shelf != SHELF_PULLS &&
            !strcmp(revision->commit.hash, hash))
            return revision;
    }
    return NULL;
}

bool results_of_past(Session *session, const Revision *last, unsigned most, Revisions *past,
                     Error *error) {
    Arena *arena = session->arena;
    char *rest =
        git_ask(session->root,
                WORDS("rev-list", "--first-parent", "--reverse",
                      arena_format(arena, "--max-count=%u", most), last->commit.hash, "--"),
                arena, error);
    if (!rest)
        return false;
    Revisions unread = {0};
    while (rest) {
        const char *hash = strsep(&rest, "\n");
        Revision *revision = find_read(session, hash);
        if (!revision)
            *LIST_PUSH(arena, unread) = revision = revision_of(session, &(GitCommit){.hash = hash});
        *LIST_PUSH(arena, *past) = revision;
    }
    return results_find(session, &unread, error);
}

// ---- Storing ----

static const char *find_processor(Arena *arena) {
    Text text = {0};
    Error error;
    file_read_whole("/proc/cpuinfo", &text, &error);
    const char *at = strstr(text_string(&text), "model name");
    at = at ? strstr(at, ": ") : NULL;
    const char *name = at ? arena_string(arena, at + 2, strcspn(at + 2, "\n")) : NULL;
    text_release(&text);
    return name;
}

static bool stamp_setting(Session *session, const Point *point, CaseSet *set, Error *error) {
    if (!point->card)
        return case_set_text(set, FACT_MACHINE, session->machine, error) &&
               (run_fact(&set->info, FACT_HARDWARE) ||
                case_set_text(set, FACT_HARDWARE, find_processor(session->arena), error));
    const char *mode = benchmark_option(point->benchmark, "--mode");
    const char *cache = benchmark_option(point->benchmark, "--cache");
    return case_set_text(set, FACT_GPU, point->card->name, error) &&
           case_set_text(set, FACT_GPU_DESCRIPTION, point->card->description, error) &&
           case_set_text(set, FACT_MODE, mode ? mode : "timing", error) &&
           case_set_text(set, FACT_CACHE, cache ? cache : "warm", error) &&
           case_set_text(set, FACT_MODEL_VERSION, WARPGAUGE_VERSION, error);
}

bool result_stamp(Session *session, const Revision *revision, const Point *point, int64_t date,
                  CaseSet *set, Error *error) {
    const GitCommit *commit = &revision->commit;
    return case_set_text(set, FACT_COMMIT, commit->hash, error) &&
           case_set_number(set, FACT_COMMIT_DATE, commit->time, error) &&
           case_set_text(set, FACT_COMMIT_SUBJECT, commit->subject, error) &&
           case_set_text(set, FACT_COMMIT_PARENTS, commit->parent, error) &&
           case_set_text(set, FACT_RELEASE, revision->release, error) &&
           case_set_number(set, FACT_RUN_DATE, date, error) &&
           case_set_text(set, FACT_POINT, point->id, error) &&
           case_set_text(set, FACT_DEFINITION, point->definition, error) &&
           case_set_text(set, FACT_LIMITS, point->limits, error) &&
           stamp_setting(session, point, set, error);
}

bool results_shelve(Session *session, Revision *revision, Error *error) {
    if (revision->place.shelf == SHELF_COMMITS || !revision->is_kept || session->request.read_only)
        return true;
    bool ok = true, has_put = false;
    for (uint32_t i = 0; ok && i < session->points.count; i++) {
        Result *result = &revision->results[i];
        if (result->store != session->store || result->is_at_home || !result->is_wanted)
            continue;
        ok = case_set_text(&result->set, FACT_RELEASE, revision->release, error) &&
             store_put_results(session->store, revision->place, &result->set, error);
        has_put = result->is_at_home = true;
    }
    return ok && (!has_put || store_flush(session->store, NULL, error));
}
