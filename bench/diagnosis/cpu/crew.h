// What the programs share. Each is run as `PROGRAM THREADS SIZE SEED`, and is built twice: as it
// should be, and with PLANTED set to 1, which makes one mistake that leaves its results the same.
#pragma once

#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <warpgauge.h>

// A neighbour on a shared machine can slow all of a 10 ms run by half. So a program whose mistake
// is small runs for longer, and has some undisturbed passes.
#ifndef PASSES
#define PASSES 40
#endif

enum { MOST_THREADS = 64, LINE = 64 };

static int threads;
static size_t size; // from 50 to 200
static uint64_t seed;

// The program defines these. `prepare` runs before the threads start, and `pass` PASSES times on
// each.
static void prepare(void);
static uint64_t pass(int thread, int number);

static inline uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}

static inline void *untouched(size_t bytes) {
    void *memory = aligned_alloc(4096, (bytes / 4096 + 1) * 4096);
    if (!memory)
        abort();
    return memory;
}

static inline uint8_t *random_bytes(size_t count) {
    uint8_t *bytes = untouched(count);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)next_random(&seed);
    return bytes;
}

// Chunks differ, as requests do: from three quarters of `most` to all of it.
static inline size_t chunk_of(size_t most, int thread, int number) {
    uint64_t state = seed + (uint64_t)(thread * PASSES + number) * 0x9e3779b97f4a7c15U;
    return most - next_random(&state) % (most / 4 + 1);
}

// Threads are spread from the first allowed processor to the last, and so over all sockets.
static void pin(int thread, const cpu_set_t *allowed) {
    int place = threads > 1 ? thread * (CPU_COUNT(allowed) - 1) / (threads - 1) : 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, allowed) && !place--) {
            cpu_set_t own;
            CPU_ZERO(&own);
            CPU_SET(cpu, &own);
            sched_setaffinity(0, sizeof own, &own);
        }
}

typedef struct {
    pthread_t handle;
    int number;
    uint64_t result;
    const cpu_set_t *allowed;
    pthread_barrier_t *start;
} Worker;

static void *work(void *argument) {
    Worker *worker = argument;
    pin(worker->number, worker->allowed);
    pthread_barrier_wait(worker->start);
    uint64_t result = 0;
    for (int number = 0; number < PASSES; number++)
        result += pass(worker->number, number);
    worker->result = result;
    return NULL;
}

int main(int argc, char **argv) {
    threads = argc == 4 ? (int)strtol(argv[1], NULL, 10) : 0;
    if (threads < 1 || threads > MOST_THREADS) {
        fprintf(stderr, "usage: %s THREADS SIZE SEED\n", argv[0]);
        return 2;
    }
    size = strtoul(argv[2], NULL, 10);
    seed = strtoull(argv[3], NULL, 10);
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    pin(0, &allowed);
    prepare();
    Worker workers[MOST_THREADS];
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, (unsigned)threads);
    for (int i = 0; i < threads; i++) {
        workers[i] = (Worker){.number = i, .allowed = &allowed, .start = &start};
        pthread_create(&workers[i].handle, NULL, work, &workers[i]);
    }
    uint64_t result = 0;
    for (int i = 0; i < threads; i++) {
        pthread_join(workers[i].handle, NULL);
        result += workers[i].result;
    }
    printf("%llu\n", (unsigned long long)result);
}
