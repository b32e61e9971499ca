#include "suite/points.h"

#include <regex.h>
#include <string.h>

#include "gpu/description.h"

enum { MOST_POINTS = 100000 };

static double grid_size(const Axes *axes) {
    double size = 1;
    for (uint32_t i = 0; i < axes->count; i++)
        size *= axes->items[i].values.count;
    return size;
}

// The last axis varies fastest.
static Parameters grid_at(Arena *arena, const Axes *axes, uint32_t index) {
    Parameters values = {ARENA_NEW(arena, Parameter, axes->count), axes->count, axes->count};
    for (uint32_t i = axes->count; i--;) {
        const Axis *axis = &axes->items[i];
        values.items[i] = (Parameter){axis->name, axis->values.items[index % axis->values.count]};
        index /= axis->values.count;
    }
    return values;
}

static bool make_card(Suite *suite, const char *source, Parameters changes, Card *card,
                      Error *error) {
    Arena *arena = &suite->arena;
    if (*source != '/' && strpbrk(source, "/."))
        source = arena_format(arena, "%s/%s", suite->folder, source);
    Gpu gpu;
    if (!gpu_load(&gpu, source, error))
        return false;
    Text description = {0};
    gpu_write(&gpu, &description);
    const char *name = arena_format(arena, "%s", gpu.name);
    *card = (Card){source, name, text_kept(arena, &description), changes, name};
    for (uint32_t i = 0; i < changes.count; i++) {
        const char *change =
            arena_format(arena, "%s=%s", changes.items[i].name, changes.items[i].value);
        card->label = arena_format(arena, "%s %s", card->label, change);
        if (!gpu_set(&gpu, change, error))
            return false;
    }
    if (gpu_check(&gpu, error))
        return true;
    error_prefix(error, "%s: ", card->label);
    return false;
}

// Whatever the order and spelling of the parameters.
static uint64_t digest_parameters(const Parameters *parameters) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < parameters->count; i++) {
        Text normal = {0};
        parameter_normalize(parameters->items[i].value, &normal);
        sum += digest_text(digest_text(0, parameters->items[i].name), text_string(&normal));
        text_release(&normal);
    }
    return sum;
}

static uint64_t digest_list(uint64_t digest, const Strings *list) {
    for (uint32_t i = 0; i < list->count; i++)
        digest = digest_text(digest, list->items[i]);
    return digest_text(digest, NULL);
}

static Point start_point(Suite *suite, const Benchmark *benchmark, uint64_t files) {
    Arena *arena = &suite->arena;
    uint64_t run = hash_mix(digest_text(0, benchmark->run), benchmark->on);
    uint64_t definition = digest_list(hash_mix(run, files), &benchmark->options);
    const char *texts[] = {benchmark->version, benchmark->results, suite->build, suite->python};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        definition = digest_text(definition, texts[i]);
    const char *name = digest_name(arena, digest_list(definition, &suite->wheel));
    return (Point){.benchmark = benchmark,
                   .version = benchmark->version ? benchmark->version : name,
                   .definition = name,
                   .limits =
                       arena_format(arena, "%g %g", benchmark->timeout_s, suite->build_timeout_s)};
}

static void finish_point(Arena *arena, Point *point) {
    const char *name = point->benchmark->name;
    uint64_t id = hash_mix(digest_text(0, name), digest_parameters(&point->parameters));
    if (point->card)
        id = hash_mix(digest_text(id, point->card->name), digest_parameters(&point->card->changes));
    point->id = digest_name(arena, id);
    point->label = point_case_label(arena, point,
                                    &(Case){.benchmark = name,
                                            .parameters = point->parameters.items,
                                            .parameter_count = point->parameters.count});
}

static bool make_cards(Suite *suite, const Benchmark *benchmark, Card *cards, Error *error) {
    uint32_t variants = (uint32_t)grid_size(&benchmark->gpu_keys);
    for (uint32_t i = 0; i < benchmark->gpus.count * variants; i++) {
        if (!make_card(suite, benchmark->gpus.items[i / variants],
                       grid_at(&suite->arena, &benchmark->gpu_keys, i % variants), &cards[i],
                       error))
            return false;
        for (uint32_t other = 0; other + variants <= i; other += variants)
            if (other / variants != i / variants && !strcmp(cards[other].name, cards[i].name))
                return error_set(error, ERROR_INVALID, "two of its GPUs have the name %s",
                                 cards[i].name);
    }
    for (uint32_t i = 0; i < benchmark->gpu_keys.count; i++)
        for (uint32_t j = 0; j < benchmark->parameters.count; j++)
            if (!strcmp(benchmark->gpu_keys.items[i].name, benchmark->parameters.items[j].name))
                return error_set(
                    error, ERROR_INVALID,
                    "%s is both a parameter and a key of the GPU; rename the parameter",
                    benchmark->gpu_keys.items[i].name);
    return true;
}

static bool add_points(Suite *suite, const Benchmark *benchmark, uint64_t files, Points *points,
                       Error *error) {
    Arena *arena = &suite->arena;
    bool is_simulated = benchmark->on == ON_SIMULATOR;
    double rows = grid_size(&benchmark->parameters);
    double columns = is_simulated ? benchmark->gpus.count * grid_size(&benchmark->gpu_keys) : 1;
    if (points->count + rows * columns > MOST_POINTS)
        return error_set(error, ERROR_INVALID, "its grid has %.0f points, and a suite may have %d",
                         rows * columns, MOST_POINTS);
    Card *cards = is_simulated ? ARENA_NEW(arena, Card, (size_t)columns) : NULL;
    if (cards && !make_cards(suite, benchmark, cards, error))
        return false;
    Point point = start_point(suite, benchmark, files);
    for (uint32_t row = 0; row < (uint32_t)rows; row++) {
        point.parameters = grid_at(arena, &benchmark->parameters, row);
        for (uint32_t column = 0; column < (uint32_t)columns; column++) {
            point.card = cards ? &cards[column] : NULL;
            finish_point(arena, &point);
            *LIST_PUSH(arena, *points) = point;
        }
    }
    return true;
}

bool points_make(Suite *suite, uint64_t benchmark_files, Points *points, Error *error) {
    for (uint32_t i = 0; i < suite->benchmarks.count; i++) {
        const Benchmark *benchmark = &suite->benchmarks.items[i];
        if (!add_points(suite, benchmark, benchmark_files, points, error)) {
            error_prefix(error, "%s:%u: ", suite->path, benchmark->line);
            return false;
        }
    }
    return points->count ||
           error_set(error, ERROR_INVALID, "%s has no [benchmark NAME] section", suite->path);
}

const char *point_case_name(Arena *arena, const Point *point, const Case *of) {
    Case bare = *of;
    if (point->card && of->key)
        bare.parameter_count -= MIN(point->card->changes.count, of->parameter_count);
    Text label = {0};
    case_label(&bare, &label);
    return text_kept(arena, &label);
}

const char *point_case_label(Arena *arena, const Point *point, const Case *of) {
    const char *name = point_case_name(arena, point, of);
    return point->card ? arena_format(arena, "%s on %s", name, point->card->label) : name;
}

bool label_matches(const char *label, const char *filter) {
    regex_t pattern;
    if (strstr(label, filter))
        return true;
    if (regcomp(&pattern, filter, REG_EXTENDED | REG_NOSUB))
        return false;
    bool matches = !regexec(&pattern, label, 0, NULL, 0);
    regfree(&pattern);
    return matches;
}

bool point_matches(const Point *point, const char *filter) {
    const char *rest = after_prefix(filter + (*filter == '^'), point->benchmark->name);
    return (rest && *rest == '/') || label_matches(point->label, filter);
}
