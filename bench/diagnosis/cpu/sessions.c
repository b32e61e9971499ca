// A server's table of sessions. Lock contention: a reply is signed before the lock is released.
#include "crew.h"

enum { SESSIONS = 1024, REPLY = 2048 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t keys[SESSIONS], uses[SESSIONS];
static const uint8_t *replies;

static void prepare(void) {
    for (int i = 0; i < SESSIONS; i++)
        keys[i] = next_random(&seed);
    replies = random_bytes(REPLY + SESSIONS);
}

static uint64_t sign(uint64_t key, const uint8_t *reply) {
    for (int i = 0; i < REPLY; i++)
        key = (key ^ reply[i]) * 0x100000001b3U;
    return key;
}

static uint64_t serve(size_t session) {
    pthread_mutex_lock(&lock);
    uses[session]++;
    uint64_t key = keys[session];
    if (!PLANTED)
        pthread_mutex_unlock(&lock);
    volatile uint64_t signature = sign(key, replies + session);
    if (PLANTED)
        pthread_mutex_unlock(&lock);
    return signature;
}

static uint64_t pass(int thread, int number) {
    size_t requests = chunk_of(size * 3 / 4, thread, number);
    uint64_t state = seed + (uint64_t)thread, digest = 0;
    WARPGAUGE_REGION("serve");
    warpgauge_work((double)requests);
    while (requests--)
        digest += serve(next_random(&state) % SESSIONS);
    return digest;
}
