// Each worker takes jobs from a queue of its own, which has a lock so that others could steal them.
// False sharing: the queues lose their padding.
#include <stdatomic.h>

#include "crew.h"

enum { JOB_BYTES = 48 };

typedef struct {
    _Alignas(PLANTED ? 4 : 2 * LINE) atomic_flag is_locked;
    uint32_t next, end;
} Queue;

static _Alignas(2 * LINE) Queue queues[MOST_THREADS];
static const uint8_t *jobs;

static void prepare(void) {
    jobs = random_bytes(30 * size * JOB_BYTES);
}

static const uint8_t *take(Queue *queue) {
    while (atomic_flag_test_and_set_explicit(&queue->is_locked, memory_order_acquire))
        continue;
    const uint8_t *job = queue->next < queue->end ? jobs + queue->next++ * JOB_BYTES : NULL;
    atomic_flag_clear_explicit(&queue->is_locked, memory_order_release);
    return job;
}

static uint64_t pass(int thread, int number) {
    Queue *own = &queues[thread];
    own->next = 0;
    own->end = (uint32_t)chunk_of(30 * size, thread, number);
    uint64_t digest = 0;
    WARPGAUGE_REGION("drain");
    warpgauge_work(own->end);
    for (const uint8_t *job; (job = take(own));)
        for (int i = 0; i < JOB_BYTES; i++)
            digest = (digest ^ job[i]) * 0x100000001b3U;
    return digest;
}
