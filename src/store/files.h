// What the store asks of the local file system.
#pragma once

#include <limits.h>

#include "base/folders.h"

typedef struct {
    char text[PATH_MAX];
} Path;

// A path that would be too long comes back as one that no file can have.
Path path_join(const char *folder, const char *name);

// All three make the folders that the file needs. A move is atomic.
bool file_copy(const char *from, const char *to, Error *error);
bool file_put(const char *path, const void *bytes, size_t length, Error *error);
bool file_move(const char *from, const char *to, Error *error);

// Waits until a file, or a folder's list of names, is on the disk; or all of its file system.
bool file_sync(const char *path, bool whole_system, Error *error);

// Makes a new folder with a name of its own under `parent`, and that too if need be.
bool folder_make_unique(const char *parent, Path *made, Error *error);

// `name` is relative to the folder that is walked.
typedef bool FileVisitor(const char *name, uint64_t size, void *context, Error *error);

// Visits every file, in no order. A folder that is absent is empty.
bool folder_walk(const char *path, FileVisitor *visit, void *context, Error *error);
