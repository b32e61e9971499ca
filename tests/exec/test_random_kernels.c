// Every way of running a kernel must agree with counting on one thread. Its arguments, if any, are
// the first seed and how many to try.
#include <inttypes.h>
#include <stdlib.h>

#include "exec/random_kernel.h"
#include "support/rig.h"
#include "support/unit.h"

static uint64_t first_seed = 1, seed_count = 24;

typedef struct {
    const char *name;
    RigOptions options;
    TimingWish wish;
} Way;

typedef struct {
    RigResult result;
    uint64_t memory;
} Outcome;

static BatchCounts batches;

static Outcome run_in(const RandomKernel *kernel, Way way) {
    way.options.settings[0] = "sms=2";
    way.options.settings[1] = "l2_kib=320";
    Rig *rig = rig_open(way.options);
    struct {
        uint32_t *buffers[RANDOM_BUFFERS];
        char table[64];
    } parameters = {.table = "what the kernel reads as a structure among its parameters"};
    enum { WORDS = RANDOM_BUFFER_BYTES / sizeof(uint32_t) };
    for (unsigned i = 0; i < RANDOM_BUFFERS; i++)
        parameters.buffers[i] = rig_allocate(rig, RANDOM_BUFFER_BYTES);
    for (uint32_t i = 0; i < WORDS; i++)
        parameters.buffers[0][i] = parameters.buffers[2][i] = i * 0x9e3779b1U;
    RigLaunch launch = {.grid.x = kernel->blocks,
                        .block.x = kernel->threads,
                        .parameters = &parameters,
                        .wish = way.wish};
    Outcome outcome = {*rig_try(rig, kernel->ptx.bytes, launch), 0};
    if (outcome.result.refusal)
        fail_msg("%s", outcome.result.message);
    for (unsigned buffer = 0; buffer < RANDOM_BUFFERS; buffer++)
        for (uint32_t i = 0; i < WORDS; i++)
            outcome.memory = hash_mix(outcome.memory, parameters.buffers[buffer][i]);
    batches.kept += rig_batches(rig).kept;
    batches.dropped += rig_batches(rig).dropped;
    rig_close(rig);
    return outcome;
}

// A message's first line has addresses, which here are the host's. Only the general handlers count
// L1's passes for a wide run that straddles lines; otherwise the survey estimates them.
static const char *difference(const Outcome *plain, const Outcome *other, bool is_general) {
    const RigResult *a = &plain->result, *b = &other->result;
    if (a->fault != b->fault ||
        (a->fault && strcmp(strchr(a->message, '\n'), strchr(b->message, '\n')) != 0))
        return "the fault";
    if (plain->memory != other->memory)
        return "memory";
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (a->metrics.present[metric] && a->metrics.value[metric] != b->metrics.value[metric] &&
            !(is_general && metric == METRIC_WORK_L1))
            return metric_info[metric].name;
    return NULL;
}

static Outcome compare(uint64_t seed, const RandomKernel *kernel, const Outcome *plain, Way way) {
    Outcome outcome = run_in(kernel, way);
    const char *what = difference(plain, &outcome, way.options.general);
    if (what)
        fail_msg("seed %" PRIu64 ", %s: %s differs", seed, way.name, what);
    return outcome;
}

static void all_ways_agree(void **state) {
    (void)state;
    uint64_t ended = 0;
    for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed++) {
        RandomKernel kernel = random_kernel(seed);
        uint32_t threads = 2 + seed % 3;
        TimingWish wish = seed % 2 ? TIME_ALWAYS : TIME_IF_UNCERTAIN;
        Outcome plain = run_in(&kernel, (Way){0});
        compare(seed, &kernel, &plain, (Way){"general", .options.general = true});
        compare(seed, &kernel, &plain, (Way){"threads", .options.threads = threads});
        compare(seed, &kernel, &plain,
                (Way){"portable or general on threads",
                      .options = {.portable = true, .general = seed % 4 < 2, .threads = threads}});
        Outcome timed = compare(seed, &kernel, &plain, (Way){"timed", {.timed = true}, wish});
        compare(seed, &kernel, &timed,
                (Way){"timed on threads", {.timed = true, .threads = threads}, wish});
        ended += plain.result.ran;
        text_release(&kernel.ptx);
    }
    print_message("%" PRIu64 " kernels ended; %" PRIu64 " batches were kept, and %" PRIu64
                  " dropped\n",
                  ended, batches.kept, batches.dropped);
    assert_true(2 * ended > seed_count);
    assert_true(batches.kept > seed_count && batches.dropped > seed_count / 4);
}

int main(int count, char **arguments) {
    if (count == 3) {
        first_seed = strtoull(arguments[1], NULL, 10);
        seed_count = strtoull(arguments[2], NULL, 10);
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(all_ways_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
