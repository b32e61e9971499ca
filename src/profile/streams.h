// How much of each stream's time goes to launching kernels, rather than to running them.
#pragma once

#include "base/names.h"
#include "profile/sample.h"

struct KernelSummary;

// A launch is short when it works for less time than its overhead and the gap before it.
typedef struct {
    uint32_t device, stream;
    uint64_t launches, short_launches;
    double span_ns;                        // of its launches and their gaps
    double lost_ns;                        // the overheads and gaps of the short ones
    const struct KernelSummary *commonest; // with the most short launches
    uint64_t commonest_launches;
} StreamSummary;

typedef struct {
    LIST(StreamSummary) list;
    LIST(double) ends_ns;  // of each device's latest work; NaN where that had no time
    LIST(uint64_t) counts; // of short launches, for each kernel on each stream
    NameTable by_key;      // an index into one of the three, by the key's length
    bool starts_are_rough; // so that the gaps between them mean nothing
} Streams;

// In the order of the samples. `kernel` is NULL for a copy. The arena must have an escape.
void streams_add(Streams *streams, Arena *arena, const Sample *sample,
                 const struct KernelSummary *kernel);

// For work without a duration, which must not pass for a gap.
void streams_skip(Streams *streams, Arena *arena, const Sample *sample);
