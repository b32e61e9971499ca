// Threads that share out tasks with their caller, fit to live in someone else's process: they start
// when first needed, take no signals, and compute in the default floating-point mode. A forked
// child has none of them, and does all tasks itself.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_CREW = 256 };
// Data that different threads write belongs in different lines of the host's cache.
enum { HOST_LINE_BYTES = 64 };

// NULL is a crew too: the caller alone.
typedef struct Crew Crew;

// `size` includes the caller. NULL for a size of 1, or when memory runs out.
Crew *crew_create(uint32_t size);
void crew_destroy(Crew *crew);
// Ends its threads, between runs and errands. New ones start when they are next needed.
void crew_dismiss(Crew *crew);

uint32_t crew_size(const Crew *crew);

// `worker` is below the crew's size, 0 for the caller, and never the same for two tasks at once.
typedef void CrewTask(void *context, uint32_t index, uint32_t worker);

// Returns when all tasks are done. They are claimed in order by whoever is free, so a thread that
// gets no processor delays nobody unless it holds one, and a task must never wait for a later one.
// One thread at a time may call this, and no task may. Waking the crew costs some microseconds.
void crew_run(Crew *crew, uint32_t count, CrewTask *task, void *context);

// An errand runs beside the caller and its runs, on the first thread that is free. There is one at
// a time: offering does nothing until the last has been done or recalled. Recalling waits for one
// that has begun, and withdraws one that has not.
typedef void CrewErrand(void *context);
void crew_offer(Crew *crew, CrewErrand *errand, void *context);
void crew_recall(Crew *crew);

// Whether the caller would now be left to work alone: the machine is so crowded that waiting for
// the threads has lately cost more than they gave.
bool crew_is_resting(Crew *crew);
// For tests, which must use the threads whatever the load.
void crew_forbid_rest(Crew *crew);

// The threads that it has now, and the CPU time that all it ever had have used.
uint32_t crew_threads(const Crew *crew);
uint64_t crew_cpu_ns(const Crew *crew);
