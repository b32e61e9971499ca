// Which commits the user means. All that return a pointer give NULL on failure.
#pragma once

#include "suite/session.h"

// One of the project's history, with every point wanted.
Revision *revision_of(Session *session, const GitCommit *commit);
Revision *revision_named(Session *session, const char *name, Error *error);

// HEAD itself, if nothing differs from it but the suite file, the store and `output`. For a check,
// nor do untracked files count by themselves: CI leaves them about.
Revision *revision_of_working_tree(Session *session, const char *output, bool is_check,
                                   Error *error);

// Adds a commit, or both ends of "A..B" and the first parents between them, oldest first.
bool revisions_add(Session *session, const char *selection, Revisions *revisions, Error *error);
bool revisions_add_ancestry(Session *session, const char *name, Revisions *revisions, Error *error);
bool revisions_add_releases(Session *session, Revisions *revisions, Error *error);

// What `head` is judged against: the tag `base`, or its fork point from the branch `base`, or its
// parent if it is on that branch itself. Without `base` it takes the suite's, or the default
// branch.
typedef struct {
    Revision *revision;
    const char *relation; // "the fork point from main"; NULL for a release
    bool head_is_merged;
} Baseline;

bool baseline_find(Session *session, const Revision *head, const char *base, Baseline *baseline,
                   Error *error);

// Leaves wanted only this shard's part: whole commits where there are enough and `by_commit`.
void revisions_shard(Session *session, const Revisions *revisions, bool by_commit);

// The suite file as it was committed there, or NULL.
const char *revision_suite_text(Session *session, const Revision *revision);

// "v1.2", "3f2a9c1" or "the working tree".
const char *revision_name(Session *session, const Revision *revision);
