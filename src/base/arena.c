#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 16, CHUNK_BYTES = 32 << 10 };

typedef struct ArenaChunk {
    struct ArenaChunk *previous;
    _Alignas(ALIGNMENT) char bytes[];
} ArenaChunk;

static void *out_of_memory(Arena *arena) {
    if (arena->escape)
        escape_with(arena->escape, ERROR_NO_MEMORY, "the host is out of memory");
    return NULL;
}

static char *add_chunk(Arena *arena, size_t bytes) {
    ArenaChunk *chunk = calloc(1, sizeof *chunk + bytes);
    if (!chunk)
        return out_of_memory(arena);
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    return chunk->bytes;
}

void *arena_allocate(Arena *arena, size_t count, size_t item_size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, item_size, &bytes) || bytes > SIZE_MAX / 2)
        return out_of_memory(arena);
    bytes = round_up(MAX(bytes, 1), ALIGNMENT);
    if (bytes > CHUNK_BYTES / 4)
        return add_chunk(arena, bytes);
    if (!arena->next || bytes > (size_t)(arena->end - arena->next)) {
        char *fresh = add_chunk(arena, CHUNK_BYTES);
        if (!fresh)
            return NULL;
        arena->next = fresh;
        arena->end = fresh + CHUNK_BYTES;
    }
    arena->next += bytes;
    return arena->next - bytes;
}

char *arena_string(Arena *arena, const char *text, size_t length) {
    char *copy = arena_allocate(arena, length + 1, 1);
    if (copy && length)
        memcpy(copy, text, length);
    return copy;
}

const char *arena_copy(Arena *arena, const char *text) {
    return text ? arena_string(arena, text, strlen(text)) : NULL;
}

void *arena_make_room(Arena *arena, void *items, uint32_t count, uint32_t *capacity,
                      size_t item_size) {
    if (count < *capacity) {
        memset((char *)items + count * item_size, 0, item_size);
        return items;
    }
    if (count > UINT32_MAX / 2)
        return out_of_memory(arena);
    *capacity = MAX(count * 2, 8);
    void *grown = arena_allocate(arena, *capacity, item_size);
    if (grown && count)
        memcpy(grown, items, count * item_size);
    return grown;
}

void arena_release(Arena *arena) {
    for (ArenaChunk *chunk = arena->chunks, *previous; chunk; chunk = previous) {
        previous = chunk->previous;
        free(chunk);
    }
    *arena = (Arena){0};
}
