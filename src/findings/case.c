#include "findings/case.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "findings/listing.h"

static const double least_share = 0.1;

// Less than the fewest sectors that the requests could have needed, where their width is unknown.
static double waste_in(const MetricValues *values, Metric sectors, Metric requests, Metric bytes) {
    enum { WIDEST_REQUEST_SECTORS = 16 };
    double count = metric_get(values, requests);
    double needed = values->present[bytes] ? values->value[bytes] / SECTOR_BYTES + count
                                           : WIDEST_REQUEST_SECTORS * count;
    return count > 0 ? MAX(metric_get(values, sectors) - needed, 0) : 0;
}

static double lost_instructions(const KernelSummary *kernel, double instructions) {
    const MetricValues *values = &kernel->total.values;
    double threads = (double)dim3_volume(kernel->block);
    double full = threads ? threads / ceil(threads / WARP_SIZE) : WARP_SIZE;
    double lanes = values->present[METRIC_THREADS_PER_INSTRUCTION]
                       ? values->value[METRIC_THREADS_PER_INSTRUCTION]
                       : share_of(metric_get(values, METRIC_THREAD_INSTRUCTIONS), instructions);
    bool never_split =
        values->present[METRIC_DIVERGENT_BRANCHES] && !values->value[METRIC_DIVERGENT_BRANCHES];
    return lanes > 0 && !never_split ? instructions * MAX(1 - lanes / full, 0) : 0;
}

static DetailValues values_from_metrics(const KernelSummary *kernel) {
    const MetricValues *values = &kernel->total.values;
    DetailValues line = {0};
    for (DetailMetric metric = 0; metric < DETAIL_COUNT; metric++)
        if (detail_total(metric) != METRIC_COUNT)
            line.of[metric] = metric_get(values, detail_total(metric));
    if (!values->present[METRIC_WARP_INSTRUCTIONS])
        line.of[DETAIL_WARP_INSTRUCTIONS] = line.of[DETAIL_ISSUED_INSTRUCTIONS];
    if (!values->present[METRIC_SHARED_REQUESTS])
        line.of[DETAIL_SHARED_REQUESTS] = metric_get(values, METRIC_SHARED_LOAD_INSTRUCTIONS) +
                                          metric_get(values, METRIC_SHARED_STORE_INSTRUCTIONS);
    line.of[DETAIL_WASTED_LOAD_SECTORS] = waste_in(
        values, METRIC_GLOBAL_LOAD_SECTORS, METRIC_GLOBAL_LOAD_REQUESTS, METRIC_GLOBAL_LOAD_BYTES);
    line.of[DETAIL_WASTED_STORE_SECTORS] =
        waste_in(values, METRIC_GLOBAL_STORE_SECTORS, METRIC_GLOBAL_STORE_REQUESTS,
                 METRIC_GLOBAL_STORE_BYTES);
    line.of[DETAIL_DIVERGENCE_LOSS] = lost_instructions(kernel, line.of[DETAIL_WARP_INSTRUCTIONS]);
    return line;
}

static void take_lines(Case *it) {
    const KernelDetail *detail = &it->kernel->detail;
    if (detail->lines.count) {
        it->lines = (const DetailLine *const *)detail->lines.items;
        it->line_count = detail->lines.count;
        it->sums = detail->total;
        return;
    }
    const DetailLine **lines = ARENA_NEW(&it->findings->arena, const DetailLine *, 1);
    DetailLine *only = ARENA_NEW(&it->findings->arena, DetailLine, 1);
    it->sums = only->values = values_from_metrics(it->kernel);
    lines[0] = only;
    it->lines = lines;
    it->line_count = 1;
}

// The busiest channel's load over the mean: interval by interval, since a stride may crowd onto one
// channel after another.
static double channel_skew(const ActivitySeries *series) {
    double busiest = 0, all = 0;
    for (size_t i = 0; i < series->count; i++) {
        const float *bytes = series->bytes_by_channel + i * series->channels;
        double most = 0;
        for (uint32_t channel = 0; channel < series->channels; channel++) {
            most = MAX(most, bytes[channel]);
            all += bytes[channel];
        }
        busiest += most;
    }
    return share_of(busiest * series->channels, all);
}

static void take_load(Case *it) {
    static const Metric metrics[UNIT_COUNT] = {
        [UNIT_ISSUE] = METRIC_ISSUE_UTILIZATION,
        [UNIT_FP32] = METRIC_FP32_UTILIZATION,
        [UNIT_INT] = METRIC_INT_UTILIZATION,
        [UNIT_FP64] = METRIC_FP64_UTILIZATION,
        [UNIT_FP16] = METRIC_FP16_UTILIZATION,
        [UNIT_SFU] = METRIC_SFU_UTILIZATION,
        [UNIT_TENSOR] = METRIC_TENSOR_UTILIZATION,
        [UNIT_LOAD_STORE] = METRIC_LOAD_STORE_UTILIZATION,
        [UNIT_L2] = METRIC_L2_UTILIZATION,
        [UNIT_SLICE] = METRIC_BUSIEST_SLICE_UTILIZATION,
        [UNIT_ATOMICS] = METRIC_ATOMIC_UTILIZATION,
        [UNIT_DRAM] = METRIC_DRAM_UTILIZATION,
        [UNIT_CHANNEL] = METRIC_BUSIEST_CHANNEL_UTILIZATION,
        [UNIT_HOST_LINK] = METRIC_HOST_LINK_UTILIZATION,
    };
    double *busy = it->busy, active = case_total(it, METRIC_SM_UTILIZATION);
    for (Unit unit = 0; unit < UNIT_COUNT; unit++)
        busy[unit] = case_total(it, metrics[unit]);
    busy[UNIT_LOAD_STORE] = MAX(busy[UNIT_LOAD_STORE], case_total(it, METRIC_SHARED_UTILIZATION) +
                                                           case_total(it, METRIC_L1_UTILIZATION));
    busy[UNIT_CHANNEL] =
        MAX(busy[UNIT_CHANNEL], busy[UNIT_DRAM] * channel_skew(&it->kernel->detail.activity));
    it->knows_load = case_has(it, METRIC_DRAM_UTILIZATION) && it->summary->timed;

    // SMs that have no work because memory has yet to finish theirs are no sign of a small grid.
    for (Unit unit = UNIT_L2; unit < UNIT_COUNT; unit++)
        active = MAX(active, busy[unit]);
    if (!case_has(it, METRIC_SM_UTILIZATION))
        active = it->working;
    for (Unit unit = 0; unit < UNIT_COUNT; unit++) {
        double on_card = MIN(share_of(busy[unit], it->working), 1);
        busy[unit] = unit < UNIT_L2 ? MIN(share_of(busy[unit], active), 1) : on_card;
        it->busiest = MAX(it->busiest, busy[unit]);
        it->busiest_on_card = MAX(it->busiest_on_card, on_card);
    }
}

// A profiler does not say, but even an empty kernel takes about this long under one.
static double overhead_share(const Case *it) {
    enum { MEASURED_OVERHEAD_NS = 4000 };
    if (it->kernel->measured)
        return share_of(MEASURED_OVERHEAD_NS * (double)it->kernel->launches,
                        case_total(it, METRIC_TIME_NS));
    return share_of(case_total(it, METRIC_OVERHEAD_CYCLES), case_total(it, METRIC_CYCLES));
}

Case case_open(Findings *findings, const Summary *summary, const KernelSummary *kernel,
               const Gpu *gpu) {
    Case it = {.findings = findings, .summary = summary, .kernel = kernel, .gpu = gpu};
    it.working = MAX(1 - overhead_share(&it), 0);
    take_lines(&it);
    take_load(&it);
    return it;
}

// The busiest unit bounds the time, and the rest of it is waiting. The bound is a fourth-power norm
// and not a maximum, so that two full units do not hide each other.
double case_gain(const Case *it, const Relief *relief) {
    if (!it->knows_load)
        return it->working * share_of(relief->work, summary_work(&it->kernel->total.values));
    double before = 0, after = 0, shorter_waits = relief->waits;
    for (Unit unit = 0; unit < UNIT_COUNT; unit++) {
        double removed = it->busy[unit] * fmin(fmax(relief->load[unit], 0), 1);
        before += pow(it->busy[unit], 4);
        after += pow(it->busy[unit] - removed, 4);
        shorter_waits = MAX(shorter_waits, removed);
    }
    double lower_bound = before > 0 ? 1 - pow(after / before, 0.25) : 0;
    return it->working * (it->busiest * lower_bound + (1 - it->busiest) * MIN(shorter_waits, 1));
}

typedef struct {
    SourceLine where;
    double amount;
    const DetailLine *line;
} Offence;

static int worst_first(const void *a, const void *b) {
    const Offence *left = a, *right = b;
    return left->amount != right->amount ? (left->amount < right->amount ? 1 : -1)
                                         : source_line_order(a, b);
}

// One for each place, whatever it was inlined into, with the call that had the most.
static uint32_t merge_places(Offence *offences, uint32_t count) {
    qsort(offences, count, sizeof *offences, source_line_order);
    uint32_t merged = 0;
    double most = 0;
    for (uint32_t i = 0; i < count; i++) {
        Offence offence = offences[i];
        if (!merged || source_line_order(&offences[merged - 1], &offence)) {
            offences[merged++] = offence;
            most = offence.amount;
            continue;
        }
        offences[merged - 1].amount += offence.amount;
        if (offence.amount > most)
            offences[merged - 1].line = offence.line;
        most = MAX(most, offence.amount);
    }
    qsort(offences, merged, sizeof *offences, worst_first);
    return merged;
}

Offenders case_offenders(const Case *it, double (*measure)(const DetailValues *), Metric hotspot) {
    static const double least_part_of_worst = 0.2;
    Offenders offenders = {0};
    LIST(Offence) offences = {0};
    for (uint32_t i = 0; i < it->line_count; i++) {
        const DetailLine *line = it->lines[i];
        double amount = measure(&line->values);
        if (amount <= 0)
            continue;
        offenders.amount += amount;
        detail_add(&offenders.sums, &line->values);
        SourceLine where = line->where.file ? line->where : it->kernel->hotspots[hotspot].where;
        *LIST_PUSH(&it->findings->arena, offences) = (Offence){where, amount, line};
    }
    if (!offences.count)
        return offenders;
    uint32_t count = offences.count > 1 ? merge_places(offences.items, offences.count) : 1;
    offenders.worst = offences.items[0].line;
    for (uint32_t i = 0;
         i < count && offences.items[i].amount >= least_part_of_worst * offences.items[0].amount;
         i++, offenders.place_count++)
        if (i < MOST_OFFENDERS)
            offenders.places[i] = offences.items[i].where;
    return offenders;
}

SourceLine kernel_place(const KernelSummary *kernel) {
    const KernelDetail *detail = &kernel->detail;
    return kernel->where.file || !detail->lines.count ? kernel->where
                                                      : detail->lines.items[0]->where;
}

const char *findings_say(Findings *findings, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return arena_string(&findings->arena, text, strlen(text));
}

static const char *with_other_places(Findings *findings, const char *evidence,
                                     const Offenders *offenders) {
    uint32_t named = MIN(offenders->place_count, MOST_OFFENDERS);
    uint32_t unnamed = offenders->place_count - named;
    for (uint32_t i = 1; i < named; i++) {
        const char *joint = i == 1 ? " Likewise at" : i + 1 == named && !unnamed ? " and" : ",";
        evidence = findings_say(findings, "%s%s %.80s:%u", evidence, joint,
                                basename(offenders->places[i].file), offenders->places[i].line);
    }
    if (unnamed)
        return findings_say(findings, "%s and %u more.", evidence, unnamed);
    return named > 1 ? findings_say(findings, "%s.", evidence) : evidence;
}

void case_report(const Case *it, FindingKind kind, double share, const Offenders *offenders,
                 const char *evidence, const char *cure) {
    static const double most_share = 0.99;
    const KernelSummary *kernel = it->kernel;
    if (!(share >= least_share))
        return;
    share = MIN(share, most_share);
    Finding finding = {.kind = kind,
                       .kernel = kernel,
                       .where = kernel_place(kernel),
                       .stake = share * summary_cost(&kernel->total.values, it->summary->timed),
                       .share = share,
                       .evidence = evidence,
                       .cure = cure};
    if (offenders && offenders->worst && offenders->places[0].file) {
        finding.where = offenders->places[0];
        finding.caller = offenders->worst->caller;
        finding.evidence = with_other_places(it->findings, evidence, offenders);
    }
    finding.text = listing_text(&kernel->detail, finding.where);
    *LIST_PUSH(&it->findings->arena, it->findings->list) = finding;
}
