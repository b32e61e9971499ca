// Buckets, through the rclone program: one process for each batch.
#pragma once

#include "base/arena.h"
#include "store/files.h"

typedef struct {
    const char *path;  // as rclone takes it; NULL where the location is a folder
    const char *shown; // for messages: without the options of a connection string
    const char *scheme;
    bool has_options;
} Remote;

// The arena must have an escape, through which a location that names nothing is refused.
Remote remote_parse(const char *location, Arena *arena);

// Visits every file under a folder of the remote. One that is absent is empty.
bool remote_walk(const Remote *remote, const char *folder, FileVisitor *visit, void *context,
                 Error *error);

typedef enum { TRANSFER_UP, TRANSFER_DOWN } Transfer;

// Copies the files of `names`, one to a line, between the folder `scratch` and the remote, unless
// they are equal already. A file that the source lacks is passed over.
bool remote_copy(const Remote *remote, Transfer transfer, const Text *names, const char *scratch,
                 Error *error);

// Downloads all under a folder of the remote to an absolute path. One that is absent is empty.
bool remote_copy_folder(const Remote *remote, const char *folder, const char *to, Error *error);
