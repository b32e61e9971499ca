#include "store/object.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "store/files.h"

enum { MAGIC_LENGTH = 4, HEADER_LENGTH = 8, COMPRESSION_LEVEL = 1 };

// No zstd frame expands by more, so a damaged size cannot ask for all of the memory.
enum { LARGEST_RATIO = 1 << 15 };

static const char header[HEADER_LENGTH] = {'W', 'G', 'S', 'O', STORE_FORMAT_VERSION};

ObjectId object_id(const void *content, size_t length) {
    XXH128_hash_t hash = XXH3_128bits(content, length);
    ObjectId id;
    snprintf(id.text, sizeof id.text, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return id;
}

bool object_id_starts(const char *text) {
    return strspn(text, "0123456789abcdef") == OBJECT_ID_LENGTH;
}

bool object_write(const char *path, const void *content, size_t length, Error *error) {
    size_t room = ZSTD_compressBound(length);
    char *bytes = malloc(HEADER_LENGTH + room);
    if (!bytes)
        return error_no_memory(error);
    memcpy(bytes, header, HEADER_LENGTH);
    size_t packed = ZSTD_compress(bytes + HEADER_LENGTH, room, content, length, COMPRESSION_LEVEL);
    bool ok = ZSTD_isError(packed) ? error_no_memory(error)
                                   : file_put(path, bytes, HEADER_LENGTH + packed, error);
    free(bytes);
    return ok;
}

static const char *damaged(Error *error) {
    error_set(error, ERROR_INVALID, "it is torn or damaged");
    return NULL;
}

static const char *unpack(const Text *file, const char *id, Arena *arena, size_t *length,
                          Error *error) {
    uint32_t version = 0;
    if (file->length <= HEADER_LENGTH || memcmp(file->bytes, header, MAGIC_LENGTH))
        return damaged(error);
    memcpy(&version, file->bytes + MAGIC_LENGTH, sizeof version);
    if (version > STORE_FORMAT_VERSION) {
        error_set(error, ERROR_UNSUPPORTED,
                  "it has store format %" PRIu32 ", and this Warpgauge reads up to %d; upgrade "
                  "Warpgauge to read it",
                  version, STORE_FORMAT_VERSION);
        return NULL;
    }
    const char *frame = file->bytes + HEADER_LENGTH;
    size_t packed = file->length - HEADER_LENGTH;
    unsigned long long size = ZSTD_getFrameContentSize(frame, packed);
    if (!version || size / LARGEST_RATIO > packed)
        return damaged(error);
    char *content = ARENA_NEW(arena, char, size);
    if (!content) {
        error_no_memory(error);
        return NULL;
    }
    *length = ZSTD_decompress(content, size, frame, packed);
    if (*length != size || strncmp(object_id(content, size).text, id, OBJECT_ID_LENGTH))
        return damaged(error);
    return content;
}

const char *object_read(const char *path, const char *id, Arena *arena, size_t *length,
                        Error *error) {
    Text file = {0};
    const char *content =
        file_read_whole(path, &file, error) ? unpack(&file, id, arena, length, error) : NULL;
    text_release(&file);
    return content;
}
