#include "profile/streams.h"

#include <math.h>

// After a longer gap the host was doing something other than launching.
static const double longest_gap_ns = 100e3;

enum { DEVICE_KEY = 1, STREAM_KEY, KERNEL_KEY };

// `count` for a key that is new, whose item the caller then pushes.
static uint32_t index_of(Streams *streams, Arena *arena, const uint64_t *key, size_t words,
                         uint32_t count) {
    size_t length = words * sizeof *key;
    uint32_t index = names_find(&streams->by_key, (const char *)key, length);
    if (index != NAME_MISSING)
        return index;
    names_put(&streams->by_key, arena, arena_string(arena, (const char *)key, length), length,
              count);
    return count;
}

static double *end_of_work(Streams *streams, Arena *arena, const Sample *sample) {
    const uint64_t key[] = {sample->device};
    uint32_t index = index_of(streams, arena, key, DEVICE_KEY, streams->ends_ns.count);
    if (index == streams->ends_ns.count)
        *LIST_PUSH(arena, streams->ends_ns) = NAN;
    return &streams->ends_ns.items[index];
}

// How long the device had been idle; 0 where that is not known.
static double gap_before(Streams *streams, Arena *arena, const Sample *sample) {
    double *end_ns = end_of_work(streams, arena, sample), gap_ns = sample->start_ns - *end_ns;
    *end_ns = fmax(*end_ns, sample->start_ns + sample->metrics.value[METRIC_TIME_NS]);
    return gap_ns > 0 && gap_ns < longest_gap_ns ? gap_ns : 0;
}

void streams_skip(Streams *streams, Arena *arena, const Sample *sample) {
    *end_of_work(streams, arena, sample) = NAN;
}

void streams_add(Streams *streams, Arena *arena, const Sample *sample,
                 const struct KernelSummary *kernel) {
    const MetricValues *values = &sample->metrics;
    if (!values->present[METRIC_TIME_NS]) {
        streams_skip(streams, arena, sample);
        return;
    }
    const uint64_t key[] = {sample->device, sample->stream, (uintptr_t)kernel};
    double time_ns = values->value[METRIC_TIME_NS];
    double gap_ns = streams->starts_are_rough ? 0 : gap_before(streams, arena, sample);
    if (!kernel)
        return;
    uint32_t index = index_of(streams, arena, key, STREAM_KEY, streams->list.count);
    if (index == streams->list.count)
        *LIST_PUSH(arena, streams->list) =
            (StreamSummary){.device = sample->device, .stream = sample->stream};
    StreamSummary *stream = &streams->list.items[index];
    double cycles = metric_get(values, METRIC_CYCLES);
    double overhead_ns =
        cycles > 0 ? time_ns * metric_get(values, METRIC_OVERHEAD_CYCLES) / cycles : 0;
    stream->launches++;
    stream->span_ns += gap_ns + time_ns;
    if (time_ns - overhead_ns >= gap_ns + overhead_ns)
        return;
    stream->short_launches++;
    stream->lost_ns += gap_ns + overhead_ns;
    index = index_of(streams, arena, key, KERNEL_KEY, streams->counts.count);
    if (index == streams->counts.count)
        *LIST_PUSH(arena, streams->counts) = 0;
    if (++streams->counts.items[index] > stream->commonest_launches) {
        stream->commonest = kernel;
        stream->commonest_launches = streams->counts.items[index];
    }
}
