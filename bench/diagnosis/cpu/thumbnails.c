// Blurs images through a scratch buffer. Page faults: the buffer is given back after each image.
#include <sys/mman.h>

#include "crew.h"

enum { WIDTH = 1536 };

static const uint8_t *image;
static uint16_t *scratch[MOST_THREADS];

static void prepare(void) {
    image = random_bytes(size * WIDTH + 2);
    for (int thread = 0; thread < threads; thread++)
        scratch[thread] = memset(untouched(size * WIDTH * 2), 1, size * WIDTH * 2);
}

static uint64_t pass(int thread, int number) {
    size_t pixels = chunk_of(size, thread, number) * WIDTH;
    uint16_t *across = scratch[thread];
    uint64_t brightness = 0;
    WARPGAUGE_REGION("blur");
    warpgauge_work((double)pixels);
    for (size_t i = 0; i < pixels; i++)
        across[i] = image[i] + 2 * image[i + 1] + image[i + 2];
    for (size_t i = WIDTH; i < pixels - WIDTH; i++)
        brightness += (across[i - WIDTH] + 2U * across[i] + across[i + WIDTH]) / 16;
    if (PLANTED)
        madvise(across, pixels * sizeof *across, MADV_DONTNEED);
    return brightness;
}
