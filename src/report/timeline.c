#include "report/timeline.h"

#include <math.h>
#include <string.h>

// Bars of the last level may overlap.
enum { MOST_LEVELS = 64 };

// Profilers round starts and durations separately.
#define SLACK_NS 1.0

bool timeline_start(Timeline *timeline, Arena *arena, Profile *profile, const Summary *summary,
                    Error *error) {
    static const bool wanted[METRIC_COUNT] = {
        [METRIC_TIME_NS] = true,        [METRIC_TIME_UNCERTAINTY_NS] = true,
        [METRIC_COPY_BYTES] = true,     [METRIC_UNTIMED_LAUNCHES] = true,
        [METRIC_BLOCKS] = true,         [METRIC_TIMED_BLOCKS] = true,
        [METRIC_REGION_LAUNCHES] = true};
    *timeline = (Timeline){.profile = profile, .summary = summary, .arena = arena};
    if (!profile_rewind_for(profile, wanted, error))
        return false;
    Sample sample;
    bool has_start = false;
    while (!has_start && profile_next_sample(profile, &sample, error))
        has_start = sample.start_ns != 0;
    // Under a selection, the clock went by a rough estimate of the launches projected later.
    const char *sampling = run_fact(&summary->info, FACT_SAMPLING);
    timeline->end_to_end = (!has_start && summary->launches + summary->copies > 1) ||
                           (sampling && !strcmp(sampling, SAMPLING_BY_SELECTION));
    return error->kind == ERROR_NONE && profile_rewind_for(profile, wanted, error);
}

static uint32_t track_number(Timeline *timeline, Track wanted) {
    uint32_t words[] = {wanted.device, wanted.stream, wanted.level, wanted.holds_ranges};
    const char *key = (const char *)words;
    uint32_t number = names_find(&timeline->track_numbers, key, sizeof words);
    if (number != NAME_MISSING)
        return number;
    number = timeline->tracks.count;
    *LIST_PUSH(timeline->arena, timeline->tracks) = wanted;
    names_put(&timeline->track_numbers, timeline->arena,
              arena_string(timeline->arena, key, sizeof words), sizeof words, number);
    return number;
}

static void choose_track(Timeline *timeline, Bar *bar) {
    bool is_range = bar->sample.subject.kind == SAMPLE_REGION;
    Track wanted = {.device = bar->sample.device,
                    .stream = is_range ? 0 : bar->sample.stream,
                    .holds_ranges = is_range,
                    .end_ns = -INFINITY};
    do
        bar->track = track_number(timeline, wanted);
    while (timeline->tracks.items[bar->track].end_ns > bar->start_ns + SLACK_NS &&
           ++wanted.level < MOST_LEVELS);
    timeline->tracks.items[bar->track].end_ns = bar->start_ns + bar->time_ns;
}

// A range follows its last launch directly. Its own time leaves out the gaps between launches.
static bool place_range(const Timeline *timeline, Bar *bar) {
    const MetricValues *values = &bar->sample.metrics;
    if (!timeline->end_to_end) {
        bar->time_ns = fmax(bar->time_ns, timeline->latest_launch_end_ns - bar->start_ns);
        return values->present[METRIC_TIME_NS];
    }
    double launches = metric_get(values, METRIC_REGION_LAUNCHES);
    uint32_t placed = timeline->launch_starts.count;
    if (launches < 1 || !placed)
        return false;
    bar->start_ns = timeline->launch_starts.items[placed - (uint32_t)fmin(launches, placed)];
    bar->time_ns = timeline->latest_launch_end_ns - bar->start_ns;
    return true;
}

// False for a sample without a duration.
static bool place(Timeline *timeline, Bar *bar) {
    const Sample *sample = &bar->sample;
    bool is_untimed = metric_get(&sample->metrics, METRIC_UNTIMED_LAUNCHES) > 0;
    bar->start_ns = timeline->end_to_end ? timeline->latest_end_ns : sample->start_ns;
    bar->time_ns = fmax(metric_get(&sample->metrics, METRIC_TIME_NS), 0);
    bar->is_estimate = is_untimed || sample->origin[METRIC_TIME_NS] >= ORIGIN_PROJECTED;
    if (sample->subject.kind == SAMPLE_REGION)
        return place_range(timeline, bar);
    if (is_untimed || !sample->metrics.present[METRIC_TIME_NS])
        return false;
    timeline->latest_end_ns = bar->start_ns + bar->time_ns;
    if (bar->kernel)
        timeline->latest_launch_end_ns = timeline->latest_end_ns;
    if (bar->kernel && timeline->end_to_end && timeline->summary->regions.count)
        *LIST_PUSH(timeline->arena, timeline->launch_starts) = bar->start_ns;
    return true;
}

bool timeline_next(Timeline *timeline, Bar *bar, Error *error) {
    while (profile_next_sample(timeline->profile, &bar->sample, error)) {
        const Subject *subject = &bar->sample.subject;
        bool is_launch = subject->kind == SAMPLE_LAUNCH;
        bar->kernel = is_launch ? summary_find_mangled(timeline->summary, subject->name) : NULL;
        bar->launch = timeline->launches;
        timeline->launches += is_launch;
        if (place(timeline, bar)) {
            choose_track(timeline, bar);
            return true;
        }
    }
    return false;
}
