// Predictions as text, JSON or CSV. Launches are streamed, so memory does not grow with them.
#include <math.h>

#include "report/csv.h"
#include "report/json.h"
#include "report/prediction.h"
#include "report/table.h"
#include "report/words.h"

static const char *origin(void) {
    return origin_names[ORIGIN_PREDICTED];
}

static json_object *json_figures(const Prediction *prediction) {
    MetricValues values = {0};
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (!isnan(prediction->of[figure].value))
            metric_put(&values, figure_metrics[figure], prediction->of[figure].value);
    return json_metrics(&values);
}

static json_object *json_intervals(const Prediction *prediction) {
    json_object *intervals = json_object_new_object();
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (isnan(prediction->of[figure].value))
            continue;
        json_object *bounds = json_object_new_array();
        json_object_array_add(bounds, json_number(prediction->of[figure].low));
        json_object_array_add(bounds, json_number(prediction->of[figure].high));
        json_put(intervals, metric_info[figure_metrics[figure]].name, bounds);
    }
    return intervals;
}

static json_object *with_prediction(json_object *object, const Prediction *prediction) {
    json_put(object, "origins", json_texts((const char *[]){origin()}, 1));
    json_put(object, "metrics", json_figures(prediction));
    json_put(object, "intervals", json_intervals(prediction));
    json_put(object, "limited_by", json_text(prediction->limit));
    json_put(object, "outside", json_text(prediction->stranger));
    json_put(object, "fits", json_object_new_boolean(!prediction->unfit));
    return object;
}

static json_object *json_model(const ModelSet *models) {
    json_object *object = json_object_new_object();
    json_put(object, "source", json_text(models->source));
    json_put(object, "version", json_text(models->version));
    json_put(object, "interval_percent", json_number(INTERVAL_PERCENT));
    for (Target target = 0; target < TARGET_COUNT; target++) {
        const Model *model = models->of[target];
        if (!model)
            continue;
        json_object *own = json_object_new_object();
        json_put(own, "samples", json_number(model->samples));
        json_put(own, "median_error_percent", json_number(100 * model->accuracy.median_error));
        json_put(object, target_names[target], own);
    }
    return object;
}

static void print_json(Study *study, FILE *file, const char *before, json_object *value,
                       bool is_open) {
    Error error;
    fputs(before, file);
    if (!(is_open ? json_print_members : json_print)(file, value, &error))
        study_pass_on(study, &error);
}

// Continues an object that is open.
static void forecast_as_json(FILE *file, Forecast *forecast) {
    Study *study = forecast->study;
    fputs(",\n  \"launches\": [", file);
    for (uint64_t id = 0; forecast_next(forecast); id++) {
        json_object *launch = json_object_new_object();
        json_put(launch, "id", json_number((double)id));
        json_put(launch, "kernel", json_text(forecast->name->full));
        json_put(launch, "grid", json_extent(forecast->launch.grid));
        json_put(launch, "block", json_extent(forecast->launch.block));
        print_json(study, file, id ? ",\n    " : "\n    ",
                   with_prediction(launch, &forecast->prediction), false);
    }
    json_object *kernels = json_object_new_array();
    for (uint32_t i = 0; i < forecast->kernels.count; i++) {
        const KernelForecast *kernel = &forecast->kernels.items[i];
        json_object *entry = json_object_new_object();
        json_put(entry, "kernel", json_text(kernel->name.full));
        json_put(entry, "launches", json_number((double)kernel->total.launches));
        json_object_array_add(kernels, with_prediction(entry, &kernel->total));
    }
    print_json(study, file, " ],\n  \"kernels\": ", kernels, false);
    print_json(study, file, ",\n  \"total\": ", json_figures(&forecast->total), false);
    print_json(study, file, ",\n  \"total_intervals\": ", json_intervals(&forecast->total), false);
    fprintf(file, ",\n  \"fits\": %s", forecast->total.unfit ? "false" : "true");
}

static void start_csv(Study *study, FILE *file) {
    fputs("gpu,id,kernel,grid_x,grid_y,grid_z,block_x,block_y,block_z,origin,limited_by,outside",
          file);
    Csv csv = {.file = file, .in_row = true};
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        const char *name = metric_info[figure_metrics[figure]].name;
        csv_text(&csv, name);
        csv_text(&csv, study_text(study, "low_%s", name));
        csv_text(&csv, study_text(study, "high_%s", name));
    }
    csv_end_row(&csv);
}

static void forecast_as_csv(FILE *file, Forecast *forecast) {
    const Prediction *prediction = &forecast->prediction;
    Csv csv = {.file = file};
    for (uint64_t id = 0; forecast_next(forecast); id++) {
        csv_text(&csv, forecast->gpu->name);
        csv_number(&csv, (double)id);
        csv_text(&csv, forecast->name->full);
        csv_extent(&csv, forecast->launch.grid);
        csv_extent(&csv, forecast->launch.block);
        csv_text(&csv, origin());
        csv_text(&csv, prediction->limit);
        csv_text(&csv, prediction->stranger);
        for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
            csv_number(&csv, prediction->of[figure].value);
            csv_number(&csv, prediction->of[figure].low);
            csv_number(&csv, prediction->of[figure].high);
        }
        csv_end_row(&csv);
    }
}

static void add_row(Study *study, Table *table, const char *name, const Prediction *prediction) {
    Range time = prediction->of[FIGURE_TIME], power = prediction->of[FIGURE_POWER];
    double energy = prediction->of[FIGURE_ENERGY].value;
    if (prediction->unfit) // what is left would pass for the whole
        time.value = power.value = energy = NAN;
    table_add(table, name);
    table_add(table, words_count((double)prediction->launches).text);
    table_add(table, isnan(time.value) ? "" : words_time(time.value).text);
    table_add(table, isnan(time.value) ? ""
                                       : study_text(study, "%s to %s", words_time(time.low).text,
                                                    words_time(time.high).text));
    table_add(table, isnan(power.value) ? "" : study_text(study, "%.0f W", power.value));
    table_add(table,
              isnan(power.value) ? "" : study_text(study, "%.0f to %.0f", power.low, power.high));
    table_add(table, isnan(energy) ? "" : words_energy(energy).text);
    table_add(table, prediction->unfit
                         ? "does not fit"
                         : study_text(study, "%s%s", prediction->limit ? prediction->limit : "",
                                      prediction->outside ? " (?)" : ""));
}

static Table start_table(const char *first) {
    Table table = {.layout = "krrrrrrl"};
    table_add_row(&table, (const char *[]){first, "launches", "time", "interval", "power",
                                           "interval", "energy", "busiest"});
    return table;
}

static void end_table(Study *study, const Output *output, Table *table) {
    Error error;
    fputc('\n', output->file);
    if (!table_finish(table, output->file, output->columns, &error))
        study_pass_on(study, &error);
}

static void print_kernels(Study *study, const Output *output, const Forecast *forecast) {
    Table table = start_table(study_text(study, "kernel on %s", forecast->gpu->name));
    for (uint32_t i = 0; i < forecast->kernels.count; i++)
        add_row(study, &table, forecast->kernels.items[i].name.brief,
                &forecast->kernels.items[i].total);
    if (forecast->kernels.count > 1)
        add_row(study, &table, "total", &forecast->total);
    end_table(study, output, &table);
}

// With several cards, each kernel gets a table of them, and the program's comes last.
static void print_cards(Study *study, const Output *output, const Forecast *forecasts,
                        uint32_t count) {
    for (uint32_t k = 0; forecasts->kernels.count > 1 && k < forecasts->kernels.count; k++) {
        const KernelName *name = &forecasts->kernels.items[k].name;
        Table table = start_table(name->brief);
        for (const Forecast *card = forecasts; card < forecasts + count; card++)
            for (uint32_t i = 0; i < card->kernels.count; i++)
                if (!strcmp(card->kernels.items[i].name.full, name->full))
                    add_row(study, &table, card->gpu->name, &card->kernels.items[i].total);
        end_table(study, output, &table);
    }
    Table table = start_table(forecasts->kernels.count == 1 ? forecasts->kernels.items->name.brief
                                                            : "all kernels");
    for (uint32_t i = 0; i < count; i++)
        add_row(study, &table, forecasts[i].gpu->name, &forecasts[i].total);
    end_table(study, output, &table);
}

static void forecasts_as_text(Study *study, const Output *output, const ForecastRequest *request,
                              const Forecast *forecasts) {
    const ModelSet *models = request->models;
    print_safely(output->file, study_text(study, "Predicted by a model of %s.\n", models->source),
                 "\n");
    fprintf(output->file, "Intervals aim at %d%%. On what it had not seen, its median error was",
            INTERVAL_PERCENT);
    for (Target target = 0; target < TARGET_COUNT; target++)
        if (models->of[target])
            fprintf(output->file, "%s %s in %s", target && models->of[0] ? " and" : "",
                    words_percent(models->of[target]->accuracy.median_error).text,
                    target_names[target]);
    fputs(".\n", output->file);
    if (request->gpu_count > 1)
        print_cards(study, output, forecasts, request->gpu_count);
    else
        print_kernels(study, output, forecasts);
}

static void start_json(Study *study, FILE *file, const ForecastRequest *request) {
    json_object *document = json_document();
    json_put(document, "complete", json_object_new_boolean(request->is_complete));
    json_put(document, "model", json_model(request->models));
    if (request->gpu_count == 1)
        json_put(document, "gpu", json_text(request->gpus->name));
    print_json(study, file, "", document, true);
    fputs(request->gpu_count > 1 ? ",\n  \"gpus\": [" : "", file);
}

static void run_forecast(const Output *output, const ForecastRequest *request, Forecast *forecast) {
    if (output->format == FORMAT_CSV) {
        forecast_as_csv(output->file, forecast);
    } else if (output->format == FORMAT_TEXT) {
        while (forecast_next(forecast))
            continue;
    } else if (request->gpu_count > 1) {
        print_json(forecast->study, output->file,
                   forecast->gpu == request->gpus ? "\n{ \"gpu\": " : ",\n{ \"gpu\": ",
                   json_text(forecast->gpu->name), false);
        forecast_as_json(output->file, forecast);
        fputs(" }", output->file);
    } else {
        forecast_as_json(output->file, forecast);
    }
}

uint64_t report_forecasts(Study *study, const Output *output, const ForecastRequest *request) {
    Forecast *forecasts = ARENA_NEW(&study->arena, Forecast, request->gpu_count);
    uint64_t unfit = 0;
    for (uint32_t i = 0; i < request->gpu_count; i++) {
        forecasts[i] = forecast_start(study, request->profile, request->path, request->models,
                                      &request->gpus[i]);
        if (!i && output->format == FORMAT_JSON)
            start_json(study, output->file, request);
        if (!i && output->format == FORMAT_CSV)
            start_csv(study, output->file);
        run_forecast(output, request, &forecasts[i]);
        unfit += forecasts[i].total.unfit;
    }
    forecasts_warn(forecasts, request->gpu_count);
    if (output->format == FORMAT_TEXT)
        forecasts_as_text(study, output, request, forecasts);
    if (output->format == FORMAT_JSON) {
        print_json(study, output->file,
                   request->gpu_count > 1 ? " ],\n  \"notes\": " : ",\n  \"notes\": ",
                   json_texts(study->notes.items, study->notes.count), false);
        fputs(" }\n", output->file);
    }
    return unfit;
}
