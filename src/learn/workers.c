#include "learn/workers.h"

#include <pthread.h>
#include <sched.h>

#include "base/bits.h"

typedef struct {
    Task *task;
    void *context;
    uint32_t tasks;
    _Atomic uint32_t next_task, next_worker;
} Queue;

static void *work(void *argument) {
    Queue *queue = argument;
    uint32_t worker = queue->next_worker++;
    for (uint32_t task; (task = queue->next_task++) < queue->tasks;)
        queue->task(queue->context, task, worker);
    return NULL;
}

void workers_run(uint32_t workers, uint32_t tasks, Task *task, void *context) {
    Queue queue = {.task = task, .context = context, .tasks = tasks};
    pthread_t threads[MAX_WORKERS];
    uint32_t started = 0;
    while (started + 1 < MIN(MIN(workers, tasks), MAX_WORKERS) &&
           !pthread_create(&threads[started], NULL, work, &queue))
        started++;
    work(&queue);
    while (started)
        pthread_join(threads[--started], NULL);
}

uint32_t workers_available(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed))
        return 1;
    return (uint32_t)MIN(CPU_COUNT(&allowed), MAX_WORKERS);
}
