#include "suite/case_tally.h"

#include <stdlib.h>

#include "power/power.h"
#include "profile/summary.h"

typedef struct {
    double start_ns, time_ns;
} Span;

// The idle card for as long as it takes, and its traffic in device memory.
static void add_energy_of_copy(const Gpu *gpu, const char *kind, MetricValues *values) {
    double passes = !strcmp(kind, "device to device") ? 2 : !strcmp(kind, "host to host") ? 0 : 1;
    MetricValues copy = {0};
    metric_put(&copy, METRIC_TIME_NS, metric_get(values, METRIC_TIME_NS));
    metric_put(&copy, METRIC_DRAM_WRITE_BYTES, passes * metric_get(values, METRIC_COPY_BYTES));
    Gpu uncapped = *gpu; // a copy's time does not depend on the clock
    uncapped.power_cap_w = 0;
    power_report(&uncapped, &copy);
    metric_put(values, METRIC_ENERGY_J, metric_get(&copy, METRIC_ENERGY_J));
}

void case_tally_add(void *context, const Sample *sample) {
    CaseTally *tally = context;
    SampleKind kind = sample->subject.kind;
    if (kind != SAMPLE_LAUNCH && kind != SAMPLE_COPY)
        return;
    MetricValues values = sample->metrics;
    if (kind == SAMPLE_COPY)
        add_energy_of_copy(tally->gpu, sample->subject.name, &values);
    tally->launches += kind == SAMPLE_LAUNCH;
    metric_total_add(&tally->total, &values);
    Span span = {sample->start_ns, metric_get(&values, METRIC_TIME_NS)};
    text_append(&tally->spans, &span, sizeof span);
}

static int by_start(const void *left, const void *right) {
    const Span *a = left, *b = right;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

// Time in which engines worked side by side counts once. Less than a picosecond is rounding.
static double overlap_ns(CaseTally *tally) {
    Span *spans = (Span *)tally->spans.bytes;
    size_t count = tally->spans.length / sizeof *spans;
    if (count)
        qsort(spans, count, sizeof *spans, by_start);
    double overlap = 0, end = 0;
    for (size_t i = 0; i < count; i++) {
        double shared = MIN(end - spans[i].start_ns, spans[i].time_ns);
        overlap += shared > 1e-3 ? shared : 0;
        end = MAX(end, spans[i].start_ns + spans[i].time_ns);
    }
    return overlap;
}

static CaseValue simulated(const char *name, const char *unit, double value, bool is_aside) {
    return (CaseValue){name, unit, BETTER_LOWER, ORIGIN_SIMULATED, is_aside, .value = value};
}

static CaseValue within(CaseValue value, double share) {
    if (share <= 0)
        return value;
    value.origin = ORIGIN_PROJECTED;
    value.has_interval = true;
    value.low = value.value * MAX(1 - share, 0);
    value.high = value.value * (1 + share);
    return value;
}

uint32_t case_tally_values(CaseTally *tally, bool is_timed, double iterations, double peak_bytes,
                           CaseValue values[MOST_TALLY_VALUES]) {
    if (tally->spans.failed)
        return 0;
    const MetricValues *sums = &tally->total.values;
    double time_ns = metric_get(sums, METRIC_TIME_NS) - overlap_ns(tally);
    double doubt = share_of(metric_get(sums, METRIC_TIME_UNCERTAINTY_NS), time_ns);
    double energy_j = metric_get(sums, METRIC_ENERGY_J);
    uint32_t count = 0;
    values[count++] = is_timed
                          ? within(simulated(VALUE_TIME, "ns", time_ns / iterations, false), doubt)
                          : simulated("work", "", summary_work(sums) / iterations, false);
    if (is_timed && tally->gpu->constant_w)
        values[count++] = within(simulated(VALUE_ENERGY, "J", energy_j / iterations, false), doubt);
    values[count++] = simulated(VALUE_PEAK_MEMORY, "bytes", peak_bytes, false);
    values[count++] = simulated("launches", "", (double)tally->launches / iterations, true);
    values[count++] = simulated(metric_info[METRIC_COPY_BYTES].name, "bytes",
                                metric_get(sums, METRIC_COPY_BYTES) / iterations, true);
    values[count++] = simulated(metric_info[METRIC_WARP_INSTRUCTIONS].name, "",
                                metric_get(sums, METRIC_WARP_INSTRUCTIONS) / iterations, true);
    return count;
}

void case_tally_release(CaseTally *tally) {
    text_release(&tally->spans);
}
