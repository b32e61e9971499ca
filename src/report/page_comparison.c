// What the page has of a comparison.
#include <math.h>

#include "report/page_parts.h"

_Static_assert(CHANGE_REGRESSED == 0 && CHANGE_NONE == 4 && VERDICT_FINE == 0 && VERDICT_NONE == 2,
               "web/profile/data.js numbers them so");

enum { ROOM_FOR_LINES = 1 << 20 };

static json_object *json_pair(Arena *arena, double before, double after) {
    Numbers numbers = {0};
    numbers_add(&numbers, before);
    numbers_add(&numbers, after);
    return numbers_finish(&numbers, arena);
}

static json_object *json_causes(Arena *arena, const KernelChange *change) {
    json_object *causes = json_object_new_array();
    for (const Cause *each = change->causes; each < change->causes + change->cause_count; each++) {
        json_object *cause = json_object_new_object();
        json_put(cause, "metric", json_text(metric_info[each->metric].name));
        json_put(cause, "label", json_text(each->label));
        json_put(cause, "values", json_pair(arena, each->old_value, each->new_value));
        json_put(cause, "where", json_place(each->where));
        json_object_array_add(causes, cause);
    }
    return causes;
}

static json_object *json_line_change(Arena *arena, const LineChanges *lines,
                                     const LineChange *change) {
    const ListingLine *before = change->before, *after = change->after;
    const ListingLine *shown = after ? after : before;
    json_object *entry = json_object_new_object();
    json_put(entry, "file", json_text(shown->where.file));
    json_put(entry, "numbers",
             json_pair(arena, before ? (double)before->where.line : NAN,
                       after ? (double)after->where.line : NAN));
    json_put(entry, "text", json_text(shown->text));
    json_put(entry, "costs", json_pair(arena, change->old_cost, change->new_cost));
    if (change->is_edited && before)
        json_put(entry, "oldText", json_text(before->text));
    if (change->metric < DETAIL_COUNT) {
        json_put(entry, "metric", json_text(detail_name(change->metric)));
        json_put(entry, "values", json_pair(arena, change->old_value, change->new_value));
    }
    for (uint32_t i = 0; i < lines->blamed_count; i++)
        if (lines->blamed[i] == change)
            json_put(entry, "blamed", json_object_new_boolean(true));
    return entry;
}

static void add_lines(json_object *object, Arena *arena, const LineChanges *lines, size_t *room) {
    enum { LEAST_BYTES_OF_A_LINE = 50 };
    if (!lines->all.count)
        return;
    if (lines->all.count > *room / LEAST_BYTES_OF_A_LINE) {
        json_put(object, "cut", json_object_new_boolean(true));
        return;
    }
    json_object *array = json_object_new_array();
    for (uint32_t i = 0; i < lines->all.count; i++)
        json_object_array_add(array, json_line_change(arena, lines, &lines->all.items[i]));
    page_put_within(object, "lines", array, room);
}

json_object *page_comparison(const Comparison *comparison, const PageRun *before,
                             const PageRun *after) {
    Arena *arena = after->arena;
    json_object *object = json_object_new_object(), *changes = json_object_new_array();
    size_t room = ROOM_FOR_LINES;
    for (uint32_t i = 0; i < comparison->kernels.count; i++) {
        const KernelChange *change = &comparison->kernels.items[i];
        json_object *entry = json_object_new_object();
        json_put(entry, "kind", json_number(change->kind));
        json_put(entry, "kernels",
                 json_pair(arena, page_kernel_number(before, change->before),
                           page_kernel_number(after, change->after)));
        json_put(entry, "total", json_pair(arena, change->total.before, change->total.after));
        json_put(entry, "perLaunch",
                 json_pair(arena, change->per_launch.before, change->per_launch.after));
        json_put(entry, "causes", json_causes(arena, change));
        add_lines(entry, arena, &change->lines, &room);
        json_object_array_add(changes, entry);
    }
    json_put(object, "verdict", json_number(comparison->verdict));
    json_put(object, "threshold", json_number(comparison->threshold));
    json_put(object, "timed", json_object_new_boolean(comparison->timed));
    json_put(object, "total", json_pair(arena, comparison->total.before, comparison->total.after));
    json_put(object, "obstacles",
             json_texts(comparison->obstacles.items, comparison->obstacles.count));
    json_put(object, "warnings",
             json_texts(comparison->warnings.items, comparison->warnings.count));
    json_put(object, "changes", changes);
    return object;
}
