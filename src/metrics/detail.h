// Detail below a launch: by source line, by opcode and by interval of time.
#pragma once

#include "metrics/records.h"

typedef enum {
#define SHARE(id) DETAIL_##id,
#define DETAIL(id, ...) DETAIL_##id,
#include "metrics/detail.def"
    DETAIL_COUNT,
    DETAIL_FIRST_TIMED = DETAIL_ISSUED_INSTRUCTIONS,
    DETAIL_FIRST_STALL = DETAIL_STALL_DEPENDENCY,
    DETAIL_LAST_STALL = DETAIL_STALL_NOT_SELECTED,
} DetailMetric;

typedef struct {
    double of[DETAIL_COUNT];
} DetailValues;

const char *detail_name(DetailMetric metric);
const char *detail_meaning(DetailMetric metric);

// The metric that the lines add up to; METRIC_COUNT where there is none.
Metric detail_total(DetailMetric metric);

// DETAIL_COUNT when none has this name.
DetailMetric detail_find(const char *name);

static inline void detail_add(DetailValues *sum, const DetailValues *values) {
    for (DetailMetric metric = 0; metric < DETAIL_COUNT; metric++)
        sum->of[metric] += values->of[metric];
}

typedef enum { ROW_SOURCE_LINE, ROW_PTX_LINE, ROW_OPCODE } RowKind;

enum { MAX_INLINE_DEPTH = 8 };

// What some launches of a kernel added to one line or opcode.
typedef struct {
    RowKind kind;
    uint32_t depth;
    SourceLine frames[MAX_INLINE_DEPTH]; // the line, then the calls that it was inlined into
    const char *text;                    // the line of PTX, or the opcode
    DetailValues values;
} DetailRow;

typedef struct {
    float end_ns; // since the launch began
    float cycles;
    float issued;         // instructions
    float resident_warps; // the mean over the interval, on the whole card
    float l2_bytes, dram_bytes;
    float power_w;
} ActivityInterval;

// One launch over time, in intervals that are about equal but for the last, which also holds the
// launch's overhead.
typedef struct {
    double start_ns, time_ns;            // of the launch, on the simulated clock
    double interval_ns, interval_cycles; // of the first
    double cycles;  // that the intervals cover, which blocks left untimed are not among
    uint32_t count; // of intervals; 0 where there is no series
    uint32_t sms, channels;
    const ActivityInterval *intervals;
    const float *issued_by_sm;     // [interval * sms + sm]
    const float *bytes_by_channel; // [interval * channels + channel]
} ActivitySeries;
