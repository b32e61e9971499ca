// What changed between two runs' benchmark cases.
#include <math.h>

#include "report/case_parts.h"
#include "report/cases.h"
#include "report/words.h"

const char *const verdict_names[] = {
    [VERDICT_FINE] = "fine", [VERDICT_REGRESSION] = "regression", [VERDICT_NONE] = "none"};

// Rounded, to give back what was typed and not its hundredth multiplied out again.
static double percent(double fraction) {
    return round(fraction * 1e11) / 1e9;
}

static json_object *json_value_change(const ValueChange *value) {
    json_object *object = json_object_new_object();
    json_put(object, "name", json_text(value->after->name));
    json_put(object, "unit", json_text(value->after->unit));
    json_put(object, "change", json_text(judged_names[value->judged]));
    json_put(object, "old", json_number(value->before->value));
    json_put(object, "new", json_number(value->after->value));
    json_put(object, "change_percent", json_number(percent(value->change)));
    json_put(object, "low_percent", json_number(percent(value->low)));
    json_put(object, "high_percent", json_number(percent(value->high)));
    json_put(object, "threshold_percent", json_number(percent(value->threshold)));
    json_put(object, "basis", json_text(basis_names[value->basis]));
    return object;
}

json_object *json_case_change(const CaseChange *change) {
    json_object *object = json_case_identity(changed_case(change));
    json_object *values = json_object_new_array();
    for (uint32_t i = 0; i < change->value_count; i++)
        json_object_array_add(values, json_value_change(&change->values[i]));
    json_put(object, "change", json_text(judged_names[change->judged]));
    json_put(object, "note", json_text(change->note));
    json_put(object, "accepted", json_object_new_boolean(change->is_accepted));
    json_put(object, "values", values);
    return object;
}

json_object *json_case_comparison(const CaseComparison *comparison) {
    json_object *document = json_document(), *cases = json_object_new_array();
    for (uint32_t i = 0; i < comparison->cases.count; i++)
        json_object_array_add(cases, json_case_change(&comparison->cases.items[i]));
    json_put(document, "verdict", json_text(verdict_names[comparison->verdict]));
    json_put(document, "obstacles",
             json_texts(comparison->obstacles.items, comparison->obstacles.count));
    json_put(document, "warnings",
             json_texts(comparison->warnings.items, comparison->warnings.count));
    json_put(document, "threshold_percent", json_number(percent(comparison->threshold)));
    json_put(document, "cases", cases);
    return document;
}

static bool as_json(FILE *file, const CaseComparison *comparison, Error *error) {
    bool ok = json_print(file, json_case_comparison(comparison), error);
    fputc('\n', file);
    return ok;
}

void csv_case_change(Csv *csv, const CaseChange *change, const ValueChange *value,
                     Verdict verdict) {
    csv_case_identity(csv, changed_case(change));
    csv_text(csv, judged_names[value ? value->judged : change->judged]);
    csv_text(csv, value ? value->after->name : NULL);
    csv_text(csv, value ? value->after->unit : NULL);
    csv_number(csv, value ? value->before->value : NAN);
    csv_number(csv, value ? value->after->value : NAN);
    csv_number(csv, value ? percent(value->change) : NAN);
    csv_number(csv, value ? percent(value->low) : NAN);
    csv_number(csv, value ? percent(value->high) : NAN);
    csv_number(csv, value ? percent(value->threshold) : NAN);
    csv_text(csv, value ? basis_names[value->basis] : NULL);
    csv_text(csv, !value || value == change->values ? change->note : NULL);
    csv_text(csv, verdict_names[verdict]);
    csv_end_row(csv);
}

static void as_csv(FILE *file, const CaseComparison *comparison) {
    Csv csv = {.file = file};
    fputs(CASE_CHANGE_COLUMNS, file);
    for (uint32_t i = 0; i < comparison->cases.count; i++) {
        const CaseChange *change = &comparison->cases.items[i];
        for (uint32_t v = 0; v < MAX(change->value_count, 1); v++)
            csv_case_change(&csv, change, change->value_count ? &change->values[v] : NULL,
                            comparison->verdict);
    }
}

static void describe_value(const ValueChange *value, double asked, Text *line) {
    text_format(line, "    %s %s   ", words_change(value->change).text, value->after->name);
    case_amount(value->before->value, value->before->unit, line);
    text_format(line, " -> ");
    case_amount(value->after->value, value->after->unit, line);
    if (value->after->origin != ORIGIN_MEASURED && value->low < value->high)
        text_format(line, "   estimated: %s to %s", words_change(value->low).text,
                    words_change(value->high).text);
    else if (value->threshold > asked && value->after->origin == ORIGIN_MEASURED)
        text_format(line, "   threshold %.1f%%, from its %s", value->threshold * 100,
                    basis_names[value->basis]);
}

static void print_change(FILE *file, const CaseChange *change, double asked, Text *line) {
    enum { LONGEST_NOTE = 200 };
    text_format(line, "  ");
    case_label(changed_case(change), line);
    text_format(line, "%s", change->is_accepted ? "   accepted" : "");
    print_and_clear(file, line);
    for (uint32_t i = 0; i < change->value_count; i++) {
        Judged judged = change->values[i].judged;
        if (judged == JUDGED_SAME || judged == JUDGED_INCOMPARABLE)
            continue;
        describe_value(&change->values[i], asked, line);
        print_and_clear(file, line);
    }
    if (change->note) {
        text_format(line, "    %s", words_code(change->note, LONGEST_NOTE).text);
        print_and_clear(file, line);
    }
}

static void print_verdict(FILE *file, const CaseComparison *comparison) {
    uint32_t counts[JUDGED_COUNT] = {0};
    for (uint32_t i = 0; i < comparison->cases.count; i++)
        counts[comparison->cases.items[i].judged] += !comparison->cases.items[i].is_accepted;
    print_each(file, "Warning: ", comparison->warnings.items, comparison->warnings.count);
    print_each(file, "No verdict: ", comparison->obstacles.items, comparison->obstacles.count);
    if (comparison->obstacles.count)
        return;
    if (comparison->verdict == VERDICT_FINE && counts[JUDGED_UNSURE]) {
        fprintf(file, "Fine: nothing is surely worse, and being unsure of %s is allowed.\n",
                words_plural(counts[JUDGED_UNSURE], "case", "cases").text);
    } else if (comparison->verdict == VERDICT_FINE) {
        fputs("Fine: nothing is worse by more than its threshold.\n", file);
    } else if (comparison->verdict == VERDICT_NONE) {
        fprintf(file, "No verdict: unsure of %s. Measure again, or see --allow-unsure.\n",
                words_plural(counts[JUDGED_UNSURE], "case", "cases").text);
    } else {
        fputs("Regression:", file);
        if (counts[JUDGED_REGRESSED])
            fprintf(file, " %s worse%s",
                    words_plural(counts[JUDGED_REGRESSED], "case is", "cases are").text,
                    counts[JUDGED_BROKEN] ? ", and" : "");
        if (counts[JUDGED_BROKEN])
            fprintf(file, " %s",
                    words_plural(counts[JUDGED_BROKEN], "case fails", "cases fail").text);
        fputs(".\n", file);
    }
}

static void as_text(FILE *file, const CaseComparison *comparison) {
    enum { LONGEST_MINOR_LIST = 10 };
    static const char *const headings[] = {"Broken",   "Regressed", "Unsure", "Not comparable",
                                           "Improved", "Fixed",     "Added",  "Removed"};
    Text line = {0};
    uint32_t first = 0;
    for (Judged judged = 0; judged < COUNT_OF(headings); first += comparison->count_of[judged++]) {
        uint32_t count = comparison->count_of[judged];
        uint32_t shown = judged <= JUDGED_UNSURE ? count : MIN(count, LONGEST_MINOR_LIST);
        if (!count)
            continue;
        fprintf(file, "%s\n", headings[judged]);
        for (uint32_t i = first; i < first + shown; i++)
            print_change(file, &comparison->cases.items[i], comparison->threshold, &line);
        if (shown < count)
            fprintf(file, "  and %u more, which --format csv lists\n", count - shown);
        fputc('\n', file);
    }
    text_release(&line);
    fprintf(file, "%s unchanged",
            words_plural(comparison->count_of[JUDGED_SAME], "case", "cases").text);
    if (comparison->count_of[JUDGED_NOT_RUN])
        fprintf(file, "; %u not run", comparison->count_of[JUDGED_NOT_RUN]);
    fputs(".\n", file);
    print_verdict(file, comparison);
}

bool report_case_comparison(const Output *output, const CaseComparison *comparison, Error *error) {
    switch (output->format) {
    case FORMAT_JSON: return as_json(output->file, comparison, error);
    case FORMAT_CSV: as_csv(output->file, comparison); return true;
    default: as_text(output->file, comparison); return true;
    }
}
