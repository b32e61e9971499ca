// The page's timeline, and its samples in groups by subject and shape.
#include <math.h>
#include <string.h>

#include "report/page_parts.h"
#include "report/timeline.h"

// They bound the page's size. Beyond the first, neighbours on a track share a bar; beyond the
// others, ranges are left out, and a kernel's further shapes share a group.
enum { MOST_BARS = 150000, MOST_RANGES = 30000, MOST_SHAPES = 10000 };

typedef struct {
    SampleKind kind;
    uint32_t kernel; // for a launch
    Dim3 grid, block;
} GroupKey;

typedef struct {
    GroupKey key;
    const char *name; // of a copy or a range
    double count, estimates, time_ns, least_ns, most_ns, uncertainty_ns, bytes;
    double blocks, timed_blocks;
} SampleGroup;

// One or more neighbours on a track, which go by the longest of them.
typedef struct {
    uint32_t count, group;
    double launch, start_ns, end_ns, longest_ns;
    bool is_estimate;
} Span;

typedef struct {
    const PageRun *run;
    Timeline timeline;
    LIST(SampleGroup) groups;
    NameTable group_numbers;
    Text key;
    LIST(Span) open_spans; // for each track
    uint32_t per_bar;
    uint64_t ranges;
    Numbers bars;
    double last_start_ns, last_launch;
} Builder;

static uint32_t find_group(Builder *builder, const GroupKey *key, const char *name) {
    text_clear(&builder->key);
    text_append(&builder->key, key, sizeof *key);
    text_append(&builder->key, name, strlen(name));
    if (builder->key.failed)
        escape_with(builder->run->arena->escape, ERROR_NO_MEMORY, "out of memory");
    return names_find(&builder->group_numbers, builder->key.bytes, builder->key.length);
}

static uint32_t group_of(Builder *builder, const Bar *bar) {
    Arena *arena = builder->run->arena;
    const Sample *sample = &bar->sample;
    const char *name = bar->kernel ? "" : sample->subject.name;
    GroupKey key = {sample->subject.kind,
                    bar->kernel ? (uint32_t)page_kernel_number(builder->run, bar->kernel) : 0,
                    sample->grid, sample->block};
    uint32_t number = find_group(builder, &key, name);
    if (number == NAME_MISSING && builder->groups.count >= MOST_SHAPES) {
        key.grid = key.block = (Dim3){0};
        number = find_group(builder, &key, name);
    }
    if (number != NAME_MISSING)
        return number;
    const char *kept = arena_string(arena, builder->key.bytes, builder->key.length);
    names_put(&builder->group_numbers, arena, kept, builder->key.length, builder->groups.count);
    *LIST_PUSH(arena, builder->groups) =
        (SampleGroup){.key = key, .name = kept + sizeof key, .least_ns = INFINITY};
    return builder->groups.count - 1;
}

static void add_to_group(SampleGroup *group, const Bar *bar) {
    const MetricValues *values = &bar->sample.metrics;
    double blocks = metric_get(values, METRIC_BLOCKS);
    group->count++;
    group->estimates += bar->is_estimate;
    group->time_ns += bar->time_ns;
    group->least_ns = fmin(group->least_ns, bar->time_ns);
    group->most_ns = fmax(group->most_ns, bar->time_ns);
    group->uncertainty_ns += metric_get(values, METRIC_TIME_UNCERTAINTY_NS);
    group->bytes += metric_get(values, METRIC_COPY_BYTES);
    group->blocks += blocks;
    if (values->present[METRIC_TIMED_BLOCKS])
        group->timed_blocks += values->value[METRIC_TIMED_BLOCKS];
    else if (!bar->is_estimate)
        group->timed_blocks += blocks;
}

// Starts and ids are steps from the bar before, which are short to write.
static void close_span(Builder *builder, uint32_t track) {
    Span *span = &builder->open_spans.items[track];
    if (!span->count)
        return;
    double start_ns = round(span->start_ns);
    const double fields[] = {track,
                             span->group,
                             start_ns - builder->last_start_ns,
                             round(span->end_ns - span->start_ns),
                             span->launch - builder->last_launch,
                             span->count,
                             span->is_estimate};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        numbers_add(&builder->bars, fields[i]);
    builder->last_start_ns = start_ns;
    builder->last_launch = span->launch;
    *span = (Span){0};
}

static void add_bar(Builder *builder, const Bar *bar) {
    bool is_range = bar->sample.subject.kind == SAMPLE_REGION;
    if (is_range && ++builder->ranges > MOST_RANGES)
        return;
    uint32_t group = group_of(builder, bar);
    add_to_group(&builder->groups.items[group], bar);
    while (builder->open_spans.count <= bar->track)
        (void)LIST_PUSH(builder->run->arena, builder->open_spans);
    Span *span = &builder->open_spans.items[bar->track];
    if (!span->count++)
        *span = (Span){.count = 1, .start_ns = bar->start_ns, .longest_ns = -1};
    if (bar->time_ns > span->longest_ns) {
        span->longest_ns = bar->time_ns;
        span->group = group;
        span->launch = (double)bar->launch;
    }
    span->end_ns = fmax(bar->start_ns + bar->time_ns, span->start_ns);
    span->is_estimate |= bar->is_estimate;
    if (is_range || span->count == builder->per_bar)
        close_span(builder, bar->track);
}

static json_object *json_group(Arena *arena, const SampleGroup *group) {
    const Dim3 grid = group->key.grid, block = group->key.block;
    const double figures[] = {grid.x,          grid.y,           grid.z,
                              block.x,         block.y,          block.z,
                              group->count,    group->estimates, group->time_ns,
                              group->least_ns, group->most_ns,   group->uncertainty_ns,
                              group->bytes,    group->blocks,    group->timed_blocks};
    Numbers numbers = {0};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        numbers_add(&numbers, figures[i]);
    json_object *entry = json_object_new_array_ext(3);
    json_object_array_add(entry, json_text(sample_kind_names[group->key.kind]));
    json_object_array_add(entry, group->key.kind == SAMPLE_LAUNCH ? json_number(group->key.kernel)
                                                                  : json_text(group->name));
    json_object_array_add(entry, numbers_finish(&numbers, arena));
    return entry;
}

static json_object *json_track(const Track *track) {
    json_object *entry = json_object_new_object();
    json_put(entry, "device", json_number(track->device));
    json_put(entry, "stream", track->holds_ranges ? NULL : json_number(track->stream));
    json_put(entry, "level", json_number(track->level));
    return entry;
}

static void put_results(json_object *object, Builder *builder) {
    Arena *arena = builder->run->arena;
    json_object *groups = json_object_new_array(), *tracks = json_object_new_array();
    for (uint32_t i = 0; i < builder->groups.count; i++)
        json_object_array_add(groups, json_group(arena, &builder->groups.items[i]));
    for (uint32_t i = 0; i < builder->open_spans.count; i++) {
        close_span(builder, i);
        json_object_array_add(tracks, json_track(&builder->timeline.tracks.items[i]));
    }
    json_put(object, "groups", groups);
    json_put(object, "tracks", tracks);
    json_put(object, "bars", numbers_finish(&builder->bars, arena));
    json_put(object, "perBar", json_number(builder->per_bar));
    json_put(object, "endToEnd", json_object_new_boolean(builder->timeline.end_to_end));
    json_put(object, "rangesLeftOut", json_number(fmax((double)builder->ranges - MOST_RANGES, 0)));
}

bool page_add_timeline(json_object *object, const PageRun *run, Error *error) {
    uint64_t samples = run->summary->launches + run->summary->copies;
    Builder builder = {.run = run, .per_bar = (uint32_t)(samples / (MOST_BARS + 1) + 1)};
    if (!timeline_start(&builder.timeline, run->arena, run->open->profile, run->summary, error))
        return false;
    for (Bar bar; timeline_next(&builder.timeline, &bar, error);)
        add_bar(&builder, &bar);
    put_results(object, &builder);
    text_release(&builder.key);
    return error->kind == ERROR_NONE;
}
