// Chrome's trace event format: a process for each device, and a thread for each track. Events are
// streamed, so memory does not grow with their number.
#include "base/stand_in.h"
#include "report/json.h"
#include "report/pages.h"
#include "report/timeline.h"

// Viewers take process 0 and thread 0 for the system's own.
static unsigned process_of(uint32_t run, uint32_t device) {
    return 1 + device * MOST_REPORTED + run;
}

static json_object *json_arguments(const Bar *bar) {
    const Sample *sample = &bar->sample;
    json_object *arguments = json_metrics(&sample->metrics);
    Origin origin = sample->origin[METRIC_TIME_NS];
    if (bar->is_estimate && origin < ORIGIN_PROJECTED) // a range around projected launches
        origin = ORIGIN_PROJECTED;
    json_put(arguments, "origin", json_text(origin_names[origin]));
    if (!bar->kernel)
        return arguments;
    json_put(arguments, "id", json_number((double)bar->launch));
    json_put(arguments, "grid", json_extent(sample->grid));
    json_put(arguments, "block", json_extent(sample->block));
    if (kernel_is_stand_in(bar->kernel->name.full))
        json_put(arguments, "stand_in", json_object_new_boolean(true));
    return arguments;
}

static bool print_bar(FILE *file, uint32_t run, const Bar *bar, Error *error) {
    static const char *const categories[] = {
        [SAMPLE_LAUNCH] = "kernel", [SAMPLE_COPY] = "copy", [SAMPLE_REGION] = "range"};
    const Subject *subject = &bar->sample.subject;
    json_object *event = json_object_new_object();
    json_put(event, "name", json_text(bar->kernel ? bar->kernel->name.brief : subject->name));
    json_put(event, "args", json_arguments(bar));
    fputs(",\n", file);
    bool ok = json_print_members(file, event, error);
    fprintf(file,
            ", \"cat\": \"%s\", \"ph\": \"X\", \"pid\": %u, \"tid\": %u, \"ts\": %.3f, "
            "\"dur\": %.3f }",
            categories[subject->kind], process_of(run, bar->sample.device), bar->track + 1,
            bar->start_ns / 1000, bar->time_ns / 1000);
    return ok;
}

static void start_name(FILE *file, const char *what, unsigned process, unsigned thread) {
    fprintf(file,
            ",\n{ \"name\": \"%s_name\", \"ph\": \"M\", \"pid\": %u, \"tid\": %u, "
            "\"args\": { \"name\": \"",
            what, process, thread);
}

static void print_names(FILE *file, const Timeline *timeline, uint32_t run, const char *age) {
    for (uint32_t i = 0; i < timeline->tracks.count; i++) {
        const Track *track = &timeline->tracks.items[i];
        start_name(file, "process", process_of(run, track->device), 0);
        fprintf(file, "%sGPU %u%s\" } }", age, track->device,
                timeline->end_to_end ? ", launches laid end to end" : "");
        start_name(file, "thread", process_of(run, track->device), i + 1);
        if (track->holds_ranges)
            fputs("ranges\" } }", file);
        else
            fprintf(file, "stream %u\" } }", track->stream);
    }
}

static bool print_runs(FILE *file, Arena *arena, const Reported *reported, Error *error) {
    for (uint32_t run = 0; run < reported->count; run++) {
        const OpenProfile *open = &reported->profiles[run];
        Timeline timeline;
        Bar bar;
        if (!timeline_start(&timeline, arena, open->profile, &open->summary, error))
            return false;
        while (timeline_next(&timeline, &bar, error))
            if (!print_bar(file, run, &bar, error))
                return false;
        if (error->kind != ERROR_NONE)
            return false;
        print_names(file, &timeline, run, reported->count == 1 ? "" : run ? "new " : "old ");
    }
    return true;
}

static bool print_guarded(FILE *file, Arena *arena, const Reported *reported, Error *error) {
    Escape escape = {.error = error};
    arena->escape = &escape;
    volatile bool ok = false;
    if (!setjmp(escape.target))
        ok = print_runs(file, arena, reported, error);
    arena->escape = NULL;
    return ok;
}

void trace_begin(FILE *file) {
    fprintf(file,
            "{ \"otherData\": { " TRACE_MARK " " WARPGAUGE_VERSION "\", \"format\": %d },\n"
            "\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n"
            "{ \"name\": \"process_sort_index\", \"ph\": \"M\", \"pid\": 1, "
            "\"args\": { \"sort_index\": 0 } }",
            JSON_FORMAT_VERSION);
}

bool report_as_trace(FILE *file, const Reported *reported, Error *error) {
    trace_begin(file);
    Arena arena = {0};
    bool ok = print_guarded(file, &arena, reported, error);
    arena_release(&arena);
    fputs(" ] }\n", file);
    return ok;
}
