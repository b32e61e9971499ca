// A correlation for programs.
#include <math.h>

#include "report/correlation.h"
#include "report/csv.h"
#include "report/json.h"

static const char *const side_names[SIDE_COUNT] = {
    [SIMULATED] = "simulated", [MEASURED] = "measured"};

static const char *const reason_names[UNPAIRED_REASON_COUNT] = {
    [UNPAIRED_KERNEL] = "kernel", [UNPAIRED_SHAPE] = "shape", [UNPAIRED_SURPLUS] = "surplus"};

static json_object *json_reading(Reading reading) {
    json_object *object = json_object_new_object();
    json_put(object, "simulated", json_number(reading.simulated));
    json_put(object, "measured", json_number(reading.measured));
    json_put(object, "error_percent", json_number(100 * reading_error(reading)));
    json_put(object, "launches", json_number(reading.launches));
    return object;
}

static json_object *json_agreement(const Agreement *agreement) {
    json_object *object = json_object_new_object();
    json_put(object, "count", json_number(agreement->count));
    json_put(object, "unscored", json_number(agreement->unscored));
    json_put(object, "mean_error_percent", json_number(100 * agreement->mean_error));
    json_put(object, "median_error_percent", json_number(100 * agreement->median_error));
    json_put(object, "bias_percent", json_number(100 * agreement->bias));
    json_put(object, "total_error_percent", json_number(100 * agreement->total_error));
    json_put(object, "rank_correlation", json_number(agreement->rank_correlation));
    return object;
}

static json_object *json_agreements(const Correlation *correlation) {
    json_object *metrics = json_object_new_object();
    for (uint32_t i = 0; i < correlation->metrics.count; i++) {
        const MetricAgreement *each = &correlation->metrics.items[i];
        json_object *entry = json_agreement(&each->kernels);
        uint32_t worst = each->kernels.worst;
        json_put(entry, "worst_kernel",
                 worst == NO_INDEX
                     ? NULL
                     : json_text(correlation->kernels.items[worst].name[SIMULATED]->full));
        json_put(metrics, metric_info[each->metric].name, entry);
    }
    return metrics;
}

static json_object *json_kernel(const Correlation *correlation, const KernelReadings *kernel) {
    json_object *object = json_object_new_object(), *metrics = json_object_new_object();
    for (uint32_t i = 0; i < correlation->metrics.count; i++)
        if (kernel->readings[i].launches)
            json_put(metrics, metric_info[correlation->metrics.items[i].metric].name,
                     json_reading(kernel->readings[i]));
    json_put(object, "kernel", json_text(kernel->name[SIMULATED]->full));
    json_put(object, "measured_as", json_text(kernel->name[MEASURED]->full));
    json_put(object, "launches", json_number(kernel->launches));
    json_put(object, "metrics", metrics);
    return object;
}

static json_object *json_launch(const KernelName *name, const Shape *shape) {
    json_object *object = json_object_new_object();
    json_put(object, "kernel", json_text(name->full));
    json_put(object, "grid", json_extent(shape->grid));
    json_put(object, "block", json_extent(shape->block));
    return object;
}

static json_object *json_worst(const WorstLaunch *worst) {
    json_object *object = json_launch(worst->name, worst->shape);
    json_put(object, "id", json_number(worst->id[SIMULATED]));
    json_put(object, "measured_id", json_number(worst->id[MEASURED]));
    json_put(object, "time_ns", json_reading(worst->time));
    return object;
}

static json_object *json_unmatched(const Unmatched *unmatched) {
    json_object *object = json_launch(unmatched->name, unmatched->shape);
    json_put(object, "profile", json_text(side_names[unmatched->side]));
    json_put(object, "reason", json_text(reason_names[unmatched->reason]));
    json_put(object, "launches", json_number(unmatched->launches));
    return object;
}

static bool correlation_as_json(FILE *file, const Correlation *correlation, Error *error) {
    json_object *document = json_document(), *launches = json_object_new_object();
    json_object *kernels = json_object_new_array(), *worst = json_object_new_array();
    json_object *unmatched = json_object_new_array();
    for (Side side = 0; side < SIDE_COUNT; side++)
        json_put(launches, side_names[side], json_number(correlation->run[side].sequence.count));
    json_put(launches, "paired", json_number(correlation->pairing.pairs));
    for (uint32_t i = 0; i < correlation->kernels.count; i++)
        json_object_array_add(kernels, json_kernel(correlation, &correlation->kernels.items[i]));
    for (uint32_t i = 0; i < correlation->worst.count; i++)
        json_object_array_add(worst, json_worst(&correlation->worst.items[i]));
    for (uint32_t i = 0; i < correlation->unmatched.count; i++)
        json_object_array_add(unmatched, json_unmatched(&correlation->unmatched.items[i]));
    json_put(document, "obstacles",
             json_texts(correlation->obstacles.items, correlation->obstacles.count));
    json_put(document, "warnings",
             json_texts(correlation->warnings.items, correlation->warnings.count));
    json_put(document, "launches", launches);
    json_put(document, "metrics", json_agreements(correlation));
    json_put(document, "launch_times",
             correlation->timed ? json_agreement(&correlation->launch_times) : NULL);
    json_put(document, "kernels", kernels);
    json_put(document, "worst", worst);
    json_put(document, "unmatched", unmatched);
    bool ok = json_print(file, document, error);
    fputc('\n', file);
    return ok;
}

static void correlation_as_csv(FILE *file, const Correlation *correlation) {
    fputs("kernel,metric,launches,simulated,measured,error_percent\n", file);
    Csv csv = {.file = file};
    for (uint32_t k = 0; k < correlation->kernels.count; k++) {
        const KernelReadings *kernel = &correlation->kernels.items[k];
        for (uint32_t i = 0; i < correlation->metrics.count; i++) {
            Reading reading = kernel->readings[i];
            if (!reading.launches)
                continue;
            csv_text(&csv, kernel->name[SIMULATED]->full);
            csv_text(&csv, metric_info[correlation->metrics.items[i].metric].name);
            csv_number(&csv, reading.launches);
            csv_number(&csv, reading.simulated);
            csv_number(&csv, reading.measured);
            csv_number(&csv, 100 * reading_error(reading));
            csv_end_row(&csv);
        }
    }
}

bool report_correlation(const Output *output, const Correlation *correlation, Error *error) {
    switch (output->format) {
    case FORMAT_JSON: return correlation_as_json(output->file, correlation, error);
    case FORMAT_CSV: correlation_as_csv(output->file, correlation); return true;
    default: return correlation_as_text(output, correlation, error);
    }
}
