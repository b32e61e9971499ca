#include "suite/revisions.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "suite/overlay.h"

static void mark_release(Revision *revision, const char *tag) {
    revision->release = tag;
    revision->place = (StorePlace){SHELF_RELEASES, tag};
}

Revision *revision_of(Session *session, const GitCommit *commit) {
    Arena *arena = session->arena;
    Revision *revision = ARENA_NEW(arena, Revision, 1);
    *revision = (Revision){.commit = *commit,
                           .is_kept = true,
                           .like = commit->parent,
                           .results = ARENA_NEW(arena, Result, session->points.count)};
    for (uint32_t i = 0; i < session->points.count; i++)
        revision->results[i].is_wanted = true;
    for (uint32_t i = 0; i < session->releases.count; i++)
        if (!strcmp(session->releases.items[i].hash, commit->hash))
            mark_release(revision, session->releases.items[i].name);
    *LIST_PUSH(arena, session->revisions) = revision;
    return revision;
}

Revision *revision_named(Session *session, const char *name, Error *error) {
    GitCommit commit;
    if (!git_commit(session->root, name, session->arena, &commit, error))
        return NULL;
    Revision *revision = revision_of(session, &commit);
    // One commit may be both a candidate and the release.
    for (uint32_t i = 0; i < session->releases.count; i++)
        if (!strcmp(session->releases.items[i].name, name))
            mark_release(revision, session->releases.items[i].name);
    return revision;
}

static void leave_out(Session *session, const char *path, Strings *left_out) {
    char absolute[PATH_MAX];
    size_t length = strlen(session->root);
    if (path && realpath(path, absolute) && !strncmp(absolute, session->root, length) &&
        absolute[length] == '/')
        strings_add(session->arena, left_out,
                    arena_format(session->arena, "%s", absolute + length + 1));
}

Revision *revision_of_working_tree(Session *session, const char *output, bool is_check,
                                   Error *error) {
    Arena *arena = session->arena;
    Revision *revision = revision_named(session, "HEAD", error);
    if (!revision) {
        error_prefix(error, "the working tree needs a commit to rest on: ");
        return NULL;
    }
    Strings left_out = {0}, changes = {0};
    leave_out(session, session->suite.path, &left_out);
    leave_out(session, session->suite.store, &left_out);
    leave_out(session, output, &left_out);
    bool are_all_untracked = false;
    if (!session->request.in_place &&
        !overlay_list_changes(arena, session->root, &left_out, &changes, &are_all_untracked, error))
        return NULL;
    if (changes.count) {
        const char *more =
            changes.count > 1 ? arena_format(arena, " and %u more", changes.count - 1) : "";
        if (is_check && are_all_untracked) {
            session->request.say(
                "judging HEAD without the untracked %s%s; `git add` takes files in", *changes.items,
                more);
            return revision;
        }
        session->request.say("the working tree differs from HEAD in %s%s", *changes.items, more);
        if (!overlay_make(arena, session_path(session, OVERLAY_OF_CHANGES), session->root, &changes,
                          error))
            return NULL;
    }
    // In place, even ignored files have a say.
    if (changes.count || session->request.in_place)
        *revision = (Revision){.commit = revision->commit,
                               .place = {SHELF_PULLS, "working-tree"},
                               .has_changes = true,
                               .like = revision->commit.hash,
                               .results = revision->results};
    return revision;
}

static void add_once(Session *session, Revision *revision, Revisions *revisions) {
    for (uint32_t i = 0; i < revisions->count; i++)
        if (!strcmp(revisions->items[i]->commit.hash, revision->commit.hash)) {
            if (revision->release)
                mark_release(revisions->items[i], revision->release);
            return;
        }
    if (revisions->count)
        revision->like = revisions->items[revisions->count - 1]->commit.hash;
    *LIST_PUSH(session->arena, *revisions) = revision;
}

static bool add_named(Session *session, const char *name, Revisions *revisions, Error *error) {
    Revision *revision = revision_named(session, name, error);
    if (revision)
        add_once(session, revision, revisions);
    return revision;
}

bool revisions_add_ancestry(Session *session, const char *name, Revisions *revisions,
                            Error *error) {
    GitLog log;
    if (!git_log(session->root, name, true, session->arena, &log, error))
        return false;
    for (uint32_t i = 0; i < log.count; i++)
        add_once(session, revision_of(session, &log.items[i]), revisions);
    return true;
}

bool revisions_add(Session *session, const char *selection, Revisions *revisions, Error *error) {
    Arena *arena = session->arena;
    const char *dots = strstr(selection, "..");
    if (!dots)
        return add_named(session, selection, revisions, error);
    if (dots[2] == '.')
        return error_set(error, ERROR_INVALID, "a range has two dots, unlike '%s'", selection);
    const char *first = arena_string(arena, selection, (size_t)(dots - selection));
    const char *names[2] = {*first ? first : "HEAD", dots[2] ? dots + 2 : "HEAD"};
    GitCommit ends[2];
    if (!git_commit(session->root, names[0], arena, &ends[0], error) ||
        !git_commit(session->root, names[1], arena, &ends[1], error))
        return false;
    // It starts where the two forked, which is the first itself if that is an ancestor.
    const char *start = git_merge_base(session->root, names[0], names[1], arena, error);
    if (!start)
        return false;
    if (!strcmp(start, ends[1].hash) && strcmp(start, ends[0].hash) != 0)
        return error_set(error, ERROR_INVALID, "%s comes after %s; name the older first", names[0],
                         names[1]);
    return add_named(session, strcmp(start, ends[0].hash) ? start : names[0], revisions, error) &&
           revisions_add_ancestry(session, arena_format(arena, "%s..%s", start, ends[1].hash),
                                  revisions, error);
}

bool revisions_add_releases(Session *session, Revisions *revisions, Error *error) {
    for (uint32_t i = 0; i < session->releases.count; i++) {
        Revision *revision = revision_named(session, session->releases.items[i].hash, error);
        if (!revision)
            return false;
        add_once(session, revision, revisions);
    }
    return session->releases.count ||
           error_set(error, ERROR_NOT_FOUND,
                     "no tag matches '%s'; fetch the tags, or change `releases` in the suite file",
                     session->suite.releases);
}

static const char *look_up(Session *session, const char *name) {
    Error error;
    return git_ask(session->root,
                   WORDS("rev-parse", "--verify", "--quiet", "--end-of-options", name),
                   session->arena, &error);
}

// CI's checkouts have branches only as origin's. Where both exist, the local one may lag behind or
// run ahead, and the nearer fork point is the true one, unless the local one is what is judged.
static const char *find_fork_point(Session *session, const Revision *head, const char *branch,
                                   Error *error) {
    Arena *arena = session->arena;
    const char *hash = head->commit.hash;
    bool is_branch = strncmp(branch, "HEAD", 4) != 0 && !strpbrk(branch, "~^@");
    const char *remote =
        is_branch ? look_up(session, arena_format(arena, "refs/remotes/origin/%s", branch)) : NULL;
    const char *local = look_up(session, arena_format(arena, "refs/heads/%s", branch));
    if (remote && local && (head->has_changes || strcmp(local, hash) != 0))
        return git_ask(session->root, WORDS("merge-base", hash, remote, local), arena, error);
    return git_merge_base(session->root, remote ? arena_format(arena, "origin/%s", branch) : branch,
                          hash, arena, error);
}

static const char *find_default_branch(Session *session, Error *error) {
    static const char *const usual[] = {"main", "master"};
    Arena *arena = session->arena;
    const char *named = git_ask(
        session->root, WORDS("symbolic-ref", "--short", "refs/remotes/origin/HEAD"), arena, error);
    // A clone of one branch, as any shallow one is, takes that branch for origin's default.
    const char *fetched =
        git_ask(session->root, WORDS("config", "--get-all", "remote.origin.fetch"), arena, error);
    if (named && after_prefix(named, "origin/") && (!fetched || strchr(fetched, '*')))
        return after_prefix(named, "origin/");
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (look_up(session, arena_format(arena, "refs/heads/%s", usual[i])) ||
            look_up(session, arena_format(arena, "refs/remotes/origin/%s", usual[i])))
            return usual[i];
    error_set(error, ERROR_NOT_FOUND,
              "there is no branch main or master; name the base, or set `base` in the suite file "
              "(in CI, fetch that branch too, or check out with fetch-depth: 0)");
    return NULL;
}

bool baseline_find(Session *session, const Revision *head, const char *base, Baseline *baseline,
                   Error *error) {
    Arena *arena = session->arena;
    *baseline = (Baseline){0};
    base = base ? base : session->suite.base;
    if (!base && !(base = find_default_branch(session, error)))
        return false;
    if (!strpbrk(base, "~^") && look_up(session, arena_format(arena, "refs/tags/%s", base))) {
        baseline->revision = revision_named(session, base, error);
        if (baseline->revision && !same_text(baseline->revision->release, base))
            baseline->relation = arena_format(arena, "the tag %s", base);
        return baseline->revision;
    }
    const char *name = find_fork_point(session, head, base, error);
    if (!name)
        return false;
    if (head->has_changes || strcmp(name, head->commit.hash) != 0) {
        baseline->relation = arena_format(arena, "the fork point from %s", base);
    } else if ((name = head->commit.parent)) {
        baseline->relation = "its parent";
        baseline->head_is_merged = true;
    } else {
        return error_set(error, ERROR_NOT_FOUND,
                         "HEAD is on %s and has no parent to be judged against; if the clone is "
                         "shallow, check out with fetch-depth: 0",
                         base);
    }
    baseline->revision = revision_named(session, name, error);
    return baseline->revision;
}

void revisions_shard(Session *session, const Revisions *revisions, bool by_commit) {
    uint32_t count = session->request.shard_count, points = session->points.count;
    for (uint64_t i = 0; count && i < revisions->count; i++)
        for (uint32_t point = 0; point < points; point++) {
            uint64_t turn = !by_commit ? point : revisions->count >= count ? i : i * points + point;
            revisions->items[i]->results[point].is_wanted = turn % count == session->request.shard;
        }
}

const char *revision_suite_text(Session *session, const Revision *revision) {
    const char *object = arena_format(session->arena, "%s:%s%s", revision->commit.hash,
                                      session->subfolder, strrchr(session->suite.path, '/') + 1);
    return git_ask(session->root, WORDS("cat-file", "blob", object), session->arena, &(Error){0});
}

const char *revision_name(Session *session, const Revision *revision) {
    if (revision->has_changes)
        return "the working tree";
    return revision->release ? revision->release
                             : arena_format(session->arena, "%.8s", revision->commit.hash);
}
