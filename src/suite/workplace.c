#include "suite/workplace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

#include "base/folders.h"
#include "suite/overlay.h"
#include "suite/revisions.h"

enum { QUOTED_LINES = 12, QUOTED_BYTES = 2000 };

bool workplace_open(Workplace *place, Session *session, const Revision *revision, Error *error) {
    Arena *arena = session->arena;
    *place = (Workplace){.session = session, .revision = revision, .folder = session->suite.folder};
    const char *tag = revision->release;
    *LIST_PUSH(arena, place->values) = (Parameter){"commit", revision->commit.hash};
    *LIST_PUSH(arena, place->values) = (Parameter){"project", session->suite.folder};
    *LIST_PUSH(arena, place->values) =
        (Parameter){"version", tag ? tag + strcspn(tag, "0123456789") : ""};
    strings_add_all(arena, &place->variables, WORDS(WITHOUT_GIT_VARIABLES));
    bool in_place = revision->has_changes && session->request.in_place;
    if (!worktree_open(&place->tree, session->root, in_place ? NULL : revision->commit.hash, error))
        return false;
    if (in_place)
        return true;
    const char *top = place->tree.path.bytes;
    const char *folder = arena_format(arena, "%s/%s", top, session->subfolder);
    place->folder = arena_string(arena, folder, strlen(folder) - strlen("/"));
    return (!revision->has_changes ||
            overlay_apply(arena, session_path(session, OVERLAY_OF_CHANGES), top, error)) &&
           folder_make(place->folder, error) &&
           overlay_apply(arena, session_path(session, OVERLAY_OF_BENCHMARKS), place->folder, error);
}

void workplace_close(Workplace *place) {
    worktree_close(&place->tree);
}

const char *workplace_scratch(const Workplace *place, const char *name) {
    const char *path =
        arena_format(place->session->arena, "%s/%s", place->tree.scratch.bytes, name);
    folder_remove(path);
    return path;
}

static const char *quote_log(Arena *arena, const char *log) {
    char end[QUOTED_BYTES + 2] = "";
    FILE *file = fopen(log, "re");
    if (file) {
        fseek(file, 1 - (long)sizeof end, SEEK_END);
        end[fread(end, 1, sizeof end - 1, file)] = '\0';
        fclose(file);
    }
    for (size_t length = strlen(end); length && end[length - 1] == '\n';)
        end[--length] = '\0';
    return *end ? arena_format(arena, "\n%s", last_lines(end, QUOTED_LINES, QUOTED_BYTES)) : "";
}

static bool check_room(const char *folder, Error *error) {
    enum { LEAST_BYTES = 1 << 20 };
    struct statvfs disk;
    return statvfs(folder, &disk) || !disk.f_blocks ||
           disk.f_bavail * disk.f_frsize >= LEAST_BYTES ||
           error_set(error, ERROR_SYSTEM, "the disk of %s is full; set TMPDIR to a larger one",
                     folder);
}

bool workplace_run(const Workplace *place, const char *what, const char *const *argv,
                   const Parameters *values, double timeout_s, Outcome *outcome, Error *error) {
    Arena *arena = place->session->arena;
    Strings variables = {0};
    strings_add_all(arena, &variables, place->variables.items);
    script_add_variables(arena, values, &variables);
    strings_add(arena, &variables, arena_format(arena, "PWD=%s", place->folder));
    const char *log = workplace_scratch(place, "log");
    Invocation invocation = {.argv = argv,
                             .folder = place->folder,
                             .variables = variables.items,
                             .log = place->session->request.verbose ? NULL : log,
                             .timeout_s = timeout_s};
    Ending ending;
    *outcome = (Outcome){CASE_FAILED, NULL};
    if (!process_run(&invocation, &ending, error))
        outcome->reason = arena_format(arena, "%s did not start: %s", what, error->message);
    else if (ending.timed_out)
        *outcome = (Outcome){CASE_TIMED_OUT, arena_format(arena, "%s did not end within %g s%s",
                                                          what, timeout_s, quote_log(arena, log))};
    else if (ending.status)
        outcome->reason = arena_format(arena, "%s ended with status %d%s", what, ending.status,
                                       quote_log(arena, log));
    else
        outcome->status = CASE_OK;
    return !process_interruption() &&
           (outcome->status == CASE_OK || check_room(place->folder, error));
}

// The environment starts empty, so that no copy of the package installed earlier can be measured.
static bool install_wheel(Workplace *place, Outcome *outcome, Error *error) {
    Arena *arena = place->session->arena;
    const Suite *suite = &place->session->suite;
    const char *environment = workplace_scratch(place, "venv"), *path = getenv("PATH");
    Strings pip = {0};
    strings_add_all(arena, &pip,
                    WORDS(suite->python, "-m", "pip", "--python",
                          arena_format(arena, "%s/bin/python", environment), "install",
                          "--disable-pip-version-check", "--no-input"));
    Strings used = {0};
    for (uint32_t i = 0; i < suite->wheel.count; i++)
        strings_add(arena, &pip, word_filled(arena, suite->wheel.items[i], &place->values, &used));
    if (!place->revision->release && strings_have(&used, "version")) {
        *outcome = (Outcome){CASE_FAILED, "the commit is no release, so it has no wheel, and the "
                                          "suite has no build command"};
        return true;
    }
    bool ok = workplace_run(place, "making a virtual environment",
                            WORDS(suite->python, "-m", "venv", "--without-pip", environment),
                            &place->values, suite->build_timeout_s, outcome, error) &&
              (outcome->status != CASE_OK || workplace_run(place, "pip", pip.items, &place->values,
                                                           suite->build_timeout_s, outcome, error));
    strings_add(arena, &place->variables, arena_format(arena, "VIRTUAL_ENV=%s", environment));
    strings_add(arena, &place->variables,
                arena_format(arena, "PATH=%s/bin:%s", environment, path ? path : "/usr/bin:/bin"));
    return ok;
}

bool workplace_build(Workplace *place, Outcome *outcome, Error *error) {
    Session *session = place->session;
    const Suite *suite = &session->suite;
    const char *name = revision_name(session, place->revision);
    *outcome = (Outcome){CASE_OK, NULL};
    if (suite->wheel.count && (place->revision->release || !suite->build)) {
        session->request.say("%s: installing its wheel", name);
        return install_wheel(place, outcome, error);
    }
    if (!suite->build)
        return true;
    session->request.say("%s: building", name);
    Script script = script_read(session->arena, suite->build, &place->values);
    script.needs_shell = true;
    return workplace_run(place, "the build", script_argv(session->arena, &script), &place->values,
                         suite->build_timeout_s, outcome, error);
}
