// One run's benchmark cases.
#include "report/cases.h"

#include <math.h>
#include <string.h>

#include "report/case_parts.h"
#include "report/formats.h"
#include "report/table.h"
#include "report/words.h"

void case_amount(double value, const char *unit, Text *text) {
    if (!strcmp(unit, "ns"))
        text_format(text, "%s", words_time(value).text);
    else if (!strcmp(unit, "bytes") || !strcmp(unit, "bytes/s"))
        text_format(text, "%s%s", words_bytes(value).text, unit + strlen("bytes"));
    else if (!strcmp(unit, "J"))
        text_format(text, "%s", words_energy(value).text);
    else if (!strcmp(unit, "ratio"))
        text_format(text, "%s", words_percent(value).text);
    else if (!strcmp(unit, "1/s"))
        text_format(text, "%s/s", words_count(value).text);
    else if (fabs(value) < 1)
        text_format(text, "%.3g%s%s", value, *unit ? " " : "", unit);
    else
        text_format(text, "%s%s%s", words_count(value).text, *unit ? " " : "", unit);
}

json_object *json_case_identity(const Case *of) {
    json_object *object = json_object_new_object(), *parameters = json_object_new_object();
    for (uint32_t i = 0; i < of->parameter_count; i++) {
        json_object *name = json_text(of->parameters[i].name);
        if (name)
            json_object_object_add(parameters, json_object_get_string(name),
                                   json_text(of->parameters[i].value));
        json_object_put(name);
    }
    Text label = {0};
    case_label(of, &label);
    json_put(object, "case", json_text(text_string(&label)));
    json_put(object, "benchmark", json_text(of->benchmark));
    json_put(object, "parameters", parameters);
    text_release(&label);
    return object;
}

void csv_case_identity(Csv *csv, const Case *of) {
    Text label = {0};
    case_label(of, &label);
    csv_text(csv, text_string(&label));
    csv_text(csv, of->benchmark);
    text_release(&label);
}

static json_object *json_value(const CaseValue *value) {
    json_object *object = json_object_new_object(), *samples = json_object_new_array();
    for (uint32_t i = 0; i < value->sample_count; i++)
        json_object_array_add(samples, json_number(value->samples[i]));
    json_put(object, "name", json_text(value->name));
    json_put(object, "value", json_number(value->value));
    json_put(object, "unit", json_text(value->unit));
    json_put(object, "better", json_text(better_names[value->better]));
    json_put(object, "origin", json_text(origin_names[value->origin]));
    json_put(object, "judged", json_object_new_boolean(is_judged(value)));
    json_put(object, "low", value->has_interval ? json_number(value->low) : NULL);
    json_put(object, "high", value->has_interval ? json_number(value->high) : NULL);
    json_put(object, "spread", value->spread ? json_number(value->spread) : NULL);
    json_put(object, "samples", samples);
    return object;
}

json_object *json_case(const Case *of) {
    json_object *object = json_case_identity(of), *values = json_object_new_array();
    for (uint32_t i = 0; i < of->value_count; i++)
        json_object_array_add(values, json_value(&of->values[i]));
    json_put(object, "version", json_text(of->version));
    json_put(object, "status", json_text(case_status_names[of->status]));
    json_put(object, "reason", json_text(of->reason));
    json_put(object, "profile", json_text(of->profile));
    json_put(object, "values", values);
    return object;
}

json_object *json_case_set(const CaseSet *set) {
    json_object *document = json_document(), *cases = json_object_new_array();
    bool is_complete = !run_fact(&set->info, FACT_STATUS) || !run_problem(&set->info);
    json_put(document, "complete", json_object_new_boolean(is_complete));
    json_put(document, "run", json_facts(&set->info));
    json_put(document, "notices", json_notices(&set->info));
    for (uint32_t i = 0; i < set->cases.count; i++)
        json_object_array_add(cases, json_case(&set->cases.items[i]));
    json_put(document, "cases", cases);
    return document;
}

static bool as_json(FILE *file, const CaseSet *set, Error *error) {
    bool ok = json_print(file, json_case_set(set), error);
    fputc('\n', file);
    return ok;
}

void csv_case_value(Csv *csv, const Case *of, const CaseValue *value) {
    csv_case_identity(csv, of);
    csv_text(csv, case_status_names[of->status]);
    csv_text(csv, value ? value->name : NULL);
    csv_number(csv, value ? value->value : NAN);
    csv_text(csv, value ? value->unit : NULL);
    csv_number(csv, value && value->has_interval ? value->low : NAN);
    csv_number(csv, value && value->has_interval ? value->high : NAN);
    csv_number(csv, value && value->spread ? value->spread : NAN);
    csv_text(csv, value ? better_names[value->better] : NULL);
    csv_text(csv, value ? origin_names[value->origin] : NULL);
    csv_text(csv, of->version);
    csv_text(csv, of->reason);
    csv_end_row(csv);
}

static void as_csv(FILE *file, const CaseSet *set) {
    Csv csv = {.file = file};
    fputs(CASE_VALUE_COLUMNS, file);
    for (uint32_t i = 0; i < set->cases.count; i++) {
        const Case *of = &set->cases.items[i];
        for (uint32_t v = 0; v < MAX(of->value_count, 1); v++)
            csv_case_value(&csv, of, of->value_count ? &of->values[v] : NULL);
    }
}

static void add_cell(Table *table, Text *cell) {
    table_add(table, text_string(cell));
    table->cells.failed |= cell->failed;
    text_clear(cell);
}

static void add_value(Table *table, const CaseValue *value, Text *cell) {
    table_add(table, value->name);
    case_amount(value->value, value->unit, cell);
    add_cell(table, cell);
    double doubt =
        value->origin == ORIGIN_MEASURED ? value->spread : (value->high - value->low) / 2;
    if (doubt > 0 && value->value)
        text_format(cell, "+-%s", words_change(doubt / fabs(value->value)).text + 1);
    add_cell(table, cell);
    table_add(table, origin_names[value->origin]);
}

// A benchmark's name is a row of its own where it has parameters, so that nothing is cut.
static void add_case(Table *table, const Case *of, const Case *previous, Text *cell) {
    if (of->parameter_count && (!previous || strcmp(previous->benchmark, of->benchmark)))
        table_add_row(table, (const char *[]){of->benchmark, "", "", "", ""});
    text_format(cell, "%s", of->parameter_count ? "  " : of->benchmark);
    for (uint32_t i = 0; i < of->parameter_count; i++)
        text_format(cell, "%s%s=%s", i ? ", " : "", of->parameters[i].name,
                    of->parameters[i].value);
    uint32_t shown = 0;
    for (uint32_t i = 0; of->status == CASE_OK && i < of->value_count; i++)
        if (is_judged(&of->values[i]) || !i) {
            add_cell(table, cell);
            add_value(table, &of->values[i], cell);
            shown++;
        }
    if (shown)
        return;
    add_cell(table, cell);
    table_add(table, case_status_names[of->status]);
    table_add(table, "");
    table_add(table, "");
    table_add(table, of->reason ? words_code(of->reason, 60).text : "");
}

static bool as_text(const Output *output, const CaseSet *set, Error *error) {
    const char *commit = run_fact(&set->info, FACT_COMMIT);
    uint32_t counts[CASE_STATUS_COUNT] = {0};
    Table table = {.layout = "llrrl"};
    Text cell = {0};
    table_add_row(&table, (const char *[]){"Case", "Value", "", "", ""});
    for (const Case *of = set->cases.items; of && of < set->cases.items + set->cases.count; of++) {
        counts[of->status]++;
        add_case(&table, of, of > set->cases.items ? of - 1 : NULL, &cell);
    }
    text_format(&cell, "%s on ", words_plural(set->cases.count, "case", "cases").text);
    setting_label(&set->info, &cell);
    if (commit)
        text_format(&cell, ", at %.12s", commit);
    for (CaseStatus status = CASE_FAILED; status < CASE_STATUS_COUNT; status++)
        if (counts[status])
            text_format(&cell, "; %u %s", counts[status], case_status_names[status]);
    bool ok = table_finish(&table, output->file, output->columns, error);
    fputc('\n', output->file);
    print_safely(output->file, text_string(&cell), "");
    fputs(".\n", output->file);
    for (uint32_t i = 0; i < set->info.notices.count; i++)
        print_each(output->file, "Note: ", &set->info.notices.items[i].text, 1);
    text_release(&cell);
    return ok;
}

bool report_cases(const Output *output, const CaseSet *set, Error *error) {
    switch (output->format) {
    case FORMAT_JSON: return as_json(output->file, set, error);
    case FORMAT_CSV: as_csv(output->file, set); return true;
    default: return as_text(output, set, error);
    }
}
