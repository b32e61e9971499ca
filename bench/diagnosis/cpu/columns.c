// Totals each column of a table. Lost locality: it walks down the columns, and not along the rows.
#include "crew.h"

enum { COLUMNS = 2048 };

static const uint32_t *cells;

static void prepare(void) {
    cells = (const uint32_t *)random_bytes(size * COLUMNS * sizeof *cells);
}

static uint64_t pass(int thread, int number) {
    size_t rows = chunk_of(size, thread, number);
    uint64_t totals[COLUMNS] = {0}, digest = 0;
    WARPGAUGE_REGION("total");
    warpgauge_work((double)rows);
    if (PLANTED)
        for (size_t column = 0; column < COLUMNS; column++)
            for (size_t row = 0; row < rows; row++)
                totals[column] += cells[row * COLUMNS + column] % 1000;
    else
        for (size_t row = 0; row < rows; row++)
            for (size_t column = 0; column < COLUMNS; column++)
                totals[column] += cells[row * COLUMNS + column] % 1000;
    for (size_t column = 0; column < COLUMNS; column++)
        digest = digest * 31 + totals[column];
    return digest;
}
