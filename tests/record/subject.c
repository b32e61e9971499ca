// A program that does what its arguments say, in order.
//   begin NAME | end | work N | mark N | unmark       annotations
//   touch PAGES | spin MS | sleep MS | loop N         something to count
//   threads N ... join | repeat N ... again | fork ... wait | leave ... wait
//   meet | exec | exit N | abort | close | quit | read | grow FILE
#include <errno.h>
#include <perfpoint.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <warpgauge.h>

static char *program;
static pthread_barrier_t all_threads;
static _Thread_local long own_number = 1; // multiplies `touch`

static void touch(long pages) {
    size_t page = (size_t)getpagesize(), size = (size_t)pages * page;
    volatile char *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page)
        memory[at] = 1;
    munmap((void *)memory, size);
}

static double cpu_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void spin(long ms) {
    for (double end = cpu_ms() + (double)ms; cpu_ms() < end;)
        continue;
}

// Two instructions a turn, one of them a branch.
static void loop(long turns) {
#ifdef __x86_64__
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#else
    __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(turns) : : "cc");
#endif
}

// How many times this has been done before.
static long grow(const char *path) {
    FILE *file = fopen(path, "a");
    long before = ftell(file);
    fputc('.', file);
    fclose(file);
    return before;
}

static char **perform(char **word);

typedef struct {
    pthread_t thread;
    char **steps;
    long number, count;
} Worker;

// The youngest starts first.
static void *work(void *argument) {
    Worker *worker = argument;
    own_number = worker->number;
    usleep((useconds_t)(worker->count - worker->number) * 2000);
    return perform(worker->steps);
}

static char **in_threads(long count, char **steps) {
    Worker workers[64];
    void *rest = NULL;
    pthread_barrier_init(&all_threads, NULL, (unsigned)count);
    for (long i = 0; i < count; i++) {
        workers[i] = (Worker){.steps = steps, .number = i + 1, .count = count};
        pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    }
    for (long i = 0; i < count; i++)
        pthread_join(workers[i].thread, &rest);
    return rest;
}

static char **after(char **word, const char *closing) {
    while (strcmp(*word++, closing))
        continue;
    return word;
}

static char **in_child(char **steps, int waits) {
    int ready[2];
    char byte;
    if (pipe(ready))
        abort();
    if (!fork()) {
        perform(steps);
        close(ready[1]);
        if (!waits && read(STDIN_FILENO, &byte, 1) < 0)
            _exit(1);
        _exit(0);
    }
    close(ready[1]);
    if (read(ready[0], &byte, 1) || (waits && wait(NULL) < 0))
        abort();
    return after(steps, "wait");
}

// Gives the place after its arguments, or NULL for a step that takes none.
static char **perform_with(const char *step, char **word) {
    long number = *word ? strtol(*word, NULL, 10) : 0;
    if (!strcmp(step, "begin"))
        warpgauge_begin(*word);
    else if (!strcmp(step, "work"))
        warpgauge_work((double)number);
    else if (!strcmp(step, "mark"))
        perfpoint_START((int)number);
    else if (!strcmp(step, "touch"))
        touch(number * own_number);
    else if (!strcmp(step, "spin"))
        spin(number);
    else if (!strcmp(step, "sleep"))
        usleep((useconds_t)number * 1000);
    else if (!strcmp(step, "loop"))
        loop(number);
    else if (!strcmp(step, "grow"))
        warpgauge_work((double)grow(*word));
    else if (!strcmp(step, "exit"))
        exit((int)number);
    else if (!strcmp(step, "threads"))
        return in_threads(number, word + 1);
    else if (!strcmp(step, "repeat")) {
        while (number--)
            perform(word + 1);
        return after(word, "again");
    } else
        return NULL;
    return word + 1;
}

static char **perform(char **word) {
    while (*word) {
        char *step = *word++, **next = perform_with(step, word);
        if (next) {
            word = next;
        } else if (!strcmp(step, "end")) {
            errno = EDOM;
            warpgauge_end();
            if (errno != EDOM)
                abort();
        } else if (!strcmp(step, "unmark")) {
            perfpoint_END();
        } else if (!strcmp(step, "meet")) {
            pthread_barrier_wait(&all_threads);
        } else if (!strcmp(step, "fork") || !strcmp(step, "leave")) {
            word = in_child(word, *step == 'f');
        } else if (!strcmp(step, "exec")) {
            word[-1] = program;
            execv(program, word - 1);
        } else if (!strcmp(step, "abort")) {
            abort();
        } else if (!strcmp(step, "close")) {
            closefrom(3);
        } else if (!strcmp(step, "quit")) {
            pthread_exit(after(word, "join"));
        } else if (!strcmp(step, "read")) {
            warpgauge_work(getchar());
        } else {
            break; // join, again or wait
        }
    }
    return word;
}

int main(int argc, char **argv) {
    (void)argc;
    program = argv[0];
    touch(1); // so that no region pays for loading this code
    perform(argv + 1);
}
