// Files of the user's working tree that are laid over a checkout: uncommitted changes, or today's
// benchmarks. An overlay is a folder with copies of them, so later edits do not reach it.
#pragma once

#include "suite/strings.h"

// What differs from HEAD, and untracked files that git does not ignore. Paths are from `root`.
bool overlay_list_changes(Arena *arena, const char *root, const Strings *left_out, Strings *paths,
                          bool *are_all_untracked, Error *error);

// The named files and folders, and then the files in them that git does not ignore.
bool overlay_list_under(Arena *arena, const char *root, const Strings *named, Strings *paths,
                        Error *error);

// Each path will be removed from a checkout, and put back if the working tree has it as a file.
bool overlay_make(Arena *arena, const char *folder, const char *root, const Strings *paths,
                  Error *error);

// Both take a folder that does not exist for an empty overlay.
bool overlay_apply(Arena *arena, const char *folder, const char *checkout, Error *error);
uint64_t overlay_digest(Arena *arena, const char *folder);
