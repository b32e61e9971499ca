// Splits text into words and hashes them. True sharing: progress is published after every word, and
// not after every chunk.
#include <stdatomic.h>

#include "crew.h"

static _Alignas(2 * LINE) atomic_size_t words_done;
static _Alignas(2 * LINE) uint8_t *text;

static void prepare(void) {
    text = random_bytes(1500 * size);
    for (size_t i = 0; i < 1500 * size; i++)
        text[i] = text[i] < 24 ? ' ' : 'a' + text[i] % 26;
}

static uint64_t pass(int thread, int number) {
    size_t length = chunk_of(1500 * size, thread, number), words = 0;
    uint64_t digest = 0, hash = 0;
    WARPGAUGE_REGION("tokenize");
    warpgauge_work((double)length);
    for (const uint8_t *at = text, *end = at + length; at < end; at++) {
        if (*at != ' ') {
            hash = (hash ^ *at) * 0x100000001b3U;
            continue;
        }
        digest += hash;
        hash = 0;
        if (PLANTED)
            words_done++;
        else
            words++;
    }
    words_done += words;
    return digest;
}
