// A commit checked out in a temporary folder, as a git worktree. The user's working tree, index and
// branches are not touched. What a killed process left is removed when the next one is made.
#pragma once

#include "base/error.h"
#include "base/text.h"

// A zeroed Worktree is closed.
typedef struct {
    Text path;    // the checkout
    Text scratch; // the folder that holds it, where the caller may keep other files
    Text repository, lease;
    int lock; // on the lease, held for as long as the worktree is in use
} Worktree;

// Submodules are checked out too. Without a commit there is only the scratch folder, and it is
// inside .git, where every host that shares the repository sees it.
bool worktree_open(Worktree *worktree, const char *repository, const char *commit, Error *error);
void worktree_close(Worktree *worktree);

// Closes it, but leaves its files until the next is opened.
void worktree_abandon(Worktree *worktree);
