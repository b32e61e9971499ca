#include "predict/sheet.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/decimal.h"

Sheet sheet_start(Study *study, const char *name, const char *titles) {
    Sheet sheet = {.name = name, .origin = name};
    for (size_t length; *titles; titles += length + (titles[length] == ' ')) {
        length = strcspn(titles, " ");
        sheet_add_column(study, &sheet, arena_string(&study->arena, titles, length));
    }
    return sheet;
}

void sheet_add_column(Study *study, Sheet *sheet, const char *title) {
    *LIST_PUSH(&study->arena, sheet->columns) = title;
}

void sheet_add(Study *study, Sheet *sheet, SheetCell cell) {
    *LIST_PUSH(&study->arena, sheet->cells) = cell;
}

void sheet_add_text(Study *study, Sheet *sheet, const char *text) {
    sheet_add(study, sheet, (SheetCell){text, NAN});
}

void sheet_add_number(Study *study, Sheet *sheet, double number) {
    sheet_add(study, sheet, (SheetCell){NULL, number});
}

uint32_t sheet_find(const Sheet *sheet, const char *title) {
    for (uint32_t i = 0; i < sheet->columns.count; i++)
        if (!strcasecmp(sheet->columns.items[i], title))
            return i;
    return NO_COLUMN;
}

Columns sheet_require_each(Study *study, const Sheet *sheet, const char *const *titles,
                           uint32_t count) {
    Columns columns = {ARENA_NEW(&study->arena, uint32_t, count), count};
    const char *list = "";
    uint32_t missing = 0;
    for (uint32_t i = 0; i < count; i++)
        if ((columns.at[i] = sheet_find(sheet, titles[i])) == NO_COLUMN)
            list = study_text(study, "%s%s%s", list, missing++ ? ", " : "", titles[i]);
    if (missing)
        study_fail(study, "%s lacks %u of the %u columns that are needed: %s", sheet->origin,
                   missing, count, list);
    return columns;
}

Columns sheet_require(Study *study, const Sheet *sheet, const char *titles) {
    Sheet wanted = sheet_start(study, "", titles);
    return sheet_require_each(study, sheet, wanted.columns.items, wanted.columns.count);
}

bool sheet_has_numbers(const Sheet *sheet, uint32_t row, Columns columns) {
    for (uint32_t i = 0; i < columns.count; i++)
        if (!(fabs(sheet_row(sheet, row)[columns.at[i]].number) <= FLT_MAX))
            return false;
    return true;
}

bool sheet_has_any_number(const Sheet *sheet, uint32_t column) {
    for (uint32_t row = 0; row < sheet_rows(sheet); row++)
        if (sheet_has_numbers(sheet, row, (Columns){&column, 1}))
            return true;
    return false;
}

const char *cell_text(Study *study, SheetCell cell) {
    if (cell.text || !isfinite(cell.number))
        return cell.text ? cell.text : "";
    return study_text(study, "%s", decimal_format(cell.number).text);
}

uint32_t sheet_group(Study *study, NameTable *groups, const Sheet *sheet, uint32_t row,
                     Columns columns, bool adds) {
    study->key.count = 0;
    for (uint32_t i = 0; i < columns.count; i++) {
        SheetCell cell = sheet_row(sheet, row)[columns.at[i]];
        Decimal number = isfinite(cell.number) ? decimal_format(cell.number) : (Decimal){""};
        const char *text = cell.text && !*number.text ? cell.text : number.text;
        do
            *LIST_PUSH(&study->arena, study->key) = *text;
        while (*text++);
    }
    uint32_t length = study->key.count, group = names_find(groups, study->key.items, length);
    if (group != NAME_MISSING || !adds)
        return group;
    group = groups->count;
    char *kept = memcpy(ARENA_NEW(&study->arena, char, length), study->key.items, length);
    names_put(groups, &study->arena, kept, length, group);
    return group;
}
