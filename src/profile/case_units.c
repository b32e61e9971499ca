// The units in which benchmark tools report, and ours.
#include <string.h>

#include "profile/cases.h"

typedef struct {
    const char *word, *base;
    double factor;
} KnownUnit;

static const KnownUnit known_units[] = {
    {"ns", "ns", 1},
    {"seconds", "ns", 1e9},
    {"bytes", "bytes", 1},
    {"s", "ns", 1e9},
    {"sec", "ns", 1e9},
    {"second", "ns", 1e9},
    {"ms", "ns", 1e6},
    {"milliseconds", "ns", 1e6},
    {"us", "ns", 1e3},
    {"\u00b5s", "ns", 1e3},
    {"\u03bcs", "ns", 1e3},
    {"microseconds", "ns", 1e3},
    {"nanoseconds", "ns", 1},
    {"minutes", "ns", 60e9},
    {"B", "bytes", 1},
    {"byte", "bytes", 1},
    {"kB", "bytes", 1e3},
    {"KB", "bytes", 1e3},
    {"MB", "bytes", 1e6},
    {"GB", "bytes", 1e9},
    {"KiB", "bytes", 0x1p10},
    {"MiB", "bytes", 0x1p20},
    {"GiB", "bytes", 0x1p30},
    {"B/s", "bytes/s", 1},
    {"kB/s", "bytes/s", 1e3},
    {"KB/s", "bytes/s", 1e3},
    {"MB/s", "bytes/s", 1e6},
    {"GB/s", "bytes/s", 1e9},
    {"TB/s", "bytes/s", 1e12},
    {"KiB/s", "bytes/s", 0x1p10},
    {"MiB/s", "bytes/s", 0x1p20},
    {"GiB/s", "bytes/s", 0x1p30},
    {"items/s", "1/s", 1},
    {"ops/s", "1/s", 1},
    {"joules", "J", 1},
    {"mJ", "J", 1e-3},
    {"uJ", "J", 1e-6},
    {"watts", "W", 1},
    {"mW", "W", 1e-3},
};

const char *base_unit(const char *unit, double *factor) {
    for (const KnownUnit *known = known_units; known < known_units + COUNT_OF(known_units); known++)
        if (*known->word == *unit && !strcmp(known->word, unit)) {
            *factor = known->factor;
            return known->base;
        }
    *factor = 1;
    return unit;
}
