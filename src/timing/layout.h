// Many parts in one piece of memory, each starting where a line of the host's cache does.
#pragma once

#include <stddef.h>

#include "base/bits.h"
#include "base/crew.h"

// Gives the offset of a new part, and adds it to the size of the whole.
static inline size_t make_room(size_t *size, size_t count, size_t item_bytes) {
    size_t offset = *size;
    *size += round_up(count * item_bytes, HOST_LINE_BYTES);
    return offset;
}

static inline void *part_of(void *whole, size_t offset) {
    return (char *)whole + offset;
}
