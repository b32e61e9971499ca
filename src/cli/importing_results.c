#include "cli/importing_results.h"

#include <stdlib.h>
#include <string.h>

#include "base/git.h"
#include "import/results.h"
#include "profile/case_building.h"
#include "report/imported_results.h"
#include "store/past.h"

enum { MOST_NAMED_LEFT_OUT = 5, MOST_REMARKS = 10 };

typedef struct {
    const ResultsOptions *options;
    Arena arena;      // without an escape
    GitCommit commit; // that the options name; zeroed where they name none
    StorePlace place;
    Store *store;
    CaseSet merged; // for the profile
    CaseSet remarks;
    Text paths;
    ImportedResults summary;
} Import;

static bool is_hash(const char *text, size_t shortest) {
    return strlen(text) >= shortest && !text[strspn(text, "0123456789abcdef")];
}

// A whole hash needs no repository. A release's name is the revision where no other is given.
static bool resolve_commit(Import *import, Error *error) {
    enum { SHORTEST_HASH = 7, WHOLE_HASH = 40 };
    const ResultsOptions *options = import->options;
    const char *revision = options->commit ? options->commit : options->release;
    if (revision && !git_commit(".", revision, &import->arena, &import->commit, error)) {
        import->commit = (GitCommit){.hash = options->commit};
        if (options->commit && !is_hash(revision, SHORTEST_HASH))
            return error_set(error, ERROR_NOT_FOUND,
                             "--commit %s is no revision of a repository here; run this in the "
                             "project's repository, or give the hash",
                             revision);
        if (options->commit && !is_hash(revision, WHOLE_HASH))
            say("git does not know %s here, and `bench` finds results by the whole hash", revision);
    }
    if (options->date && !(import->commit.time = results_parse_date(options->date)))
        return error_set(error, ERROR_INVALID,
                         "--date takes 2025-03-01 or 2025-03-01T12:00:00Z, not '%s'",
                         options->date);
    return true;
}

static bool set_if_given(CaseSet *set, const char *key, const char *value, Error *error) {
    return !value || case_set_text(set, key, value, error);
}

static bool apply_options(const Import *import, const char *path, CaseSet *set, Error *error) {
    const ResultsOptions *options = import->options;
    const GitCommit *commit = &import->commit;
    const char *own = run_fact(&set->info, FACT_COMMIT), *hash = commit->hash;
    if (own && hash && strncmp(own, hash, MIN(strlen(own), strlen(hash))))
        return error_set(error, ERROR_INVALID, "%s is of the commit %.12s, not of %.12s", path, own,
                         hash);
    if (own && hash && strlen(own) > strlen(hash))
        hash = NULL;
    return set_if_given(set, FACT_COMMIT, hash, error) &&
           set_if_given(set, FACT_COMMIT_SUBJECT, commit->subject, error) &&
           set_if_given(set, FACT_COMMIT_PARENTS, commit->parent, error) &&
           set_if_given(set, FACT_RELEASE, options->release, error) &&
           set_if_given(set, FACT_MACHINE, options->machine, error) &&
           set_if_given(set, FACT_ENVIRONMENT, options->environment, error) &&
           set_if_given(set, FACT_GPU, options->gpu, error) &&
           (!commit->time || case_set_number(set, FACT_COMMIT_DATE, commit->time, error));
}

static bool add_to_profile(Import *import, const char *path, const CaseSet *set, Error *error) {
    static const char *const keys[] = {FACT_COMMIT,      FACT_MACHINE,      FACT_HARDWARE,
                                       FACT_ENVIRONMENT, FACT_GPU,          FACT_GPU_DESCRIPTION,
                                       FACT_MODE,        FACT_MODEL_VERSION};
    CaseSet *merged = &import->merged;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *earlier = run_fact(&merged->info, keys[i]),
                   *own = run_fact(&set->info, keys[i]);
        if (earlier && own && strcmp(earlier, own))
            return error_set(
                error, ERROR_INVALID,
                "%s has another %s than the files before it, and a profile is one run; "
                "import them apart, or keep them all with --store",
                path, keys[i]);
    }
    uint32_t expected = merged->cases.count + set->cases.count;
    text_format(&import->paths, "%s%s", import->paths.length ? ", " : "", path);
    return case_set_merge(merged, set, error) &&
           (merged->cases.count == expected ||
            case_set_remark(&import->remarks, "where files have the same case, the last counts",
                            error));
}

static bool add_to_store(Import *import, const char *path, ResultsFormat format, CaseSet *set,
                         Error *error) {
    if (!run_fact(&set->info, FACT_COMMIT))
        return error_set(error, ERROR_INVALID,
                         "%s does not say which commit it measured; give --commit REVISION", path);
    if (!run_fact(&set->info, FACT_COMMIT_DATE) &&
        !case_set_remark(&import->remarks,
                         "the commit's date is unknown; --date gives its place in the history",
                         error))
        return false;
    // asv has one file for a commit and setting, so there is no order of reruns to keep.
    bool needs_date = format != RESULTS_ASV && !run_fact(&set->info, FACT_RUN_DATE);
    return (!needs_date || store_date_results(import->store, import->place, set, error)) &&
           store_put_results(import->store, import->place, set, error);
}

static bool take(const char *path, ResultsFormat format, CaseSet *set, void *context,
                 Error *error) {
    Import *import = context;
    ResultsCount *count = &import->summary.counts[format];
    count->files++;
    for (uint32_t i = 0; i < set->cases.count; i++)
        count->cases[set->cases.items[i].status]++;
    for (uint32_t i = 0; i < set->info.notices.count; i++)
        if (import->remarks.info.notices.count < MOST_REMARKS &&
            !case_set_remark(&import->remarks, set->info.notices.items[i].text, error))
            return false;
    return apply_options(import, path, set, error) &&
           (!import->options->output || add_to_profile(import, path, set, error)) &&
           (!import->store || add_to_store(import, path, format, set, error));
}

static void leave_out(const char *message, void *context) {
    Import *import = context;
    if (import->summary.left_out++ < MOST_NAMED_LEFT_OUT)
        say("left out %s", message);
}

static bool read_all(Import *import, const Arguments *arguments, Error *error) {
    ResultsVisitor visitor = {take, leave_out, import, import->options->interrupted};
    for (int i = 0; i < arguments->operand_count; i++)
        if (!results_visit(arguments->operands[i], &visitor, error))
            return false;
    for (ResultsFormat format = 0; format < RESULTS_FORMAT_COUNT; format++)
        if (import->summary.counts[format].files)
            return true;
    return error_set(error, ERROR_INVALID, "there are no benchmark results in %s",
                     arguments->operands[0]);
}

static bool write_all(Import *import, Error *error) {
    const char *output = import->options->output;
    if (output &&
        !(case_set_text(&import->merged, FACT_IMPORTED_FILES, text_string(&import->paths), error) &&
          case_set_save(&import->merged, output, error)))
        return false;
    import->summary.is_stored = import->store;
    return !import->store || store_flush(import->store, &import->summary.added, error);
}

bool import_results(const Arguments *arguments, const ResultsOptions *options, Error *error) {
    Import import = {.options = options};
    if (options->pull || options->release)
        import.place = options->pull ? (StorePlace){SHELF_PULLS, options->pull}
                                     : (StorePlace){SHELF_RELEASES, options->release};
    Output output = output_to(stdout, arguments->format);
    bool ok = resolve_commit(&import, error) &&
              (!options->store || (import.store = store_open(options->store, error))) &&
              read_all(&import, arguments, error) && write_all(&import, error) &&
              report_imported_results(&output, &import.summary, error);
    fflush(stdout);
    for (uint32_t i = 0; ok && i < import.remarks.info.notices.count; i++)
        say("%s", import.remarks.info.notices.items[i].text);
    store_close(import.store);
    case_set_release(&import.merged);
    case_set_release(&import.remarks);
    text_release(&import.paths);
    arena_release(&import.arena);
    return ok;
}
