#include "report/imported_results.h"

#include <inttypes.h>

#include "report/csv.h"
#include "report/json.h"
#include "report/words.h"

static uint64_t all_cases(const ResultsCount *count) {
    uint64_t sum = 0;
    for (CaseStatus status = 0; status < CASE_STATUS_COUNT; status++)
        sum += count->cases[status];
    return sum;
}

static uint64_t failures(const ResultsCount *count) {
    return count->cases[CASE_FAILED] + count->cases[CASE_TIMED_OUT];
}

static void as_text(FILE *file, const ImportedResults *results) {
    for (ResultsFormat format = 0; format < RESULTS_FORMAT_COUNT; format++) {
        const ResultsCount *count = &results->counts[format];
        if (!count->files)
            continue;
        fprintf(file, "%s: %s in %s", results_formats[format].label,
                words_plural(all_cases(count), "case", "cases").text,
                words_plural(count->files, "file", "files").text);
        if (failures(count))
            fprintf(file, "; %" PRIu64 " failed", failures(count));
        if (count->cases[CASE_SKIPPED])
            fprintf(file, "; %" PRIu64 " skipped", count->cases[CASE_SKIPPED]);
        fputc('\n', file);
    }
    if (results->left_out)
        fprintf(file, "Left out %s.\n", words_plural(results->left_out, "file", "files").text);
    if (results->is_stored && results->added)
        fprintf(file, "Stored %s.\n", words_plural(results->added, "new run", "new runs").text);
    else if (results->is_stored)
        fputs("The store had all of this already.\n", file);
}

static void as_csv(FILE *file, const ImportedResults *results) {
    Csv csv = {.file = file};
    fputs("kind,files,cases,failed,skipped\n", file);
    for (ResultsFormat format = 0; format < RESULTS_FORMAT_COUNT; format++) {
        const ResultsCount *count = &results->counts[format];
        if (!count->files)
            continue;
        csv_text(&csv, results_formats[format].name);
        csv_number(&csv, (double)count->files);
        csv_number(&csv, (double)all_cases(count));
        csv_number(&csv, (double)failures(count));
        csv_number(&csv, (double)count->cases[CASE_SKIPPED]);
        csv_end_row(&csv);
    }
}

static bool as_json(FILE *file, const ImportedResults *results, Error *error) {
    json_object *document = json_document(), *list = json_object_new_array();
    for (ResultsFormat format = 0; format < RESULTS_FORMAT_COUNT; format++) {
        const ResultsCount *count = &results->counts[format];
        if (!count->files)
            continue;
        json_object *entry = json_object_new_object();
        json_put(entry, "kind", json_text(results_formats[format].name));
        json_put(entry, "files", json_number((double)count->files));
        json_put(entry, "cases", json_number((double)all_cases(count)));
        json_put(entry, "failed", json_number((double)failures(count)));
        json_put(entry, "skipped", json_number((double)count->cases[CASE_SKIPPED]));
        json_object_array_add(list, entry);
    }
    json_put(document, "results", list);
    json_put(document, "left_out", json_number(results->left_out));
    json_put(document, "added", results->is_stored ? json_number(results->added) : NULL);
    bool ok = json_print(file, document, error);
    fputc('\n', file);
    return ok;
}

bool report_imported_results(const Output *output, const ImportedResults *results, Error *error) {
    switch (output->format) {
    case FORMAT_JSON: return as_json(output->file, results, error);
    case FORMAT_CSV: as_csv(output->file, results); return true;
    default: as_text(output->file, results); return true;
    }
}
