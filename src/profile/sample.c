#include "profile/sample.h"

#include <string.h>

const char *const sample_kind_names[] = {
    [SAMPLE_LAUNCH] = "launch",
    [SAMPLE_COPY] = "copy",
    [SAMPLE_REGION] = "region",
};

const char *const origin_names[] = {
    [ORIGIN_SIMULATED] = "simulated",
    [ORIGIN_MEASURED] = "measured",
    [ORIGIN_PROJECTED] = "projected",
    [ORIGIN_PREDICTED] = "predicted",
};

Sample sample_of_launch(const LaunchRecord *launch) {
    static const char *const register_sources[] = {
        [REGISTERS_FROM_CUBIN] = "cubin",
        [REGISTERS_FROM_LIVENESS] = "liveness",
        [REGISTERS_FROM_PTXAS] = "ptxas",
    };
    Sample sample = {.subject = {.kind = SAMPLE_LAUNCH,
                                 .name = launch->kernel,
                                 .where = launch->where,
                                 .register_source = register_sources[launch->register_source],
                                 .read_clock = launch->read_clock,
                                 .hotspot_count = launch->hotspot_count},
                     .grid = launch->grid,
                     .block = launch->block,
                     .device = launch->device,
                     .stream = launch->stream,
                     .start_ns = launch->start_ns,
                     .metrics = launch->metrics};
    memcpy(sample.subject.hotspots, launch->hotspots, sizeof launch->hotspots);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        sample.origin[metric] = launch->projected[metric] ? ORIGIN_PROJECTED : ORIGIN_SIMULATED;
    return sample;
}

Sample sample_of_copy(const CopyRecord *copy, bool timed) {
    static const char *const names[] = {
        [COPY_HOST_TO_DEVICE] = "host to device",
        [COPY_DEVICE_TO_HOST] = "device to host",
        [COPY_DEVICE_TO_DEVICE] = "device to device",
        [COPY_HOST_TO_HOST] = "host to host",
        [COPY_FILL] = "fill",
    };
    Sample sample = {.subject = {.kind = SAMPLE_COPY, .name = names[copy->kind]},
                     .device = copy->device,
                     .stream = copy->stream,
                     .start_ns = copy->start_ns};
    metric_put(&sample.metrics, METRIC_COPY_BYTES, (double)copy->bytes);
    if (timed)
        metric_put(&sample.metrics, METRIC_TIME_NS, copy->time_ns);
    return sample;
}

Sample sample_of_region(const RegionRecord *region) {
    Sample sample = {.subject = {.kind = SAMPLE_REGION, .name = region->name},
                     .device = region->device,
                     .stream = region->stream,
                     .start_ns = region->start_ns,
                     .metrics = region->metrics};
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        sample.origin[metric] = region->projected[metric] ? ORIGIN_PROJECTED : ORIGIN_SIMULATED;
    return sample;
}

unsigned sample_origins(const Sample *sample) {
    unsigned origins = 0;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (sample->metrics.present[metric])
            origins |= 1U << sample->origin[metric];
    return origins;
}
