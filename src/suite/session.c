#include "suite/session.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/folders.h"
#include "suite/overlay.h"

const char *session_path(Session *session, const char *name) {
    return arena_format(session->arena, "%s/%s", session->folder, name);
}

// A job reads the suite as it was when its parent began.
static bool load_suite(Session *session, const char *job_folder, Error *error) {
    if (!job_folder)
        return suite_load(&session->suite, session->request.suite, error);
    Text path = {0}, text = {0};
    text_format(&path, "%s/" SUITE_FILE, job_folder);
    bool ok = file_read_whole(text_string(&path), &text, error) &&
              suite_parse(&session->suite, text_string(&text), session->request.suite, error);
    text_release(&path);
    text_release(&text);
    return ok;
}

static bool read_grid(Arena *arena, const char *change, Axis *axis, Error *error) {
    const char *equals = strchr(change, '=');
    *axis = (Axis){0};
    if (!equals || !list_read(arena, equals + 1, true, &axis->values) || !axis->values.count)
        return error_set(error, ERROR_INVALID, "--set takes KEY=VALUE,VALUE..., not '%s'", change);
    axis->name = arena_string(arena, change, (size_t)(equals - change));
    if (axis_check_gpu_key(axis, error))
        return true;
    error_prefix(error, "--set: ");
    return false;
}

// Paths become absolute, as jobs need them.
static void resolve_paths(Session *session) {
    Request *request = &session->request;
    char path[PATH_MAX] = "";
    for (unsigned i = 0; i < request->gpus.count; i++)
        if (strpbrk(request->gpus.items[i], "/.") && realpath(request->gpus.items[i], path))
            request->gpus.items[i] = arena_format(session->arena, "%s", path);
    if (request->store && getcwd(path, sizeof path))
        session->suite.store = store_resolved(session->arena, request->store, path);
}

static bool apply_request(Session *session, Error *error) {
    const Request *request = &session->request;
    Arena *arena = session->arena;
    resolve_paths(session);
    Axes grid = {0};
    for (unsigned i = 0; i < request->changes.count; i++)
        if (!read_grid(arena, request->changes.items[i], LIST_PUSH(arena, grid), error))
            return false;
    for (uint32_t i = 0; i < session->suite.benchmarks.count; i++) {
        Benchmark *benchmark = &session->suite.benchmarks.items[i];
        if (request->gpus.count) {
            benchmark->gpus = (Strings){0};
            strings_add_all(arena, &benchmark->gpus, request->gpus.items);
        }
        for (uint32_t axis = 0; axis < grid.count; axis++)
            axes_put(arena, &benchmark->gpu_keys, grid.items[axis]);
        if (request->has_threshold)
            *LIST_PUSH(arena, benchmark->thresholds) = (Threshold){NULL, request->threshold};
    }
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const char *named = request->machine ? request->machine : session->suite.machine;
    session->machine = arena_format(arena, "%s", named ? named : host);
    return true;
}

static bool find_repository(Session *session, Error *error) {
    Arena *arena = session->arena;
    const char *folder = session->suite.folder;
    if (!(session->root = git_root(folder, arena, error))) {
        error_prefix(error, "the suite file must be in a git repository: ");
        return false;
    }
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        return error_set(error, ERROR_SYSTEM, "cannot find my own file; is /proc mounted?");
    session->self = arena_format(arena, "%s", self);
    session->subfolder = git_ask(folder, WORDS("rev-parse", "--show-prefix"), arena, error);
    return session->subfolder &&
           git_tags(folder, session->suite.releases, arena, &session->releases, error);
}

static bool make_folder(Session *session, Error *error) {
    const Suite *suite = &session->suite;
    if (!worktree_open(&session->lease, session->root, NULL, error))
        return false;
    session->folder = arena_format(session->arena, "%s", session->lease.scratch.bytes);
    Strings paths = {0};
    return file_write_text(session_path(session, SUITE_FILE), suite->text, error) &&
           (!suite->benchmark_files.count ||
            (overlay_list_under(session->arena, suite->folder, &suite->benchmark_files, &paths,
                                error) &&
             overlay_make(session->arena, session_path(session, OVERLAY_OF_BENCHMARKS),
                          suite->folder, &paths, error)));
}

static bool choose_points(Session *session, Error *error) {
    const Repeated *filters = &session->request.filters;
    Points all = {0};
    uint64_t files = overlay_digest(session->arena, session_path(session, OVERLAY_OF_BENCHMARKS));
    if (!points_make(&session->suite, files, &all, error))
        return false;
    bool was_met[MOST_REPEATED] = {0};
    for (uint32_t i = 0; i < all.count; i++) {
        bool passes = !filters->count;
        for (unsigned f = 0; f < filters->count; f++)
            if (point_matches(&all.items[i], filters->items[f]))
                passes = was_met[f] = true;
        const char *id = all.items[i].id;
        if (!passes || names_find(&session->point_places, id, strlen(id)) != NAME_MISSING)
            continue;
        names_put(&session->point_places, session->arena, id, strlen(id), session->points.count);
        *LIST_PUSH(session->arena, session->points) = all.items[i];
    }
    session->is_partial = filters->count || session->request.shard_count > 1;
    for (unsigned f = 0; f < filters->count; f++)
        if (!was_met[f])
            return error_set(error, ERROR_INVALID,
                             "--filter: no benchmark matches '%s'; their labels read like '%s', "
                             "and a case of a stock suite is BENCHMARK/CASE",
                             filters->items[f], all.items[0].label);
    return true;
}

// Listing the store at once shows a wrong address before anything is built.
static bool open_stores(Session *session, bool is_job, Error *error) {
    StoreListing listing;
    session->store = store_open(session->suite.store, error);
    if (!session->store || (!is_job && !store_list(session->store, &listing, error))) {
        if (!session->request.read_only)
            return false;
        if (!is_job)
            session->request.say("warning: going on without the store: %s", error->message);
        if (session->store)
            store_close(session->store);
        session->store = NULL;
    }
    session->own_store = store_open(session_path(session, "store"), error);
    return session->own_store;
}

bool session_open(Session *session, const Request *request, const char *job_folder, Escape *escape,
                  Error *error) {
    *session = (Session){.request = *request, .arena = &session->suite.arena, .folder = job_folder};
    if (!load_suite(session, job_folder, error))
        return false;
    session->arena->escape = escape;
    return apply_request(session, error) && find_repository(session, error) &&
           (job_folder || make_folder(session, error)) && choose_points(session, error) &&
           open_stores(session, job_folder, error);
}

void session_close(Session *session) {
    for (uint32_t i = 0; i < session->revisions.count; i++)
        for (uint32_t point = 0; point < session->points.count; point++)
            case_set_release(&session->revisions.items[i]->results[point].set);
    for (uint32_t i = 0; i < session->replaced.count; i++)
        case_set_release(&session->replaced.items[i]);
    if (session->store)
        store_close(session->store);
    if (session->own_store)
        store_close(session->own_store);
    worktree_close(&session->lease);
    suite_release(&session->suite);
}

bool session_make_own_folder(Session *session, Error *error) {
    const char *folder =
        arena_format(session->arena, "%s/" SUITE_OWN_FOLDER, session->suite.folder);
    const char *ignore = arena_format(session->arena, "%s/.gitignore", folder);
    return !access(ignore, F_OK) ||
           (folder_make(folder, error) && file_write_text(ignore, "*\n", error));
}

Store *session_store_for(Session *session, const Revision *revision, Error *error) {
    if (!revision->is_kept || session->request.read_only)
        return session->own_store;
    const char *own =
        arena_format(session->arena, "%s/" SUITE_OWN_FOLDER "/", session->suite.folder);
    if (after_prefix(session->suite.store, own) && !session_make_own_folder(session, error))
        return NULL;
    const char *store = session->suite.store;
    if (*store == '/' &&
        (!folder_make(store, error) ||
         (access(store, W_OK) && !error_set(error, ERROR_SYSTEM, "cannot write to %s", store)))) {
        error_prefix(error, "the store takes no results, so choose another or pass --read-only: ");
        return NULL;
    }
    return session->store;
}

bool session_shows_case(Session *session, const Point *point, const Case *of) {
    const Repeated *filters = &session->request.filters;
    for (unsigned i = 0; i < filters->count; i++)
        if (label_matches(point->label, filters->items[i]) ||
            !strcmp(of->benchmark, point->benchmark->name) ||
            label_matches(point_case_label(session->arena, point, of), filters->items[i]))
            return true;
    return !filters->count;
}
