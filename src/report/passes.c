#include "report/passes.h"

#include <math.h>
#include <string.h>

#include "base/decimal.h"
#include "report/csv.h"
#include "report/formats.h"
#include "report/table.h"
#include "report/words.h"

enum { BRIEF_REGIONS = 12 };

static bool is_included(const ProfileView *view, const char *region) {
    return !view->kernel || strstr(region, view->kernel);
}

static Words amount(double value, bool is_time) {
    return !isfinite(value) ? (Words){"-"} : is_time ? words_time(value) : words_count(value);
}

static double count_of(const PassTotals *totals, const RegionTotal *region, const char *counter) {
    int index = passes_find_counter(&totals->passes, counter);
    return index < 0 ? NAN : region->counts[index];
}

static double instructions_of(const PassTotals *totals, const RegionTotal *region) {
    for (uint32_t i = 0; i < totals->passes.counters.count; i++)
        if (counter_role(totals->passes.counters.items[i]) == COUNTS_INSTRUCTIONS)
            return region->counts[i];
    return NAN;
}

static void add_region(Table *table, const PassTotals *totals, const RegionTotal *region) {
    table_add(table, region->name);
    table_add(table, decimal_format((double)region->passes).text);
    table_add(table, decimal_format(region->threads).text);
    if (!isnan(totals->regions.items[0].time_ns)) {
        table_add(table, amount(region->time_ns, true).text);
        table_add(table, amount(region->time_ns / region->outermost.count, true).text);
        table_add(table, amount(count_of(totals, region, COUNTER_CPU_TIME), true).text);
        table_add(table, amount(count_of(totals, region, COUNTER_BLOCKED), true).text);
    }
    double instructions = instructions_of(totals, region);
    double faults = count_of(totals, region, COUNTER_MINOR_FAULTS) +
                    count_of(totals, region, COUNTER_MAJOR_FAULTS);
    table_add(
        table,
        amount(isnan(instructions_of(totals, totals->regions.items)) ? faults : instructions, false)
            .text);
}

static bool print_regions(const Output *output, const PassTotals *totals, const ProfileView *view,
                          Error *error) {
    const RegionTotal *regions = totals->regions.items;
    const char *last = isnan(instructions_of(totals, regions)) ? "page faults" : "instructions";
    bool is_timed = !isnan(regions->time_ns);
    Table table = {.layout = is_timed ? "krrrrrrr" : "krrr"};
    table_add_row(&table, (const char *[]){"region", "passes", "threads", is_timed ? "time" : last,
                                           "each", "CPU time", "asleep", last});
    uint32_t count = totals->regions.count,
             listed = view->brief ? MIN(count, BRIEF_REGIONS) : count;
    for (uint32_t i = 0; i < listed; i++)
        if (is_included(view, regions[i].name))
            add_region(&table, totals, &regions[i]);
    fputc('\n', output->file);
    bool ok = table_finish(&table, output->file, output->columns, error);
    if (listed < count)
        fprintf(output->file, "and %s\n", words_plural(count - listed, "other", "others").text);
    return ok;
}

static void add_figure(Table *table, const RegionTotal *region, const char *name, double total,
                       bool is_time) {
    table_add_row(table, (const char *[]){
                             "", name, amount(total, is_time).text,
                             amount(total / region->outermost.count, is_time).text,
                             region->work > 0 ? amount(total / region->work, is_time).text : ""});
}

static bool print_counters(const Output *output, const PassTotals *totals,
                           const RegionTotal *region, Error *error) {
    fputc('\n', output->file);
    print_safely(output->file, region->name, "");
    if (region->caller) {
        fputs(", in ", output->file);
        print_safely(output->file, region->caller, "");
    }
    fputc('\n', output->file);
    Table table = {.layout = "llrrr"};
    table_add_row(&table, (const char *[]){"", "", "total", "each pass",
                                           region->work > 0 ? "each unit of work" : ""});
    if (!isnan(region->time_ns))
        add_figure(&table, region, "time_ns", region->time_ns, true);
    for (uint32_t i = 0; i < totals->passes.counters.count; i++) {
        const char *name = totals->passes.counters.items[i];
        add_figure(&table, region, name, region->counts[i], counter_is_time(name));
    }
    return table_finish(&table, output->file, output->columns, error);
}

static void print_line(FILE *file, const char *start, const char *text) {
    if (text)
        print_each(file, start, &text, 1);
}

static bool passes_as_text(const Output *output, const PassTotals *totals, const ProfileView *view,
                           Error *error) {
    enum { MOST_IN_FULL = 8 };
    FILE *file = output->file;
    const RunInfo *info = &totals->info;
    if (view->brief && !totals->regions.count)
        return true;
    print_line(file, "$ ", view->brief ? NULL : run_fact(info, FACT_COMMAND));
    fprintf(file, "%smeasured CPU: %s through %s\n", view->brief ? "\n" : "",
            words_plural(totals->passes.passes.count, "pass", "passes").text,
            words_plural(totals->regions.count, "region", "regions").text);
    if (totals->regions.count && !print_regions(output, totals, view, error))
        return false;
    if (view->brief)
        return true;
    for (uint32_t i = 0; i < totals->regions.count; i++)
        if ((view->kernel ? is_included(view, totals->regions.items[i].name) : i < MOST_IN_FULL) &&
            !print_counters(output, totals, &totals->regions.items[i], error))
            return false;
    if (!view->kernel && totals->regions.count > MOST_IN_FULL)
        fputs("\n--kernel TEXT gives the counters of the other regions.\n", file);
    for (uint32_t i = 0; i < info->notices.count; i++)
        print_line(file, i ? "remark: " : "\nremark: ", info->notices.items[i].text);
    print_line(file, "\nThis profile is incomplete: ", run_problem(info));
    return true;
}

static void put_known(json_object *object, const char *name, double value) {
    if (isnan(value))
        return;
    json_object *key = json_text(name);
    json_object_object_add(object, json_object_get_string(key), json_number(value));
    json_object_put(key);
}

json_object *json_pass_metrics(const Passes *passes, const Pass *pass) {
    json_object *metrics = json_object_new_object();
    put_known(metrics, "time_ns", pass->time_ns);
    put_known(metrics, "work", pass->work);
    for (uint32_t i = 0; i < passes->counters.count; i++)
        put_known(metrics, passes->counters.items[i], pass->counts[i]);
    return metrics;
}

static json_object *json_region(const PassTotals *totals, const RegionTotal *region) {
    json_object *entry = json_object_new_object();
    Pass sum = {.time_ns = region->time_ns, .work = region->work, .counts = region->counts};
    json_object *metrics = json_pass_metrics(&totals->passes, &sum);
    put_known(metrics, "active_ns", region->active_ns);
    json_put(entry, "name", json_text(region->name));
    json_put(entry, "caller", region->caller ? json_text(region->caller) : NULL);
    json_put(entry, "passes", json_number((double)region->passes));
    json_put(entry, "outermost_passes", json_number(region->outermost.count));
    json_put(entry, "threads", json_number(region->threads));
    json_put(entry, "origins", json_origins(1U << ORIGIN_MEASURED));
    json_put(entry, "metrics", metrics);
    return entry;
}

json_object *json_pass_totals(const PassTotals *totals, const ProfileView *view) {
    json_object *document = json_document(), *regions = json_object_new_array();
    for (uint32_t i = 0; i < totals->regions.count; i++)
        if (is_included(view, totals->regions.items[i].name))
            json_object_array_add(regions, json_region(totals, &totals->regions.items[i]));
    json_put(document, "complete", json_object_new_boolean(!run_problem(&totals->info)));
    json_put(document, "run", json_facts(&totals->info));
    json_put(document, "notices", json_notices(&totals->info));
    json_put(document, "counters",
             json_texts(totals->passes.counters.items, totals->passes.counters.count));
    json_put(document, "regions", regions);
    json_put(document, "launches", json_object_new_array());
    json_put(document, "kernels", json_object_new_array());
    json_put(document, "total", json_object_new_object());
    return document;
}

static json_object *json_pass(const Passes *passes, uint32_t id) {
    const Pass *pass = &passes->passes.items[id];
    json_object *entry = json_object_new_object();
    json_put(entry, "id", json_number(id));
    json_put(entry, "region", json_text(pass->region));
    json_put(entry, "caller", pass->caller ? json_text(pass->caller) : NULL);
    json_put(entry, "depth", json_number(pass->depth));
    json_put(entry, "process", json_number(pass->process));
    json_put(entry, "thread", json_number(pass->thread));
    json_put(entry, "threads", json_number(pass->threads));
    json_put(entry, "start_ns", json_number(isnan(pass->time_ns) ? NAN : pass->start_ns));
    json_put(entry, "metrics", json_pass_metrics(passes, pass));
    return entry;
}

static bool passes_as_json(FILE *file, const PassTotals *totals, const ProfileView *view,
                           Error *error) {
    const Passes *passes = &totals->passes;
    bool ok = json_print_members(file, json_pass_totals(totals, view), error);
    const char *separator = "";
    fputs(",\n  \"passes\": [", file);
    for (uint32_t i = 0; ok && i < passes->passes.count; i++) {
        if (!is_included(view, passes->passes.items[i].region))
            continue;
        fprintf(file, "%s\n    ", separator);
        ok = json_print(file, json_pass(passes, i), error);
        separator = ",";
    }
    fputs(" ] }\n", file);
    return ok;
}

static void passes_as_csv(FILE *file, const Passes *passes, const ProfileView *view) {
    fputs("id,region,caller,depth,process,thread,threads,start_ns,time_ns,work", file);
    Csv csv = {.file = file, .in_row = true};
    for (uint32_t i = 0; i < passes->counters.count; i++)
        csv_text(&csv, passes->counters.items[i]);
    csv_end_row(&csv);
    for (uint32_t id = 0; id < passes->passes.count; id++) {
        const Pass *pass = &passes->passes.items[id];
        if (!is_included(view, pass->region))
            continue;
        csv_number(&csv, id);
        csv_text(&csv, pass->region);
        csv_text(&csv, pass->caller);
        const double figures[] = {pass->depth,
                                  pass->process,
                                  pass->thread,
                                  pass->threads,
                                  isnan(pass->time_ns) ? NAN : pass->start_ns,
                                  pass->time_ns,
                                  pass->work};
        for (size_t i = 0; i < COUNT_OF(figures); i++)
            csv_number(&csv, figures[i]);
        for (uint32_t i = 0; i < passes->counters.count; i++)
            csv_number(&csv, pass->counts[i]);
        csv_end_row(&csv);
    }
}

bool report_passes(const Output *output, const PassTotals *totals, const ProfileView *view,
                   Error *error) {
    switch (output->format) {
    case FORMAT_JSON: return passes_as_json(output->file, totals, view, error);
    case FORMAT_CSV: passes_as_csv(output->file, &totals->passes, view); return true;
    default: return passes_as_text(output, totals, view, error);
    }
}
