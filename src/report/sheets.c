#include <math.h>

#include "report/csv.h"
#include "report/json.h"
#include "report/prediction.h"
#include "report/table.h"
#include "report/words.h"

enum { WIDEST_CELL = 40 };

static const char *cell_words(Study *study, SheetCell cell) {
    if (isnan(cell.number))
        return cell.text ? study_text(study, "%s", words_kernel(cell.text, WIDEST_CELL).text) : "";
    bool is_whole = cell.number == floor(cell.number) || fabs(cell.number) >= 100;
    return study_text(study, is_whole ? "%.0f" : "%.3g", cell.number);
}

static void sheet_as_text(Study *study, const Output *output, const Sheet *sheet) {
    char layout[MAX_TABLE_COLUMNS + 1] = "";
    uint32_t columns = MIN(sheet->columns.count, MAX_TABLE_COLUMNS);
    for (uint32_t i = 0; i < columns; i++)
        layout[i] = sheet_has_any_number(sheet, i) ? 'r' : 'l';
    Table table = {.layout = layout};
    table_add_row(&table, sheet->columns.items);
    for (uint32_t row = 0; row < sheet_rows(sheet); row++)
        for (uint32_t i = 0; i < columns; i++)
            table_add(&table, cell_words(study, sheet_row(sheet, row)[i]));
    Error error;
    fprintf(output->file, "%s\n", sheet->name);
    if (!table_finish(&table, output->file, output->columns, &error))
        study_pass_on(study, &error);
}

static void sheet_as_csv(FILE *file, const Sheet *sheet) {
    Csv csv = {.file = file};
    for (uint32_t i = 0; i < sheet->columns.count; i++)
        csv_text(&csv, sheet->columns.items[i]);
    for (uint32_t i = 0; i < sheet->cells.count; i++) {
        SheetCell cell = sheet->cells.items[i];
        if (i % sheet->columns.count == 0)
            csv_end_row(&csv);
        if (isnan(cell.number))
            csv_text(&csv, cell.text);
        else
            csv_number(&csv, cell.number);
    }
    csv_end_row(&csv);
}

static json_object *json_sheet(const Sheet *sheet) {
    json_object *rows = json_object_new_array();
    for (uint32_t row = 0; row < sheet_rows(sheet); row++) {
        json_object *object = json_object_new_object();
        for (uint32_t i = 0; i < sheet->columns.count; i++) {
            SheetCell cell = sheet_row(sheet, row)[i];
            json_put(object, sheet->columns.items[i],
                     isnan(cell.number) ? json_text(cell.text) : json_number(cell.number));
        }
        json_object_array_add(rows, object);
    }
    return rows;
}

void report_sheets(Study *study, const Output *output, const Sheet *sheets, uint32_t count) {
    if (output->format == FORMAT_JSON) {
        json_object *document = json_document();
        for (uint32_t i = 0; i < count; i++)
            json_put(document, sheets[i].name, json_sheet(&sheets[i]));
        json_put(document, "notes", json_texts(study->notes.items, study->notes.count));
        Error error;
        if (!json_print(output->file, document, &error))
            study_pass_on(study, &error);
        fputc('\n', output->file);
    } else if (output->format == FORMAT_CSV) {
        sheet_as_csv(output->file, sheets);
    }
    for (uint32_t i = 0; output->format == FORMAT_TEXT && i < count; i++) {
        fputs(i ? "\n" : "", output->file);
        sheet_as_text(study, output, &sheets[count - 1 - i]);
    }
}
