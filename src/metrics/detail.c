#include "metrics/detail.h"

#include <string.h>

static const struct {
    Metric total;
    const char *name, *meaning;
} info[DETAIL_COUNT] = {
#define SHARE(id) {.total = METRIC_##id},
#define DETAIL(id, name, meaning) {METRIC_COUNT, name, meaning},
#include "metrics/detail.def"
};

const char *detail_name(DetailMetric metric) {
    return info[metric].name ? info[metric].name : metric_info[info[metric].total].name;
}

const char *detail_meaning(DetailMetric metric) {
    return info[metric].name ? info[metric].meaning : metric_info[info[metric].total].meaning;
}

Metric detail_total(DetailMetric metric) {
    return info[metric].total;
}

DetailMetric detail_find(const char *name) {
    DetailMetric metric = 0;
    while (metric < DETAIL_COUNT && strcmp(detail_name(metric), name))
        metric++;
    return metric;
}
