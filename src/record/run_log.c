// The program can write anywhere in the log, so nothing in it is trusted.
#include "record/run_log.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/names.h"
#include "profile/pass_join.h"

const char *const standard_counters[] = {
    COUNTER_CPU_TIME, COUNTER_BLOCKED,     COUNTER_MINOR_FAULTS, COUNTER_MAJOR_FAULTS,
    COUNTER_WAITS,    COUNTER_PREEMPTIONS, COUNTER_REFERENCE};

static uint32_t first_page(const LogSettings *settings) {
    size_t bytes = sizeof(LogHeader);
    for (uint32_t i = 0; i < settings->patterns.count; i++)
        bytes += strlen(settings->patterns.items[i]) + 2;
    return (uint32_t)divide_up(bytes, LOG_PAGE_BYTES);
}

bool run_log_create(RunLog *log, const LogSettings *settings, const Execution *execution,
                    Error *error) {
    *log = (RunLog){.file = memfd_create("warpgauge-record", MFD_CLOEXEC)};
    LogHeader *header =
        log->file < 0 || ftruncate(log->file, LOG_BYTES)
            ? MAP_FAILED
            : mmap(NULL, LOG_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, log->file, 0);
    if (header == MAP_FAILED) {
        error_set(error, ERROR_SYSTEM,
                  "cannot set 1 GiB of addresses aside for the passes: %s; see `ulimit -v -f`",
                  strerror(errno));
        if (log->file >= 0)
            close(log->file);
        return false;
    }
    header->version = LOG_VERSION;
    header->event_count = execution->count;
    memcpy(header->events, execution->events, sizeof header->events);
    header->max_passes = settings->max_passes;
    header->first_file = settings->first_file;
    header->next_page = first_page(settings);
    header->pattern_count = settings->patterns.count;
    char *at = header->patterns;
    for (uint32_t i = 0; i < settings->patterns.count; i++)
        at = stpcpy(at + 1, settings->patterns.items[i]) + 1;
    log->header = header;
    snprintf(log->variable, sizeof log->variable, LOG_VARIABLE "=/proc/%d/fd/%d", getpid(),
             log->file);
    return true;
}

void run_log_close(RunLog *log) {
    if (!log->header)
        return;
    munmap(log->header, LOG_BYTES);
    close(log->file);
    log->header = NULL;
}

typedef struct {
    uint32_t offset; // first, here and below, for bsearch
    int32_t process_id, thread_id;
    uint32_t process, thread;
} KnownThread;

typedef struct {
    uint32_t offset, thread_offset;
    const char *name;
} KnownRegion;

typedef struct {
    Arena *arena;
    const char *log;
    const CountingPlan *plan;
    const Execution *execution;
    int *places; // of each of the plan's events in the group
    RunContents contents;
    LIST(KnownThread) threads;
    LIST(KnownRegion) regions;
    LIST(const PassEntry *) passes;
    NameTable tallies;
} Reading;

static void take_thread(Reading *reading, const ThreadEntry *entry, uint32_t offset) {
    *LIST_PUSH(reading->arena, reading->threads) =
        (KnownThread){offset, entry->process, entry->thread, 0, 0};
    reading->contents.stray_ends += entry->stray_ends;
    if (entry->counter_failure)
        reading->contents.counter_failure = entry->counter_failure;
}

static void take_region(Reading *reading, const RegionEntry *entry, size_t size, uint32_t offset) {
    size_t length = strnlen(entry->name, size - offsetof(RegionEntry, name));
    uint32_t index = names_find(&reading->tallies, entry->name, length);
    if (index == NAME_MISSING) {
        index = reading->contents.regions.count;
        const char *name = arena_string(reading->arena, entry->name, length);
        LIST_PUSH(reading->arena, reading->contents.regions)->name = name;
        names_put(&reading->tallies, reading->arena, name, length, index);
    }
    RegionTally *tally = &reading->contents.regions.items[index];
    tally->ended += entry->ended;
    tally->unfinished += entry->begun - MIN(entry->ended, entry->begun);
    tally->unmeasured += entry->unmeasured;
    *LIST_PUSH(reading->arena, reading->regions) =
        (KnownRegion){offset, entry->thread, tally->name};
}

static bool read_page(Reading *reading, const LogPage *page) {
    uint64_t used = atomic_load_explicit(&page->used, memory_order_acquire);
    if (used > sizeof page->entries)
        return false;
    for (uint64_t at = 0; at < used;) {
        const void *entry = page->entries + at;
        EntryHead head = *(const EntryHead *)entry;
        uint32_t offset = (uint32_t)((const char *)entry - reading->log);
        if (head.size % sizeof(uint64_t) || head.size > used - at)
            return false;
        if (head.kind == ENTRY_THREAD && head.size == sizeof(ThreadEntry))
            take_thread(reading, entry, offset);
        else if (head.kind == ENTRY_REGION && head.size > sizeof(RegionEntry))
            take_region(reading, entry, head.size, offset);
        else if (head.kind == ENTRY_PASS && head.size == pass_entry_size(reading->execution->count))
            *LIST_PUSH(reading->arena, reading->passes) = entry;
        else
            return false;
        at += head.size;
    }
    return true;
}

static int compare_offsets(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

#define FIND_ENTRY(list, offset)                                                                   \
    ((list).count ? bsearch(&(uint32_t){offset}, (list).items, (list).count, sizeof *(list).items, \
                            compare_offsets)                                                       \
                  : NULL)

// The kernel hands out numbers in order, and starts again from low ones. So unlike the order of
// their first passes, this is the order in which threads were created, in every execution.
static int compare_ages(const void *left, const void *right, void *launcher) {
    const KnownThread *a = left, *b = right;
    bool is_same_process = a->process_id == b->process_id;
    uint32_t first = is_same_process ? (uint32_t)a->process_id : *(uint32_t *)launcher;
    uint32_t one = (uint32_t)(is_same_process ? a->thread_id : a->process_id) - first;
    uint32_t other = (uint32_t)(is_same_process ? b->thread_id : b->process_id) - first;
    return (one > other) - (one < other);
}

static bool is_running(int32_t process) {
    char path[32], line[512] = "";
    snprintf(path, sizeof path, "/proc/%d/maps", process);
    FILE *maps = fopen(path, "re");
    bool has_log = false;
    while (maps && !has_log && fgets(line, sizeof line, maps))
        has_log = strstr(line, "memfd:warpgauge-record");
    if (maps)
        fclose(maps);
    return has_log;
}

static void number_threads(Reading *reading) {
    KnownThread *threads = reading->threads.items;
    uint32_t count = reading->threads.count, launcher = (uint32_t)getpid();
    if (!count)
        return;
    qsort_r(threads, count, sizeof *threads, compare_ages, &launcher);
    for (uint32_t i = 0; i < count; i++) {
        bool is_first = !i || threads[i].process_id != threads[i - 1].process_id;
        threads[i].process = i ? threads[i - 1].process + is_first : 0;
        threads[i].thread =
            is_first ? 0
                     : threads[i - 1].thread + (threads[i].thread_id != threads[i - 1].thread_id);
        if (is_first && is_running(threads[i].process_id))
            reading->contents.survivor = threads[i].process_id;
    }
    qsort(threads, count, sizeof *threads, compare_offsets);
}

static const double *counts_of(Reading *reading, const PassEntry *entry) {
    const uint64_t *changes = entry->changes;
    uint32_t events = reading->plan->events.count;
    double *counts = ARENA_NEW(reading->arena, double, STANDARD_COUNTERS + events);
    // CPU time is read outside the wall clock, and so takes in some of our own.
    double wall = (double)changes[GAUGE_WALL_NS];
    double cpu = fmin(fmax((double)(int64_t)changes[GAUGE_CPU_NS], 0), wall);
    double asleep =
        entry->has_queued ? fmax(wall - cpu - (double)changes[GAUGE_QUEUED_NS], 0) : NAN;
    counts[0] = cpu;
    counts[1] = changes[GAUGE_WAITS] ? asleep : 0;
    for (Gauge gauge = GAUGE_MINOR_FAULTS; gauge <= GAUGE_PREEMPTIONS; gauge++)
        counts[2 + gauge - GAUGE_MINOR_FAULTS] = (double)changes[gauge];
    counts[STANDARD_COUNTERS - 1] = (double)entry->reference_ns;
    bool is_counted = entry->has_events && !changes[GAUGE_UNCOUNTED_NS];
    reading->contents.uncounted += entry->has_events && !is_counted;
    for (uint32_t i = 0; i < events; i++)
        counts[STANDARD_COUNTERS + i] =
            is_counted && reading->places[i] >= 0
                ? (double)changes[GAUGE_FIRST_EVENT + reading->places[i]]
                : NAN;
    return counts;
}

static bool take_pass(Reading *reading, const PassEntry *entry, uint64_t first_ns) {
    const KnownRegion *region = FIND_ENTRY(reading->regions, entry->region);
    const KnownRegion *caller = FIND_ENTRY(reading->regions, entry->caller);
    const KnownThread *thread = region ? FIND_ENTRY(reading->threads, region->thread_offset) : NULL;
    if (!thread)
        return false;
    Pass pass = {.region = region->name,
                 .caller = caller ? caller->name : NULL,
                 .depth = entry->depth,
                 .process = thread->process,
                 .thread = thread->thread,
                 .start_ns = (double)(entry->start_ns - first_ns),
                 .time_ns = (double)entry->changes[GAUGE_WALL_NS],
                 .work = entry->work < 1e99 ? entry->work : NAN,
                 .counts = counts_of(reading, entry)};
    *LIST_PUSH(reading->arena, reading->contents.passes.passes) = pass;
    return true;
}

static int compare_times(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

// Of one process and region. A thread is using it from its first pass to the end of its last.
static void count_threads(Pass *passes, uint32_t count, double *starts, double *ends) {
    uint32_t spans = 0, most = 1;
    for (uint32_t i = 0; i < count; i++) {
        if (!i || passes[i].thread != passes[i - 1].thread) {
            starts[spans] = passes[i].start_ns;
            ends[spans++] = 0;
        }
        ends[spans - 1] = MAX(ends[spans - 1], passes[i].start_ns + passes[i].time_ns);
    }
    qsort(starts, spans, sizeof *starts, compare_times);
    qsort(ends, spans, sizeof *ends, compare_times);
    for (uint32_t begun = 0, ended = 0; begun < spans; begun++) {
        while (ended < begun && ends[ended] < starts[begun])
            ended++;
        most = MAX(most, begun + 1 - ended);
    }
    for (uint32_t i = 0; i < count; i++)
        passes[i].threads = most;
}

static void take_passes(Reading *reading) {
    Passes *passes = &reading->contents.passes;
    uint64_t first_ns = UINT64_MAX;
    for (uint32_t i = 0; i < reading->passes.count; i++)
        first_ns = MIN(first_ns, reading->passes.items[i]->start_ns);
    for (uint32_t i = 0; i < reading->passes.count; i++)
        reading->contents.is_damaged |= !take_pass(reading, reading->passes.items[i], first_ns);
    passes_sort_by_key(passes);
    double *starts = ARENA_NEW(reading->arena, double, reading->threads.count + 1);
    double *ends = ARENA_NEW(reading->arena, double, reading->threads.count + 1);
    Pass *all = passes->passes.items;
    for (uint32_t first = 0, next = 0; first < passes->passes.count; first = next) {
        while (next < passes->passes.count && all[next].region == all[first].region &&
               all[next].process == all[first].process)
            next++;
        count_threads(all + first, next - first, starts, ends);
    }
}

static bool flag_at(const void *flag) {
    return *(const volatile char *)flag;
}

RunContents run_log_read(const RunLog *log, const LogSettings *settings, const CountingPlan *plan,
                         const Execution *execution, Arena *arena) {
    const LogHeader *header = log->header;
    Reading reading = {arena, (const char *)header, plan, execution,
                       .places = ARENA_NEW(arena, int, plan->events.count + 1)};
    RunContents *contents = &reading.contents;
    for (uint32_t i = 0; i < STANDARD_COUNTERS; i++)
        *LIST_PUSH(arena, contents->passes.counters) = standard_counters[i];
    for (uint32_t i = 0; i < plan->events.count; i++) {
        *LIST_PUSH(arena, contents->passes.counters) = plan->events.items[i].name;
        reading.places[i] = execution_find(execution, &plan->events.items[i].code);
    }
    uint32_t pages = MIN(header->next_page, LOG_BYTES / LOG_PAGE_BYTES);
    contents->is_damaged = header->version != LOG_VERSION;
    for (uint32_t page = first_page(settings); page < pages && !contents->is_damaged; page++)
        contents->is_damaged = !read_page(&reading, (const LogPage *)header + page);
    number_threads(&reading);
    take_passes(&reading);
    contents->is_full = flag_at((const void *)&header->is_full);
    contents->saw_instrumented_code = flag_at((const void *)&header->saw_instrumented_code);
    contents->saw_stripped_code = flag_at((const void *)&header->saw_stripped_code);
    contents->is_found = ARENA_NEW(arena, bool, settings->patterns.count + 1);
    const char *found = header->patterns;
    for (uint32_t i = 0; i < settings->patterns.count; i++) {
        contents->is_found[i] = *found;
        found += strlen(settings->patterns.items[i]) + 2;
    }
    return *contents;
}
