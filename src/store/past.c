#include "store/past.h"

#include <stdlib.h>

#include "store/encoding.h"
#include "store/layout.h"

typedef struct {
    int64_t date;
    const char *commit;
} DatedCommit;

static int oldest_first(const void *a, const void *b) {
    const DatedCommit *left = a, *right = b;
    if (left->date != right->date)
        return left->date < right->date ? -1 : 1;
    return strcmp(left->commit, right->commit);
}

static int64_t date_of(const CaseSet *set) {
    int64_t date = case_set_date(set, FACT_COMMIT_DATE);
    return date ? date : case_set_date(set, FACT_RUN_DATE);
}

// A damaged object is only passed over here; store_read says so where it matters.
static bool find_commits(Store *store, StoreListing history, const CaseSet *like,
                         DatedCommit *found, uint32_t *count, Error *error) {
    int64_t latest = case_set_date(like, FACT_COMMIT_DATE);
    for (uint32_t i = 0; i < history.count; i++) {
        CaseSet set = {0};
        bool loaded = store_load(store, &history.items[i], &set, error);
        if (loaded && !setting_difference(&set.info, &like->info) &&
            (!latest || date_of(&set) <= latest))
            found[(*count)++] = (DatedCommit){date_of(&set), history.items[i].commit};
        case_set_release(&set);
        if (!loaded && error->kind != ERROR_INVALID && error->kind != ERROR_NOT_FOUND)
            return false;
    }
    return true;
}

bool store_read_past(Store *store, const CaseSet *like, uint32_t most, StoredRuns *runs,
                     Error *error) {
    StoreListing history;
    if (!store_list(store, &history, error))
        return false;
    while (history.count && history.items[history.count - 1].place.shelf == SHELF_PULLS)
        history.count--;
    uint32_t count = 0, kept = 0;
    DatedCommit *found = calloc(history.count + 1, sizeof *found);
    const char **commits = calloc(most + 1, sizeof *commits);
    bool ok = ((found && commits) || error_no_memory(error)) &&
              store_fetch(store, history.items, history.count, error) &&
              find_commits(store, history, like, found, &count, error);
    if (ok)
        qsort(found, count, sizeof *found, oldest_first);
    for (uint32_t i = count; ok && i-- && kept < most;)
        if (i + 1 == count || strcmp(found[i].commit, found[i + 1].commit))
            commits[most - ++kept] = found[i].commit;
    ok = ok && (!kept || store_read(store, (StorePlace){SHELF_COMMITS, NULL}, commits + most - kept,
                                    kept, runs, error));
    free(found);
    free(commits);
    return ok;
}

static bool is_stored_as(const CaseSet *set, const StoreEntry *entry, bool *same, Error *error) {
    Text content = {0};
    bool ok = cases_encode(set, &content, error);
    *same = ok && !strncmp(object_id(content.bytes, content.length).text, id_in_name(entry->name),
                           OBJECT_ID_LENGTH);
    text_release(&content);
    return ok;
}

bool store_date_results(Store *store, StorePlace place, CaseSet *set, Error *error) {
    const char *commit = run_fact(&set->info, FACT_COMMIT);
    StoreListing listing;
    if (!store_list(store, &listing, error))
        return false;
    int64_t next = time(NULL);
    bool ok = true, same = false;
    for (uint32_t i = 0; ok && !same && i < listing.count; i++) {
        const StoreEntry *entry = &listing.items[i];
        if (entry->place.shelf != place.shelf || strcmp(entry->commit, commit) ||
            (place.label && strcmp(entry->place.label, place.label)))
            continue;
        CaseSet stored = {0};
        if (store_load(store, entry, &stored, error)) {
            int64_t date = case_set_date(&stored, FACT_RUN_DATE);
            next = MAX(next, MIN(date, INT64_MAX - 1) + 1);
            ok = case_set_number(set, FACT_RUN_DATE, date, error) &&
                 is_stored_as(set, entry, &same, error);
        } else {
            ok = error->kind == ERROR_INVALID || error->kind == ERROR_NOT_FOUND;
        }
        case_set_release(&stored);
    }
    return ok && (same || case_set_number(set, FACT_RUN_DATE, next, error));
}
