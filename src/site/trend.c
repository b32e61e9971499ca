// A benchmark's main value on each target, over all its cases, for the grid's small charts. It is
// a chained index of levels, so neither noise, new cases nor a change of setting moves it.
#include <math.h>
#include <string.h>

#include "site/steps.h"

enum { TREND_SLOTS = 100 };

static const Stretch *main_value(const SiteBenchmark *benchmark) {
    const Stretch *best = NULL;
    for (uint32_t c = 0; c < benchmark->cases.count; c++)
        for (uint32_t s = 0; s < benchmark->cases.items[c]->stretches.count; s++) {
            const Stretch *each = &benchmark->cases.items[c]->stretches.items[s];
            if (!strcmp(each->name, VALUE_TIME))
                return each;
            best = !best || (best->is_aside && !each->is_aside) ? each : best;
        }
    return best;
}

// What happens between the commit before and this one.
typedef struct {
    double rise;   // in logarithms, summed over stretches
    int32_t joins; // stretches that have just begun, less those that have ended
} Gap;

typedef struct {
    Gap *gaps;
    uint32_t first, last, lines;
    double latest; // the sum of its logarithms
} Trend;

static void add_line(Trend *trend, const Line *line) {
    uint32_t end = 0;
    double latest = 0;
    for (const Stretch *each = line->stretches; each < line->stretches + line->count; each++) {
        const Level *levels = each->levels.items, *last = levels + each->levels.count - 1;
        trend->gaps[levels->first + 1].joins++;
        trend->gaps[last->end].joins--;
        for (const Level *level = levels + 1; level <= last; level++)
            if (level->value > 0 && level[-1].value > 0)
                trend->gaps[level->first].rise += log(level->value) - log(level[-1].value);
        trend->first = MIN(trend->first, levels->first);
        latest = last->end >= end ? last->value : latest;
        end = MAX(end, last->end);
    }
    trend->last = MAX(trend->last, end - 1);
    trend->latest += log(latest);
    trend->lines++;
}

static json_object *json_trend(Site *site, const Trend *trend, uint32_t target) {
    Numbers points = {0};
    uint32_t slot = site->commits.count / TREND_SLOTS + 1;
    double index = 0, drawn = NAN;
    for (uint32_t commit = trend->first, active = 0; commit <= trend->last; commit++) {
        active += (uint32_t)trend->gaps[commit].joins;
        index += active ? trend->gaps[commit].rise / active : 0;
        bool is_end = commit == trend->first || commit == trend->last;
        if (is_end || (commit % slot == 0 && index != drawn)) {
            numbers_add(&points, commit);
            numbers_add(&points, round(index * 1e4) / 1e4);
            drawn = index;
        }
    }
    json_object *finished = numbers_finish(&points, &site->arena);
    json_object *object = json_object_new_object();
    json_put(object, "target", json_number(target));
    json_put(object, "latest", json_number(exp(trend->latest / trend->lines)));
    json_put(object, "points", finished);
    return object;
}

json_object *trend_data(Site *site, const SiteBenchmark *benchmark) {
    const Stretch *shown = main_value(benchmark);
    json_object *object = json_object_new_object(), *trends = json_object_new_array();
    json_put(object, "value", json_text(shown ? shown->name : ""));
    json_put(object, "unit", json_text(shown ? shown->unit : ""));
    json_put(object, "trends", trends);
    for (uint32_t target = 0; shown && target < site->targets.count; target++) {
        Trend trend = {.gaps = ARENA_NEW(&site->scratch, Gap, site->commits.count + 1),
                       .first = NO_COMMIT};
        for (uint32_t c = 0; c < benchmark->cases.count; c++)
            for (uint32_t l = 0; l < benchmark->cases.items[c]->lines.count; l++) {
                const Line *line = &benchmark->cases.items[c]->lines.items[l];
                if (line->target == target && !strcmp(line->stretches->name, shown->name) &&
                    !strcmp(line->stretches->unit, shown->unit))
                    add_line(&trend, line);
            }
        if (trend.lines)
            json_object_array_add(trends, json_trend(site, &trend, target));
        site_clear_scratch(site);
    }
    return object;
}
