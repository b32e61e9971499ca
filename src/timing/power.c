#include "timing/power.h"

void power_report(const Gpu *gpu, MetricValues *values) {
    metric_put(values, METRIC_CLOCK_MHZ, gpu->clock_mhz);
}

double power_during(const Gpu *gpu, const MetricValues *launch, const Activity *part) {
    (void)gpu, (void)launch, (void)part;
    return 0;
}
