// The data of the page that `warpgauge report` writes.
#include <math.h>
#include <string.h>

#include "base/stand_in.h"
#include "correlate/cards.h"
#include "findings/findings.h"
#include "profile/bottleneck.h"
#include "report/cases.h"
#include "report/formats.h"
#include "report/page_parts.h"

// The costliest kernels get their detail first, and the most at stake their findings.
enum { ROOM_FOR_DETAIL = 4 << 20, MOST_FINDINGS = 1000, MOST_REGIONS = 5000 };

typedef struct {
    Arena arena;
    Findings findings;
    json_object *data;
    bool is_listed[METRIC_COUNT]; // some kernel has it
} PageBuilder;

double page_kernel_number(const PageRun *run, const KernelSummary *kernel) {
    if (!kernel)
        return NAN;
    return names_find(&run->kernel_numbers, kernel->name.full, strlen(kernel->name.full));
}

static json_object *json_couple(const char *first, const char *second) {
    return json_texts((const char *[]){first, second}, 2);
}

static void add_vocabulary(PageBuilder *builder) {
    json_object *metrics = json_object_new_array(), *details = json_object_new_array();
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        const MetricInfo *info = &metric_info[metric];
        if (!builder->is_listed[metric])
            continue;
        json_object *entry = json_object_new_object();
        json_put(entry, "name", json_text(info->name));
        json_put(entry, "unit", json_text(info->unit));
        json_put(entry, "meaning", json_text(info->meaning));
        json_put(entry, "isSum", json_object_new_boolean(info->combine == COMBINE_SUM));
        json_put(entry, "worse",
                 json_number((info->better == BETTER_LOWER) - (info->better == BETTER_HIGHER)));
        json_object_array_add(metrics, entry);
    }
    for (DetailMetric metric = 0; metric < DETAIL_COUNT; metric++)
        json_object_array_add(details, json_couple(detail_name(metric), detail_meaning(metric)));
    json_put(builder->data, "metrics", metrics);
    json_put(builder->data, "details", details);
}

static json_object *json_listed(PageBuilder *builder, const MetricValues *values) {
    Numbers numbers = {0};
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (builder->is_listed[metric])
            numbers_add(&numbers, values->present[metric] ? values->value[metric] : NAN);
    return numbers_finish(&numbers, &builder->arena);
}

static json_object *json_card(const RunInfo *info) {
    Gpu gpu;
    if (!card_of_run(info, &gpu))
        return NULL;
    double sm_hertz = gpu.sms * gpu.clock_mhz * 1e6;
    json_object *card = json_object_new_object();
    json_put(card, "product", json_text(gpu.product));
    json_put(card, "sms", json_number(gpu.sms));
    json_put(card, "schedulers", json_number(gpu.schedulers_per_sm));
    json_put(card, "warpsPerSm", json_number(gpu.max_warps_per_sm));
    json_put(card, "issue", json_number(sm_hertz * gpu.schedulers_per_sm));
    json_put(card, "fp16", json_number(sm_hertz * gpu.fp16_lanes * 4));
    json_put(card, "fp32", json_number(sm_hertz * gpu.fp32_lanes * 2));
    json_put(card, "fp64", json_number(sm_hertz * gpu.fp64_lanes * 2));
    json_put(card, "tensor", json_number(sm_hertz * gpu.tensor_fmas * 2));
    json_put(card, "l2",
             json_number(gpu.clock_mhz * 1e6 * gpu.l2_slices * gpu.l2_slice_bytes_per_clock));
    json_put(card, "dram", json_number(gpu.dram_gbps * 1e9));
    return card;
}

// Joined files may have counters for only a kernel's first launches, and durations for all. Rates
// would be too low unless the sums are scaled up. Gives the fewest launches behind any.
static double extend_counters(const KernelSummary *kernel, MetricValues *values) {
    double launches = (double)kernel->launches, fewest = launches;
    for (Metric metric = 0; kernel->measured && metric < METRIC_COUNT; metric++) {
        if (!values->present[metric] || metric_info[metric].combine != COMBINE_SUM ||
            metric == METRIC_TIME_NS || metric == METRIC_TIME_UNCERTAINTY_NS)
            continue;
        values->value[metric] *= launches / kernel->total.weight[metric];
        fewest = fmin(fewest, kernel->total.weight[metric]);
    }
    return fewest;
}

static json_object *json_kernel(PageBuilder *builder, const Summary *summary,
                                const KernelSummary *kernel, size_t *room) {
    json_object *object = json_object_new_object();
    json_put(object, "name", json_text(kernel->name.full));
    json_put(object, "brief", json_text(kernel->name.brief));
    json_put(object, "where", json_place(kernel->where));
    json_put(object, "launches", json_number((double)kernel->launches));
    json_put(object, "cost", json_number(summary_cost(&kernel->total.values, summary->timed)));
    json_put(object, "grid", json_extent(kernel->grid));
    json_put(object, "block", json_extent(kernel->block));
    json_put(object, "limit", json_text(bottleneck_of(kernel).label));
    MetricValues values = kernel->total.values;
    double counted = extend_counters(kernel, &values);
    json_put(object, "values", json_listed(builder, &values));
    if (counted < (double)kernel->launches)
        json_put(object, "counted", json_number(counted));
    if (kernel->shape_varies)
        json_put(object, "shapeVaries", json_object_new_boolean(true));
    if (kernel->read_clock)
        json_put(object, "readClock", json_object_new_boolean(true));
    if (kernel_is_stand_in(kernel->name.full))
        json_put(object, "standIn", json_object_new_boolean(true));
    page_add_detail(object, &builder->arena, kernel, room);
    return object;
}

static json_object *json_findings_of(const PageRun *run, const Findings *findings) {
    json_object *array = json_object_new_array();
    for (uint32_t i = 0; i < MIN(findings->list.count, MOST_FINDINGS); i++) {
        const Finding *finding = &findings->list.items[i];
        json_object *entry = json_object_new_object();
        json_put(entry, "title", json_text(finding_info[finding->kind].title));
        json_put(entry, "kernel", json_number(page_kernel_number(run, finding->kernel)));
        json_put(entry, "ofStream", json_object_new_boolean(finding->kind == FINDING_LAUNCH_BOUND));
        json_put(entry, "where", json_place(finding->where));
        json_put(entry, "caller", finding->caller ? json_place(finding->caller->where) : NULL);
        json_put(entry, "text", json_text(finding->text));
        json_put(entry, "stake", json_number(finding->stake));
        json_put(entry, "share", json_number(finding->share));
        json_put(entry, "evidence", json_text(finding->evidence));
        json_put(entry, "cure", json_text(finding->cure));
        json_object_array_add(array, entry);
    }
    return array;
}

static json_object *json_ranges(const Summary *summary) {
    json_object *array = json_object_new_array();
    for (uint32_t i = 0; i < MIN(summary->regions.count, MOST_REGIONS); i++) {
        const RegionSummary *region = summary->regions.items[i];
        const MetricValues *values = &region->total.values;
        bool has_cost = !summary->timed || values->present[METRIC_TIME_NS];
        json_object *entry = json_object_new_object();
        json_put(entry, "name", json_text(region->name));
        json_put(entry, "passes", json_number((double)region->passes));
        json_put(entry, "launches", json_number(metric_get(values, METRIC_REGION_LAUNCHES)));
        json_put(entry, "cost", json_number(has_cost ? summary_cost(values, summary->timed) : NAN));
        json_put(entry, "isEstimate", json_object_new_boolean(region->origins >> ORIGIN_PROJECTED));
        json_object_array_add(array, entry);
    }
    return array;
}

static void add_provenance(json_object *object, const OpenProfile *open) {
    const RunInfo *info = &open->summary.info;
    json_object *facts = json_object_new_array(), *notices = json_object_new_array();
    for (const Fact *fact = info->facts.items; fact < info->facts.items + info->facts.count; fact++)
        json_object_array_add(facts, json_couple(fact->key, fact->value));
    for (uint32_t i = 0; i < info->notices.count; i++)
        json_object_array_add(notices, json_couple(notice_kind_names[info->notices.items[i].kind],
                                                   info->notices.items[i].text));
    json_put(object, "path", json_text(open->path));
    json_put(object, "facts", facts);
    json_put(object, "notices", notices);
    json_put(object, "problem", json_text(run_problem(info)));
    json_put(object, "origins", json_origins(open->summary.origins));
    json_put(object, "card", json_card(info));
}

static bool add_run(PageBuilder *builder, json_object *object, PageRun *run, size_t room,
                    Error *error) {
    const Summary *summary = run->summary;
    json_object *kernels = json_object_new_array();
    json_put(object, "kernels", kernels);
    for (uint32_t i = 0; i < summary->kernels.count; i++) {
        const KernelSummary *kernel = summary->kernels.items[i];
        names_put(&run->kernel_numbers, run->arena, kernel->name.full, strlen(kernel->name.full),
                  i);
        json_object_array_add(kernels, json_kernel(builder, summary, kernel, &room));
    }
    add_provenance(object, run->open);
    json_put(object, "timed", json_object_new_boolean(summary->timed));
    json_put(object, "launches", json_number((double)summary->launches));
    json_put(object, "untimed", json_number((double)summary->untimed));
    json_put(object, "cost",
             json_number(summary_cost(&summary->launch_total.values, summary->timed)));
    json_put(object, "values", json_listed(builder, &summary->launch_total.values));
    json_put(object, "copies", json_number((double)summary->copies));
    json_put(object, "copyBytes",
             json_number(metric_get(&summary->copy_total.values, METRIC_COPY_BYTES)));
    json_put(object, "copyNs",
             json_number(metric_get(&summary->copy_total.values, METRIC_TIME_NS)));
    json_put(object, "ranges", json_ranges(summary));
    findings_release(&builder->findings);
    if (!findings_make(&builder->findings, summary, error))
        return false;
    json_put(object, "findings", json_findings_of(run, &builder->findings));
    return page_add_timeline(object, run, error);
}

static bool build(PageBuilder *builder, const Reported *reported, Error *error) {
    for (uint32_t i = 0; i < reported->count; i++)
        for (Metric metric = 0; metric < METRIC_COUNT; metric++)
            builder->is_listed[metric] |=
                reported->profiles[i].summary.launch_total.values.present[metric];
    json_put(builder->data, "version", json_text(WARPGAUGE_VERSION));
    add_vocabulary(builder);
    PageRun runs[MOST_REPORTED];
    json_object *array = json_object_new_array();
    json_put(builder->data, "runs", array);
    for (uint32_t i = 0; i < reported->count; i++) {
        const OpenProfile *open = &reported->profiles[i];
        json_object *object = json_object_new_object();
        json_object_array_add(array, object);
        runs[i] = (PageRun){.arena = &builder->arena, .open = open, .summary = &open->summary};
        if (!add_run(builder, object, &runs[i], ROOM_FOR_DETAIL / reported->count, error))
            return false;
    }
    if (reported->comparison)
        json_put(builder->data, "comparison",
                 page_comparison(reported->comparison, &runs[0], &runs[1]));
    if (reported->cases)
        json_put(builder->data, "cases", json_reported_cases(reported->cases));
    return true;
}

static bool build_guarded(PageBuilder *builder, const Reported *reported, Error *error) {
    Escape escape = {.error = error};
    builder->arena.escape = &escape;
    volatile bool ok = false;
    if (!setjmp(escape.target))
        ok = build(builder, reported, error);
    builder->arena.escape = NULL;
    return ok;
}

bool report_as_page(FILE *file, const Reported *reported, Error *error) {
    PageBuilder builder = {.data = json_document()};
    bool ok = build_guarded(&builder, reported, error) &&
              page_print(file, &profile_bundle, json_object_get(builder.data), error);
    json_object_put(builder.data);
    findings_release(&builder.findings);
    arena_release(&builder.arena);
    return ok;
}
