#include "cli/finding_cases.h"

#include <string.h>
#include <sys/stat.h>

#include "base/git.h"
#include "cli/command.h"
#include "import/results.h"

bool names_cases(const char *operand) {
    struct stat status;
    return !stat(operand, &status) && S_ISREG(status.st_mode) && results_recognize(operand);
}

bool names_launches(const char *operand) {
    Error ignored;
    Summary summary = {0};
    Profile *profile = profile_open(operand, &ignored);
    bool has_launches = profile && summary_read(&summary, profile, &ignored) && summary.launches;
    summary_release(&summary);
    profile_close(profile);
    return has_launches;
}

bool parse_unsure(const char *value, double *percent, Error *error) {
    return (parse_percent(value, percent) && *percent <= 100) ||
           error_set(error, ERROR_INVALID,
                     "--allow-unsure takes a percentage of the cases, such as 5, not '%s'", value);
}

void say_damaged(const StoredRuns *runs) {
    for (uint32_t i = 0; i < runs->damaged.count; i++)
        say("left out %s", runs->damaged.items[i]);
}

// False for a start that several commits have.
static bool find_commit(StoreListing listing, const char *start, const char **commit) {
    enum { SHORTEST_START = 4 };
    for (uint32_t i = 0; i < listing.count && strlen(start) >= SHORTEST_START; i++) {
        const StoreEntry *entry = &listing.items[i];
        if (entry->place.shelf == SHELF_PULLS || strncmp(entry->commit, start, strlen(start)))
            continue;
        if (*commit && strcmp(*commit, entry->commit))
            return false;
        *commit = entry->commit;
    }
    return true;
}

static bool read_stored(Store *store, const char *name, StoredRuns *runs, Error *error) {
    static const char pulls[] = "pulls/";
    StorePlace history = {SHELF_COMMITS, NULL};
    StoreListing listing;
    if (!strncmp(name, pulls, strlen(pulls)))
        return store_read(store, (StorePlace){SHELF_PULLS, name + strlen(pulls)}, NULL, 0, runs,
                          error);
    if (!store_read(store, (StorePlace){SHELF_RELEASES, name}, NULL, 0, runs, error) ||
        !store_list(store, &listing, error))
        return false;
    if (runs->sets.count)
        return true;
    GitCommit known;
    const char *commit = NULL;
    if (!find_commit(listing, name, &commit))
        return error_set(error, ERROR_INVALID, "several stored commits start with %s", name);
    if (!commit && git_commit(".", name, &runs->arena, &known, error))
        commit = known.hash;
    return !commit || store_read(store, history, &commit, 1, runs, error);
}

static const char *label_of(Arena *arena, const CaseSet *set) {
    Text label = {0};
    setting_label(&set->info, &label);
    const char *kept = arena_string(arena, text_string(&label), label.length);
    text_release(&label);
    return kept ? kept : "";
}

static bool refuse_settings(StoredRuns *runs, const char *name, Error *error) {
    Text labels = {0};
    for (uint32_t i = 0; i < runs->sets.count; i++)
        text_format(&labels, "%s'%s'", i ? ", " : "", label_of(&runs->arena, &runs->sets.items[i]));
    error_set(error, ERROR_INVALID, "choose one with --setting: %s was measured on %s", name,
              text_string(&labels));
    text_release(&labels);
    return false;
}

// Runs with one label are a pull request's pushes, or a commit that was measured again with a new
// model or description. The last is wanted.
static CaseSet *choose(StoredRuns *runs, const char *setting, const CaseSet *like) {
    CaseSet *chosen = NULL, *end = runs->sets.items + runs->sets.count;
    bool is_whole_label = false;
    for (CaseSet *set = runs->sets.items; setting && set < end; set++)
        is_whole_label |= !strcmp(label_of(&runs->arena, set), setting);
    for (CaseSet *set = runs->sets.items; set < end; set++) {
        const char *label = label_of(&runs->arena, set);
        bool fits = is_whole_label ? !strcmp(label, setting) : !setting || strstr(label, setting);
        if (!fits || (like && setting_difference(&set->info, &like->info)))
            continue;
        if (chosen && strcmp(label_of(&runs->arena, chosen), label))
            return NULL;
        if (!chosen || case_set_date(set, FACT_RUN_DATE) >= case_set_date(chosen, FACT_RUN_DATE))
            chosen = set;
    }
    return chosen || !like ? chosen : choose(runs, setting, NULL);
}

bool cases_find(const char *operand, Store *store, const char *setting, const CaseSet *like,
                CaseSet *set, Error *error) {
    struct stat status;
    if (!store || (!stat(operand, &status) && !S_ISDIR(status.st_mode)))
        return results_read(operand, set, error);
    StoredRuns runs = {0};
    bool ok = read_stored(store, operand, &runs, error);
    say_damaged(&runs);
    if (ok && !runs.sets.count)
        ok = error_set(error, ERROR_NOT_FOUND,
                       "%s is no file, and no commit, release or pulls/NAME that the store has",
                       operand);
    CaseSet *chosen = ok ? choose(&runs, setting, like) : NULL;
    ok = ok && (chosen || refuse_settings(&runs, operand, error));
    if (ok) {
        *set = *chosen;
        *chosen = (CaseSet){0};
    }
    stored_runs_release(&runs);
    return ok;
}
