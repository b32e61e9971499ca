// All that was recorded of one benchmark, for its page.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "site/steps.h"

// Why a stretch cannot be compared with the one before it.
static const char *boundary_of(const Site *site, const Stretch *stretch) {
    static const char *const words[][2] = {
        {FACT_HARDWARE, "other hardware"},
        {FACT_ENVIRONMENT, "another environment"},
        {FACT_GPU_DESCRIPTION, "another description of the GPU"},
        {FACT_MODEL_VERSION, "another version of Warpgauge's model"}};
    const char *fact = setting_difference(&site->settings.items[stretch[-1].setting].info,
                                          &site->settings.items[stretch->setting].info);
    for (size_t i = 0; fact && i < COUNT_OF(words); i++)
        if (!strcmp(fact, words[i][0]))
            return words[i][1];
    return fact                                    ? "another setting"
           : stretch->origin != stretch[-1].origin ? "another way of measuring"
                                                   : "another version of the benchmark";
}

// Pairs of a first commit and a count.
static json_object *json_runs(Site *site, const Stretch *stretch) {
    Numbers runs = {0};
    const Point *points = stretch->points.items;
    for (uint32_t first = 0, end; first < stretch->points.count; first = end) {
        for (end = first + 1;
             end < stretch->points.count && points[end].commit == points[end - 1].commit + 1;)
            end++;
        numbers_add(&runs, points[first].commit);
        numbers_add(&runs, end - first);
    }
    return numbers_finish(&runs, &site->arena);
}

// Millions of values would spend most of the time in printf.
static void add_whole(Numbers *numbers, int64_t number) {
    char digits[24], *start = digits + sizeof digits;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--start = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--start = '-';
    *--start = numbers->text.length ? ',' : '[';
    text_append(&numbers->text, start, (size_t)(digits + sizeof digits - start));
}

// A power of ten in whose multiples the least value keeps four digits, or six if it is exact.
static double quantum_of(const Stretch *stretch) {
    double least = INFINITY, most = 0;
    for (uint32_t i = 0; i < stretch->points.count; i++) {
        double size = fabs(stretch->points.items[i].value);
        least = size && size < least ? size : least;
        most = size > most ? size : most;
    }
    double exponent = floor(log10(least)) - (stretch->origin == ORIGIN_MEASURED ? 3 : 5);
    return most ? pow(10, fmax(fmax(exponent, ceil(log10(most)) - 15), -300)) : 1;
}

static json_object *json_stretch(Site *site, const Stretch *stretch, bool is_first) {
    json_object *object = json_object_new_object();
    double quantum = quantum_of(stretch);
    json_put(object, "boundary", json_text(is_first ? NULL : boundary_of(site, stretch)));
    json_put(object, "origin", json_text(origin_names[stretch->origin]));
    json_put(object, "noise", json_number(round(stretch->noise * 1e4) / 1e4));
    json_put(object, "judgesAll", json_object_new_boolean(stretch->judges_off_line));
    json_put(object, "runs", json_runs(site, stretch));
    json_put(object, "quantum", json_number(quantum));
    Numbers rises = {0}, margins = {0}, levels = {0};
    int64_t last = 0;
    for (uint32_t i = 0; i < stretch->points.count; i++) {
        const Point *point = &stretch->points.items[i];
        int64_t value = llround(point->value / quantum);
        add_whole(&rises, value - last);
        add_whole(&margins, llround(fmin(point->margin / quantum, 1e15)));
        last = value;
    }
    for (uint32_t i = 0; i < stretch->levels.count; i++) {
        add_whole(&levels, stretch->levels.items[i].first);
        add_whole(&levels, stretch->levels.items[i].end - 1);
        add_whole(&levels, llround(stretch->levels.items[i].value / quantum));
    }
    json_put(object, "rises", numbers_finish(&rises, &site->arena));
    json_put(object, "margins", numbers_finish(&margins, &site->arena));
    json_put(object, "levels", numbers_finish(&levels, &site->arena));
    return object;
}

static json_object *json_line(Site *site, const SiteCase *of, const Line *line) {
    json_object *object = json_object_new_object(), *stretches = json_object_new_array();
    json_put(object, "case", json_number(of->number));
    json_put(object, "target", json_number(line->target));
    json_put(object, "value", json_text(line->stretches->name));
    json_put(object, "unit", json_text(line->stretches->unit));
    json_put(object, "better", json_text(better_names[line->stretches->better]));
    for (uint32_t s = 0; s < line->count; s++)
        json_object_array_add(stretches, json_stretch(site, &line->stretches[s], !s));
    json_put(object, "stretches", stretches);
    return object;
}

// An entry for each run of failures with one reason.
static void add_failures(Site *site, const SiteCase *of, uint32_t target, json_object *failures) {
    const Outcome *last = NULL;
    json_object *commits = NULL;
    for (uint32_t i = 0; i < of->failures.count; i++) {
        const Outcome *failure = &of->failures.items[i];
        if (site->settings.items[failure->setting].target != target)
            continue;
        if (!last || last->reason != failure->reason || last->status != failure->status) {
            json_object *object = json_object_new_object();
            json_put(object, "case", json_number(of->number));
            json_put(object, "target", json_number(target));
            json_put(object, "timedOut",
                     json_object_new_boolean(failure->status == CASE_TIMED_OUT));
            json_put(object, "reason", json_text(failure->reason));
            json_put(object, "commits", commits = json_object_new_array());
            json_object_array_add(failures, object);
        }
        json_object_array_add(commits, json_object_new_int64(failure->commit));
        last = failure;
    }
}

json_object *history_data(Site *site, const SiteBenchmark *benchmark) {
    json_object *document = json_document();
    json_object *lines = json_object_new_array(), *failures = json_object_new_array();
    json_put(document, "stamp", json_text(arena_format(&site->arena, "%" PRIx64, site->stamp)));
    json_put(document, "lines", lines);
    json_put(document, "failures", failures);
    for (uint32_t c = 0; c < benchmark->cases.count; c++) {
        const SiteCase *of = benchmark->cases.items[c];
        for (uint32_t l = 0; l < of->lines.count; l++)
            json_object_array_add(lines, json_line(site, of, &of->lines.items[l]));
        for (uint32_t target = 0; of->failures.count && target < site->targets.count; target++)
            add_failures(site, of, target, failures);
    }
    return document;
}
