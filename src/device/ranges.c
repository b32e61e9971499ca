#include "device/ranges.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/pytorch.h"
#include "metrics/channel.h"

typedef struct {
    RegionRecord record;
    MetricTotal total;
} Launches;

typedef struct {
    uint64_t id, thread; // the thread is 0 for a started range
    const char *domain;
    size_t references;
    bool is_repeat;     // inside a range of its own name, which stands for both
    Launches *launches; // NULL until there is one
    const char *own_name;
    char name[];
} Range;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static PointerList open_ranges; // oldest first
static atomic_bool is_used;
static uint64_t last_id;
static _Thread_local uint64_t this_thread;
// PyTorch runs a backward pass on a thread of its own, while the caller waits. That thread borrows
// the ranges of the caller, which is taken to be the last other thread to have launched a kernel.
static _Thread_local bool is_borrower;
static uint64_t lender;

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void give_lock(void) {
    pthread_mutex_unlock(&lock);
}

// The parent reports the launches that it made.
static void start_forked_child(void) {
    for (size_t i = 0; i < open_ranges.count; i++) {
        Range *range = open_ranges.items[i];
        free(range->launches);
        range->launches = NULL;
    }
    give_lock();
}

static void prepare(void) {
    pthread_atfork(take_lock, give_lock, start_forked_child);
    is_used = true;
}

static void enter(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    take_lock();
    if (this_thread)
        return;
    this_thread = ++last_id;
    is_borrower = pytorch_is_autograd_thread();
    if (!lender && !is_borrower)
        lender = this_thread;
}

static void complain_of_memory(void) {
    channel_notice(NOTICE_FAULT, "the host ran out of memory for an NVTX range");
}

static void release(Range *range) {
    if (--range->references)
        return;
    if (range->launches) {
        range->launches->record.metrics = range->launches->total.values;
        channel_send_region(&range->launches->record);
    }
    free(range->launches);
    free(range);
}

static Range *open_range(const char *domain, const char *name, uint64_t thread) {
    size_t prefix = domain ? strlen(domain) + 1 : 0, size = prefix + strlen(name) + 1;
    Range *range = malloc(sizeof *range + size);
    if (!range || !list_push(&open_ranges, range)) {
        free(range);
        complain_of_memory();
        return NULL;
    }
    *range = (Range){.id = ++last_id, .thread = thread, .domain = domain, .references = 1};
    (void)snprintf(range->name, size, "%s%s%s", domain ? domain : "", domain ? "@" : "", name);
    pytorch_remove_counters(range->name + prefix);
    range->own_name = range->name + prefix;
    return range;
}

static void close_range(Range *range) {
    list_remove(&open_ranges, range);
    release(range);
}

static bool is_on_stack(const Range *range, const char *domain) {
    return range->thread == this_thread && range->domain == domain;
}

static bool covers_this_thread(const Range *range) {
    return range->thread == this_thread || (is_borrower && range->thread == lender);
}

int range_push(const char *domain, const char *name) {
    enter();
    Range *range = open_range(domain, name, this_thread);
    int depth = range ? 0 : -1;
    for (size_t i = 0; range && i + 1 < open_ranges.count; i++) {
        const Range *outer = open_ranges.items[i];
        depth += is_on_stack(outer, domain);
        range->is_repeat |= outer->thread && covers_this_thread(outer) && outer->domain == domain &&
                            !strcmp(outer->name, range->name);
    }
    give_lock();
    return depth;
}

int range_pop(const char *domain) {
    enter();
    Range *innermost = NULL;
    int depth = -1;
    for (size_t i = 0; i < open_ranges.count; i++)
        if (is_on_stack(open_ranges.items[i], domain)) {
            innermost = open_ranges.items[i];
            depth++;
        }
    if (innermost)
        close_range(innermost);
    give_lock();
    return depth;
}

uint64_t range_start(const char *domain, const char *name) {
    enter();
    const Range *range = open_range(domain, name, 0);
    uint64_t id = range ? range->id : 0;
    give_lock();
    return id;
}

void range_end(uint64_t id) {
    enter();
    for (size_t i = 0; i < open_ranges.count; i++) {
        Range *range = open_ranges.items[i];
        if (range->id == id && !range->thread) {
            close_range(range);
            break;
        }
    }
    give_lock();
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(left, right);
}

const char *ranges_keep_text(const char *text) {
    static void *tree;
    char *copy = strdup(text);
    enter();
    char **node = copy ? tsearch(copy, &tree, compare_texts) : NULL;
    const char *kept = node ? *node : NULL;
    give_lock();
    if (kept != copy)
        free(copy);
    return kept; // NOLINT(clang-analyzer-unix.Malloc): the tree holds the copy
}

static bool hold(PointerList *ranges, Range *range) {
    if (!list_push(ranges, range))
        return false;
    range->references++;
    return true;
}

bool ranges_of_this_thread(PointerList *ranges, bool is_for_kernel) {
    if (!is_used)
        return true;
    enter();
    if (is_for_kernel && !is_borrower)
        lender = this_thread;
    bool ok = true;
    for (size_t i = 0; ok && i < open_ranges.count; i++) {
        Range *range = open_ranges.items[i];
        if (!range->is_repeat && (!range->thread || covers_this_thread(range)))
            ok = hold(ranges, range);
    }
    give_lock();
    return ok;
}

bool ranges_copy(PointerList *ranges, const PointerList *original) {
    if (!original->count)
        return true;
    enter();
    bool ok = true;
    for (size_t i = 0; ok && i < original->count; i++)
        ok = hold(ranges, original->items[i]);
    give_lock();
    return ok;
}

void ranges_release(PointerList *ranges) {
    if (!ranges->count)
        return;
    enter();
    while (ranges->count)
        release(ranges->items[--ranges->count]);
    give_lock();
    list_release(ranges);
}

bool ranges_include(const PointerList *ranges, const char *name) {
    for (size_t i = 0; i < ranges->count; i++) {
        const Range *range = ranges->items[i];
        if (!strcmp(range->name, name) || !strcmp(range->own_name, name))
            return true;
    }
    return false;
}

static void add_launch(Range *range, const LaunchRecord *launch, const MetricValues *values) {
    if (!range->launches) {
        range->launches = calloc(1, sizeof *range->launches);
        if (!range->launches) {
            complain_of_memory();
            return;
        }
        range->launches->record = (RegionRecord){.name = range->name,
                                                 .device = launch->device,
                                                 .stream = launch->stream,
                                                 .start_ns = launch->start_ns};
    }
    RegionRecord *record = &range->launches->record;
    record->start_ns = MIN(record->start_ns, launch->start_ns);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        record->projected[metric] |= launch->projected[metric];
    metric_total_add(&range->launches->total, values);
}

void ranges_add_launch(const PointerList *ranges, const LaunchRecord *launch, bool lacks_time) {
    if (!ranges->count)
        return;
    MetricValues values = launch->metrics;
    metric_put(&values, METRIC_REGION_LAUNCHES, 1);
    if (lacks_time)
        metric_put(&values, METRIC_UNTIMED_LAUNCHES, 1);
    enter();
    for (size_t i = 0; i < ranges->count; i++)
        add_launch(ranges->items[i], launch, &values);
    give_lock();
}

// Ranges that the program never closed end with it.
__attribute__((destructor)) static void close_at_exit(void) {
    if (!is_used)
        return;
    enter();
    while (open_ranges.count)
        close_range(list_last(&open_ranges));
    give_lock();
}
