// Independent tasks, shared among threads.
#pragma once

#include <stdint.h>

enum { MAX_WORKERS = 256 };

// `worker` is below the number of workers, and no two tasks run with the same one at once.
typedef void Task(void *context, uint32_t task, uint32_t worker);

// The caller is one of the workers, so all tasks are done even if no thread can be started.
void workers_run(uint32_t workers, uint32_t tasks, Task *task, void *context);

// The processors that this process may use.
uint32_t workers_available(void);
