// A profile as JSON or CSV. Launches are streamed, so memory does not grow with their number.
#include <math.h>
#include <stdlib.h>

#include "base/stand_in.h"
#include "profile/bottleneck.h"
#include "report/csv.h"
#include "report/findings.h"
#include "report/formats.h"
#include "report/json.h"

typedef struct {
    Profile *profile;
    const Summary *summary;
    const ProfileView *view;
    uint64_t seen; // so the current launch's id is one less
    Sample sample;
    const KernelSummary *kernel;
} Launches;

// False at the end, with the error's kind ERROR_NONE, or on failure.
static bool next_launch(Launches *launches, Error *error) {
    while (profile_next_sample(launches->profile, &launches->sample, error)) {
        if (launches->sample.subject.kind != SAMPLE_LAUNCH)
            continue;
        launches->seen++;
        launches->kernel = summary_find_mangled(launches->summary, launches->sample.subject.name);
        if (launches->kernel && view_includes(launches->view, launches->kernel))
            return true;
    }
    return false;
}

json_object *json_origins(unsigned origins) {
    json_object *array = json_object_new_array();
    FOR_EACH_BIT (origin, origins)
        json_object_array_add(array, json_text(origin_names[origin]));
    return array;
}

json_object *json_facts(const RunInfo *info) {
    json_object *facts = json_object_new_object();
    for (uint32_t i = 0; i < info->facts.count; i++) {
        Fact fact = info->facts.items[i];
        json_object *key = json_text(fact.key);
        json_object_object_add(facts, json_object_get_string(key),
                               fact.is_number ? json_object_new_int64(strtoll(fact.value, NULL, 10))
                                              : json_text(fact.value));
        json_object_put(key);
    }
    return facts;
}

json_object *json_notices(const RunInfo *info) {
    json_object *notices = json_object_new_array();
    for (uint32_t i = 0; i < info->notices.count; i++) {
        json_object *notice = json_object_new_object();
        json_put(notice, "kind", json_text(notice_kind_names[info->notices.items[i].kind]));
        json_put(notice, "text", json_text(info->notices.items[i].text));
        json_object_array_add(notices, notice);
    }
    return notices;
}

static bool kernels_into_json(json_object *document, const Summary *summary,
                              const ProfileView *view, Error *error) {
    double whole = summary_cost(&summary->launch_total.values, summary->timed);
    json_object *kernels = json_object_new_array();
    json_put(document, "kernels", kernels);
    for (uint32_t i = 0; i < summary->kernels.count; i++) {
        const KernelSummary *kernel = summary->kernels.items[i];
        if (!view_includes(view, kernel))
            continue;
        Bottleneck limit = bottleneck_of(kernel);
        double cost = summary_cost(&kernel->total.values, summary->timed);
        json_object *entry = json_object_new_object();
        json_put(entry, "kernel", json_text(kernel->name.full));
        json_put(entry, "source", json_place(kernel->where));
        json_put(entry, "launches", json_number((double)kernel->launches));
        json_put(entry, "share", json_number(share_of(cost, whole)));
        json_put(entry, "limited_by", json_text(limit.label));
        json_put(entry, "limited_at", json_place(limit.where));
        json_put(entry, "register_source", json_text(kernel->register_source));
        json_put(entry, "read_clock", json_object_new_boolean(kernel->read_clock));
        json_put(entry, "stand_in", json_object_new_boolean(kernel_is_stand_in(kernel->name.full)));
        json_put(entry, "metrics", json_metrics(&kernel->total.values));
        json_object_array_add(kernels, entry);
        if (view->kernel && !detail_into_json(entry, kernel, error))
            return false;
    }
    return true;
}

static bool print_overview(FILE *file, const Summary *summary, const ProfileView *view,
                           Error *error) {
    json_object *document = json_document(), *copies = json_object_new_object();
    json_put(document, "complete", json_object_new_boolean(!run_problem(&summary->info)));
    json_put(document, "run", json_facts(&summary->info));
    json_put(document, "notices", json_notices(&summary->info));
    json_put(document, "regions", json_regions(summary));
    json_put(copies, "count", json_number((double)summary->copies));
    json_put(copies, "metrics", json_metrics(&summary->copy_total.values));
    json_put(document, "copies", copies);
    if (kernels_into_json(document, summary, view, error) &&
        findings_into_json(document, summary, view, error))
        return json_print_members(file, document, error);
    json_object_put(document);
    return false;
}

static json_object *json_launch(const Launches *launches) {
    const Sample *sample = &launches->sample;
    json_object *launch = json_object_new_object();
    json_put(launch, "id", json_number((double)launches->seen - 1));
    json_put(launch, "kernel", json_text(launches->kernel->name.full));
    json_put(launch, "grid", json_extent(sample->grid));
    json_put(launch, "block", json_extent(sample->block));
    json_put(launch, "device", json_number(sample->device));
    json_put(launch, "stream", json_number(sample->stream));
    json_put(launch, "start_ns", json_number(sample->start_ns));
    json_put(launch, "origins", json_origins(sample_origins(sample)));
    if (kernel_is_stand_in(launches->kernel->name.full))
        json_put(launch, "stand_in", json_object_new_boolean(true));
    json_put(launch, "metrics", json_metrics(&sample->metrics));
    return launch;
}

bool profile_as_json(FILE *file, Profile *profile, const Summary *summary, const ProfileView *view,
                     Error *error) {
    Launches launches = {.profile = profile, .summary = summary, .view = view};
    MetricTotal total = {0};
    if (!profile_rewind(profile, error) || !print_overview(file, summary, view, error))
        return false;
    fputs(",\n  \"launches\": [", file);
    for (const char *separator = ""; next_launch(&launches, error); separator = ",") {
        metric_total_add(&total, &launches.sample.metrics);
        fprintf(file, "%s\n    ", separator);
        if (!json_print(file, json_launch(&launches), error))
            return false;
    }
    if (error->kind != ERROR_NONE)
        return false;
    fputs(" ],\n  \"total\": ", file);
    bool ok = json_print(file, json_metrics(&total.values), error);
    fputs(" }\n", file);
    return ok;
}

bool profile_as_csv(FILE *file, Profile *profile, const Summary *summary, const ProfileView *view,
                    Error *error) {
    Launches launches = {.profile = profile, .summary = summary, .view = view};
    const Sample *sample = &launches.sample;
    if (view->table != TABLE_LAUNCHES)
        return (view->table == TABLE_FINDINGS ? findings_as_csv : lines_as_csv)(file, summary, view,
                                                                                error);
    if (!profile_rewind(profile, error))
        return false;
    fputs("id,kernel,grid_x,grid_y,grid_z,block_x,block_y,block_z,device,stream,start_ns", file);
    Csv csv = {.file = file, .in_row = true};
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        csv_text(&csv, metric_info[metric].name);
    csv_end_row(&csv);
    while (next_launch(&launches, error)) {
        csv_number(&csv, (double)launches.seen - 1);
        csv_text(&csv, launches.kernel->name.full);
        csv_extent(&csv, sample->grid);
        csv_extent(&csv, sample->block);
        csv_number(&csv, sample->device);
        csv_number(&csv, sample->stream);
        csv_number(&csv, sample->start_ns);
        for (Metric metric = 0; metric < METRIC_COUNT; metric++)
            csv_number(&csv, sample->metrics.present[metric] ? sample->metrics.value[metric] : NAN);
        csv_end_row(&csv);
    }
    return error->kind == ERROR_NONE;
}
