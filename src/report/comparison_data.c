// A comparison for programs.
#include <math.h>

#include "report/csv.h"
#include "report/formats.h"
#include "report/json.h"

static const char *const change_names[] = {[CHANGE_REGRESSED] = "regressed",
                                           [CHANGE_ADDED] = "added",
                                           [CHANGE_IMPROVED] = "improved",
                                           [CHANGE_REMOVED] = "removed",
                                           [CHANGE_NONE] = "unchanged"};

static const char *const verdict_names[] = {
    [VERDICT_FINE] = "fine", [VERDICT_REGRESSION] = "regression", [VERDICT_NONE] = "none"};

static const char *measure_name(const Comparison *comparison) {
    return comparison->timed ? "time_ns" : "work";
}

static Costs launch_counts(const KernelChange *change) {
    return (Costs){change->before ? (double)change->before->launches : 0,
                   change->after ? (double)change->after->launches : 0};
}

static json_object *json_costs(Costs costs) {
    json_object *object = json_object_new_object();
    json_put(object, "old", json_number(costs.before));
    json_put(object, "new", json_number(costs.after));
    json_put(object, "change_percent", json_number(costs_change(costs) * 100));
    return object;
}

static json_object *json_blamed_lines(const LineChanges *lines) {
    json_object *array = json_object_new_array();
    for (uint32_t i = 0; i < lines->blamed_count; i++) {
        const LineChange *line = lines->blamed[i];
        json_object *object = json_costs((Costs){line->old_value, line->new_value});
        json_put(object, "metric", json_text(detail_name(line->metric)));
        json_put(object, "old_source", line->before ? json_place(line->before->where) : NULL);
        json_put(object, "new_source", line->after ? json_place(line->after->where) : NULL);
        json_put(object, "old_text", line->before ? json_text(line->before->text) : NULL);
        json_put(object, "new_text", line->after ? json_text(line->after->text) : NULL);
        json_put(object, "cost", json_costs((Costs){line->old_cost, line->new_cost}));
        json_object_array_add(array, object);
    }
    return array;
}

static const char *former_name(const KernelChange *change) {
    return change->is_renamed ? change->before->name.full : NULL;
}

static json_object *json_change(const KernelChange *change) {
    json_object *object = json_object_new_object(), *causes = json_object_new_array();
    for (const Cause *each = change->causes; each < change->causes + change->cause_count; each++) {
        json_object *cause = json_costs((Costs){each->old_value, each->new_value});
        json_put(cause, "metric", json_text(metric_info[each->metric].name));
        json_put(cause, "label", json_text(each->label));
        json_put(cause, "source", json_place(each->where));
        json_object_array_add(causes, cause);
    }
    json_put(object, "kernel", json_text(change_kernel(change)->name.full));
    json_put(object, "renamed_from", json_text(former_name(change)));
    json_put(object, "change", json_text(change_names[change->kind]));
    json_put(object, "total", json_costs(change->total));
    json_put(object, "per_launch", json_costs(change->per_launch));
    json_put(object, "launches", json_costs(launch_counts(change)));
    json_put(object, "causes", causes);
    json_put(object, "lines", json_blamed_lines(&change->lines));
    return object;
}

bool comparison_as_json(FILE *file, const Comparison *comparison, Error *error) {
    json_object *document = json_document(), *kernels = json_object_new_array();
    for (uint32_t i = 0; i < comparison->kernels.count; i++)
        json_object_array_add(kernels, json_change(&comparison->kernels.items[i]));
    json_put(document, "verdict", json_text(verdict_names[comparison->verdict]));
    json_put(document, "obstacles",
             json_texts(comparison->obstacles.items, comparison->obstacles.count));
    json_put(document, "warnings",
             json_texts(comparison->warnings.items, comparison->warnings.count));
    // Rounded, to give back what was typed and not its hundredth multiplied out again.
    json_put(document, "threshold_percent", json_number(round(comparison->threshold * 1e11) / 1e9));
    json_put(document, "measure", json_text(measure_name(comparison)));
    json_put(document, "total", json_costs(comparison->total));
    json_put(document, "kernels", kernels);
    bool ok = json_print(file, document, error);
    fputc('\n', file);
    return ok;
}

static void csv_costs(Csv *csv, Costs costs) {
    csv_number(csv, costs.before);
    csv_number(csv, costs.after);
    csv_number(csv, costs_change(costs) * 100);
}

void comparison_as_csv(FILE *file, const Comparison *comparison) {
    fputs("kernel,change,measure,old_total,new_total,total_change_percent,"
          "old_per_launch,new_per_launch,per_launch_change_percent,"
          "old_launches,new_launches,launches_change_percent,"
          "cause,old_cause,new_cause,cause_file,cause_line,verdict,renamed_from\n",
          file);
    Csv csv = {.file = file};
    for (uint32_t i = 0; i < comparison->kernels.count; i++) {
        const KernelChange *change = &comparison->kernels.items[i];
        const Cause *cause = change->cause_count ? change->causes : NULL;
        csv_text(&csv, change_kernel(change)->name.full);
        csv_text(&csv, change_names[change->kind]);
        csv_text(&csv, measure_name(comparison));
        csv_costs(&csv, change->total);
        csv_costs(&csv, change->per_launch);
        csv_costs(&csv, launch_counts(change));
        csv_text(&csv, cause ? metric_info[cause->metric].name : NULL);
        csv_number(&csv, cause ? cause->old_value : NAN);
        csv_number(&csv, cause ? cause->new_value : NAN);
        csv_text(&csv, cause ? cause->where.file : NULL);
        csv_number(&csv, cause && cause->where.file ? (double)cause->where.line : NAN);
        csv_text(&csv, verdict_names[comparison->verdict]);
        csv_text(&csv, former_name(change));
        csv_end_row(&csv);
    }
}
