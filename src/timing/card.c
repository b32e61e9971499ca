#include "timing/card.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// Tags and SM state are read all over, so huge pages pay, except for sizes at which they would
// commit much more memory than a launch touches.
enum { LEAST_HUGE_BYTES = 4 << 20, MOST_HUGE_BYTES = 48 << 20 };

static Workspace map_zeros(size_t size) {
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return (Workspace){0};
    if (size >= LEAST_HUGE_BYTES && size <= MOST_HUGE_BYTES)
        madvise(bytes, size, MADV_HUGEPAGE);
    return (Workspace){bytes, size};
}

static void unmap(Workspace workspace) {
    if (workspace.bytes)
        munmap(workspace.bytes, workspace.size);
}

Card *card_create(const Gpu *gpu, Error *error) {
    Cache l2 = l2_shape(gpu);
    Card *card = malloc(sizeof *card);
    Workspace tags = map_zeros(cache_bytes(&l2));
    if (!card || !tags.bytes) {
        free(card);
        unmap(tags);
        error_no_memory(error);
        return NULL;
    }
    cache_attach(&l2, tags.bytes);
    *card = (Card){.gpu = *gpu, .l2 = l2};
    return card;
}

void card_destroy(Card *card) {
    if (!card)
        return;
    unmap((Workspace){card->l2.sets, cache_bytes(&card->l2)});
    unmap(card->spare);
    free(card);
}

void card_empty_l2(Card *card) {
    card->is_cold = true;
    memset(card->l2.sets, 0, card->l2.set_count * sizeof(CacheSet));
}

Workspace card_borrow(Card *card, size_t size) {
    Workspace workspace = card->spare;
    card->spare = (Workspace){0};
    if (workspace.size >= size)
        return workspace;
    unmap(workspace);
    return map_zeros(size);
}

void card_take_back(Card *card, Workspace workspace) {
    unmap(card->spare);
    card->spare = workspace;
}
