// Sheets from CSV files, as programs and spreadsheets write them.
#pragma once

#include "predict/sheet.h"

// The header is the first row with a cell "app" or, in a table of scores, "trial".
void sheet_read_csv(Study *study, Sheet *sheet);
