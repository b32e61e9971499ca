// Questions to a git repository, named by any folder inside it. None changes anything. Answers are
// kept in the arena, which needs no escape.
#pragma once

#include "base/arena.h"
#include "base/process.h"

typedef struct {
    const char *hash;
    const char *parent; // the first, or NULL
    const char *author, *subject;
    int64_t time; // when it was committed, in seconds since 1970
} GitCommit;

typedef struct {
    GitCommit *items;
    uint32_t count;
} GitLog;

typedef struct {
    const char *name, *hash; // the hash is the commit's
} GitTag;

typedef struct {
    GitTag *items;
    uint32_t count;
} GitTags;

// A hook's variables would point a command at the user's index. For Invocation.variables.
#define WITHOUT_GIT_VARIABLES "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"

// Runs `git ARGUMENTS` and gives its output without the last newline, or NULL.
char *git_ask(const char *repository, const char *const *arguments, Arena *arena, Error *error);

// The top of the working tree.
const char *git_root(const char *repository, Arena *arena, Error *error);

// An unknown revision is ERROR_NOT_FOUND.
bool git_commit(const char *repository, const char *revision, Arena *arena, GitCommit *commit,
                Error *error);

// The commits of "A..B", or all up to a revision, oldest first and parents before children.
bool git_log(const char *repository, const char *range, bool first_parents_only, Arena *arena,
             GitLog *log, Error *error);

// Tags of commits whose names match a shell pattern, in order of version.
bool git_tags(const char *repository, const char *pattern, Arena *arena, GitTags *tags,
              Error *error);

// Where two revisions forked, or NULL.
const char *git_merge_base(const char *repository, const char *one, const char *other, Arena *arena,
                           Error *error);

// Whether tracked files differ from HEAD.
bool git_has_changes(const char *repository, bool *changed, Error *error);
