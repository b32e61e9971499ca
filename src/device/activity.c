#include "device/activity.h"

#include <stdlib.h>

void activity_send(const Timing *timing, const Gpu *gpu, const LaunchRecord *launch) {
    uint32_t count = timing_interval_count(timing), sms = gpu->sms, channels = gpu->dram_channels;
    float *issued = count ? malloc((size_t)count * (sms + channels) * sizeof *issued) : NULL;
    if (!issued)
        return;
    float *bytes = issued + (size_t)count * sms;
    ActivityInterval intervals[MAX_INTERVALS];
    Interval first = timing_interval(timing, &launch->metrics, 0);
    ActivitySeries series = {.start_ns = launch->start_ns,
                             .time_ns = launch->metrics.value[METRIC_TIME_NS],
                             .interval_ns = first.end_ns,
                             .interval_cycles = first.cycles,
                             .count = count,
                             .sms = sms,
                             .channels = channels,
                             .intervals = intervals,
                             .issued_by_sm = issued,
                             .bytes_by_channel = bytes};
    for (uint32_t i = 0; i < count; i++) {
        Interval each = timing_interval(timing, &launch->metrics, i);
        intervals[i] = (ActivityInterval){.end_ns = (float)each.end_ns,
                                          .cycles = (float)each.cycles,
                                          .issued = (float)each.issued,
                                          .resident_warps = (float)each.warps,
                                          .l2_bytes = (float)each.l2_bytes,
                                          .dram_bytes = (float)each.dram_bytes,
                                          .power_w = (float)each.power_w};
        series.cycles += each.cycles;
        for (uint32_t sm = 0; sm < sms; sm++)
            issued[i * sms + sm] = (float)timing_sm_issued(timing, i, sm);
        for (uint32_t channel = 0; channel < channels; channel++)
            bytes[i * channels + channel] = (float)timing_channel_bytes(timing, i, channel);
    }
    channel_send_activity(launch->kernel, &series);
    free(issued);
}
