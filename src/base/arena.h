// A bump allocator: many allocations, released together. A zeroed Arena is ready to use.
#pragma once

#include <stddef.h>

#include "base/error.h"

typedef struct {
    struct ArenaChunk *chunks;
    char *next, *end;
    Escape *escape; // where to go when memory runs out; without one, allocation returns NULL
} Arena;

// Zeroed memory for `count` items, aligned for any ordinary type.
void *arena_allocate(Arena *arena, size_t count, size_t item_size);
char *arena_string(Arena *arena, const char *text, size_t length);
// NULL stays NULL.
const char *arena_copy(Arena *arena, const char *text);
void arena_release(Arena *arena);

#define ARENA_NEW(arena, Type, count) ((Type *)arena_allocate(arena, count, sizeof(Type)))

// A growing array in an arena that has an escape. Growing moves the items.
#define LIST(Type)                                                                                 \
    struct {                                                                                       \
        Type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }

// Appends a zeroed item and gives its address.
#define LIST_PUSH(arena, list)                                                                     \
    ((list).items = arena_make_room(arena, (list).items, (list).count, &(list).capacity,           \
                                    sizeof *(list).items),                                         \
     &(list).items[(list).count++])

void *arena_make_room(Arena *arena, void *items, uint32_t count, uint32_t *capacity,
                      size_t item_size);
