// What a simulated process tells the launcher.
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/dim3.h"
#include "metrics/metrics.h"

typedef enum { REGISTERS_FROM_CUBIN, REGISTERS_FROM_LIVENESS, REGISTERS_FROM_PTXAS } RegisterSource;

typedef struct {
    const char *file; // NULL without -lineinfo
    uint32_t line;
} SourceLine;

// By file, then line. Both must have a file.
static inline int source_line_compare(SourceLine a, SourceLine b) {
    int order = a.file == b.file ? 0 : strcmp(a.file, b.file);
    return order ? order : (a.line > b.line) - (a.line < b.line);
}

// For sorting and searching anything that starts with its SourceLine.
static inline int source_line_order(const void *a, const void *b) {
    return source_line_compare(*(const SourceLine *)a, *(const SourceLine *)b);
}

// The line that contributed most to one metric of a launch.
typedef struct {
    Metric metric;
    SourceLine where;
} Hotspot;

enum { MAX_HOTSPOTS = 8 };

typedef struct {
    const char *kernel; // mangled
    SourceLine where;   // of the kernel's first statement
    Dim3 grid, block;
    uint32_t device, stream;
    double start_ns;  // on the simulated clock
    uint32_t planned; // its id in the run's selection, plus 1; 0 where it has none
    RegisterSource register_source;
    bool read_clock; // the kernel read %clock or %globaltimer, which do not follow the timing model
    Hotspot hotspots[MAX_HOTSPOTS];
    uint32_t hotspot_count;
    MetricValues metrics;
    bool projected[METRIC_COUNT]; // the value stands in for one that was not simulated
    uint64_t digest[2];           // see device/digest.h
} LaunchRecord;

typedef enum {
    COPY_HOST_TO_DEVICE,
    COPY_DEVICE_TO_HOST,
    COPY_DEVICE_TO_DEVICE,
    COPY_HOST_TO_HOST,
    COPY_FILL,
} CopyKind;

typedef struct {
    CopyKind kind;
    uint32_t device, stream;
    uint64_t bytes;
    double start_ns, time_ns;
} CopyRecord;

// One pass through a named range: its launches, combined.
typedef struct {
    const char *name;
    uint32_t device, stream; // of the first launch
    double start_ns;
    MetricValues metrics;
    bool projected[METRIC_COUNT];
} RegionRecord;

typedef enum {
    NOTICE_REMARK,      // worth knowing; the run is still whole
    NOTICE_FAULT,       // a kernel faulted
    NOTICE_UNSUPPORTED, // the program needed something that we lack
} NoticeKind;
