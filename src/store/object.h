// An object's file: a header, then its content under zstd. Its id is the content's checksum.
#pragma once

#include "store/store.h"

enum { STORE_FORMAT_VERSION = 1, OBJECT_ID_LENGTH = sizeof(ObjectId) - 1 };

ObjectId object_id(const void *content, size_t length);

// Whether `text` starts with an id.
bool object_id_starts(const char *text);

bool object_write(const char *path, const void *content, size_t length, Error *error);

// The content, in the arena, which needs no escape. ERROR_NOT_FOUND for a file that is absent,
// ERROR_INVALID for one that is torn or damaged, and ERROR_UNSUPPORTED for a later format.
const char *object_read(const char *path, const char *id, Arena *arena, size_t *length,
                        Error *error);
