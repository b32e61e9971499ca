#include "suite/job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "profile/digests.h"
#include "report/cases.h"
#include "suite/measure.h"
#include "suite/results.h"
#include "suite/revisions.h"

enum { FOLDER, DATE, COMMIT, RELEASE, PULL, KIND, LIKE, FIRST_POINT };

_Static_assert(JOB_LEAST_OPERANDS == FIRST_POINT + 1, "a job has at least one point");

#define NOTHING ":" // which no tag can be

static const char *or_nothing(const char *text) {
    return text ? text : NOTHING;
}

static const char *unless_nothing(const char *text) {
    return strcmp(text, NOTHING) ? text : NULL;
}

static void add_request(Session *session, Strings *argv) {
    Arena *arena = session->arena;
    const Request *request = &session->request;
    strings_add_all(arena, argv,
                    WORDS("--suite", session->suite.path, "--store", session->suite.store,
                          "--machine", session->machine));
    for (unsigned i = 0; i < request->gpus.count; i++)
        strings_add_all(arena, argv, WORDS("--gpu", request->gpus.items[i]));
    for (unsigned i = 0; i < request->changes.count; i++)
        strings_add_all(arena, argv, WORDS("--set", request->changes.items[i]));
    if (request->read_only)
        strings_add(arena, argv, "--read-only");
    if (request->in_place)
        strings_add(arena, argv, "--in-place");
    if (request->verbose)
        strings_add(arena, argv, "--verbose");
}

Job job_describe(Session *session, const Revision *revision, const uint32_t *points, uint32_t count,
                 int64_t date) {
    Arena *arena = session->arena;
    const char *operands[FIRST_POINT + 1] = {
        [FOLDER] = session->folder,
        [DATE] = arena_format(arena, "%" PRId64, date),
        [COMMIT] = revision->commit.hash,
        [RELEASE] = or_nothing(revision->release),
        [PULL] = or_nothing(revision->place.shelf == SHELF_PULLS ? revision->place.label : NULL),
        [KIND] = revision->has_changes ? "changed"
                 : revision->is_kept   ? "kept"
                                       : "passing",
        [LIKE] = or_nothing(session->request.again ? NULL : revision->like)};
    Strings argv = {0};
    strings_add_all(arena, &argv, WORDS(session->self, "bench"));
    add_request(session, &argv);
    strings_add_all(arena, &argv, WORDS("--", "job"));
    strings_add_all(arena, &argv, operands);
    for (uint32_t i = 0; i < count; i++)
        strings_add(arena, &argv, session->points.items[points[i]].id);
    const char *name = revision_name(session, revision);
    return (Job){argv.items, count > 1 ? name
                                       : arena_format(arena, "%s %s", name,
                                                      session->points.items[*points].label)};
}

static Revision *take_revision(Session *session, char *const *operands, Error *error) {
    Revision *revision = revision_named(session, operands[COMMIT], error);
    if (!revision)
        return NULL;
    const char *pull = unless_nothing(operands[PULL]), *tag = unless_nothing(operands[RELEASE]);
    revision->release = tag;
    revision->place = pull  ? (StorePlace){SHELF_PULLS, pull}
                      : tag ? (StorePlace){SHELF_RELEASES, tag}
                            : (StorePlace){SHELF_COMMITS, NULL};
    revision->is_kept = !strcmp(operands[KIND], "kept");
    revision->has_changes = !strcmp(operands[KIND], "changed");
    return revision;
}

// Reuse only saves time, so whatever goes wrong here is passed over.
static const Result *find_earlier(Session *session, const char *commit) {
    Error ignored;
    Revision *earlier = commit ? revision_named(session, commit, &ignored) : NULL;
    return earlier && results_find(session, &(Revisions){&earlier, 1, 1}, &ignored)
               ? earlier->results
               : NULL;
}

static void tell(Session *session, const Revision *revision, const Point *point,
                 const CaseSet *set) {
    const Case *first = set->cases.items;
    Text news = {0};
    if (set->cases.count > 1)
        text_format(&news, "%" PRIu32 " cases", set->cases.count);
    else if (first->status != CASE_OK || !first->value_count)
        text_format(&news, "%s", case_status_names[first->status]);
    else
        case_amount(first->values->value, first->values->unit, &news);
    const char *reused = run_fact(&set->info, FACT_REUSED);
    if (reused && *reused != '0')
        text_format(&news, ", timing reused%s%s", set->cases.count > 1 ? " for " : "",
                    set->cases.count > 1 ? reused : "");
    session->request.say("%s: %s: %s", revision_name(session, revision), point->label,
                         text_string(&news));
    text_release(&news);
}

typedef struct {
    Workplace place;
    Store *store;
    int64_t date;
    Outcome built;
    const Result *earlier; // for each point, or NULL
} Work;

static bool do_point(Work *work, const char *id, Error *error) {
    Session *session = work->place.session;
    const Revision *revision = work->place.revision;
    uint32_t index = names_find(&session->point_places, id, strlen(id));
    if (index == NAME_MISSING)
        return error_set(error, ERROR_INVALID, "the suite has no point %s", id);
    const Point *point = &session->points.items[index];
    bool is_built = work->built.status == CASE_OK;
    const char *earlier = is_built && point->card && work->earlier
                              ? result_profile(&work->earlier[index], error)
                              : NULL;
    CaseSet set = {0};
    Outcome outcome = work->built;
    bool ok = !is_built ||
              measure_point(&work->place, point, earlier, work->store, &set, &outcome, error);
    if (ok && outcome.status != CASE_OK)
        ok = add_failed_case(session->arena, point, outcome, &set, error) &&
             case_set_text(&set, FACT_FAILURE, is_built ? FAILED_TO_RUN : FAILED_TO_BUILD, error);
    ok = ok && result_stamp(session, revision, point, work->date, &set, error) &&
         store_put_results(work->store, revision->place, &set, error) &&
         (!is_built || store_flush(work->store, NULL, error));
    if (ok && is_built)
        tell(session, revision, point, &set);
    case_set_release(&set);
    return ok;
}

bool job_run(Session *session, char *const *operands, Error *error) {
    Revision *revision = take_revision(session, operands, error);
    Work work = {.store = revision ? session_store_for(session, revision, error) : NULL,
                 .date = strtoll(operands[DATE], NULL, 10)};
    bool ok = work.store && workplace_open(&work.place, session, revision, error) &&
              workplace_build(&work.place, &work.built, error);
    if (ok && work.built.status == CASE_OK)
        work.earlier = find_earlier(session, unless_nothing(operands[LIKE]));
    for (char *const *id = operands + FIRST_POINT; ok && *id; id++)
        ok = do_point(&work, *id, error);
    if (ok && work.built.status != CASE_OK) {
        session->request.say("%s: it cannot be built", revision_name(session, revision));
        ok = store_flush(work.store, NULL, error);
    }
    workplace_close(&work.place);
    return ok;
}
