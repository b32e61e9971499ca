// A kernel's lines, opcodes and intervals as JSON, and its lines as CSV.
#include <math.h>

#include "report/csv.h"
#include "report/findings.h"

static DetailMetric known_metrics(const KernelDetail *detail) {
    return detail->is_timed ? DETAIL_COUNT : DETAIL_FIRST_TIMED;
}

// Most are zero on any one line, and are left out.
static json_object *json_values(const DetailValues *values) {
    json_object *object = json_object_new_object();
    for (DetailMetric metric = 0; metric < DETAIL_COUNT; metric++)
        if (values->of[metric])
            json_put(object, detail_name(metric), json_number(values->of[metric]));
    return object;
}

static json_object *json_lines(const Listing *listing) {
    json_object *lines = json_object_new_array();
    for (uint32_t i = 0; i < listing->count; i++) {
        const ListingLine *line = &listing->items[i];
        json_object *object = json_place(line->where);
        json_put(object, "text", json_text(line->text));
        json_put(object, "share", json_number(line->share));
        json_put(object, "inlined_share", json_number(line->inlined_share));
        json_put(object, "metrics", json_values(&line->values));
        json_object_array_add(lines, object);
    }
    return lines;
}

static json_object *json_opcodes(const KernelDetail *detail) {
    json_object *opcodes = json_object_new_array();
    for (uint32_t i = 0; i < detail->opcodes.count; i++) {
        const DetailOpcode *opcode = &detail->opcodes.items[i];
        json_object *object = json_object_new_object();
        json_put(object, "opcode", json_text(opcode->name));
        json_put(object, "share", json_number(listing_share(detail, &opcode->values)));
        json_put(object, "metrics", json_values(&opcode->values));
        json_object_array_add(opcodes, object);
    }
    return opcodes;
}

static json_object *json_floats(const float *values, uint32_t count) {
    json_object *array = json_object_new_array();
    for (uint32_t i = 0; i < count; i++)
        json_object_array_add(array, json_number(rintf(values[i])));
    return array;
}

static json_object *json_activity(const ActivitySeries *series) {
    if (!series->count)
        return NULL;
    json_object *activity = json_object_new_object(), *intervals = json_object_new_array();
    for (size_t i = 0; i < series->count; i++) {
        const ActivityInterval *interval = &series->intervals[i];
        json_object *object = json_object_new_object();
        json_put(object, "end_ns", json_number(interval->end_ns));
        json_put(object, "cycles", json_number(interval->cycles));
        json_put(object, "issued", json_number(interval->issued));
        json_put(object, "resident_warps", json_number(interval->resident_warps));
        json_put(object, "l2_bytes", json_number(interval->l2_bytes));
        json_put(object, "dram_bytes", json_number(interval->dram_bytes));
        json_put(object, "power_w", json_number(interval->power_w));
        json_put(object, "issued_by_sm",
                 json_floats(series->issued_by_sm + i * series->sms, series->sms));
        json_put(object, "bytes_by_channel",
                 json_floats(series->bytes_by_channel + i * series->channels, series->channels));
        json_object_array_add(intervals, object);
    }
    json_put(activity, "start_ns", json_number(series->start_ns));
    json_put(activity, "time_ns", json_number(series->time_ns));
    json_put(activity, "intervals", intervals);
    return activity;
}

bool detail_into_json(json_object *object, const KernelSummary *kernel, Error *error) {
    const KernelDetail *detail = &kernel->detail;
    Arena arena = {0};
    Listing listing;
    bool ok = listing_try(&listing, &arena, kernel, error);
    if (ok) {
        json_put(object, "lines_are_ptx", json_object_new_boolean(detail->is_ptx));
        json_put(object, "lines_are_projected", json_object_new_boolean(detail->is_scaled));
        json_put(object, "lines", json_lines(&listing));
        json_put(object, "opcodes", json_opcodes(detail));
        json_put(object, "activity", json_activity(&detail->activity));
    }
    arena_release(&arena);
    return ok;
}

static bool kernel_lines_as_csv(Csv *csv, const KernelSummary *kernel, Error *error) {
    Arena arena = {0};
    Listing listing;
    bool ok = listing_try(&listing, &arena, kernel, error);
    for (uint32_t i = 0; ok && i < listing.count; i++) {
        const ListingLine *line = &listing.items[i];
        csv_text(csv, kernel->name.full);
        csv_text(csv, line->where.file);
        csv_number(csv, line->where.line);
        csv_text(csv, line->text);
        csv_number(csv, line->share);
        csv_number(csv, line->inlined_share);
        for (DetailMetric metric = 0; metric < DETAIL_COUNT; metric++)
            csv_number(csv,
                       metric < known_metrics(&kernel->detail) ? line->values.of[metric] : NAN);
        csv_end_row(csv);
    }
    arena_release(&arena);
    return ok;
}

bool lines_as_csv(FILE *file, const Summary *summary, const ProfileView *view, Error *error) {
    fputs("kernel,file,line,text,share,inlined_share", file);
    Csv csv = {.file = file, .in_row = true};
    for (DetailMetric metric = 0; metric < DETAIL_COUNT; metric++)
        csv_text(&csv, detail_name(metric));
    csv_end_row(&csv);
    for (uint32_t i = 0; i < summary->kernels.count; i++)
        if (view_includes(view, summary->kernels.items[i]) &&
            !kernel_lines_as_csv(&csv, summary->kernels.items[i], error))
            return false;
    return true;
}
