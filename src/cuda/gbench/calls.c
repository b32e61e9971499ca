#include "cuda/gbench/calls.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __x86_64__

enum { CALL = 0xe8, JUMP = 0xe9, BRANCH_BYTES = 5 };

typedef struct __attribute__((packed)) {
    uint8_t jump_through_next[6];
    void *target;
} FarJump;

// A direct call reaches 2 GiB. Below the object, since the heap grows above a program.
static FarJump *map_page_near(Code pages) {
    enum { STEP = 64 << 10, FARTHEST = 1 << 30 };
    for (size_t distance = STEP; distance < FARTHEST && distance < (uintptr_t)pages.start;
         distance += STEP) {
        void *page = mmap(pages.start - distance, (size_t)getpagesize(), PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
        if (page != MAP_FAILED)
            return page;
    }
    return NULL;
}

// Instructions are not decoded: other bytes would have to spell the exact 32-bit distance.
static void rewrite(Code pages, const uint8_t *original, const FarJump *jump) {
    for (uint8_t *at = pages.start; at + BRANCH_BYTES <= pages.start + pages.size; at++) {
        int32_t distance;
        memcpy(&distance, at + 1, sizeof distance);
        if ((*at != CALL && *at != JUMP) || distance != original - (at + BRANCH_BYTES))
            continue;
        distance = (int32_t)((intptr_t)jump - (intptr_t)(at + BRANCH_BYTES));
        memcpy(at + 1, &distance, sizeof distance);
    }
}

bool calls_divert(Code pages, const Diversion *diversions, size_t count) {
    FarJump *jumps = map_page_near(pages);
    if (!jumps)
        return false;
    for (size_t i = 0; i < count; i++)
        jumps[i] = (FarJump){{0xff, 0x25}, diversions[i].replacement};
    if (mprotect(jumps, (size_t)getpagesize(), PROT_READ | PROT_EXEC) ||
        mprotect(pages.start, pages.size, PROT_READ | PROT_WRITE | PROT_EXEC))
        return false;
    for (size_t i = 0; i < count; i++)
        if (diversions[i].original.size)
            rewrite(pages, diversions[i].original.start, &jumps[i]);
    return !mprotect(pages.start, pages.size, PROT_READ | PROT_EXEC);
}

#else

bool calls_divert(Code pages, const Diversion *diversions, size_t count) {
    (void)pages;
    (void)diversions;
    (void)count;
    return false;
}

#endif
