// What our other libraries need from libcuda beyond the public API. They get it from
// cuGetExportTable, so that libcuda exports only CUDA names and a process has one channel.
#pragma once

#include <cuda.h>

#define WARPGAUGE_TABLE_ID ((CUuuid){"warpgauge-table1"})

typedef struct {
    int (*unsupported)(const char *what); // libcuda's export_unsupported
    void (*remark)(const char *message);  // python/warpgauge_driver.py calls it by its position
    void (*press_stopwatch)(int start);   // likewise, and so does gbench/hooks.c
} WarpgaugeTable;
